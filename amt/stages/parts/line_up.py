"""Who plays in a piece, decided once for all of it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from amt.music.timbres import IS_LINE, TIMBRES, Timbre, timbre_of
from amt.stages.parts.evidence import Evidence

_DOUBT = 0.02  # no note rules an instrument out by more than this chance
_LEAST_SHARE = 0.12
_ENOUGH_WEIGHT = 60.0
_OUT_OF_RANGE = 3.0
_OUT_OF_ORDER = 0.03


@dataclass(frozen=True)
class Player:
    program: int
    seat: int | None = None
    """Among those who play lines, from 0 for the highest."""

    @property
    def index(self) -> int:
        """In `TIMBRES`."""
        return int(timbre_of(np.array(self.program)))

    @property
    def timbre(self) -> Timbre:
        return TIMBRES[self.index]


def heard_line_up(evidence: Evidence) -> list[Player]:
    """Those who play lines, from the highest down, and then the others."""
    chords, has_lines = _kinds(evidence)
    count = _line_count(evidence) if has_lines else 0
    named = np.where(IS_LINE, _fits(evidence, count), -np.inf).argmax(axis=1)
    lines = [Player(TIMBRES[index].program, seat) for seat, index in enumerate(named)]
    return [*lines, *(Player(TIMBRES[index].program) for index in chords)]


def told_line_up(evidence: Evidence, programs: Sequence[int]) -> list[Player]:
    """In the order given. Of two on one instrument, the first has the higher seat."""
    indices = timbre_of(np.array(programs))
    lines = np.flatnonzero(IS_LINE[indices])
    middles = np.array([(TIMBRES[index].lowest + TIMBRES[index].highest) / 2 for index in indices[lines]])
    usual = _OUT_OF_ORDER * np.outer(-np.arange(len(lines)), middles)
    order = lines[_best_order(_fits(evidence, len(lines))[:, indices[lines]] + usual)]
    for index in set(indices[lines]):
        alike = indices[order] == index
        order[alike] = np.sort(order[alike])
    seats = {int(player): seat for seat, player in enumerate(order)}
    return [Player(program, seats.get(player)) for player, program in enumerate(programs)]


def out_of_range(pitch: np.ndarray, timbres: Sequence[Timbre]) -> np.ndarray:
    """`[notes, timbres]`: what it costs, as a log chance, that an instrument does not have the note."""
    lowest, highest = np.array([(timbre.lowest, timbre.highest) for timbre in timbres]).T
    return _OUT_OF_RANGE * np.maximum(lowest - pitch[:, None], pitch[:, None] - highest).clip(0, 2)


def _kinds(evidence: Evidence) -> tuple[list[int], bool]:
    """Which instruments play chords, and whether any plays a line.

    The kind that is missed least is left out, again and again, until all that remain would be missed too much.
    """
    chords = np.flatnonzero(~IS_LINE)
    chances = np.column_stack([evidence.timbres[:, chords], evidence.is_line])
    weights = evidence.weights
    kept = list(range(chances.shape[1]))
    while len(kept) > 1:
        explained = chances[:, kept].sum(axis=1, keepdims=True) + _DOUBT
        missed = weights @ np.log(explained / (explained - chances[:, kept]))
        if missed.min() > min(_LEAST_SHARE * weights.sum(), _ENOUGH_WEIGHT):
            break
        kept.pop(int(missed.argmin()))
    return [int(chords[kind]) for kind in kept if kind < len(chords)], len(chords) in kept


def _line_count(evidence: Evidence) -> int:
    weights = evidence.weights * evidence.is_line
    at_least = (weights @ evidence.lines / weights.sum())[::-1].cumsum()[::-1]
    return max(int((at_least[1:] > 0.35).sum()), 1)


def _fits(evidence: Evidence, players: int) -> np.ndarray:
    """`[seats, timbres]`: the mean log chance of each instrument, over the notes of each seat."""
    weights = evidence.seats(players) * (evidence.weights * evidence.is_line)[:, None] + 1e-9
    chances = np.log(evidence.timbres + _DOUBT) - out_of_range(evidence.notes.pitch, TIMBRES)
    return weights.T @ chances / weights.sum(axis=0)[:, None]


def _best_order(fits: np.ndarray) -> np.ndarray:
    """A column for each row of a square matrix, by swapping pairs while that raises their sum."""
    order = np.arange(len(fits))
    while len(order):
        own = fits[np.arange(len(order)), order]
        gains = fits[:, order] + fits[:, order].T - own - own[:, None]
        if gains.max() < 1e-9:
            break
        pair = np.array(np.unravel_index(gains.argmax(), gains.shape))
        order[pair] = order[pair[::-1]]
    return order
