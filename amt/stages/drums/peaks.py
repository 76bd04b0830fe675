"""From the network's scores for each frame to possible hits."""

import numpy as np

from amt.decoding.signals import apex
from amt.decoding.windows import Window
from amt.music.events import DRUMS, Hits
from amt.music.table import Column, Table
from amt.stages.drums.repeats import around, support

OTHER_KEYS = {"snare": (37,), "hi-hat": (46,), "tom": (43, 41, 45), "cymbal": (51, 53, 59)}
"""The side stick, the open hi-hat, the low toms and the ride. Each is told from the rest of its kind."""

USUAL_KEYS = np.array([keys[0] for keys in DRUMS.values()])
_VARIANT_KEYS = np.array([OTHER_KEYS.get(kind, keys)[0] for kind, keys in DRUMS.items()])
_LEAST_VARIANT = np.array([0.35 if kind == "hi-hat" else 0.5 for kind in DRUMS])  # most hi-hats in training are closed
_APART_FRAMES = 1  # a peak is the highest frame within so many; a flam's strokes are two or three apart


class Peaks(Table):
    """Possible hits, each with its chance of being one, and the network's other scores there."""

    time_s = Column()
    kind = Column(whole=True)
    score = Column()
    support = Column()
    """What its repeats added to the log odds of the score."""
    force = Column()
    variant = Column()
    kit = Column()

    def hits(self) -> Hits:
        keys = np.where(self.variant > _LEAST_VARIANT[self.kind], _VARIANT_KEYS[self.kind], USUAL_KEYS[self.kind])
        return Hits.from_columns(self.time_s, keys, np.rint(127 * self.force).clip(1, 127))


def peaks_in(window: Window, frame_s: float, threshold: float) -> Peaks:
    """Those among the kept frames of a window of scores."""
    scores = window.data[window.keep]
    added = support(window.data["hit"], window.keep)
    odds = scores["hit"] * np.exp(added)
    chances = odds / (odds + 1 - scores["hit"])
    near = around(window.data["hit"], _APART_FRAMES)[window.keep]
    frame, kind = np.nonzero((near.argmax(axis=2) == _APART_FRAMES) & (chances > threshold))
    between = apex(*near[frame, kind, _APART_FRAMES - 1 : _APART_FRAMES + 2].T)
    return Peaks.from_columns(
        time_s=(window.first_frame + window.keep.start + frame + between) * frame_s,
        kind=kind,
        score=chances[frame, kind],
        support=added[frame, kind],
        force=scores["force"][frame, kind],
        variant=scores["variant"][frame, kind],
        kit=scores["kit"][frame, 0],
    )
