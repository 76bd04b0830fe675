"""Multi-F0 metrics (thesis 4.2). Accuracy is TP / (TP + FP + FN): true negatives do not count."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_bipartite_matching

from amt.metrics import Metrics, ratio
from amt.metrics.tolerances import MIREX, Tolerances
from amt.music.grid import MultiF0, spans

_FRAME_STRIDE = 1024.0  # more than any span of pitches, so frame * stride + pitch sorts by both
_MARGIN = 0.02  # semitones that keep a shortcut clear of rounding errors


def frame_counts(reference: MultiF0, estimate: MultiF0, tolerances: Tolerances = MIREX) -> np.ndarray:
    """Sums over the reference's frames, which add across pieces; `frame_metrics` turns them into scores."""
    estimate = estimate.at(reference.times_s)
    true = reference.counts()
    found = estimate.counts()
    hits = _hits(reference, estimate, tolerances.semitones, chroma=False)
    chroma_hits = _hits(reference, estimate, tolerances.semitones, chroma=True)
    return np.array([hits, chroma_hits, true.sum(), found.sum(), np.minimum(true, found).sum()])


def frame_metrics(counts: np.ndarray) -> Metrics:
    hits, chroma_hits, true, found, paired = counts.tolist()
    metrics: Metrics = {}
    for prefix, right in (("frame", hits), ("chroma", chroma_hits)):
        metrics |= {
            f"{prefix}_precision": ratio(right, found),
            f"{prefix}_recall": ratio(right, true),
            f"{prefix}_accuracy": ratio(right, true + found - right),
            f"{prefix}_substitution_error": ratio(paired - right, true),
            f"{prefix}_miss_error": ratio(true - paired, true),
            f"{prefix}_false_alarm_error": ratio(found - paired, true),
            f"{prefix}_total_error": ratio(true + found - paired - right, true),
            f"{prefix}_f1": ratio(2 * right, true + found),
        }
    return metrics


def _hits(reference: MultiF0, estimate: MultiF0, semitones: float, chroma: bool) -> int:
    """The size of the largest one-to-one matching, found for all frames at once."""
    if not len(reference.pitch) or not len(estimate.pitch):
        return 0
    detuning = max(np.abs(side.pitch - np.rint(side.pitch)).max() for side in (reference, estimate))
    if 2 * detuning + _MARGIN < min(semitones, 1 - semitones):  # so pitches match exactly when they round alike
        return _common_cells(_cells(reference, chroma), _cells(estimate, chroma))

    bounds = np.append(0, np.cumsum(estimate.counts()))
    true, found = spans(bounds[reference.frame], bounds[reference.frame + 1])
    close = _distance(reference.pitch[true], estimate.pitch[found], chroma) <= semitones
    edges = np.ones(close.sum(), dtype=bool)
    graph = csr_array((edges, (true[close], found[close])), shape=(len(reference.pitch), len(estimate.pitch)))
    return int((maximum_bipartite_matching(graph) >= 0).sum())


def _cells(frames: MultiF0, chroma: bool) -> np.ndarray:
    """A sorted number for each frame and semitone that sounds. Without the octave, one may come several times."""
    steps = np.rint(frames.pitch)
    return np.sort(frames.frame * _FRAME_STRIDE + (steps % 12 if chroma else steps))


def _common_cells(true: np.ndarray, found: np.ndarray) -> int:
    """The nth copy of a true cell is a hit if the estimate has an nth copy too."""
    copy = np.arange(len(true)) - np.searchsorted(true, true)
    place = np.minimum(np.searchsorted(found, true) + copy, len(found))
    return int((np.append(found, np.nan)[place] == true).sum())


def _distance(true: np.ndarray, found: np.ndarray, chroma: bool) -> np.ndarray:
    if not chroma:
        return np.abs(true - found)
    distance = np.abs(true % 12 - found % 12)
    return np.minimum(distance, 12 - distance)
