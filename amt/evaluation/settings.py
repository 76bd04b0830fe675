"""The settings of an evaluation. `conf/evaluate.yaml` has the defaults and says what each means."""

from dataclasses import dataclass, field
from typing import Literal

from amt.data.sources import DataSettings
from amt.errors import AmtError
from amt.evaluation.tuning import Tuner
from amt.inference.options import FINDABLE, Options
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
    stages: str | list[str | int] | None = None
    find: str | list[str] = field(default_factory=lambda: list(FINDABLE))
    tell_parts: bool = False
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
        if "notes" not in self.options.find:
            raise AmtError("find must include notes, parts or beats, since an evaluation always runs the note model")
        if (self.tell_parts or self.stage_files) and not self.models:
            raise AmtError("stages and tell_parts are for a model; give checkpoint=NAME_OR_FILE")
        if self.tell_parts and "parts" not in self.options.find:
            raise AmtError("tell_parts=true needs find to include parts")

    @property
    def options(self) -> Options:
        return Options(find=tuple(self.find.split(",") if isinstance(self.find, str) else self.find))

    @property
    def stage_files(self) -> list[str]:
        return _listed(self.stages)

    @property
    def models(self) -> list[str]:
        return _listed(self.checkpoint)

    @property
    def estimate_folders(self) -> list[str]:
        return _listed(self.estimates)


def _listed(value: str | list[str | int] | None) -> list[str]:
    return [value] if isinstance(value, str) else [str(item) for item in value or ()]
