"""The key of a performance."""

from dataclasses import replace

import numpy as np

from amt.music.events import Keys
from amt.music.performance import Performance
from amt.music.signatures import Key

_PROFILES = np.array([[4, 0, 2, 0, 3, 2, 0, 3.5, 0, 2, 0, 1.5], [4, 0, 2, 3, 0, 2, 0, 3.5, 1.7, 0.3, 1, 1]])


def with_keys(performance: Performance, told: Key | None = None) -> Performance:
    """A key that is told holds throughout. Music without pitched notes has none."""
    notes = performance.notes
    if told:
        return replace(performance, keys=Keys([(0.0, *told)]))
    if not notes:
        return replace(performance, keys=Keys())
    chroma = np.bincount(notes.key % 12, np.sqrt(notes.duration_s), 12)
    fits = np.array([_PROFILES @ np.roll(chroma, -tonic) for tonic in range(12)])
    tonic, minor = np.unravel_index(fits.argmax(), fits.shape)
    return replace(performance, keys=Keys([(0.0, (7 * tonic - 3 * minor + 6) % 12 - 6, minor)]))
