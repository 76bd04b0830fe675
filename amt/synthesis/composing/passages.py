"""Passages of other people's scores."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from amt.music.events import SUSTAIN, Pedals
from amt.music.notes import Notes
from amt.music.performance import Performance
from amt.synthesis import instruments
from amt.synthesis.chance import Rng
from amt.synthesis.composing.composition import Composition, WrittenPart
from amt.synthesis.composing.repertoire import plays_chords
from amt.synthesis.instruments import Instrument


def passage(rng: Rng, duration_s: float, score: Performance, stretch: float, featured: Notes) -> Performance:
    """Some bars in which the `featured` notes are heard, lasting `stretch` times as long as in the score."""
    length_s = duration_s / stretch
    start_s = start_near(rng, featured, length_s)
    return cut(score, min(start_s, max(score.notes.end_s - length_s, 0)), duration_s, stretch)


def start_near(rng: Rng, notes: Notes, length_s: float) -> float:
    """Of a stretch that has one of the notes in its first half. Notes count by length, so slow music is heard."""
    chances = notes.duration_s.clip(0.01, 2)
    return max(rng.choice(notes.onset_s, p=chances / chances.sum()) - rng.uniform(0, length_s / 2), 0.0)


def cut(score: Performance, start_s: float, duration_s: float, stretch: float) -> Performance:
    """Its notes end when their keys rise."""
    stop_s = start_s + duration_s / stretch
    bars = replace(score, **{name: table.excerpt(start_s, stop_s, stretch) for name, table in score.tables().items()})
    notes = bars.notes.replace(offset_s=bars.notes.release_s, pitch=np.rint(bars.notes.pitch), cents=0)
    return Performance(
        notes[notes.duration_s > 0],
        parts=bars.parts,
        pedals=bars.pedals,
        beats=bars.beats or None,
        metres=bars.metres or None,
        keys=bars.keys or None,
    )


def in_time_of(music: Performance, *parts: WrittenPart) -> Composition:
    return Composition(list(parts), music.beats, music.metres, music.keys)


def chordal_parts(music: Performance) -> list[WrittenPart]:
    """One for each keyboard, harp or guitar. Its tracks are one player's hands."""
    programs = np.unique(music.notes.instrument)
    return [
        chordal_part(music, music.notes[music.notes.instrument == program], instruments.for_program(program))
        for program in programs[plays_chords(programs)].tolist()
    ]


def chordal_part(music: Performance, notes: Notes, instrument: Instrument) -> WrittenPart:
    """With the score's pedal for those notes."""
    marks = music.pedals or Pedals()
    own = (marks.controller == SUSTAIN) & np.isin(marks.part, [0, *np.unique(notes.part)])
    return WrittenPart(instrument, notes, with_pedal=instrument is instruments.PIANO, pedal_marks=marks.select(own))


def line_for_one_of(rng: Rng, line: Notes, choices: Sequence[Instrument]) -> WrittenPart:
    """For one of the instruments whose ranges hold the most of it."""
    reached = np.array([instrument.reaches(line.pitch).sum() for instrument in choices])
    chosen = int(rng.choice(np.flatnonzero(reached >= 0.92 * reached.max())))
    return WrittenPart(choices[chosen], line, melodic=True)
