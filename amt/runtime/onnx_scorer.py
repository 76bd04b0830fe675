"""Running an exported model on ONNX Runtime. This never imports torch, unless a user's head brings a decoder."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from amt.decoding import Decoding
from amt.errors import AmtError
from amt.inference.scorer import HeadDecoder, Signature
from amt.runtime import migrations

# For a program that imported ONNX Runtime before `amt` could set ORT_DISABLE_TELEMETRY: no events about our sessions.
onnxruntime.disable_telemetry_events()

INPUT_NAMES = ("samples", "notes")


def metadata(
    task: str, signature: Signature, decoding: Decoding, learned: frozenset[str] | None, decoded_heads: list[str]
) -> dict[str, str]:
    """The file's metadata, each value as JSON. `decoded_heads` are those that bring a decoder of their own."""
    values = {
        "format_version": migrations.FORMAT_VERSION,
        "task": task,
        **asdict(signature),
        "frame_rate": 1 / signature.frame_s,
        "decoding": decoding.to_dict(),
        "decoded_heads": decoded_heads,
        "learned": None if learned is None else sorted(learned),
    }
    return {key: json.dumps(value) for key, value in values.items()}


class OnnxScorer:
    chunk_s = 30.0

    def __init__(self, path: Path, device: str = "cpu") -> None:
        self._session = _open(path, device)
        try:
            about = migrations.model_contents(path, _parsed(self._session.get_modelmeta().custom_metadata_map))
            about["heads"] = tuple(about["heads"])
            self.signature = Signature(**{field.name: about[field.name] for field in fields(Signature)})
            self.task = about.get("task", "notes")
            self.decoding = Decoding.from_dict(about["decoding"])
            self.learned = None if about["learned"] is None else frozenset(about["learned"])
            self.head_decoders: Mapping[str, HeadDecoder] = {
                name: _head_decoder(path, name) for name in about["decoded_heads"]
            }
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise AmtError(f"{path}: its metadata is damaged ({type(error).__name__}: {error})") from error

    def batch(self, *inputs: np.ndarray) -> list[np.ndarray]:
        """The inputs of `amt.models.base.Scores` to its outputs."""
        return self._session.run(None, dict(zip(INPUT_NAMES, inputs, strict=False)))

    def __call__(self, samples: np.ndarray, notes: np.ndarray | None = None) -> np.ndarray:
        outputs = self.batch(*(given[None] for given in (samples, notes) if given is not None))
        return self.signature.named([output[0] for output in outputs])


def _open(path: Path, device: str) -> Any:
    kind, _, index = device.partition(":")
    provider = {"auto": "CPU", "cpu": "CPU", "cuda": "CUDA"}.get(kind, "") + "ExecutionProvider"
    if provider not in onnxruntime.get_available_providers():
        raise AmtError(f"{path}: ONNX Runtime cannot use the device {device!r} here; use cpu, or a .pt file")
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.enable_mem_pattern = False  # a plan for each input length costs more memory than it saves time
    options.intra_op_num_threads = _threads()
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # idle threads would slow decoding
    providers = [(provider, {"device_id": index or "0"} if kind == "cuda" else {})]
    try:
        # From bytes, so that the model cannot name other files to load.
        return onnxruntime.InferenceSession(path.read_bytes(), options, providers=providers, enable_fallback=False)
    except Exception as error:  # ONNX Runtime's exceptions have no common base
        raise AmtError(f"{path}: is cut off, damaged or not an ONNX model") from error


def _threads() -> int:
    """ONNX Runtime takes every core of the machine (0), even those that this process was told not to use."""
    asked = os.environ.get("OMP_NUM_THREADS", "")
    if asked.isdecimal():
        return int(asked)
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 0
    return 0 if allowed == os.cpu_count() else allowed


def _parsed(stored: Mapping[str, str]) -> dict[str, Any]:
    """Other tools add entries of their own, which need not be JSON."""
    values = {}
    for key, text in stored.items():
        with suppress(ValueError):
            values[key] = json.loads(text)
    return values


def _head_decoder(path: Path, name: str) -> HeadDecoder:
    from amt.runtime import registry

    try:
        return registry.lookup("heads", name)(name).decode
    except AmtError as error:
        raise AmtError(f"{path}: {error}") from error
