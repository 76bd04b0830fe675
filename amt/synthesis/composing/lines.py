"""What can be written over a harmony: tunes, chorales and a keyboard's accompaniment."""

from collections.abc import Sequence

import numpy as np

from amt.music.notes import Note, Notes
from amt.synthesis.chance import pick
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
    breaths = harmony.rng.random(len(harmony.chords)) < 0.13
    centres = np.linspace(48, 71, count) + harmony.rng.uniform(-4, 5)
    return [_voice(harmony, centre, breaths, is_bass=index == 0) for index, centre in enumerate(centres)]


def _voice(harmony: Harmony, centre: float, breaths: np.ndarray, is_bass: bool) -> Notes:
    rng = harmony.rng
    lowest = int(centre) - 9
    highest = int(centre) + 9
    pitch = centre
    notes: list[Note] = []
    for index, chord in enumerate(harmony.chords):
        classes = chord[:1] if is_bass and rng.random() < 0.6 else chord
        pitch = nearest_pitch(0.75 * pitch + 0.25 * centre + rng.normal(0, 2), classes, lowest, highest)
        onset_s = index * harmony.chord_s
        offset_s = (index + 1 - 0.3 * breaths[index]) * harmony.chord_s
        can_tie = notes and notes[-1].offset_s == onset_s and notes[-1].pitch == pitch
        if can_tie and rng.random() < 0.3:
            notes[-1] = notes[-1]._replace(offset_s=offset_s)
        elif rng.random() < 0.25 and not breaths[index]:
            passing = nearest_pitch(pitch + pick(rng, (-1.6, 1.6)), harmony.scale, lowest, highest)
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
