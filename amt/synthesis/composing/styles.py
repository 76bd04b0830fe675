"""Styles: each composes or arranges one clip."""

from collections.abc import Callable, Sequence

from amt.music.events import Beats, Keys, Metres
from amt.music.notes import Notes
from amt.music.performance import Performance
from amt.synthesis import instruments
from amt.synthesis.chance import Rng, log_uniform, pick
from amt.synthesis.composing import guitar, lines
from amt.synthesis.composing.band import band, band_without_kit, drummer
from amt.synthesis.composing.chamber import chorale, ensemble, solo, sonata
from amt.synthesis.composing.composition import Composition, WrittenPart
from amt.synthesis.composing.harmony import Harmony
from amt.synthesis.composing.passages import chordal_part, in_time_of, passage
from amt.synthesis.composing.repertoire import Genre, pick_score
from amt.synthesis.composing.roles import TUNE_BEATS
from amt.synthesis.composing.songs import art_song, pop_song, song
from amt.synthesis.instruments import Instrument

Scores = Sequence[Performance]

_AT_THE_KEYBOARD = {Genre.KEYBOARD: 52, Genre.POP_SONG: 20, Genre.ART_SONG: 12, Genre.SONATA: 9, Genre.CHAMBER: 7}


def piano(rng: Rng, duration_s: float, scores: Scores) -> Composition:
    return _keyboard_music(rng, duration_s, scores, instruments.PIANO)


def keyboard(rng: Rng, duration_s: float, scores: Scores) -> Composition:
    return _keyboard_music(rng, duration_s, scores, pick(rng, instruments.KEYBOARDS))


def guitarist(rng: Rng, duration_s: float, scores: Scores) -> Composition:
    harmony = Harmony(rng, duration_s)
    if rng.random() < 0.38:
        return harmony.without_bars(WrittenPart(instruments.GUITAR, guitar.solo(harmony), melodic=True))
    return harmony.in_bars(WrittenPart(instruments.GUITAR, guitar.chords(harmony)))


def scatter(rng: Rng, duration_s: float, scores: Scores) -> Composition:
    """Notes in no key and on no beat, over an instrument's whole range, which music rarely covers."""
    instrument = instruments.PIANO if rng.random() < 0.6 else pick(rng, instruments.ALL)
    count = round(duration_s * log_uniform(rng, 0.7, 6)) + 1
    onset_s = rng.uniform(0, duration_s, count)
    pitch = rng.integers(instrument.lowest, instrument.highest + 1, count)
    offset_s = onset_s + 0.1 + rng.exponential(0.6, count)
    part = WrittenPart(instrument, Notes.from_columns(onset_s, offset_s, pitch))
    return Composition([part], Beats(), Metres(), Keys())


def noise(rng: Rng, duration_s: float, scores: Scores) -> Composition:
    """No notes: drums, or nothing but the room."""
    if rng.random() < 0.3:
        return drummer(rng, duration_s, scores)
    return Composition([], Beats(), Metres(), Keys())


STYLES: dict[str, Callable[[Rng, float, Scores], Composition]] = {
    "piano": piano,
    "keyboard": keyboard,
    "guitar": guitarist,
    "solo": solo,
    "chorale": chorale,
    "ensemble": ensemble,
    "sonata": sonata,
    "song": song,
    "art_song": art_song,
    "pop_song": pop_song,
    "band": band,
    "backing": band_without_kit,
    "drums": drummer,
    "scatter": scatter,
    "noise": noise,
}


def _keyboard_music(rng: Rng, duration_s: float, scores: Scores, instrument: Instrument) -> Composition:
    score = pick_score(rng, scores, _AT_THE_KEYBOARD)
    if score and rng.random() < 0.88:
        music = passage(rng, duration_s, score, log_uniform(rng, 0.75, 1.6), featured=score.notes)
        return in_time_of(music, chordal_part(music, music.notes, instrument)).transposed(int(rng.integers(-5, 6)))
    harmony = Harmony(rng, duration_s)
    lowest = int(rng.integers(58, 78))
    notes = Notes.join([lines.accompaniment(harmony), lines.melody(harmony, lowest, lowest + 22, TUNE_BEATS)])
    return harmony.in_bars(WrittenPart(instrument, notes, with_pedal=instrument is instruments.PIANO))
