"""Passages of other people's scores, and their arrangement for our instruments."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from amt.music.events import SUSTAIN, Pedals
from amt.music.notes import Notes
from amt.music.performance import Performance
from amt.synthesis import instruments
from amt.synthesis.chance import Rng, log_uniform, pick
from amt.synthesis.composing.composition import Composition, WrittenPart
from amt.synthesis.instruments import Instrument


def passage(rng: Rng, duration_s: float, scores: Sequence[Performance]) -> Performance:
    """Some bars of one of the scores, transposed and at another tempo. Its notes end when their keys rise."""
    score = pick(rng, scores)
    stretch = log_uniform(rng, 0.75, 1.6)
    start_s = rng.uniform(0, max(score.notes.end_s - duration_s / stretch, 0))
    stop_s = start_s + duration_s / stretch
    semitones = int(rng.integers(-5, 6))
    cut = replace(score, **{name: table.excerpt(start_s, stop_s, stretch) for name, table in score.tables().items()})
    notes = cut.notes.replace(offset_s=cut.notes.release_s, pitch=np.rint(cut.notes.pitch) + semitones, cents=0)
    return Performance(
        notes,
        parts=cut.parts,
        pedals=cut.pedals,
        beats=cut.beats or None,
        metres=cut.metres or None,
        keys=cut.keys.transposed(semitones) if cut.keys else None,
    )


def for_one_player(music: Performance, instrument: Instrument) -> Composition:
    return Composition([_struck_part(music, music.notes, instrument)], music.beats, music.metres, music.keys)


def for_ensemble(rng: Rng, music: Performance) -> Composition:
    """Half of the wind and string parts go to another instrument of the same register."""
    parts = []
    for program in np.unique(music.notes.instrument).tolist():
        notes = music.notes[music.notes.instrument == program]
        instrument = instruments.for_program(program)
        if instrument.struck:  # its tracks are one player's hands
            parts.append(_struck_part(music, notes, instrument))
            continue
        for part in np.unique(notes.part):
            line = notes[notes.part == part]
            choices = (*instruments.ORCHESTRA, instruments.SECTION) if rng.random() < 0.5 else (instrument,)
            parts.append(line_for_one_of(rng, line, choices))
    return Composition(parts, music.beats, music.metres, music.keys)


def line_for_one_of(rng: Rng, line: Notes, choices: Sequence[Instrument]) -> WrittenPart:
    """For one of the instruments whose ranges hold the most of it."""
    reached = np.array([instrument.reaches(line.pitch).sum() for instrument in choices])
    chosen = rng.choice(np.flatnonzero(reached >= 0.92 * reached.max()))
    return WrittenPart(choices[chosen], line, melodic=True)


def _struck_part(music: Performance, notes: Notes, instrument: Instrument) -> WrittenPart:
    marks = music.pedals or Pedals()
    own = (marks.controller == SUSTAIN) & np.isin(marks.part, [0, *np.unique(notes.part)])
    return WrittenPart(instrument, notes, with_pedal=instrument is instruments.PIANO, pedal_marks=marks.select(own))
