"""Training batches for the beats stage. As with audio, each depends only on the seed, the step and the rank."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from amt.data.batches import BatchSettings
from amt.data.beats.accompanying import reaccompanied
from amt.data.beats.library import Library
from amt.data.beats.listening import from_midi, from_recording
from amt.data.beats.playing import played
from amt.music.events import Beats
from amt.music.grid import nearest
from amt.music.performance import Performance
from amt.stages.beats.clock import BEAT_FRAMES, FRAME_RATE, Clock
from amt.stages.beats.cues import Music, cues
from amt.stages.beats.outputs import METRES, PERIODS, metre_class
from amt.stages.beats.tempo import course_of
from amt.synthesis.chance import Rng, log_uniform, pick, wander

_FOLLOWING_SHARE = 0.58  # of excerpts are on a clock that follows the tempo
_BEAT_WIDTH_FRAMES = 0.7
_PERIOD_WIDTH_OCTAVES = 0.07


class Example(NamedTuple):
    """The cues, and for each frame the targets of `amt.stages.beats.outputs`, with ones where they are known."""

    cues: Tensor
    beat: Tensor
    downbeat: Tensor
    period: Tensor
    metres: Tensor
    """Those that it may be in."""
    beat_known: Tensor
    downbeat_known: Tensor


class Take(NamedTuple):
    true: Performance
    heard: Music


def take(rng: Rng, library: Library, least_s: float, least_beats: int) -> Take:
    """A passage of at least that length, unless its piece is shorter."""
    score, freedom = library.draw(rng)
    stretch = np.exp(rng.normal(0, 0.1) if score.drums else rng.normal(-0.03, 0.17))
    is_waltz = bool(score.metres and (score.metres.numerator == 3).all() and not score.drums and rng.random() < 0.25)
    if is_waltz:
        stretch = min(stretch, log_uniform(rng, 0.28, 0.58) / _beat_s(score))
    start_s, stop_s = _passage(rng, score, least_s / stretch, least_beats)
    tables = {name: getattr(score, name) for name in ("notes", "drums", "beats", "metres")}
    tables = {name: table.excerpt(start_s, stop_s, stretch) for name, table in tables.items() if table is not None}
    notes = tables["notes"].transposed(int(rng.integers(-5, 6)))
    notes = notes[notes.onset_s > -0.05]
    if notes and rng.random() < 0.25:  # a piano without its singer, or a singer alone
        is_chosen = notes.part == pick(rng, np.unique(notes.part))
        notes = notes[is_chosen if rng.random() < 0.4 or is_chosen.all() else ~is_chosen]
    written = Performance(**tables | {"notes": notes})
    if rng.random() < (0.75 if is_waltz else 0.22):
        written = reaccompanied(rng, written, in_a_band=bool(written.drums))
    true = played(rng, replace(written, notes=written.notes.without_unisons()), freedom)
    is_recorded = rng.random() < (0.85 if true.drums else 0.5)
    return Take(true, from_recording(rng, true) if is_recorded else from_midi(rng, true))


@dataclass
class BeatBatches(torch.utils.data.Dataset[Example]):
    library: Library
    size: BatchSettings
    seed: int
    rank: int = 0

    def __getitem__(self, step: int) -> Example:
        rng = np.random.default_rng([self.seed, step, self.rank])
        examples = [self._example(rng) for _ in range(self.size.excerpts)]
        return Example(*(torch.from_numpy(np.array(arrays, np.float32)) for arrays in zip(*examples, strict=True)))

    def _example(self, rng: Rng) -> tuple[np.ndarray, ...]:
        count = self.size.frames
        follows = rng.random() < _FOLLOWING_SHARE
        least_s, least_beats = (8, count // BEAT_FRAMES + 2) if follows else (1.03 * count / FRAME_RATE, 0)
        true, heard = take(rng, self.library, least_s, least_beats)
        beats = true.beats or Beats()
        start_s = rng.uniform(-1, 0.5)
        clock = _guessed_clock(rng, beats, start_s) if follows else Clock.even(start_s)
        frames_s = clock.seconds(np.arange(count))
        metres = _metres(true, frames_s)
        is_told = rng.random() < 0.2 and (metres == metres[0]).all() and metres[0].sum() == 1
        given = cues(heard, clock, range(count), int(metres[0].argmax()) if is_told else None)
        beat, downbeat, period, beat_known, downbeat_known = _targets(beats.warped(clock.frames), count)
        return given, beat, downbeat, period, metres, beat_known, downbeat_known


def _beat_s(score: Performance) -> float:
    return float(np.median(np.diff((score.beats or Beats()).time_s)))


def _passage(rng: Rng, score: Performance, least_s: float, least_beats: int) -> tuple[float, float]:
    """Openings and endings come more often than their share, since every piece has them."""
    beats_s = (score.beats or Beats()).time_s
    beats_s = beats_s if len(beats_s) > 1 else np.arange(0, score.end_s + 1, 0.6)
    last = min(len(beats_s) - least_beats, np.searchsorted(beats_s, beats_s[-1] - least_s))
    first = int(np.clip(rng.uniform(-0.1, 1.05) * last, 0, max(last, 0)))
    start_s = beats_s[first] - rng.uniform(0, 0.5)
    return start_s, max(start_s + least_s, beats_s[min(first + least_beats, len(beats_s) - 1)]) + 0.5


def _guessed_clock(rng: Rng, beats: Beats, start_s: float) -> Clock:
    """One that follows the tempo as well as a first hearing does, or only as a user's hint does."""
    beats_s = beats.time_s if len(beats) > 1 else np.arange(2) * rng.uniform(0.3, 1.2)
    beat_s = course_of(beats_s)
    if rng.random() < 0.3:
        beat_s = np.full(len(beat_s), np.median(beat_s))
    error = rng.normal(0, pick(rng, (0.02, 0.05, 0.13))) + pick(rng, (0, 0.03, 0.08)) * wander(rng, len(beat_s), 10)
    return Clock.following(beats_s[:-1], beat_s * np.exp(error), start_s)


def _metres(true: Performance, frames_s: np.ndarray) -> np.ndarray:
    """Where it is unknown, any but that of music without a beat."""
    known = np.eye(len(METRES) + 1)
    if not true.metres:
        return np.tile(1 - known[-1] if true.beats else known[-1], (len(frames_s), 1))
    classes = map(metre_class, true.metres.numerator.tolist())
    rows = np.array([1 - known[-1] if index is None else known[index] for index in classes])
    return rows[np.searchsorted(true.metres.time_s[1:], frames_s)]


def _targets(beats: Beats, count: int) -> tuple[np.ndarray, ...]:
    """From beats whose times are frames."""
    frame = np.arange(count)
    if len(beats) < 2:
        return np.zeros(count), np.zeros(count), np.zeros((count, len(PERIODS))), np.zeros(count), np.zeros(count)
    times = beats.time_s
    beat = nearest(times, frame)
    lengths = np.diff(times).clip(PERIODS[0], PERIODS[-1])
    is_known = (frame > times[0] - 2) & (frame < times[-1] + 2)
    period = np.exp(-0.5 * (np.log2(lengths[:, None] / PERIODS).clip(-0.5, 0.5) / _PERIOD_WIDTH_OCTAVES) ** 2)
    return (
        np.exp(-0.5 * ((frame - times[beat]).clip(-5, 5) / _BEAT_WIDTH_FRAMES) ** 2),
        beats.place[beat] == 1,
        (period / period.sum(axis=1, keepdims=True))[np.searchsorted(times[1:-1], frame)],
        is_known,
        is_known & (beats.place[beat] > 0),
    )
