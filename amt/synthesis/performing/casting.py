"""Choosing what each part is played on. It is settled before any sound is made, since the labels name it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from amt.synthesis.chance import Rng, pick
from amt.synthesis.instruments import DRUMS, Instrument
from amt.synthesis.performing.banks import Bank
from amt.synthesis.performing.fonts import DRUM_BANK, PITCHED_BANK, Preset, presets

# By family: the share of parts that recorded notes play where there are any, and the synthesiser's share of the rest.
_SHARES = {
    "piano": (0.35, 0.2),
    "guitar": (0.35, 0.35),
    "voice": (0.15, 0.94),  # a recorded note has one vowel, and fonts have only choirs
    **dict.fromkeys(("bowed", "flute", "clarinet", "reed", "brass"), (0.45, 0.27)),
}
_OTHER_SHARES = (0.35, 0.25)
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
    """Of recorded sounds. Beside the banks' notes it may hold `drums/`, `rooms/` and `speech/`."""

    def choose(self, rng: Rng, instrument: Instrument, pitches: np.ndarray) -> Source:
        banks = [bank for bank in self.banks if bank.can_play(instrument, pitches)]
        recorded_share, synthesised_share = _SHARES.get(instrument.family, _OTHER_SHARES)
        if banks and rng.random() < recorded_share:
            return _favouring_large(rng, banks)
        if self.fonts and rng.random() >= synthesised_share * self.synthesiser:
            able = _presets_that_can_play(pick(rng, self.fonts), instrument, pitches)
            if able:
                return pick(rng, able)
        return Synthesised(instrument.programs[0])


def _favouring_large(rng: Rng, banks: list[Bank]) -> Bank:
    """A bank of few notes is sooner learned by heart."""
    weights = np.sqrt([len(bank.layers) for bank in banks])
    return banks[rng.choice(len(banks), p=weights / weights.sum())]


def _presets_that_can_play(font: Path, instrument: Instrument, pitches: np.ndarray) -> list[Preset]:
    """A drum's key cannot stand in for another."""
    available = presets(font, DRUM_BANK if instrument is DRUMS else PITCHED_BANK)
    reach = 0 if instrument is DRUMS else _FONT_REACH
    suited = [available[program] for program in instrument.programs if program in available]
    return [preset for preset in suited if preset.distances(pitches).max() <= reach]
