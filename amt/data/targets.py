"""What a model's heads should give for some excerpts, side by side in one array."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from torch import Tensor

from amt.errors import AmtError
from amt.inference.scorer import Signature
from amt.models.heads import Head
from amt.music.frames import Frames
from amt.music.performance import TABLES, Performance

_APART_S = 2.0**18  # three days, so that no note of one excerpt reaches another


@dataclass(frozen=True)
class Excerpt:
    """A recording from `start_s` on, played `speed` times as fast and so `semitones` higher."""

    labels: Performance
    start_s: float = 0.0
    speed: float = 1.0
    semitones: int = 0
    rng: np.random.Generator | None = None
    """In training, for targets that are drawn by chance."""


class Targets:
    def __init__(self, heads: Mapping[str, Head], signature: Signature) -> None:
        self.heads = heads
        self.signature = signature
        self.widths = signature.widths
        self.needs = sorted({name for head in heads.values() for name in head.needs})
        if unknown := set(self.needs) - set(TABLES):
            raise AmtError(f"a head needs {unknown.pop()!r}, but labels have only {', '.join(TABLES)}")

    def check(self, name: str, labels: Performance) -> None:
        """Refuse a piece whose labels would teach a head that there is nothing to find."""
        for head in self.heads.values():
            if unknown := [table for table in head.needs if getattr(labels, table) is None]:
                raise AmtError(f"{name}: has no labels of {unknown[0]}, which the head {head.name} needs")

    def of(self, excerpts: Sequence[Excerpt], frame_count: int) -> np.ndarray:
        """`[excerpts, frames, outputs]`. All excerpts are laid on one clock, so that each head is asked only once."""
        frame_s = self.signature.frame_s
        starts_s = _APART_S * np.arange(len(excerpts))
        times_s = (starts_s[:, None] + frame_s * np.arange(frame_count)).ravel()
        labels = self._on_one_clock(excerpts, starts_s.tolist(), frame_count * frame_s)
        drawn = []
        for name, width in self.widths.items():
            target = np.asarray(
                self.heads[name].target(labels, Frames(times_s, frame_s, self.signature.pitches, width))
            )
            if target.shape != (len(times_s), width):
                raise AmtError(f"the head {name}: its target is {target.shape}, not {(len(times_s), width)}")
            drawn.append(target.astype(np.float32, copy=False))
        rows = np.concatenate(drawn, axis=1) if len(drawn) > 1 else drawn[0]
        return rows.reshape(len(excerpts), frame_count, -1)

    def by_name(self, rows: Tensor) -> dict[str, Tensor]:
        """Each head's part of `[..., outputs]`."""
        return dict(zip(self.widths, rows.split(list(self.widths.values()), dim=-1), strict=True))

    def _on_one_clock(self, excerpts: Sequence[Excerpt], starts_s: list[float], length_s: float) -> Performance:
        margin_s = 8 * self.signature.frame_s  # for targets that spread beyond their event
        tables: dict[str, Any] = {}
        for name in self.needs:
            moved = []
            for excerpt, start_s in zip(excerpts, starts_s, strict=True):
                stop_s = excerpt.start_s + length_s * excerpt.speed
                table = getattr(excerpt.labels, name).between(excerpt.start_s - margin_s, stop_s + margin_s)
                moved.append(table.retimed(excerpt.start_s, 1 / excerpt.speed, start_s).transposed(excerpt.semitones))
            tables[name] = TABLES[name].join(moved)
        return Performance(**tables)  # a part's number holds within its own excerpt, so the parts have no names
