"""Non-negative matrix factorisation with harmonic templates (Vincent, Bertin and Badeau 2010).

Published: one template a pitch, built from its partials, fitted under a beta divergence. Ours: templates that are
learned from labelled data and then fixed, where theirs adapt to each recording; bands for noise; compression.
"""

from collections.abc import Sequence

from amt.frontends.base import Frontend
from amt.models.methods.factorisation import Factorisation


class NMF(Factorisation):
    def __init__(
        self, frontend: Frontend, beta: float, power: float, iterations: int, heads: Sequence[str] = ("frame",)
    ) -> None:
        super().__init__(
            frontend,
            slopes=[1.0],
            shifts=[0.0],
            beta=beta,
            sparsity=1.0,
            power=power,
            iterations=iterations,
            heads=heads,
        )
