"""The settings of a training run. `conf/train.yaml` has the defaults and says what each means."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from amt.data.augmentation import Augmentation
from amt.data.batches import BatchSettings
from amt.data.sources import DataSettings
from amt.errors import AmtError
from amt.evaluation.tuning import Tuner
from amt.metrics.tolerances import Tolerances
from amt.models.heads import LossWeights
from amt.settings import Amount, Count, Positive, Spec, Whole, WithOptions
from amt.training.optimizers import Optimizer
from amt.training.schedules import Schedule


@dataclass(frozen=True)
class TrainerSettings(WithOptions):
    """Lightning's. Those that we read or check are fields, and the others are `options`."""

    max_steps: int | None = None
    max_epochs: int | None = None
    max_time: Any = None
    accelerator: str = "auto"
    devices: int | list[int] | str = 1
    num_nodes: Count = 1
    precision: int | str | None = None
    sync_batchnorm: bool = False
    accumulate_grad_batches: Count = 1
    gradient_clip_val: Amount | None = None
    overfit_batches: Whole = 0
    """If not 0, training draws the same few batches again and again."""
    log_every_n_steps: Count = 20
    detect_anomaly: bool = False
    enable_progress_bar: bool = True
    options: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        duration(self.max_time)

    @property
    def has_limit(self) -> bool:
        return any(limit not in (None, -1) for limit in (self.max_steps, self.max_epochs, self.max_time))


@dataclass(frozen=True)
class TrainSettings:
    run_dir: str
    data: DataSettings
    frontend: Spec
    model: Spec
    batch: BatchSettings
    optimizer: Optimizer
    decoder: Tuner
    task: str = "notes"
    seed: Whole = 0
    init_from: str | None = None
    mix: dict[str, DataSettings] = field(default_factory=dict)
    loss: LossWeights = field(default_factory=LossWeights)
    augment: Augmentation = field(default_factory=Augmentation)
    scheduler: Schedule = field(default_factory=Schedule)
    tolerance: Tolerances = field(default_factory=Tolerances)
    trainer: TrainerSettings = field(default_factory=TrainerSettings)
    logger: dict[str, Any] = field(default_factory=dict)
    callbacks: dict[str, Any] = field(default_factory=dict)
    patience: Count | None = None
    validation_s: Positive = 300.0
    checkpoint_interval_s: Amount = 300.0
    workers: Whole | None = None
    compile: bool = False
    cuda_graph: bool = False
    save_scores: bool = False


def duration(limit: Any) -> timedelta | None:
    """`trainer.max_time`. A number is refused: YAML makes the same one, 216000, of 1:00:00:00 and of 60:00:00."""
    if limit is None:
        return None
    with suppress(TypeError, OverflowError):
        if isinstance(limit, dict):
            return timedelta(**limit)
        if re.fullmatch(r"\d+:\d+:\d+:\d+", str(limit)):
            days, hours, minutes, seconds = map(int, limit.split(":"))
            return timedelta(days=days, hours=hours, minutes=minutes, seconds=seconds)
    raise AmtError(
        f"trainer.max_time must be days:hours:minutes:seconds, such as 0:0:30:0 (in quotes in a YAML file), not {limit}"
    )
