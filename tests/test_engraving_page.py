"""The engraved page, read back from its pictures, and the MusicXML in the programs that musicians open it with."""

import io
import os
import re
import shutil
import subprocess
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from html.parser import HTMLParser
from xml.etree import ElementTree

import pretty_midi
import pytest
import verovio
from written import chords_of, musicxml, part, random_score, score, voice

from amt import Notes, Performance, read_performance, save_performance
from amt.formats.html import write_page
from amt.notation.engraving import sheet_of

SVG = "{http://www.w3.org/2000/svg}"
SHARP, FLAT = "E262", "E260"
STEP_OF_CLEF = {"E050": 32, "E07A": 32, "E052": 25, "E05C": 28, "E07B": 28, "E062": 24, "E07C": 24, "E069": 34}
"""Of the line that each stands on, by its code in SMuFL."""


def page(written):
    file = io.BytesIO()
    write_page(sheet_of(written), file)
    return file.getvalue().decode()


def systems(html):
    return [ElementTree.fromstring(line) for line in re.findall(r"(?ms)^<svg.*?</svg>$", html)]


def groups(root, name):
    return [group for group in root.iter(f"{SVG}g") if name in group.get("class", "").split()]


def glyphs(root, name):
    """The x, y and code of each."""
    uses = [use for group in groups(root, name) for use in group.iter(f"{SVG}use")]
    return [(*map(int, re.findall(r"-?\d+", use.get("transform"))[:2]), use.get("href")[1:5]) for use in uses]


def seen(html):
    """By bar and staff, the sharps of the signature and the steps of the heads, as a player reads them."""
    bars = []
    for system in systems(html):
        lowest_step = {}
        sharps = defaultdict(int)
        for measure in groups(system, "measure"):
            bars.append([])
            for number, staff in enumerate(groups(measure, "staff")):
                top, *_, bottom = (int(line.get("d").split()[1]) for line in staff.findall(f"{SVG}path"))
                steps = []
                for _, y, code in sorted(glyphs(staff, "clef") + glyphs(staff, "notehead")):
                    height = round(8 * (bottom - y) / (bottom - top))
                    if code in STEP_OF_CLEF:
                        lowest_step[number] = STEP_OF_CLEF[code] - height
                    else:
                        steps.append(lowest_step[number] + height)
                if signs := [code for x, _, code in glyphs(staff, "keySig") if x < min(glyphs(staff, "layer"))[0]]:
                    sharps[number] = signs.count(SHARP) - signs.count(FLAT)
                bars[-1].append((sharps[number], sorted(steps)))
    return bars


def meant(written):
    sheet = sheet_of(written)
    staves = [(one, staff) for one in sheet.parts for staff in one.staves]
    return [[(one.sharps[bar], sorted(drawn(staff, bar))) for one, staff in staves] for bar in range(len(written.bars))]


def drawn(staff, bar):
    for symbol in (symbol for symbols in staff.bars[bar] for symbol in symbols):
        octaves = sum(line.octaves for line in staff.octave_lines if line.start <= symbol.start < line.end)
        yield from (head.step - 7 * octaves for head in symbol.heads + symbol.graces)


@pytest.mark.parametrize("seed", [0, 2, 18])
def test_every_head_is_drawn_where_its_clef_and_key_give_its_pitch(seed):
    written = random_score(seed)
    assert seen(page(written)) == meant(written)


def test_a_long_piece_is_drawn_in_excerpts_without_a_seam(monkeypatch):
    tune = "-:1 " + "C5:1 D5 E5 G5:2 F5:1 E5 D5:2 " * 16
    written = score(part(tune, instrument=72), part(tune, "C3:4 " * 37, instrument=1))
    written = replace(written, bars=tuple(replace(bar, sharps=at // 13) for at, bar in enumerate(written.bars)))
    whole = page(written)
    monkeypatch.setattr("amt.formats.html.systems._STAFF_BARS_AT_ONCE", 0)
    monkeypatch.setattr("amt.formats.html.systems._FEWEST_BARS_AT_ONCE", 14)
    joined = page(written)
    assert seen(joined) == seen(whole) == meant(written)
    for name in ("measure", "tie", "meterSig", "label"):
        assert [len(groups(one, name)) for one in systems(joined)] == [len(groups(one, name)) for one in systems(whole)]


def test_a_bar_that_is_too_full_for_a_line_is_drawn_smaller():
    html = page(score(part("C5:4 " + "C5:1/32 D5 E5 D5 " * 32 + "C5:4")))
    before, full, after = (int(system.get("viewBox").split()[2]) for system in systems(html))
    assert before == after < full / 2


class Markup(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags = []
        self.texts = []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        self.texts.append(text)


def test_the_page_needs_no_other_file_and_names_stay_text():
    name = '<i>"Ä" & 歌</i></svg></title>{{1}}'
    html = page(score(part("C4 " * 200, name=name), title=name + "\x07"))
    markup = Markup(html)
    assert markup.texts.count(name + " ") == 2 and name in markup.texts
    assert not {"i", "script", "link", "img"} & {tag for tag, _ in markup.tags}
    ids = Counter(attributes["id"] for _, attributes in markup.tags if "id" in attributes)
    assert set(ids.values()) == {1}
    assert {attributes["href"] for _, attributes in markup.tags if "href" in attributes} == {f"#{one}" for one in ids}


def test_a_page_is_the_same_each_time_and_from_any_thread():
    written = score(part("C4 E4 G4 C5"))
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(page, written).result() == page(written)


@pytest.mark.parametrize("notes", [[], [(1.0, 1.5, 60)], [(0.0, 1.0, 0), (1.0, 2.0, 127)]])
def test_silence_one_note_and_the_extremes_of_pitch_give_valid_files(notes, tmp_path):
    for name in ("a.musicxml", "a.score.html"):
        save_performance(Performance(Notes(notes)), tmp_path / name)
    assert len(read_performance(tmp_path / "a.musicxml").notes) == len(notes)
    assert len(seen((tmp_path / "a.score.html").read_text(encoding="utf-8"))) >= 1


@pytest.mark.parametrize("seed", range(4, 10))
def test_verovio_reads_the_musicxml_without_a_complaint(seed, capfd):
    verovio.enableLog(verovio.LOG_WARNING)
    assert verovio.toolkit().loadData(musicxml(random_score(seed)).decode())
    assert capfd.readouterr().err == ""


@pytest.mark.filterwarnings("ignore:Tempo, Key or Time signature")
@pytest.mark.skipif(not shutil.which("musescore3"), reason="MuseScore 3 is not installed")
def test_musescore_opens_the_musicxml_and_plays_the_same_notes(tmp_path):
    right = [voice("C5:1/3 D5 E5 F5:3/2 G5:5/2 A6:1/2 C7 E7 C7 E7:1 C7"), voice("-:2 A4:1 B4")]
    parts = (part(right, "C2:3/2 G2:5/2 G4:1/2 B4 D5 B4 G4 B4 D5 B4", instrument=1), part("Bb3:3 F#4:5", instrument=66))
    (tmp_path / "a.musicxml").write_bytes(musicxml(score(*parts, sharps=2)))
    command = ["musescore3", "-o", tmp_path / "a.mid", tmp_path / "a.musicxml"]
    run = subprocess.run(command, env=os.environ | {"QT_QPA_PLATFORM": "offscreen"}, capture_output=True, text=True)
    assert run.returncode == 0 and "error" not in run.stderr.lower()
    tracks = pretty_midi.PrettyMIDI(tmp_path / "a.mid").instruments
    played = sorted((round(12 * note.start), note.pitch) for track in tracks for note in track.notes)
    assert played == sorted((6 * chord.start, *chord.pitches) for one in parts for chord in chords_of(one))
