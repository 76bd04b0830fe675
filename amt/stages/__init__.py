"""What listens to a recording after the note model. Nothing here imports torch.

A stage is built from the scorer of its own small network, and called as `stage(performance, tape, options)`. It gives a
fuller performance, and its name is that of its training task and of what it finds.
"""

import pkgutil

from amt.inference.scorer import Scorer
from amt.inference.transcriber import Stage

_CLASSES = {
    "drums": "amt.stages.drums:DrumStage",
    "parts": "amt.stages.parts:PartStage",
    "beats": "amt.stages.beats:BeatStage",
}


def build_stage(task: str, scorer: Scorer) -> Stage:
    """Its module is imported only now, so a transcription pays only for the stages that it runs."""
    return pkgutil.resolve_name(_CLASSES[task])(scorer)
