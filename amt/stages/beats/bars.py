"""Which beats start bars, and in what metre."""

from typing import NamedTuple

import numpy as np

from amt.decoding.signals import softmax
from amt.music.signatures import Metre, beats_in_bar
from amt.stages.beats.outputs import METRES
from amt.viterbi import best_path

_METRE_WEIGHT = 0.2
_DOUBT = 0.01
_SUREST_LOGIT = 4.0
_ODD_BAR_COST = 8.0
_FIRMNESS_COST = 5.0  # times its beats' logit, since an odd bar is mostly a beat that was gained or lost in doubt
_CHANGE_COST = 35.0
_HOLD_COST = 1.0
_NEVER = -1e9
_ALIKE = ({(2, 4), (4, 4)}, {(6, 8), (12, 8)})  # a piece keeps to one of each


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


def find_bars(outputs: np.ndarray, is_idle: np.ndarray, metre: Metre | None) -> tuple[list[Bar], np.ndarray]:
    """From the network's outputs at each beat. A given metre holds throughout.

    An idle beat, around which nothing starts, may be only a fermata's length. So it also says which beats count.
    """
    metres = [metre] if metre else list(METRES)
    shapes = [Bar(0, beats, one) for one in metres for beats in _lengths(beats_in_bar(one[0]))]
    states = [(shape, place) for shape in shapes for place in range(shape.beats)]
    suits = np.zeros((len(outputs), len(states)), np.float32)
    if not metre:
        likely = softmax(outputs["metre"][:, :-1])
        suits += _METRE_WEIGHT * np.log(likely + _DOUBT)[:, [METRES.index(shape.metre) for shape, _ in states]]
    odd_share = np.array([shape.is_odd / shape.beats for shape, _ in states], np.float32)
    suits -= _FIRMNESS_COST * outputs["beat"].clip(0, 3) * odd_share
    suits[np.ix_([0, -1], odd_share > 0)] = _NEVER
    counted = suits + outputs["downbeat"].clip(-_SUREST_LOGIT, _SUREST_LOGIT) * [place == 0 for _, place in states]
    held = suits + np.where(is_idle[:, None], -_HOLD_COST - outputs["beat"].clip(-2, _SUREST_LOGIT) / 2, _NEVER)

    onward = np.array([[_step(state, following) for following in states] for state in states])
    staying = np.where(np.eye(len(states)), 0, _NEVER)
    path = best_path(np.hstack([counted, held]), np.block([[onward, staying], [onward, staying]]))
    counts = path < len(states)
    found = enumerate(states[state] for state in path[counts].tolist())
    return [bar._replace(first=number - place) for number, (bar, place) in found if 0 in (place, number)], counts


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
    if {bar.metre, next_bar.metre} in _ALIKE:
        return _NEVER
    return -_ODD_BAR_COST * next_bar.is_odd - _CHANGE_COST * (next_bar.metre != bar.metre)
