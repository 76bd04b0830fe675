"""Telling a drum's hard strokes from its soft ones by their level, which the network hears only roughly."""

import numpy as np

from amt.inference.tape import SAMPLE_RATE, Tape
from amt.music.events import DRUMS
from amt.stages.drums.peaks import Peaks

_BANDS_HZ = {"kick": (30, 130), "snare": (150, 5000), "hi-hat": (5000, 8000), "tom": (60, 400), "cymbal": (3500, 8000)}
_WINDOW = np.hanning(512)
_WINDOW_STARTS = np.array([-576, -128, 128])  # in samples from a hit: one before it, and two over it
_RATIOS = (0.007, 20.0)  # the least and the most of a stroke's power over its drum's usual
_EXPONENT = 0.2  # so 10 dB less is 0.63 times the velocity


def with_accents(peaks: Peaks, tape: Tape) -> Peaks:
    """Each force is scaled by the hit's level among those of its kind in the whole piece."""
    hz = np.fft.rfftfreq(len(_WINDOW), 1 / SAMPLE_RATE)
    force = peaks.force.copy()
    for index, kind in enumerate(DRUMS):
        lowest_hz, highest_hz = _BANDS_HZ[kind]
        band = (hz >= lowest_hz) & (hz <= highest_hz)
        own = peaks.kind == index
        rises = np.array([_rise(tape, time_s)[band].sum() for time_s in peaks.time_s[own]])
        if rises.size and (usual := np.median(rises)):
            force[own] *= (rises / usual).clip(*_RATIOS) ** _EXPONENT
    return peaks.replace(force=force)


def _rise(tape: Tape, time_s: float) -> np.ndarray:
    """The power that each frequency gains at a hit."""
    starts = round(time_s * SAMPLE_RATE) + _WINDOW_STARTS
    samples = tape.read(starts[0], starts[-1] + len(_WINDOW))
    frames = np.lib.stride_tricks.sliding_window_view(samples, len(_WINDOW))[starts - starts[0]]
    before, *over = np.abs(np.fft.rfft(frames * _WINDOW)) ** 2
    return (np.max(over, axis=0) - before).clip(min=0)
