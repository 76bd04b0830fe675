"""Asking the parts model about every note of a recording, a few seconds at a time."""

from collections.abc import Iterator

import numpy as np

from amt.inference.scorer import Scorer
from amt.inference.tape import SAMPLE_RATE, Tape
from amt.music.performance import Performance

MOST_NOTES = 80
"""That the model is given at once."""

_ANSWERED_S = 5.5
_CONTEXT_S = 0.8
_CONTEXT_NOTES = 12


def hear(scorer: Scorer, performance: Performance, tape: Tape) -> np.ndarray:
    """A row for each note, with a field for each of the model's outputs."""
    notes = performance.notes
    pitch = performance.as_heard(notes).pitch + 12 * np.log2(performance.tuning_hz / 440)
    given = np.stack([notes.onset_s, notes.offset_s, pitch.clip(min=1)], axis=1)
    latest_offset_s = np.maximum.accumulate(notes.offset_s)
    answers = np.zeros(len(notes), scorer.signature.dtype)
    for first, stop in _runs(notes.onset_s):
        start_s = notes.onset_s[first] - _CONTEXT_S
        stop_s = notes.onset_s[stop - 1] + _CONTEXT_S
        earlier = np.arange(latest_offset_s.searchsorted(start_s), first)
        earlier = earlier[notes.offset_s[earlier] > start_s][-_CONTEXT_NOTES:]
        own_and_later = np.arange(first, min(notes.onset_s.searchsorted(stop_s), stop + _CONTEXT_NOTES))
        shown = given[np.append(earlier, own_and_later)] - [start_s, start_s, 0]
        samples = tape.read(round(start_s * SAMPLE_RATE), round(stop_s * SAMPLE_RATE))
        answers[first:stop] = scorer(samples, shown.astype(np.float32))[len(earlier) :][: stop - first]
    return answers


def _runs(onset_s: np.ndarray) -> Iterator[tuple[int, int]]:
    """Ranges of notes that are answered for at once. The last reaches back, so that it is as long as the others."""
    most = MOST_NOTES - 2 * _CONTEXT_NOTES
    stop = 0
    while stop < len(onset_s):
        first = min(stop, max(int(onset_s.searchsorted(onset_s[-1] - _ANSWERED_S)), len(onset_s) - most))
        stop = min(int(onset_s.searchsorted(onset_s[first] + _ANSWERED_S + 1e-6)), first + most)
        yield first, stop
