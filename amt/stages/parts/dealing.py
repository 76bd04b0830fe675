"""Dealing a piece's notes out to its players."""

from collections.abc import Sequence

import numpy as np

from amt.music.notes import Notes
from amt.stages.parts.affinity import affinities
from amt.stages.parts.evidence import Evidence
from amt.stages.parts.line_up import Player, out_of_range
from amt.stages.parts.paths import NOBODY, TOGETHER_S, best_paths, busy_share

_LEAST_STRAY = 0.002
_FREE = 0.3  # a player who is busy for less than this share of a note can play it
_FREE_BONUS = 3.0  # a log chance
_UNISON = 0.7  # the chance of a seat at which its player joins another's note
_UNISON_IN_A_GAP = 0.1
_NARROW_LEAP = 5  # semitones
_LEGATO_S = 0.15


def deal(evidence: Evidence, players: Sequence[Player]) -> list[Notes]:
    """Each player's notes. A note is left out only where all players are winds or voices, and none is free for it."""
    notes = evidence.notes
    if len(players) == 1 and players[0].seat is None:
        return [notes]
    scores = affinities(evidence, players)
    plays = _choose(evidence, scores, players)[:, None] == np.arange(len(players))
    _place_the_rest(notes, scores, players, plays)
    _add_unisons(evidence, players, plays)
    return [_one_at_a_time(notes[own], player) for player, own in zip(players, plays.T, strict=True)]


def _choose(evidence: Evidence, scores: np.ndarray, players: Sequence[Player]) -> np.ndarray:
    """Each note's player, or `NOBODY`. What no line takes goes to the likeliest player of chords."""
    lines = np.array([index for index, player in enumerate(players) if player.seat is not None], dtype=int)
    chords = np.setdiff1d(np.arange(len(players)), lines)
    stray = np.log((evidence.stray + _LEAST_STRAY) / (1 + _LEAST_STRAY - evidence.stray)) + scores.max(axis=1)
    otherwise = np.logaddexp(stray, scores[:, chords].max(axis=1, initial=-np.inf))
    taken = best_paths(evidence.notes, scores[:, lines], otherwise, [players[index] for index in lines])
    chosen = chords[scores[:, chords].argmax(axis=1)] if len(chords) else np.full(len(taken), NOBODY)
    chosen[taken != NOBODY] = lines[taken[taken != NOBODY]]
    return chosen


def _place_the_rest(notes: Notes, scores: np.ndarray, players: Sequence[Player], plays: np.ndarray) -> None:
    """Each goes to the likeliest player who is free, or else can play two at once."""
    is_free = np.column_stack([busy_share(notes, own) < _FREE for own in plays.T])
    can_double = np.array([player.timbre.plays != "line" for player in players])
    able = is_free | can_double
    rest = np.flatnonzero(~plays.any(axis=1) & able.any(axis=1))
    plays[rest, np.where(able, scores + _FREE_BONUS * is_free, -np.inf)[rest].argmax(axis=1)] = True


def _add_unisons(evidence: Evidence, players: Sequence[Player], plays: np.ndarray) -> None:
    """A player who would else rest joins another's note, where the model gives it to both their seats.

    The model need be less sure where the note closes a gap in that player's line.
    """
    notes = evidence.notes
    lines = {index: player.seat for index, player in enumerate(players) if player.seat is not None}
    seats = evidence.seats(len(lines))
    in_a_line = plays[:, list(lines)].any(axis=1)
    for index, seat in lines.items():
        own = plays[:, index]
        in_range = out_of_range(notes.pitch, [players[index].timbre])[:, 0] == 0
        is_heard = seats[:, seat] > np.where(_closes_a_gap(notes, notes[own]), _UNISON_IN_A_GAP, _UNISON)
        own |= in_a_line & in_range & is_heard & (busy_share(notes, own) < _FREE)


def _closes_a_gap(notes: Notes, line: Notes) -> np.ndarray:
    """Whether each note leads from one of the line's to the next, without a rest or a wide leap."""
    if not line:
        return np.zeros(len(notes), dtype=bool)
    place = line.onset_s.searchsorted(notes.onset_s)
    before = (place - 1).clip(min=0)
    after = place.clip(max=len(line) - 1)
    rest_s = np.maximum(np.abs(notes.onset_s - line.offset_s[before]), np.abs(line.onset_s[after] - notes.offset_s))
    leap = np.maximum(np.abs(notes.pitch - line.pitch[before]), np.abs(line.pitch[after] - notes.pitch))
    return (rest_s < _LEGATO_S) & (leap <= _NARROW_LEAP)


def _one_at_a_time(notes: Notes, player: Player) -> Notes:
    """A note ends where the next begins. On strings, only if it rings on briefly; else the two are a double stop."""
    if player.timbre.plays == "chords":
        return notes
    if player.timbre.plays == "line":
        notes = notes[np.diff(notes.onset_s, prepend=-np.inf) >= TOGETHER_S]
    next_s = np.append(notes.onset_s, np.inf)[notes.onset_s.searchsorted(notes.onset_s + TOGETHER_S / 2)]
    is_cut = (notes.offset_s - next_s < _LEGATO_S) | (player.timbre.plays == "line")
    offset_s = np.where(is_cut, np.minimum(notes.offset_s, next_s), notes.offset_s)
    return notes.replace(offset_s=offset_s, release_s=np.minimum(notes.release_s, offset_s))
