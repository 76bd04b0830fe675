"""The built-in synthesiser. Each part gets a timbre of its own, drawn from its instrument's family."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from amt.synthesis.chance import Rng
from amt.synthesis.instruments import Instrument
from amt.synthesis.performing.gestures import Gesture
from amt.synthesis.rendering.envelopes import add_at, velocity_gain
from amt.synthesis.rendering.synthesiser.bodies import Body
from amt.synthesis.rendering.synthesiser.singers import Singer
from amt.synthesis.rendering.synthesiser.struck import Struck
from amt.synthesis.rendering.synthesiser.sustained import Sustained


def synthesise(
    rng: Rng, instrument: Instrument, gestures: list[Gesture], samples: int, folder: Path | None = None
) -> np.ndarray:
    """`folder` is that of recorded sounds, from whose speech singers take their words."""
    sound = _sound(rng, instrument, folder)
    track = np.zeros(samples, dtype=np.float32)
    for gesture in gestures:
        add_at(track, gesture.note.onset_s, sound(gesture) * velocity_gain(gesture.note.velocity))
    return track


def _sound(rng: Rng, instrument: Instrument, folder: Path | None) -> Callable[[Gesture], np.ndarray]:
    if instrument.struck:
        return Struck(rng, instrument)
    resonator = Singer(rng, instrument, folder) if instrument.family == "voice" else Body(rng, instrument)
    return Sustained(rng, instrument.family, resonator)
