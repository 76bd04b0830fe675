"""From a take to its samples."""

import numpy as np

from amt.synthesis import SAMPLE_RATE
from amt.synthesis.chance import Rng
from amt.synthesis.instruments import DRUMS
from amt.synthesis.performing.banks import Bank
from amt.synthesis.performing.casting import Synthesised
from amt.synthesis.performing.take import Player, Take
from amt.synthesis.rendering import sampler, soundfont
from amt.synthesis.rendering.filters import filtered, resonances
from amt.synthesis.rendering.noises import playing_noise, sympathy
from amt.synthesis.rendering.room import as_recorded
from amt.synthesis.rendering.synthesiser import synthesise

_PEAK = 0.7


def render(rng: Rng, take: Take, expression: float, room: bool) -> np.ndarray:
    """`expression`, from 0 to 1, scales the noises and the colouring."""
    samples = round(take.duration_s * SAMPLE_RATE)
    mix = np.zeros(samples, dtype=np.float32)
    for player in take.players:
        track = _track(rng, player, expression, samples)
        mix += track * 10 ** ((player.gain_db + rng.normal(0, 3.8)) / 20)
    return at_full_level(as_recorded(rng, mix, take, expression, room))


def at_full_level(mix: np.ndarray) -> np.ndarray:
    return _PEAK * mix / max(np.abs(mix).max(), 1e-9)


def _track(rng: Rng, player: Player, expression: float, samples: int) -> np.ndarray:
    """At unit power while it sounds."""
    track = _on_its_source(rng, player, expression, samples)
    power = track**2
    track = track / np.sqrt(power[power >= 1e-3 * power.max()].mean() + 1e-20)
    noises = playing_noise(rng, player.instrument, player.gestures, samples)
    noises = noises + sympathy(rng, player.instrument.family, track)
    lead = round(player.lead_s * SAMPLE_RATE)
    return np.pad((track + expression * noises)[lead:], (0, lead))


def _on_its_source(rng: Rng, player: Player, expression: float, samples: int) -> np.ndarray:
    source = player.source
    if isinstance(source, Synthesised):
        return synthesise(rng, player.instrument, player.gestures, samples)
    if isinstance(source, Bank):
        track = sampler.play(rng, source, player.instrument, player.gestures, samples)
    elif player.instrument is DRUMS:
        return soundfont.play(source, player.gestures, samples)
    else:
        track = soundfont.play_varied(rng, source, player.gestures, samples)
    # There are few recorded instruments, so each is given another body every time.
    return filtered(track, resonances(rng, depth_db=rng.uniform(0, 5.5) * expression))
