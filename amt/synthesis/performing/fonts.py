"""Sound fonts: where they are, and which programs and keys they have.

Only a font's index is read (SoundFont 2.04, section 7), so that what will play is known without its samples.
"""

import os
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import BinaryIO

import numpy as np

from amt.errors import AmtError
from amt.files.folders import user_path
from amt.music.grid import nearest

PITCHED_BANK = 0
DRUM_BANK = 128

_SYSTEM_FOLDERS = (Path("/usr/share/sounds/sf2"), Path("/usr/share/sounds/sf3"), Path("/usr/share/soundfonts"))

# The numbers of the generators, as the format calls a zone's settings.
_INSTRUMENT = 41
_KEY_RANGE = 43
_SAMPLE = 53
_ALL_KEYS = 127 << 8  # the highest key is in the upper byte

_Zone = dict[int, int]


@dataclass(frozen=True)
class Preset:
    font: Path
    bank: int
    program: int
    """From 1."""
    keys: tuple[int, ...]
    """Those that have a sample."""

    def nearest_keys(self, pitches: np.ndarray) -> np.ndarray:
        keys = np.array(self.keys)
        return keys[nearest(keys, pitches)]

    def distances(self, pitches: np.ndarray) -> np.ndarray:
        return np.abs(self.nearest_keys(pitches) - pitches)


def find_font(name: str | Path, *folders: Path) -> Path:
    """A path, or the name of a sound font in these folders or the system's."""
    candidates = [user_path(name)]
    for folder in (*folders, *_SYSTEM_FOLDERS):
        candidates += [Path(folder, f"{name}{suffix}") for suffix in ("", ".sf2", ".sf3")]
    for path in candidates:
        if os.path.isfile(path):
            presets(path.resolve())  # so that a file that is no font is refused now, and not in the middle of a run
            return path.resolve()
    raise AmtError(f"{name}: no such sound font; data/README.md says which packages hold them")


@cache
def presets(font: Path, bank: int = PITCHED_BANK) -> dict[int, Preset]:
    """By program."""
    try:
        with open(font, "rb") as file:
            return {preset.program: preset for preset in _read_presets(font, _read_index(file), bank) if preset.keys}
    except OSError as error:
        raise AmtError(f"{font}: cannot be read: {error.strerror}") from error
    except (struct.error, LookupError) as error:
        raise AmtError(f"{font}: is not a sound font") from error


def _read_index(file: BinaryIO) -> dict[bytes, bytes]:
    """The tables of the `pdta` list, by name. That list comes third, after the font's description and its samples."""
    file.seek(12)
    for _ in range(2):
        _, size = struct.unpack("<4sI", file.read(8))
        file.seek(size, os.SEEK_CUR)
    file.seek(12, os.SEEK_CUR)
    tables = {}
    for _ in range(9):
        name, size = struct.unpack("<4sI", file.read(8))
        tables[name] = file.read(size)
    return tables


def _read_presets(font: Path, index: dict[bytes, bytes], wanted_bank: int) -> Iterator[Preset]:
    """A preset's zones each name an instrument, whose zones each name a sample. A key must lie in both."""
    instrument_zones = _zones(index[b"ibag"], index[b"igen"])
    instrument_keys = [
        {key for zone in _playing(instrument_zones[first:end], _SAMPLE) for key in _keys(zone)}
        for (first,), (end,) in pairwise(struct.iter_unpack("<20xH", index[b"inst"]))
    ]
    preset_zones = _zones(index[b"pbag"], index[b"pgen"])
    for (number, bank, first), (_, _, end) in pairwise(struct.iter_unpack("<20x3H12x", index[b"phdr"])):
        if bank == wanted_bank:
            zones = _playing(preset_zones[first:end], _INSTRUMENT)
            keys = {key for zone in zones for key in instrument_keys[zone[_INSTRUMENT]].intersection(_keys(zone))}
            yield Preset(font, bank, number + 1, tuple(sorted(keys)))


def _zones(bags: bytes, generators: bytes) -> list[_Zone]:
    settings = list(struct.iter_unpack("<2H", generators))
    return [dict(settings[first:end]) for (first,), (end,) in pairwise(struct.iter_unpack("<H2x", bags))]


def _playing(zones: list[_Zone], what_is_played: int) -> list[_Zone]:
    """A first zone that plays nothing holds the defaults of the others."""
    defaults = zones[0] if zones and what_is_played not in zones[0] else {}
    return [defaults | zone for zone in zones if what_is_played in zone]


def _keys(zone: _Zone) -> range:
    highest, lowest = divmod(zone.get(_KEY_RANGE, _ALL_KEYS), 256)
    return range(lowest, min(highest, 127) + 1)
