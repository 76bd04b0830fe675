"""A clip's labels, against its audio and against arithmetic."""

from unittest import mock

import numpy as np
import pytest
from conftest import tune
from sounds import between, partial_near

from amt.data.sets.synthetic import synthetic
from amt.music.events import Beats, Hits, Keys, Metres, Pedals
from amt.music.notes import Notes
from amt.music.performance import Part, Performance
from amt.synthesis.composing.styles import STYLES
from amt.synthesis.studio import Studio


def clips(style, count, duration_s=6.0, **settings):
    studio = Studio({style: 1}, duration_s, **settings)
    return [studio.labels((seed,)) for seed in range(count)]


def distances(times_s, others_s):
    return np.abs(times_s[:, None] - others_s).min(axis=1)


@pytest.mark.parametrize("style", STYLES)
def test_every_style_is_seeded_and_labelled(style):
    settings = {"styles": {style: 1}, "duration_s": 3.0, "scores": [Performance(tune(20).replace(instrument=41))]}
    studio = Studio(**settings)
    samples = studio.audio((1,))[0]
    assert np.array_equal(samples, Studio(**settings).audio((1,))[0])
    assert not np.array_equal(samples, studio.audio((2,))[0])
    assert np.abs(samples).max() == pytest.approx(0.7)
    with mock.patch("amt.synthesis.studio.render", side_effect=AssertionError("labels need no audio")):
        labelled = [studio.labels((seed,)) for seed in range(12)]
    assert any(labels.notes for labels in labelled) == (style not in ("noise", "drums"))
    assert any(labels.drums for labels in labelled) == (style in ("band", "backing", "drums", "noise"))
    for labels in labelled:
        notes = labels.notes
        assert notes.end_s <= 3 and (notes.duration_s > 0.03).all() and not (notes.pitch % 1).any()
        assert set(notes.part) == set(range(1, len(labels.parts) + 1))
        assert notes.instrument.tolist() == [labels.parts[part - 1].instrument for part in notes.part]
        assert labels.drums is not None and labels.pedals is not None and labels.bends is not None


def test_synthetic_pieces_have_all_their_labels_and_splits_share_no_clip():
    pieces = synthetic({"piano": 1}, {"train": 4, "valid": 4, "test": 4}, 2.0, 0.3)
    assert len({piece.notes().digest() for piece in pieces}) == 12
    assert all(piece.labels().notes == piece.notes() and piece.labels().beats for piece in pieces)


def test_players_in_unison_both_keep_their_note():
    line = tune(20).replace(instrument=41)
    score = Performance(Notes.join([line.replace(part=1), line.replace(part=2)]), parts=(Part(), Part()))
    in_unison = 0
    for labels in clips("ensemble", 12, scores=[score]):
        first, second = (labels.notes[labels.notes.part == part] for part in (1, 2))
        together = (np.abs(first.onset_s[:, None] - second.onset_s) < 0.1) & (first.pitch[:, None] == second.pitch)
        in_unison += together.any(axis=1).mean() > 0.5
    assert in_unison >= 2


def test_a_lone_singer_is_heard_at_the_key_plus_the_bend():
    studio = Studio({"song": 1}, 4.0)
    with_bends = []
    without_bends = []
    for seed in range(14):
        labels = studio.labels((seed,))
        if len(labels.parts) > 1:
            continue
        samples = studio.audio((seed,))[0]
        for note in labels.notes[labels.notes.pitch > 55]:
            for time_s in np.arange(note.onset_s + 0.04, note.offset_s - 0.06, 0.09):
                bend = labels.bends.semitones[labels.bends.time_s.searchsorted(time_s, "right") - 1]
                heard = partial_near(between(samples, time_s - 0.02, time_s + 0.02), note.pitch, reach=4)
                with_bends.append(abs(heard - note.pitch - bend))
                without_bends.append(abs(heard - note.pitch))
    assert len(with_bends) > 50
    assert np.percentile(with_bends, 90) < 0.1 < 0.25 < np.percentile(without_bends, 90)


def test_a_bend_ends_with_its_line_and_a_piano_has_none():
    for labels in clips("chorale", 3):
        for part in range(1, len(labels.parts) + 1):
            bends = labels.bends.select(labels.bends.part == part)
            assert bends.semitones[-1] == 0 and bends.time_s[-1] <= labels.notes[labels.notes.part == part].end_s
    assert not any(labels.bends for labels in clips("piano", 3))


def test_a_note_outlasts_its_key_under_the_pedal_and_only_there():
    outlasting = 0
    for labels in clips("piano", 12):
        notes, pedals = labels.notes, labels.pedals
        assert (pedals.down_s[1:] >= pedals.up_s[:-1]).all()
        down = (pedals.down_s <= notes.release_s[:, None]) & (notes.release_s[:, None] < pedals.up_s)
        pedal_up_s = (down * pedals.up_s).sum(axis=1)
        expected_s = np.maximum(notes.release_s, np.minimum(pedal_up_s, notes.next_onset_s()))
        assert (notes.offset_s <= expected_s + 1e-9).all()
        assert np.mean(notes.offset_s > expected_s - 0.03) > 0.9  # the others have died away
        outlasting += np.sum(notes.offset_s > notes.release_s + 0.1)
    assert outlasting > 50


def test_a_bands_kick_and_snare_mark_its_bars():
    on_downbeats = Hits()
    on_second_beats = Hits()
    for labels in clips("band", 16):
        beats, hits = labels.beats, labels.drums
        assert beats.place.tolist() == [index % labels.metres.numerator[0] + 1 for index in range(len(beats))]
        on_downbeats = Hits.join([on_downbeats, hits.select(distances(hits.time_s, beats.downbeats_s) < 0.07)])
        second_s = beats.time_s[beats.place == 2]
        on_second_beats = Hits.join([on_second_beats, hits.select(distances(hits.time_s, second_s) < 0.07)])
    assert np.sum(on_downbeats.key == 36) > 4 * np.sum(on_downbeats.key == 38)
    assert np.sum(on_second_beats.key == 38) > 3 * np.sum(on_downbeats.key == 38)


def test_composed_music_lies_in_its_key():
    for labels in clips("chorale", 20):
        degrees = set((labels.notes.pitch - labels.keys.tonic[0]) % 12)
        assert degrees <= ({0, 2, 3, 5, 7, 8, 10, 11} if labels.keys.minor[0] else {0, 2, 4, 5, 7, 9, 11})
        assert labels.metres is None and not labels.beats.place.any()


def waltz(instrument):
    """In D major, with one note a beat: the tonic on each downbeat, and then the third and the fifth."""
    times_s = np.arange(90) * 0.5
    places = np.arange(90) % 3
    return Performance(
        Notes.from_columns(times_s, times_s + 0.3, np.array([62, 66, 69])[places], instrument=instrument),
        pedals=Pedals.from_columns(times_s[::3] + 0.1, times_s[::3] + 1.4),
        beats=Beats.from_columns(times_s, places + 1),
        metres=Metres([(0, 3, 4)]),
        keys=Keys([(0, 2)]),
    )


def test_a_scores_beats_and_key_follow_its_notes_through_tempo_transposition_and_rubato():
    from_the_score = [labels for labels in clips("solo", 8, scores=[waltz(41)]) if labels.metres]
    assert len(from_the_score) > 4
    for labels in from_the_score:
        notes, beats = labels.notes, labels.beats
        assert distances(notes.onset_s, beats.time_s).max() < 1e-9
        tonics = notes[notes.pitch % 12 == labels.keys.tonic[0]]
        assert len(tonics) > 1 and distances(tonics.onset_s, labels.beats.downbeats_s).max() < 1e-9
        assert labels.metres == Metres([(0, 3, 4)]) and labels.keys.time_s.tolist() == [0]
        assert np.diff(beats.time_s).std() > 0.002


def test_a_scores_own_pedal_is_followed():
    for labels in clips("sonata", 4, scores=[Performance.join([waltz(1), Performance(waltz(41).notes)])]):
        beat_s = np.diff(labels.beats.time_s).mean()
        presses_s = labels.pedals.down_s[labels.pedals.down_s > 0.4]
        np.testing.assert_allclose(distances(presses_s, labels.beats.downbeats_s), 0.2 * beat_s, atol=0.04)
        assert len(presses_s) and (labels.notes.offset_s > labels.notes.release_s).any()


def test_what_a_score_does_not_say_is_unknown_and_scattered_notes_have_no_beat():
    for labels in clips("ensemble", 3, scores=[Performance(tune(20).replace(instrument=41))]):
        assert labels.beats is None and labels.metres is None and labels.keys is None
    for labels in clips("scatter", 3):
        assert labels.beats == Beats() and labels.keys == Keys()
