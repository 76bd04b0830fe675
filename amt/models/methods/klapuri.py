"""Harmonic salience with iterative subtraction (Klapuri 2006).

Published: whitening by critical band, partial m of pitch f weighted by (f + 52) / (m f + 320), and estimation and
cancellation in turn. Ours: those weights scaled so that every fundamental has 1, interpolated peaks,
a fixed share of each partial cancelled, a penalty on a missing fundamental, and a tuned threshold in place of
the estimate of polyphony.
"""

from collections.abc import Sequence

from torch import Tensor

from amt.frontends.base import Frontend, magnitude
from amt.models.methods.base import Method
from amt.models.methods.partials import HARMONICS, Canceller, spectral_peaks
from amt.music.pitch import midi_to_hz


class Klapuri(Method):
    def __init__(
        self, frontend: Frontend, rounds: int, whitening: float, depth: float, heads: Sequence[str] = ("frame",)
    ) -> None:
        super().__init__(frontend, heads)
        hz = midi_to_hz(self.pitches)[:, None]
        self.spacing_hz = frontend.frequencies_hz[0]
        weights = (hz + 320) / (HARMONICS * hz + 320)
        self.canceller = Canceller(self.pitches, weights, rounds, whitening, depth)

    def salience(self, spectra: Tensor) -> Tensor:
        return self.canceller(*spectral_peaks(magnitude(spectra)[:, 0], self.spacing_hz))
