"""A band, and its drummer alone."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from amt.music.events import Keys
from amt.music.notes import Note, Notes
from amt.music.performance import Performance
from amt.synthesis import instruments
from amt.synthesis.chance import Rng, pick
from amt.synthesis.composing.composition import Composition, WrittenPart
from amt.synthesis.composing.harmony import Harmony, nearest_pitch
from amt.synthesis.composing.roles import backing, tune_for

# General MIDI's drum keys.
_KICK = 36
_SNARE = 38
_HI_HAT = 42
_OTHER_PERCUSSION = (37, 39, 41, 45, 46, 48, 49, 51, 54, 63, 70)
_KICK_BEATS = {2: (0,), 3: (0,), 4: (0, 2)}  # by the bar's length; the snare takes the other beats


def band(rng: Rng, duration_s: float, scores: Sequence[Performance]) -> Composition:
    harmony = Harmony(rng, duration_s)
    bass = WrittenPart(instruments.BASS, bass_line(harmony), melodic=True)
    tune = tune_for(harmony, pick(rng, instruments.VOICES * 3 + instruments.WINDS))
    chords = backing(harmony)
    kit = WrittenPart(instruments.DRUMS, drums(harmony), gain_db=rng.uniform(-10, 0))
    return harmony.in_bars(tune, chords, bass, kit)


def drummer(rng: Rng, duration_s: float, scores: Sequence[Performance]) -> Composition:
    harmony = Harmony(rng, duration_s, beats_per_chord=pick(rng, (2, 2, 2, 3)))  # alone, they make 4 sound as 2
    return replace(harmony.in_bars(WrittenPart(instruments.DRUMS, drums(harmony))), keys=Keys())


def bass_line(harmony: Harmony) -> Notes:
    """The roots of the chords."""
    notes = []
    for onset_s, length_s in harmony.rhythm((0.5, 1, 2)):
        root = nearest_pitch(38, harmony.chord_at(onset_s)[:1], lowest=28, highest=52)
        notes.append(Note(onset_s, onset_s + 0.9 * length_s, root))
    return Notes(notes)


def drums(harmony: Harmony) -> Notes:
    """A beat in eighth notes, with a drum's key for each pitch."""
    rng = harmony.rng
    hits = []
    for eighth, time_s in enumerate(np.arange(0, harmony.duration_s, harmony.beat_s / 2)):
        on_beat = eighth % 2 == 0
        for_kick = eighth // 2 % harmony.beats_per_chord in _KICK_BEATS[harmony.beats_per_chord]
        chances = {
            _KICK: 0.9 if on_beat and for_kick else 0.15,
            _SNARE: 0.9 if on_beat and not for_kick else 0.08,
            _HI_HAT: 0.7,
            pick(rng, _OTHER_PERCUSSION): 0.25,
        }
        hits += [Note(time_s, time_s + 0.1, key) for key, chance in chances.items() if rng.random() < chance]
    return Notes(hits)
