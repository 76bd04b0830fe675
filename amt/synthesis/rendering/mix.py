"""From a take to its samples."""

import numpy as np

from amt.synthesis import SAMPLE_RATE
from amt.synthesis.chance import Rng
from amt.synthesis.instruments import DRUMS
from amt.synthesis.performing.banks import Bank
from amt.synthesis.performing.casting import Sources, Synthesised
from amt.synthesis.performing.take import Player, Take
from amt.synthesis.rendering import drums, production, sampler, soundfont, tone
from amt.synthesis.rendering.effects import at_unit_power
from amt.synthesis.rendering.filters import filtered, resonances
from amt.synthesis.rendering.legato import note_by_note
from amt.synthesis.rendering.noises import playing_noise, sympathy
from amt.synthesis.rendering.room import as_recorded
from amt.synthesis.rendering.synthesiser import synthesise

_PEAK = 0.7


def render(rng: Rng, take: Take, expression: float, room: bool) -> np.ndarray:
    """`expression`, from 0 to 1, scales the noises and the colouring. Without any, a band gets no effects."""
    samples = round(take.duration_s * SAMPLE_RATE)
    produced = expression > 0 and production.is_a_band(take)
    mix = np.zeros(samples, dtype=np.float32)
    for player in take.players:
        track = _track(rng, player, take.sources, expression, samples)
        if produced:
            track = at_unit_power(production.on_its_channel(rng, player, track))
        mix += track * 10 ** ((player.gain_db + rng.normal(0, 2.5 if produced else 3.8)) / 20)
    if produced:
        mix = at_unit_power(production.mastered(rng, mix))
    return at_full_level(as_recorded(rng, mix, take, expression, room))


def at_full_level(mix: np.ndarray) -> np.ndarray:
    return _PEAK * mix / max(np.abs(mix).max(), 1e-9)


def _track(rng: Rng, player: Player, sources: Sources, expression: float, samples: int) -> np.ndarray:
    """At unit power while it sounds."""
    if player.instrument is DRUMS:
        return at_unit_power(drums.play(rng, sources, player.notes, samples))
    track = at_unit_power(_on_its_source(rng, player, sources, expression, samples))
    if player.instrument.family in tone.FAMILIES and expression:
        soft_already = isinstance(player.source, Bank) and player.source.is_layered
        track = at_unit_power(tone.shaped(rng, player.instrument, track, expression, soft_already))
    noises = playing_noise(rng, player.instrument, player.gestures, samples)
    noises = noises + sympathy(rng, player.instrument.family, track)
    lead = round(player.lead_s * SAMPLE_RATE)
    return np.pad((track + expression * noises)[lead:], (0, lead))


def _on_its_source(rng: Rng, player: Player, sources: Sources, expression: float, samples: int) -> np.ndarray:
    source = player.source
    if isinstance(source, Synthesised):
        return synthesise(rng, player.instrument, player.gestures, samples, sources.folder)
    gestures = [piece for gesture in player.gestures for piece in note_by_note(gesture)]
    if isinstance(source, Bank):
        track = sampler.play(rng, source, player.instrument, gestures, samples)
    else:
        track = soundfont.play_varied(rng, source, gestures, samples)
    # There are few recorded instruments, so each is given another body every time.
    return filtered(
        track, resonances(rng, depth_db=rng.uniform(0, 5.5 if player.instrument.struck else 4) * expression)
    )
