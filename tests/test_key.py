"""Keys, on progressions that any musician would name alike."""

from dataclasses import replace

import mir_eval
import numpy as np
import pytest

from amt import Notes, Performance
from amt.music.events import Beats, Hits, Keys
from amt.music.signatures import Key, key_named
from amt.stages.key import with_keys
from amt.stages.key.cues import CUES
from amt.stages.key.profiles import KEYS, in_every_key
from amt.training.key_profiles import fit

BAR_S = 2.0
MAJOR = [(0, 4, 7), (5, 9, 12), (7, 11, 14), (0, 4, 7), (9, 12, 16), (2, 5, 9), (7, 11, 17), (0, 4, 7)]
MINOR = [(0, 3, 7), (5, 8, 12), (7, 11, 14), (0, 3, 7), (8, 12, 15), (5, 8, 14), (7, 11, 17), (0, 3, 7)]
BLUES = [(root, root + 4, root + 10) for root in (0, 0, 0, 0, 5, 5, 0, 0, 7, 5, 0, 7)]
MAJOR_NAMES = ["C", "Db", "D", "Eb", "E", "F", "Gb", "G", "Ab", "A", "Bb", "B"]
MINOR_NAMES = ["C", "C#", "D", "Eb", "E", "F", "F#", "G", "G#", "A", "Bb", "B"]


def moved(chords, semitones):
    return [tuple(pitch + semitones for pitch in chord) for chord in chords]


def played(chords, drums=False):
    """A bar of each: its first note in the bass, under the chord on every beat. An empty chord is a silent bar."""
    times_s = np.arange(4 * len(chords)) * BAR_S / 4
    rows = []
    for time_s, chord in zip(times_s, (chord for chord in chords for _ in range(4)), strict=True):
        rows += [(time_s, time_s + 0.45, 36 + pitch % 12) for pitch in chord[:1]]
        rows += [(time_s, time_s + 0.45, 60 + pitch) for pitch in chord]
    beats = Beats.from_columns(times_s, np.arange(len(times_s)) % 4 + 1)
    return Performance(Notes(rows), beats=beats, drums=Hits.from_columns(times_s, 36) if drums else None)


def named(performance, **given):
    """Each key's first bar, from 0, and its name."""
    keys = with_keys(performance, **given).keys
    return [(time_s / BAR_S, key.name) for time_s, key in zip(keys.time_s, keys, strict=True)]


@pytest.mark.parametrize("tonic", range(12))
def test_cadences_give_every_key_as_it_is_usually_spelled(tonic):
    assert named(played(moved(MAJOR, tonic))) == [(0, f"{MAJOR_NAMES[tonic]} major")]
    assert named(replace(played(moved(MINOR, tonic)), beats=None)) == [(0, f"{MINOR_NAMES[tonic]} minor")]


@pytest.mark.parametrize(
    ("chords", "name"),
    [
        (moved(BLUES, 4), "E major"),
        (moved([(0, 4, 7), (0, 4, 7), (10, 14, 17), (5, 9, 12)] * 4, 9), "A major"),
        (moved([(0, 3, 7, 10), (0, 3, 7, 10), (0, 3, 7, 10), (5, 9, 15)] * 4, 2), "D minor"),
        (moved([(0, 7), (0, 7), (3, 10), (5, 12)] * 4, 7), "G minor"),
    ],
    ids=["blues", "mixolydian", "dorian", "power chords"],
)
def test_a_band_is_named_for_its_tonic_and_not_its_scale(chords, name):
    assert named(played(chords, drums=True)) == [(0, name)]


@pytest.mark.parametrize(
    ("pitches", "name"),
    [
        (
            [62, 62, 64, 62, 67, 66, 62, 62, 64, 62, 69, 67, 62, 62, 74, 71, 67, 66, 64, 72, 72, 71, 67, 69, 67],
            "G major",
        ),
        ([62, 65, 67, 69, 70, 69, 67, 64, 60, 62, 64, 65, 62, 62, 61, 62, 64, 61, 57, 61, 62], "D minor"),
    ],
)
def test_a_tune_alone_has_a_key(pitches, name):
    onsets_s = 0.5 * np.arange(len(pitches))
    assert named(Performance(Notes.from_columns(onsets_s, onsets_s + 0.5, pitches))) == [(0, name)]


def test_a_long_stretch_gets_its_own_signature_at_a_bar_line():
    song = played(moved(MINOR, 6) * 3 + moved(MAJOR, 6) * 3 + moved(MINOR, 6) * 3)
    (_, first), (start, middle), (stop, last) = named(song)
    assert (first, middle, last) == ("F# minor", "F# major", "F# minor")
    assert (start, stop) == (24, 48)
    assert named(played(MAJOR * 6 + moved(MAJOR, 1) * 2)) == [(0, "C major"), (48, "Db major")]


def test_the_dominant_and_short_excursions_are_written_with_accidentals():
    assert named(played(MAJOR * 2 + moved(MAJOR, 7) * 2 + MAJOR * 3)) == [(0, "C major")]
    assert named(played(MAJOR * 2 + moved(MAJOR[:4], 4) + MAJOR * 2)) == [(0, "C major")]


def test_a_new_piece_after_a_pause_has_its_own_key():
    assert named(played(MAJOR * 3 + [()] * 3 + moved(MAJOR, 7) * 3)) == [(0, "C major"), (27, "G major")]


@pytest.mark.parametrize(
    ("chords", "stated", "name"),
    [
        (moved(MAJOR, 1), Key(7), "C# major"),
        (moved(MAJOR, 2), Key(1), "G major"),
        (moved(MAJOR, 3), Key(0), "Eb major"),
        (moved(MINOR, 4), Key(1), "E minor"),
        (MAJOR, Key(0, True), "A minor"),
    ],
)
def test_a_files_key_is_kept_unless_it_is_a_default(chords, stated, name):
    assert named(played(chords), stated=Keys([(0, *stated)])) == [(0, name)]


def test_a_told_key_is_obeyed_and_silence_has_none():
    assert named(played(MAJOR), told=Key(-5, True), stated=Keys([(0, 2)])) == [(0, "Bb minor")]
    assert named(Performance()) == []
    assert len(named(Performance(Notes([(5, 5, 60)])))) == 1


@pytest.mark.parametrize("key", [Key(sharps, minor) for sharps in range(-6, 7) for minor in (False, True)])
def test_a_keys_name_reads_back_and_has_mir_evals_tonic(key):
    assert key_named(key.name) == key
    assert mir_eval.key.split_key_string(key.name)[0] == key.tonic


def test_the_fit_recovers_the_weights_that_made_its_labels():
    rng = np.random.default_rng(0)
    true = rng.normal(size=(2, len(CUES), 12))
    cues = rng.normal(size=(3000, 12 * len(CUES)))
    right = (cues @ in_every_key(true).T).argmax(axis=1)[:, None] == np.arange(len(KEYS))
    weights, _ = fit(list(zip(cues, right, strict=True)))
    assert np.corrcoef(weights.ravel(), true.ravel())[0, 1] > 0.97
