"""ONNX export, frontend included: `samples [batch, samples]` to `scores [batch, frames, heads, pitches]`."""

import io
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch

from amt.complex.folding import fold_batch_norms
from amt.errors import AmtError
from amt.files.atomic import replacing
from amt.models.base import Model, Scores
from amt.models.methods.base import Method
from amt.runtime.model_file import ModelFile
from amt.runtime.onnx_scorer import OnnxScorer, metadata

TOLERANCE = 1e-3
_OPSET = 17
_TRACED_S = 1.0
_CHECKED = ((1, 0.01), (2, 0.63), (1, 3.1))  # batch sizes and seconds, none of them the traced ones


def export_onnx(file: ModelFile, path: Path, overwrite: bool = True) -> float:
    """Write the model if it agrees with PyTorch at other lengths than the traced one; return the difference."""
    decoding, model, folded = file.tuned_decoding(), file.build(), file.build()
    if isinstance(model.network, Method):
        raise AmtError(f"{file.source}: is a method, so it has no network to export; a .pt file holds it")
    fold_batch_norms(folded)  # the exporter folds the real ones
    graph = _trace(folded, file.source)
    decoded_heads = [name for name, head in model.heads.items() if head.decodes]
    onnx.helper.set_model_props(graph, metadata(model.signature, decoding, file.learned, decoded_heads))
    with replacing(path, overwrite) as scratch:
        scratch.write_bytes(graph.SerializeToString())
        difference = _difference(model, OnnxScorer(scratch))
        if not difference <= TOLERANCE:
            raise AmtError(f"{path}: not written, since its scores differ from PyTorch's by {difference:.2g}")
    return difference


def _trace(model: Model, source: str) -> onnx.ModelProto:
    buffer, signature = io.BytesIO(), model.signature
    example = torch.from_numpy(_music(1, _TRACED_S, signature.sample_rate))
    outputs = ["scores", *signature.other_heads]
    axes = {"samples": {0: "batch", 1: "samples"}} | {name: {0: "batch", 1: "frames"} for name in outputs}
    try:
        # The tracing exporter is ten times quicker than the newer one, and leaves an LSTM's length free.
        # It warns of what might be frozen; the check that follows finds out.
        with warnings.catch_warnings(action="ignore"), torch.no_grad():
            torch.onnx.export(
                Scores(model).eval(),
                (example,),
                buffer,  # type: ignore[arg-type]
                input_names=["samples"],
                output_names=outputs,
                dynamic_axes=axes,
                opset_version=_OPSET,
                dynamo=False,
            )
    except RuntimeError as error:
        raise AmtError(f"{source}: cannot be exported to ONNX: {str(error).splitlines()[0]}") from error
    graph = onnx.load_model_from_string(buffer.getvalue())
    for axis, size in ((2, len(signature.heads)), (3, len(signature.pitches))):
        graph.graph.output[0].type.tensor_type.shape.dim[axis].dim_value = size
    return graph


def _difference(model: Model, scorer: OnnxScorer) -> float:
    differences = []
    for batch, seconds in _CHECKED:
        samples = _music(batch, seconds, model.signature.sample_rate)
        with torch.no_grad():
            expected = [output.numpy() for output in Scores(model)(torch.from_numpy(samples))]
        try:
            scores = scorer.batch(samples)
        except Exception:  # a frozen length fails inside ONNX Runtime, whose exceptions have no common base
            return np.inf
        for ours, theirs in zip(scores, expected, strict=True):
            differences.append(np.abs(ours - theirs).max() if ours.shape == theirs.shape else np.inf)
    return float(np.max(differences))


def _music(batch: int, seconds: float, sample_rate: int) -> np.ndarray:
    """Plucked chords over faint noise, so that scores are neither all 0 nor all 1."""
    rng, time_s = np.random.default_rng(0), np.arange(round(seconds * sample_rate)) / sample_rate
    partials_hz = (110 * 2 ** (rng.integers(0, 30, (batch, 3, 1)) / 12) * np.arange(1, 7)).reshape(batch, -1, 1)
    tones = (np.sin(2 * np.pi * partials_hz * time_s) * 10 / partials_hz).sum(axis=1) * np.exp(-3 * (time_s % 0.7))
    return (tones + rng.normal(0, 1e-3, tones.shape)).astype(np.float32)
