import itertools

import numpy as np
import pytest
from conftest import as_rows, as_scores, ideal_scores, tune
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from amt.decoding import Decoding
from amt.decoding.frames import FrameDecoder
from amt.decoding.notes import NoteDecoder, NoteTracker, ended
from amt.evaluation.scoring import score_piece
from amt.evaluation.tuning import Tuner
from amt.inference.transcriber import Scores
from amt.music.grid import MultiF0, frame_times, interpolate, piano_roll
from amt.music.notes import Notes
from amt.music.performance import Performance

PITCHES, FRAME_S = range(40, 90), 0.032


HEADS = ("frame", "onset", "velocity", "offset")


def ideal(notes, heads=3, frames=200):
    return ideal_scores(notes, frames, FRAME_S, PITCHES, HEADS[:heads])


def wobbly(seed, heads=3):
    noise = np.random.default_rng(seed).normal(size=(150, heads, len(PITCHES)))
    planes = 1 / (1 + np.exp(1 - 6 * ndimage.gaussian_filter1d(noise, 2, axis=0)))
    return as_scores(dict(zip(HEADS, planes.swapaxes(0, 1), strict=False)))


def test_an_offset_head_ends_notes_that_the_frame_head_holds_on():
    notes = Notes([(0.311, 0.7, 60), (0.7, 1.205, 60), (0.5037, 2.0, 72)])
    scores = ideal(notes, heads=4)
    scores["frame"] = ideal(notes.replace(offset_s=3.0))["frame"]
    reordered = as_scores({name: scores[name] for name in ("offset", "frame", "onset")})
    found = NoteDecoder().decode(reordered, FRAME_S, PITCHES, 6.4)
    np.testing.assert_allclose(as_rows(found), as_rows(notes), atol=1e-3)
    assert NoteDecoder().decode(scores[["frame", "onset"]], FRAME_S, PITCHES, 6.4).end_s > 2.9


def test_onsets_are_finer_than_a_frame_and_repeated_notes_stay_apart():
    notes = Notes([(0.311, 0.7, 60, 40), (0.7, 1.205, 60, 100), (0.5037, 2.0, 72, 77)])
    found = NoteDecoder(hold_threshold=0.5).decode(ideal(notes), FRAME_S, PITCHES, 6.4)
    np.testing.assert_allclose(found.onset_s, notes.onset_s, atol=1e-4)
    np.testing.assert_allclose(as_rows(found), as_rows(notes), atol=0.004)


def test_notes_decode_without_an_onset_head():
    found = NoteDecoder(start_threshold=0.5, hold_threshold=0.5).decode(ideal(tune(), heads=1), FRAME_S, PITCHES, 6.4)
    np.testing.assert_allclose(as_rows(found), as_rows(tune()), atol=0.004)


def test_short_notes_are_dropped_and_the_last_note_ends_with_the_audio():
    notes = Notes([(0.3, 0.38, 60), (0.3, 9.0, 64)])
    found = NoteDecoder(min_note_s=0.12).decode(ideal(notes), FRAME_S, PITCHES, 6.39)
    assert [(note.pitch, note.offset_s) for note in found] == [(64, 6.39)]


@given(
    st.integers(0, 99),
    st.lists(st.integers(0, 150), max_size=30),
    st.sampled_from([1, 3, 4]),
    st.sampled_from([0, 0.09]),
)
def test_blocks_of_any_size_give_the_same_notes_and_paired_events(seed, cuts, heads, gap_s):
    scores, decoder = wobbly(seed, heads), NoteDecoder(0.5, 0.7, gap_s=gap_s, min_note_s=0.07)
    tracker = NoteTracker(decoder, FRAME_S, PITCHES)
    events = [event for block in np.split(scores, sorted(cuts)) for event in tracker.push(block)] + tracker.finish(4.79)
    whole = decoder.decode(scores, FRAME_S, PITCHES, 4.79)
    assert len(whole) > 20
    np.testing.assert_allclose(
        *(sorted(as_rows(notes)[:, [2, 0, 1, 3]].round(6).tolist()) for notes in (ended(events), whole)), atol=1e-5
    )
    for pitch in PITCHES:
        kinds = [event.type for event in events if event.pitch == pitch]
        assert kinds == ["note_on", "note_off"] * (len(kinds) // 2)


@pytest.mark.parametrize("settings", [{}, {"median_s": 0.16, "gap_s": 0.1, "prune_s": 0.06}, {"hmm_switch": 0.1}])
def test_runs_equal_a_threshold_on_interpolated_scores(settings):
    scores, decoder, times = wobbly(0)["frame"], FrameDecoder(0.4, **settings), frame_times(4.79)
    tracker = decoder.collector(FRAME_S, PITCHES)
    for block in np.array_split(as_scores({"frame": scores}), 9):
        tracker.push(block)
    expected = interpolate(decoder.smooth(scores, FRAME_S), FRAME_S, times) >= 0.4
    np.testing.assert_array_equal(piano_roll(tracker.finish(4.79), times, PITCHES), expected)


def test_smoothers_equal_their_definitions():
    scores = wobbly(1)["frame"]
    np.testing.assert_array_equal(
        FrameDecoder(median_s=0.13).smooth(scores, FRAME_S), ndimage.median_filter(scores, (5, 1), mode="constant")
    )
    pattern = np.array([0, 0, 0, 1, 1, 0, 1, 1, 0, 0, 0, 1, 0, 0, 0], dtype=np.float32)[:, None]
    assert (
        FrameDecoder(gap_s=0.032, prune_s=0.032).smooth(pattern, FRAME_S)[:, 0].tolist() == [0] * 3 + [1] * 5 + [0] * 7
    )

    chances, paths = scores[:6, 0], np.array(list(itertools.product([0, 1], repeat=6)))
    weights = np.where(paths, chances, 1 - chances).prod(1) * np.where(np.diff(paths), 0.1, 0.9).prod(1)
    np.testing.assert_allclose(
        FrameDecoder(hmm_switch=0.1).smooth(scores[:6], FRAME_S)[:, 0], weights @ paths / weights.sum(), atol=1e-5
    )


def noisy_pieces(bias=0.0):
    for seed, count in enumerate((3, 12, 7)):
        values = ideal(tune(count, seed), frames=230)
        noise = np.random.default_rng(seed).random((230, 3, 50), dtype=np.float32)
        for index, head in enumerate(values.dtype.names):
            values[head] = 0.35 * values[head] + 0.3 * noise[:, index]
        values["frame"][:, :20] += bias
        yield Scores(values, FRAME_S, PITCHES, 7.3, 440.0), tune(count, seed)


def mean_metric(decoding, name, **settings):
    values = []
    for scores, reference in noisy_pieces(**settings):
        result = scores.decode(decoding)
        estimate = Performance(result.notes, frames=MultiF0.from_notes(result.activity, frame_times(7.3)))
        values.append(score_piece(None, Performance(reference), estimate).metrics[name])
    return np.mean(values)


def test_tuning_finds_the_threshold_with_the_best_mean_accuracy():
    decoding, valid = Tuner({}, {"onset_threshold": [0.1, 0.32, 0.9]}).tune(noisy_pieces())
    accuracy = mean_metric(decoding, "frame_accuracy")
    assert accuracy == pytest.approx(valid["frame_accuracy"], abs=1e-3)
    assert all(
        accuracy >= mean_metric(Decoding(FrameDecoder(other)), "frame_accuracy") - 1e-3
        for other in np.arange(0.2, 0.5, 0.02)
    )
    assert decoding.notes.onset_threshold == 0.32 and mean_metric(decoding, "note_f1") > 0.7


def test_thresholds_for_each_pitch_undo_a_bias_of_the_register():
    single, own = (Tuner({}, {}, per_pitch).tune(noisy_pieces(bias=0.2))[0] for per_pitch in (False, True))
    assert mean_metric(own, "frame_accuracy", bias=0.2) > mean_metric(single, "frame_accuracy", bias=0.2) + 0.1


def test_multi_f0_from_onsets_ignores_a_pitch_that_was_never_struck():
    def pieces():
        values = ideal(tune())
        values["frame"] = values["frame"].clip(max=0.8)
        values["frame"][:, 0] = 0.9
        yield Scores(values, FRAME_S, PITCHES, 6.4, 440.0), tune()

    grid = {"start_threshold": [0.5, 0.97], "hold_threshold": [0.3, 0.5]}
    (plain, low), (gated, high) = (Tuner({}, grid, from_onsets=choice).tune(pieces()) for choice in (False, True))
    assert low["frame_accuracy"] < 0.6 and high["frame_accuracy"] > 0.95
    assert [Decoding.from_dict(decoding.to_dict()) for decoding in (plain, gated)] == [plain, gated]


def test_tuning_keeps_to_the_values_given_even_where_others_score_better():
    pieces = [(Scores(ideal(tune()), FRAME_S, PITCHES, 6.4, 440.0), tune())]
    decoding, _ = Tuner({}, {"hold_threshold": [0.98, 0.99], "min_note_s": [0.3, 0.4]}, from_onsets="always").tune(
        pieces
    )
    assert (decoding.frames.min_note_s, decoding.notes.min_note_s) == (0.3, 0.3)
    assert decoding.notes.hold_threshold in (0.98, 0.99)


def test_higher_sensitivity_finds_more():
    scores = Scores(wobbly(2), FRAME_S, PITCHES, 4.79, 440.0)
    results = [scores.decode(Decoding().with_sensitivity(value)) for value in (0, 0.5, 1)]
    assert len(results[0].notes) < len(results[1].notes) < len(results[2].notes)
    assert results[0].activity.duration_s.sum() < results[2].activity.duration_s.sum()
