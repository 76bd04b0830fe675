"""A performance as the players that a MIDI file needs, with every time as a whole tick.

A player is a part, or the notes of one instrument that have no part, or several parts that are one piano.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from amt.formats.midi.clock import Clock
from amt.formats.midi.lanes import Lane, lanes_of
from amt.music.events import Bends, Pedals
from amt.music.notes import Notes
from amt.music.performance import Part, Performance

PIANO = 1


@dataclass(frozen=True)
class _Player:
    notes: Notes
    pedals: Pedals
    bends: Bends


def lanes_by_player(performance: Performance, clock: Clock) -> list[list[Lane]]:
    """Parts with the same instrument and pedalling may be a piano's two hands, where each ends the other's notes.

    They share their lanes if that lets the pedals explain more of their notes.
    """
    alike: dict[object, list[_Player]] = defaultdict(list)
    for index, player in enumerate(_players(performance, clock)):
        instrument, *others = set(player.notes.instrument.tolist())
        may_share = player.pedals and not others
        alike[(instrument, player.pedals.digest(), player.bends.digest()) if may_share else index].append(player)
    chosen = []
    for players in alike.values():
        ways = [[lanes_of(player.notes, player.pedals, player.bends) for player in players]]
        if len(players) > 1:
            all_notes = Notes.join(player.notes for player in players)
            ways.append([lanes_of(all_notes, players[0].pedals, players[0].bends)])
        chosen += max(ways, key=_count_pedalled)
    return chosen


def _count_pedalled(players: list[list[Lane]]) -> int:
    return sum(int((lane.notes.release_s < lane.notes.offset_s).sum()) for lanes in players for lane in lanes)


def _players(performance: Performance, clock: Clock) -> Iterator[_Player]:
    all_notes = performance.notes
    all_pedals = performance.pedals or Pedals()
    all_bends = performance.bends or Bends()
    for number, part in [*enumerate(performance.parts, 1), (0, Part())]:
        notes = _notes_in_ticks(all_notes.select(all_notes.part == number), part, clock)
        pedals = _pedals_in_ticks(all_pedals.select(np.isin(all_pedals.part, (0, number))), clock)
        bends = all_bends.select(np.isin(all_bends.part, (0, number)))
        bends = Bends.from_columns(clock.ticks(bends.time_s), bends.semitones)
        if number == 0:
            for instrument in sorted(set(notes.instrument.tolist())):
                yield _Player(notes.select(notes.instrument == instrument), pedals, bends)
        elif notes:
            yield _Player(notes, pedals, bends)


def _notes_in_ticks(notes: Notes, part: Part, clock: Clock) -> Notes:
    """Each sounds for a tick at least, and has an instrument."""
    onset = clock.ticks(notes.onset_s)
    offset = np.maximum(clock.ticks(notes.offset_s), onset + 1)
    release = np.where(notes.release_s < notes.offset_s, clock.ticks(notes.release_s), offset)
    instrument = np.where(notes.instrument > 0, notes.instrument, part.instrument or PIANO)
    return notes.replace(onset_s=onset, offset_s=offset, release_s=release, instrument=instrument)


def _pedals_in_ticks(pedals: Pedals, clock: Clock) -> Pedals:
    """Presses of one pedal that overlap become one."""
    downs = clock.ticks(pedals.down_s).tolist()
    ups = clock.ticks(pedals.up_s).tolist()
    presses: dict[int, list[list[int]]] = defaultdict(list)
    for down, up, controller in zip(downs, ups, pedals.controller.tolist(), strict=True):
        earlier = presses[controller]
        if earlier and down < earlier[-1][1]:
            earlier[-1][1] = max(earlier[-1][1], up)
        elif down < up:
            earlier.append([down, up, 0, controller])
    return Pedals([press for controller in sorted(presses) for press in presses[controller]])
