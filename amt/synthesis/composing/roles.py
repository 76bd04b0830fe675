"""The roles that songs and bands share: a tune, and the chords behind it."""

from amt.synthesis import instruments
from amt.synthesis.chance import pick
from amt.synthesis.composing import guitar, lines
from amt.synthesis.composing.composition import WrittenPart
from amt.synthesis.composing.harmony import Harmony
from amt.synthesis.instruments import Instrument

TUNE_BEATS = (0.25, 0.5, 0.5, 0.5, 1, 1, 1, 1.5, 2, 3)


def tune_for(harmony: Harmony, instrument: Instrument) -> WrittenPart:
    notes = lines.melody(harmony, instrument.lowest, instrument.highest, TUNE_BEATS)
    return WrittenPart(instrument, notes, gain_db=harmony.rng.uniform(0, 5), melodic=True)


def backing(harmony: Harmony) -> WrittenPart:
    rng = harmony.rng
    if rng.random() < 0.35:
        return WrittenPart(instruments.GUITAR, guitar.chords(harmony))
    if rng.random() < 0.8:
        return WrittenPart(instruments.PIANO, lines.accompaniment(harmony), with_pedal=True)
    instrument = pick(rng, (*instruments.KEYBOARDS, instruments.SECTION))
    return WrittenPart(instrument, lines.accompaniment(harmony))
