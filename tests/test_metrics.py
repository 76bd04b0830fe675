import mir_eval
import numpy as np
import pytest
from conftest import as_rows

from amt.metrics.curves import THRESHOLDS, Curve
from amt.metrics.frames import frame_counts, frame_metrics
from amt.metrics.notes import note_metrics
from amt.music.grid import MultiF0, frame_times, interpolate, piano_roll
from amt.music.notes import Notes
from amt.music.pitch import midi_to_hz


def pair(seed, detune):
    """Crowded notes, so that matches compete, on a grid that lands exactly on the tolerances."""
    rng = np.random.default_rng(seed)

    def draw(count):
        onsets = rng.integers(0, 400, count) / 100
        pitches = rng.choice([48, 59, 60, 61, 72], count) + rng.normal(0, detune, count)
        return Notes.from_columns(onsets, onsets + rng.integers(1, 30, count) / 100, pitches)

    return draw(rng.integers(1, 300)), draw(rng.integers(1, 300))


def ragged(frames):
    return frames.times_s, [midi_to_hz(frames.pitch[frames.frame == index]) for index in range(len(frames.times_s))]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("detune", [0, 0.03, 0.4])
@pytest.mark.parametrize("seed", range(4))
def test_frame_metrics_equal_mir_evals(seed, detune):
    reference, estimate = pair(seed, detune)
    frames = (
        MultiF0.from_notes(reference, frame_times(4.5)),
        MultiF0.from_notes(estimate, frame_times(4, 0.01 + seed / 300)),
    )
    expected = mir_eval.multipitch.metrics(*ragged(frames[0]), *ragged(frames[1]))
    assert list(frame_metrics(frame_counts(*frames)).values()) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("detune", [0, 0.4])
@pytest.mark.parametrize("seed", range(12))
def test_note_metrics_equal_mir_evals(seed, detune):
    notes = pair(seed, detune)
    sides = [side for one in notes for side in (as_rows(one)[:, :2], midi_to_hz(one.pitch))]
    expected = [
        value
        for ratio in (None, 0.2)
        for value in mir_eval.transcription.precision_recall_f1_overlap(*sides, offset_ratio=ratio)
    ]
    assert list(note_metrics(*notes).values()) == pytest.approx(expected, abs=1e-12)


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
