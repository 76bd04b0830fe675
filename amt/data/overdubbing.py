"""New bands from cached clips, which costs far less than rendering them."""

from bisect import bisect, insort
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter

import numpy as np
import torch

from amt.data.cache import Cache
from amt.data.mixture import Mixture
from amt.data.pieces import Piece
from amt.music.events import Hits
from amt.music.performance import Performance
from amt.synthesis.chance import Rng, pick

_DRUMMERS_STYLE = "drums"
_ALONE_SHARE = 0.27  # of the drummers' clips that are drawn; the rest give their turn to another style
_DRUMMED_SHARE = 0.75  # of the clips that have no drums
_DRUMS_DB = (-25.0, -9.0, 4.0)  # the least, the usual and the most, beside all the rest
_NEAR_TEMPOS = 20  # drummers on each side of the nearest in tempo
_LAYERED_SHARE = 0.3  # of the other styles' clips
_LAYER_DB = (-12.0, 0.0)


@dataclass(frozen=True)
class _Clip:
    """The little of its labels that is needed, since reading them all for each excerpt would hold up a GPU."""

    piece: Piece
    hits: Hits
    beats_s: np.ndarray

    @classmethod
    def of(cls, piece: Piece, labels: Performance) -> _Clip:
        return cls(piece, labels.drums or Hits(), labels.beats.time_s.copy() if labels.beats else np.zeros(0))

    @cached_property
    def beat_s(self) -> float:
        """0 if it has no tempo."""
        return float(np.diff(self.beats_s).mean()) if len(self.beats_s) > 1 else 0.0

    @cached_property
    def has_a_kit(self) -> bool:
        return bool((self.hits.kind >= 0).any())


class Overdubbing(Mixture):
    """Plays a drummer's clip over a generated clip that has no drums, and at times adds a second such clip.

    The drummer has nearly the clip's tempo and is put on its beat, since what makes a kick hard to hear is the bass
    note that falls with it. The labels are the drums alone. Recordings are left as they are.
    """

    def __init__(self, sources: Sequence[tuple[Sequence[Piece], float]], cache: Cache) -> None:
        super().__init__(sources, cache)
        self._generated = [piece for piece in self.pieces if piece.generated and not piece.variation]
        self._drummers: list[_Clip] = []
        """From the fastest."""
        self._others: list[_Clip] = []

    def draw(self, rng: Rng, count: int, clips_in_play: int | None = None) -> list[Piece]:
        """What `recording` then makes of these uses only the clips in play, too."""
        self._bring_into_play(self._generated[:clips_in_play])
        return super().draw(rng, count, clips_in_play)

    def recording(self, piece: Piece, rng: Rng) -> tuple[np.ndarray, Performance]:
        if not (piece.generated and self._drummers and self._others):
            return super().recording(piece, rng)
        alone = piece.group == _DRUMMERS_STYLE and rng.random() < _ALONE_SHARE
        clip = pick(rng, self._drummers if alone else self._others)
        samples = self.cache.samples(clip.piece)
        if not alone and rng.random() < _LAYERED_SHARE and not (layer := pick(rng, self._others)).has_a_kit:
            samples = _added(samples, self.cache.samples(layer.piece), 0, rng.uniform(*_LAYER_DB))
        if alone or clip.has_a_kit or rng.random() > _DRUMMED_SHARE:
            return samples, Performance(drums=clip.hits)
        return self._drummed(samples, clip, rng)

    def _bring_into_play(self, pieces: Sequence[Piece]) -> None:
        if len(pieces) < len(self._drummers) + len(self._others):  # an earlier step is asked for again
            self._drummers.clear()
            self._others.clear()
        for piece in pieces[len(self._drummers) + len(self._others) :]:
            clip = _Clip.of(piece, self.cache.labels(piece))
            if piece.group == _DRUMMERS_STYLE:
                insort(self._drummers, clip, key=attrgetter("beat_s"))
            else:
                self._others.append(clip)

    def _drummed(self, samples: np.ndarray, band: _Clip, rng: Rng) -> tuple[np.ndarray, Performance]:
        nearest = bisect(self._drummers, band.beat_s or pick(rng, self._drummers).beat_s, key=attrgetter("beat_s"))
        drummer = pick(rng, self._drummers[max(nearest - _NEAR_TEMPOS, 0) : nearest + _NEAR_TEMPOS])
        delay_s = _delay_s(drummer, band)
        rate = self.cache.sample_rate
        hits = drummer.hits.between(-delay_s, len(samples) / rate - delay_s).retimed(-delay_s)
        mixed = _added(samples, self.cache.samples(drummer.piece), round(delay_s * rate), rng.triangular(*_DRUMS_DB))
        return mixed, Performance(drums=hits)


def _delay_s(drummer: _Clip, band: _Clip) -> float:
    """What puts one of the drummer's beats on the band's middle one, from which they drift apart least."""
    if not (drummer.beat_s and band.beat_s):
        return 0.0
    delays_s = band.beats_s[len(band.beats_s) // 2] - drummer.beats_s
    return float(delays_s[np.abs(delays_s).argmin()])


def _added(samples: np.ndarray, other: np.ndarray, delay: int, level_db: float) -> np.ndarray:
    """By torch, since numpy takes ten times as long over the cache's half-precision samples."""
    mixed = torch.tensor(samples).float()
    added = torch.tensor(other[max(-delay, 0) :]).float()[: max(len(samples) - max(delay, 0), 0)]
    gain = 10 ** (level_db / 20) * mixed.norm() / (added.norm() + 1e-6)
    mixed[max(delay, 0) :][: len(added)] += gain * added
    return mixed.half().numpy()
