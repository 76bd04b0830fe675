"""How far an estimate may be off and still count. The defaults are MIREX's and mir_eval's."""

from dataclasses import dataclass

from amt.settings import Amount, Positive


@dataclass(frozen=True)
class Tolerances:
    onset_s: Positive = 0.05
    offset_ratio: Amount = 0.2
    """Of the reference note's length."""
    offset_s: Positive = 0.05
    """The least, for short notes."""
    pitch_cents: Positive = 50.0
    velocity: Positive = 0.1
    """Of the reference's range of velocities."""
    beat_s: Positive = 0.07
    drum_s: Positive = 0.05

    @property
    def semitones(self) -> float:
        return self.pitch_cents / 100


MIREX = Tolerances()
