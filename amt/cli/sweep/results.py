"""A sweep's table: a row for each setting, with the mean and deviation over its trials."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from amt.cli.settings import SPLIT_PREFIX, SweepSettings
from amt.cli.sweep.space import FOLD, Setting, fold_of
from amt.cli.sweep.trials import RESULTS, Metrics
from amt.evaluation.comparison import METRICS
from amt.evaluation.markup import Spread, Table, write_markup
from amt.evaluation.tables import write_csv
from amt.metrics.names import lower_is_better

Column = tuple[str, str]
"""A split and a metric."""


@dataclass(frozen=True)
class Outcome:
    setting: Setting
    trials: list[tuple[Setting, Metrics | None]]
    """Each one's seed and fold, and its results unless it failed."""

    @property
    def results(self) -> list[Metrics]:
        return [result for _, result in self.trials if result]

    @property
    def failures(self) -> int:
        return len(self.trials) - len(self.results)

    @property
    def seeds(self) -> int:
        """How many gave a result, in any fold."""
        finished = (repeat for repeat, result in self.trials if result)
        return len({tuple(value for key, value in repeat.items() if not key.endswith(FOLD)) for repeat in finished})

    @property
    def folds(self) -> int:
        return sum(bool(fold.results) for fold in self.by_fold().values())

    def by_fold(self) -> dict[str | None, Outcome]:
        folds: dict[str | None, Outcome] = {}
        for repeat, result in self.trials:
            folds.setdefault(fold_of(repeat), Outcome(self.setting, [])).trials.append((repeat, result))
        return folds

    def merit(self, metric: str) -> float | None:
        """The mean on the validation split, signed so that higher is better."""
        mean = self.mean(("valid", metric))
        return -mean if mean is not None and lower_is_better(metric) else mean

    def mean(self, column: Column) -> float | None:
        """Each fold weighs the same, even if some of its seeds failed."""
        means = [statistics.mean(values) for fold in self.by_fold().values() if (values := fold._values(column))]
        return statistics.mean(means) if means else None

    def deviation(self, column: Column) -> float | None:
        values = self._values(column)
        return statistics.stdev(values) if len(values) > 1 else None

    def cell(self, column: Column) -> Spread | float | str | None:
        if not self.results:
            return "failed"
        mean = self.mean(column)
        deviation = self.deviation(column)
        return mean if mean is None or deviation is None else Spread(mean, deviation)

    def _values(self, column: Column) -> list[float]:
        split, metric = column
        return [result[split][metric] for result in self.results if metric in result[split]]


def report(outcomes: Sequence[Outcome], settings: SweepSettings, folder: Path) -> None:
    """Print the ranking, and write it as CSV, Markdown and LaTeX. An earlier CSV stays as `results.previous.csv`."""
    ranked = sorted(outcomes, key=lambda outcome: _standing(outcome, settings.metric), reverse=True)
    ranking = ("valid", settings.metric)
    shown = list(dict.fromkeys([ranking, *map(_column, settings.shown)]))
    recorded = list(dict.fromkeys([ranking, *map(_column, METRICS), *shown]))
    path = folder / RESULTS
    if path.exists():
        path.replace(path.with_suffix(".previous.csv"))
    write_csv(path, [_row(rank, outcome, recorded) for rank, outcome in enumerate(ranked, 1)])

    tables = [_ranking_table(ranked, shown)]
    remarks = []
    if _has_folds(ranked[0]):
        tables.append(_fold_table(ranked[0], shown))
        remarks.append("Means and deviations are over folds and seeds. The second table is of the first setting.")
    write_markup(path, tables, remarks)
    paragraphs = [*(table.text() for table in tables), *remarks, f"The table is {path}, and beside it .md and .tex"]
    print("\n" + "\n\n".join(paragraphs))


def _standing(outcome: Outcome, metric: str) -> tuple[bool, int, float]:
    """A setting that lacks a fold may have been spared a hard one, so it ranks below those that have more."""
    merit = outcome.merit(metric)
    return merit is not None, outcome.folds, merit or 0.0


def _column(name: str) -> Column:
    """A metric is of the test split, unless its name begins with another's."""
    prefix = SPLIT_PREFIX.match(name)
    return (prefix[1], name[prefix.end() :]) if prefix else ("test", name)


def _has_folds(outcome: Outcome) -> bool:
    return None not in outcome.by_fold()


def _counts(outcome: Outcome) -> dict[str, int]:
    return {"seeds": outcome.seeds} | ({"folds": outcome.folds} if _has_folds(outcome) else {})


def _row(rank: int, outcome: Outcome, columns: Sequence[Column]) -> dict[str, Any]:
    row: dict[str, Any] = {"rank": rank, **outcome.setting, **_counts(outcome), "failed": outcome.failures}
    for split, metric in columns:
        row[f"{split}_{metric}_mean"] = outcome.mean((split, metric))
        row[f"{split}_{metric}_std"] = outcome.deviation((split, metric))
    return row


def _ranking_table(ranked: Sequence[Outcome], columns: Sequence[Column]) -> Table:
    header = ["rank", *ranked[0].setting, *_counts(ranked[0]), *map("_".join, columns)]
    rows = [
        [rank, *outcome.setting.values(), *_counts(outcome).values(), *map(outcome.cell, columns)]
        for rank, outcome in enumerate(ranked, 1)
    ]
    return Table(header, rows)


def _fold_table(outcome: Outcome, columns: Sequence[Column]) -> Table:
    rows = [[fold, own.seeds, *map(own.cell, columns)] for fold, own in outcome.by_fold().items()]
    return Table(["fold", "seeds", *map("_".join, columns)], rows)
