"""From a score to MusicXML, against how musicians write and against plain readings of the file."""

import io
import re
from dataclasses import replace
from fractions import Fraction
from itertools import product
from xml.etree import ElementTree

import pytest
from written import (
    QUARTERS,
    check_bars_are_full,
    chords_of,
    musicxml,
    part,
    printed,
    random_performance,
    random_score,
    score,
    voice,
    voice_bars,
)

from amt import read_performance, save_performance
from amt.music.score import Dynamic, PedalMark, TempoMark
from amt.notation import score_of

SEEDS = range(12)


def rhythm(text, **settings):
    """As `[8. 16] 4~ | r2 (8 8 8)`, with beams in brackets and tuplets in parentheses."""
    lengths = [f"-:{word[1:]}" if word[0] == "r" else f"B4:{word}" for word in text.split()]
    (notes,) = printed(musicxml(score(part(" ".join(lengths)), **settings)))
    return " | ".join(" ".join(map(shown, symbols)) for symbols in voice_bars(notes).values())


def shown(note):
    if note.has("rest[@measure='yes']"):
        return "R"
    beam = note["beam[@number='1']"]
    before = "(" * note.has("notations/tuplet[@type='start']") + "[" * (beam == "begin") + "r" * note.has("rest")
    after = "]" * (beam == "end") + ")" * note.has("notations/tuplet[@type='stop']")
    return f"{before}{4 / QUARTERS[note['type']]}{'.' * note.has('dot')}{'~' * note.has('tie[@type="start"]')}{after}"


@pytest.mark.parametrize(
    ("metre", "lengths", "written"),
    [
        ((4, 4), "3 1 1 3 1 2 1", "2. 4 | 4 2. | 4 2 4"),
        ((4, 4), "3/2 3/2 1", "4. 8~ 4 4"),
        ((4, 4), "1 3/2 1/2 1", "4 4~ [8 8] 4"),
        ((4, 4), "1/2 1 1 1 1/2", "8 4 8~ 8 4 8"),
        ((4, 4), "3/4 3/4 1/2 1/4 1/2 1/4 1", "[8. 16~] [8 8] [16 8 16] 4"),
        ((4, 4), "1/2 " * 6 + "1/4 1/4 1/2", "[8 8 8 8] [8 8] [16 16 8]"),
        ((4, 4), "3 11/2", "2. 4~ | 1~ | 8 r8 r4 r2"),
        ((4, 4), "1 r2 1 r4 r3/2 1/2", "4 r4 r4 4 | R | r4 r8 8 r2"),
        ((4, 4), "2/3 2/3 2/3 2/3 1/3 r1/3 1/3 1/3", "(4 4 4) (4 8) (r8 [8 8])"),
        ((2, 4), "1/6 " * 6 + "1/2 1/6 1/6 1/6", "([16 16 16 16 16 16]) [8 (16 16 16])"),
        ((2, 4), "4/3 1/3 1/3", "4~ ([8 8 8])"),
        ((2, 4), "1/5 " * 5 + "1/4 r1/2 1/4", "([16 16 16 16 16]) [16 r16 r16 16]"),
        ((3, 4), "3/2 3/2 1 2 r2 1", "4. 8~ 4 | 4 2 | r4 r4 4"),
        ((3, 4), "1/2 5/2 3", "[8 8~] 2 | 2."),
        ((3, 8), "1/2 1/2 1/4 1/4", "[8 8 16 16]"),
        ((6, 8), "1 1 1 3 2 1", "4 8~ 8 4 | 2. | 4.~ 8 4"),
        ((6, 8), "3/4 1/4 1/2 3/4 3/4", "[8. 16 8] ([8 8])"),
        ((6, 8), "r1 1/2 1/2 r1 3/2", "r4 8 8 r8 r8 | 4. r4."),
        ((9, 8), "9/2", "2.~ 4."),
        ((5, 4), "5", "2.~ 2"),
        ((7, 8), "1/2 " * 7, "[8 8] [8 8] [8 8 8]"),
        ((2, 2), "1/2 " * 4 + "1/4 " * 8, "[8 8 8 8] [16 16 16 16] [16 16 16 16]"),
    ],
)
def test_lengths_are_written_as_musicians_expect(metre, lengths, written):
    assert rhythm(lengths, metre=metre) == written


def test_an_upbeat_is_the_end_of_a_bar_that_is_not_counted():
    assert rhythm("3/2 3", metre=(3, 4), upbeat=Fraction(3, 2)) == "8~ 4 | 2."
    measures = tree(score(part("G4 C5:4"), upbeat=1)).iter("measure")
    assert [measure.attrib for measure in measures] == [{"number": "0", "implicit": "yes"}, {"number": "1"}]


def test_a_short_beam_points_into_its_own_part_of_the_beat():
    (notes,) = printed(musicxml(score(part("B4:3/4 B4:1/4 B4:1/2 B4:1/4 B4:3/4 B4:1/2"), metre=(6, 8))))
    assert [note["beam[@number='2']"] for note in notes] == [None, "backward hook", None, "forward hook", None, None]


def places(symbols, sign):
    return [place for place, symbol in enumerate(symbols) if sign in shown(symbol)]


def tree(written):
    return ElementTree.fromstring(musicxml(written))


def texts(root, path):
    return [element.text for element in root.iterfind(f".//{path}")]


@pytest.mark.parametrize("seed", SEEDS)
def test_every_voice_fills_its_bars_and_closes_what_it_opens(seed):
    written = random_score(seed)
    data = musicxml(written)
    check_bars_are_full(data, [bar.length for bar in written.bars])
    for notes in printed(data):
        for symbols in voice_bars(notes).values():
            marks = "".join(map(shown, symbols))
            assert re.fullmatch(r"(\(\))*", re.sub(r"[^()]", "", marks))
            assert re.fullmatch(r"(\[\])*", re.sub(r"[^\[\]]", "", marks))
            spans = [
                list(zip(places(symbols, first), places(symbols, last), strict=True)) for first, last in ("()", "[]")
            ]
            for one, other in map(sorted, product(*spans)):
                assert not one[0] < other[0] <= one[1] < other[1], "a beam and a tuplet overlap in part"


@pytest.mark.parametrize("seed", SEEDS)
def test_random_playing_fills_its_bars(seed):
    performance = random_performance(seed)
    file = io.BytesIO()
    save_performance(performance, file, "musicxml")
    check_bars_are_full(file.getvalue(), [bar.length for bar in score_of(performance).bars])


@pytest.mark.parametrize("seed", SEEDS)
def test_the_file_reads_back_to_the_same_notes(seed):
    def plain(one):
        staves = [
            [[replace(chord, graces=(), staccato=False) for chord in chords] for chords in staff.voices]
            for staff in one.staves
        ]
        return part(*staves, instrument=one.instrument, is_drums=one.is_drums)

    written = random_score(seed)
    written = replace(
        written, parts=tuple(map(plain, written.parts)), tempos=(TempoMark(Fraction(0), Fraction(1), 60),)
    )
    read = read_performance(io.BytesIO(musicxml(written)), format="musicxml")
    rows = [(one, chord, key) for one in written.parts for chord in chords_of(one) for key in chord.pitches]
    notes = [(chord.start, chord.end, key, one.instrument) for one, chord, key in rows if not one.is_drums]
    found = zip(read.notes.onset_s, read.notes.offset_s, read.notes.pitch, read.notes.instrument, strict=True)
    assert rounded(found) == rounded(notes)
    hits = [(chord.start, key) for one, chord, key in rows if one.is_drums]
    assert rounded(zip(read.drums.time_s, read.drums.key, strict=True)) == rounded(hits)


def rounded(rows):
    return sorted(tuple(round(float(value) + 1e-7, 4) for value in row) for row in rows)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_player_who_sees_only_signatures_and_accidentals_plays_the_right_notes(seed):
    for notes in printed(musicxml(random_score(seed))):
        in_force = {}
        for note in sorted(notes, key=lambda note: (note.bar, note.start)):
            if note.has("pitch") and not note.has("tie[@type='stop']"):
                letter = note["pitch/step"]
                place = (note.bar, note["staff"], letter, note["pitch/octave"])
                if sign := note["accidental"]:
                    in_force[place] = ["flat-flat", "flat", "natural", "sharp", "double-sharp"].index(sign) - 2
                by_key = (letter in "FCGDAEB"[: max(note.sharps, 0)]) - (letter in "BEADGCF"[: max(-note.sharps, 0)])
                assert in_force.get(place, by_key) == int(note["pitch/alter"] or 0)


def test_an_accidental_is_shown_once_in_a_bar_and_cancelled_in_the_next():
    (notes,) = printed(musicxml(score(part("F#4 G4 F#4 G4 F4 F4 E4 F#4:2 F#4:1 G4:2"))))
    signs = [note["accidental"] for note in notes]
    assert signs == ["sharp", None, None, None, "natural", None, None, "sharp", None, "sharp", None]


def test_two_voices_have_opposite_stems_only_where_both_play():
    (notes,) = printed(musicxml(score(part([voice("E5:4 D5:4"), voice("-:2 G4:2")]))))
    assert [(note["voice"], note["stem"], note.element.get("print-object")) for note in notes] == [
        ("1", "up", None),
        ("2", None, "no"),
        ("2", "down", None),
        ("1", None, None),
    ]


@pytest.mark.parametrize(
    ("instrument", "sounding", "written", "sharps", "name"),
    [
        (72, "Bb3", "C4", "0", "Part in B♭"),
        (57, "Eb4", "F4", "0", "Part in B♭"),
        (61, "F3", "C4", "-1", "Part in F"),
        (66, "Eb4", "C5", "1", "Part in E♭"),
        (67, "Bb2", "C4", "0", "Part in B♭"),
        (68, "Eb2", "C4", "1", "Part in E♭"),
        (25, "G3", "G4", "-2", "Part"),
        (34, "F1", "F2", "-2", "Part"),
        (73, "D6", "D5", "-2", "Part"),
    ],
)
def test_transposing_instruments_are_written_as_their_players_read(instrument, sounding, written, sharps, name):
    data = musicxml(score(part(f"{sounding}:4", instrument=instrument), sharps=-2))
    root = ElementTree.fromstring(data)
    assert (printed(data)[0][0].name, *texts(root, "fifths"), *texts(root, "part-name")) == (written, sharps, name)
    steps = [7 * int(note[-1]) + "CDEFGAB".index(note[0]) for note in (sounding, written)]
    assert int(root.findtext(".//diatonic")) + 7 * int(root.findtext(".//octave-change", 0)) == steps[0] - steps[1]


def test_a_saxophone_in_five_sharps_reads_four_flats():
    ((note,),) = printed(musicxml(score(part("B3:4", instrument=66), sharps=5)))
    assert (note.name, note.sharps) == ("Ab4", -4)


def clefs(*staves, instrument):
    signs = tree(score(part(*staves, instrument=instrument))).iter("clef")
    return " ".join("".join(child.text for child in clef) for clef in signs)


def test_each_instrument_and_singer_has_its_clef():
    assert [clefs("C4", instrument=program) for program in (41, 42, 43, 58)] == ["G2", "C3", "F4", "F4"]
    assert [clefs(tune, instrument=54) for tune in ("E4 A4", "F3 C4", "A2 E3")] == ["G2", "G2-1", "F4"]


def test_the_clef_changes_for_a_passage_and_not_for_a_note():
    low = "C3 E3 G3 E3 " * 2
    assert clefs("C5", low + "G4 " + low, instrument=1) == "G2 F4"
    assert clefs("C5", low + "G4 B4 D5 B4 " * 2 + low, instrument=1) == "G2 F4 G2 F4"
    assert clefs("C2 G2 " * 4 + "D4 F4 A4 G4 B4 A4 G4 F4 " * 3, instrument=43) == "F4 C4"


def test_an_octave_line_spans_a_very_high_passage_and_leaves_its_pitches():
    root = tree(score(part("C5 E5 G5 E5 A6 C7 E7 C7 G5 E5 C5 G4", "C3", instrument=1)))
    marks = [one.get("type") or one.text for one in root.iter() if one.tag in ("octave-shift", "octave")]
    assert " ".join(marks) == "5 5 5 5 3 down 6 7 7 7 stop 5 5 5 4"


def test_parts_stand_in_score_order_with_a_bracket_for_the_strings():
    players = {"Bass": 34, "Piano": 1, "Cello": 43, "Violin 1": 41, "Violin 2": 41, "Voice": 54}
    root = tree(score(*(part("C4", instrument=program, name=name) for name, program in players.items())))
    order = [entry.findtext("part-abbreviation") or entry.get("type") for entry in root.find("part-list")]
    assert order == ["V.", "start", "Vln. 1", "Vln. 2", "Vc.", "stop", "Pno.", "Bass"]


def test_a_small_mixed_group_has_its_highest_instrument_on_top():
    root = tree(score(part("C3", instrument=71), part("E4", instrument=72), part("C5", instrument=41)))
    assert texts(root, "midi-program") == ["41", "72", "71"]


def test_drums_have_their_usual_places_and_are_never_tied():
    (notes,) = printed(musicxml(score(part([voice("42:1/2 38+42:5/2"), voice("36:5")], is_drums=True))))
    struck = [note for note in notes if not note.has("rest")]
    looks = [(note["*/display-step"] + note["*/display-octave"], note["notehead"], note["stem"]) for note in struck]
    assert looks == [("G5", "x", "up"), ("C5", None, "up"), ("G5", "x", "up"), ("F4", None, "down")]
    assert not any(note.has("tie") for note in notes)


def test_marks_and_grace_notes_are_played_back():
    melody = voice("C5:3/2 D5 E5 F5")
    melody = (melody[0], replace(melody[1], graces=(76,)), melody[2], replace(melody[3], staccato=True))
    times = [chord.start for chord in melody]
    dynamics = (Dynamic(times[0], "p"), Dynamic(times[3], "f"))
    pedals = (PedalMark(times[0], times[1]), PedalMark(times[1], times[2]))
    tempos = (TempoMark(Fraction(0), Fraction(3, 2), 60, "Freely"),)
    data = musicxml(score(part([melody], "-", dynamics=dynamics, pedals=pedals), metre=(6, 8), tempos=tempos))
    read = read_performance(io.BytesIO(data), format="musicxml")
    assert read.notes.pitch.tolist() == [72, 76, 74, 76, 77]
    assert read.notes.velocity.tolist() == [49, 49, 49, 49, 96]
    assert read.notes.end_s == pytest.approx(3.5)
    assert rounded(zip(read.pedals.down_s, read.pedals.up_s, strict=True)) == [(0, 1), (1, 2)]


@pytest.mark.parametrize(
    ("metre", "down", "up"), [((3, 4), Fraction(1), Fraction(7, 3)), ((6, 8), Fraction(1), Fraction(2))]
)
def test_a_pedal_mark_has_something_on_the_lower_staff_to_hold_on_to(metre, down, up):
    pedals = (PedalMark(down, up),)
    data = musicxml(score(part(f"C5:{down} D5:{up - down} E5:{3 - up}", "C3:3", pedals=pedals), metre=metre))
    check_bars_are_full(data, [3])
    (notes,) = printed(data)
    hidden = {note.start for note in notes if note["staff"] == "2" and note.element.get("print-object") == "no"}
    assert hidden >= {down, up}


def test_names_stay_text():
    name = "<b>Ä & 歌</b>\x00\x1b\udcff\uffff"
    root = tree(score(part("C4", name=name), title=name))
    assert texts(root, "work-title") == texts(root, "part-name") == ["<b>Ä & 歌</b>  \\udcff "]
