"""Finding, in the heads' scores, the moments at which a note may start or end."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from amt.decoding.signals import apex, crossing, delayed, fill_gaps, sliding, where

if TYPE_CHECKING:
    from amt.decoding.notes import NoteDecoder

CONFIRM_S = 0.1
"""How long the frame score must stay high to start a note without an onset."""


class Kind:
    """In the order in which cues act within one frame."""

    FALL = 0
    OFFSET = 1
    ONSET = 2
    RISE = 3


class Cue(NamedTuple):
    kind: int
    frame: float
    column: int
    strength: float
    """The onset score there."""
    velocity: int


class _Found(NamedTuple):
    frame: np.ndarray
    column: np.ndarray
    exact_frame: np.ndarray


def find_cues(decoder: NoteDecoder, scores: np.ndarray, keep: slice, frame_s: float) -> Iterator[Cue]:
    """The cues in the kept frames, in the order in which they act."""
    heads = scores.dtype.names or ()
    frames = np.ascontiguousarray(scores["frame"])
    onsets = np.ascontiguousarray(scores["onset"]) if "onset" in heads else np.zeros_like(frames)
    struck = _is_peak(onsets, decoder.onset_threshold)
    found = {Kind.FALL: _falls(decoder, frames, struck, keep, frame_s)}
    if "offset" in heads:
        offsets = np.ascontiguousarray(scores["offset"])
        found[Kind.OFFSET] = _apexes(offsets, _is_peak(offsets, decoder.offset_threshold), keep)
    found[Kind.ONSET] = _apexes(onsets, struck, keep)
    found[Kind.RISE] = _rises(decoder, frames, onsets, keep, frame_s)

    kind = np.repeat(list(found), [len(one.frame) for one in found.values()])
    frame, column, exact_frame = map(np.concatenate, zip(*found.values(), strict=True))
    velocity = np.zeros(len(frame), dtype=int)
    if "velocity" in heads:
        velocity = np.rint(127 * scores["velocity"][frame, column]).clip(1, 127).astype(int)
    order = np.argsort(frame, kind="stable")
    return map(
        Cue, *(values[order].tolist() for values in (kind, exact_frame, column, onsets[frame, column], velocity))
    )


def _is_peak(scores: np.ndarray, threshold: float) -> np.ndarray:
    return (scores >= threshold) & (scores > delayed(scores, 1)) & (scores >= delayed(scores, -1))


def _apexes(scores: np.ndarray, peaks: np.ndarray, keep: slice) -> _Found:
    frame, column = where(peaks, keep)
    before = delayed(scores, 1)[frame, column]
    after = delayed(scores, -1)[frame, column]
    return _Found(frame, column, frame + apex(before, scores[frame, column], after))


def _falls(decoder: NoteDecoder, frames: np.ndarray, struck: np.ndarray, keep: slice, frame_s: float) -> _Found:
    hold = np.float32(decoder.hold_threshold)
    level = fill_gaps(frames, round(decoder.gap_s / frame_s))
    # An onset holds its note for a frame more, since the frame score may lag behind it.
    level = np.maximum(level, (struck | delayed(struck, 1)) * hold)
    held = level >= hold
    frame, column = where(delayed(held, 1) & ~held, keep)
    return _Found(frame, column, crossing(level, decoder.hold_threshold, frame, column))


def _rises(decoder: NoteDecoder, frames: np.ndarray, onsets: np.ndarray, keep: slice, frame_s: float) -> _Found:
    threshold = max(decoder.start_threshold, decoder.hold_threshold)
    ahead = max(round(CONFIRM_S / frame_s), 1) - 1
    stays_high = sliding(np.logical_and, frames >= threshold, 0, ahead)
    onset_comes = sliding(np.logical_or, onsets >= decoder.onset_threshold, 0, ahead)
    frame, column = where(stays_high & ~delayed(stays_high, 1) & ~onset_comes, keep)
    return _Found(frame, column, crossing(frames, threshold, frame, column))
