"""From playing to a score: written music is played unevenly, and must come back as it was written."""

from dataclasses import replace
from fractions import Fraction
from itertools import accumulate

import numpy as np
import pytest

from amt.music.events import Beats, Hits, Keys, Metres, Pedals
from amt.music.notes import Notes
from amt.music.performance import Part, Performance
from amt.music.score import Dynamic, PedalMark, TempoMark
from amt.notation import score_of

PIANO, ORGAN, GUITAR, VIOLIN, FLUTE = 1, 20, 26, 41, 74
TUNE = (72, 74, 76, 77, 79, 77, 76, 74)


def line(lengths, pitches=TUNE, start=0):
    """Rows of start, length and pitch, from lengths in quarters such as `1 1/2 r1/2`."""
    words = lengths.split()
    values = [Fraction(word.lstrip("r")) for word in words]
    starts = accumulate(values, initial=Fraction(start))
    rows = [(at, value) for word, at, value in zip(words, starts, values, strict=False) if word[0] != "r"]
    return [(*row, pitches[index % len(pitches)]) for index, row in enumerate(rows)]


def played(rows, instrument=PIANO, metre=(4, 4), beat=1, beat_s=0.6, uneven=0.0, held=0.92, seed=0):
    """The first downbeat is at 2 s. `uneven` scales rubato, jitter and the beats' errors, and 1 is a fair player."""
    rng = np.random.default_rng(seed)
    start, length, pitch = np.array(rows, dtype=float).T
    phase = rng.uniform(0, 6)

    def seconds(quarters):
        return 2 + beat_s * (quarters / beat + 0.15 * uneven * np.sin(quarters / beat + phase))

    onset_s = seconds(start) + rng.normal(0, 0.008 * uneven, len(start))
    offset_s = onset_s + held * (seconds(start + length) - seconds(start))
    numbers = np.arange(np.ceil(start.min() / beat), (start + length).max() / beat + 1)
    beats_s = seconds(numbers * beat) + rng.normal(0, 0.012 * uneven, len(numbers))
    beats = Beats.from_columns(beats_s, numbers % round(4 * metre[0] / metre[1] / beat) + 1)
    notes = Notes.from_columns(onset_s, offset_s, pitch, 0, instrument)
    return Performance(notes, beats=beats, metres=Metres([(0, *metre)]))


def with_notes(performance, *rows):
    extra = Notes(rows).replace(instrument=performance.notes.instrument[0])
    return replace(performance, notes=Notes.join([performance.notes, extra]))


def rows_of(*voices):
    return sorted((chord.start, chord.length, pitch) for voice in voices for chord in voice for pitch in chord.pitches)


def staves_of(performance, **settings):
    return [staff.voices for staff in score_of(performance, **settings).parts[0].staves]


def tune_of(performance, **settings):
    return staves_of(performance, **settings)[0][0]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("lengths", "settings"),
    [
        ("1 1/2 1/2 1/4 1/4 1/4 1/4 1 3/2 1/2 2", {}),
        ("3/4 1/4 3/4 1/4 1/2 1/4 1/4 1", {}),
        ("1/3 1/3 1/3 1/2 1/2 1/4 1/4 1/4 1/4 1", {}),
        ("1/2 1 1 1 1 1/2 1 2", {}),
        ("1 r1 1/2 1/2 1 r2 2", {}),
        ("1/5 " * 5 + "1/4 " * 8 + "1", {"beat_s": 0.9, "uneven": 0.1}),
        ("1/2 1/6 1/6 1/6 1/8 1/8 1/8 1/8 1/2 2", {"beat_s": 1.4, "uneven": 0.1}),
        ("1 1/2 1/2 1/2 1/2 3/4 1/4 1/2 3/2", {"metre": (6, 8), "beat": 1.5, "beat_s": 0.9}),
        ("2 1 1 1/2 1/2 1/2 1/2 2", {"metre": (2, 2), "beat": 2, "beat_s": 0.9}),
    ],
)
def test_a_rhythm_comes_back_through_rubato_and_inexact_beats(lengths, settings, seed):
    rows = line(" ".join([lengths] * 4))
    assert rows_of(tune_of(played(rows, seed=seed, **{"uneven": 1} | settings))) == rows


def test_a_long_piece_has_no_seams():
    figures = ["1", "1/2 1/2", "1/4 1/4 1/4 1/4", "1/3 1/3 1/3", "1/2 1/4 1/4", "3/4 1/4"]
    rows = line(" ".join(np.random.default_rng(0).choice(figures, 400)) + " 4")
    assert rows_of(tune_of(played(rows, beat_s=0.7, uneven=0.6))) == rows


def test_a_bowed_note_that_is_early_is_no_syncopation():
    rows = line("1 " * 16)
    performance = played(rows, VIOLIN)
    early = performance.notes.replace(onset_s=performance.notes.onset_s - 0.08 * (np.arange(16) % 5 == 3))
    assert rows_of(tune_of(replace(performance, notes=early))) == rows


def test_two_against_three_gives_each_hand_its_division():
    right = line("1/3 " * 24)
    left = line("1/2 " * 16, (43, 47, 50, 47))
    assert [rows_of(*voices) for voices in staves_of(played(right + left, beat_s=0.9, uneven=0.5))] == [right, left]


def test_swing_is_written_as_even_eighths_and_keeps_its_triplets():
    score = score_of(played(line("2/3 1/3 " * 15 + "1/3 1/3 1/3 4"), FLUTE, uneven=0.5))
    assert rows_of(*score.parts[0].staves[0].voices) == line("1/2 1/2 " * 15 + "1/3 1/3 1/3 4")
    assert score.tempos[0].words == "Swing"


def test_dotted_rhythms_are_no_swing():
    assert score_of(played(line("3/4 1/4 " * 16), uneven=0.5)).tempos[0].words == ""


def test_the_hands_follow_the_music_across_middle_c():
    right = line("2 1 1 3/2 1/4 1/4 2", (72, 76, 79, 71, 72, 74, 72))
    left = line("1/2 " * 16, (60, 67, 64, 67, 60, 67, 64, 67, 62, 67, 65, 67, 60, 67, 64, 67))
    assert [rows_of(*voices) for voices in staves_of(played(right + left, uneven=1))] == [right, left]


@pytest.mark.parametrize(("pitches", "staff"), [((60, 60, 67, 67, 69, 69, 67, 65, 64, 62, 59), 0), ((43, 48, 52), 1)])
def test_a_lone_tune_stays_in_one_hand(pitches, staff):
    rows = line("1 " * 24, pitches)
    assert rows_of(*staves_of(played(rows))[staff]) == rows


@pytest.mark.parametrize(("instrument", "staves"), [(PIANO, 2), (ORGAN, 2), (0, 2), (GUITAR, 1)])
def test_keyboards_and_unknown_chords_get_two_staves(instrument, staves):
    assert len(staves_of(played(line("1 " * 8) + line("2 " * 4, (48, 55)), instrument))) == staves


def test_a_track_for_each_hand_is_one_piano_and_four_tracks_are_four_lines():
    right = line("1 " * 8, (55, 60, 64))
    left = line("2 " * 4, (48, 59))
    notes = Notes.join([played(left).notes.replace(part=1), played(right).notes.replace(part=2)])
    performance = replace(played(right), notes=notes, parts=(Part("Left", PIANO), Part("Right", PIANO)))
    assert [part.name for part in score_of(performance).parts] == ["Piano"]
    assert [rows_of(*voices) for voices in staves_of(performance)] == [right, left]
    four = replace(performance, notes=notes.replace(part=np.arange(12) % 4 + 1), parts=performance.parts * 2)
    assert [len(part.staves) for part in score_of(four).parts] == [1] * 4


def test_a_held_note_gets_a_second_voice_only_while_it_lasts():
    upper = line("4", (79,))
    lower = line("1 1 1 1", (72, 71, 69, 71))
    after = line("1 1 1 1", start=4)
    right, _ = staves_of(played(upper + lower + after + line("4 4", (43,)), uneven=1))
    assert [rows_of(voice) for voice in right] == [upper + after, lower]


@pytest.mark.parametrize("knows_releases", [True, False])
def test_pedalled_notes_keep_their_written_lengths(knows_releases):
    rows = line("1/2 " * 16, (67, 71, 74, 79, 69, 72, 76, 81))
    performance = played(rows)
    notes = performance.notes.sustained(2.1 + 1.2 * np.arange(4), 3.2 + 1.2 * np.arange(4))
    notes = notes if knows_releases else notes.replace(release_s=notes.offset_s)
    right, _ = staves_of(replace(performance, notes=notes))
    assert [rows_of(voice) for voice in right] == [rows]


def test_short_notes_get_dots_and_not_rests():
    rows = line("1/2 " * 16)
    tune = tune_of(played(rows, held=0.35))
    assert rows_of(tune) == rows
    assert all(chord.staccato for chord in tune)
    assert not any(chord.staccato for chord in tune_of(played(rows)))


def test_a_grace_note_and_a_spread_chord_take_no_time():
    performance = played(line("1 1 1 1 2 2", (72, 74, 76, 77, 79, 72)))
    grace = (3.14, 3.21, 78)
    spread = [(4.22, 5.5, 67), (4.28, 5.5, 71), (4.34, 5.5, 74)]
    tune = tune_of(with_notes(performance, grace, *spread))
    assert [chord.start for chord in tune] == [0, 1, 2, 3, 4, 6]
    assert [chord.graces for chord in tune] == [(), (), (78,), (), (), ()]
    assert [chord.pitches for chord in tune if chord.spread] == [(67, 71, 74, 79)]


def test_a_spread_first_chord_is_no_upbeat():
    score = score_of(with_notes(played(line("2 2 4")), (1.86, 3.1, 64), (1.93, 3.1, 67)))
    assert [bar.length for bar in score.bars] == [4, 4]


def test_a_trill_is_one_note():
    shake = [(3.2 + 0.075 * index, 3.27 + 0.075 * index, 76 - index % 2 * 2) for index in range(16)]
    tune = tune_of(with_notes(played(line("1 1 r2 4", (76, 77, 72))), *shake))
    assert [(chord.start, chord.length, chord.pitches) for chord in tune if chord.trill] == [(2, 2, (74,))]
    assert len(tune) == 4


def test_drums_are_hands_and_feet():
    performance = played(line("1/2 " * 8, (42,)) + line("r1 1 r1 1", (38,)) + line("1 r3/2 1/2", (36,)), uneven=1)
    hits = Hits.from_columns(performance.notes.onset_s, performance.notes.pitch)
    (part,) = score_of(replace(performance, notes=Notes(), drums=hits)).parts
    hands, feet = part.staves[0].voices
    assert part.is_drums
    assert [chord.pitches for chord in hands] == [(42,), (42,), (38, 42), (42,)] * 2
    assert rows_of(feet) == line("1 r3/2 1/2", (36,))


def test_parts_keep_their_names_and_silent_ones_are_left_out():
    performance = played(line("1 1 1 1"), FLUTE)
    notes = performance.notes.replace(part=[3, 3, 1, 0])
    parts = (Part("Solo", VIOLIN), Part("Tacet", VIOLIN), Part("", ORGAN))
    score = score_of(replace(performance, notes=notes, parts=parts), title="Air")
    assert (score.title, [part.name for part in score.parts]) == ("Air", ["Solo", "Church organ", "Flute"])


@pytest.mark.parametrize(("start", "first_bar"), [("-1/2", "1/2"), ("-2", "2"), ("1/2", "4")])
def test_an_upbeat_is_a_short_bar(start, first_bar):
    assert score_of(played(line("1/2 " * 16, start=start))).bars[0].length == Fraction(first_bar)


def test_bars_follow_the_downbeats_metres_and_keys():
    performance = played(line("1 " * 14, start=-1))
    beats = performance.beats.replace(place=[4, 1, 2, 3, 4, 1, 2, 1, 2, 3, 1, 2, 3, 1, 2])
    metres = Metres([(0, 1, 4), (2, 4, 4), (5.6, 3, 4)])
    bars = score_of(replace(performance, beats=beats, metres=metres, keys=Keys([(0, 2, 0), (5.6, -1, 1)]))).bars
    assert [(bar.length, bar.metre[0]) for bar in bars] == [(1, 4), (4, 4), (2, 2), (3, 3), (3, 3), (3, 3)]
    assert [(bar.sharps, bar.minor) for bar in bars] == [(2, False)] * 3 + [(-1, True)] * 3


def test_beats_are_continued_to_the_notes_beyond_them():
    rows = line("1 1/2 1/2 " * 12)
    performance = played(rows)
    assert rows_of(tune_of(replace(performance, beats=performance.beats.select(slice(7, 14))))) == rows


def one_note_a_beat(periods_s):
    times_s = np.cumsum([1, *periods_s])
    notes = Notes.from_columns(times_s[:-1], times_s[1:] - 0.02, 72, 0, FLUTE)
    return Performance(notes, beats=Beats.from_columns(times_s, np.arange(len(times_s)) % 4 + 1))


def test_only_a_lasting_tempo_gets_a_mark_and_a_pause_gets_a_fermata():
    score = score_of(one_note_a_beat([0.5] * 43 + [0.55, 0.6, 0.7, 0.7, 2.5] + [0.5] * 48 + [0.75] * 48))
    assert score.tempos == (TempoMark(0, 1, 120), TempoMark(96, 1, 80))
    assert [chord.start for chord in score.parts[0].staves[0].voices[0] if chord.fermata] == [47]


@pytest.mark.parametrize(
    ("velocities", "marks"),
    [
        ([45] * 16 + [100] + [45] * 15 + [95] * 32, (Dynamic(0, "p"), Dynamic(32, "f"))),
        ([100] * 64, ()),
        ([0] * 64, ()),
        ([55, 80] * 32, ()),
    ],
)
def test_dynamics_mark_only_what_lasts(velocities, marks):
    performance = played(line("1 " * 64))
    performance = replace(performance, notes=performance.notes.replace(velocity=velocities))
    assert score_of(performance).parts[0].dynamics == marks


def test_the_pedal_is_written_at_the_chords_that_it_catches():
    pedals = Pedals([(2.15, 4.42), (4.55, 6.8), (7.5, 7.6), (9.3, 11.5)])
    (part,) = score_of(replace(played(line("1 " * 16)), pedals=pedals)).parts
    assert part.pedals == (PedalMark(0, 4), PedalMark(4, 8), PedalMark(12, 16))


@pytest.mark.parametrize("beats", [None, Beats(), Beats([(1, 1)])])
def test_without_beats_long_notes_are_long_and_the_time_is_free(beats):
    times_s = np.cumsum([5, 0.33, 0.28, 0.36, 0.71, 0.3, 0.34, 1.4, 0.31])
    score = score_of(Performance(Notes.from_columns(times_s[:-1], times_s[1:], TUNE, 0, FLUTE), beats=beats))
    assert rows_of(*score.parts[0].staves[0].voices) == line("1/2 1/2 1 1 1/2 1/2 2 1/2")
    assert [mark.words for mark in score.tempos] == ["Freely"]
