"""MIREX's metrics, equal to mir_eval's and in linear memory.

Times are in seconds and pitches are MIDI numbers. The reference comes first, then the estimate, then the `Tolerances`.
An event of either side matches at most one of the other. `performance` gathers all that two performances allow.
"""

Metrics = dict[str, float]


def ratio(part: float, whole: float) -> float:
    """Zero where there is nothing to count, as in mir_eval."""
    return float(part / whole) if whole else 0.0


def precision_recall_f1(prefix: str, hits: int, true: int, found: int) -> Metrics:
    return {
        f"{prefix}_precision": ratio(hits, found),
        f"{prefix}_recall": ratio(hits, true),
        f"{prefix}_f1": ratio(2 * hits, true + found),
    }
