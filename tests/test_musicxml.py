"""Reading MusicXML, against arithmetic and against MuseScore's playing of the same file."""

import io
import os
import shutil
import subprocess
import zipfile

import numpy as np
import pretty_midi
import pytest
from hypothesis import given
from hypothesis import strategies as st

from amt import read_performance
from amt.cli import main
from amt.errors import AmtError
from amt.music.events import Keys, Metres, Tempos
from amt.music.performance import Part

QUARTER = 12  # divisions
TRIPLET = "<time-modification><actual-notes>3</actual-notes><normal-notes>2</normal-notes></time-modification>"
VALUES = {
    1 / 3: f"<type>eighth</type>{TRIPLET}",
    1: "<type>quarter</type>",
    1.5: "<type>quarter</type><dot/>",
    2: "<type>half</type>",
    3: "<type>half</type><dot/>",
}
TIE_START = '<tie type="start"/>'
TIE_STOP = '<tie type="stop"/>'
PRINTED_TIE = '<notations><tied type="{}"/></notations>'
IN_B_FLAT = "<attributes><transpose><diatonic>-1</diatonic><chromatic>-2</chromatic></transpose></attributes>"


def note(name, quarters=1.0, before="", after=""):
    """Such as `C4`, `Bb3` or `rest`."""
    alter = name.count("#") - name.count("b")
    pitch = f"<pitch><step>{name[0]}</step><alter>{alter}</alter><octave>{name[-1]}</octave></pitch>"
    duration = f"<duration>{round(quarters * QUARTER)}</duration>" if quarters else ""
    return f"<note>{before}{'<rest/>' if name == 'rest' else pitch}{duration}{VALUES.get(quarters, '')}{after}</note>"


def metre(beats, unit=4, sharps=0):
    key = f"<key><fifths>{sharps}</fifths></key>"
    time = f"<time><beats>{beats}</beats><beat-type>{unit}</beat-type></time>"
    return f"<attributes><divisions>{QUARTER}</divisions>{key}{time}</attributes>"


def direction(sign, sound=""):
    return f"<direction><direction-type>{sign}</direction-type>{sound}</direction>"


def tempo(quarters_per_minute):
    return direction("<words>Tempo</words>", f'<sound tempo="{quarters_per_minute}"/>')


def backup(quarters):
    return f"<backup><duration>{quarters * QUARTER}</duration></backup>"


def score(*parts, entries=()):
    """Each part is a list of bars."""
    entries = entries or ["<part-name>Piano</part-name>"] * len(parts)
    listed = "".join(f'<score-part id="P{n}">{entry}</score-part>' for n, entry in enumerate(entries))
    measures = ["".join(f'<measure number="{n}">{bar}</measure>' for n, bar in enumerate(bars, 1)) for bars in parts]
    played = "".join(f'<part id="P{n}">{bars}</part>' for n, bars in enumerate(measures))
    return f'<score-partwise version="3.1"><part-list>{listed}</part-list>{played}</score-partwise>'


def compressed(text, method=zipfile.ZIP_DEFLATED):
    contents = '<container><rootfiles><rootfile full-path="music/a.xml"/></rootfiles></container>'
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        archive.writestr("META-INF/container.xml", contents)
        archive.writestr("music/a.xml", text)
    return file.getvalue()


def read(data):
    return read_performance(io.BytesIO(data.encode() if isinstance(data, str) else data), format="musicxml")


def played(*bars):
    """Onset, offset and pitch. A quarter lasts a second."""
    notes = read(score([metre(4) + tempo(60) + bars[0], *bars[1:]])).notes
    return [(round(one.onset_s, 3), round(one.offset_s, 3), one.pitch) for one in notes]


DUET = score(
    [
        IN_B_FLAT + metre(3, sharps=2) + tempo(90) + note("D5", 2) + note("F#5", after=PRINTED_TIE.format("start")),
        note("F#5", after=PRINTED_TIE.format("stop"))
        + note("rest")
        + "".join(note(n, 1 / 3) for n in ("E5", "G5", "A5")),
        tempo(45) + note("D5", 3),
    ],
    [
        metre(3) + note("C3", 3) + note("G3", 3, before="<chord/>"),
        note("F3", 1.5) + note("Bb3", 1.5) + backup(3) + note("F2", 3, after="<voice>2</voice>"),
        note("C3", 3),
    ],
    entries=["<part-name>Clarinet</part-name>", "<part-name>Piano</part-name>"],
)


@pytest.mark.filterwarnings("ignore:Tempo, Key or Time signature")
@pytest.mark.skipif(not shutil.which("mscore3"), reason="no MuseScore")
def test_a_duet_is_played_as_musescore_plays_it(tmp_path):
    (tmp_path / "duet.musicxml").write_text(f'<?xml version="1.0"?>{DUET}')
    headless = os.environ | {"QT_QPA_PLATFORM": "offscreen", "HOME": str(tmp_path)}
    subprocess.run(["mscore3", "duet.musicxml", "-o", "duet.mid"], cwd=tmp_path, env=headless, check=True)
    tracks = pretty_midi.PrettyMIDI(str(tmp_path / "duet.mid")).instruments
    ours = read(DUET).notes
    assert len(tracks) == 2
    for number, track in enumerate(tracks, 1):
        expected = np.array(sorted((one.start, one.pitch, one.end) for one in track.notes))
        part = ours[ours.part == number]
        np.testing.assert_allclose(np.transpose([part.onset_s, part.pitch]), expected[:, :2], atol=0.002)
        np.testing.assert_allclose(part.duration_s, expected[:, 2] - expected[:, 0], rtol=0.06)  # it leaves a gap


def test_a_score_has_its_parts_and_its_bars_at_concert_pitch():
    duet = read(DUET)
    assert duet.parts == (Part("Clarinet", 72), Part("Piano", 1))
    assert duet.notes[duet.notes.part == 1].pitch.tolist() == [72, 76, 74, 77, 79, 72]
    assert duet.keys == Keys([(0, 0)])
    assert duet.metres == Metres([(0, 3, 4)])
    assert duet.tempos == Tempos([(0, 90), (4, 45)])
    assert duet.beats.downbeats_s.tolist() == [0, 2, 4]
    assert duet.notes.end_s == 8


def test_a_tie_joins_its_own_notes_and_none_after_a_rest():
    tied = note("C4", 4, after=TIE_START) + note("E4", 4, before="<chord/>")
    going_on = note("C4", 2, after=TIE_STOP + TIE_START) + note("E4", 2, before="<chord/>")
    loose = note("rest") + note("C4", 1, after=TIE_STOP)
    assert played(tied, going_on + loose) == [(0, 6, 60), (0, 4, 64), (4, 6, 64), (7, 8, 60)]


def test_a_grace_note_comes_early_a_staccato_is_short_and_a_cue_is_silent():
    staccato = note("C4", after="<notations><articulations><staccato/></articulations></notations>")
    bar = staccato + note("E4", 0, before="<grace/>") + note("D4") + note("G4", 2, before="<cue/>")
    assert played(bar) == [(0, 0.5, 60), (0.875, 1, 64), (1, 2, 62)]


def test_repeats_are_not_taken():
    repeat = '<barline location="right"><repeat direction="backward"/></barline>'
    assert played(note("C4", 4) + repeat, note("D4", 4)) == [(0, 4, 60), (4, 8, 62)]


def test_an_empty_bar_takes_its_time():
    assert played(note("C4", 4), "", note("D4", 4)) == [(0, 4, 60), (8, 12, 62)]


def test_a_short_first_bar_is_an_upbeat_and_six_eight_has_two_beats():
    mark = "<metronome><beat-unit>quarter</beat-unit><beat-unit-dot/><per-minute>60</per-minute></metronome>"
    beats = read(score([metre(6, 8) + direction(mark) + note("G4", 1.5), note("C5", 3)])).beats
    assert beats.time_s.tolist() == [0, 1, 2]
    assert beats.place.tolist() == [2, 1, 2]


def test_a_dynamic_lasts_and_an_accent_does_not():
    signs = [direction(f"<dynamics><{sign}/></dynamics>") for sign in ("p", "sf", "ff")]
    bar = note("C4") + "".join(sign + note("C4") for sign in signs)
    assert read(score([metre(4) + bar])).notes.velocity.tolist() == [0, 49, 49, 112]


def test_the_pedal_holds_notes_until_it_rises():
    down, up = (direction(f'<pedal type="{kind}"/>') for kind in ("start", "stop"))
    assert played(down + note("C4") + note("E4", 2) + up + note("G4")) == [(0, 3, 60), (1, 3, 64), (3, 4, 67)]


def test_drums_are_hits_and_a_singer_is_a_voice_whatever_plays_her_back():
    snare = '<midi-instrument id="S"><midi-unpitched>39</midi-unpitched></midi-instrument>'
    sound = '<score-instrument id="V"><instrument-sound>voice.alto</instrument-sound></score-instrument>'
    oboe = '<midi-instrument id="V"><midi-program>69</midi-program></midi-instrument>'
    stroke = f'<note><unpitched/><duration>{QUARTER}</duration><instrument id="S"/></note>'
    song = read(score([metre(2) + 2 * stroke], [metre(2) + note("A4", 2)], entries=[snare, sound + oboe]))
    assert song.drums.key.tolist() == [38, 38]
    assert song.drums.time_s.tolist() == [0, 0.5]
    assert song.notes.instrument.tolist() == [54]


def test_every_way_of_saving_reads_alike(tmp_path):
    doctype = '<!DOCTYPE score-partwise PUBLIC "-//Recordare//DTD MusicXML 3.1 Partwise//EN" "partwise.dtd">'
    saved = {
        "a.mxl": compressed(DUET),
        "b.MUSICXML": (doctype + DUET).replace("><", ">\r\n  <").encode("utf-8-sig"),
        "c.musicxml": f'<?xml version="1.0" encoding="UTF-16"?>{DUET}'.encode("utf-16"),
        "d.xml": DUET.encode(),
    }
    for name, data in saved.items():
        (tmp_path / name).write_bytes(data)
        assert read_performance(tmp_path / name) == read(DUET)
    assert main(["convert", str(tmp_path / "a.mxl"), str(tmp_path / "a.mid")]) == 0
    assert read_performance(tmp_path / "a.mid").parts == read(DUET).parts


LAUGHS = '<!DOCTYPE a [<!ENTITY a "ha"><!ENTITY b "&a;&a;&a;&a;">]><score-partwise>&b;</score-partwise>'
BAD = {
    "is not XML": b"",
    "cut off": DUET[:-200].encode(),
    "is not compressed MusicXML": compressed(DUET)[:-40],
    "method that MusicXML does not allow": compressed(DUET, zipfile.ZIP_LZMA),
    "declares entities": LAUGHS.encode(),
    "timewise": b"<score-timewise/>",
    "begins with <html>": b"<html/>",
    "part 'P0', bar '2': a note's step": score([note("C4"), note("H4")]).encode(),
    "a tempo cannot be 'nan'": score([tempo("nan") + note("C4")]).encode(),
    "a duration cannot be '-12'": score([note("C4", -1)]).encode(),
    "limit of 1,000,000 beats": score([metre(4) + note("C4", 10**7)]).encode(),
}


@pytest.mark.parametrize("cause", BAD)
def test_a_bad_file_is_named_with_its_fault(cause, tmp_path, refused):
    (tmp_path / "bad.musicxml").write_bytes(BAD[cause])
    line = refused("convert", tmp_path / "bad.musicxml", tmp_path / "out.mid")
    assert "bad.musicxml" in line and cause in line
    assert not (tmp_path / "out.mid").exists()


@pytest.mark.parametrize("limit", ["MAX_UNPACKED_BYTES", "MAX_TAGS"])
def test_a_small_file_that_unpacks_to_too_much_is_refused(limit, monkeypatch):
    monkeypatch.setattr(f"amt.formats.musicxml.container.{limit}", 1000)
    with pytest.raises(AmtError, match="more than the limit"):
        read(compressed(score(["<print/>" * 1000])))


@given(st.data())
def test_any_value_anywhere_is_read_or_refused(data):
    pieces = DUET.split("</")
    index = data.draw(st.integers(0, len(pieces) - 2))
    value = data.draw(st.sampled_from(["", "0", "-1", "0.001", "1e9", "inf", "x", "3+2"]))
    pieces[index] = pieces[index].rpartition(">")[0] + ">" + value
    try:
        assert np.isfinite(read("</".join(pieces)).notes.offset_s).all()
    except AmtError as error:
        assert len(str(error).splitlines()) == 1
