import tracemalloc
from itertools import groupby

import numpy as np
import pytest
from conftest import as_rows, play, tune

import amt
from amt.inference.concert_pitch import follow_concert_pitch
from amt.metrics.notes import note_metrics
from amt.music.pitch import hz_to_midi

RATE = 16000


def piece(hz, seconds=12, seed=0):
    return play(tune(2 * seconds - 1, seed), duration_s=seconds, tuning_hz=hz)


def hum(mains_hz, seconds, level):
    """With a little hiss."""
    time = np.arange(RATE) / RATE
    second = sum(np.sin(2 * np.pi * k * mains_hz * time + k) / k for k in range(1, 12))
    hiss = np.random.default_rng(0).normal(0, 0.05, seconds * RATE)
    return (level * (np.tile(second, seconds) + hiss)).astype(np.float32)


def follow(*parts):
    """The concert pitches found, and the seconds for which each holds."""
    samples = np.concatenate(parts)
    found = list(follow_concert_pitch(np.split(samples, range(4 * RATE, len(samples), 4 * RATE)), RATE))
    np.testing.assert_array_equal(np.concatenate([block for _, block in found]), samples)
    runs = [(hz, sum(len(block) for _, block in run) / RATE) for hz, run in groupby(found, lambda pair: pair[0]) if hz]
    return [hz for hz, _ in runs], [seconds for _, seconds in runs]


def f1(reference, estimate):
    return note_metrics(reference, estimate)["note_f1"]


@pytest.mark.parametrize("mains_hz", [50, 60])
@pytest.mark.parametrize("level", [0.001, 0.3])
def test_hum_never_sets_the_concert_pitch(mains_hz, level):
    music = piece(435)
    noise = hum(mains_hz, 50, level)
    assert follow(noise)[0] == []
    assert follow(noise, music)[0] == pytest.approx([435], abs=0.7)
    assert follow(music + noise[: len(music)])[0] == pytest.approx([435], abs=0.7)
    assert follow(music, noise, music, noise)[0] == pytest.approx([435], abs=0.7)
    assert follow(music, noise, piece(446))[0] == pytest.approx([435, 446], abs=0.7)


def test_music_after_more_hum_than_can_be_held_sets_the_concert_pitch():
    assert follow(hum(50, 340, 0.01), piece(433))[0] == pytest.approx([433], abs=0.7)


@pytest.mark.parametrize("pause_s", [0, 3])
@pytest.mark.parametrize("first_s", [12, 90])
def test_each_piece_has_its_own_concert_pitch(pause_s, first_s):
    pause = np.zeros(pause_s * RATE, dtype=np.float32)
    hz, seconds = follow(piece(447, first_s), pause, 0.1 * piece(432), pause, piece(440), pause, piece(446))
    assert hz == pytest.approx([447, 432, 440, 446], abs=0.7)
    starts_s = first_s + 12 * np.arange(3) + pause_s * np.arange(0.5, 3)
    assert np.cumsum(seconds)[:3] == pytest.approx(starts_s, abs=0.5)


def test_a_singers_drift_and_vibrato_are_no_change():
    rng = np.random.default_rng(0)
    time = np.arange(120 * RATE) / RATE
    keys = (rng.integers(55, 70, 240) + rng.normal(0, 0.12, 240)).repeat(RATE // 2)
    pitch = keys - 0.4 * time / 120 + 0.25 * np.sin(2 * np.pi * 5.5 * time)
    phase = 2 * np.pi * np.cumsum(440 * 2 ** ((pitch - 69) / 12)) / RATE
    assert len(follow((np.sin(phase) + np.sin(2 * phase) / 2).astype(np.float32))[0]) == 1


def test_following_needs_constant_memory():
    blocks = [block for hz in (447, 432) for block in np.split(piece(hz, 60), 15)]
    peaks = []
    for repeats in (1, 5):
        tracemalloc.start()
        for _ in follow_concert_pitch(blocks * repeats, RATE):
            pass
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]


def test_later_pieces_have_their_keys_times_and_frequencies(tmp_path):
    model = amt.load("fast", "cpu")
    plan = [(0, 447, 12), (12, 430, 40), (52, 450, 12)]
    audio = (np.concatenate([piece(hz, seconds) for _, hz, seconds in plan]), RATE)
    result = model.transcribe(audio, find="notes")
    assert result.tuning_hz == pytest.approx(447, abs=0.7)
    assert result.duration_s == pytest.approx(64, abs=1e-3)
    decoded = model.scores(audio).decode(model.decoding)
    np.testing.assert_allclose(as_rows(decoded.notes), as_rows(result.notes), atol=1e-9)
    assert decoded.tuning_changes == result.tuning_changes
    result.save(tmp_path / "a.notes.txt")
    result.save(tmp_path / "a.f0.txt")
    written = np.loadtxt(tmp_path / "a.notes.txt")
    frames = [np.array(line.split(), float) for line in (tmp_path / "a.f0.txt").read_text().splitlines()]
    for start_s, hz, seconds in plan:
        assert (
            f1(tune(2 * seconds - 1), result.notes.excerpt(start_s + 0.2, start_s + seconds).excerpt(-0.2, np.inf))
            > 0.92
        )
        heard = [*written[(written[:, 0] > start_s + 1) & (written[:, 0] < start_s + 10), 2]]
        heard += [value for frame in frames[100 * start_s + 100 :][:900] for value in frame[1:]]
        keys = hz_to_midi(heard, hz)
        np.testing.assert_allclose(keys, np.rint(keys), atol=0.03)


@pytest.mark.parametrize(("name", "last_piece_s"), [("hum-first", 0), ("two-tunings", 49)])
def test_real_recordings_are_followed(shared, name, last_piece_s):
    found = amt.load().transcribe(shared / f"faults/listening/{name}.flac", find="notes").notes
    expected = amt.read_notes(shared / f"faults/listening/{name}.expected.tsv")
    assert f1(*(notes[notes.onset_s > last_piece_s] for notes in (expected, found))) >= 0.92
