"""Random draws. Their order makes a seed's clip, so to add, drop or swap one changes the data."""

from collections.abc import Mapping, Sequence

import numpy as np

type Rng = np.random.Generator


def pick[T](rng: Rng, choices: Sequence[T]) -> T:
    """List a choice several times to make it likelier."""
    return choices[int(rng.integers(len(choices)))]


def pick_weighted[T](rng: Rng, weights: Mapping[T, float]) -> T:
    chances = np.array(list(weights.values()), dtype=float)
    return list(weights)[rng.choice(len(chances), p=chances / chances.sum())]


def log_uniform(rng: Rng, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def wander(rng: Rng, length: int, period: float) -> np.ndarray:
    """A random curve of about unit size that turns every `period` points."""
    positions = np.arange(length) / period + rng.random()
    turns = np.arange(length / period + 3)
    return np.interp(positions, turns, rng.normal(size=len(turns)))
