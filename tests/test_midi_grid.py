"""Beats as a MIDI file's grid, read tick by tick with mido and as a sequencer would with pretty_midi."""

import io
from dataclasses import replace

import mido
import numpy as np
import pretty_midi
import pytest

from amt import Notes, Performance, save_performance
from amt.music.events import Beats, Keys, Metres, Tempos


def played(times_s, per_bar, metre, first_place=1):
    """A note on each beat."""
    beats = Beats.from_columns(times_s, (np.arange(len(times_s)) + first_place - 1) % per_bar + 1)
    return Performance(Notes.from_columns(times_s, times_s + 0.1, 60), beats=beats, metres=Metres([(0, *metre)]))


def written(performance, **options):
    buffer = io.BytesIO()
    save_performance(performance, buffer, "midi", **options)
    return buffer.getvalue()


def events(data, kind):
    """Each one's position in quarters, and its message."""
    file = mido.MidiFile(file=io.BytesIO(data))
    (track,) = file.tracks
    quarters = np.cumsum([message.time for message in track]) / file.ticks_per_beat
    return [(float(start), message) for start, message in zip(quarters, track, strict=True) if message.type == kind]


def tempos(data):
    return [mido.tempo2bpm(message.tempo) for _, message in events(data, "set_tempo")]


def metres(data):
    return [(start, message.numerator, message.denominator) for start, message in events(data, "time_signature")]


def distances_s(times_s, others_s):
    return np.abs(times_s[:, None] - others_s).min(axis=1)


@pytest.mark.parametrize(("metre", "per_bar"), [((4, 4), 4), ((3, 4), 3), ((6, 8), 2), ((2, 2), 2), ((3, 8), 3)])
def test_a_steady_song_has_one_tempo_after_a_sensible_lead_in(metre, per_bar):
    rng = np.random.default_rng(0)
    for _ in range(40):
        first_s = np.exp(rng.uniform(np.log(0.05), np.log(20)))
        beat_s = rng.uniform(0.35, 1)
        times_s = (first_s + beat_s * np.arange(24)).round(4)
        performance = played(times_s, per_bar, metre, rng.integers(per_bar) + 1)
        data = written(performance)

        steady = 60 / beat_s * 4 * metre[0] / metre[1] / per_bar
        *lead_in, last = tempos(data)
        assert last == pytest.approx(steady, rel=1e-3) and len(lead_in) <= 1
        assert all(steady / 1.51 < tempo < max(1.51 * steady, 301) for tempo in lead_in)
        *pickup, (start, *main) = metres(data)
        assert tuple(main) == metre and len(pickup) <= 1
        assert not (pickup and first_s > 0.4 * 4 * metre[0] / metre[1])
        assert all(bottom <= 16 and start == 4 * top / bottom for _, top, bottom in pickup)

        theirs = pretty_midi.PrettyMIDI(io.BytesIO(data))
        np.testing.assert_allclose([note.start for note in theirs.instruments[0].notes], times_s, atol=1e-3)
        onsets = np.array([position for position, _ in events(data, "note_on")])
        bars = (onsets - start) * metre[1] / (4 * metre[0])
        assert (np.abs(bars - bars.round()) < 0.005).tolist() == (performance.beats.place == 1).tolist()


@pytest.mark.parametrize(
    ("first_s", "expected"), [(0, [(0, 4, 4)]), (2.4, [(0, 4, 4)]), (0.3, [(0, 1, 8), (0.5, 4, 4)])]
)
def test_a_lead_in_that_fits_needs_no_tempo_of_its_own(first_s, expected):
    data = written(played(first_s + 0.6 * np.arange(16), 4, (4, 4)))
    assert (tempos(data), metres(data)) == ([100], expected)


def test_a_first_beat_just_after_the_start_gets_no_rushed_lead_in():
    data = written(played(0.02 + 0.6 * np.arange(16), 4, (4, 4)))
    assert (tempos(data), metres(data)) == (pytest.approx([60 / 0.62, 100], rel=2e-3), [(0, 4, 4)])


@pytest.mark.parametrize("onset_s", [0, 0.16, 1.4])
def test_a_note_before_the_first_beat_keeps_its_place_in_the_bar(onset_s):
    performance = played(onset_s + 0.3 + 0.6 * np.arange(16), 4, (4, 4))
    data = written(replace(performance, notes=Notes.join([performance.notes, Notes([(onset_s, onset_s + 0.2, 55)])])))
    (upbeat, _), (downbeat, _), *_ = events(data, "note_on")
    assert downbeat - upbeat == pytest.approx(0.5, abs=0.01)


def test_signatures_change_on_the_very_bar_line_after_an_hour():
    times_s = 1.234 + 0.5000004 * np.arange(7230)
    places = np.append(np.arange(7200) % 4, np.arange(30) % 3) + 1
    performance = Performance(
        Notes.from_columns(times_s[[0, -1]], times_s[[0, -1]] + 0.1, 60),
        beats=Beats.from_columns(times_s, places),
        metres=Metres([(0, 4, 4), (times_s[7200], 3, 4)]),
        keys=Keys([(0, 0, 0), (times_s[7203], -3, 1)]),
    )
    data = written(performance)
    *_, (first, _, _), (change, *metre) = metres(data)
    assert ((change - first) % 4, metre) == (0, [3, 4])
    assert [(start, message.key) for start, message in events(data, "key_signature")] == [(0, "C"), (change + 3, "Cm")]


def test_rubato_is_followed_beat_by_beat():
    times_s = 0.8 + np.cumsum(np.random.default_rng(0).uniform(0.4, 1.2, 300))
    theirs = pretty_midi.PrettyMIDI(io.BytesIO(written(played(times_s, 3, (3, 4)))))
    assert distances_s(times_s, theirs.get_beats()).max() < 2e-3
    assert distances_s(times_s[::3], theirs.get_downbeats()).max() < 2e-3


def test_a_scores_upbeat_is_a_pickup_bar_though_it_brings_its_own_tempo():
    performance = replace(played(0.75 * np.arange(10), 3, (3, 4), first_place=3), tempos=Tempos([(0, 80)]))
    data = written(performance)
    assert (tempos(data), metres(data)) == ([80], [(0, 1, 4), (1, 3, 4)])


def test_the_metronome_clicks_on_the_beat():
    ((_, message),) = events(written(played(np.arange(8.0), 2, (6, 8))), "time_signature")
    assert message.clocks_per_click == 36


def test_music_without_a_beat_gets_no_grid():
    data = written(Performance(Notes([(0.3, 1, 60)]), beats=Beats(), keys=Keys([(0, 1, 1)])))
    assert (tempos(data), metres(data), events(data, "key_signature")[0][1].key) == ([120], [], "Em")


def test_a_fixed_tempo_overrules_the_beats():
    data = written(played(0.3 + 0.7 * np.arange(9), 3, (3, 4)), tempo_bpm=60)
    assert (tempos(data), metres(data)) == ([60], [(0, 3, 4)])
    assert [start for start, _ in events(data, "note_on")] == pytest.approx(0.3 + 0.7 * np.arange(9), abs=1e-3)
