"""A key, a pulse and a chord progression, and the lines that can be written over them."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

import numpy as np

from amt.music.notes import Notes

T = TypeVar("T")

_SCALES = ((0, 2, 4, 5, 7, 9, 11), (0, 2, 4, 5, 7, 9, 11), (0, 2, 3, 5, 7, 8, 10), (0, 2, 3, 5, 7, 8, 11))
_CHORDS = ((0, 2, 4),) * 6 + ((0, 2, 4, 6),) * 3 + ((0, 3, 4), (0, 4), (0, 2, 6, 8), (0, 2, 4, 5))


def pick(rng: np.random.Generator, choices: Sequence[T]) -> T:
    return choices[int(rng.integers(len(choices)))]


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


class Harmony:
    def __init__(self, rng: np.random.Generator, duration_s: float, beats_per_chord: int | None = None) -> None:
        self.rng, self.duration_s = rng, duration_s
        self.beat_s = log_uniform(rng, 0.36, 0.95)
        self.chord_s = self.beat_s * (beats_per_chord or pick(rng, (2, 2, 3, 4, 4)))
        self.scale = (np.array(pick(rng, _SCALES)) + rng.integers(12)) % 12
        degrees = rng.choice(7, int(duration_s / self.chord_s) + 2, p=(0.24, 0.12, 0.07, 0.17, 0.22, 0.13, 0.05))
        self.chords = [self.scale[(degree + np.array(pick(rng, _CHORDS))) % 7] for degree in degrees]

    def chord_at(self, time_s: float) -> np.ndarray:
        """Pitch classes, the root first."""
        return self.chords[min(int(time_s / self.chord_s + 1e-6), len(self.chords) - 1)]

    def near(self, target: float, classes: np.ndarray, lowest: int, highest: int) -> int:
        """The pitch of one of the classes that is nearest the target, within a range of an octave or more."""
        pitches = np.arange(lowest, highest + 1)
        pitches = pitches[(pitches[:, None] % 12 == classes).any(axis=1)]
        return int(pitches[np.abs(pitches - target).argmin()])

    def rhythm(self, beats: Sequence[float]) -> Iterator[tuple[float, float]]:
        """Onsets and lengths in seconds, drawn from lengths in beats; a length tends to repeat."""
        time_s, length_s = 0.0, 0.0
        while time_s < self.duration_s:
            if not length_s or self.rng.random() < 0.6:
                length_s = pick(self.rng, beats) * self.beat_s
            yield time_s, length_s
            time_s += length_s

    def melody(self, lowest: int, highest: int, beats: Sequence[float], rests: float = 0.1) -> Notes:
        rng, rows = self.rng, []
        pitch, detached = rng.uniform(lowest, highest), pick(rng, (0.05, 0.1, 0.3, 0.8))
        for onset_s, length_s in self.rhythm(beats):
            if rng.random() < rests:
                continue
            target = pitch + pick(rng, (0, 0, 1, 2, 2, 2, 2, 3, 4, 5, 7, 12)) * pick(rng, (-1, 1))
            target += 0.1 * ((lowest + highest) / 2 - pitch)
            classes = pick(rng, (self.scale,) * 5 + (self.chord_at(onset_s),) * 2 + (np.arange(12),))
            pitch = self.near(target, classes, lowest, highest)
            held = rng.uniform(0.45, 0.9) if rng.random() < detached else 1.0
            rows.append((onset_s, onset_s + length_s * held, pitch))
        return Notes(rows)

    def voices(self, count: int) -> list[Notes]:
        """Lines that move together from chord to chord, with passing notes, ties and breaths."""
        rng, lines = self.rng, []
        breaths = rng.random(len(self.chords)) < 0.13
        for voice, centre in enumerate(np.linspace(48, 71, count) + rng.uniform(-4, 5)):
            rows: list[list[float]] = []
            pitch, lowest, highest = centre, int(centre) - 9, int(centre) + 9
            for index, chord in enumerate(self.chords):
                classes = chord[:1] if voice == 0 and rng.random() < 0.6 else chord
                pitch = self.near(0.75 * pitch + 0.25 * centre + rng.normal(0, 2), classes, lowest, highest)
                onset_s, offset_s = index * self.chord_s, (index + 1 - 0.3 * breaths[index]) * self.chord_s
                if rows and rows[-1][1:] == [onset_s, pitch] and rng.random() < 0.3:
                    rows[-1][1] = offset_s
                elif rng.random() < 0.25 and not breaths[index]:
                    passing = self.near(pitch + pick(rng, (-1.6, 1.6)), self.scale, lowest, highest)
                    middle_s = (onset_s + offset_s) / 2
                    rows += [[onset_s, middle_s, pitch], [middle_s, offset_s, passing]]
                else:
                    rows.append([onset_s, offset_s, pitch])
            lines.append(Notes(rows))
        return lines

    def accompaniment(self) -> Notes:
        """A keyboard's bass notes under block or broken chords."""
        rng, rows = self.rng, []
        centre, step_s = rng.uniform(54, 70), self.beat_s * pick(rng, (0.25, 0.5, 0.5, 1, 1, 2))
        broken, held = step_s < 0.2 or rng.random() < 0.4, rng.uniform(0.5, 1.0)
        for index, chord in enumerate(self.chords):
            start_s = index * self.chord_s
            bass = self.near(centre - 20, chord[:1], 26, 55)
            rows += [(start_s, start_s + self.chord_s * held, pitch) for pitch in {bass, bass + pick(rng, (0, 7, 12))}]
            tones = sorted({self.near(centre + rng.normal(0, 3), chord[i : i + 1], 48, 88) for i in range(len(chord))})
            for step, time_s in enumerate(np.arange(start_s, start_s + self.chord_s - 0.05, step_s)):
                if rng.random() < 0.85:
                    struck = [tones[step % len(tones)]] if broken else tones
                    rows += [(time_s, time_s + step_s * held, pitch) for pitch in struck]
        return Notes(rows)

    def drums(self) -> Notes:
        """General MIDI's kick, snare and cymbals, and some percussion."""
        rng, rows = self.rng, []
        for step, time_s in enumerate(np.arange(0, self.duration_s, self.beat_s / 2)):
            chances = {36: 0.9 if step % 4 == 0 else 0.15, 38: 0.9 if step % 4 == 2 else 0.08, 42: 0.7}
            chances[pick(rng, (37, 39, 41, 45, 46, 48, 49, 51, 54, 63, 70))] = 0.25
            rows += [(time_s, time_s + 0.1, key) for key, chance in chances.items() if rng.random() < chance]
        return Notes(rows)
