"""How well each of the 24 keys suits a passage: its cues, weighted by their degrees in that key.

`profiles.json` has the weights, which `python -m amt.training.key_profiles` fits, for three textures.
"""

import json
from functools import cache
from importlib.resources import files

import numpy as np

from amt.music.notes import Notes
from amt.music.performance import Performance
from amt.music.signatures import Key
from amt.stages.key.cues import CUES

KEYS = [Key((7 * tonic - 3 * minor + 6) % 12 - 6, minor) for minor in (False, True) for tonic in range(12)]
"""The major keys from C upwards, then the minor ones. Each is spelled as most often: Db and Gb major, Eb minor."""

TEXTURES = ("line", "chords", "band")

_MOST_OVERLAP = 1.3  # notes at a time, in a single line
_LEAST_HITS = 0.1  # for each note, in a band

# Riffs, vamps and the blues are named for the note that their bass comes back to, whatever their scale. The songs that
# the weights are fitted on have none of these, so the tonic in a band's bass counts this much more.
_BAND_BASS = 4.0


def number_of(key: Key) -> int:
    """Its place in `KEYS`, however it is spelled."""
    return 12 * key.minor + key.tonic


def texture_of(performance: Performance) -> str:
    if len(performance.drums or ()) > _LEAST_HITS * len(performance.notes):
        return "band"
    return "line" if _overlap(performance.notes) < _MOST_OVERLAP else "chords"


def _overlap(notes: Notes) -> float:
    """How many notes sound, on average, in the middle of one."""
    middles_s = (notes.onset_s + notes.release_s) / 2
    return float(np.mean(notes.onset_s.searchsorted(middles_s) - np.sort(notes.release_s).searchsorted(middles_s)))


def log_odds(cues: np.ndarray, texture: str) -> np.ndarray:
    """Of each of `KEYS`."""
    weights, minor_bias = _profiles(texture)
    return in_every_key(weights) @ cues.ravel() + minor_bias * (np.arange(24) >= 12)


def in_every_key(weights: np.ndarray) -> np.ndarray:
    """From `[major and minor, cues, degrees]` to `[keys, cues * pitch classes]`."""
    return np.stack([np.roll(mode, tonic, axis=1).ravel() for mode in weights for tonic in range(12)])


@cache
def _profiles(texture: str) -> tuple[np.ndarray, float]:
    stored = json.loads(files(__package__).joinpath("profiles.json").read_bytes())[texture]
    weights = np.array([[stored[mode][cue] for cue in CUES] for mode in ("major", "minor")])
    if texture == "band":
        weights[:, CUES.index("bass"), 0] += _BAND_BASS
    return weights, stored["minor_bias"]
