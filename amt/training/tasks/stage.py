"""What the tasks of the stages share: they are validated and tested by running the stage on whole pieces."""

from abc import abstractmethod
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import lightning
import numpy as np
import torch

from amt.data.pieces import Piece
from amt.errors import AmtError
from amt.evaluation.tables import format_table
from amt.inference.scorer import Scorer
from amt.inference.tape import SAMPLE_RATE
from amt.metrics import Metrics
from amt.music.performance import Performance
from amt.runtime.model_file import ModelFile
from amt.runtime.torch_scorer import TorchScorer, scorer_for
from amt.training.run_folder import RunFolder
from amt.training.tasks.audio import AudioTask


class StageTask(AudioTask):
    abstract = True
    outputs: tuple[str, ...]
    """Those that the stage reads from its model."""
    wanted_labels: str
    """For messages, as in "labelled drum hits"."""

    @abstractmethod
    def is_labelled(self, labels: Performance) -> bool:
        """Whether a recording's labels say what the stage is to find, if only that there is none."""

    @abstractmethod
    def figures(self, scorer: Scorer, pieces: Sequence[Piece]) -> Metrics:
        """How the stage does on these, with the `score` by which the best weights are chosen."""

    def tuned(self, best: ModelFile, device: torch.device) -> ModelFile:
        """With anything that is tuned on the validation pieces folded into the weights."""
        return best

    def check_model(self) -> None:
        task = self.settings.task
        signature = self.model.signature
        if missing := [name for name in self.outputs if name not in signature.widths]:
            raise AmtError(f"task={task} needs a model with the output {missing[0]}; use experiment={task}")
        if signature.sample_rate != SAMPLE_RATE:
            raise AmtError(f"task={task} needs frontend.sample_rate={SAMPLE_RATE}, at which stages hear a recording")

    def usable(self, pieces: list[Piece], key: str) -> list[Piece]:
        unknown = {one.name for one in pieces if not (one.generated or self.is_labelled(self.cache.labels(one)))}
        if len(unknown) == len(pieces):
            raise AmtError(f"{key}: no piece has {self.wanted_labels} to train on; one without is {min(unknown)}")
        if unknown:
            print(
                f"{len(unknown)} of {len(pieces)} pieces are left out, having no {self.wanted_labels}: {min(unknown)}"
            )
        return [piece for piece in pieces if piece.name not in unknown]

    def validate(self, trainer: lightning.Trainer) -> dict[str, float]:
        """Every rank scores the same first pieces, `validation_s` of them."""
        heard_s = list(accumulate(map(self.cache.duration_s, self.valid)))
        pieces = self.valid[: np.searchsorted(heard_s, self.settings.validation_s) + 1]
        return self.figures(TorchScorer(self.model, trainer.strategy.root_device, task=self.settings.task), pieces)

    def conclude(self, best: ModelFile, run: RunFolder, device: torch.device) -> tuple[ModelFile, dict[str, Any]]:
        tuned = self.tuned(best, device)
        scorer = scorer_for(tuned, device)
        valid = self.figures(scorer, self.valid)
        test = self.figures(scorer, self.test)
        print_figures(valid, test)
        return tuned, {"split": "test", "seen": self.seen, "valid": valid, "test": test}


def print_figures(valid: Metrics, test: Metrics) -> None:
    rows = [[name, valid.get(name), value] for name, value in test.items()]
    print(f"\n{format_table(['', 'valid', 'test'], rows)}")
