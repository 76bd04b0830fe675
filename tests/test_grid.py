import mir_eval
import numpy as np
from conftest import ideal_scores
from hypothesis import given
from hypothesis import strategies as st

from amt.decoding.windows import Windows
from amt.music.grid import MultiF0, frame_times, piano_roll
from amt.music.notes import Notes

note_lists = st.lists(st.tuples(st.integers(0, 2000), st.integers(1, 700), st.integers(58, 64)), max_size=25).map(
    lambda rows: Notes([(on / 1000, (on + length) / 1000, pitch) for on, length, pitch in rows])
)


def listed(frames):
    return [frames.pitch[frames.frame == index].tolist() for index in range(len(frames.times_s))]


@given(note_lists)
def test_a_note_sounds_from_its_onset_up_to_its_offset(notes):
    times = frame_times(3.0)
    expected = [sorted({note.pitch for note in notes if note.onset_s <= time < note.offset_s}) for time in times]
    assert listed(MultiF0.from_notes(notes, times)) == expected
    assert [np.flatnonzero(row).tolist() for row in piano_roll(notes, times)] == expected


@given(note_lists)
def test_translating_to_notes_and_back_keeps_every_frame(notes):
    frames = MultiF0.from_notes(notes, frame_times(3.0))
    assert listed(MultiF0.from_notes(frames.to_notes(), frames.times_s)) == listed(frames)


@given(note_lists, st.sampled_from([0.0058, 0.02, 0.0464]))
def test_resampling_frames_equals_mir_evals(notes, step):
    frames, times = MultiF0.from_notes(notes, 0.03 + frame_times(2.0, step)), frame_times(3.0)
    expected = mir_eval.multipitch.resample_multipitch(frames.times_s, [np.array(row) for row in listed(frames)], times)
    assert listed(frames.at(times)) == [row.tolist() for row in expected]


@given(st.floats(0.1, 1.0), st.floats(0.05, 1.0))
def test_targets_keep_times_finer_than_a_frame(onset, length):
    planes = ideal_scores(Notes([(onset, onset + length, 60, 127)]), 100, 0.032, range(60, 61))
    assert np.isclose(planes["frame"].sum() * 0.032, length, atol=1e-5)
    assert planes["onset"].max() >= 0.66 and abs(planes["onset"].argmax() * 0.032 - onset) <= 0.0161
    assert planes["velocity"][planes["onset"].argmax()] == 1


@given(
    st.lists(st.integers(0, 40), max_size=12),
    st.integers(0, 5),
    st.integers(0, 5),
    st.integers(1, 4),
    st.integers(1, 3),
)
def test_windows_keep_each_frame_once_with_its_context(sizes, past, future, least, unit):
    stream, windows, kept = np.arange(sum(sizes)), Windows(past, future, least, least + 3, unit), []
    cut = [window for block in np.split(stream, np.cumsum(sizes)) for window in windows.push(block)]
    for window in [*cut, *windows.flush()]:
        frames = window.data[::unit] // unit
        assert frames[0] == window.first_frame
        for frame in frames[window.keep]:
            assert frames[0] <= max(frame - past, 0) and frames[-1] >= min(frame + future, stream[-1] // unit)
            kept.append(frame)
    assert kept == list(range(-(-len(stream) // unit)))
