"""The beats, as the best path over frames and the lengths of the beats that end on them."""

import numpy as np

from amt.decoding.signals import softmax
from amt.stages.beats.clock import BEAT_FRAMES
from amt.stages.beats.outputs import PERIODS

_LENGTHS = np.arange(7, 65)  # in frames, of which a usual beat has 16
_PERIOD_WEIGHT = 0.06  # for each frame, since neighbours say much the same
_CHANGE_COST = 4.0  # of a beat that is e times as long as the one before
_DOUBT = 1e-3
_NEAR = np.log(1.35)
_ASTRAY_COST = 10.0  # for each frame


def beat_frames(outputs: np.ndarray, is_told: bool) -> np.ndarray:
    """In fractions of a frame. Where the tempo `is_told`, they keep near it whatever the network says."""
    logits = outputs["beat"][:, 0]
    astray = (np.abs(np.log(_LENGTHS / BEAT_FRAMES)) - _NEAR).clip(min=0).astype(np.float32)
    frames = _best_path(logits, _period_scores(outputs["period"]) - is_told * _ASTRAY_COST * astray)
    around = frames[:, None] + np.arange(-1, 2)
    weights = 1 / (1 + np.exp(-logits[around.clip(0, len(logits) - 1)].clip(-30, 30)))
    return np.average(around, axis=1, weights=weights)


def _period_scores(logits: np.ndarray) -> np.ndarray:
    between = np.array([np.interp(np.log(_LENGTHS), np.log(PERIODS), one) for one in np.eye(len(PERIODS))], np.float32)
    return _PERIOD_WEIGHT * np.log(softmax(logits) @ between + _DOUBT)


def _best_path(gains: np.ndarray, period_scores: np.ndarray) -> np.ndarray:
    """The path starts before the first frame and ends after the last, so that every path is scored on all of them."""
    shortest, longest = _LENGTHS[[0, -1]]
    count = len(gains)
    gains = np.pad(gains, longest)
    covered = np.pad(period_scores, ((longest, longest), (0, 0))).cumsum(axis=0, dtype=np.float32)
    costs = (_CHANGE_COST * np.abs(np.log(_LENGTHS[:, None] / _LENGTHS))).astype(np.float32)
    every = np.arange(len(_LENGTHS))

    leaving = np.zeros_like(covered)  # the best total of a path with a beat on that frame, whose next is that long
    came_by = np.zeros(covered.shape, np.uint8)
    for first in range(longest, len(gains), shortest):  # within such a block, no frame depends on another
        frames = np.arange(first, min(first + shortest, len(gains)))
        earlier = (frames[:, None] - _LENGTHS, every)
        arriving = leaving[earlier] + covered[frames] - covered[earlier] + gains[frames, None]
        totals = arriving[:, None, :] - costs
        came_by[frames] = totals.argmax(axis=2)
        leaving[frames] = np.take_along_axis(totals, came_by[frames, :, None], axis=2)[:, :, 0]

    end = longest + count
    frame, length = np.unravel_index(leaving[end:].argmax(), leaving[end:].shape)
    frame += end
    path = []
    while frame >= longest:
        path.append(frame - longest)
        length = came_by[frame, length]
        frame -= _LENGTHS[length]
    frames = np.array(path[::-1])
    return frames[frames < count]
