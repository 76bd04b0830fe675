import mir_eval
import numpy as np
import pytest
from conftest import as_rows

import amt
from amt import Performance
from amt.metrics.curves import THRESHOLDS, Curve
from amt.metrics.events import key_metrics
from amt.metrics.frames import frame_counts, frame_metrics
from amt.metrics.names import METRIC_NAMES
from amt.metrics.notes import note_metrics, velocity_metrics
from amt.metrics.performance import mark
from amt.metrics.tolerances import Tolerances
from amt.music.events import DRUMS, Beats, Hits, Keys
from amt.music.grid import MultiF0, frame_times, interpolate, piano_roll
from amt.music.instruments import NAMES
from amt.music.notes import Notes
from amt.music.pitch import midi_to_hz


def pair(seed, detune):
    """Crowded notes, so that matches compete, on a grid that lands exactly on the tolerances."""
    rng = np.random.default_rng(seed)

    def draw(count):
        onsets = rng.integers(0, 400, count) / 100
        pitches = rng.choice([48, 59, 60, 61, 72], count) + rng.normal(0, detune, count)
        offsets = onsets + rng.integers(1, 30, count) / 100
        return Notes.from_columns(onsets, offsets, pitches, rng.integers(30, 100, count), rng.choice([1, 3, 41], count))

    return draw(rng.integers(1, 300)), draw(rng.integers(1, 300))


def for_mir_eval(*sides, velocities=False):
    columns = [(as_rows(notes)[:, :2], midi_to_hz(notes.pitch), notes.velocity) for notes in sides]
    return [column for side in columns for column in side[: 2 + velocities]]


def ragged(frames):
    return frames.times_s, [midi_to_hz(frames.pitch[frames.frame == index]) for index in range(len(frames.times_s))]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("detune", [0, 0.03, 0.4])
@pytest.mark.parametrize(("seed", "cents"), [(0, 50), (1, 50), (2, 50), (3, 50), (4, 5), (5, 95), (6, 150)])
def test_frame_metrics_equal_mir_evals(seed, cents, detune):
    reference, estimate = pair(seed, detune)
    frames = (
        MultiF0.from_notes(reference, frame_times(4.5)),
        MultiF0.from_notes(estimate, frame_times(4, 0.01 + seed / 300)),
    )
    expected = mir_eval.multipitch.metrics(*ragged(frames[0]), *ragged(frames[1]), window=cents / 100)
    metrics = frame_metrics(frame_counts(*frames, Tolerances(pitch_cents=cents)))
    assert metrics.pop("frame_f1") == pytest.approx(mir_eval.util.f_measure(*expected[:2]))
    assert metrics.pop("chroma_f1") == pytest.approx(mir_eval.util.f_measure(*expected[7:9]))
    assert list(metrics.values()) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("detune", [0, 0.4])
@pytest.mark.parametrize("seed", range(12))
def test_note_metrics_equal_mir_evals(seed, detune):
    notes = pair(seed, detune)
    sides = for_mir_eval(*notes)
    expected = [
        value
        for ratio in (None, 0.2)
        for value in mir_eval.transcription.precision_recall_f1_overlap(*sides, offset_ratio=ratio)
    ]
    assert list(note_metrics(*notes).values()) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("detune", [0, 0.4])
@pytest.mark.parametrize("seed", range(12))
def test_velocities_and_other_tolerances_equal_mir_evals(seed, detune):
    notes = pair(seed, detune)
    ours = Tolerances(0.12, 0.5, 0.02, 130, 0.3) if seed % 2 else Tolerances()
    theirs = {
        "onset_tolerance": ours.onset_s,
        "offset_ratio": ours.offset_ratio,
        "offset_min_tolerance": ours.offset_s,
        "pitch_tolerance": ours.pitch_cents,
    }
    expected = mir_eval.transcription.precision_recall_f1_overlap(*for_mir_eval(*notes), **theirs)
    assert list(note_metrics(*notes, ours).values())[4:] == pytest.approx(expected, abs=1e-12)
    expected = mir_eval.transcription_velocity.precision_recall_f1_overlap(
        *for_mir_eval(*notes, velocities=True), **theirs, velocity_tolerance=ours.velocity
    )
    assert list(velocity_metrics(*notes, ours).values()) == pytest.approx(expected, abs=1e-12)


def test_a_tolerance_of_a_semitone_takes_in_every_semitone():
    reference = Notes.from_columns(np.arange(200) // 2, np.arange(200) // 2 + 1, np.arange(200) // 2 + 21)
    assert amt.score(reference, reference.transposed(1), pitch_cents=100)["note_f1"] == 1


@pytest.mark.parametrize("seed", range(4))
def test_each_instrument_scores_as_mir_eval_does_on_its_notes(seed):
    reference, estimate = pair(seed, 0)
    metrics = amt.score(reference, estimate)
    hits = 0
    for name, programs in {"piano": (1, 3), "violin": (41,)}.items():
        true, found = (notes[np.isin(notes.instrument, programs)] for notes in (reference, estimate))
        score = mir_eval.transcription.precision_recall_f1_overlap
        assert metrics[f"note_recall_{name}"] == score(*for_mir_eval(true, estimate), offset_ratio=None)[1]
        _, recall, f1, _ = score(*for_mir_eval(true, found), offset_ratio=None)
        assert metrics[f"instrument_f1_{name}"] == pytest.approx(f1)
        hits += recall * len(true)
    assert metrics["instrument_f1"] == pytest.approx(2 * hits / (len(reference) + len(estimate)))
    assert 0 < metrics["instrument_f1"] < metrics["note_f1"]


@pytest.mark.parametrize("seed", range(4))
def test_beats_equal_mir_evals_within_the_labels(seed):
    rng = np.random.default_rng(seed)
    true = Beats.from_columns(5 + np.arange(60) / 2, np.arange(60) % 4 + 1)
    found = Beats.from_columns(rng.uniform(5, 34.5, 150), rng.integers(1, 4, 150))
    longer = Beats.join([found, Beats([(1, 1), (40, 1)])])
    beat_s = 0.07 + seed / 50
    metrics = amt.score(Performance(beats=true), Performance(beats=longer), beat_s=beat_s)
    assert metrics["beat_f1"] == pytest.approx(mir_eval.beat.f_measure(true.time_s, found.time_s, beat_s))
    assert metrics["downbeat_f1"] == pytest.approx(mir_eval.beat.f_measure(true.downbeats_s, found.downbeats_s, beat_s))


def test_a_drum_hit_needs_its_kind_and_other_percussion_is_passed_over():
    true = Hits([(1, 36), (2, 36), (2, 38), (3, 42), (3, 54)])
    found = Hits([(1.04, 35), (2.06, 36), (2, 40), (3, 49), (4, 56)])
    metrics = amt.score(Performance(drums=true), Performance(drums=found))
    assert [metrics[f"drum_f1{kind}"] for kind in ("", "_kick", "_snare", "_hi_hat")] == [0.5, 0.5, 1, 0]
    assert "drum_f1_cymbal" not in metrics
    assert amt.score(Performance(drums=true), Performance(drums=found), drum_s=0.07)["drum_f1"] == 0.75


def test_the_key_that_lasts_longest_gets_mir_evals_score():
    majors = ["Db", "Ab", "Eb", "Bb", "F", "C", "G", "D", "A", "E", "B", "F#"]
    minors = ["Bb", "F", "C", "G", "D", "A", "E", "B", "F#", "C#", "G#", "D#"]
    keys = {f"{tonic} major": (sharps, 0) for sharps, tonic in enumerate(majors, -5)}
    keys |= {f"{tonic} minor": (sharps, 1) for sharps, tonic in enumerate(minors, -5)}
    for true in ("Eb major", "F# minor"):
        for name, key in keys.items():
            found = Performance(keys=Keys([(0, *key), (3, -7, 1), (7, *key)]), duration_s=10)
            score = key_metrics(Performance(keys=Keys([(0, *keys[true])])), found)["key_score"]
            assert score == mir_eval.key.weighted_score(true, name)


def test_what_either_side_does_not_know_has_no_score():
    reference, estimate = pair(0, 0)
    plain = estimate.replace(velocity=0, instrument=0)
    labels = Performance(reference, beats=Beats([(1, 1)]), keys=Keys([(0, 0)]), drums=Hits([(1, 36)]))
    unknown = ("note_offset_velocity", "instrument", "beat", "downbeat", "key", "drum")
    for metrics in (amt.score(labels, plain), amt.score(plain, labels)):
        assert "note_f1" in metrics and not any(name.startswith(unknown) for name in metrics)
    assert "note_recall_violin" in amt.score(labels, plain)
    without_bars = amt.score(labels, Performance(plain, beats=Beats([(1, 0)])))
    assert without_bars["beat_f1"] == 1 and "downbeat_f1" not in without_bars


def test_the_list_of_names_is_complete():
    notes = Notes.from_columns(np.arange(128), np.arange(128) + 1, 60, 64, np.arange(128) + 1)
    drums = Hits([(1, keys[0]) for keys in DRUMS.values()])
    music = Performance(notes, drums=drums, beats=Beats([(1, 1)]), keys=Keys([(0, 0)]))
    marks = mark(music, music)
    of_data_sets = {name for name in METRIC_NAMES if name.startswith("pooled_")} | {"average_precision"}
    without_notes = {"solo_accuracy"}
    assert marks.metrics(marks.given).keys() == METRIC_NAMES - of_data_sets - without_notes
    assert len(NAMES) == 129


def test_an_empty_estimate_misses_everything():
    reference, times = pair(0, 0)[0], frame_times(5)
    metrics = frame_metrics(frame_counts(MultiF0.from_notes(reference, times), MultiF0.from_notes(Notes(), times)))
    assert (metrics["frame_accuracy"], metrics["frame_miss_error"]) == (0, 1)
    assert set(note_metrics(reference, Notes()).values()) == {0}


def test_curves_equal_thresholding_and_count_notes_out_of_range_as_misses():
    reference, pitches, times = pair(1, 0)[0], range(55, 66), frame_times(5)
    noise = np.random.default_rng(0).random((200, 11), dtype=np.float32)
    scores = 0.7 * noise + 0.29 * piano_roll(reference, frame_times(5, 0.025), pitches).astype(np.float32)
    curve = Curve.of(scores, 0.025, pitches, reference, 5.0)
    values, truth, total = (
        interpolate(scores, 0.025, times),
        piano_roll(reference, times, pitches),
        piano_roll(reference, times).sum(),
    )
    assert total > truth.sum()
    for index in (450, 512, 540):
        found = values >= THRESHOLDS[index]
        assert curve.accuracy()[index] == pytest.approx(
            (found & truth).sum() / (total + (found & ~truth).sum()), abs=1e-3
        )
    ranked = truth.ravel()[np.argsort(-values.ravel())]
    assert curve.average_precision() == pytest.approx(
        (ranked.cumsum() / np.arange(1, ranked.size + 1))[ranked].sum() / total,
        abs=4e-3,  # ties within a bin
    )
