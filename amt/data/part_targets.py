"""What the parts model is given and should answer for some excerpts: a row for each note, and not for each frame."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from amt.data.mishearing import misheard
from amt.data.targets import Excerpt, Targets
from amt.inference.scorer import Signature
from amt.music.notes import Notes
from amt.music.timbres import ALL_SEATS, INDEX, IS_LINE, MOST_SEATS, STRAY, first_seat, timbre_of
from amt.stages.parts.hearing import MOST_NOTES
from amt.synthesis.composing.voicing import notes_at_a_time

_AROUND_S = 10.0  # the players of so much music before and after an excerpt count as its ensemble
_MOST_IN_A_LINE = 1.35  # notes at a time, on average. A part with more has several players
_RESTING_SHARE = 0.25  # of the ensembles get a player who is silent throughout


class PartTargets(Targets):
    """Rows of pitch 0 fill each excerpt up. `seat_known` marks the seats that count, and a `player` of 0 is not one."""

    def __init__(self, signature: Signature) -> None:
        super().__init__({}, signature)
        self.widths = {
            "notes": 3,
            "instrument": STRAY + 1,
            "lines": MOST_SEATS + 1,
            "seat": ALL_SEATS,
            "seat_known": ALL_SEATS,
            "player": 1,
        }

    def of(self, excerpts: Sequence[Excerpt], frame_count: int) -> np.ndarray:
        rows = np.zeros((len(excerpts), MOST_NOTES, sum(self.widths.values())), dtype=np.float32)
        for into, excerpt in zip(rows, excerpts, strict=True):
            own = self._rows(excerpt, frame_count * self.signature.frame_s)
            into[: len(own)] = own
        return rows

    def _rows(self, excerpt: Excerpt, length_s: float) -> np.ndarray:
        rng = excerpt.rng or np.random.default_rng(0)
        around = excerpt.labels.notes.between(excerpt.start_s - _AROUND_S, excerpt.start_s + length_s + _AROUND_S)
        around = around.retimed(excerpt.start_s, 1 / excerpt.speed).transposed(excerpt.semitones)
        true = around.between(0, length_s)
        if not true:
            return np.zeros((0, sum(self.widths.values())))
        ensemble = _Ensemble.of(rng, around)
        notes, played = misheard(rng, true)
        first = rng.integers(max(len(notes) - MOST_NOTES, 0) + 1)
        chosen = np.argsort(notes[:, 0])[first : first + MOST_NOTES]
        playing = played[chosen] @ (true.player[:, None] == ensemble.players)

        instruments = np.zeros((len(chosen), STRAY + 1))
        instruments[:, :STRAY] = playing @ (ensemble.timbres[:, None] == np.arange(STRAY))
        instruments[:, STRAY] = ~playing.any(axis=1)
        seats = playing @ (ensemble.seats[:, None] == np.arange(ALL_SEATS))
        columns = [
            notes[chosen],
            instruments / instruments.sum(axis=1, keepdims=True),
            np.tile(ensemble.lines == np.arange(MOST_SEATS + 1), (len(chosen), 1)),
            seats,
            seats.any(axis=1, keepdims=True) & ensemble.all_seats,
            ((playing.argmax(axis=1) + 1) * (playing.sum(axis=1) == 1))[:, None],
        ]
        return np.concatenate(columns, axis=1)


@dataclass(frozen=True)
class _Ensemble:
    players: np.ndarray
    timbres: np.ndarray
    seats: np.ndarray
    """Each player's place among `ALL_SEATS`, or -1."""
    all_seats: np.ndarray
    """A mask of this ensemble's, a resting player's too."""
    lines: int
    """How many play lines, or -1 if that is unknown."""

    @classmethod
    def of(cls, rng: np.random.Generator, notes: Notes) -> _Ensemble:
        players, first, player = np.unique(notes.player, return_index=True, return_inverse=True)
        timbres = timbre_of(notes.instrument[first])
        several = np.zeros(len(players), dtype=bool)
        for one in np.flatnonzero(IS_LINE[timbres]):
            several[one] = notes_at_a_time(notes[player == one]) > _MOST_IN_A_LINE
        timbres[several & (timbres == INDEX["voice"])] = INDEX["ensemble"]  # a choir's chords
        lines = np.flatnonzero(IS_LINE[timbres])
        seats = np.full(len(players), -1)
        if several[lines].any() or len(lines) > MOST_SEATS:
            return cls(players, timbres, seats, np.zeros(ALL_SEATS, dtype=bool), -1)

        heights = (np.bincount(player, notes.pitch) / np.bincount(player))[lines]
        if len(lines) < MOST_SEATS and rng.random() < _RESTING_SHARE:
            heights = np.append(heights, rng.uniform(42, 80))
        taken = first_seat(len(heights)) + (-heights).argsort().argsort()
        seats[lines] = taken[: len(lines)]
        return cls(players, timbres, seats, np.isin(np.arange(ALL_SEATS), taken), len(lines))
