"""Styles with a singer: new songs, art songs with their piano parts, and pop songs in arrangements of our own."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from amt.music.notes import Notes
from amt.music.performance import Performance
from amt.synthesis import instruments
from amt.synthesis.chance import Rng, log_uniform, pick
from amt.synthesis.composing import drumming, guitar, lines
from amt.synthesis.composing.arranging import arranged, within_reach
from amt.synthesis.composing.band import bass_line
from amt.synthesis.composing.chamber import passage_with_lines
from amt.synthesis.composing.composition import Composition, WrittenPart
from amt.synthesis.composing.harmony import Harmony
from amt.synthesis.composing.line_ups import SOLOISTS, line_up
from amt.synthesis.composing.passages import chordal_part, chordal_parts, cut, in_time_of, start_near
from amt.synthesis.composing.repertoire import POP_TRACKS, Genre, pick_score
from amt.synthesis.composing.roles import backing, tune_for
from amt.synthesis.composing.voicing import legato, playable, single_lines

_SINGER_OVER_BACKING_DB = (-3.5, 5.5)  # against all the others together
_STEADY_S = 0.04  # the furthest that a beat may lie from a strict pulse, if a band is to join in
_ELECTRIC_PIANO = instruments.for_program(5)


def song(rng: Rng, duration_s: float, scores: Sequence[Performance]) -> Composition:
    """A new tune, sung or played, alone or accompanied."""
    harmony = Harmony(rng, duration_s)
    soloists = instruments.VOICES if rng.random() < 0.72 else instruments.ORCHESTRA
    tune = tune_for(harmony, pick(rng, soloists))
    if rng.random() < 0.5:
        return harmony.in_bars(tune, backing(harmony))
    return harmony.without_bars(tune)


def art_song(rng: Rng, duration_s: float, scores: Sequence[Performance]) -> Composition:
    """A singer, or at times two, with the piano part that was written for the song."""
    music = passage_with_lines(rng, duration_s, scores, {Genre.ART_SONG: 1})
    if not music:
        return song(rng, duration_s, scores)
    tunes = single_lines(music.notes)
    singers = [pick(rng, instruments.VOICES) for _ in tunes[:2]]
    piano = [replace(part, gain_db=rng.uniform(-6, 1)) for part in chordal_parts(music)]
    return arranged(rng, tunes, singers, in_time_of(music, *(piano if rng.random() < 0.92 else ())))


def pop_song(rng: Rng, duration_s: float, scores: Sequence[Performance]) -> Composition:
    """A man or a woman sings the melody: alone, over the arrangement's keyboard part, or over a band."""
    music = _verse(rng, duration_s, scores)
    if not music:
        return song(rng, duration_s, scores)
    melody, bridge, keys = (music.notes[music.notes.part == number] for number in (1, 2, 3))
    melody = legato(melody, longest_gap_s=rng.uniform(0.1, 0.4))
    singers = [pick(rng, instruments.VOICES)] if rng.random() < 0.95 else line_up(rng, SOLOISTS)
    if not keys or rng.random() < 0.17:
        return arranged(rng, [melody], singers, in_time_of(music))

    written = in_time_of(music, WrittenPart(instruments.PIANO, bridge), chordal_part(music, keys, instruments.PIANO))
    written = arranged(rng, [melody], singers, written)
    singer, fills, piano = written.parts
    band = _band(rng, duration_s, music, piano.notes, scores) if rng.random() < 0.75 else []
    behind = band + _keyboard_and_fills(rng, piano, fills, with_band=bool(band))
    if rng.random() < 0.07:  # a karaoke track's guide
        guide = pick(rng, (_ELECTRIC_PIANO, instruments.ORGAN, instruments.SECTION))
        notes = within_reach(singer.notes.transposed(pick(rng, (0, 12))), guide)
        behind.append(WrittenPart(guide, notes, rng.uniform(-9, -3)))
    backing_db = 10 * np.log10(sum(10 ** (part.gain_db / 10) for part in behind))
    singer = replace(singer, gain_db=backing_db + rng.uniform(*_SINGER_OVER_BACKING_DB))
    return replace(written, parts=[singer, *behind])


def _verse(rng: Rng, duration_s: float, scores: Sequence[Performance]) -> Performance | None:
    """Some sung bars of a pop song, from a downbeat where those are known."""
    score = pick_score(rng, scores, {Genre.POP_SONG: 1})
    melody = score.notes[score.notes.part == POP_TRACKS.index("MELODY") + 1] if score else None
    if not score or not melody:
        return None
    start_s = start_near(rng, melody, duration_s / 2)
    if score.beats and len(downbeats_s := score.beats.downbeats_s):
        start_s = downbeats_s[np.abs(downbeats_s - start_s).argmin()]
    music = cut(score, start_s, duration_s, stretch=log_uniform(rng, 0.85, 1.2))
    notes = music.notes[music.notes.onset_s > -_STEADY_S].clip(np.inf)
    return replace(music, notes=notes) if 1 in notes.part else None


def _keyboard_and_fills(rng: Rng, piano: WrittenPart, fills: WrittenPart, with_band: bool) -> list[WrittenPart]:
    """The arrangement's own two tracks. A guitar lets its notes ring where the piano has its pedal down."""
    others = (_ELECTRIC_PIANO, instruments.ACOUSTIC_GUITAR, instruments.ACOUSTIC_GUITAR, instruments.ELECTRIC_GUITAR)
    instrument = pick(rng, others) if rng.random() < 0.45 else instruments.PIANO
    notes = piano.notes
    parts = []
    if fills.notes and rng.random() < (0.7 if with_band else 0.25):
        parts.append(_fills(rng, fills.notes))
    elif instrument is instruments.PIANO:
        notes = Notes.join([notes, fills.notes])
    if instrument is not instruments.PIANO:
        if marks := piano.pedal_marks:
            notes = notes.sustained(marks.down_s, marks.up_s)
        notes = within_reach(notes.replace(release_s=notes.offset_s), instrument)
        return [WrittenPart(instrument, notes, rng.uniform(-3, 1)), *parts]
    return [replace(piano, notes=notes, gain_db=rng.uniform(-3, 1)), *parts]


def _fills(rng: Rng, notes: Notes) -> WrittenPart:
    """What is played between the singer's phrases."""
    gain_db = rng.uniform(-7, -1)
    if rng.random() < 0.35:
        instrument = instruments.for_program(pick(rng, (74, 74, 41, 41, 66, 69, 28, 28)))
        line = playable(notes, quickest_s=0.09, most_at_once=1)
        return WrittenPart(instrument, within_reach(line, instrument), gain_db, melodic=True)
    instrument = pick(rng, (instruments.SECTION,) * 3 + (instruments.PAD, *instruments.KEYBOARDS))
    return WrittenPart(instrument, within_reach(notes, instrument), gain_db)


def _band(
    rng: Rng, duration_s: float, music: Performance, keys: Notes, scores: Sequence[Performance]
) -> list[WrittenPart]:
    """Some of drums, bass, strummed guitar and held chords, on the keyboard's harmony. They need a steady four."""
    beats = music.beats and music.beats.select(music.beats.time_s > -_STEADY_S)
    if not beats or len(beats) < 4:
        return []
    numbers = np.arange(len(beats))
    beat_s = beats.time_s[-1] / numbers[-1]
    if np.abs(beats.time_s - numbers * beat_s).max() > _STEADY_S or (beats.place != numbers % 4 + 1).any():
        return []
    bars = Harmony(rng, duration_s, beats_per_chord=4, beat_s=beat_s)
    harmony = Harmony(rng, duration_s, beats_per_chord=2, beat_s=beat_s).following(keys)
    parts = []
    drums = Notes()
    if rng.random() < 0.65:
        drums = (rng.random() < 0.5 and drumming.recorded_groove(bars, scores)) or drumming.new_groove(bars)
        parts.append(WrittenPart(instruments.DRUMS, drums, rng.uniform(-7, 3)))
    if rng.random() < 0.85:
        parts.append(WrittenPart(instruments.BASS, bass_line(harmony, drums), rng.uniform(-3, 4), melodic=True))
    if rng.random() < 0.4:
        strummed = pick(rng, (instruments.ACOUSTIC_GUITAR, instruments.ACOUSTIC_GUITAR, instruments.ELECTRIC_GUITAR))
        parts.append(WrittenPart(strummed, guitar.chords(harmony), rng.uniform(-6, 0)))
    if rng.random() < 0.55:
        held = Notes.join(lines.voices(harmony, count=4)[1:])
        parts.append(WrittenPart(pick(rng, (instruments.SECTION, instruments.PAD)), held, rng.uniform(-8, -1)))
    return parts
