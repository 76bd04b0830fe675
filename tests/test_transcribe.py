import errno
import io
import json
import subprocess
import sys
import threading
import tracemalloc
from unittest import mock

import mido
import numpy as np
import pytest
import soundfile
import torch
from conftest import as_rows, command, play, tune

import amt
from amt import AmtError, Notes
from amt.cli import main
from amt.decoding.notes import ended
from amt.metrics.notes import note_metrics
from amt.runtime.shipped import SHIPPED

NOTES = tune(12)
SAMPLES = play(NOTES)


@pytest.fixture(scope="module")
def fast():
    return amt.load("fast")


@pytest.fixture(scope="module", params=SHIPPED)
def model(request):
    return amt.load(request.param)


@pytest.fixture
def song(tmp_path):
    soundfile.write(tmp_path / "song.wav", SAMPLES, 16000)
    return tmp_path / "song.wav"


def f1(reference, estimate):
    return note_metrics(reference, estimate)["note_f1"]


def transcribe(*arguments):
    return main(["transcribe", "--model", "fast", *map(str, arguments)])


def test_known_notes_are_found_from_every_kind_of_input(model, song):
    stereo = torch.tensor(play(NOTES, 44100)).expand(2, -1)
    for audio in (
        song,
        str(song),
        io.BytesIO(song.read_bytes()),
        (SAMPLES, 16000),
        (stereo, 44100),
        (1e-3 * SAMPLES, 16000),
    ):
        assert note_metrics(NOTES, model.transcribe(audio, find="notes").notes)["note_offset_f1"] > 0.9


def test_louder_notes_get_higher_velocities(model):
    soft, loud = NOTES[NOTES.onset_s % 1 < 0.5], NOTES[NOTES.onset_s % 1 > 0.5]
    found = model.transcribe((0.25 * play(soft, duration_s=7) + play(loud, duration_s=7), 16000), find="notes").notes
    assert found[found.onset_s % 1 < 0.5].velocity.mean() + 10 < found[found.onset_s % 1 > 0.5].velocity.mean()


@pytest.mark.parametrize("slope", [None, 0, 0.5, 1, 2], ids=["silence", "white", "pink", "brown", "rumble"])
def test_silence_and_noise_give_no_notes(model, slope):
    spectrum = np.fft.rfft(np.random.default_rng(0).normal(size=160_000)) / np.arange(100, 80_101.0) ** (slope or 0)
    noise = np.fft.irfft(spectrum)
    result = model.transcribe((noise / noise.max() * 0.5 * (slope is not None), 16000))
    assert (len(result.notes), len(result.activity), result.tuning_hz) == (0, 0, 440)


@pytest.mark.parametrize("tuning_hz", [429, 432, 440, 446, 451])
def test_the_tuning_is_found(fast, tuning_hz):
    result = fast.transcribe((play(NOTES, tuning_hz=tuning_hz), 16000))
    assert result.tuning_hz == pytest.approx(tuning_hz, abs=0.6)
    assert result.duration_s == pytest.approx(len(SAMPLES) / 16000, abs=1e-3)
    assert f1(NOTES, result.notes) > 0.9


def test_a_given_tuning_names_the_keys_played_and_hz_stay_as_heard(fast, tmp_path):
    result = fast.transcribe((play(NOTES, tuning_hz=415), 16000), tuning_hz=415)
    result.save(tmp_path / "a.notes.txt")
    assert f1(NOTES, result.notes) > 0.9
    assert f1(NOTES.replace(pitch=NOTES.pitch - 1), amt.read_notes(tmp_path / "a.notes.txt")) > 0.9


def test_the_last_notes_of_a_long_detuned_recording_are_on_time(fast):
    notes = Notes.join([NOTES, NOTES.excerpt(-93.013, np.inf)])
    found = fast.transcribe((play(notes, duration_s=notes.end_s, tuning_hz=432), 16000)).notes
    assert f1(notes, found) > 0.9 and found[-1].onset_s == pytest.approx(notes[-1].onset_s, abs=0.02)


def test_options_mean_the_same_in_python_and_on_the_command_line(fast, song):
    settings = {"lowest_pitch": 55, "highest_pitch": "Bb4", "sensitivity": 0.7, "min_note_s": 0.2}
    expected = fast.transcribe(song, find="notes", **settings).notes
    flags = [
        "--lowest-pitch",
        55,
        "--highest-pitch",
        70,
        "--sensitivity",
        0.7,
        "--min-note",
        0.2,
        "--tempo",
        90,
        "--instrument",
        25,
    ]
    assert transcribe(song, *flags) == 0
    found = amt.read_notes(song.with_suffix(".mid"))
    np.testing.assert_allclose(
        *(sorted(as_rows(notes)[:, [2, 0, 1, 3]].tolist()) for notes in (found, expected)), atol=1e-3
    )
    assert (set(found.instrument), mido.MidiFile(song.with_suffix(".mid")).tracks[0][0].tempo) == ({25}, 666667)
    assert len(found) > 5 and found.pitch.min() >= 55 and found.pitch.max() <= 70
    assert not fast.transcribe(song, min_note_s=1).notes


def test_every_format_is_written_and_the_sonification_holds_the_notes(fast, song, tmp_path):
    assert transcribe(song, "-o", tmp_path / "out", "--format", "f0,notes,tsv,midi,png,wav") == 0
    assert len(list((tmp_path / "out").iterdir())) == 6
    assert (tmp_path / "out/song.roll.png").read_bytes().startswith(b"\x89PNG")
    assert f1(NOTES, fast.transcribe(tmp_path / "out/song.notes.wav").notes) > 0.85


def test_one_bad_file_is_named_and_the_others_are_done(song, tmp_path, capsys):
    (tmp_path / "a broken one.mp3").write_text("Not found")
    assert transcribe(tmp_path, "-o", tmp_path / "out") == 1
    assert "a broken one.mp3" in capsys.readouterr().err
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["song.mid"]


def test_inputs_with_one_stem_do_not_collide(song, tmp_path):
    (tmp_path / "live").mkdir()
    for name in ("song.flac", "live/song.wav", "live/other.wav"):
        soundfile.write(tmp_path / name, SAMPLES[:8000], 16000)
    assert transcribe(tmp_path, song, "-o", tmp_path / "out") == 0
    assert {path.name for path in (tmp_path / "out").iterdir()} == {
        "song.wav.mid",
        "song.flac.mid",
        "song.mid",
        "other.mid",
    }


def test_an_existing_file_is_kept_unless_forced_and_the_input_always(song, refused):
    song.with_suffix(".mid").write_text("edited")
    assert "--force" in refused("transcribe", song)
    assert song.with_suffix(".mid").read_text() == "edited"
    assert transcribe(song, "--force") == 0 and amt.read_notes(song.with_suffix(".mid"))
    assert "song.wav" in refused("transcribe", song, "-o", song, "--force")


@pytest.mark.parametrize(
    ("error", "status"), [(OSError(errno.ENOSPC, "No space left on device"), 1), (KeyboardInterrupt(), 130)]
)
def test_a_full_disk_or_ctrl_c_loses_nothing(song, tmp_path, monkeypatch, capsys, error, status):
    def fail(*_):
        yield "0.00\n"
        raise error

    monkeypatch.setattr("amt.formats.multi_f0.format_multi_f0", fail)
    (tmp_path / "song.f0.txt").write_text("earlier")
    assert transcribe(song, "--format", "f0", "--force") == status
    assert len(capsys.readouterr().err.splitlines()) == 1
    assert (tmp_path / "song.f0.txt").read_text() == "earlier" and len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize(
    "flags",
    [
        ["--format", "pdf"],
        ["--sensitivity", "2"],
        ["--tuning", "44"],
        ["--device", "tpu"],
        ["--model", "best"],
        ["--instrument", "0"],
        ["--lowest-pitch", "H4"],
    ],
)
def test_bad_options_are_named(song, refused, flags):
    assert flags[1] in refused("transcribe", song, *flags)


def test_audio_as_people_save_it(model, shared):
    folder = shared / "awkward"
    plain = model.transcribe(folder / "plain.wav", find="notes").notes
    scores = {path.name: f1(plain, model.transcribe(path, find="notes").notes) for path in (folder / "same").iterdir()}
    assert {name: score for name, score in scores.items() if score < 0.9} == {}
    assert not any(model.transcribe(path).notes for path in (folder / "no-notes").iterdir())
    for path in (folder / "refuse").iterdir():
        with pytest.raises(AmtError, match=path.name):
            model.transcribe(path)


@pytest.mark.parametrize(("rate", "tuning_hz"), [(16000, 440), (44100, 432)])
def test_streamed_notes_equal_offline_ones_and_come_in_time(fast, rate, tuning_hz):
    samples = play(tune(6), rate, tuning_hz=tuning_hz)
    stream, events, delays, pushed = fast.stream(rate, tuning_hz=tuning_hz), [], [], 0
    for block in np.split(samples, np.random.default_rng(0).integers(0, rate // 100, 600).cumsum()):
        pushed += len(block)
        events += (new := stream.push(block))
        delays += [
            pushed / rate - event.time_s for event in new if event.type == "note_on" and len(block) < rate // 100
        ]
    offline = fast.transcribe((samples, rate), tuning_hz=tuning_hz, find="notes").notes
    assert note_metrics(offline, ended(events + stream.flush()))["note_offset_f1"] == 1
    assert max(delays) < min(stream.latency_s + 0.05, 0.7)


def test_accurate_streams_in_steps_long_enough_to_keep_up():
    model = amt.load("accurate", "cpu")
    offline, stream = model.transcribe((SAMPLES, 16000), tuning_hz=440, find="notes").notes, model.stream(16000)
    with mock.patch.object(model.scorer, "batch", wraps=model.scorer.batch) as runs:
        events = [event for block in np.array_split(SAMPLES, 500) for event in stream.push(block)]
    assert 0 < runs.call_count < 2.5 * len(SAMPLES) / 16000
    assert note_metrics(offline, ended(events + stream.flush()))["note_offset_f1"] == 1


def test_a_stream_needs_constant_memory(fast):
    stream, sizes = fast.stream(16000), []
    tracemalloc.start()
    for _ in range(8):
        stream.push(SAMPLES)
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert max(sizes[4:]) < 1.2 * max(sizes[:4])


def test_a_model_that_needs_the_whole_recording_says_so(tiny_run):
    with pytest.raises(AmtError, match="needs the whole recording"):
        amt.load(tiny_run).stream(16000)


@pytest.mark.parametrize("raw", [False, True])
def test_a_pipe_prints_events_before_it_closes(song, raw):
    data = song.read_bytes()[44 * raw :]
    arguments = [sys.executable, "-m", "amt", "transcribe", "-", *["--rate", "16000"] * raw]
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        watchdog = threading.Timer(60, process.kill)
        watchdog.start()
        process.stdin.write(data[:32000])  # one second, of which 0.7 follow the first onset
        first = process.stdout.readline()
        watchdog.cancel()
        lines = [first, *process.communicate(data[32000:])[0].splitlines()]
    assert f1(NOTES, ended([amt.Event(**json.loads(line)) for line in lines])) > 0.9


def test_the_command_prints_one_line_and_no_warnings(song):
    done = command("transcribe", song, text=True)
    assert (done.returncode, done.stderr, len(done.stdout.splitlines())) == (0, "", 1)
