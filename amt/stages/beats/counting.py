"""Beats with their bars, and the ways in which a count is put right."""

from dataclasses import dataclass, replace

import numpy as np

from amt.music.events import Beats, Metres
from amt.music.signatures import beats_in_bar
from amt.stages.beats.bars import Bar

_SETTLED_BARS = 4
_BEFORE_THE_START_S = 0.04
_ON_THE_BEAT = 0.2  # of a beat; a time that someone has read off a player is no nearer


@dataclass(frozen=True)
class Count:
    beats_s: np.ndarray
    bars: list[Bar]
    """One after another. The first may have begun before the beats, and the last may go on after them."""

    def beats(self) -> Beats:
        numbers = np.arange(len(self.beats_s))
        firsts = np.array([bar.first for bar in self.bars])
        places = numbers - firsts[np.searchsorted(firsts, numbers, "right") - 1] + 1
        return Beats.from_columns(self.beats_s.clip(min=0), places).select(self.beats_s > -_BEFORE_THE_START_S)

    def metres(self) -> Metres:
        rows = [(0.0, *self.bars[0].signature)]
        for bar in self.bars:
            if bar.signature != rows[-1][1:]:
                rows.append((self.beats_s[bar.first], *bar.signature))
        return Metres(rows)

    def without_odd_bars(self, is_marked: np.ndarray) -> Count:
        """For a metre that is told. Each is taken for rubato that has gained or lost a beat."""
        pieces = []
        bars: list[Bar] = []
        for bar in self.bars:
            beats_s = self.beats_s[max(bar.first, 0) : bar.first + bar.beats + 1]
            usual = beats_in_bar(bar.metre[0])
            if bar.is_odd:
                beats_s = _recounted(beats_s, is_marked[bar.first :], usual)
                bar = bar._replace(beats=usual)
            pieces.append(beats_s[: bar.beats + min(bar.first, 0)])
            bars.append(bar._replace(first=bars[-1].first + bars[-1].beats) if bars else bar)
        return Count(np.concatenate(pieces), bars)

    def from_downbeat(self, downbeat_s: float) -> Count:
        """With a bar line there. Later ones move alike, unless the count falls into step with it by itself."""
        first = int(np.abs(self.beats_s - downbeat_s).argmin())
        gaps_s = np.diff(self.beats_s)
        lengths_s = np.minimum(np.append(gaps_s[0], gaps_s), np.append(gaps_s, gaps_s[-1]))
        shift = np.clip((downbeat_s - self.beats_s[first]) / lengths_s[first], -0.6, 0.6)
        beats_s = self.beats_s + shift * lengths_s * (abs(shift) > _ON_THE_BEAT)
        if abs(shift) > _ON_THE_BEAT or beats_s[first] < 0:
            beats_s[first] = downbeat_s

        opening = next(bar for bar in reversed(self.bars) if bar.first <= first)
        usual = beats_in_bar(opening.metre[0])
        later = [bar for bar in self.bars if bar.first >= first + _SETTLED_BARS * usual]
        delay = (first - later[0].first) % usual if later else 0
        later = [bar._replace(first=bar.first + delay) for bar in later if bar.first + delay < len(beats_s)]
        stop = later[0].first if later else len(beats_s)
        early = [Bar(start, usual, opening.metre) for start in range(-(-first % usual), stop, usual)]
        return replace(self, beats_s=beats_s, bars=early + later)


def _recounted(beats_s: np.ndarray, is_marked: np.ndarray, count: int) -> np.ndarray:
    """A bar, with the next one's downbeat. Beats without a chord go first, and the longest are split."""
    is_marked = is_marked[: len(beats_s)]
    while len(beats_s) - 1 > count:
        weakest = 1 + np.argmin((beats_s[2:] - beats_s[:-2]) * (1 + is_marked[1:-1]))
        beats_s = np.delete(beats_s, weakest)
        is_marked = np.delete(is_marked, weakest)
    while len(beats_s) - 1 < count:
        longest = np.diff(beats_s).argmax()
        beats_s = np.insert(beats_s, longest + 1, beats_s[longest : longest + 2].mean())
    return beats_s
