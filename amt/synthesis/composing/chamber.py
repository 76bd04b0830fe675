"""Styles with one player to a line: solos, chorales, ensembles, and sonatas and trios with piano."""

from collections.abc import Mapping, Sequence

import numpy as np

from amt.music.notes import Notes
from amt.music.performance import Performance
from amt.synthesis import instruments
from amt.synthesis.chance import Rng, log_uniform, pick
from amt.synthesis.composing import line_ups, lines
from amt.synthesis.composing.arranging import IDIOMS, arranged, within_reach
from amt.synthesis.composing.composition import Composition, WrittenPart
from amt.synthesis.composing.harmony import Harmony
from amt.synthesis.composing.line_ups import line_up
from amt.synthesis.composing.passages import chordal_parts, in_time_of, passage
from amt.synthesis.composing.repertoire import Genre, pick_score, plays_chords
from amt.synthesis.composing.roles import TUNE_BEATS
from amt.synthesis.composing.voicing import single_lines
from amt.synthesis.instruments import Instrument

_CHOIR_SHARE = 0.1  # of the chorales
_ORCHESTRA_SHARE = 0.03  # of the ensembles
_HYMN_BEAT_S = (0.45, 1.35)
_RHYTHMS = (TUNE_BEATS, (0.25, 0.25, 0.5, 0.5, 1), (0.5, 0.5, 1, 1, 2), (1, 1, 2, 2, 3, 4))  # lengths in beats


def solo(rng: Rng, duration_s: float, scores: Sequence[Performance]) -> Composition:
    """A wind or a bowed string alone, on a line from any score or on a new one."""
    players = line_up(rng, line_ups.SOLOISTS)
    music = passage_with_lines(rng, duration_s, scores, {Genre.CHAMBER: 4, Genre.SONATA: 2, Genre.ART_SONG: 4})
    if music and rng.random() < 0.85:
        tune = max(single_lines(music.notes), key=lambda line: line.duration_s.sum() * rng.uniform(0.6, 1))
        return arranged(rng, [tune], players, in_time_of(music))
    harmony = Harmony(rng, duration_s)
    return arranged(rng, _counterpoint(harmony, players), players, harmony.without_bars())


def chorale(rng: Rng, duration_s: float, scores: Sequence[Performance]) -> Composition:
    """New music in which all move together, for an ensemble or for singers."""
    players = line_up(rng, line_ups.CHOIRS if rng.random() < _CHOIR_SHARE else line_ups.ENSEMBLES)
    if len(players) < 4 and rng.random() < 0.6:  # most hymns have four voices
        players = line_up(rng, line_ups.ENSEMBLES)
    harmony = Harmony(rng, duration_s, beats_per_chord=1, beat_s=log_uniform(rng, *_HYMN_BEAT_S))
    count = 4 if len(players) == 5 and rng.random() < 0.4 else max(len(players), 4)
    return arranged(rng, lines.voices(harmony, count), players, harmony.without_bars())


def ensemble(rng: Rng, duration_s: float, scores: Sequence[Performance]) -> Composition:
    """Chamber music from a score, or new counterpoint, for two to six winds and strings."""
    players = line_up(rng, line_ups.ENSEMBLES)
    music = passage_with_lines(rng, duration_s, scores, {Genre.CHAMBER: 1})
    if not music:
        harmony = Harmony(rng, duration_s)
        return arranged(rng, _counterpoint(harmony, players), players, harmony.without_bars())
    if rng.random() < _ORCHESTRA_SHARE:
        return in_time_of(music, WrittenPart(instruments.SECTION, within_reach(music.notes, instruments.SECTION)))
    return arranged(rng, single_lines(music.notes), players, in_time_of(music))


def sonata(rng: Rng, duration_s: float, scores: Sequence[Performance]) -> Composition:
    """One to four winds and strings with a piano."""
    players = line_up(rng, line_ups.WITH_PIANO)
    music = passage_with_lines(rng, duration_s, scores, {Genre.SONATA: 2, Genre.ART_SONG: 1 / len(players)})
    if music:
        return arranged(rng, single_lines(music.notes), players, in_time_of(music, *chordal_parts(music)))
    harmony = Harmony(rng, duration_s)
    piano = WrittenPart(instruments.PIANO, lines.accompaniment(harmony), with_pedal=True)
    return arranged(rng, _counterpoint(harmony, players), players, harmony.in_bars(piano))


def passage_with_lines(
    rng: Rng, duration_s: float, scores: Sequence[Performance], genres: Mapping[Genre, float]
) -> Performance | None:
    """Some bars in which a wind, a string or a voice is heard. A third of the instrumental ones go at a hymn's pace."""
    score = pick_score(rng, scores, genres)
    if not score:
        return None
    featured = score.notes[~plays_chords(score.notes.instrument)]
    slow = Genre.CHAMBER in genres and rng.random() < 0.33
    stretch = log_uniform(rng, 1.5, 2.8) if slow else log_uniform(rng, 0.8, 1.5)
    music = passage(rng, duration_s, score, stretch, featured)
    return music if single_lines(music.notes) else None


def _counterpoint(harmony: Harmony, players: Sequence[Instrument]) -> list[Notes]:
    """A tune for each player, in a rhythm of its own."""
    rng = harmony.rng
    centres = np.rint([IDIOMS[player.name].centre + rng.normal(0, 2) for player in players]).astype(int)
    tunes = [lines.melody(harmony, centre - 10, centre + 10, pick(rng, _RHYTHMS)) for centre in centres]
    return [tune for tune in tunes if tune] or lines.voices(harmony, len(players))
