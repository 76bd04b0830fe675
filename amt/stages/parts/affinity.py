"""How well each note suits each player, as a log chance, before any path through time is sought."""

from collections.abc import Sequence

import numpy as np

from amt.music.timbres import IN_ORCHESTRA, IS_LINE
from amt.stages.parts.evidence import Evidence
from amt.stages.parts.line_up import Player, out_of_range

# How far a note that is heard as one instrument speaks for another, where it speaks for its own by 1.
_UNLIKE = 0.01
_WITHIN_ORCHESTRA = 0.25
_SEAT_DOUBT = 0.02
_SEMITONES_PER_COST = 6  # from the usual height of a player who shares an instrument for chords
_ADAPTATION = 0.5  # the weight of the voiceprints
_FURTHEST = 12  # of their squared distances that counts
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
        chances = evidence.timbres[:, index]
        from_the_top = (np.arange(len(alike)) + 0.5) / len(alike)
        heights = np.quantile(pitch[chances >= np.median(chances)], 1 - from_the_top)
        distances = np.abs(pitch[:, None] - heights) / _SEMITONES_PER_COST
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
    return -_ADAPTATION * (distances - distances.min(axis=1, keepdims=True)).clip(max=_FURTHEST) / 2


def _kinship() -> np.ndarray:
    """`[heard, played]`."""
    return np.where(np.outer(IN_ORCHESTRA, IN_ORCHESTRA), _WITHIN_ORCHESTRA, _UNLIKE) + np.eye(len(IS_LINE))
