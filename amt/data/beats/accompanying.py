"""Other accompaniments for a tune and its harmony, since the scores have few studies, waltzes or off-beat chords."""

from dataclasses import replace

import numpy as np

from amt.music.events import Beats
from amt.music.notes import Notes
from amt.music.performance import Performance
from amt.music.signatures import beats_in_bar
from amt.synthesis.chance import Rng, log_uniform, pick

_CHORD_NOTES = 3


def reaccompanied(rng: Rng, music: Performance, in_a_band: bool) -> Performance:
    """Its inner notes give way to a pattern, for all of it or from some bar on."""
    beats = music.beats
    if not beats or not music.metres or len(beats) < 8 or len(music.notes) < 24 or not beats.place.all():
        return music
    numerator = int(music.metres.numerator[0])
    is_compound = beats_in_bar(numerator) != numerator
    pattern = pick(rng, (_syncopation, _off_beats) if in_a_band else (_figuration,) * 6 + (_oom_pah, _off_beats))
    if is_compound:  # or it would be a waltz
        pattern = _figuration
    elif numerator == 3 and np.median(np.diff(beats.time_s)) < 0.6 and rng.random() < 0.8:
        pattern = _oom_pah
    position, length, wanted = pattern(rng, beats, 3 if is_compound else 2)
    numbers = np.arange(len(beats))
    is_inside = position < numbers[-1]
    position, wanted = position[is_inside], wanted[is_inside]
    onset_s, offset_s = (np.interp(at, numbers, beats.time_s) for at in (position, position + length))
    new = Notes.from_columns(onset_s, offset_s, _nearest_in_chord(music.notes, beats, position, wanted), velocity=60)

    old = music.notes
    lowest, highest = np.quantile(old.pitch, [0.2, 0.72])
    is_outer = (old.pitch <= lowest) & (pattern is not _oom_pah) | (old.pitch >= highest) & (rng.random() < 0.8)
    start_s = pick(rng, beats.downbeats_s.tolist() or [0]) if rng.random() < 0.25 else -np.inf
    notes = Notes.join([old[is_outer | (old.onset_s < start_s)], new[new.onset_s >= start_s]])
    return replace(music, notes=notes.replace(velocity=np.where(notes.velocity > 0, notes.velocity, 70)))


type _Pattern = tuple[np.ndarray, float, np.ndarray]
"""Each note's position and the length of all, in beats, and the pitch near which each lies."""


def _figuration(rng: Rng, beats: Beats, division: int) -> _Pattern:
    """Quick broken chords, whose shape comes again with each beat, half beat or pair of beats."""
    choices = np.array([3, 6, 12] if division == 3 else [2, 3, 4, 4, 6, 8, 12])
    per_beat = log_uniform(rng, 5, 13) * np.median(np.diff(beats.time_s))
    steps = int(choices[np.argmin(np.abs(np.log(choices / per_beat)) + rng.normal(0, 0.1, len(choices)))])
    period = max(pick(rng, (steps, steps, 2 * steps, steps // division)), 2)
    rising = np.linspace(-1, 1, period)
    shape = pick(rng, (rising, rising, -rising, 1 - 2 * np.abs(rising), rng.uniform(-1, 1, period)))
    step = np.arange(steps * len(beats))
    from_bar_line = step % steps + steps * (beats.place[step // steps] - 1)
    drift = np.repeat(np.convolve(rng.normal(0, rng.uniform(0, 3), len(beats)), np.ones(5), "same"), steps)
    wanted = rng.uniform(48, 80) + drift + rng.uniform(1, 2.2) * min(period + 1, 8) * shape[from_bar_line % period]
    return step / steps, 1 / steps, wanted


def _oom_pah(rng: Rng, beats: Beats, division: int) -> _Pattern:
    """A bass note, and chords after it."""
    steps = 2 if np.median(np.diff(beats.time_s)) > rng.uniform(0.6, 0.85) else 1
    step = np.arange(steps * len(beats))
    place = beats.place[step // steps]
    is_bass = step % steps == 0 if steps > 1 else (place == 1) | (place == 3) & (beats.place.max() == 4)
    position, _, wanted = _chords(rng, step[~is_bass] / steps)
    bass = rng.uniform(36, 46) + rng.normal(0, 2, is_bass.sum())
    return np.append(position, step[is_bass] / steps), rng.uniform(0.5, 1) / steps, np.append(wanted, bass)


def _off_beats(rng: Rng, beats: Beats, division: int) -> _Pattern:
    """Chords between the beats, or on the even ones."""
    between = np.arange(len(beats)) + 0.5
    return _chords(rng, between if rng.random() < 0.65 else np.flatnonzero(beats.place % 2 == 0))


def _syncopation(rng: Rng, beats: Beats, division: int) -> _Pattern:
    """Chords in a rhythm of one or two bars, which mostly shuns the beat."""
    is_struck = rng.random(pick(rng, (8, 16))) < 0.3
    is_struck[1::2] |= rng.random(len(is_struck) // 2) < 0.25
    return _chords(rng, np.flatnonzero(np.resize(is_struck, 2 * len(beats))) / 2)


def _chords(rng: Rng, position: np.ndarray) -> _Pattern:
    voicing = rng.uniform(54, 66) + 4 * np.arange(_CHORD_NOTES)
    return np.repeat(position, _CHORD_NOTES), rng.uniform(0.25, 0.9), np.tile(voicing, len(position))


def _nearest_in_chord(notes: Notes, beats: Beats, position: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """A beat's chord is the classes that sound longest in it, and fainter those of the beat before."""
    starts_s, stops_s = beats.time_s[:-1, None], beats.time_s[1:, None]
    overlap_s = (np.minimum(notes.offset_s, stops_s) - np.maximum(notes.onset_s, starts_s)).clip(min=0)
    weights = overlap_s @ np.eye(12)[np.rint(notes.pitch).astype(int) % 12]
    weights += 0.1 * np.roll(weights, 1, axis=0) + 1e-3 * weights.mean(axis=0)
    classes = np.argsort(-weights, axis=1)[position.astype(int), :_CHORD_NOTES]
    steps = (classes - wanted[:, None] + 6) % 12 - 6
    return np.rint(wanted + steps[np.arange(len(wanted)), np.abs(steps).argmin(axis=1)]).clip(21, 108)
