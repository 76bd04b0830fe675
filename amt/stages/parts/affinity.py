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


def _kinship() -> np.ndarray:
    """`[heard, played]`."""
    return np.where(np.outer(IN_ORCHESTRA, IN_ORCHESTRA), _WITHIN_ORCHESTRA, _UNLIKE) + np.eye(len(IS_LINE))
