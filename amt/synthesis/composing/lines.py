"""What can be written over a harmony: tunes, chorales and a keyboard's accompaniment."""

from collections.abc import Sequence

import numpy as np

from amt.music.notes import Note, Notes
from amt.synthesis.chance import Rng, pick
from amt.synthesis.composing.harmony import Harmony, nearest_pitch

_INTERVALS = (0, 0, 1, 2, 2, 2, 2, 3, 4, 5, 7, 12)
_CHROMATIC = np.arange(12)


def melody(harmony: Harmony, lowest: int, highest: int, lengths_in_beats: Sequence[float]) -> Notes:
    """A random walk, mostly on the scale, that is drawn back to the middle of its range."""
    rng = harmony.rng
    pitch = rng.uniform(lowest, highest)
    detached_share = pick(rng, (0.05, 0.1, 0.3, 0.8))
    notes = []
    for onset_s, length_s in harmony.rhythm(lengths_in_beats):
        if rng.random() < 0.1:  # a rest
            continue
        target = pitch + pick(rng, _INTERVALS) * pick(rng, (-1, 1))
        target += 0.1 * ((lowest + highest) / 2 - pitch)
        classes = pick(rng, (harmony.scale,) * 5 + (harmony.chord_at(onset_s),) * 2 + (_CHROMATIC,))
        pitch = nearest_pitch(target, classes, lowest, highest)
        held = rng.uniform(0.45, 0.9) if rng.random() < detached_share else 1.0
        notes.append(Note(onset_s, onset_s + length_s * held, pitch))
    return Notes(notes)


def voices(harmony: Harmony, count: int) -> list[Notes]:
    """Lines that move together from chord to chord and breathe together, from the bass up."""
    rng = harmony.rng
    breaths = rng.random(len(harmony.chords)) < 0.13
    gaps = np.append(rng.uniform(3.5, 7, max(count - 2, 0)), rng.uniform(6, 11))[: count - 1]
    centres = rng.uniform(67, 74) + max(count - 4, 0) - np.append(0, gaps.cumsum())
    pitches = centres
    voicings = []
    for chord in harmony.chords:
        pitches = _voicing(rng, chord, 0.75 * pitches + 0.25 * centres)
        voicings.append(pitches)
    return [_voice(harmony, pitches, breaths) for pitches in np.transpose(voicings)[::-1]]


def _voicing(rng: Rng, chord: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """From the top down. Each voice stays near its target, and seldom doubles, meets or crosses those above."""
    tones = np.flatnonzero(np.isin(np.arange(128) % 12, chord))
    chosen: list[int] = []
    for target in targets:
        is_bass = len(chosen) == len(targets) - 1
        costs = np.abs(tones - target - rng.normal(0, 2.5 if is_bass else 1.8))  # in semitones
        if chosen:
            costs += 3.0 * (tones >= chosen[-1]) + 0.5 * (tones > chosen[-1])
        if is_bass:
            costs += pick(rng, (0, 6, 6)) * (tones % 12 != chord[0])
        else:
            costs += 1.5 * np.isin(tones % 12, np.mod(chosen, 12))
        chosen.append(tones[costs.argmin()])
    return np.array(chosen)


def _voice(harmony: Harmony, pitches: np.ndarray, breaths: np.ndarray) -> Notes:
    """With ties and passing notes."""
    rng = harmony.rng
    passing_share = pick(rng, (0.05, 0.2, 0.3, 0.5))
    notes: list[Note] = []
    for index, (pitch, following) in enumerate(zip(pitches, np.append(pitches[1:], pitches[-1]), strict=True)):
        onset_s = index * harmony.chord_s
        offset_s = (index + 1 - 0.3 * breaths[index]) * harmony.chord_s
        can_tie = notes and notes[-1].offset_s == onset_s and notes[-1].pitch == pitch
        if can_tie and rng.random() < 0.3:
            notes[-1] = notes[-1]._replace(offset_s=offset_s)
        elif rng.random() < passing_share and not breaths[index]:
            step = np.sign(following - pitch) if abs(following - pitch) > 2 else pick(rng, (-1, 1))
            passing = nearest_pitch(pitch + 1.6 * step, harmony.scale, lowest=0, highest=127)
            middle_s = (onset_s + offset_s) / 2
            notes += [Note(onset_s, middle_s, pitch), Note(middle_s, offset_s, passing)]
        else:
            notes.append(Note(onset_s, offset_s, pitch))
    return Notes(notes)


def accompaniment(harmony: Harmony) -> Notes:
    """A keyboard's bass notes under block or broken chords."""
    rng = harmony.rng
    centre = rng.uniform(54, 70)
    step_s = harmony.beat_s * pick(rng, (0.25, 0.5, 0.5, 1, 1, 2))
    broken = step_s < 0.2 or rng.random() < 0.4
    held = rng.uniform(0.5, 1.0)
    notes = []
    for index, chord in enumerate(harmony.chords):
        start_s = index * harmony.chord_s
        bass = nearest_pitch(centre - 20, chord[:1], lowest=26, highest=55)
        left_hand = {bass, bass + pick(rng, (0, 7, 12))}
        notes += [Note(start_s, start_s + harmony.chord_s * held, pitch) for pitch in left_hand]
        right_hand = sorted(
            {nearest_pitch(centre + rng.normal(0, 3), tone, lowest=48, highest=88) for tone in chord[:, None]}
        )
        for step, time_s in enumerate(np.arange(start_s, start_s + harmony.chord_s - 0.05, step_s)):
            if rng.random() < 0.85:
                struck = [right_hand[step % len(right_hand)]] if broken else right_hand
                notes += [Note(time_s, time_s + step_s * held, pitch) for pitch in struck]
    return Notes(notes)
