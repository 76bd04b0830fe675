"""A singer's bends follow the pitch that was sung."""

import numpy as np
import pytest

from amt.inference.tape import SAMPLE_RATE, Tape
from amt.music.notes import Notes
from amt.music.performance import Part, Performance
from amt.music.pitch import midi_to_hz
from amt.stages.intonation import with_sung_bends

TIME_S = np.arange(6 * SAMPLE_RATE) / SAMPLE_RATE
SINGER = Part(instrument=54)
PIANO = Part(instrument=1)


def tone(pitch):
    phase = 2 * np.pi * np.cumsum(midi_to_hz(pitch + 0 * TIME_S)) / SAMPLE_RATE
    return sum(np.sin(order * phase) / order for order in range(1, 9))


def sung(samples, *notes, **fields):
    notes = Notes.from_columns(*np.array(notes).T).replace(part=2)
    return with_sung_bends(Performance(notes, parts=(PIANO, SINGER), **fields), Tape.of(samples)).bends


def bend_at(bends, times_s):
    return np.append(0, bends.semitones)[bends.time_s.searchsorted(times_s, side="right")]


def test_a_scoop_and_a_vibrato_are_followed_over_a_chord():
    course = -1.2 * np.exp(-(TIME_S - 0.2).clip(min=0) / 0.2) + 0.5 * np.sin(2 * np.pi * 5.5 * TIME_S) * (TIME_S > 1)
    bends = sung(tone(57 + course) + 0.4 * tone(48) + 0.4 * tone(65), (0.2, 5.8, 57))
    during = (TIME_S > 0.2) & (TIME_S < 5.8)
    assert np.abs(bend_at(bends, TIME_S) - course)[during].mean() < 0.1
    assert not bend_at(bends, TIME_S[(TIME_S < 0.2) | (TIME_S > 5.8)]).any()
    assert set(bends.part) == {2}


@pytest.mark.parametrize("tuning", [{"tuning_hz": 430.0}, {"tuning_changes": ((0.5, 430.0),)}])
def test_the_concert_pitch_is_no_bend(tuning):
    bends = sung(tone(60 + 12 * np.log2(430 / 440)), (1, 2, 60), **tuning)
    assert not bends


def test_a_note_stays_nearest_to_its_key():
    bends = sung(tone(60.8), (1, 2, 60))
    assert 0.4 < bend_at(bends, 1.5) < 0.5


def test_where_notes_overlap_the_later_one_has_the_bend():
    bends = sung(tone(np.where(TIME_S < 2, 60.3, 63.7)), (1, 2.5, 60), (2, 3, 64))
    assert bend_at(bends, [1.5, 2.25, 2.75, 3.5]) == pytest.approx([0.3, -0.3, -0.3, 0])


def test_silence_and_a_singer_without_notes_have_no_bends_and_other_parts_are_left_alone():
    silence = np.zeros(SAMPLE_RATE)
    assert not sung(silence, (0, 2, 21), (2, 2.001, 127))
    assert not with_sung_bends(Performance(parts=(SINGER,)), Tape.of(silence)).bends
    played = Performance(Notes.from_columns([1], [2], [60]).replace(part=1), parts=(PIANO,))
    assert with_sung_bends(played, Tape.of(tone(60.3))).bends is None
