"""Polyphonic music transcription: `amt.load().transcribe("take.wav").save("take.mid")`."""

import importlib
import os
from typing import TYPE_CHECKING, Any

from amt.errors import AmtError, AmtWarning

if TYPE_CHECKING:
    from amt.decoding.notes import Event
    from amt.evaluation.direct import score
    from amt.formats import read_notes, read_performance, save_performance
    from amt.inference.options import Options
    from amt.inference.result import Result
    from amt.inference.stream import Stream
    from amt.inference.transcriber import Transcriber
    from amt.music.notes import Note, Notes
    from amt.music.performance import Performance
    from amt.notating import notate
    from amt.notebook import load_data
    from amt.runtime.loading import load

__version__ = "0.5.0"
__all__ = [
    "AmtError",
    "AmtWarning",
    "Event",
    "Note",
    "Notes",
    "Options",
    "Performance",
    "Result",
    "Stream",
    "Transcriber",
    "load",
    "load_data",
    "notate",
    "read_notes",
    "read_performance",
    "save_performance",
    "score",
]

# Importing ONNX Runtime writes a device ID and queues telemetry unless this is set. It is set here, and not where we
# import ONNX Runtime, because a program may import it itself between `import amt` and `amt.load()`.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

# Imported on first use, so that `import amt` costs nothing.
_HOMES = {
    "Event": "decoding.notes",
    "Note": "music.notes",
    "Notes": "music.notes",
    "Options": "inference.options",
    "Performance": "music.performance",
    "Result": "inference.result",
    "Stream": "inference.stream",
    "Transcriber": "inference.transcriber",
    "load": "runtime.loading",
    "load_data": "notebook",
    "notate": "notating",
    "read_notes": "formats",
    "read_performance": "formats",
    "save_performance": "formats",
    "score": "evaluation.direct",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'amt' has no attribute {name!r}")
    return getattr(importlib.import_module(f"amt.{_HOMES[name]}"), name)
