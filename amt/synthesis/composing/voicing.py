"""Single lines, as one wind, voice or bow plays them: taken out of a score, thinned out, or added to others."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from amt.music.notes import Notes
from amt.synthesis.chance import Rng, pick
from amt.synthesis.composing.harmony import nearest_pitch
from amt.synthesis.composing.repertoire import plays_chords

_TOGETHER_S = 0.04  # notes that start within this are a chord
_DOUBLE_STOPS = 0.3  # a part may have this many more notes at a time than players, on average
_MOST_ON_A_PART = 4
_BUSY_COST = 400.0  # of giving a note to a player who still holds one, in squared semitones


def single_lines(notes: Notes) -> list[Notes]:
    """Those of the winds, strings and voices. A part that has several, like MusicNet's violins, is divided."""
    notes = notes[~plays_chords(notes.instrument) & (notes.onset_s >= 0)]
    lines = []
    for program, number in sorted(set(zip(notes.instrument.tolist(), notes.part.tolist(), strict=True))):
        part = notes[(notes.instrument == program) & (notes.part == number)]
        players = np.ceil(notes_at_a_time(part) - _DOUBLE_STOPS)
        lines += _divided(part, int(np.clip(players, 1, _MOST_ON_A_PART)))
    return [line for line in lines if line]


def playable(line: Notes, quickest_s: float, most_at_once: int) -> Notes:
    """With the top of each chord, each note ending by the next, and no two closer than `quickest_s`.

    A note that comes too soon is given up to the one before, unless it is the longer, as after a grace note.
    """
    kept: list[np.ndarray] = []
    ends_s: list[float] = []
    for chord in _chords(line):
        top = chord[-most_at_once:]
        if kept and line.onset_s[top[-1]] - line.onset_s[kept[-1][-1]] < quickest_s:
            if line.duration_s[top[-1]] < 1.5 * line.duration_s[kept[-1][-1]]:
                ends_s[-1] = max(ends_s[-1], line.offset_s[top[-1]])
                continue
            del kept[-1], ends_s[-1]
        kept.append(top)
        ends_s.append(line.offset_s[top[-1]])
    if not kept:
        return line
    onset_s = line.onset_s[[chord[-1] for chord in kept]]
    offset_s = np.minimum(ends_s, np.append(onset_s[1:], np.inf))
    sizes = [len(chord) for chord in kept]
    rows = np.concatenate(kept)
    return Notes.from_columns(onset_s.repeat(sizes), offset_s.repeat(sizes), line.pitch[rows], line.velocity[rows])


def legato(line: Notes, longest_gap_s: float) -> Notes:
    """With each note held until the next, where that follows soon."""
    next_s = np.append(line.onset_s[1:], np.inf)
    gap_s = next_s - line.offset_s
    offset_s = np.where((gap_s > 0) & (gap_s < longest_gap_s), next_s, line.offset_s)
    return line.replace(offset_s=offset_s, release_s=offset_s)


def added_line(rng: Rng, others: Sequence[Notes], centre: float) -> Notes:
    """In the rhythm of one of the others, on notes of the harmony that they all make, and seldom in unison."""
    sounding = Notes.join(others)
    rhythm = playable(pick(rng, others), quickest_s=pick(rng, (0.12, 0.3, 0.5)), most_at_once=1)
    pitch = centre
    pitches = []
    for onset_s in rhythm.onset_s:
        chord = np.rint(sounding.between(onset_s - 1e-6, onset_s + _TOGETHER_S).pitch)
        targets = 0.7 * pitch + 0.3 * centre + rng.normal(0, 2.5, 3)
        tried = [nearest_pitch(target, chord % 12, round(centre) - 10, round(centre) + 10) for target in targets]
        pitch = next((one for one in tried if one not in chord), tried[0])
        pitches.append(pitch)
    return rhythm.replace(pitch=pitches)


def notes_at_a_time(notes: Notes) -> float:
    """On average, just after each chord has begun."""
    times_s = notes.onset_s[[chord.max() for chord in _chords(notes)], None] + _TOGETHER_S
    return float(((notes.onset_s <= times_s) & (times_s < notes.offset_s)).sum(axis=1).mean())


def _chords(notes: Notes) -> list[np.ndarray]:
    """The rows of each, from its lowest note up."""
    starts = np.flatnonzero(np.diff(notes.onset_s) > _TOGETHER_S) + 1
    chords = np.split(np.arange(len(notes)), starts) if notes else []
    return [chord[np.argsort(notes.pitch[chord])] for chord in chords]


def _divided(notes: Notes, players: int) -> list[Notes]:
    """Each note goes to a free player near it. Where there are more notes than players, the rest are double stops."""
    if players == 1:
        return [notes]
    centres = np.quantile(notes.pitch, (np.arange(players) + 0.5) / players)
    last_pitch = centres.copy()
    busy_until_s = np.full(players, -np.inf)
    player = np.zeros(len(notes), dtype=int)
    for chord in _chords(notes):
        busy = busy_until_s > notes.onset_s[chord[0]] + _TOGETHER_S
        costs = (notes.pitch[chord, None] - (0.6 * last_pitch + 0.4 * centres)) ** 2 + _BUSY_COST * busy
        rows, chosen = linear_sum_assignment(costs)
        player[chord] = costs.argmin(axis=1)
        player[chord[rows]] = chosen
        last_pitch[chosen] = notes.pitch[chord[rows]]
        busy_until_s[chosen] = notes.offset_s[chord[rows]]
    return [notes[player == one] for one in range(players)]
