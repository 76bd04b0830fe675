"""A take as a `Performance`.

Each pitched player is a part, with the program that sounds. A note's pitch is the whole key that is meant, and its
part's bends give the rest. Players in unison each keep their note.
"""

import numpy as np

from amt.music.events import Bends, Hits, Pedals
from amt.music.grid import frame_times
from amt.music.notes import Notes
from amt.music.performance import Part, Performance
from amt.synthesis.instruments import DRUMS
from amt.synthesis.performing.gestures import CONTROL_RATE
from amt.synthesis.performing.take import Player, Take


def labels(take: Take) -> Performance:
    pitched = [player for player in take.players if player.instrument is not DRUMS]
    numbered = list(enumerate(pitched, start=1))
    return Performance(
        notes=Notes.join(player.notes.replace(instrument=player.source.program, part=n) for n, player in numbered),
        duration_s=take.duration_s,
        parts=tuple(Part(instrument=player.source.program) for player in pitched),
        drums=Hits.join(_hits(player.notes) for player in take.players if player.instrument is DRUMS),
        pedals=Pedals.join(player.pedals.replace(part=n) for n, player in numbered),
        bends=Bends.join(_bends(player).replace(part=n) for n, player in numbered),
        beats=take.beats,
        metres=take.metres,
        keys=take.keys,
    )


def _hits(notes: Notes) -> Hits:
    return Hits.from_columns(time_s=notes.onset_s, key=notes.pitch, velocity=notes.velocity)


def _bends(player: Player) -> Bends:
    """To the cent, every 10 ms and at each note's ends, and 0 between notes.

    A part has one bend at a time, so in a double stop it is that of the note that began last.
    """
    bent = [(note, gesture) for gesture in player.gestures for note in gesture.slurred]
    if not bent:
        return Bends()
    times_s = np.unique(np.concatenate([frame_times(player.notes.end_s), player.notes.onset_s, player.notes.offset_s]))
    middles_s = (times_s[:-1] + times_s[1:]) / 2  # a bend holds until the next, so it is read between the two
    semitones = np.zeros(len(times_s))
    for note, gesture in sorted(bent, key=lambda pair: pair[0]):
        assert gesture.bend is not None
        sounding = slice(*times_s.searchsorted([note.onset_s, note.offset_s]))
        points = (middles_s[sounding] + player.lead_s - gesture.note.onset_s) * CONTROL_RATE
        heard = gesture.note.pitch + np.interp(points, np.arange(len(gesture.bend)), gesture.bend)
        semitones[sounding] = heard - note.pitch
    semitones = semitones.round(2)
    changed = np.diff(semitones, prepend=0) != 0
    return Bends.from_columns(times_s[changed], semitones[changed])
