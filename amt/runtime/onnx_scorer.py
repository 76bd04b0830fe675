"""Running an exported model on ONNX Runtime. This never imports torch."""

import json
import os
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import onnxruntime

from amt.decoding import Decoding
from amt.errors import AmtError
from amt.inference.scorer import Signature
from amt.runtime.model_format import FORMAT_VERSION, check_version, learned_by

# For a program that imported ONNX Runtime before `amt` could set ORT_DISABLE_TELEMETRY: no events about our sessions.
onnxruntime.disable_telemetry_events()


def metadata(signature: Signature, decoding: Decoding, learned: frozenset[str] | None) -> dict[str, str]:
    """The file's metadata, each value as JSON."""
    values = {
        "format_version": FORMAT_VERSION,
        **asdict(signature),
        "frame_rate": 1 / signature.frame_s,
        "decoding": decoding.to_dict(),
        "learned": None if learned is None else sorted(learned),
    }
    return {key: json.dumps(value) for key, value in values.items()}


def _threads() -> int:
    """ONNX Runtime takes every core of the machine (0), even those that this process was told not to use."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 0
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return int(asked) if asked.isdecimal() else allowed if allowed != os.cpu_count() else 0


class OnnxScorer:
    chunk_s = 30.0

    def __init__(self, path: Path, device: str = "cpu") -> None:
        kind, _, index = device.partition(":")
        provider = {"auto": "CPU", "cpu": "CPU", "cuda": "CUDA"}.get(kind, "") + "ExecutionProvider"
        if provider not in onnxruntime.get_available_providers():
            raise AmtError(f"{path}: ONNX Runtime cannot use the device {device!r} here; use cpu, or a .pt file")
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        options.enable_mem_pattern = False  # a plan for each input length costs more memory than it saves time
        options.intra_op_num_threads = _threads()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # idle threads would slow decoding
        try:
            # From bytes, so that the model cannot name other files to load.
            providers = [(provider, {"device_id": index or "0"} if kind == "cuda" else {})]
            self._session = onnxruntime.InferenceSession(
                path.read_bytes(), options, providers=providers, enable_fallback=False
            )
        except Exception as error:  # ONNX Runtime's exceptions have no common base
            raise AmtError(f"{path}: is cut off, damaged or not an ONNX model") from error
        stored = self._session.get_modelmeta().custom_metadata_map
        version = stored.get("format_version", "")
        check_version(path, int(version) if version.isdecimal() else None)
        try:
            values = {field: json.loads(stored[field]) for field in Signature.__dataclass_fields__}
            self.signature = replace(Signature(**values), heads=tuple(values["heads"]))
            self.decoding = Decoding.from_dict(json.loads(stored["decoding"]))
            self.learned = learned_by(path, json.loads(stored.get("learned", "null")))
        except (KeyError, TypeError, ValueError, AmtError) as error:
            raise AmtError(f"{path}: its metadata is damaged ({type(error).__name__}: {error})") from error

    def batch(self, samples: np.ndarray) -> np.ndarray:
        """`[batch, samples]` to `[batch, frames, heads, pitches]`."""
        return self._session.run(None, {"samples": samples})[0]

    def __call__(self, samples: np.ndarray) -> np.ndarray:
        return self.batch(samples[None])[0]
