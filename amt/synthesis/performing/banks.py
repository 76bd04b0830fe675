"""Folders of recorded notes, and which instrument each one holds."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from amt.audio.files import duration_s
from amt.errors import AmtError
from amt.files.folders import find_audio
from amt.music.pitch import named_pitch
from amt.synthesis.instruments import Instrument

_NOTE_NAME = re.compile(r"(?P<letter>[a-g])(?P<accidental>[#sb]?)(?P<octave>\d)(?:v(?P<layer>\d+))?", re.IGNORECASE)
_SHARPS = {"": 0, "#": 1, "s": 1, "b": -1}
_OTHER_SOUNDS = ("drums", "rooms", "slurs", "speech")
_REACH = 5  # semitones by which a recording may be moved

# For each family, patterns and their General MIDI programs. The first that is found in a folder's name counts, and
# the empty one is found in any.
_PROGRAMS = {
    "piano": {"electric|rhodes|wurlitzer": 5, "": 1},
    "guitar": {
        "(double|contra|upright|acoustic).?bass|bass.?(acoustic|upright)": 33,
        "fretless": 36,
        "bass": 34,
        "nylon|classical|spanish": 25,
        "electric": 28,
        "acoustic|steel|guitar": 26,
    },
    "plucked": {"harpsichord": 7, "clavinet": 8, "harp": 47, "banjo": 106, "koto": 108},
    "mallet": {"vibraphone|vibes": 12, "marimba": 13},
    "bowed": {"violin|fiddle": 41, "viola": 42, "cello": 43, "bass": 44},
    "flute": {"piccolo": 73, "recorder": 75, "": 74},
    "clarinet": {"": 72},
    "reed": {"oboe": 69, "anglais|english": 70, "bassoon": 71, "soprano": 65, "tenor": 67, "bari": 68, "sax": 66},
    "brass": {"trumpet": 57, "trombone": 58, "tuba": 59, "horn": 61},
    "organ": {"accordion": 22, "harmonica": 23, "strings": 49, "": 21},
    "voice": {"": 53},
}


@dataclass(frozen=True)
class Bank:
    """One instrument's recordings."""

    name: str
    family: str
    program: int
    """General MIDI's, or 0 where the name does not tell. Such a bank plays for its whole family, as unknown."""
    layers: dict[int, list[Path]]
    """For each pitch, from soft to loud."""

    @property
    def is_layered(self) -> bool:
        return any(len(layers) > 1 for layers in self.layers.values())

    def can_play(self, instrument: Instrument, pitches: np.ndarray) -> bool:
        if instrument.family != self.family or self.program not in (0, *instrument.programs):
            return False
        distances = np.abs(pitches[:, None] - np.array(list(self.layers))).min(axis=1)
        return (distances <= _REACH).mean() >= 0.9


def find_banks(root: Path) -> list[Bank]:
    """From `FAMILY/INSTRUMENT/.../NOTE.wav`, where a note is named like C4, Bb3, F#2, Fs2 or, with its layer, C4v9."""
    found: dict[tuple[str, ...], list[Path]] = defaultdict(list)
    for path in find_audio(root):
        if _NOTE_NAME.fullmatch(path.stem) and path.relative_to(root).parts[0].lower() not in _OTHER_SOUNDS:
            folders = path.relative_to(root).parts[:-1]
            if len(folders) < 2 or folders[0].lower() not in _PROGRAMS:
                raise AmtError(f"{path}: belongs in FAMILY/INSTRUMENT/, where FAMILY is one of {', '.join(_PROGRAMS)}")
            duration_s(path)  # so that a file that is not audio is refused now, and not in the middle of a run
            found[folders[:2]].append(path)
    if not found:
        raise AmtError(
            f"{root}: holds no recorded notes, with names like C4.wav; data/README.md says where to get some"
        )
    return [_bank(family, name, paths) for (family, name), paths in sorted(found.items())]


def _bank(family: str, name: str, paths: list[Path]) -> Bank:
    patterns = _PROGRAMS[family.lower()]
    program = next((program for pattern, program in patterns.items() if re.search(pattern, name.lower())), 0)
    layers: dict[int, list[Path]] = {}
    for (pitch, _), path in sorted((_pitch_and_layer(path), path) for path in paths):
        layers.setdefault(pitch, []).append(path)
    return Bank(f"{family}/{name}", family.lower(), program, layers)


def _pitch_and_layer(path: Path) -> tuple[int, int]:
    name = _NOTE_NAME.fullmatch(path.stem)
    assert name
    pitch = named_pitch(name["letter"], _SHARPS[name["accidental"].lower()], int(name["octave"]))
    return pitch, int(name["layer"] or 0)
