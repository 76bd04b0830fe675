"""A sweep's table: a row for each setting, with the mean and deviation over its trials."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from amt.cli.sweep.space import Setting
from amt.cli.sweep.trials import RESULTS, Metrics
from amt.evaluation.tables import format_table, write_csv

_TEST_METRICS = ("frame_accuracy", "note_f1", "note_offset_f1")


@dataclass(frozen=True)
class Outcome:
    setting: Setting
    results: list[Metrics]
    failures: int

    @classmethod
    def of(cls, setting: Setting, results: Sequence[Metrics | None]) -> "Outcome":
        return cls(setting, [result for result in results if result], results.count(None))

    def score(self, metric: str) -> float | None:
        return self.mean("valid", metric)

    def mean(self, split: str, metric: str) -> float | None:
        return statistics.mean(self._values(split, metric)) if self.results else None

    def deviation(self, split: str, metric: str) -> float | None:
        return statistics.stdev(self._values(split, metric)) if len(self.results) > 1 else None

    def cell(self, split: str, metric: str) -> str:
        mean = self.mean(split, metric)
        deviation = self.deviation(split, metric)
        if mean is None:
            return "failed"
        return f"{mean:.3f}" if deviation is None else f"{mean:.3f} +- {deviation:.3f}"

    def _values(self, split: str, metric: str) -> list[float]:
        return [result[split][metric] for result in self.results]


def report(outcomes: Sequence[Outcome], metric: str, folder: Path) -> None:
    """Print the ranking and write it to `results.csv`. An earlier table stays as `results.previous.csv`."""
    ranked = sorted(outcomes, key=lambda outcome: (bool(outcome.results), outcome.score(metric)), reverse=True)
    columns = [("valid", metric), *(("test", name) for name in _TEST_METRICS)]
    path = folder / RESULTS
    if path.exists():
        path.replace(path.with_suffix(".previous.csv"))
    write_csv(path, [_row(rank, outcome, columns) for rank, outcome in enumerate(ranked, 1)])

    header = ["rank", *ranked[0].setting, "seeds", *map("_".join, columns)]
    lines = [
        [rank, *outcome.setting.values(), len(outcome.results), *(outcome.cell(*column) for column in columns)]
        for rank, outcome in enumerate(ranked, 1)
    ]
    print(f"\n{format_table(header, lines)}\n\nThe table is {path}")


def _row(rank: int, outcome: Outcome, columns: Sequence[tuple[str, str]]) -> dict[str, Any]:
    row: dict[str, Any] = {"rank": rank, **outcome.setting, "seeds": len(outcome.results), "failed": outcome.failures}
    for split, metric in columns:
        row[f"{split}_{metric}_mean"] = outcome.mean(split, metric)
        row[f"{split}_{metric}_std"] = outcome.deviation(split, metric)
    return row
