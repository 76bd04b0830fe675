"""Whether systems differ by more than the choice of pieces explains."""

from collections.abc import Mapping
from itertools import combinations
from typing import Any

import numpy as np
import scipy  # whose statistics take most of a second to load, on first use

from amt.evaluation.tables import HEADLINES

METRICS = ("frame_accuracy", "note_f1", "note_offset_f1")
"""The three by which note models are usually compared."""

_COMPARED = [key for key in dict.fromkeys([*METRICS, *HEADLINES]) if not key.endswith(("_precision", "_recall"))]
_RESAMPLES = 2000


def interval(values: np.ndarray) -> list[float]:
    """A 95% percentile bootstrap interval for the mean over pieces."""
    draws = np.random.default_rng(0).integers(len(values), size=(_RESAMPLES, len(values)))
    return np.quantile(values[draws].mean(axis=1), [0.025, 0.975]).tolist()


def friedman(table: np.ndarray) -> float:
    """The p-value that the systems of `[systems, pieces]` rank alike. scipy's own refuses two systems."""
    if len(table) < 2:
        return 1.0
    ranks = scipy.stats.rankdata(table, axis=0) - (len(table) + 1) / 2
    spread = (ranks**2).sum()
    if not spread:
        return 1.0
    freedom = len(table) - 1
    statistic = freedom * (ranks.sum(axis=1) ** 2).sum() / spread
    return float(scipy.stats.chi2.sf(statistic, freedom))


def holm(p_values: list[float]) -> list[float]:
    order = np.argsort(p_values)
    adjusted = np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted.tolist()


def compare(summaries: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    """Each metric among the systems that have it. Labels decide which pieces count, so they are the same for all."""
    results = {}
    for metric in _COMPARED:
        values = {
            system: np.array([row[metric] for row in summary["pieces"].values() if metric in row])
            for system, summary in summaries.items()
            if metric in summary["test"]
        }
        if values:
            results[metric] = _tests(values)
    return results


def _tests(values: Mapping[str, np.ndarray]) -> dict[str, Any]:
    """Intervals, the Friedman test, and Wilcoxon's test on each pair with Holm's correction."""
    gaps = {(one, other): values[one] - values[other] for one, other in combinations(values, 2)}
    p_values = holm([float(scipy.stats.wilcoxon(gap).pvalue) if gap.any() else 1.0 for gap in gaps.values()])
    return {
        "intervals": {system: interval(row) for system, row in values.items()},
        "friedman_p": friedman(np.array(list(values.values()))),
        "pairs": [
            {"systems": list(pair), "difference": float(gap.mean()), "interval": interval(gap), "p": p}
            for (pair, gap), p in zip(gaps.items(), p_values, strict=True)
        ],
    }
