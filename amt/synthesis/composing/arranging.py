"""Giving lines to players: each gets one that suits it, in a key and an octave where it is at home."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from amt.music.notes import Notes
from amt.synthesis.chance import Rng, pick
from amt.synthesis.composing.composition import Composition, WrittenPart
from amt.synthesis.composing.voicing import added_line, playable
from amt.synthesis.instruments import Instrument


class Idiom(NamedTuple):
    """Most of what is written for an instrument lies between two pitches, and is no quicker than this."""

    lowest: int
    highest: int
    quickest_s: float

    @property
    def centre(self) -> float:
        return (self.lowest + self.highest) / 2


IDIOMS = {
    "violin": Idiom(57, 86, 0.08),
    "viola": Idiom(50, 74, 0.08),
    "cello": Idiom(38, 66, 0.09),
    "double bass": Idiom(29, 52, 0.13),
    "flute": Idiom(64, 90, 0.08),
    "oboe": Idiom(61, 84, 0.09),
    "cor anglais": Idiom(54, 76, 0.1),
    "clarinet": Idiom(53, 82, 0.08),
    "bassoon": Idiom(38, 65, 0.1),
    "soprano saxophone": Idiom(59, 82, 0.09),
    "alto saxophone": Idiom(53, 77, 0.09),
    "tenor saxophone": Idiom(47, 71, 0.09),
    "baritone saxophone": Idiom(38, 62, 0.11),
    "trumpet": Idiom(57, 79, 0.11),
    "horn": Idiom(49, 72, 0.13),
    "trombone": Idiom(43, 67, 0.15),
    "tuba": Idiom(30, 53, 0.15),
    "bass voice": Idiom(43, 61, 0.12),
    "tenor": Idiom(48, 67, 0.12),
    "alto": Idiom(55, 73, 0.12),
    "soprano": Idiom(60, 79, 0.12),
}

_OCTAVES = np.arange(-36, 37, 12)
_OCTAVE_STRAIN = 1.2  # moving one line by an octave against the others is as bad as lying so many semitones too high
_OUT_OF_REACH_STRAIN = 8.0
_DARING = (0.3, 0.3, 0.3, 0.3, 0.8, 0.8, 1.5)  # the strain that is put up with, so that whole ranges are heard
_CONTRABASS = 45  # an instrument whose centre is lower mostly doubles the bass
_MEZZO_FORTE = 80


def arranged(rng: Rng, lines: Sequence[Notes], players: Sequence[Instrument], backing: Composition) -> Composition:
    """The players' parts, in their order, and then the backing, which is transposed with them.

    Lines are left out or added until each player has one. There must be a line or a backing to start from.
    """
    lines = _dealt(rng, _enough(rng, lines, players, backing), players)
    lines = [_in_idiom(line, player) for line, player in zip(lines, players, strict=True)]
    semitones, octaves = _transposition(rng, lines, players, furthest=5 if backing.parts else 12)
    parts = [
        WrittenPart(player, within_reach(line.transposed(semitones + octave), player), melodic=True)
        for line, player, octave in zip(lines, players, octaves, strict=True)
    ]
    backing = backing.transposed(semitones)
    return replace(backing, parts=parts + backing.parts)


def within_reach(notes: Notes, instrument: Instrument) -> Notes:
    """Notes that the instrument lacks are moved in by octaves."""
    up = np.ceil((instrument.lowest - notes.pitch).clip(min=0) / 12)
    down = np.ceil((notes.pitch - instrument.highest).clip(min=0) / 12)
    return notes.replace(pitch=notes.pitch + 12 * (up - down))


def _enough(rng: Rng, lines: Sequence[Notes], players: Sequence[Instrument], backing: Composition) -> list[Notes]:
    """A new line doubles another, or else lies where the players are furthest from any line."""
    lines = list(lines)
    centres = np.array([IDIOMS[player.name].centre for player in players])
    while len(lines) < len(players):
        heights = np.array([line.pitch.mean() for line in lines] or [0.0])
        centre = centres[np.abs(centres[:, None] - heights).min(axis=1).argmax()]
        if lines and centre < _CONTRABASS and rng.random() < 0.7:
            lines.append(lines[heights.argmin()].transposed(-12))
        elif lines and rng.random() < 0.12:
            lines.append(pick(rng, lines).transposed(pick(rng, (0, -12))))
        else:
            others = [*lines, *(part.notes for part in backing.parts)]
            lines.append(added_line(rng, others, centre + rng.normal(0, 3)))
    return lines


def _dealt(rng: Rng, lines: Sequence[Notes], players: Sequence[Instrument]) -> list[Notes]:
    """Higher lines go to higher instruments, as a rule. Those that mostly rest are the first to be left out."""
    centres = np.array([IDIOMS[player.name].centre for player in players]) + rng.normal(0, 2.2, len(players))
    heights = np.array([line.pitch.mean() for line in lines])
    sounding_s = np.array([line.duration_s.sum() for line in lines])
    resting = 1 - sounding_s / max(sounding_s.max(), 1e-9)
    _, chosen = linear_sum_assignment((centres[:, None] - heights) ** 2 + (15 * resting) ** 2)
    return [lines[index] for index in chosen]


def _in_idiom(line: Notes, player: Instrument) -> Notes:
    """Written dynamics are halved, since a sound font would make a pianissimo inaudible."""
    line = playable(line, IDIOMS[player.name].quickest_s, most_at_once=2 if player.family == "bowed" else 1)
    return line.replace(velocity=np.where(line.velocity > 0, (line.velocity + _MEZZO_FORTE) / 2, 0))


def _transposition(
    rng: Rng, lines: Sequence[Notes], players: Sequence[Instrument], furthest: int
) -> tuple[int, list[int]]:
    """The semitones by which all move, and those of each line's own octaves. The less strain, the likelier."""
    keys = np.arange(-furthest, furthest + 1)
    shifts = keys[:, None] + _OCTAVES
    strains = np.array([_strain(line, player, shifts) for line, player in zip(lines, players, strict=True)])
    daring = pick(rng, _DARING)
    strains += _OCTAVE_STRAIN * (len(lines) > 1) * np.abs(_OCTAVES) / 12
    strains -= daring * rng.gumbel(size=(len(lines), 1, len(_OCTAVES))) / len(lines)
    key = (strains.min(axis=2).sum(axis=0) - daring * rng.gumbel(size=len(keys))).argmin()
    return int(keys[key]), _OCTAVES[strains[:, key].argmin(axis=1)].tolist()


def _strain(line: Notes, player: Instrument, shifts: np.ndarray) -> np.ndarray:
    """For each shift, the semitones by which a note then lies outside the usual range, on average."""
    idiom = IDIOMS[player.name]
    pitch = shifts[..., None] + line.pitch
    outside = np.abs(pitch - pitch.clip(idiom.lowest, idiom.highest))
    return (outside + _OUT_OF_REACH_STRAIN * ~player.reaches(pitch)).mean(axis=-1)
