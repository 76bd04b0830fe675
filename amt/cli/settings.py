"""Where a training config stops being plain containers and becomes typed settings."""

import difflib
import re
from dataclasses import dataclass, field
from typing import Any, Literal

from amt.errors import AmtError
from amt.metrics.names import METRIC_NAMES
from amt.settings import Count, Whole, WithOptions, convert
from amt.training.settings import TrainSettings

SPLIT_PREFIX = re.compile(r"(valid|test)_")
"""What may come before a metric in `sweep.show`, as in the table's headings."""

_TUNING_FIGURES = frozenset({"score", "note_score"})


@dataclass(frozen=True)
class SweepSettings:
    search: Literal["grid", "optuna"] = "grid"
    metric: str = "score"
    show: str | list[str] = field(default_factory=list)
    parallel: Count | None = None
    trials: Count = 20
    seed: Whole = 0

    @property
    def shown(self) -> list[str]:
        return [self.show] if isinstance(self.show, str) else self.show


@dataclass(frozen=True)
class LauncherSettings(WithOptions):
    name: Literal["local", "slurm"] = "local"
    cluster: str = "slurm"
    options: dict[str, Any] = field(default_factory=dict)
    """For submitit."""


def train_settings(config: dict[str, Any]) -> TrainSettings:
    sweep_settings(config)
    return convert(TrainSettings, {key: value for key, value in config.items() if key not in ("sweep", "launcher")})


def sweep_settings(config: dict[str, Any]) -> tuple[SweepSettings, LauncherSettings]:
    sweep = convert(SweepSettings, config["sweep"], "sweep")
    if config["task"] == "notes":  # another task names its own metrics
        _check_metrics(sweep)
    return sweep, convert(LauncherSettings, config["launcher"], "launcher")


def _check_metrics(sweep: SweepSettings) -> None:
    of_valid = METRIC_NAMES | _TUNING_FIGURES
    if SPLIT_PREFIX.match(sweep.metric):
        bare = SPLIT_PREFIX.sub("", sweep.metric, count=1)
        raise AmtError(f"sweep.metric={sweep.metric}: trials are always ranked on the validation split; write {bare}")
    _require_among("sweep.metric", sweep.metric, of_valid)
    columns = METRIC_NAMES | {f"test_{name}" for name in METRIC_NAMES} | {f"valid_{name}" for name in of_valid}
    for name in sweep.shown:
        _require_among("sweep.show", name, columns)


def _require_among(key: str, name: str, known: frozenset[str]) -> None:
    if name not in known:
        (nearest,) = difflib.get_close_matches(name.lower(), known, n=1, cutoff=0)
        raise AmtError(f"{key}: there is no metric {name}; did you mean {nearest}? docs/evaluation.md lists them")
