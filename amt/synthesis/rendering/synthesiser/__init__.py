"""The built-in synthesiser. Each part gets a timbre of its own, drawn from its instrument's family."""

import numpy as np

from amt.synthesis.chance import Rng
from amt.synthesis.instruments import Instrument
from amt.synthesis.performing.gestures import Gesture
from amt.synthesis.rendering.envelopes import add_at, velocity_gain
from amt.synthesis.rendering.synthesiser.struck import Struck
from amt.synthesis.rendering.synthesiser.sustained import Sustained


def synthesise(rng: Rng, instrument: Instrument, gestures: list[Gesture], samples: int) -> np.ndarray:
    sound = Struck(rng, instrument) if instrument.struck else Sustained(rng, instrument)
    track = np.zeros(samples, dtype=np.float32)
    for gesture in gestures:
        add_at(track, gesture.note.onset_s, sound(gesture) * velocity_gain(gesture.note.velocity))
    return track
