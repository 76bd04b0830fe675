"""The task of finding beats and bars. It needs scores alone, and no audio."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import Any

import lightning
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from amt.data.beats.examples import BeatBatches, Example, Take, take
from amt.data.beats.library import LibrarySettings, libraries, listed
from amt.errors import AmtError
from amt.inference.options import Options
from amt.inference.scorer import Scorer
from amt.metrics import Metrics
from amt.metrics.events import beat_metrics, downbeat_metrics
from amt.models.base import Model
from amt.music.events import Beats
from amt.runtime.model_file import ModelFile, build_model
from amt.runtime.torch_scorer import TorchScorer, scorer_for
from amt.settings import convert
from amt.stages.beats import BeatStage
from amt.stages.beats.outputs import WIDTHS
from amt.training.run_folder import RunFolder
from amt.training.settings import TrainSettings
from amt.training.tasks.base import Task
from amt.training.tasks.stage import print_figures

_TAKE_S = 60.0


class BeatTask(Task):
    """It is scored by running the stage on simulated performances of scores that training never sees."""

    model: Model

    def __init__(self, settings: TrainSettings) -> None:
        super().__init__(settings)
        self.model = build_model(settings.frontend, settings.model)
        if self.model.signature.widths != WIDTHS or settings.data.name != "scores":
            raise AmtError("task=beats needs model=beats and data=scores; use experiment=beats")
        self.data = convert(LibrarySettings, settings.data.options, "data")
        self.entries = listed(self.data, settings.data.cache_dir)

    def identity(self) -> dict[str, str]:
        return {"scores": hashlib.sha256(repr([(one.name, one.digest) for one in self.entries]).encode()).hexdigest()}

    def prepare(self, learned_before: frozenset[str]) -> list[str]:
        self.libraries = libraries(self.entries, self.data)
        self.valid = self._takes("valid")
        counts = ", ".join(f"{len(library)} {split}" for split, library in self.libraries.items())
        return [f"on scores with beats ({counts}) and composed music"]

    def examples(self, rank: int) -> BeatBatches:
        return BeatBatches(self.libraries["train"], self.settings.batch, self.settings.seed, rank)

    def losses(self, batch: Sequence[Tensor]) -> Mapping[str, Tensor]:
        example = Example(*batch)
        logits = {name: output.float() for name, output in self.model(example.cues).items()}
        beat_errors = F.binary_cross_entropy_with_logits(logits["beat"][:, :, 0], example.beat, reduction="none")
        bar_errors = F.binary_cross_entropy_with_logits(logits["downbeat"][:, :, 0], example.downbeat, reduction="none")
        period_errors = -(example.period * logits["period"].log_softmax(2)).sum(2)
        metre_errors = -((example.metres * logits["metre"].softmax(2)).sum(2) + 1e-6).log()
        terms = {
            "beat": (beat_errors * example.beat_known).mean(),
            "downbeat": (bar_errors * example.downbeat_known).mean(),
            "period": (period_errors * example.beat_known).mean(),
            "metre": metre_errors.mean(),
        }
        return {name: self.settings.loss.heads.get(name, 1.0) * term for name, term in terms.items()}

    def validate(self, trainer: lightning.Trainer) -> dict[str, float]:
        return figures(TorchScorer(self.model, trainer.strategy.root_device, task="beats"), self.valid)

    def conclude(self, best: ModelFile, run: RunFolder, device: torch.device) -> tuple[ModelFile, dict[str, Any]]:
        scorer = scorer_for(best, device)
        valid = figures(scorer, self.valid)
        test = figures(scorer, self._takes("test"))
        print_figures(valid, test)
        return best, {"split": "test", "valid": valid, "test": test}

    def _takes(self, split: str) -> list[Take]:
        """`validation_s` of them, the same in every run."""
        count = max(round(self.settings.validation_s / _TAKE_S), 1)
        return [take(np.random.default_rng(seed), self.libraries[split], _TAKE_S, 0) for seed in range(count)]


def figures(scorer: Scorer, takes: Sequence[Take]) -> Metrics:
    stage = BeatStage(scorer)
    beat_f1 = []
    downbeat_f1 = []
    for true, heard in takes:
        count = stage.count(heard, Options())
        found = count.beats() if count else Beats()
        if true.beats:
            beat_f1.append(beat_metrics(true.beats, found)["beat_f1"])
        if true.beats and true.beats.place.all():
            downbeat_f1.append(downbeat_metrics(true.beats, found)["downbeat_f1"])
    means = {"beat_f1": float(np.mean(beat_f1 or 0)), "downbeat_f1": float(np.mean(downbeat_f1 or 0))}
    return means | {"score": float(np.mean(list(means.values())))}
