"""The key of a performance, with its mode and its changes.

sections   where the signature changes
cues       what tells the key of each section
profiles   which key that is
"""

from dataclasses import replace
from itertools import groupby, pairwise

import numpy as np

from amt.music.events import Beats, Keys
from amt.music.grid import nearest
from amt.music.performance import Performance
from amt.music.signatures import Key
from amt.stages.key.cues import Harmony
from amt.stages.key.profiles import KEYS, log_odds, number_of, texture_of
from amt.stages.key.sections import bar_of, section_starts_s

_C_MAJOR = Key(0)
_SURELY = 2.0  # the log odds that overrule what a file may only have left at its default
_LAST_CHORD_S = 2.0

type Rows = list[tuple[float, Key]]
"""Keys with their starts in seconds."""


def with_keys(performance: Performance, told: Key | None = None, stated: Keys | None = None) -> Performance:
    """A key that is told holds throughout. Music without pitched notes has none.

    The signatures that a file has `stated` are kept. But files say C major where nobody has set a key, and major where
    nobody has set a mode, so those two give way to notes that clearly say otherwise.
    """
    if told:
        return replace(performance, keys=Keys([(0.0, *told)]))
    if not performance.notes:
        return replace(performance, keys=stated or Keys())
    downbeats_s = (performance.beats or Beats()).downbeats_s
    rows = (stated and _checked(performance, stated, downbeats_s)) or _found(performance, downbeats_s)
    changes = [next(alike) for _, alike in groupby(rows, key=lambda row: row[1])]
    return replace(performance, keys=Keys([(start_s, *key) for start_s, key in changes]))


def _found(performance: Performance, downbeats_s: np.ndarray) -> Rows:
    """Neighbours that turn out to share a signature are one section, whose key is then judged as a whole."""
    starts_s = section_starts_s(performance.notes, downbeats_s)
    keys = [KEYS[odds.argmax()] for odds in _log_odds(performance, starts_s, downbeats_s)]
    starts_s = [next(alike)[0] for _, alike in groupby(zip(starts_s, keys, strict=True), lambda row: row[1].sharps)]
    if len(starts_s) < len(keys):
        keys = [KEYS[odds.argmax()] for odds in _log_odds(performance, starts_s, downbeats_s)]
    return list(zip(starts_s, _spelled(keys), strict=True))


def _spelled(keys: list[Key]) -> list[Key]:
    """Gb major is F# major among keys with sharps, and likewise Eb minor."""
    has_sharps = sum(key.sharps for key in keys if key.sharps > -6) > 0
    return [key._replace(sharps=6) if key.sharps == -6 and has_sharps else key for key in keys]


def _checked(performance: Performance, stated: Keys, downbeats_s: np.ndarray) -> Rows | None:
    """On bar lines. None if they say nothing."""
    by_start = dict(zip([0.0, *_on_bar_lines(downbeats_s, stated.time_s[1:])], stated, strict=True))
    if performance.activity is not None:  # a transcription's were found or told
        return list(by_start.items())
    rows = []
    for (start_s, key), odds in zip(by_start.items(), _log_odds(performance, [*by_start], downbeats_s), strict=True):
        minor = key._replace(minor=True)
        key = minor if odds[number_of(minor)] > odds[number_of(key)] + _SURELY else key
        if set(stated) == {_C_MAJOR} and odds.max() > odds[number_of(key)] + _SURELY:
            return None
        rows.append((start_s, key))
    return rows


def _on_bar_lines(downbeats_s: np.ndarray, times_s: np.ndarray) -> list[float]:
    if not len(downbeats_s):
        return times_s.tolist()
    return downbeats_s[nearest(downbeats_s, times_s)].tolist()


def _log_odds(performance: Performance, starts_s: list[float], downbeats_s: np.ndarray) -> list[np.ndarray]:
    """Of each key, in each section. Only a recording can be cut off: a file of notes ends with its last chord."""
    notes = performance.notes
    texture = texture_of(performance)
    edges = bar_of(notes, np.array(starts_s)).searchsorted(np.arange(len(starts_s) + 1))
    ends_s = [*starts_s[1:], performance.duration_s or notes.end_s + _LAST_CHORD_S]
    return [
        log_odds(Harmony.of(notes[first:stop]).cues(downbeats_s, end_s), texture)
        if stop > first
        else np.zeros(len(KEYS))
        for (first, stop), end_s in zip(pairwise(edges), ends_s, strict=True)
    ]
