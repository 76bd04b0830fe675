"""How a channel's pedals and bends act on its notes. The writer uses it to foresee what a reader will hear."""

import numpy as np

from amt.music.events import SOSTENUTO, SUSTAIN, Bends, Pedals
from amt.music.notes import Notes

_MIDDLE = 0.49  # just short of a half, so that a note which is bent half way through does not hang on rounding


def pedalled(notes: Notes, pedals: Pedals) -> Notes:
    """The notes with the offsets that follow from their releases. Striking a key again ends its last note."""
    sustain = pedals.select(pedals.controller == SUSTAIN)
    sostenuto = pedals.select(pedals.controller == SOSTENUTO)
    held = notes.replace(offset_s=notes.release_s).sustained(sustain.down_s, sustain.up_s)
    if not sostenuto:
        return held
    # The sostenuto catches the notes that sound when it is pressed, and the sustain pedal may take them over from it.
    press = np.searchsorted(sostenuto.down_s, held.offset_s) - 1
    caught = (press >= 0) & (sostenuto.down_s[press] >= held.onset_s)
    caught_until_s = np.minimum(np.where(caught, sostenuto.up_s[press], 0.0), held.next_onset_s())
    let_go_s = np.maximum(held.offset_s, caught_until_s)
    taken_over = held.replace(offset_s=let_go_s, release_s=let_go_s).sustained(sustain.down_s, sustain.up_s)
    return taken_over.replace(release_s=notes.release_s)


def median_bend(notes: Notes, bends: Bends) -> np.ndarray:
    """For each note, the median over its time of the bend in semitones."""
    starts_s = np.append(-np.inf, bends.time_s)
    semitones = np.append(0.0, bends.semitones)
    first = np.searchsorted(starts_s, notes.onset_s, side="right") - 1
    stop = np.searchsorted(starts_s, notes.offset_s)
    medians = semitones[first]
    for note in np.flatnonzero(stop - first > 1).tolist():
        during = slice(first[note], stop[note])
        edges_s = np.append(starts_s[during].clip(min=notes.onset_s[note]), notes.offset_s[note])
        medians[note] = _weighted_median(semitones[during], np.diff(edges_s))
    return medians


def _weighted_median(values: np.ndarray, weights: np.ndarray) -> float:
    order = np.argsort(values)
    totals = weights[order].cumsum()
    middle = int(totals.searchsorted(_MIDDLE * totals[-1]))
    return float(values[order][middle])
