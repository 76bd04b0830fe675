"""One seed, one clip: composed, performed and rendered."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from amt.errors import AmtError
from amt.music.performance import Performance
from amt.synthesis import SAMPLE_RATE
from amt.synthesis.chance import Rng, pick_weighted
from amt.synthesis.composing.styles import STYLES
from amt.synthesis.performing.casting import Sources
from amt.synthesis.performing.labels import labels
from amt.synthesis.performing.take import Take, perform
from amt.synthesis.rendering.mix import render

Seed = tuple[int, ...]

# Each of these has random numbers of its own, so that a change to one leaves the others as they were.
_STREAMS = ("style", "notes", "sound", "playing")


@dataclass(frozen=True, eq=False)
class Studio:
    styles: Mapping[str, float]
    """The weights by which styles are drawn."""
    duration_s: float
    expression: float = 1.0
    """From 0 to 1. It scales all that blurs a note."""
    scores: Sequence[Performance] = ()
    sources: Sources = field(default_factory=Sources)
    room: bool = False

    def __post_init__(self) -> None:
        if set(self.styles) - set(STYLES) or sum(self.styles.values()) <= 0:
            raise AmtError(f"data.styles needs weights for some of {', '.join(STYLES)}, not {dict(self.styles)}")

    def style(self, seed: Seed) -> str:
        return pick_weighted(_stream(seed, "style"), self.styles)

    @lru_cache(maxsize=8)  # noqa: B019
    def take(self, seed: Seed) -> Take:
        """The last few are kept, since a clip's labels and its audio are asked for one after the other."""
        rng = _stream(seed, "notes")
        composition = STYLES[self.style(seed)](rng, self.duration_s, self.scores)
        return perform(rng, _stream(seed, "playing"), composition, self.duration_s, self.expression, self.sources)

    def labels(self, seed: Seed) -> Performance:
        return labels(self.take(seed))

    def audio(self, seed: Seed) -> tuple[np.ndarray, int]:
        return render(_stream(seed, "sound"), self.take(seed), self.expression, self.room), SAMPLE_RATE


def _stream(seed: Seed, name: str) -> Rng:
    return np.random.default_rng([*seed, _STREAMS.index(name)])
