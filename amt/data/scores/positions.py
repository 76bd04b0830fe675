"""Beats for a performance whose notes have their places in the score, but no bar lines or metre, as MusicNet's do."""

import numpy as np

from amt.music.events import Beats
from amt.music.notes import Notes

_STRETCH_QUARTERS = 48
_LEAST_AGREEMENT = 0.85
_SHORTEST_BEAT_S = 0.29  # faster quarters are as often counted in halves


def beats_at(notes: Notes, quarters: np.ndarray) -> Beats | None:
    """Quarters, or dotted ones if the accents say so. None unless one count suits nearly all of the piece."""
    eighths = np.rint(2 * quarters).astype(int)
    weights = np.sqrt(notes.duration_s.clip(max=2)) * (np.abs(2 * quarters - eighths) < 0.02)
    stretch = (quarters // _STRETCH_QUARTERS).astype(int)
    counts = [_count(eighths[stretch == one], weights[stretch == one]) for one in np.unique(stretch)]
    commonest = max(counts, key=counts.count)
    if counts.count(commonest) < _LEAST_AGREEMENT * len(counts) or np.mean(weights > 0) < 0.15:
        return None
    positions, chord = np.unique(quarters, return_inverse=True)
    played_s = np.maximum.accumulate(np.bincount(chord, notes.onset_s) / np.bincount(chord))
    beats = np.arange(commonest[1], 2 * positions[-1], commonest[0]) / 2
    beats_s = np.unique(np.interp(beats[beats >= positions[0]], positions, played_s))
    return Beats.from_columns(beats_s) if len(beats_s) > 1 and np.median(np.diff(beats_s)) > _SHORTEST_BEAT_S else None


def _count(eighths: np.ndarray, weights: np.ndarray) -> tuple[int, int]:
    """The eighths in a beat, and the first that has one."""
    accents = np.bincount(eighths % 6, weights, minlength=6)
    strongest = int(accents.argmax())
    _, _, second, middle, third, _ = np.roll(accents, -strongest)
    length = 3 if middle > (second + third) / 2 else 2
    return length, strongest % length
