"""A MIDI file's clock, which ties its ticks to seconds."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from amt.errors import AmtError
from amt.music.events import Tempos

DEFAULT_QUARTER_US = 500_000
MAX_TICKS = 9_990_000
"""pretty_midi refuses a file past ten million."""

_SMPTE_RATES = {0xE8: 24.0, 0xE7: 25.0, 0xE3: 30000 / 1001, 0xE2: 30.0}
_LONGEST_QUARTER_US = 0xFFFFFF
_FINE_ENOUGH_S = 0.002
_USUAL_DIVISIONS = (960, 1920, 3072, 1000, 880)  # between them, multiples of what sequencers and data sets use
_FINE_DIVISIONS = (960, 1920, 3840, 7680, 15360)
_COARSE_DIVISIONS = (480, 240, 120, 96, 48, 24, 12, 6, 3, 1)


@dataclass(frozen=True)
class Clock:
    ticks_per_quarter: float
    change_ticks: np.ndarray
    """Where each tempo starts. The first is 0."""
    quarter_us: np.ndarray
    """Each tempo, as the microseconds of a quarter note."""

    @classmethod
    def of_file(cls, division: int, changes: dict[int, int]) -> Clock:
        """From a header's division, and the microseconds of a quarter by the tick at which they start."""
        frames_per_s = _SMPTE_RATES.get(division >> 8)
        ticks_per_frame = division & 0xFF
        if frames_per_s and ticks_per_frame:  # time code, on which tempos have no effect
            return cls.of_tempos(frames_per_s * ticks_per_frame * DEFAULT_QUARTER_US / 1e6, {})
        return cls.of_tempos(division, changes)

    @classmethod
    def of_tempos(cls, ticks_per_quarter: float, changes: dict[int, int]) -> Clock:
        ticks, quarter_us = np.array(sorted(({0: DEFAULT_QUARTER_US} | changes).items())).T
        differs = np.diff(quarter_us, prepend=0) != 0
        return cls(ticks_per_quarter, ticks[differs], quarter_us[differs])

    @classmethod
    def for_writing(cls, tempos: Tempos, times_s: np.ndarray, end_s: float) -> Clock:
        """One on which `times_s` fall exactly if that can be, and else finely, as far as the file's length allows."""
        for division in _USUAL_DIVISIONS:
            clock = cls._following(tempos, division)
            if clock._reaches(end_s) and np.allclose(clock.seconds(clock.ticks(times_s)), times_s, 0, 1e-7):
                return clock
        slowest_quarter_s = 60 / tempos.quarters_per_minute.min(initial=120.0)
        fine = [division for division in _FINE_DIVISIONS if slowest_quarter_s / division <= _FINE_ENOUGH_S]
        wanted = fine[0] if fine else _FINE_DIVISIONS[-1]
        for division in (*reversed(_FINE_DIVISIONS), *_COARSE_DIVISIONS):
            if division <= wanted and (clock := cls._following(tempos, division))._reaches(end_s):
                return clock
        raise AmtError(f"a tempo of {tempos.quarters_per_minute.max():g} is too fast for a MIDI file of this length")

    @classmethod
    def _following(cls, tempos: Tempos, ticks_per_quarter: int) -> Clock:
        """Each change goes to the tick that is nearest on the clock so far, so rounding never adds up."""
        changes = {}
        tick = 0
        reached_s = 0.0
        quarter_us = DEFAULT_QUARTER_US
        for time_s, tempo in zip(tempos.time_s.tolist(), tempos.quarters_per_minute.tolist(), strict=True):
            tick_s = quarter_us / 1e6 / ticks_per_quarter
            steps = max(round((time_s - reached_s) / tick_s), 0)
            tick += steps
            reached_s += steps * tick_s
            quarter_us = changes[tick] = round(60e6 / tempo)
            if not 0 < quarter_us <= _LONGEST_QUARTER_US:
                raise AmtError(f"the tempo of {tempo:g} at {time_s:g} s is beyond what MIDI holds")
        return cls.of_tempos(ticks_per_quarter, changes)

    def seconds(self, ticks: ArrayLike) -> np.ndarray:
        tempo = np.searchsorted(self.change_ticks, ticks, side="right") - 1
        since_us = (ticks - self.change_ticks[tempo]).astype(float) * self.quarter_us[tempo] / self.ticks_per_quarter
        return self._changes_s()[tempo] + since_us / 1e6

    def ticks(self, times_s: ArrayLike) -> np.ndarray:
        """The nearest ones. Times before the start go to the start."""
        times_s = np.maximum(times_s, 0.0)
        changes_s = self._changes_s()
        tempo = np.searchsorted(changes_s, times_s, side="right") - 1
        since = (times_s - changes_s[tempo]) * 1e6 * self.ticks_per_quarter / self.quarter_us[tempo]
        return self.change_ticks[tempo] + np.rint(since).astype(int)

    def tempos(self) -> Tempos:
        return Tempos.from_columns(self._changes_s(), 60e6 / self.quarter_us)

    def _changes_s(self) -> np.ndarray:
        lengths_us = np.diff(self.change_ticks).astype(float) * self.quarter_us[:-1] / self.ticks_per_quarter
        return np.append(0.0, np.cumsum(lengths_us) / 1e6)

    def _reaches(self, end_s: float) -> bool:
        return bool(self.ticks(end_s) < MAX_TICKS)
