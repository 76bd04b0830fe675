"""How strongly each pitch sounds in each frame, as a voice might sing it."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from amt.decoding.signals import prune
from amt.inference.tape import SAMPLE_RATE, Tape
from amt.music.pitch import midi_to_hz

_HOP = 256
FRAME_S = _HOP / SAMPLE_RATE

_WINDOW = np.hanning(1025).astype(np.float32)
_FFT_SIZE = 2048
_BINS = 512  # up to 4 kHz
_STEADY_FRAMES = 24  # a partial that stays in its bin for longer is more likely an instrument's
_STEADY_SHARE = 0.7  # of it is taken away
_PARTIALS = 8
_ROLL_OFF = 0.85  # of the weight, from each partial to the next
_BETWEEN = -0.5  # the weight of what lies halfway between partials, which speaks for the octave below


def saliences(tape: Tape, frames: range, pitches: np.ndarray) -> np.ndarray:
    """`[frames, pitches]`: the summed magnitudes of each pitch's partials. Frame 0 is centred on the tape's start."""
    start = (frames.start - _STEADY_FRAMES) * _HOP - len(_WINDOW) // 2
    samples = tape.read(start, start + (len(frames) + 2 * _STEADY_FRAMES - 1) * _HOP + len(_WINDOW))
    windows = sliding_window_view(samples, len(_WINDOW))[::_HOP]
    magnitudes = np.abs(np.fft.rfft(windows * _WINDOW, _FFT_SIZE)[:, :_BINS])
    moving = magnitudes - _STEADY_SHARE * prune(magnitudes, _STEADY_FRAMES)
    return (moving[_STEADY_FRAMES:-_STEADY_FRAMES] @ _combs(pitches)).clip(min=0)


def _combs(pitches: np.ndarray) -> np.ndarray:
    """`[bins, pitches]`. A partial between two bins is read from both."""
    combs = np.zeros((_BINS, len(pitches)), dtype=np.float32)
    for order in np.arange(0.5, _PARTIALS + 0.5, 0.5):
        places = order * midi_to_hz(pitches) * _FFT_SIZE / SAMPLE_RATE
        weight = _ROLL_OFF**order * (1 if order.is_integer() else _BETWEEN)
        combs += weight * (1 - np.abs(np.arange(_BINS)[:, None] - places)).clip(min=0)
    return combs
