"""Which beats start bars, and in what metre."""

from typing import NamedTuple

import numpy as np

from amt.music.signatures import Metre, beats_in_bar
from amt.stages.beats.outputs import METRES, chances
from amt.viterbi import best_path

_METRE_WEIGHT = 0.35
_DOUBT = 0.01
_SUREST_LOGIT = 4.0
_ODD_BAR_COST = 5.0
_CHANGE_COST = 22.0
_NEVER = -1e9


class Bar(NamedTuple):
    first: int
    """The number of its first beat, which is negative in an upbeat's bar."""
    beats: int
    metre: Metre
    """That of the bars around it, even if this one is longer or shorter."""

    @property
    def is_odd(self) -> bool:
        return self.beats != beats_in_bar(self.metre[0])

    @property
    def signature(self) -> Metre:
        numerator, denominator = self.metre
        return numerator // beats_in_bar(numerator) * self.beats, denominator


def find_bars(outputs: np.ndarray, metre: Metre | None) -> list[Bar]:
    """From the network's outputs at each beat. A given metre holds throughout."""
    metres = [metre] if metre else list(METRES)
    shapes = [Bar(0, beats, one) for one in metres for beats in _lengths(beats_in_bar(one[0]))]
    states = [(shape, place) for shape in shapes for place in range(shape.beats)]
    starts = np.array([place == 0 for _, place in states])
    scores = outputs["downbeat"].clip(-_SUREST_LOGIT, _SUREST_LOGIT) * starts
    if not metre:
        likely = chances(outputs["metre"][:, :-1])
        scores += _METRE_WEIGHT * np.log(likely + _DOUBT)[:, [METRES.index(shape.metre) for shape, _ in states]]
    is_odd = np.array([shape.is_odd for shape, _ in states])
    scores[np.ix_([0, -1], is_odd)] = _NEVER
    path = best_path(scores, np.array([[_step(state, following) for following in states] for state in states]))
    found = ((number, *states[state]) for number, state in enumerate(path))
    return [shape._replace(first=number - place) for number, shape, place in found if place == 0 or number == 0]


def _lengths(usual: int) -> list[int]:
    """Of its bars, in beats. Six beats would read as compound time, and one as three."""
    odd = {usual - 1, usual + 1, usual // 2} - {0, 1, 6, 9, 12, usual}
    return [usual, *sorted(odd)]


def _step(state: tuple[Bar, int], following: tuple[Bar, int]) -> float:
    bar, place = state
    next_bar, next_place = following
    if place + 1 < bar.beats:
        return 0.0 if following == (bar, place + 1) else _NEVER
    if next_place:
        return _NEVER
    return -_ODD_BAR_COST * next_bar.is_odd - _CHANGE_COST * (next_bar.metre != bar.metre)
