"""Metrics for beats, drum hits and the key. mir_eval takes a second to load, so it is imported on first use."""

import numpy as np

from amt.metrics import Metrics, precision_recall_f1, ratio
from amt.metrics.tolerances import MIREX, Tolerances
from amt.music.events import DRUMS, Beats, Hits
from amt.music.performance import Performance

_TONICS = ("C", "C#", "D", "D#", "E", "F", "F#", "G", "G#", "A", "A#", "B")


def beat_metrics(reference: Beats, estimate: Beats, tolerances: Tolerances = MIREX) -> Metrics:
    found = _within_labels(reference, estimate, tolerances)
    return _time_metrics("beat", reference.time_s, found.time_s, tolerances.beat_s)


def downbeat_metrics(reference: Beats, estimate: Beats, tolerances: Tolerances = MIREX) -> Metrics:
    found = _within_labels(reference, estimate, tolerances)
    return _time_metrics("downbeat", reference.downbeats_s, found.downbeats_s, tolerances.beat_s)


def drum_metrics(reference: Hits, estimate: Hits, tolerances: Tolerances = MIREX) -> Metrics:
    """A hit needs the right kind of `DRUMS`, and other percussion is passed over. Each true kind has its F1 too."""
    totals = np.zeros(3, dtype=int)
    each = {}
    for kind, name in enumerate(DRUMS):
        true_s = reference.time_s[reference.kind == kind]
        found_s = estimate.time_s[estimate.kind == kind]
        hits = _hits(true_s, found_s, tolerances.drum_s)
        totals += (hits, len(true_s), len(found_s))
        if len(true_s):
            each[drum_metric_name(name)] = ratio(2 * hits, len(true_s) + len(found_s))
    return precision_recall_f1("drum", *totals.tolist()) | each


def drum_metric_name(kind: str) -> str:
    return "drum_f1_" + kind.replace("-", "_")


def key_metrics(reference: Performance, estimate: Performance) -> Metrics:
    """MIREX's weighted score, and the share of it that is exactly right, for the keys that last longest."""
    from mir_eval.key import weighted_score

    score = weighted_score(_main_key(reference), _main_key(estimate))
    return {"key_score": score, "key_accuracy": float(score == 1)}


def _main_key(performance: Performance) -> str:
    """As mir_eval writes it, with X for none."""
    if not performance.keys:
        return "X"
    key = performance.keys.longest(performance.end_s)
    return f"{_TONICS[key.tonic]} {'minor' if key.minor else 'major'}"


def _within_labels(reference: Beats, estimate: Beats, tolerances: Tolerances) -> Beats:
    """Labels often start late or stop early, and beats beyond them are neither right nor wrong."""
    begun = estimate.time_s + tolerances.beat_s >= reference.time_s[0]
    ended = estimate.time_s - tolerances.beat_s > reference.time_s[-1]
    return estimate.select(begun & ~ended)


def _time_metrics(prefix: str, true_s: np.ndarray, found_s: np.ndarray, tolerance_s: float) -> Metrics:
    return precision_recall_f1(prefix, _hits(true_s, found_s, tolerance_s), len(true_s), len(found_s))


def _hits(true_s: np.ndarray, found_s: np.ndarray, tolerance_s: float) -> int:
    if not len(true_s) or not len(found_s):
        return 0
    from mir_eval.util import match_events

    return len(match_events(true_s, found_s, tolerance_s))
