"""Guitar parts that a hand could play: six strings, one note on each at a time."""

import numpy as np

from amt.music.notes import Note, Notes
from amt.synthesis.chance import Rng, log_uniform, pick
from amt.synthesis.composing.harmony import Harmony, nearest_pitch
from amt.synthesis.composing.lines import melody
from amt.synthesis.instruments import OPEN_STRINGS


def chords(harmony: Harmony) -> Notes:
    rng = harmony.rng
    stroke = pick(rng, (_strum, _strum, _single_string, _pluck))
    step_s = harmony.beat_s / (4 if harmony.beat_s > 0.6 and rng.random() < 0.5 else 2)
    density = rng.uniform(0.45, 1.0)
    damped_share = pick(rng, (0.0, 0.0, 0.2, 0.7))
    sweep_s = log_uniform(rng, 0.003, 0.022)
    string_to_string_s = sweep_s if stroke is _strum else 0.002
    fret = pick(rng, (0, 0, 0, 1, 2, 3, 5, 7, 9))
    rows = []
    for index, chord in enumerate(harmony.chords):
        shape = _fingering(rng, chord, max(fret + int(rng.integers(-2, 3)), 0))
        start_s = index * harmony.chord_s
        stop_s = (index + 1) * harmony.chord_s
        lift_s = stop_s - rng.uniform(0, 0.14)
        for step, time_s in enumerate(np.arange(start_s, stop_s - step_s / 2, step_s)):
            if step and rng.random() > density:
                continue
            struck = stroke(rng, shape, step)
            damped = rng.random() < damped_share
            end_s = min(time_s + step_s * rng.uniform(0.5, 1.8), lift_s) if damped else lift_s
            velocity = np.clip(80 + rng.normal(-10 * (step % 2), 8), 1, 127)
            for order, pitch in enumerate(struck):
                onset_s = time_s + order * string_to_string_s
                offset_s = max(end_s + rng.normal(0, 0.03), onset_s + 0.08)
                rows.append((onset_s, offset_s, pitch, velocity))
    return Notes(rows)


def power_chords(harmony: Harmony) -> Notes:
    """Roots and fifths on the low strings, in a rhythm that repeats. Some strokes are muted by the palm."""
    rng = harmony.rng
    intervals = pick(rng, ((0, 7), (0, 7, 12), (0, 7, 12), (0,)))
    muted_share = pick(rng, (0.0, 0.0, 0.5, 0.9))
    lowest = pick(rng, (38, 40, 40, 45))
    strokes = [(onset_s, length_s, rng.random() < muted_share) for onset_s, length_s in riff(harmony)]
    notes = []
    for index, chord in enumerate(harmony.chords):
        root = nearest_pitch(lowest, chord[:1], lowest, lowest + 12)
        for within_s, length_s, muted in strokes:
            onset_s = index * harmony.chord_s + within_s
            offset_s = onset_s + (min(0.11, 0.8 * length_s) if muted else length_s - 0.02)
            notes += [Note(onset_s, offset_s, root + interval, 50 if muted else 95) for interval in intervals]
    return Notes(notes)


def riff(harmony: Harmony) -> list[tuple[float, float]]:
    """One bar's onsets, from its first beat on, each with the time until the next."""
    rng = harmony.rng
    step_s = harmony.beat_s / (4 if harmony.beat_s > 0.5 and rng.random() < 0.3 else 2)
    steps_s = step_s * np.arange(round(harmony.chord_s / step_s))
    onsets_s = steps_s[(steps_s == 0) | (rng.random(len(steps_s)) < pick(rng, (0.1, 0.4, 0.6, 0.8, 1.0)))]
    return list(zip(onsets_s.tolist(), np.diff(onsets_s, append=harmony.chord_s).tolist(), strict=True))


def solo(harmony: Harmony) -> Notes:
    """A line with double stops and notes left to ring."""
    rng = harmony.rng
    lowest = int(rng.integers(40, 60))
    line = melody(harmony, lowest, lowest + 24, (0.25, 1 / 3, 0.5, 0.5, 0.5, 1, 1, 2))
    ringing = rng.random(len(line)) < pick(rng, (0.0, 0.15, 0.5))
    line = line.replace(offset_s=line.offset_s + ringing * rng.exponential(0.3, len(line)))
    doubled = line[rng.random(len(line)) < pick(rng, (0.0, 0.1, 0.4))]
    below = rng.choice([3, 4, 5, 5, 7, 9, 12], len(doubled))
    return Notes.join([line, doubled.replace(pitch=doubled.pitch - below)])


def _fingering(rng: Rng, chord: np.ndarray, fret: int) -> list[int]:
    """The pitches under a hand at this fret, from the bass string up. The lowest is the root if it can be."""
    frets = np.arange(fret, fret + 5)
    unused_strings = pick(rng, (0, 0, 1, 1, 2))
    pitches: list[int] = []
    for string in OPEN_STRINGS[unused_strings:]:
        reachable = string + frets
        roots = reachable[reachable % 12 == chord[0]]
        tones = reachable[np.isin(reachable % 12, chord)]
        options = roots if len(roots) and not pitches else tones
        if len(options) and (pitch := int(rng.choice(options))) not in pitches:
            pitches.append(pitch)
    return pitches or [int(OPEN_STRINGS[1]) + fret]


def _strum(rng: Rng, shape: list[int], step: int) -> list[int]:
    """Down and up in turn."""
    if step % 2:
        return shape[::-1][: rng.integers(2, 6)]
    return shape[: rng.integers(3, 9)]


def _pluck(rng: Rng, shape: list[int], step: int) -> list[int]:
    """A bass against block chords."""
    bass = shape[:1]
    upper = shape[1:][-3:]
    return pick(rng, (bass, upper, upper, bass + upper)) if step else bass + upper


def _single_string(rng: Rng, shape: list[int], step: int) -> list[int]:
    """Starting from the bass, and now and then with the top string too."""
    pitches = {pick(rng, shape) if step else shape[0]}
    if rng.random() < 0.15:
        pitches.add(shape[-1])
    return list(pitches)
