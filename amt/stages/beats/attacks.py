"""The sound's own onsets. They keep time where notes and drums are hard to make out, as in a loud band."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from amt.decoding.signals import sliding
from amt.inference.tape import SAMPLE_RATE, Tape
from amt.music.table import Column, Table

BANDS = 3
"""Bass, middle and treble."""
FLUX_RATE = 100

_HOP = SAMPLE_RATE // FLUX_RATE
_WINDOW = np.hanning(512).astype(np.float32)
_BIN_EDGES = np.unique(np.geomspace(1, 256, 44).round().astype(int))
_BAND_EDGES = np.searchsorted(_BIN_EDGES, [1, 7, 64])  # from 30, 220 and 2,000 Hz
_LAG = 2
_FLOOR = 0.3  # of a bin's mean level; what rises below it is noise
_BLOCK = 20 * FLUX_RATE
_APART = 3
_AROUND = 10


class Attacks(Table):
    time_s = Column()
    band = Column(whole=True)
    strength = Column()

    @classmethod
    def among(cls, flux: np.ndarray) -> Attacks:
        """The peaks of `[frames, BANDS]`, by how far they stand above their surroundings."""
        height = flux - sliding(np.add, flux, _AROUND, _AROUND) / (2 * _AROUND + 1)
        frame, band = np.nonzero((flux == sliding(np.maximum, flux, _APART, _APART)) & (height > 0))
        return cls.from_columns(frame / FLUX_RATE, band, height[frame, band])


def attacks_on(tape: Tape) -> Attacks:
    blocks = []
    for start in range(0, len(tape) // _HOP, _BLOCK):
        attacks = Attacks.among(_flux(tape, start - _AROUND, start + _BLOCK + _AROUND))
        attacks = attacks.retimed(_AROUND / FLUX_RATE)
        inside = (attacks.time_s >= 0) & (attacks.time_s < (_BLOCK - 0.5) / FLUX_RATE)
        blocks.append(attacks.select(inside).retimed(0, start_s=start / FLUX_RATE))
    return Attacks.join(blocks)


def _flux(tape: Tape, start: int, stop: int) -> np.ndarray:
    """How much each band's logarithmic spectrum rises across each frame."""
    first = (start - _LAG // 2) * _HOP - len(_WINDOW) // 2
    samples = tape.read(first, first + (stop - start + _LAG - 1) * _HOP + len(_WINDOW))
    spectrum = np.abs(np.fft.rfft(sliding_window_view(samples, len(_WINDOW))[::_HOP] * _WINDOW))
    levels = np.add.reduceat(spectrum, _BIN_EDGES[:-1], axis=1)
    levels = np.log(levels + _FLOOR * levels.mean(axis=0) + 1e-12)
    return np.add.reduceat((levels[_LAG:] - levels[:-_LAG]).clip(min=0), _BAND_EDGES, axis=1)
