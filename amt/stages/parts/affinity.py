"""How well each note suits each player, as a log chance, before any path through time is sought."""

from collections.abc import Sequence

import numpy as np

from amt.music.timbres import IN_ORCHESTRA, IS_LINE
from amt.stages.parts.evidence import Evidence
from amt.stages.parts.line_up import Player, out_of_range

_UNLIKE = 0.01
_WITHIN_ORCHESTRA = 0.25
_SEAT_DOUBT = 0.02
_ADAPTATION = 0.5
_SHRINKAGE = 0.03


def affinities(evidence: Evidence, players: Sequence[Player]) -> np.ndarray:
    """`[notes, players]`, by timbre, range and seat."""
    pitch = evidence.notes.pitch
    indices = np.array([player.index for player in players])
    scores = np.log(evidence.timbres @ _kinship()[:, indices]) - out_of_range(pitch, [one.timbre for one in players])
    lines = IS_LINE[indices]
    seats = evidence.seats(int(lines.sum()))[:, [one.seat for one in players if one.seat is not None]] + _SEAT_DOUBT
    scores[:, lines] += np.log(seats / seats.max(axis=1, keepdims=True, initial=0))
    for index in set(indices[~lines]):  # the model has no seats for two guitars, say, so the first takes the top
        alike = np.flatnonzero(indices == index)
        heights = np.quantile(
            pitch[evidence.timbres[:, index] >= evidence.timbres[:, index].mean() * 0.99],
            1 - (np.arange(len(alike)) + 0.5) / len(alike),
        )
        distances = np.abs(pitch[:, None] - heights) / 6
        scores[:, alike] -= distances - distances.min(axis=1, keepdims=True)
    return scores


def likeness(evidence: Evidence, chosen: np.ndarray, players: int) -> np.ndarray:
    """`[notes, players]`: how like each player's other notes a note sounds, given a first choice of player for each.

    A real instrument may be far from all that the model has learned, but it is like itself throughout a piece.
    This is a linear discriminant on the voiceprints, without the pull of each note on its own player's mean.
    """
    prints = evidence.voiceprints
    weights = (chosen[:, None] == np.arange(players)) * evidence.weights[:, None]
    totals = weights.sum(axis=0) + 1
    means = (weights.T @ prints + prints.mean(axis=0)) / totals[:, None]
    scatter = (prints - means[chosen]) * np.sqrt(weights.sum(axis=1, keepdims=True))
    covariance = scatter.T @ scatter / totals.sum() + _SHRINKAGE * np.eye(prints.shape[1])
    whitening = np.linalg.cholesky(np.linalg.inv(covariance))
    distances = np.stack([(((prints - mean) @ whitening) ** 2).sum(axis=1) for mean in means], axis=1)
    distances *= (totals / (totals - weights)) ** 2
    return -_ADAPTATION * (distances - distances.min(axis=1, keepdims=True)).clip(max=12) / 2


def _kinship() -> np.ndarray:
    """`[heard, played]`: how far a note that is heard as one instrument speaks for another."""
    return np.where(np.outer(IN_ORCHESTRA, IN_ORCHESTRA), _WITHIN_ORCHESTRA, _UNLIKE) + np.eye(len(IS_LINE))
