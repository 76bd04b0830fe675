"""Choosing what each part is played on. It is settled before any sound is made, since the labels name it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from amt.synthesis.chance import Rng, pick
from amt.synthesis.instruments import DRUMS, Instrument
from amt.synthesis.performing.banks import Bank
from amt.synthesis.performing.fonts import DRUM_BANK, PITCHED_BANK, Preset, presets

_RECORDED_SHARE = 0.35  # of the parts whose instrument has recorded notes
_SYNTHESISED_SHARES = {"voice": 0.75, "guitar": 0.35, "piano": 0.2}  # of the rest; fonts have no solo singers
_OTHER_SYNTHESISED_SHARE = 0.25
_FONT_REACH = 12  # semitones by which a font's nearest key may be bent


@dataclass(frozen=True)
class Synthesised:
    program: int
    """What the built-in synthesiser imitates."""


Source = Bank | Preset | Synthesised


@dataclass(frozen=True)
class Sources:
    fonts: Sequence[Path] = ()
    banks: Sequence[Bank] = ()
    synthesiser: bool = True
    """If not, it plays only what no font can."""
    folder: Path | None = None
    """Of recorded sounds. Beside the banks' notes it may hold `drums/`, `rooms/`, `slurs/` and `speech/`."""

    def choose(self, rng: Rng, instrument: Instrument, pitches: np.ndarray) -> Source:
        banks = [bank for bank in self.banks if bank.can_play(instrument, pitches)]
        if banks and rng.random() < _RECORDED_SHARE:
            return pick(rng, banks)
        synthesised_share = _SYNTHESISED_SHARES.get(instrument.family, _OTHER_SYNTHESISED_SHARE) * self.synthesiser
        if self.fonts and rng.random() >= synthesised_share:
            able = _presets_that_can_play(pick(rng, self.fonts), instrument, pitches)
            if able:
                return pick(rng, able)
        return Synthesised(instrument.programs[0])


def _presets_that_can_play(font: Path, instrument: Instrument, pitches: np.ndarray) -> list[Preset]:
    """A drum's key cannot stand in for another."""
    available = presets(font, DRUM_BANK if instrument is DRUMS else PITCHED_BANK)
    reach = 0 if instrument is DRUMS else _FONT_REACH
    suited = [available[program] for program in instrument.programs if program in available]
    return [preset for preset in suited if preset.distances(pitches).max() <= reach]
