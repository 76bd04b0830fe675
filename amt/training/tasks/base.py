"""What the training loop needs to know of a task."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

import lightning
import torch
from torch import Tensor, nn

from amt.data.pieces import Piece
from amt.runtime.model_file import ModelFile
from amt.training.run_folder import RunFolder
from amt.training.settings import TrainSettings


class Task(ABC):
    """A task brings a model, examples, a loss and a validation score. `task=NAME` chooses one.

    Making a task checks its settings and is quick; slow work belongs in `prepare`.
    """

    model: nn.Module
    learned: frozenset[str] = frozenset()
    """After `prepare`, the fingerprints of all recordings that the model will have learned from."""
    by_gradient: bool = True
    """False where `fit_directly` takes the place of the loop."""

    def __init__(self, settings: TrainSettings) -> None:
        self.settings = settings

    def identity(self) -> dict[str, str]:
        """Digests of the data, by what each is of. A run is resumed only while they stay the same."""
        return {}

    def prepare(self, learned_before: frozenset[str]) -> list[str]:
        """Get the data ready, given what the starting weights have learned from. Return lines that describe it."""
        return []

    def splits(self) -> Mapping[str, Sequence[Piece]]:
        """After `prepare`, the pieces of each split, for the run's record."""
        return {}

    @abstractmethod
    def examples(self, rank: int) -> torch.utils.data.Dataset[Any]:
        """Each step's batch, a tuple of tensors. For resuming to be exact, only the seed may bear on it too."""

    @abstractmethod
    def losses(self, batch: Sequence[Tensor]) -> Mapping[str, Tensor]:
        """The terms of a batch's loss, by name."""

    @abstractmethod
    def validate(self, trainer: lightning.Trainer) -> dict[str, float]:
        """Figures to log, the same on all ranks. The weights with the highest `score` are kept."""

    @abstractmethod
    def conclude(self, best: ModelFile, run: RunFolder, device: torch.device) -> tuple[ModelFile, dict[str, Any]]:
        """Tune and test the best weights. Return the model to save, and `metrics.json` with its `valid` and `test`."""

    def fit_directly(self, device: torch.device) -> None:
        raise NotImplementedError

    def model_file(self, weights: dict[str, Tensor]) -> ModelFile:
        settings = self.settings
        return ModelFile(settings.frontend, settings.model, weights, learned=self.learned, task=settings.task)
