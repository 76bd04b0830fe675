"""A take is one playing of a composition: all that the labels say, and all that rendering needs."""

from dataclasses import dataclass, replace

import numpy as np

from amt.music.events import Beats, Keys, Metres, Pedals
from amt.music.notes import Notes
from amt.synthesis.chance import Rng
from amt.synthesis.composing.composition import Composition
from amt.synthesis.instruments import DISTORTED_GUITAR, ELECTRIC_GUITAR, Instrument
from amt.synthesis.performing.casting import Source, Sources
from amt.synthesis.performing.fonts import Preset
from amt.synthesis.performing.gestures import Gesture, gestures
from amt.synthesis.performing.humanising import Clock, PlayedPart, humanise
from amt.synthesis.performing.pedalling import pedalling

# A note begins, to a listener, once its pitch is there, so its sound starts this much sooner.
_LEADS_S = {"piano": 0.0, "plucked": 0.0, "mallet": 0.0, "drums": 0.0, "guitar": 0.008, "voice": 0.016}
_OTHER_LEAD_S = 0.012


@dataclass(frozen=True)
class Player:
    instrument: Instrument
    source: Source
    notes: Notes
    pedals: Pedals
    gestures: list[Gesture]
    lead_s: float
    """How long before their own times the gestures sound."""
    gain_db: float


@dataclass(frozen=True)
class Take:
    players: list[Player]
    duration_s: float
    beats: Beats | None
    metres: Metres | None
    keys: Keys | None
    sources: Sources
    """For the sounds that no label names."""


def perform(
    notes_rng: Rng, playing_rng: Rng, composition: Composition, duration_s: float, expression: float, sources: Sources
) -> Take:
    """The notes come from `notes_rng` alone, so they are the same at any expression and on any sources."""
    pedalled = [(part, pedalling(notes_rng, part, duration_s)) for part in composition.parts]
    played = [humanise(notes_rng, part, pedals, duration_s) for part, pedals in pedalled]
    heard = [part for part in played if part.notes]
    if not heard:
        return Take([], duration_s, Beats(), Metres(), Keys(), sources)
    clock = Clock.mean([part.clock for part in heard])
    return Take(
        players=[_player(playing_rng, part, expression, sources) for part in heard],
        duration_s=duration_s,
        beats=composition.beats and _beats_on(clock, composition.beats, duration_s),
        metres=composition.metres and _signatures_on(clock, composition.metres, duration_s),
        keys=composition.keys and _signatures_on(clock, composition.keys, duration_s),
        sources=sources,
    )


def _player(rng: Rng, part: PlayedPart, expression: float, sources: Sources) -> Player:
    instrument = part.written.instrument
    return Player(
        instrument=instrument,
        source=_source(rng, instrument, part.notes, sources),
        notes=part.notes,
        pedals=part.pedals,
        gestures=gestures(rng, instrument, part.notes, part.written.melodic, expression),
        lead_s=expression * _LEADS_S.get(instrument.family, _OTHER_LEAD_S),
        gain_db=part.written.gain_db,
    )


def _source(rng: Rng, instrument: Instrument, notes: Notes, sources: Sources) -> Source:
    """The amplifier makes a distorted guitar of a clean one, except in fonts, which have their own."""
    if instrument is DISTORTED_GUITAR:
        clean = sources.choose(rng, ELECTRIC_GUITAR, notes.pitch)
        if not isinstance(clean, Preset):
            return replace(clean, program=instrument.programs[0])
    return sources.choose(rng, instrument, notes.pitch)


def _beats_on(clock: Clock, beats: Beats, duration_s: float) -> Beats:
    beats = beats.replace(time_s=clock(beats.time_s))
    return beats.select((beats.time_s >= 0) & (beats.time_s < duration_s))


def _signatures_on[Signatures: (Metres, Keys)](clock: Clock, signatures: Signatures, duration_s: float) -> Signatures:
    """The one that holds at the start is put at 0."""
    time_s = np.where(signatures.time_s <= 0, 0.0, clock(signatures.time_s))
    return signatures.replace(time_s=time_s).select(time_s < duration_s)
