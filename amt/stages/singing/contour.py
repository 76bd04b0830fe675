"""A singer's pitch in each frame: the best path through the saliences, drawn to the notes that are likely sung.

Scores are logarithms, and a rest scores 0. A contour has a MIDI number at A = 440 Hz for each frame, or NaN in a rest.
"""

import numpy as np

from amt.decoding.signals import apex
from amt.inference.tape import Tape
from amt.music.notes import Notes
from amt.stages.singing.salience import FRAME_S, saliences
from amt.viterbi import best_path

_STEP = 0.2  # semitones between the pitches that are tried
_BEYOND = 5  # semitones that are tried above and below the likely notes
_WIDEST_BEND = 1.5  # semitones
_BLOCK_FRAMES = 1000  # that are decided at once
_MARGIN_FRAMES = 125

_SUNG = 0.7  # the score of a pitch that is as strong as the singer's notes around it
_LEVEL_REACH_S = 4.0
_ON_A_NOTE = 0.7  # how much more it scores on a note that is surely sung than on one that is surely not
_NOTE_WIDTH = 0.5  # semitones
_NEAR_NOTES = 0.3  # the weight of how much singing is near, in time and in pitch
_NEAR_S = 0.4
_NEAR_SEMITONES = 4.0
_MOVE = 1.0  # the cost of each semitone
_BREATH = 1.5  # the cost of starting or stopping


def contour(tape: Tape, notes: Notes, chances: np.ndarray, *, stays_on_notes: bool = False) -> np.ndarray:
    """`chances` are those of each note being this singer's. One who `stays_on_notes` sings these, and nothing else."""
    pitch = np.full(int(max(tape.duration_s, notes.end_s) / FRAME_S) + 1, np.nan)
    latest_offset_s = np.maximum.accumulate(notes.offset_s)
    for first in range(0, len(pitch), _BLOCK_FRAMES):
        frames = range(max(first - _MARGIN_FRAMES, 0), min(first + _BLOCK_FRAMES + _MARGIN_FRAMES, len(pitch)))
        start_s, stop_s = frames.start * FRAME_S, frames.stop * FRAME_S
        near = np.arange(latest_offset_s.searchsorted(start_s), notes.onset_s.searchsorted(stop_s))
        near = near[notes.offset_s[near] > start_s]
        if (chances[near] > 0.5).any():
            path = _path(tape, frames, notes[near], chances[near], stays_on_notes)
            pitch[first : first + _BLOCK_FRAMES] = path[first - frames.start :][:_BLOCK_FRAMES]
    return pitch


def _path(tape: Tape, frames: range, notes: Notes, chances: np.ndarray, stays_on_notes: bool) -> np.ndarray:
    likely = chances > 0.5
    pitches = np.arange(notes.pitch[likely].min() - _BEYOND, notes.pitch[likely].max() + _BEYOND, _STEP)
    salience = saliences(tape, frames, pitches)
    times_s = np.array(frames)[:, None] * FRAME_S
    apart_s = np.maximum(notes.onset_s - times_s, times_s - notes.offset_s).clip(min=0)  # [frames, notes]
    intervals = np.abs(notes.pitch[:, None] - pitches)  # [notes, pitches]
    in_reach = (apart_s[:, likely] == 0).astype(float) @ (intervals[likely] < _WIDEST_BEND) > 0

    scores = _SUNG + np.log(salience / _level(salience, in_reach) + 0.01)
    if stays_on_notes:
        scores = np.where(in_reach, scores - scores.min() + 2 * _BREATH, -np.inf)
    else:
        scores += _ON_A_NOTE * ((apart_s == 0) * (chances - 0.5)) @ _bell(intervals / _NOTE_WIDTH)
        weights = np.exp(-apart_s / _NEAR_S) * chances * np.sqrt(notes.duration_s.clip(max=1))
        scores += _NEAR_NOTES * np.log(weights @ _bell(intervals / _NEAR_SEMITONES) + 0.005)

    transitions = np.pad(-_MOVE * np.abs(pitches[:, None] - pitches), (0, 1), constant_values=-_BREATH)
    transitions[-1, -1] = 0
    states = best_path(np.pad(scores, ((0, 0), (0, 1))), transitions)
    return np.where(states < len(pitches), pitches[0] + _STEP * _refined(salience, states), np.nan)


def _level(salience: np.ndarray, in_reach: np.ndarray) -> np.ndarray:
    """`[frames, 1]`: the salience of the likely notes around each frame, since verses are softer than choruses."""
    strongest = (salience * in_reach).max(axis=1)
    distances_s = np.arange(1 - len(salience), len(salience)) * FRAME_S
    kernel = np.exp(-np.abs(distances_s) / _LEVEL_REACH_S)
    total, weight = (np.convolve(kernel, values, "valid") for values in (np.sqrt(strongest), in_reach.any(axis=1)))
    return (total / (weight + 1e-9))[:, None] ** 2 + 1e-20


def _refined(salience: np.ndarray, states: np.ndarray) -> np.ndarray:
    """The states as fractions, where the salience peaks between two."""
    columns = (states[:, None] + [-1, 0, 1]).clip(0, salience.shape[1] - 1)
    before, at, after = np.take_along_axis(salience, columns, axis=1).T
    return states + apex(before, np.maximum(at, np.maximum(before, after)), after)


def _bell(distances: np.ndarray) -> np.ndarray:
    return np.exp(-(distances**2) / 2)
