"""ONNX export, frontend included: `samples [batch, samples]` to `scores [batch, frames, heads, pitches]`."""

import ctypes
import io
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import onnx
import torch

from amt.complex.folding import fold_batch_norms
from amt.errors import AmtError, first_line
from amt.files.atomic import replacing
from amt.frontends.cues import Cues
from amt.models.base import Model, Scores
from amt.models.methods.base import Method
from amt.runtime.model_file import ModelFile
from amt.runtime.onnx_scorer import INPUT_NAMES, OnnxScorer, metadata

TOLERANCE = 1e-3
_OPSET = 17
_TRACED_S = 1.0
_CHECKED_S = {0.01: 1, 0.63: 2, 3.1: 1}  # lengths other than the traced one, each with its batch size


def export_onnx(file: ModelFile, path: Path, overwrite: bool = True) -> float:
    """Write the model if it agrees with PyTorch at other lengths than the traced one; return the difference."""
    decoding = file.tuned_decoding()
    model = file.build()
    if isinstance(model.network, Method):
        raise AmtError(f"{file.source}: is a method, so it has no network to export; a .pt file holds it")
    try:
        with _silence():
            graph = _trace(file.build())
    except Exception as error:  # whatever the exporter or a user's network raises
        raise AmtError(f"{file.source}: cannot be exported to ONNX: {first_line(error)}") from error
    decoded_heads = [name for name, head in model.heads.items() if head.decodes]
    onnx.helper.set_model_props(graph, metadata(file.task, model.signature, decoding, file.learned, decoded_heads))
    with replacing(path, overwrite) as scratch:
        scratch.write_bytes(graph.SerializeToString())
        try:
            with _silence():
                difference = _difference(model, OnnxScorer(scratch))
        except Exception as error:  # ONNX Runtime's exceptions have no common base
            reason = first_line(error.__cause__ or error)
            raise AmtError(f"{path}: not written, since it fails when tried at other lengths: {reason}") from error
        if not difference <= TOLERANCE:
            raise AmtError(f"{path}: not written, since its scores differ from PyTorch's by {difference:.2g}")
    return difference


def _trace(model: Model) -> onnx.ModelProto:
    """By the tracing exporter. In torch 2.13 the newer one takes ten times as long or more, and fails on a GRU.

    Tracing may freeze a length, which `_difference` finds out.
    """
    fold_batch_norms(model)  # the exporter folds the real ones
    signature = model.signature
    example = tuple(map(torch.from_numpy, _inputs(model, 1, _TRACED_S)))
    inputs = list(INPUT_NAMES[: len(example)])
    outputs = ["scores", *signature.other_heads] if signature.heads else list(signature.other_heads)
    rows = "notes" if "notes" in inputs else "frames"
    axes = {name: {0: "batch", 1: name} for name in inputs} | {name: {0: "batch", 1: rows} for name in outputs}
    buffer = io.BytesIO()
    with torch.no_grad(), _unfused_attention():
        torch.onnx.export(
            Scores(model).eval(),
            example,
            buffer,  # type: ignore[arg-type]
            input_names=inputs,
            output_names=outputs,
            dynamic_axes=axes,
            opset_version=_OPSET,
            dynamo=False,
        )
    graph = onnx.load_model_from_string(buffer.getvalue())
    if signature.heads:
        _, _, heads_axis, pitches_axis = graph.graph.output[0].type.tensor_type.shape.dim
        heads_axis.dim_value = len(signature.heads)
        pitches_axis.dim_value = len(signature.pitches)
    return graph


@contextmanager
def _unfused_attention() -> Iterator[None]:
    """Outside training, torch's transformer layers are single operations that ONNX does not have."""
    was_fused = torch.backends.mha.get_fastpath_enabled()
    torch.backends.mha.set_fastpath_enabled(False)
    try:
        yield
    finally:
        torch.backends.mha.set_fastpath_enabled(was_fused)


@contextmanager
def _silence() -> Iterator[None]:
    """When the exporter fails, it prints its whole graph from C++, which only the file descriptors can stop."""
    sys.stdout.flush()
    originals = {descriptor: os.dup(descriptor) for descriptor in (1, 2)}
    try:
        with open(os.devnull, "w") as nowhere, warnings.catch_warnings(action="ignore"):
            for descriptor in originals:
                os.dup2(nowhere.fileno(), descriptor)
            yield
    finally:
        sys.stdout.flush()
        ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None).fflush(None)  # C's own buffer holds the last of it
        for descriptor, original in originals.items():
            os.dup2(original, descriptor)
            os.close(original)


def _difference(model: Model, scorer: OnnxScorer) -> float:
    differences = []
    for seconds, batch in _CHECKED_S.items():
        inputs = _inputs(model, batch, seconds)
        with torch.no_grad():
            expected = [output.numpy() for output in Scores(model)(*map(torch.from_numpy, inputs))]
        for ours, theirs in zip(scorer.batch(*inputs), expected, strict=True):
            differences.append(np.abs(ours - theirs).max() if ours.shape == theirs.shape else np.inf)
    return float(np.max(differences))


def _inputs(model: Model, batch: int, seconds: float) -> list[np.ndarray]:
    """Samples and, for a model that is given notes, some that have nothing to do with them. Or else cues."""
    rng = np.random.default_rng(0)
    if isinstance(model.frontend, Cues):
        frames = 1 + round(seconds * model.frontend.sample_rate)
        return [rng.random((batch, frames, model.frontend.channels), np.float32) ** 4]
    samples = _music(batch, seconds, model.signature.sample_rate)
    if not model.network.note_outputs:
        return [samples]
    onsets_s = rng.uniform(0, seconds, (batch, 1 + round(7 * seconds)))
    columns = [onsets_s, onsets_s + rng.uniform(0.1, 1, onsets_s.shape), rng.integers(30, 90, onsets_s.shape)]
    return [samples, np.stack(columns, axis=2, dtype=np.float32)]


def _music(batch: int, seconds: float, sample_rate: int) -> np.ndarray:
    """Plucked chords over faint noise, so that scores are neither all 0 nor all 1."""
    rng = np.random.default_rng(0)
    time_s = np.arange(round(seconds * sample_rate)) / sample_rate
    fundamentals_hz = 110 * 2 ** (rng.integers(0, 30, (batch, 3, 1)) / 12)
    partials_hz = (fundamentals_hz * np.arange(1, 7)).reshape(batch, -1, 1)
    chords = (np.sin(2 * np.pi * partials_hz * time_s) * 10 / partials_hz).sum(axis=1)
    plucked = chords * np.exp(-3 * (time_s % 0.7))
    return (plucked + rng.normal(0, 1e-3, plucked.shape)).astype(np.float32)
