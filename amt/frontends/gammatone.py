"""Fourth-order gammatone bands, evenly spaced on the ERB scale (thesis equation 3).

nnAudio's filters have the ear's width, three semitones or more, and no way to narrow them, so these are our own.
"""

import numpy as np

from amt.frontends.filterbank import Filterbank

_CORNER_HZ = 1000 / 4.37  # ERB = 24.7 (1 + f / corner), after Glasberg and Moore


class Gammatone(Filterbank):
    """`width` is in ERBs."""

    def __init__(
        self,
        sample_rate: int = 16000,
        hop_samples: int = 512,
        window_samples: int = 2048,
        bins: int = 200,
        lowest_hz: float = 50.0,
        highest_hz: float = 6000.0,
        width: float = 1.0,
    ) -> None:
        centres_hz = np.geomspace(lowest_hz + _CORNER_HZ, highest_hz + _CORNER_HZ, bins) - _CORNER_HZ
        bandwidths_hz = width * 1.019 * 24.7 * (1 + centres_hz / _CORNER_HZ)
        distances = (np.fft.rfftfreq(window_samples, 1 / sample_rate) - centres_hz[:, None]) / bandwidths_hz[:, None]
        super().__init__(sample_rate, hop_samples, (1 + distances**2) ** -2, centres_hz)
