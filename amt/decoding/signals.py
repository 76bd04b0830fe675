"""Operations along the time axis of scores `[frames, pitches]`, which are zero outside their frames."""

from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import ArrayLike


def delayed(scores: np.ndarray, frames: int) -> np.ndarray:
    """Row t of the result is row t - `frames` of the scores."""
    if not frames:
        return scores
    moved = np.zeros_like(scores)
    if frames > 0:
        moved[frames:] = scores[:-frames]
    else:
        moved[:frames] = scores[-frames:]
    return moved


def sliding(operation: np.ufunc, scores: np.ndarray, past: int, future: int) -> np.ndarray:
    """The minimum or maximum from `past` frames before each frame to `future` after it."""
    return reduce(operation, (delayed(scores, frames) for frames in range(-future, past + 1)))


def fill_gaps(scores: np.ndarray, frames: int) -> np.ndarray:
    """At every threshold at once, fill the gaps of up to `frames` frames."""
    return (
        np.maximum(scores, sliding(np.minimum, sliding(np.maximum, scores, frames, 0), 0, frames)) if frames else scores
    )


def prune(scores: np.ndarray, frames: int) -> np.ndarray:
    """At every threshold at once, remove the runs of up to `frames` frames."""
    return sliding(np.maximum, sliding(np.minimum, scores, 0, frames), frames, 0)


def where(mask: np.ndarray, keep: slice) -> tuple[np.ndarray, np.ndarray]:
    """The frames and columns in which a mask is set, among the kept frames."""
    frame, column = np.divmod(np.flatnonzero(mask[keep]), mask.shape[1])
    return frame + keep.start, column


def crossing(scores: np.ndarray, threshold: np.ndarray | float, frame: np.ndarray, column: np.ndarray) -> np.ndarray:
    """Where, in fractional frames, a straight line from the frame before passes the threshold."""
    before = np.where(frame > 0, scores[frame - 1, column], 0).astype(float)
    after = scores[frame, column].astype(float)
    level = np.broadcast_to(threshold, scores.shape[1])[column]
    return frame - ((after - level) / np.where(after == before, np.inf, after - before)).clip(0, 1)


def apex(before: np.ndarray, peak: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Where a triangle through three neighbouring scores is highest, in steps from the middle one.

    That is the shape of a moment's training target.
    """
    fall = peak - np.minimum(before, after)
    return (after - before) / (2 * np.where(fall > 0, fall, 1))


def softmax(logits: np.ndarray) -> np.ndarray:
    """Chances from logits, along the last axis."""
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


def lower_odds(threshold: ArrayLike, factor: float) -> Any:
    """One threshold or a list of them, with its odds divided by the factor."""
    old = np.asarray(threshold)
    return (old / (old + (1 - old) * factor)).tolist()
