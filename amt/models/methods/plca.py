"""Shift-invariant probabilistic latent component analysis, after Silvet and BW (thesis 5.2.1, 5.2.2).

Published: each frame is a distribution over pitch, template and a small shift in log frequency, found by expectation
maximisation with sparse pitches; Silvet reads a CQT, and BW ERB bands with a template for each state of a sound.
Ours: templates learned from mixtures as mixes of partials, standing for states and instruments alike, with no
constraint on their order in time. `frontend=gammatone` gives BW's input.
"""

from collections.abc import Sequence

from amt.frontends.base import Frontend
from amt.models.methods.factorisation import Factorisation


class PLCA(Factorisation):
    def __init__(
        self,
        frontend: Frontend,
        slopes: Sequence[float],
        shifts: Sequence[float],
        sparsity: float,
        power: float,
        iterations: int,
        heads: Sequence[str] = ("frame",),
    ) -> None:
        # Expectation maximisation is the multiplicative update for the Kullback-Leibler divergence.
        super().__init__(
            frontend, slopes, shifts, beta=1.0, sparsity=sparsity, power=power, iterations=iterations, heads=heads
        )
