"""Beats from a MIDI file's tempo map and metres.

A beat is the metre's unit, or three of them in compound time: 6/8 has two beats.
"""

import math
from itertools import pairwise

import numpy as np

from amt.formats.midi.clock import DEFAULT_QUARTER_US, Clock
from amt.music.events import Beats, Metres, Tempos
from amt.music.performance import Performance
from amt.music.signatures import COMMON_TIME, Metre, beats_in_bar

_MAX_BEATS = 1_000_000
_LEAST_FIT = 0.3
_MOST_MISFIT = -0.05
_DEFAULT_DIVISION = 96
_LEAST_EXACT = 0.7  # by chance, an eighth of the onsets are
_LEAST_ONSETS = 8


def read_beats(clock: Clock, metres: Metres | None, onsets_s: np.ndarray, end_s: float) -> Beats | None:
    """The file's grid up to `end_s`, if that is the music's.

    It is not if it is the default of 4/4 at 120, or if the notes take no notice of it, as when someone has played
    into a sequencer without a click.
    """
    signatures = _signatures(clock, metres)
    if clock.quarter_us.tolist() == [DEFAULT_QUARTER_US] and set(signatures.values()) == {COMMON_TIME}:
        return None
    bar_lines = _from_the_upbeats_bar(signatures, clock.ticks_per_quarter)
    if not _fit_the_grid(clock.ticks(onsets_s), bar_lines, clock.ticks_per_quarter):
        return None
    return _beats(clock, metres, end_s)


def default_beats(performance: Performance) -> Beats | None:
    """Those of a file that states 4/4 at 120, if nearly all of its notes were sequenced on that grid."""
    onsets_s = np.unique(performance.onsets_s)
    if performance.tempos or set(performance.metres or ()) != {COMMON_TIME} or len(onsets_s) < _LEAST_ONSETS:
        return None
    clock = Clock.of_tempos(_DEFAULT_DIVISION, {})
    ticks = clock.ticks(onsets_s)
    is_exact = (ticks % (_DEFAULT_DIVISION // 8) == 0) | (ticks % (_DEFAULT_DIVISION // 6) == 0)  # 32nds, or sextuplets
    if is_exact.mean() < _LEAST_EXACT or not _fit_the_grid(ticks, {0: COMMON_TIME}, clock.ticks_per_quarter):
        return None
    return _beats(clock, performance.metres, performance.end_s)


def sequencer_beats(tempos: Tempos, metres: Metres | None, end_s: float) -> Beats | None:
    """Those that a sequencer shows up to `end_s`, whether they are the music's or not."""
    return _beats(Clock.for_writing(tempos, tempos.time_s, end_s), metres, end_s)


def _signatures(clock: Clock, metres: Metres | None) -> dict[int, Metre]:
    """By tick."""
    signatures = {0: COMMON_TIME}
    if metres:
        signatures |= dict(zip(clock.ticks(metres.time_s).tolist(), metres, strict=True))
    return signatures


def _beats(clock: Clock, metres: Metres | None, end_s: float) -> Beats | None:
    """Places in the bar are known only if the file states a metre other than 1/4."""
    bar_lines = _from_the_upbeats_bar(_signatures(clock, metres), clock.ticks_per_quarter)
    end = int(clock.ticks(end_s))
    ticks: list[float] = []
    places: list[int] = []
    for start, stop in pairwise([*bar_lines, end]):
        numerator, denominator = bar_lines[start]
        per_bar = beats_in_bar(numerator)
        beat_ticks = clock.ticks_per_quarter * 4 * (numerator // per_bar) / denominator
        count = max(math.ceil((min(stop, end) - start) / beat_ticks), 0)
        if len(ticks) + count > _MAX_BEATS:
            return None
        ticks += (start + np.arange(count) * beat_ticks).tolist()
        places += (np.arange(count) % per_bar + 1).tolist()
    has_bars = metres is not None and metres.numerator.max() > 1
    unheard = np.searchsorted(ticks, 0)
    return Beats.from_columns(clock.seconds(np.array(ticks[unheard:])), places[unheard:] if has_bars else 0)


def _from_the_upbeats_bar(signatures: dict[int, Metre], ticks_per_quarter: float) -> dict[int, Metre]:
    """Files hold an upbeat as one short bar with a metre of its own. It is the end of a bar that began before them."""
    if len(signatures) < 2:
        return signatures
    (_, first), (change, second), *later = signatures.items()
    first_ticks, second_ticks = (round(4 * ticks_per_quarter * top / bottom) for top, bottom in (first, second))
    if change > first_ticks or change >= second_ticks:
        return signatures
    return dict([(change - second_ticks, second), *later])


def _fit_the_grid(onset_ticks: np.ndarray, signatures: dict[int, Metre], ticks_per_quarter: float) -> bool:
    """Whether onsets gather at the quarters or one of their usual divisions, and do not shun quarters or eighths.

    The second rules out a grid that has the right tempo but lies a sixteenth or an eighth beside the music. In a
    metre of eighths, such as 6/8, quarters mean nothing.
    """
    if not len(onset_ticks):
        return False
    starts = np.array(list(signatures))
    metre = (np.searchsorted(starts, onset_ticks, side="right") - 1).clip(min=0)
    quarters = (onset_ticks - starts[metre]) / ticks_per_quarter
    has_quarters = np.array([denominator <= 4 for _, denominator in signatures.values()])[metre]
    fit = {division: np.cos(2 * np.pi * division * quarters).mean() for division in (2, 3, 4)}
    fit[1] = (np.cos(2 * np.pi * quarters) * has_quarters).mean()
    return bool(max(fit.values()) >= _LEAST_FIT and min(fit[1], fit[2]) >= _MOST_MISFIT)
