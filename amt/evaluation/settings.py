"""The settings of an evaluation. `conf/evaluate.yaml` has the defaults and says what each means."""

from dataclasses import dataclass, field
from typing import Literal

from amt.data.sources import DataSettings
from amt.errors import AmtError
from amt.evaluation.tuning import Tuner
from amt.metrics.tolerances import Tolerances


@dataclass(frozen=True)
class EstimateUnits:
    pitch: str | None = None
    time: str | int | float | None = None


@dataclass(frozen=True)
class EvaluateSettings:
    run_dir: str
    data: DataSettings
    decoder: Tuner
    checkpoint: str | list[str | int] | None = None
    estimates: str | list[str | int] | None = None
    split: Literal["train", "valid", "test", "all"] = "test"
    tune: bool = False
    save_scores: bool = False
    report: bool = True
    device: str = "auto"
    tolerance: Tolerances = field(default_factory=Tolerances)
    estimate_units: EstimateUnits = field(default_factory=EstimateUnits)
    estimate_suffix: str | list[str] | None = None

    def __post_init__(self) -> None:
        if not self.models and not self.estimate_folders:
            raise AmtError("nothing to evaluate; give checkpoint=NAME_OR_FILE or estimates=FOLDER")
        if self.tune and (len(self.models) != 1 or self.estimate_folders):
            raise AmtError("tune=true takes one checkpoint and no estimates")

    @property
    def models(self) -> list[str]:
        return _listed(self.checkpoint)

    @property
    def estimate_folders(self) -> list[str]:
        return _listed(self.estimates)


def _listed(value: str | list[str | int] | None) -> list[str]:
    return [value] if isinstance(value, str) else [str(item) for item in value or ()]
