"""Running a model for inference in PyTorch."""

from collections.abc import Mapping

import numpy as np
import torch

from amt.decoding import Decoding
from amt.errors import AmtError
from amt.inference.scorer import HeadDecoder
from amt.inference.transcriber import Transcriber
from amt.models.base import Model, Scores
from amt.precision import full_precision
from amt.runtime.model_file import ModelFile


def choose_device(name: str = "auto") -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    try:
        return torch.zeros(1, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise AmtError(f"the device {name!r} is not available; use cpu, cuda, cuda:N or mps") from error


class TorchScorer:
    """Scores with a model in evaluation mode, on the device that it is on."""

    def __init__(
        self, model: Model, device: torch.device, learned: frozenset[str] | None = None, task: str = "notes"
    ) -> None:
        self.device = device
        self.task = task
        self.learned = learned
        self.signature = model.signature
        self.chunk_s = 30.0 if device.type == "cpu" else 120.0
        self.head_decoders: Mapping[str, HeadDecoder] = {
            name: head.decode for name, head in model.heads.items() if head.decodes
        }
        self._scores = Scores(model)

    def __call__(self, samples: np.ndarray, notes: np.ndarray | None = None) -> np.ndarray:
        inputs = [torch.tensor(given, device=self.device)[None] for given in (samples, notes) if given is not None]
        with torch.inference_mode(), full_precision(self.device):
            outputs = self._scores(*inputs)
        return self.signature.named([output[0].cpu().numpy() for output in outputs])


def scorer_for(file: ModelFile, device: torch.device) -> TorchScorer:
    return TorchScorer(file.build().to(device), device, file.learned, file.task)


def transcriber_for(file: ModelFile, device: torch.device) -> Transcriber:
    """With the file's decoding or, while it has none, a default that is fit only for tuning."""
    return Transcriber(scorer_for(file, device), file.decoding or Decoding())
