"""Styles: each composes or arranges the parts of one clip."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from amt.music.notes import Notes
from amt.synthesis import guitar, instruments
from amt.synthesis.harmony import Harmony, log_uniform, pick
from amt.synthesis.instruments import Instrument, Part, that_can_play

Rng = np.random.Generator
Scores = Sequence[Notes]
_TUNE_BEATS = (0.25, 0.5, 0.5, 0.5, 1, 1, 1, 1.5, 2, 3)


def _passage(rng: Rng, duration_s: float, scores: Scores) -> Notes:
    """Some bars of a score, transposed and at another tempo."""
    score, stretch = pick(rng, scores), log_uniform(rng, 0.75, 1.6)
    start_s = rng.uniform(0, max(score.end_s - duration_s / stretch, 0))
    notes = score.excerpt(start_s, start_s + duration_s / stretch, stretch)
    return notes.replace(pitch=np.rint(notes.pitch) + rng.integers(-5, 6))


def _pedalled(rng: Rng, notes: Notes, duration_s: float) -> Notes:
    """Most pianists pedal, changing just after a low note."""
    if rng.random() < 0.25 or not len(notes):
        return notes
    onsets_s = np.append(notes.onset_s[notes.pitch <= np.median(notes.pitch)], duration_s + 1)
    wanted_s = np.cumsum(log_uniform(rng, 0.4, 2.0) * rng.uniform(0.5, 1.5, round(5 * duration_s)))
    changes_s = np.unique(np.append(0, onsets_s[np.searchsorted(onsets_s, wanted_s).clip(max=len(onsets_s) - 1)]))
    used = rng.random(len(changes_s) - 1) < rng.uniform(0.5, 1.2)
    return notes.sustained(changes_s[:-1][used] + 0.12, changes_s[1:][used] + rng.uniform(-0.02, 0.03))


def _keyboard_music(rng: Rng, duration_s: float, scores: Scores) -> Notes:
    if scores and rng.random() < 0.85:
        return _passage(rng, duration_s, scores).replace(instrument=0)
    harmony = Harmony(rng, duration_s)
    lowest = int(rng.integers(58, 78))
    return Notes.join([harmony.accompaniment(), harmony.melody(lowest, lowest + 22, _TUNE_BEATS)])


def piano(rng: Rng, duration_s: float, scores: Scores) -> list[Part]:
    return [Part(instruments.PIANO, _pedalled(rng, _keyboard_music(rng, duration_s, scores), duration_s))]


def keyboard(rng: Rng, duration_s: float, scores: Scores) -> list[Part]:
    return [Part(pick(rng, instruments.KEYBOARDS), _keyboard_music(rng, duration_s, scores))]


def _guitar_chords(harmony: Harmony) -> Part:
    return Part(instruments.GUITAR, guitar.chords(harmony, pick(harmony.rng, ("strum", "strum", "pick", "pluck"))))


def guitarist(rng: Rng, duration_s: float, scores: Scores) -> list[Part]:
    harmony = Harmony(rng, duration_s)
    if rng.random() < 0.38:
        return [Part(instruments.GUITAR, guitar.solo(harmony), melodic=True)]
    return [_guitar_chords(harmony)]


def chorale(rng: Rng, duration_s: float, scores: Scores) -> list[Part]:
    players = pick(rng, (instruments.ORCHESTRA,) * 4 + (instruments.BOWED, instruments.VOICES, instruments.VOICES))
    lines = Harmony(rng, duration_s, beats_per_chord=1).voices(pick(rng, (2, 3, 4, 4, 4, 4, 5)))
    return [Part(that_can_play(rng, line, players), line, melodic=True) for line in lines]


def ensemble(rng: Rng, duration_s: float, scores: Scores) -> list[Part]:
    """Chamber music from a score, with half of its parts given to another instrument of the same register."""
    chamber = [score for score in scores if score.instrument.max(initial=0) > 8]
    if not chamber:
        return chorale(rng, duration_s, scores)
    notes, parts = _passage(rng, duration_s, chamber), []
    for program in np.unique(notes.instrument):
        own, player = notes[notes.instrument == program], instruments.for_program(int(program))
        if player.struck:
            parts.append(Part(player, _pedalled(rng, own, duration_s) if player is instruments.PIANO else own))
        else:
            choices = (*instruments.ORCHESTRA, instruments.SECTION) if rng.random() < 0.5 else (player,)
            parts.append(Part(that_can_play(rng, own, choices), own, melodic=True))
    return parts


def _tune(harmony: Harmony, player: Instrument) -> Part:
    notes = harmony.melody(player.lowest, player.highest, _TUNE_BEATS)
    return Part(player, notes, gain_db=harmony.rng.uniform(0, 5), melodic=True)


def _backing(harmony: Harmony) -> Part:
    rng = harmony.rng
    if rng.random() < 0.35:
        return _guitar_chords(harmony)
    if rng.random() < 0.8:
        return Part(instruments.PIANO, _pedalled(rng, harmony.accompaniment(), harmony.duration_s))
    return Part(pick(rng, (*instruments.KEYBOARDS, instruments.SECTION)), harmony.accompaniment())


def song(rng: Rng, duration_s: float, scores: Scores) -> list[Part]:
    """A sung or played tune, alone or accompanied."""
    harmony = Harmony(rng, duration_s)
    tune = _tune(harmony, pick(rng, instruments.VOICES if rng.random() < 0.72 else instruments.ORCHESTRA))
    if scores and rng.random() < 0.2:  # an art song's piano part is as rich as a solo
        return [tune, *piano(rng, duration_s, scores)]
    return [tune, _backing(harmony)] if rng.random() < 0.45 else [tune]


def band(rng: Rng, duration_s: float, scores: Scores) -> list[Part]:
    harmony = Harmony(rng, duration_s)
    bass = [
        (t, t + 0.9 * length, harmony.near(38, harmony.chord_at(t)[:1], 28, 52))
        for t, length in harmony.rhythm((0.5, 1, 2))
    ]
    return [
        _tune(harmony, pick(rng, instruments.VOICES * 3 + instruments.WINDS)),
        _backing(harmony),
        Part(instruments.BASS, Notes(bass), melodic=True),
        Part(instruments.DRUMS, harmony.drums(), gain_db=rng.uniform(-10, 0)),
    ]


def scatter(rng: Rng, duration_s: float, scores: Scores) -> list[Part]:
    """Notes in no key over an instrument's whole range, which music rarely covers."""
    player = instruments.PIANO if rng.random() < 0.6 else pick(rng, instruments.ALL)
    count = round(duration_s * log_uniform(rng, 0.7, 6)) + 1
    onset_s = rng.uniform(0, duration_s, count)
    pitch = rng.integers(player.lowest, player.highest + 1, count)
    return [Part(player, Notes.from_columns(onset_s, onset_s + 0.1 + rng.exponential(0.6, count), pitch))]


def noise(rng: Rng, duration_s: float, scores: Scores) -> list[Part]:
    """No notes: drums, or nothing but the room."""
    return [Part(instruments.DRUMS, Harmony(rng, duration_s).drums())] if rng.random() < 0.3 else []


STYLES: dict[str, Callable[[Rng, float, Scores], list[Part]]] = {
    "piano": piano,
    "keyboard": keyboard,
    "guitar": guitarist,
    "chorale": chorale,
    "ensemble": ensemble,
    "song": song,
    "band": band,
    "scatter": scatter,
    "noise": noise,
}


def humanise(rng: Rng, part: Part, duration_s: float) -> Part:
    """Give a part dynamics and loose timing, and keep what its instrument can play."""
    player, notes = part.instrument, part.notes
    notes = notes[(notes.pitch >= player.lowest) & (notes.pitch <= player.highest) & (notes.onset_s >= 0)]
    count = len(notes)
    # A warp of the clock, rather than a shift of each note, keeps legato notes joined.
    knots_s = np.arange(-1, duration_s + 2, 0.3)
    lag_s = rng.normal(0, 0.008 if player.struck else rng.uniform(0.005, 0.035), len(knots_s)).clip(-0.08, 0.08)
    onset_s, offset_s = (times + np.interp(times, knots_s, lag_s) + 0.1 for times in (notes.onset_s, notes.offset_s))
    if not part.melodic:
        onset_s += rng.normal(0, rng.uniform(0, 0.012), count)
    swell = np.interp(onset_s, knots_s[::8], rng.normal(0, 9, len(knots_s[::8])))
    written = np.where(notes.velocity > 0, notes.velocity, 78)
    written = written - 12 * (notes.duration_s < 0.13) * rng.random()
    if player.struck:  # a note that the finger barely caught
        written = written - rng.uniform(15, 35, count) * (rng.random(count) < pick(rng, (0, 0.05, 0.15)))
    if player.family == "voice":  # room for a voiceless consonant
        offset_s = offset_s - rng.uniform(0.03, 0.12, count) * (rng.random(count) < pick(rng, (0, 0.2, 0.4)))
    velocity = (
        (written + rng.uniform(-22, 18) + swell + rng.normal(0, rng.uniform(4, 17 if player.struck else 11), count))
        .clip(22, 124)
        .round()
    )
    longest_s = player.ring_s * 2 ** ((60 - notes.pitch) / 24)
    offset_s = onset_s + (offset_s - onset_s).clip(0.06 if player.struck else 0.08, longest_s)
    notes = Notes.from_columns(onset_s, offset_s, notes.pitch, velocity, player.programs[0])

    notes = notes[notes.next_onset_s() - notes.onset_s > 0.07]
    breath_s = rng.uniform(0, 0.015 if player.struck else 0.06, len(notes))
    offset_s = np.minimum(notes.offset_s, np.maximum(notes.next_onset_s() - breath_s, notes.onset_s + 0.06))
    notes = notes.replace(offset_s=offset_s).clip(duration_s)
    return replace(part, notes=notes[notes.duration_s > 0.03])
