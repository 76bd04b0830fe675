"""A pianist's sustain pedal."""

import numpy as np

from amt.music.events import Pedals
from amt.synthesis.chance import Rng, log_uniform
from amt.synthesis.composing.composition import WrittenPart

_RETAKE_S = 0.12  # from the note on which the pedal is changed until it is down again


def pedalling(rng: Rng, part: WrittenPart, duration_s: float) -> Pedals:
    """As marked. Without marks most pianists pedal all the same, and change just after a low note."""
    if not part.with_pedal:
        return Pedals()
    if part.pedal_marks:
        return _with_one_foot(part.pedal_marks)
    notes = part.notes
    if rng.random() < 0.25 or not notes:
        return Pedals()
    low_onsets_s = np.append(notes.onset_s[notes.pitch <= np.median(notes.pitch)], duration_s + 1)
    usual_length_s = log_uniform(rng, 0.4, 2.0)
    wanted_s = np.cumsum(usual_length_s * rng.uniform(0.5, 1.5, round(5 * duration_s)))
    next_low_note = np.searchsorted(low_onsets_s, wanted_s).clip(max=len(low_onsets_s) - 1)
    changes_s = np.unique(np.append(0, low_onsets_s[next_low_note]))
    used = rng.random(len(changes_s) - 1) < rng.uniform(0.5, 1.2)
    down_s = changes_s[:-1] + _RETAKE_S
    up_s = changes_s[1:] + rng.uniform(-0.02, 0.03)
    used &= up_s > down_s
    return Pedals.from_columns(down_s[used], up_s[used])


def _with_one_foot(marks: Pedals) -> Pedals:
    """Presses that overlap, as those of two tracks may, become one."""
    up_s = np.maximum.accumulate(marks.up_s)
    lifted = marks.down_s[1:] >= up_s[:-1]
    return Pedals.from_columns(marks.down_s[np.append(True, lifted)], up_s[np.append(lifted, True)])
