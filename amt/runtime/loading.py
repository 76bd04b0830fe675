"""Choosing how to run a model and the stages that follow it."""

import ctypes
import os
import sys
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from amt.decoding import Decoding
from amt.errors import AmtError
from amt.inference.options import STAGES
from amt.inference.scorer import Scorer
from amt.inference.transcriber import Stage, Transcriber
from amt.runtime import own_code
from amt.runtime.shipped import DEFAULT_MODEL, SHIPPED, locate
from amt.stages import build_stage

Files = str | Path | Iterable[str | Path]
StageBuilders = dict[str, Callable[[], Stage]]
"""By task."""


class _Opened(NamedTuple):
    name: str
    task: str
    scorer: Scorer
    decoding: Decoding
    """Of a note model."""
    is_exported: bool


def load(
    model: str | Path = DEFAULT_MODEL,
    device: str = "auto",
    code: str | Path | None = None,
    stages: Files = (),
) -> Transcriber:
    """Load a shipped model or method by name, or a `model.pt`, `.ckpt` or `.onnx` file.

    `device` is `auto`, `cpu`, `cuda`, `cuda:N` or `mps`. On a CPU the shipped models run on ONNX Runtime,
    which starts in a fraction of the time that importing torch takes. `code` is the folder of Python files that a
    model of your own needs; a model file never names any.

    `stages` are files or runs of your own that find parts, drums or beats, each in place of the shipped stage for
    its task. Such a file may also be the `model`, and then follows the default note model.
    """
    if code is not None:
        own_code.add(code)
    device = str(device)
    notes = _open(model, device)
    own = _open_all(stages, device)
    if notes.task != "notes":
        own.insert(0, notes)
        notes = _open(DEFAULT_MODEL, device)
    return Transcriber(notes.scorer, notes.decoding, _shipped_stages(device, notes.is_exported) | _own_stages(own))


def stages_for(own: Files, device: str) -> StageBuilders:
    """The user's own, and for the other tasks the shipped ones."""
    return _shipped_stages(device, exported=False) | _own_stages(_open_all(own, device))


def _shipped_stages(device: str, exported: bool) -> StageBuilders:
    """Each file is opened only when its stage first runs. `exported` ones need no torch on any device."""

    def build(task: str) -> Stage:
        return build_stage(task, _open(locate(task, ".onnx") if exported else task, device).scorer)

    return {task: partial(build, task) for task in STAGES}


def _own_stages(own: list[_Opened]) -> StageBuilders:
    builders: StageBuilders = {}
    for stage in own:
        if stage.task not in STAGES:
            raise AmtError(f"{stage.name}: finds {stage.task}, and a stage must find one of {', '.join(STAGES)}")
        if stage.task in builders:
            raise AmtError(f"{stage.name}: is a second stage for {stage.task}; give one")
        builders[stage.task] = partial(build_stage, stage.task, stage.scorer)
    return builders


def _open_all(models: Files, device: str) -> list[_Opened]:
    return [_open(model, device) for model in ([models] if isinstance(models, str | os.PathLike) else models or ())]


def _open(model: str | Path, device: str) -> _Opened:
    on_cpu = model in SHIPPED + STAGES and (device == "cpu" or (device == "auto" and not _has_cuda()))
    path = locate(model, ".onnx" if on_cpu else ".pt")
    if path.suffix.lower() == ".onnx":
        from amt.runtime.onnx_scorer import OnnxScorer

        exported = OnnxScorer(path, device)
        return _Opened(str(model), exported.task, exported, exported.decoding, is_exported=True)

    from amt.runtime.model_file import ModelFile
    from amt.runtime.torch_scorer import choose_device, scorer_for

    file = ModelFile.read(path)
    decoding = file.tuned_decoding()
    return _Opened(str(model), file.task, scorer_for(file, choose_device(device)), decoding, is_exported=False)


def _has_cuda() -> bool:
    """Asks torch only where NVIDIA's driver is installed."""
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
        import torch
    except OSError, ImportError:
        return False
    return torch.cuda.is_available()
