"""Where a training config stops being plain containers and becomes typed settings."""

from dataclasses import dataclass, field
from typing import Any, Literal

from amt.settings import Count, Whole, WithOptions, convert
from amt.training.settings import TrainSettings


@dataclass(frozen=True)
class SweepSettings:
    search: Literal["grid", "optuna"] = "grid"
    metric: Literal["score", "frame_accuracy", "note_score"] = "score"
    parallel: Count | None = None
    trials: Count = 20
    seed: Whole = 0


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
    return convert(SweepSettings, config["sweep"], "sweep"), convert(LauncherSettings, config["launcher"], "launcher")
