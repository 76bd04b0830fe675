"""A score as someone might play it. Its beats move with its notes."""

from dataclasses import replace

import numpy as np

from amt.data.beats.rubato import Warp, rubato
from amt.music.events import Beats, Pedals
from amt.music.notes import Notes
from amt.music.performance import Performance
from amt.synthesis.chance import Rng, log_uniform, pick, wander
from amt.synthesis.composing.repertoire import plays_chords

_USUAL_VELOCITY = 70
_ON_THE_BEAT_S = 0.04


def played(rng: Rng, score: Performance, freedom: float) -> Performance:
    """See `rubato` for `freedom`."""
    beats = score.beats or Beats()
    notes = _touch(rng, _articulated(rng, score.notes), beats)
    if rng.random() < (0.7 if plays_chords(notes.instrument).any() else 0.3):
        pedals = _pedalling(rng, beats, score.end_s)
        notes = notes.sustained(pedals.down_s, pedals.up_s)
    music = replace(score, notes=notes)
    if len(beats) > 1:
        music = _warped(music, rubato(rng, beats, notes.onset_s, freedom))
    music = _warped(music, _unevenness(rng, music.end_s, size_s=rng.uniform(0, 0.004 + 0.014 * min(freedom, 1))))
    return replace(music, notes=_loosened(rng, music.notes, freedom))


def _warped(music: Performance, warp: Warp) -> Performance:
    return replace(music, **{name: table.warped(warp) for name, table in music.tables().items()})


def _unevenness(rng: Rng, end_s: float, size_s: float) -> Warp:
    knots_s = np.arange(-1, end_s + 1, 0.11)
    lags_s = rng.normal(0, size_s, len(knots_s)).clip(-0.04, 0.04)
    return lambda time_s: time_s + np.interp(time_s, knots_s, lags_s)


def _articulated(rng: Rng, notes: Notes) -> Notes:
    """Short notes are detached or overlapped in turns, and most long ones let go early."""
    turns = np.interp(notes.onset_s, np.arange(0, 400, 2), wander(rng, 200, 2))
    detached = rng.uniform(-0.7, 0.1) + 0.25 * turns + rng.normal(0, rng.uniform(0.05, 0.35), len(notes))
    share = np.exp(detached * np.interp(notes.duration_s, [0.3, 1.5], [1, 0.35])).clip(0.15, 1.4)
    length_s = np.minimum(notes.duration_s * share, notes.duration_s + 0.08).clip(min=0.04)
    return notes.replace(offset_s=notes.onset_s + length_s)


def _touch(rng: Rng, notes: Notes, beats: Beats) -> Notes:
    """Players accent beats far less than is thought. High and long notes are louder."""
    if rng.random() < 0.12:
        return notes.replace(velocity=0)
    accent = np.zeros(len(notes))
    for marks_s in (beats.time_s, beats.downbeats_s):
        first, stop = np.searchsorted(marks_s, [notes.onset_s - _ON_THE_BEAT_S, notes.onset_s + _ON_THE_BEAT_S])
        accent += rng.uniform(-0.5, 5) * (stop > first)
    written = np.where(notes.velocity > 0, notes.velocity, _USUAL_VELOCITY) - _USUAL_VELOCITY
    swell = np.interp(notes.onset_s, np.arange(0, 400, 0.5), wander(rng, 800, log_uniform(rng, 2, 10)))
    velocity = _USUAL_VELOCITY + accent + rng.uniform(0.3, 1) * written + rng.uniform(2, 10) * swell
    velocity += rng.uniform(0, 0.6) * (notes.pitch - 62) + rng.uniform(0, 5) * np.log(notes.duration_s / 0.3)
    velocity += rng.normal(0, rng.uniform(4, 10), len(notes))
    return notes.replace(velocity=(_USUAL_VELOCITY + rng.uniform(0.4, 1.1) * (velocity - _USUAL_VELOCITY)).clip(1, 127))


def _pedalling(rng: Rng, beats: Beats, end_s: float) -> Pedals:
    """Changed on most downbeats, on some other beats, and now and then between them."""
    chance = np.where(beats.place == 1, rng.uniform(0.6, 1), rng.uniform(0.05, 1))
    astray_s = rng.uniform(0, end_s, round(max(end_s, 0) * pick(rng, (0.05, 0.2, 0.5, 1.2))))
    changes_s = np.sort(np.append(beats.time_s[rng.random(len(beats)) < chance], astray_s))
    changes_s = np.sort(changes_s + rng.normal(rng.uniform(-0.05, 0.08), 0.03, len(changes_s)))
    down_s = changes_s[:-1] + 0.12
    used = (changes_s[1:] > down_s) & (rng.random(len(down_s)) < rng.uniform(0.4, 1.3))
    return Pedals.from_columns(down_s[used], changes_s[1:][used])


def _loosened(rng: Rng, notes: Notes, freedom: float) -> Notes:
    """The notes of a chord do not fall together: the tune may lead or lag, and some chords are spread."""
    height = (notes.pitch - 62) / 20
    moments_s = np.arange(-1, notes.end_s + 1, 0.25)
    spread_s = rng.normal(0, 0.006 * freedom, len(moments_s))
    spread_s += rng.uniform(0.02, 0.08, len(moments_s)) * (rng.random(len(moments_s)) < 0.02 * freedom)
    lag_s = (height - 0.5) * spread_s[np.searchsorted(moments_s, notes.onset_s).clip(max=len(moments_s) - 1)]
    lag_s += rng.normal(0, rng.uniform(0.002, 0.014), len(notes))
    return notes.replace(**{name: values + lag_s for name, values in notes.columns.items() if name.endswith("_s")})
