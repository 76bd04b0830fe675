"""Music of kinds that the scores lack: bands, with their loops, pushes and swing; plain dances; and hymns."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from amt.data.beats.accompanying import reaccompanied
from amt.music.events import Beats, Hits, Metres
from amt.music.notes import Notes
from amt.music.performance import Performance
from amt.synthesis import instruments
from amt.synthesis.chance import Rng, log_uniform, pick
from amt.synthesis.composing import lines
from amt.synthesis.composing.composition import Composition, WrittenPart
from amt.synthesis.composing.harmony import Harmony, nearest_pitch
from amt.synthesis.composing.styles import STYLES

NAMES = (*STYLES, "hymn", "dance")

_LENGTH_S = 40.0
_ON_THE_BEAT = 0.1  # of a beat

# The lengths of a phrase's chords, in beats. The first phrase starts on the given place in the bar.
_HYMNS = [
    (4, 4, [(1,) * 8] * 4 + [(1, 1, 1, 1, 1, 3), (1, 1, 1, 1, 1, 2, 1), (1, 1, 1, 1, 1, 1, 1, 1, 1, 3)]),
    (4, 1, [(1,) * 6 + (2,)] * 4 + [(1,) * 8, (1, 1, 1, 1, 2, 2), (2, 1, 1, 1, 1, 2), (1,) * 8 + (4,)]),
    (3, 3, [(1, 2, 1, 2, 1, 2, 1, 2), (1, 2, 1, 1, 1, 1, 2, 1, 2), (1, 1, 1, 1, 2, 1, 2, 1, 2), (1, 2, 1, 2, 1, 2)]),
]


def composed(rng: Rng, style: str, scores: Sequence[Performance]) -> Performance:
    if style == "hymn":
        return _hymn(rng)
    if style == "dance":
        return _dance(rng)
    piece = _as_written(STYLES[style](rng, _LENGTH_S, scores))
    if not piece.beats or not piece.metres or len(piece.beats) < 20:
        return piece
    if style != "pop_song":
        piece = _in_four(piece) if piece.metres.numerator[0] == 2 else piece
        piece = _looped(rng, piece) if rng.random() < 0.35 else piece
    piece = _pushed(rng, piece) if rng.random() < 0.3 else piece
    if rng.random() < (0.13 if piece.drums else 0.35):
        piece = _swung(rng, reaccompanied(rng, piece, in_a_band=True) if rng.random() < 0.3 else piece)
    return piece


def _as_written(composition: Composition) -> Performance:
    notes: list[Notes] = []
    hits = []
    for part in composition.parts:
        written = part.notes
        if part.instrument.family == "drums":
            hits.append(Hits.from_columns(written.onset_s, written.pitch, written.velocity))
        else:
            played = Notes.from_columns(written.onset_s, written.release_s, written.pitch, written.velocity)
            notes.append(played.replace(instrument=part.instrument.programs[0], part=len(notes) + 1))
    return Performance(Notes.join(notes), drums=Hits.join(hits), beats=composition.beats, metres=composition.metres)


def _in_four(piece: Performance) -> Performance:
    """With two chords to a bar."""
    assert piece.beats
    return replace(
        piece, beats=piece.beats.replace(place=np.arange(len(piece.beats)) % 4 + 1), metres=Metres([(0, 4, 4)])
    )


def _looped(rng: Rng, piece: Performance) -> Performance:
    """A riff of a few bars, over and over."""
    assert piece.beats
    loop_s = piece.beats.downbeats_s[pick(rng, (1, 1, 2, 2, 4))]
    riff = piece.notes[piece.notes.onset_s < loop_s - 0.02]
    return replace(piece, notes=Notes.join(riff.retimed(-start_s) for start_s in np.arange(0, _LENGTH_S, loop_s)))


def _pushed(rng: Rng, piece: Performance) -> Performance:
    """Some players take some strong beats half a beat early, alike in every second bar."""
    beats = piece.beats
    assert beats
    notes = piece.notes
    position = np.interp(notes.onset_s, beats.time_s, np.arange(len(beats)))
    nearest = np.rint(position).astype(int)
    pattern = rng.random(8) < rng.uniform(0.2, 0.8)
    is_early = pattern[nearest % 8] & (beats.place[nearest] % 2 == 1) & (np.abs(position - nearest) < _ON_THE_BEAT)
    is_early &= (rng.random(notes.part.max(initial=0) + 1) < 0.7)[notes.part]
    early_s = is_early * np.median(np.diff(beats.time_s)) / 2
    return replace(piece, notes=notes.replace(onset_s=notes.onset_s - early_s))


def _swung(rng: Rng, piece: Performance) -> Performance:
    assert piece.beats
    whole = np.arange(len(piece.beats))
    written_s, swung_s = (
        np.interp(np.add.outer(whole, [0, middle]).ravel(), whole, piece.beats.time_s)
        for middle in (0.5, rng.uniform(0.6, 0.72))
    )

    def later(time_s: np.ndarray) -> np.ndarray:
        return time_s + np.interp(time_s, written_s, swung_s - written_s)

    return replace(piece, notes=piece.notes.warped(later), drums=piece.drums and piece.drums.warped(later))


def _dance(rng: Rng) -> Performance:
    """A waltz or a march as a pupil has it: a bass on each downbeat, chords after it, and a tune of a few values."""
    per_bar = pick(rng, (3, 3, 3, 3, 2, 4))
    harmony = Harmony(rng, _LENGTH_S, per_bar, log_uniform(rng, 0.28, 0.68))
    bars_a_chord = pick(rng, (1, 1, 2))
    cycle = pick(rng, (4, 8, len(harmony.chords)))
    harmony.chords = [harmony.chords[bar % cycle // bars_a_chord] for bar in range(len(harmony.chords))]
    rhythms = [(per_bar,), (per_bar - 1, 1), (1,) * per_bar, (per_bar - 1, 0.5, 0.5), (1.5, 0.5, *(1,) * (per_bar - 2))]
    rhythms = [pick(rng, (rhythms[0], *rhythms)) for _ in range(pick(rng, (1, 2, 4)))]
    centre = rng.uniform(55, 64)
    tune = rng.uniform(68, 80)
    is_broken = rng.random() < 0.2
    held = rng.uniform(0.5, 1)
    rows = []
    for bar, chord in enumerate(harmony.chords):
        start = bar * per_bar
        rows.append((start, start + pick(rng, (1, 1, 1, per_bar)), nearest_pitch(centre - 17, chord[:1], 28, 55)))
        voicing = sorted({nearest_pitch(centre, tone, 48, 76) for tone in chord[:3, None]})
        for beat in range(1, per_bar):
            struck = [voicing[beat % len(voicing)]] if is_broken else voicing
            rows += [(start + beat, start + beat + held, pitch) for pitch in struck]
        for first, stop in pairwise(start + np.cumsum([0, *pick(rng, rhythms)])):
            tune = nearest_pitch(tune + rng.normal(0, 3), chord if first == start else harmony.scale, 64, 88)
            rows.append((first, stop, tune))
    return _as_written(harmony.in_bars(WrittenPart(instruments.PIANO, Notes(rows).retimed(0, harmony.beat_s))))


def _hymn(rng: Rng) -> Performance:
    """Four voices, with a chord on most beats. Each phrase closes with a cadence, which is held and breathed after."""
    per_bar, first_place, shapes = pick(rng, (_HYMNS[0],) * 4 + (_HYMNS[1],) * 3 + (_HYMNS[2],) * 2)
    phrases = [pick(rng, shapes) for _ in range(9)]
    lengths = np.concatenate(phrases)
    closes = np.cumsum([len(phrase) for phrase in phrases]) - 1
    harmony = Harmony(rng, len(lengths) - 2, beats_per_chord=1, beat_s=1.0)
    for close in closes:
        goal = pick(rng, (0, 0, 0, 4, 4, 5, 2))
        for chord, root in ((close - 1, goal + 4), (close, goal)):
            harmony.chords[chord] = harmony.scale[(root + np.array([0, 2, 4])) % 7]
    notes = Notes.join(voice.replace(part=number) for number, voice in enumerate(lines.voices(harmony, 4), 1))
    is_passing = np.isin(np.floor(notes.onset_s), closes) & (notes.onset_s % 1 > 0)
    notes = notes[~is_passing]
    close = closes[np.searchsorted(closes, np.floor(notes.onset_s))]
    notes = notes.replace(offset_s=np.where(notes.offset_s > close, close + rng.uniform(0.7, 1), notes.offset_s))

    starts = np.append(0, lengths.cumsum())
    beat_lengths_s = np.full(starts[-1], log_uniform(rng, 0.5, 1.05))
    beat_lengths_s[starts[closes + 1] - 1] *= (
        1 + rng.uniform(0.3, 2.5) * rng.uniform(0.6, 1.4, len(closes)) / lengths[closes]
    )
    beats_s = np.append(0, beat_lengths_s.cumsum())
    return Performance(
        notes.warped(lambda chord: np.interp(chord, np.arange(len(starts)), beats_s[starts])).replace(instrument=53),
        beats=Beats.from_columns(beats_s, (np.arange(len(beats_s)) + first_place - 1) % per_bar + 1),
        metres=Metres([(0, per_bar, 4)]),
    )
