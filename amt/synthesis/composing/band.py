"""A band, and its drummer alone. Gains are those of a record, where the singer is about as loud as all the backing."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from amt.music.events import DRUMS, Keys
from amt.music.notes import Note, Notes
from amt.music.performance import Performance
from amt.synthesis import instruments
from amt.synthesis.chance import Rng, pick
from amt.synthesis.composing import drumming, guitar, lines
from amt.synthesis.composing.composition import Composition, WrittenPart
from amt.synthesis.composing.drum_variations import varied
from amt.synthesis.composing.harmony import Harmony, nearest_pitch
from amt.synthesis.composing.passages import line_for_one_of
from amt.synthesis.composing.roles import tune_for

_RECORDED_GROOVE_SHARE = 0.5  # where the scores have one that suits
_ELECTRIC_PIANO = instruments.for_program(5)


def band(rng: Rng, duration_s: float, scores: Sequence[Performance]) -> Composition:
    return _band(_harmony(rng, duration_s), scores, with_kit=rng.random() < 0.95)


def band_without_kit(rng: Rng, duration_s: float, scores: Sequence[Performance]) -> Composition:
    return _band(_harmony(rng, duration_s), scores, with_kit=False)


def drummer(rng: Rng, duration_s: float, scores: Sequence[Performance]) -> Composition:
    harmony = _harmony(rng, duration_s)
    drums, _ = _drums(harmony, scores, with_kit=True)
    return replace(harmony.in_bars(WrittenPart(instruments.DRUMS, varied(harmony, drums))), keys=Keys())


def _harmony(rng: Rng, duration_s: float) -> Harmony:
    """From a ballad to punk, and mostly near 110 beats a minute."""
    beat_s = np.exp(rng.triangular(*np.log([0.27, 0.54, 1.05])))
    return Harmony(rng, duration_s, beats_per_chord=pick(rng, (4,) * 14 + (3, 2)), beat_s=float(beat_s))


def _band(harmony: Harmony, scores: Sequence[Performance], with_kit: bool) -> Composition:
    rng = harmony.rng
    drums, swing = _drums(harmony, scores, with_kit)
    parts = [_chords(harmony) for _ in range(pick(rng, (1, 1, 2, 2, 2, 3)))]
    if rng.random() < 0.93:
        instrument = instruments.SYNTH_BASS if rng.random() < 0.1 else instruments.BASS
        parts.append(WrittenPart(instrument, bass_line(harmony, drums), gain_db=rng.uniform(-2, 5), melodic=True))
    parts = [_swung(harmony, part, swing) for part in _tunes(harmony) + parts]
    if drums:
        parts.append(WrittenPart(instruments.DRUMS, drums, gain_db=rng.uniform(-10, 6)))
    return harmony.in_bars(*(_with_a_rest(harmony, part) for part in parts))


def bass_line(harmony: Harmony, drums: Notes) -> Notes:
    """With the kick drum, walking, or in a rhythm of its own. It starts each chord on the root."""
    rng = harmony.rng
    bars_s = harmony.chord_s * np.arange(len(harmony.chords))
    kicks_s = drums.onset_s[np.isin(drums.pitch, DRUMS["kick"])]
    manner = pick(rng, ("kick", "kick", "riff", "riff", "riff", "walk"))
    if manner == "walk":
        onsets_s = np.arange(0, harmony.duration_s, harmony.beat_s)
    elif manner == "kick" and len(kicks_s):
        sixteenth_s = harmony.beat_s / 4
        onsets_s = np.unique(np.rint(np.append(kicks_s, bars_s) / sixteenth_s)) * sixteenth_s
    else:
        onsets_s = np.add.outer(bars_s, [onset_s for onset_s, _ in guitar.riff(harmony)]).ravel()
    roaming = 1.0 if manner == "walk" else pick(rng, (0.0, 0.2, 0.6))
    held = pick(rng, (1.0, 0.95, 0.85, 0.55))
    centre = rng.uniform(30, 42)
    notes = []
    for onset_s, length_s in zip(onsets_s, np.diff(onsets_s, append=onsets_s[-1] + harmony.beat_s), strict=True):
        chord = harmony.chord_at(onset_s)
        roams = np.abs(bars_s - onset_s).min() > 0.01 and rng.random() < roaming
        classes = pick(rng, (chord, chord, harmony.scale)) if roams else chord[:1]
        pitch = nearest_pitch(centre + roams * rng.normal(2, 4), classes, lowest=28, highest=57)
        notes.append(Note(onset_s, onset_s + held * length_s, pitch))
    return Notes(notes)


def _drums(harmony: Harmony, scores: Sequence[Performance], with_kit: bool) -> tuple[Notes, float]:
    """The kit and any percussion as one part, and the swing that the others are to follow."""
    rng = harmony.rng
    percussion = drumming.percussion(harmony) if rng.random() < (0.25 if with_kit else 0.15) else Notes()
    if with_kit and rng.random() < _RECORDED_GROOVE_SHARE and (groove := drumming.recorded_groove(harmony, scores)):
        return Notes.join([drumming.with_drums_left_out(rng, groove), percussion]), 0.0
    swing = rng.uniform(0.08, 0.2) if rng.random() < 0.2 else 0.0
    kit = drumming.with_drums_left_out(rng, drumming.new_groove(harmony, swung=swing > 0)) if with_kit else Notes()
    written = Notes.join([kit, percussion])
    return _swung(harmony, WrittenPart(instruments.DRUMS, written), swing).notes, swing


def _chords(harmony: Harmony) -> WrittenPart:
    rng = harmony.rng
    gain_db = rng.uniform(-5, 2)
    role = pick(rng, ("strummed",) * 6 + ("distorted",) * 4 + ("keys",) * 3 + ("held",) * 2)
    if role == "strummed":
        instrument = pick(rng, (instruments.ACOUSTIC_GUITAR, instruments.ELECTRIC_GUITAR))
        return WrittenPart(instrument, guitar.chords(harmony), gain_db)
    if role == "distorted":
        notes = guitar.power_chords(harmony) if rng.random() < 0.75 else guitar.chords(harmony)
        return WrittenPart(instruments.DISTORTED_GUITAR, notes, gain_db)
    if role == "keys":
        instrument = pick(rng, (instruments.PIANO,) * 4 + (_ELECTRIC_PIANO,) * 2 + (instruments.ROCK_ORGAN,))
        return WrittenPart(
            instrument, lines.accompaniment(harmony), gain_db, with_pedal=instrument is instruments.PIANO
        )
    instrument = pick(rng, (instruments.ROCK_ORGAN, instruments.PAD, instruments.SECTION))
    return WrittenPart(instrument, Notes.join(lines.voices(harmony, count=4)[1:]), gain_db - 3)


def _tunes(harmony: Harmony) -> list[WrittenPart]:
    """Mostly a singer, at times with another behind. A guitar or a wind may join in, or take the lead."""
    rng = harmony.rng
    parts = []
    sung = rng.random() < 0.75
    if sung:
        parts.append(replace(tune_for(harmony, pick(rng, instruments.VOICES)), gain_db=rng.uniform(1, 8)))
    if sung and rng.random() < 0.12:
        behind = line_for_one_of(rng, pick(rng, lines.voices(harmony, count=4)[1:]), instruments.VOICES)
        parts.append(replace(behind, gain_db=rng.uniform(-8, -2)))
    if rng.random() < (0.12 if sung else 0.7):
        gain_db = rng.uniform(-6, 0) if sung else rng.uniform(0, 6)
        if rng.random() < 0.65:
            instrument = pick(rng, (instruments.ELECTRIC_GUITAR, instruments.DISTORTED_GUITAR))
            parts.append(WrittenPart(instrument, guitar.solo(harmony), gain_db, melodic=True))
        else:
            parts.append(replace(tune_for(harmony, pick(rng, instruments.WINDS)), gain_db=gain_db))
    return parts


def _swung(harmony: Harmony, part: WrittenPart, swing: float) -> WrittenPart:
    """With the middle of each beat later, by `swing` of a beat."""

    def later(time_s: np.ndarray) -> np.ndarray:
        return time_s + swing * harmony.beat_s * (1 - np.abs(2 * (time_s / harmony.beat_s % 1) - 1))

    return replace(part, notes=part.notes.warped(later))


def _with_a_rest(harmony: Harmony, part: WrittenPart) -> WrittenPart:
    """Now and then a player comes in late, or drops out."""
    rng = harmony.rng
    if rng.random() > 0.1:
        return part
    before = part.notes.onset_s < harmony.chord_s * round(rng.uniform(0.25, 0.75) * len(harmony.chords)) - 0.05
    return replace(part, notes=part.notes[before if rng.random() < 0.5 else ~before])
