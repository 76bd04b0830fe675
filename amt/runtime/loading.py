"""Choosing how to run a model."""

import ctypes
import sys
from pathlib import Path

from amt.inference.transcriber import Transcriber
from amt.runtime import own_code
from amt.runtime.shipped import DEFAULT_MODEL, SHIPPED, locate


def load(model: str | Path = DEFAULT_MODEL, device: str = "auto", code: str | Path | None = None) -> Transcriber:
    """Load a shipped model or method by name, or a `model.pt`, `.ckpt` or `.onnx` file.

    `device` is `auto`, `cpu`, `cuda`, `cuda:N` or `mps`. On a CPU the shipped models run on ONNX Runtime,
    which starts in a fraction of the time that importing torch takes. `code` is the folder of Python files that a
    model of your own needs; a model file never names any.
    """
    if code is not None:
        own_code.add(code)
    device = str(device)
    on_cpu = model in SHIPPED and (device == "cpu" or (device == "auto" and not _has_cuda()))
    path = locate(model, ".onnx" if on_cpu else ".pt")
    if path.suffix.lower() == ".onnx":
        from amt.runtime.onnx_scorer import OnnxScorer

        scorer = OnnxScorer(path, device)
        return Transcriber(scorer, scorer.decoding)

    from amt.runtime.model_file import ModelFile
    from amt.runtime.torch_scorer import choose_device, transcriber_for

    file = ModelFile.read(path)
    file.tuned_decoding()
    return transcriber_for(file, choose_device(device))


def _has_cuda() -> bool:
    """Asks torch only where NVIDIA's driver is installed."""
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
        import torch
    except (OSError, ImportError):
        return False
    return torch.cuda.is_available()
