"""What the network is given of each frame: what starts, what sounds, and how the harmony moves.

No cue depends on the key or on the loudness of the whole. Times here are frames, from the first of the excerpt.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from amt.music.events import DRUMS, Hits
from amt.music.notes import Notes
from amt.music.table import Table
from amt.stages.beats.attacks import BANDS, Attacks
from amt.stages.beats.clock import BEAT_FRAMES, Clock
from amt.stages.beats.outputs import METRES

CHANNELS = 88

_REGISTERS = np.linspace(33, 88, 6)
_CONTOUR = np.linspace(-16, 16, 5)  # semitones from the notes around
_LENGTHS = np.log([2, 5, 12, 30, 75])
_BEATS_S = np.log(np.geomspace(0.25, 2.5, 5))
_NEIGHBOURHOODS = (5, 14, 36)
_HARMONY_REACHES = (4, 8, 16, 36)
_KEY_REACH = 200
_RINGING = 50  # frames after which a note no longer counts towards the harmony
_MAJOR_SCALES = np.array([np.roll([1.2, 0, 1, 0, 1.1, 1, 0, 1.2, 0, 1.1, 0, 0.9], tonic) for tonic in range(12)])


@dataclass(frozen=True)
class Music:
    """All that is heard of a piece, in seconds."""

    notes: Notes
    drums: Hits
    attacks: Attacks

    @property
    def onsets_s(self) -> np.ndarray:
        return np.sort(np.append(self.notes.onset_s, self.drums.time_s))


def cues(music: Music, clock: Clock, frames: range, metre: int | None = None) -> np.ndarray:
    """`[frames, CHANNELS]`. `metre` is one of `METRES`, if that is known."""
    start_s, stop_s = clock.seconds(np.array([frames.start - 1, frames.stop]))

    def in_frames[T: Table](table: T) -> T:
        return table.between(start_s, stop_s).warped(lambda time_s: clock.frames(time_s) - frames.start)

    notes = in_frames(music.notes)
    count = len(frames)
    columns = [
        _onsets(notes, count),
        _endings(notes, count),
        _harmony(notes, count),
        _drums(in_frames(music.drums), count),
        _attacks(in_frames(music.attacks), count),
        _soft_bins(np.log(BEAT_FRAMES * clock.frame_s(np.array(frames))), _BEATS_S) * clock.follows_tempo,
        np.broadcast_to(np.arange(len(METRES)) == metre, (count, len(METRES))),
    ]
    return np.concatenate(columns, axis=1, dtype=np.float32)


def _onsets(notes: Notes, count: int) -> np.ndarray:
    """Counted by register, length and loudness, and by how each stands to the notes around it."""
    frame = np.rint(notes.onset_s).astype(int).clip(0, count - 1)
    pitch = notes.pitch
    loudness = (notes.velocity - _usual(notes.velocity, frame, count, reach=50)) / 12 * (notes.velocity > 0)
    weights = [
        np.ones(len(notes)),
        _soft_bins(pitch, _REGISTERS),
        _soft_bins(pitch - _usual(pitch, frame, count, reach=12), _CONTOUR),
        _soft_bins(np.log(notes.release_s - notes.onset_s + 0.1), _LENGTHS),
        _soft_bins(np.log(notes.duration_s + 0.1), _LENGTHS[1:]),
        _soft_bins(loudness, np.linspace(-1.5, 1.5, 3))[:, ::2],
        *(_nearly_highest(-pitch, frame, count, reach) for reach in _NEIGHBOURHOODS),
        *(_nearly_highest(pitch, frame, count, reach) for reach in _NEIGHBOURHOODS[:2]),
        _soft_bins(np.log(_since_last(pitch, notes.onset_s)), _LENGTHS[1:]),
        _soft_bins(np.log(_since_last(np.rint(pitch) % 12, notes.onset_s)), _LENGTHS[1:])[:, 2:],
    ]
    return np.log1p(2 * _spread(notes.onset_s, np.column_stack(weights), count))


def _endings(notes: Notes, count: int) -> np.ndarray:
    ones = np.ones((len(notes), 1))
    return np.log1p(np.hstack([_spread(times, ones, count) for times in (notes.release_s, notes.offset_s)]))


def _harmony(notes: Notes, count: int) -> np.ndarray:
    """The chord and its bass as degrees of the prevailing scale, and how much each changes across the frame."""
    roll = _roll(notes, count)
    chord = roll.reshape(count, -1, 12).sum(axis=1, dtype=np.int8).astype(np.float32)
    sounding = chord.sum(axis=1, keepdims=True)
    lowest = roll.argmax(axis=1)
    bass = np.zeros_like(chord)
    bass[np.arange(count), lowest % 12] = np.interp(lowest, [45, 72], [1, 0.2]) * (sounding[:, 0] > 0)
    tonic = (_sums(chord, _KEY_REACH) @ _MAJOR_SCALES.T).argmax(axis=1)
    degrees = (tonic[:, None] + np.arange(12)) % 12
    columns = [
        np.log1p(sounding),
        np.sqrt(np.take_along_axis(chord, degrees, axis=1)),
        np.take_along_axis(bass, degrees, axis=1),
        *_changes(chord, _HARMONY_REACHES),
        *_changes(bass, _HARMONY_REACHES[1:]),
    ]
    return np.column_stack(columns)


def _drums(hits: Hits, count: int) -> np.ndarray:
    force = np.where(hits.velocity > 0, hits.velocity / max(hits.velocity.max(initial=0), 1), 0.8)
    return 2 * _spread(hits.time_s, (hits.kind[:, None] == np.arange(len(DRUMS))) * force[:, None], count)


def _attacks(attacks: Attacks, count: int) -> np.ndarray:
    in_band = (attacks.band[:, None] == np.arange(BANDS)) * attacks.strength[:, None]
    strengths = _spread(attacks.time_s, in_band, count)
    return np.log1p(3 * strengths / (np.quantile(strengths, 0.97, axis=0) + 1e-3))


def _roll(notes: Notes, count: int) -> np.ndarray:
    """Booleans `[frames, 132]`, where keys are down."""
    key = np.rint(notes.pitch).astype(int).clip(0, 127)
    first = np.rint(notes.onset_s)
    stop = np.rint(notes.release_s).clip(first + 2, first + _RINGING)
    steps = np.zeros((count + 1, 132), np.int16)
    np.add.at(steps, (first.astype(int).clip(0, count), key), 1)
    np.add.at(steps, (stop.astype(int).clip(0, count), key), -1)
    return steps[:-1].cumsum(axis=0, dtype=np.int16) > 0


def _changes(classes: np.ndarray, reaches: Sequence[int]) -> list[np.ndarray]:
    """Twice the cosine distance from what sounds before each frame to what sounds from it on."""
    margin = max(reaches)
    totals = np.pad(classes.T, ((0, 0), (margin + 1, margin))).cumsum(axis=1)
    changes = []
    for reach in reaches:
        sums = totals[:, reach:] - totals[:, :-reach] + 1e-2
        sums /= np.sqrt(np.square(sums).sum(axis=0))
        before, after = (sums[:, first : first + len(classes)] for first in (margin - reach, margin))
        changes.append(2 - 2 * (before * after).sum(axis=0))
    return changes


def _nearly_highest(pitch: np.ndarray, frame: np.ndarray, count: int, reach: int) -> np.ndarray:
    """1 for a note above which none starts within reach, and less the further it lies below the highest."""
    tops = np.full(count + 2 * reach, -np.inf)
    np.maximum.at(tops, frame + reach, pitch)
    return np.exp((pitch - sliding_window_view(tops, 2 * reach + 1)[frame].max(axis=1)) / 2)


def _usual(values: np.ndarray, frame: np.ndarray, count: int, reach: int) -> np.ndarray:
    """For each note, the mean over those that start within reach."""
    totals = np.column_stack([np.bincount(frame, values, count), np.bincount(frame, minlength=count)])
    total, number = _sums(totals, reach)[frame].T
    return total / number


def _since_last(kinds: np.ndarray, times: np.ndarray) -> np.ndarray:
    """The time since the last event of each one's kind, and a long time for the first."""
    order = np.argsort(np.rint(kinds), kind="stable")
    is_first = np.diff(np.rint(kinds)[order], prepend=-1) != 0
    gaps = np.empty(len(times))
    gaps[order] = np.where(is_first, 1e3, np.diff(times[order], prepend=0))
    return gaps + 0.1


def _sums(values: np.ndarray, reach: int) -> np.ndarray:
    """Over the frames within reach of each."""
    totals = np.pad(values, ((reach + 1, reach), (0, 0))).cumsum(axis=0)
    return totals[2 * reach + 1 :] - totals[: len(values)]


def _soft_bins(values: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Each value shared between the two nearest centres."""
    position = np.interp(values, centres, np.arange(len(centres)))
    return (1 - np.abs(position[:, None] - np.arange(len(centres)))).clip(min=0)


def _spread(times: np.ndarray, weights: np.ndarray, count: int) -> np.ndarray:
    """Each event's row of weights, shared between the two nearest frames."""
    width = weights.shape[1]
    position = times.clip(-1, count) + 1
    before = position.astype(int)
    late = (position - before)[:, None]
    cells = (before[:, None] * width + np.arange(width)).ravel()
    size = (count + 3) * width
    totals = np.bincount(cells, (weights * (1 - late)).ravel(), size)
    totals = totals + np.bincount(cells + width, (weights * late).ravel(), size)
    return totals.reshape(-1, width)[1 : count + 1]
