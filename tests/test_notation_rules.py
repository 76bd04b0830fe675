"""Whatever is played, the score keeps the promises of its type."""

from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest
from written import check_bars_are_full, musicxml

from amt.music.events import Beats, Hits, Metres, Pedals
from amt.music.notes import Notes
from amt.music.performance import Performance
from amt.notation import score_of

INSTRUMENTS = (0, 1, 1, 20, 26, 74)  # unknown, piano twice, organ, guitar and flute


def voices_in(score):
    return [voice for part in score.parts for staff in part.staves for voice in staff.voices]


def is_one_division(points, parts):
    """The rule of `amt.music.score`, for points from 0 to 1 in a span that is naturally split into `parts`."""
    points = {point for point in points if 0 < point < 1}
    if any(all((point * tuplet * 32).denominator == 1 for point in points) for tuplet in (5 - parts, 5, 7)):
        return True
    return all(is_one_division([point * parts - index for point in points], 2) for index in range(parts))


def check_rules(score):
    assert score.bars[0].start == 0
    assert all(bar.start == before.end and bar.length == bar.full_length for before, bar in pairwise(score.bars))
    for voice in voices_in(score):
        assert all(chord.length > 0 and list(chord.pitches) == sorted(set(chord.pitches)) for chord in voice)
        points = [point for chord in voice for point in (chord.start, chord.end)]
        assert [0, *points, score.bars[-1].end] == sorted([0, *points, score.bars[-1].end])
        for bar in score.bars:
            in_beats = [(point - bar.end) / bar.beat for point in points if bar.start < point < bar.end]
            for beat in {point // 1 for point in in_beats}:
                assert is_one_division([point - beat for point in in_beats], 3 if bar.beat.numerator == 3 else 2)
    for part in score.parts:
        edges = [edge for pedal in part.pedals for edge in (pedal.start, pedal.end)]
        assert edges == sorted(edges)


def random_performance(seed):
    rng = np.random.default_rng(seed)
    count = rng.integers(1, 200)
    onset_s = rng.exponential(rng.choice([0.03, 0.1, 0.5]), count).cumsum()
    instrument = rng.choice(rng.choice(INSTRUMENTS, 2), count)
    pitch = rng.normal(62, rng.choice([2, 12]), count).clip(21, 108)
    notes = Notes.from_columns(onset_s, onset_s + rng.exponential(0.5, count), pitch, pitch, instrument)
    beats_s = 1 + np.cumsum(rng.choice([0.25, 0.6, 2]) * rng.uniform(0.7, 1.4, 30))
    metres = [(4, 4), (3, 4), (6, 8), (2, 2), (3, 8), (7, 8), (9, 16), (6, 4)]
    presses_s = np.sort(rng.uniform(0, onset_s[-1] + 2, 12)).reshape(-1, 2)
    return Performance(
        notes,
        drums=Hits.from_columns(onset_s[::2] + 0.01, rng.choice([36, 38, 42], len(onset_s[::2]))),
        pedals=Pedals(presses_s),
        beats=Beats.from_columns(beats_s, rng.integers(0, 4, 30)) if seed % 6 else None,
        metres=Metres([(time_s, *metres[rng.integers(len(metres))]) for time_s in (0, 6)]),
    )


@pytest.mark.parametrize("rows", [[], [(0, 0, 60)], [(-3, 1, 60.4)], [(0, 1, 0), (90, 200, 127)]])
@pytest.mark.parametrize("beats", [None, Beats([(1, 0), (1, 0), (1.5, 0)])])
def test_next_to_nothing_is_a_valid_score(rows, beats):
    score = score_of(Performance(Notes(rows), beats=beats))
    check_rules(score)
    assert sorted(chord.pitches[0] for voice in voices_in(score) for chord in voice) == [round(row[2]) for row in rows]


@pytest.mark.parametrize("seed", range(18))
def test_random_notes_obey_the_rules_fill_their_bars_and_keep_their_pitches(seed):
    performance = random_performance(seed)
    score = score_of(performance)
    check_rules(score)
    check_bars_are_full(musicxml(score), [bar.length for bar in score.bars])
    chords = [chord for voice in voices_in(replace(score, parts=score.parts[:-1])) for chord in voice]
    assert {pitch for chord in chords for pitch in chord.pitches + chord.graces} == set(performance.notes.key)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("shortest", [Fraction(1, 4), Fraction(1, 2), Fraction(1)])
def test_no_value_is_shorter_than_asked(seed, shortest):
    score = score_of(replace(random_performance(seed), metres=Metres([(0, 3, 4)])), shortest)
    check_rules(score)
    assert min(chord.length for voice in voices_in(score) for chord in voice) >= shortest
