"""The beats stage: its search on made-up outputs, and the shipped network on music whose count is plain."""

import itertools

import mir_eval
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import amt
from amt.inference.tape import Tape
from amt.music.events import Hits
from amt.music.notes import Notes
from amt.music.performance import Performance
from amt.music.signatures import beats_in_bar
from amt.runtime.onnx_scorer import OnnxScorer
from amt.runtime.shipped import SHIPPED_FOLDER
from amt.stages.beats import BeatStage, timing
from amt.stages.beats.attacks import attacks_on
from amt.stages.beats.bars import Bar, find_bars
from amt.stages.beats.counting import Count
from amt.stages.beats.outputs import METRES, WIDTHS
from amt.viterbi import best_path

CHORDS = [
    (48, 64, 67),
    (41, 65, 69),
    (43, 62, 71),
    (48, 64, 72),
    (45, 64, 69),
    (50, 65, 69),
    (43, 65, 71),
    (36, 64, 67),
]


@pytest.fixture(scope="module")
def found():
    stage = BeatStage(OnnxScorer(SHIPPED_FOLDER / "beats.onnx"))
    return lambda music, **hints: stage(music, Tape(), amt.Options(**hints))


def dance(beats_s, per_bar, upbeats=0, thirds=False):
    """A bass note on each downbeat and chords after it, under a tune that moves on the last beat."""
    rows = []
    for number, (start_s, stop_s) in enumerate(itertools.pairwise(beats_s)):
        bar, place = divmod(number - upbeats, per_bar)
        bass, *chord = CHORDS[bar % len(CHORDS)]
        beat_s = stop_s - start_s
        if thirds:
            for step, pitch in enumerate([bass + 12 * bool(place), chord[0] - 12, chord[1] - 12]):
                rows.append((start_s + step * beat_s / 3, stop_s, pitch))
        else:
            rows += [(start_s, start_s + 0.7 * beat_s, pitch) for pitch in (chord if place else [bass])]
        if place == 0:
            rows.append((start_s, start_s + (per_bar - 1) * beat_s, chord[1] + 12))
        elif place == per_bar - 1:
            rows.append((start_s, stop_s, chord[0] + 12))
            if not thirds:
                rows.append((start_s + beat_s / 2, stop_s, chord[0] + 14))
    return Performance(Notes(rows))


def rock(beats_s):
    hits = [(time_s, 38 if number % 2 else 36, 100) for number, time_s in enumerate(beats_s)]
    hits += [
        (time_s, 42, 70) for time_s in np.interp(np.arange(0, len(beats_s) - 1, 0.5), range(len(beats_s)), beats_s)
    ]
    bars = enumerate(itertools.pairwise(beats_s[::4]))
    notes = [(start_s, stop_s, pitch) for bar, (start_s, stop_s) in bars for pitch in CHORDS[bar % len(CHORDS)]]
    return Performance(Notes(notes), drums=Hits(hits))


def rubato(count, beat_s):
    return 1 + np.append(0, np.cumsum(beat_s * np.exp(0.18 * np.sin(np.arange(count) / 3))))


def assert_counts(result, beats_s, downbeats_s):
    assert mir_eval.beat.f_measure(beats_s, result.beats.time_s) > 0.95
    assert mir_eval.beat.f_measure(downbeats_s, result.beats.downbeats_s) > 0.9


def test_a_waltz_is_followed_through_rubato_from_its_upbeat(found):
    beats_s = rubato(73, 0.45)
    result = found(dance(beats_s, 3, upbeats=1))
    assert_counts(result, beats_s, beats_s[1::3])
    assert list(result.metres) == [(3, 4)]
    assert result.beats.place[0] == 3


def test_compound_time_is_counted_in_dotted_beats(found):
    beats_s = rubato(48, 0.95)
    result = found(dance(beats_s, 2, thirds=True))
    assert mir_eval.beat.f_measure(beats_s, result.beats.time_s) > 0.95
    assert list(result.metres) in ([(6, 8)], [(12, 8)])


def test_a_steady_song_gets_even_beats_though_its_players_are_loose(found):
    beats_s = 0.3 + np.arange(200) * 60 / 117
    result = found(rock(beats_s + np.random.default_rng(0).normal(0, 0.008, len(beats_s))))
    assert_counts(result, beats_s, beats_s[::4])
    assert np.diff(result.beats.time_s) == pytest.approx(60 / 117, abs=1e-4)


def test_a_change_of_tempo_and_metre_is_followed(found):
    slow_s = 1 + 0.8 * np.arange(49)
    fast_s = slow_s[-1] + 0.52 * np.arange(97)
    result = found(Performance.join([dance(slow_s, 4), dance(fast_s, 3)]))
    assert_counts(result, np.append(slow_s[:-1], fast_s), np.append(slow_s[:-1:4], fast_s[::3]))
    assert list(result.metres) == [(4, 4), (3, 4)]
    assert result.metres.time_s[1] == pytest.approx(slow_s[-1], abs=0.05)


def test_a_run_that_never_pauses_has_beats(found):
    step = np.arange(320)
    pitch = np.array([(bass, low - 12, high - 12, low) for bass, low, high in CHORDS])[step // 16 % 8, step % 4]
    result = found(Performance(Notes.from_columns(0.09 * step, 0.09 * (step + 1), pitch)))
    assert np.median(np.diff(result.beats.time_s)) in (pytest.approx(0.36, abs=0.01), pytest.approx(0.72, abs=0.01))


@pytest.mark.parametrize("count", [0, 1, 4, 90])
def test_notes_at_random_times_get_no_beat(found, count):
    rng = np.random.default_rng(count)
    onset_s = rng.uniform(0, 30, count)
    notes = Notes.from_columns(onset_s, onset_s + 0.1 + rng.exponential(0.5, count), rng.integers(36, 90, count))
    result = found(Performance(notes))
    assert (len(result.beats), result.metres) == (0, None)


@pytest.mark.parametrize("per_minute", [60, 120, 240])
def test_the_tempo_that_is_told_sets_the_level(found, per_minute):
    result = found(rock(0.3 + np.arange(64) / 2), tempo_near=per_minute * 0.93)
    assert 60 / np.median(np.diff(result.beats.time_s)) == pytest.approx(per_minute, rel=0.01)


@pytest.mark.parametrize("metre", [(2, 2), (4, 4), (5, 4), (6, 8), (7, 8)])
def test_the_metre_that_is_told_holds_in_every_bar(found, metre):
    result = found(dance(rubato(73, 0.45), 3), metre=metre)
    assert list(result.metres) == [metre]
    assert set(np.diff(np.flatnonzero(result.beats.place == 1))) == {beats_in_bar(metre[0])}


@pytest.mark.parametrize("beat", [-1, 0, 1, 2.5, 6])
def test_the_downbeat_that_is_told_moves_all_bar_lines(found, beat):
    downbeat_s = 1 + beat / 2
    result = found(rock(1 + np.arange(64) / 2), first_downbeat_s=downbeat_s)
    bars = (result.beats.downbeats_s - downbeat_s) / 2
    assert bars == pytest.approx(np.rint(bars), abs=0.02)
    assert np.abs(bars).min() < 0.02


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.lists(st.tuples(st.floats(0, 20), st.floats(0, 3), st.integers(0, 127)), min_size=1, max_size=60),
    st.sampled_from([None, "3/4", "7/8", "12/8"]),
    st.sampled_from([None, 20, 100, 400]),
    st.none() | st.floats(0, 1),
)
def test_any_notes_and_hints_give_bars_that_agree_with_their_metres(found, rows, metre, tempo, downbeat):
    music = Performance(Notes([(onset_s, onset_s + length_s, pitch) for onset_s, length_s, pitch in rows]))
    result = found(
        music, metre=metre, tempo_near=tempo, first_downbeat_s=downbeat and round(0.99 * downbeat * music.end_s, 9)
    )
    beats = result.beats
    assert (beats.time_s >= 0).all()
    assert (np.diff(beats.time_s) > 0).all()
    for first, stop in itertools.pairwise(np.flatnonzero(beats.place == 1)):
        numerator = result.metres.numerator[np.searchsorted(result.metres.time_s, beats.time_s[first], "right") - 1]
        assert beats.place[first:stop].tolist() == list(range(1, beats_in_bar(numerator) + 1))


def test_the_best_path_is_the_best_of_all():
    rng = np.random.default_rng(0)
    scores, transitions = rng.normal(size=(6, 3)), rng.normal(size=(3, 3))
    paths = np.array(list(itertools.product(range(3), repeat=6)))
    totals = scores[range(6), paths].sum(axis=1) + transitions[paths[:, :-1], paths[:, 1:]].sum(axis=1)
    assert best_path(scores, transitions).tolist() == paths[totals.argmax()].tolist()


def outputs_for(places):
    outputs = np.zeros(len(places), [(name, np.float32, (width,)) for name, width in WIDTHS.items()])
    outputs["downbeat"][:, 0] = np.where(np.array(places) == 1, 3, -3)
    outputs["metre"][:, METRES.index((4, 4))] = 3
    return outputs


def test_one_short_bar_does_not_change_the_metre():
    places = [4] + [1, 2, 3, 4] * 6 + [1, 2] + [1, 2, 3, 4] * 6
    bars, _ = find_bars(outputs_for(places), np.zeros(len(places), bool), None)
    count = Count(np.arange(len(places)) / 2, bars)
    assert count.beats().place.tolist() == places
    assert list(count.metres()) == [(4, 4), (2, 4), (4, 4)]


def test_beats_that_were_counted_through_a_fermata_are_dropped():
    places = np.array([1, 2, 3, 4] * 3 + [1, 2, 3, 0, 0, 4] + [1, 2, 3, 4] * 3)
    bars, counts = find_bars(outputs_for(places), places == 0, None)
    assert counts.tolist() == (places > 0).tolist()
    assert bars == [Bar(first, 4, (4, 4)) for first in range(0, 28, 4)]


def test_a_told_metre_drops_the_spare_beat_that_has_no_chord():
    beats_s = np.array([0, 1, 2, 3, 4, 5, 6.2, 7.4, 8.4, 9.4])
    bars = [Bar(0, 3, (3, 4)), Bar(3, 4, (3, 4)), Bar(7, 3, (3, 4))]
    count = Count(beats_s, bars).without_odd_bars(beats_s != 6.2)
    assert count.beats_s.tolist() == [0, 1, 2, 3, 4, 5, 7.4, 8.4, 9.4]
    assert count.beats().place.tolist() == [1, 2, 3] * 3


def test_beats_that_drift_are_not_made_even():
    beats_s = np.cumsum(np.linspace(0.5, 0.52, 100))
    assert timing.steadied(beats_s).tolist() == beats_s.tolist()


def test_attacks_are_found_in_their_band_at_any_gain_and_across_blocks():
    rng = np.random.default_rng(0)
    times_s = 0.5 + 0.65 * np.arange(40)
    samples = rng.normal(0, 1e-3, 27 * 16000)
    for start in np.rint(times_s * 16000).astype(int):
        samples[start : start + 1600] += np.sin(np.arange(1600) * 2 * np.pi * 90 / 16000) * np.linspace(1, 0, 1600)
    for gain in (1, 1e-3):
        attacks = attacks_on(Tape.of(gain * samples))
        low = attacks.select(attacks.band == 0)
        assert low.time_s[low.strength > low.strength.max() / 3] == pytest.approx(times_s, abs=0.02)
