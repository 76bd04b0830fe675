"""What a network is trained to output."""

import numpy as np

from amt.music.grid import spans
from amt.music.notes import Notes

ONSET_REACH_FRAMES = 1.5
"""An onset's target is a triangle of this half-width, so three frames tell where between them it fell."""


def targets(notes: Notes, frames: int, frame_s: float, pitches: range, heads: int) -> np.ndarray:
    """`[frames, heads, pitches]`: the share of each frame in which a pitch sounds, then onsets, then velocities.

    Velocity is between 0 and 1 around onsets, and 0 elsewhere and where it is unknown.
    """
    column = np.rint(notes.pitch).astype(int) - pitches.start
    inside = (column >= 0) & (column < len(pitches))
    column, onset, offset = column[inside], notes.onset_s[inside] / frame_s, notes.offset_s[inside] / frame_s
    planes = np.zeros((frames, heads, len(pitches)), dtype=np.float32)

    def touching(start: np.ndarray, stop: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return spans(np.ceil(start).clip(0, frames).astype(int), np.ceil(stop).clip(0, frames).astype(int))

    note, frame = touching(onset - 0.5, offset + 0.5)
    share = np.minimum(offset[note], frame + 0.5) - np.maximum(onset[note], frame - 0.5)
    cells, flat = frame * heads * len(pitches) + column[note], planes.reshape(-1)
    np.add.at(flat, cells, share.astype(np.float32))
    flat[cells] = np.minimum(flat[cells], 1)
    if heads > 1:
        note, frame = touching(onset - ONSET_REACH_FRAMES, onset + ONSET_REACH_FRAMES)
        np.maximum.at(planes[:, 1], (frame, column[note]), 1 - np.abs(frame - onset[note]) / ONSET_REACH_FRAMES)
    if heads > 2:
        planes[frame, 2, column[note]] = notes.velocity[inside][note] / 127
    return planes
