"""A guitar amplifier and its loudspeaker cabinet."""

import numpy as np
import scipy
import soxr

from amt.music.notes import Notes
from amt.synthesis import SAMPLE_RATE
from amt.synthesis.chance import Rng, log_uniform
from amt.synthesis.rendering.filters import filtered, resonances

_OVERSAMPLING = 2  # so that little of the distortion folds down
_GATE_RELEASE_S = 0.03


def amplified(rng: Rng, track: np.ndarray, notes: Notes, drive: float) -> np.ndarray:
    """For a track of unit power, a `drive` of 0.3 is clean, 2 crunches and 20 is all but a square wave."""
    tightness = np.exp(-2 * np.pi * log_uniform(rng, 100, 900) / SAMPLE_RATE)
    lean = scipy.signal.lfilter([1, -tightness], [1], track).astype(np.float32)
    lean *= drive * track.std() / (lean.std() + 1e-12)
    bias = np.float32(rng.uniform(0, 0.4))  # which adds even harmonics
    clipped = np.tanh(soxr.resample(lean, 1, _OVERSAMPLING, "LQ") + bias) - np.tanh(bias)
    return _in_a_cabinet(rng, soxr.resample(clipped, _OVERSAMPLING, 1, "MQ")[: len(track)] * _gate(notes, len(track)))


def _gate(notes: Notes, samples: int) -> np.ndarray:
    """Shut between notes, or the gain would turn what still rings into notes that have no label."""
    is_open = np.zeros(samples)
    for note in notes:
        is_open[max(round((note.onset_s - 0.015) * SAMPLE_RATE), 0) : round(note.offset_s * SAMPLE_RATE)] = 1
    pole = np.exp(-1 / (_GATE_RELEASE_S * SAMPLE_RATE))
    return np.maximum(is_open, scipy.signal.lfilter([1 - pole], [1, -pole], is_open)).astype(np.float32)


def _in_a_cabinet(rng: Rng, sound: np.ndarray) -> np.ndarray:
    low_hz = rng.uniform(70, 130)
    high_hz = log_uniform(rng, 3000, 6500)
    body_hz = log_uniform(rng, 300, 2500)
    cone = resonances(rng, depth_db=rng.uniform(2, 4))

    def response(hz: np.ndarray) -> np.ndarray:
        body = 0.35 + 1 / (1 + hz / body_hz)
        return cone(hz) * body * hz**2 / (hz**2 + low_hz**2) / (1 + (hz / high_hz) ** 4)

    return filtered(sound, response)
