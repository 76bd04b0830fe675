"""What the parts model says of a recording's notes, as chances."""

from dataclasses import dataclass

import numpy as np

from amt.decoding.signals import softmax
from amt.music.notes import Notes
from amt.music.timbres import INDEX, IS_LINE, MOST_SEATS, STRAY, first_seat

# Added to the model's log chances. Real singers are further from rendered ones than real instruments are, and the
# rendered saxophones are so varied that they claim whatever is unfamiliar.
_BIASES = {"voice": 0.9, "saxophone": -1.0}


@dataclass(frozen=True)
class Evidence:
    """Each array has a row for each note."""

    notes: Notes
    timbres: np.ndarray
    """The chance of each of `TIMBRES`, given that somebody played the note."""
    stray: np.ndarray
    """The chance that nobody did."""
    lines: np.ndarray
    """The chance that 0, 1, 2 and so on players of lines are heard around the note."""
    all_seats: np.ndarray

    @classmethod
    def of(cls, notes: Notes, answers: np.ndarray) -> Evidence:
        logits = answers["instrument"].astype(float)
        for name, bias in _BIASES.items():
            logits[:, INDEX[name]] += bias
        return cls(
            notes=notes,
            timbres=softmax(logits[:, :STRAY]),
            stray=softmax(logits)[:, STRAY],
            lines=softmax(answers["lines"].astype(float)),
            all_seats=0.5 + 0.5 * np.tanh(answers["seat"].astype(float) / 2),
        )

    @property
    def weights(self) -> np.ndarray:
        """How much each note counts in a decision for the whole piece. Short notes are the least well heard."""
        return (1 - self.stray) * np.sqrt(self.notes.duration_s.clip(0.02, 1))

    @property
    def is_line(self) -> np.ndarray:
        return self.timbres @ IS_LINE

    def seats(self, players: int) -> np.ndarray:
        """For each of so many players of lines, from the highest down, the chance that they have a note of a line.

        In an ensemble that is larger than the model knows, neighbours share a seat.
        """
        known = min(players, MOST_SEATS)
        return self.all_seats[:, first_seat(known) + np.arange(players) * known // max(players, 1)]
