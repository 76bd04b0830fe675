"""MIREX's metrics, equal to mir_eval's and in linear memory. Pitches match within half a semitone."""


def ratio(part: float, whole: float) -> float:
    """Zero where there is nothing to count, as in mir_eval."""
    return float(part / whole) if whole else 0.0
