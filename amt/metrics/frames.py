"""Multi-F0 metrics (thesis 4.2). Accuracy is TP / (TP + FP + FN): true negatives do not count."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_bipartite_matching

from amt.metrics import ratio
from amt.music.grid import MultiF0, spans

_FRAME_STRIDE = 1024.0  # more than any span of pitches, so frame * stride + pitch sorts by both


def frame_counts(reference: MultiF0, estimate: MultiF0) -> np.ndarray:
    """Sums over the reference's frames, which add across pieces; `frame_metrics` turns them into scores."""
    estimate = estimate.at(reference.times_s)
    true, found = reference.counts(), estimate.counts()
    hits, chroma_hits = _hits(reference, estimate, chroma=False), _hits(reference, estimate, chroma=True)
    return np.array([hits, chroma_hits, true.sum(), found.sum(), np.minimum(true, found).sum()])


def frame_metrics(counts: np.ndarray) -> dict[str, float]:
    hits, chroma_hits, true, found, paired = counts.tolist()
    metrics: dict[str, float] = {}
    for prefix, right in (("frame", hits), ("chroma", chroma_hits)):
        metrics |= {
            f"{prefix}_precision": ratio(right, found),
            f"{prefix}_recall": ratio(right, true),
            f"{prefix}_accuracy": ratio(right, true + found - right),
            f"{prefix}_substitution_error": ratio(paired - right, true),
            f"{prefix}_miss_error": ratio(true - paired, true),
            f"{prefix}_false_alarm_error": ratio(found - paired, true),
            f"{prefix}_total_error": ratio(true + found - paired - right, true),
        }
    return metrics


def _hits(reference: MultiF0, estimate: MultiF0, chroma: bool) -> int:
    """The size of the largest one-to-one matching, found for all frames at once."""
    true, found = reference.pitch, estimate.pitch
    if not len(true) or not len(found):
        return 0
    true_keys, found_keys = reference.frame * _FRAME_STRIDE, estimate.frame * _FRAME_STRIDE
    true_step, found_step = np.rint(true), np.rint(found)
    if max(np.abs(true - true_step).max(), np.abs(found - found_step).max()) < 0.24:
        # Near semitones, pitches match exactly when they round alike, so counting is enough.
        true_step, found_step = (true_step % 12, found_step % 12) if chroma else (true_step, found_step)
        ours, theirs = np.sort(true_keys + true_step), np.sort(found_keys + found_step)
        repeat = np.arange(len(ours)) - np.searchsorted(ours, ours)
        return int(
            (np.append(theirs, np.nan)[np.minimum(np.searchsorted(theirs, ours) + repeat, len(theirs))] == ours).sum()
        )

    bounds = np.append(0, np.cumsum(estimate.counts()))
    row, column = spans(bounds[reference.frame], bounds[reference.frame + 1])
    distance = np.abs(true[row] % 12 - found[column] % 12) if chroma else np.abs(true[row] - found[column])
    close = (np.minimum(distance, 12 - distance) if chroma else distance) <= 0.5
    graph = csr_array((np.ones(close.sum(), dtype=bool), (row[close], column[close])), shape=(len(true), len(found)))
    return int((maximum_bipartite_matching(graph) >= 0).sum())
