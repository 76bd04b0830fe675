"""Guitar parts that a hand could play: six strings, one note on each at a time."""

import numpy as np

from amt.music.notes import Notes
from amt.synthesis.harmony import Harmony, log_uniform, pick

_OPEN_STRINGS = np.array([40, 45, 50, 55, 59, 64])


def _shape(rng: np.random.Generator, chord: np.ndarray, position: int) -> list[int]:
    """The pitches of a fingering, from the bass string up."""
    frets = np.arange(position, position + 5)
    pitches: list[int] = []
    for string in _OPEN_STRINGS[pick(rng, (0, 0, 1, 1, 2)) :]:
        reachable = string + frets
        roots, tones = reachable[reachable % 12 == chord[0]], reachable[np.isin(reachable % 12, chord)]
        options = roots if len(roots) and not pitches else tones
        if len(options) and (pitch := int(rng.choice(options))) not in pitches:
            pitches.append(pitch)
    return pitches or [int(_OPEN_STRINGS[1]) + position]


def chords(harmony: Harmony, manner: str) -> Notes:
    """`strum` sweeps down and up, `pick` plays one string at a time, `pluck` sets a bass against block chords."""
    rng, rows = harmony.rng, []
    step_s = harmony.beat_s / (4 if harmony.beat_s > 0.6 and rng.random() < 0.5 else 2)
    density, damped = rng.uniform(0.45, 1.0), pick(rng, (0.0, 0.0, 0.2, 0.7))
    sweep_s, position = log_uniform(rng, 0.003, 0.022), pick(rng, (0, 0, 0, 1, 2, 3, 5, 7, 9))
    for index, chord in enumerate(harmony.chords):
        shape = _shape(rng, chord, max(position + int(rng.integers(-2, 3)), 0))
        start_s, stop_s = index * harmony.chord_s, (index + 1) * harmony.chord_s
        lift_s = stop_s - rng.uniform(0, 0.14)
        for step, time_s in enumerate(np.arange(start_s, stop_s - step_s / 2, step_s)):
            if step and rng.random() > density:
                continue
            if manner == "strum":
                struck = shape[::-1][: rng.integers(2, 6)] if step % 2 else shape[: rng.integers(3, 9)]
            elif manner == "pluck":
                upper = shape[1:][-3:]
                struck = pick(rng, (shape[:1], upper, upper, shape[:1] + upper)) if step else shape[:1] + upper
            else:
                struck = list({pick(rng, shape) if step else shape[0], *(shape[-1:] if rng.random() < 0.15 else [])})
            end_s = min(time_s + step_s * rng.uniform(0.5, 1.8), lift_s) if rng.random() < damped else lift_s
            force = rng.normal(-10 * (step % 2), 8)
            for order, pitch in enumerate(struck):
                onset_s = time_s + order * (sweep_s if manner == "strum" else 0.002)
                rows.append((onset_s, max(end_s + rng.normal(0, 0.03), onset_s + 0.08), pitch, 80 + force))
    return Notes(rows)


def solo(harmony: Harmony) -> Notes:
    """A line with double stops and notes left to ring."""
    rng = harmony.rng
    lowest = int(rng.integers(40, 60))
    line = harmony.melody(lowest, lowest + 24, (0.25, 1 / 3, 0.5, 0.5, 0.5, 1, 1, 2))
    ringing = rng.random(len(line)) < pick(rng, (0.0, 0.15, 0.5))
    line = line.replace(offset_s=line.offset_s + ringing * rng.exponential(0.3, len(line)))
    doubled = line[rng.random(len(line)) < pick(rng, (0.0, 0.1, 0.4))]
    return Notes.join([line, doubled.replace(pitch=doubled.pitch - rng.choice([3, 4, 5, 5, 7, 9, 12], len(doubled)))])
