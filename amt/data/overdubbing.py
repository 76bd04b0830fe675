"""New bands from cached clips, which costs far less than rendering them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from amt.data.cache import Cache
from amt.data.mixture import Mixture
from amt.data.pieces import Piece
from amt.music.events import Hits
from amt.music.performance import Performance
from amt.synthesis.chance import pick

_DRUMMERS_STYLE = "drums"
_ALONE_SHARE = 0.27  # of the drummers' clips that are drawn; the rest give their turn to another style
_DRUMMED_SHARE = 0.75  # of the clips that have no drums
_DRUMS_DB = (-25.0, -9.0, 4.0)  # the least, the usual and the most, beside all the rest
_NEAR_TEMPOS = 24  # drum clips on each side of the nearest in tempo
_LAYERED_SHARE = 0.3  # of the other styles' clips
_LAYER_DB = (-12.0, 0.0)


class Overdubbing(Mixture):
    """Plays a drummer's clip over a generated clip that has no drums, and at times adds a second such clip.

    The drummer has nearly the clip's tempo and is put on its beat, since what makes a kick hard to hear is the bass
    note that falls with it. Only the labels of the drums are kept true. Recordings are left as they are.
    """

    def __init__(self, sources: Sequence[tuple[Sequence[Piece], float]], cache: Cache) -> None:
        super().__init__(sources, cache)
        clips = [piece for piece in self.pieces if piece.generated and not piece.variation]
        self._others = [piece for piece in clips if piece.group != _DRUMMERS_STYLE]
        drummers = {piece.audio_key: piece for piece in clips if piece.group == _DRUMMERS_STYLE}
        beats_s = {key: _beat_s(cache.labels(piece)) for key, piece in drummers.items()}
        in_order = sorted((beat_s, key) for key, beat_s in beats_s.items() if beat_s)
        self._drummers = [drummers[key] for _, key in in_order]
        self._beats_s = np.array([beat_s for beat_s, _ in in_order])

    def recording(self, piece: Piece, rng: np.random.Generator) -> tuple[np.ndarray, Performance]:
        if not (piece.generated and self._drummers and self._others):
            return super().recording(piece, rng)
        if piece.group == _DRUMMERS_STYLE and rng.random() < _ALONE_SHARE:
            return super().recording(piece, rng)
        samples, labels = super().recording(pick(rng, self._others), rng)
        if rng.random() < _LAYERED_SHARE:
            samples = self._layered(samples, rng)
        if _has_a_kit(labels) or rng.random() > _DRUMMED_SHARE:
            return samples, labels
        return self._drummed(samples, labels, rng)

    def _layered(self, samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        other = pick(rng, self._others)
        if _has_a_kit(self.cache.labels(other)):
            return samples
        return _added(samples, self.cache.samples(other), 0, rng.uniform(*_LAYER_DB))

    def _drummed(
        self, samples: np.ndarray, labels: Performance, rng: np.random.Generator
    ) -> tuple[np.ndarray, Performance]:
        beat_s = _beat_s(labels) or rng.choice(self._beats_s)
        nearest = self._beats_s.searchsorted(beat_s)
        near = self._drummers[max(nearest - _NEAR_TEMPOS, 0) : nearest + _NEAR_TEMPOS]
        drummer = pick(rng, near)
        drummers_labels = self.cache.labels(drummer)
        delay_s = _delay_s(drummers_labels, labels)
        delay = round(delay_s * self.cache.sample_rate)
        assert drummers_labels.drums is not None
        hits = drummers_labels.drums.between(-delay_s, len(samples) / self.cache.sample_rate - delay_s)
        mixed = _added(samples, self.cache.samples(drummer), delay, rng.triangular(*_DRUMS_DB))
        return mixed, replace(labels, drums=Hits.join([labels.drums or Hits(), hits.retimed(-delay_s)]))


def _has_a_kit(labels: Performance) -> bool:
    return labels.drums is not None and bool((labels.drums.kind >= 0).any())


def _beat_s(labels: Performance) -> float | None:
    beats = labels.beats
    if beats is None or len(beats) < 2:
        return None
    return float(beats.time_s[-1] - beats.time_s[0]) / (len(beats) - 1)


def _delay_s(drummer: Performance, band: Performance) -> float:
    """What puts one of the drummer's beats on the band's middle one, from which they drift apart least."""
    if not (drummer.beats and band.beats):
        return 0.0
    delays_s = band.beats.time_s[len(band.beats) // 2] - drummer.beats.time_s
    return float(delays_s[np.abs(delays_s).argmin()])


def _added(samples: np.ndarray, other: np.ndarray, delay: int, level_db: float) -> np.ndarray:
    """By torch, since numpy takes ten times as long over the cache's half-precision samples."""
    mixed = torch.tensor(samples).float()
    added = torch.tensor(other[max(-delay, 0) :]).float()[: max(len(samples) - max(delay, 0), 0)]
    gain = 10 ** (level_db / 20) * mixed.norm() / (added.norm() + 1e-6)
    mixed[max(delay, 0) :][: len(added)] += gain * added
    return mixed.half().numpy()
