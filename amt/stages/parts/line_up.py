"""Who plays in a piece, decided once for all of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from amt.music.notes import Notes
from amt.music.timbres import INDEX, IS_LINE, KINDS, MOST_SEATS, TIMBRES, Timbre, timbre_of
from amt.stages.parts.evidence import Evidence

_DOUBT = 0.02  # no note rules an instrument out by more than this chance
_ALONE = 0.06  # the weight of a note that no other kind of instrument sounds with
_RINGING_S = 0.1  # of a note's end, in which its player may have moved on
_OUT_OF_RANGE = 3.0  # a log chance, for each of the first two semitones
_OUT_OF_ORDER = 0.07  # a log chance, for each semitone by which an instrument is lower than the one below it


class _Need(NamedTuple):
    """What a player must explain in some passage in order to be admitted."""

    each_note: float
    in_all: float


_SINGER = _Need(0.13, 3.0)
_OTHER_LINE = _Need(0.15, 5.0)
_CHORDS = _Need(0.5, 6.0)  # a piano's soft notes pass for a guitar's
_ONE_MORE_SEAT = _Need(0.22, 3.0)
_FOR_LEFT_OVERS = _Need(0.25, 2.0)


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


def heard_line_up(evidence: Evidence, more_seats: int = 0) -> list[Player]:
    """Those who play lines, from the highest down, and then the others."""
    kinds = _kinds(evidence)
    of_lines = kinds[(kinds & IS_LINE).any(axis=1)]
    named = _named_seats(evidence, of_lines, more_seats)
    lines = [Player(TIMBRES[index].program, seat) for seat, index in enumerate(named)]
    chords = np.flatnonzero(kinds.any(axis=0) & ~IS_LINE)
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


def lacks_a_player(evidence: Evidence, played: Notes) -> bool:
    """Whether, in some passage, too many of the notes are not among those played."""
    left_over = ~evidence.notes.among(played)
    return bool(_best_passage(evidence, left_over[:, None] - _FOR_LEFT_OVERS.each_note)[0] > _FOR_LEFT_OVERS.in_all)


def out_of_range(pitch: np.ndarray, timbres: Sequence[Timbre]) -> np.ndarray:
    """`[notes, timbres]`: what it costs, as a log chance, that an instrument does not have the note."""
    lowest, highest = np.array([(timbre.lowest, timbre.highest) for timbre in timbres]).T
    return _OUT_OF_RANGE * np.maximum(lowest - pitch[:, None], pitch[:, None] - highest).clip(0, 2)


def _kinds(evidence: Evidence) -> np.ndarray:
    """The rows of `KINDS` that play: the one that is heard most, and those that would be missed too much.

    A kind is missed mostly where others sound with it, since one player may well sound like two by turns.
    """
    chances = evidence.timbres @ KINDS.T
    company = (_during(evidence.notes, 1 - chances) - (1 - chances)).clip(_ALONE, 1)
    each_note, in_all = np.array([_need(kind) for kind in KINDS]).T
    main = int((evidence.weights @ chances).argmax())
    others = [kind for kind in range(len(KINDS)) if kind != main]
    while others:
        explained = chances[:, [main, *others]].sum(axis=1, keepdims=True) + _DOUBT
        gains = np.log(explained / (explained - chances[:, others]))
        missed = _best_passage(evidence, company[:, others] * gains - each_note[others]) / in_all[others]
        if missed.min() > 1:
            break
        others.pop(int(missed.argmin()))
    return KINDS[[main, *others]]


def _need(kind: np.ndarray) -> _Need:
    if kind[INDEX["voice"]]:
        return _SINGER
    return _OTHER_LINE if kind[IS_LINE].any() else _CHORDS


def _named_seats(evidence: Evidence, kinds: np.ndarray, more_seats: int) -> np.ndarray:
    """The timbre of each seat. Each of these kinds of line has one at least."""
    if not len(kinds):
        return np.zeros(0, dtype=int)
    seats = max(_line_count(evidence), len(kinds)) + more_seats
    fits = np.where(kinds[:, None], _fits(evidence, seats), -np.inf)
    spare = np.broadcast_to(fits.max(axis=0), (seats - len(kinds), *fits.shape[1:]))
    candidates = np.concatenate([fits, spare])
    order = _best_order(candidates.max(axis=2).T)
    return candidates[order, np.arange(seats)].argmax(axis=1)


def _line_count(evidence: Evidence) -> int:
    """The most players that the model hears where as many notes do sound together."""
    counts = np.arange(1, MOST_SEATS + 1)
    heard = 1 - evidence.lines.cumsum(axis=1)[:, :-1]
    together = _during(evidence.notes, evidence.is_line * (1 - evidence.stray) > 0.5)[:, None] >= counts
    missed = _best_passage(evidence, evidence.is_line[:, None] * (heard * together - _ONE_MORE_SEAT.each_note))
    return int(counts[missed > _ONE_MORE_SEAT.in_all].max(initial=1))


def _during(notes: Notes, values: np.ndarray) -> np.ndarray:
    """For each note, the sum of `values` over the notes that sound in its middle, itself included."""
    middle_s = (notes.onset_s + notes.offset_s) / 2
    end_s = np.maximum(notes.offset_s - _RINGING_S, middle_s)
    by_end = end_s.argsort()
    begun = np.cumulative_sum(values, axis=0, include_initial=True)
    ended = np.cumulative_sum(values[by_end], axis=0, include_initial=True)
    return begun[notes.onset_s.searchsorted(middle_s, "right")] - ended[end_s[by_end].searchsorted(middle_s)]


def _best_passage(evidence: Evidence, gains: np.ndarray) -> np.ndarray:
    """For each column of `[notes, columns]`, the highest weighted sum over any run of notes.

    A sum over the whole piece would miss a player who joins late, and would let a long piece's mistakes add up.
    """
    sums = np.cumsum(evidence.weights[:, None] * gains, axis=0)
    return (sums - np.minimum.accumulate(sums).clip(max=0)).max(axis=0)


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
