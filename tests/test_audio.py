import io

import av
import numpy as np
import pytest
import soundfile
import torch

from amt import AmtError
from amt.audio import read_audio, read_blocks
from amt.folders import find_audio

TONE = (0.5 * np.sin(2 * np.pi * 440 * np.arange(16000) / 16000)).astype(np.float32)


@pytest.mark.parametrize(
    "given",
    [
        TONE.astype(float),
        np.stack([TONE, TONE]),
        np.stack([TONE, TONE], axis=1),
        np.stack([TONE, -TONE]),
        (TONE * 32768).astype(np.int16),
        (TONE * 128 + 128).astype(np.uint8),
        torch.tensor(TONE, requires_grad=True)[None],
        TONE.tolist(),
        (TONE * 32768).astype(int).tolist(),
    ],
    ids=["double", "channels first", "channels last", "opposite phase", "int16", "uint8", "tensor", "list", "integers"],
)
def test_arrays_of_every_kind_read_alike(given):
    np.testing.assert_allclose(read_audio((given, 16000), 16000), TONE, atol=0.01)


@pytest.mark.parametrize(
    ("name", "subtype"), [("a.wav", "PCM_U8"), ("a.wav", "DOUBLE"), ("a.flac", "PCM_24"), ("a.aiff", "PCM_16")]
)
@pytest.mark.parametrize("channels", [1, 2, 8])
def test_files_and_file_objects_read_like_soundfile(tmp_path, name, subtype, channels):
    soundfile.write(tmp_path / name, TONE[:, None] * np.linspace(1, 0.3, channels), 16000, subtype)
    expected = soundfile.read(tmp_path / name, always_2d=True)[0].mean(axis=1)
    for source in (tmp_path / name, io.BytesIO((tmp_path / name).read_bytes())):
        np.testing.assert_allclose(read_audio(source, 16000), expected, atol=1e-6)


def encode(path, codec, samples, rate=48000):
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
        frame.sample_rate, frame.pts = rate, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])


@pytest.mark.parametrize(("name", "codec"), [("a.mp3", "mp3"), ("a.m4a", "aac"), ("a.webm", "libopus")])
def test_an_encoders_start_padding_is_removed(tmp_path, name, codec):
    samples = np.zeros(48000, dtype=np.float32)
    samples[24000:24048] = np.hanning(48)
    encode(tmp_path / name, codec, samples)
    assert abs(read_audio(tmp_path / name, 16000).argmax() - 8008) <= 16


def test_a_gap_in_the_time_stamps_is_silence(tmp_path):
    with av.open(str(tmp_path / "a.mka"), "w") as container:
        stream = container.add_stream("pcm_f32le", 16000, layout="mono")
        for start in (0, 40000):
            frame = av.AudioFrame.from_ndarray(TONE[None], "flt", "mono")
            frame.sample_rate, frame.pts = 16000, start
            container.mux(stream.encode(frame))
    np.testing.assert_array_equal(read_audio(tmp_path / "a.mka", 16000), np.concatenate([TONE, np.zeros(24000), TONE]))


@pytest.mark.parametrize(("name", "codec"), [("a.mp3", "mp3"), ("a.flac", "flac"), ("a.ogg", "libopus")])
def test_a_cut_off_compressed_file_gives_what_it_holds(tmp_path, name, codec):
    encode(tmp_path / name, codec, np.tile(TONE, 15))
    whole = read_audio(tmp_path / name, 16000)
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[: (tmp_path / name).stat().st_size * 2 // 3])
    np.testing.assert_allclose(read_audio(tmp_path / name, 16000)[:30000], whole[:30000], atol=1e-4)


def test_a_cut_off_download_gives_what_it_holds_or_is_named(tmp_path):
    soundfile.write(tmp_path / "a.wav", TONE, 16000)
    (tmp_path / "a.wav").write_bytes((tmp_path / "a.wav").read_bytes()[:20045])
    np.testing.assert_allclose(read_audio(tmp_path / "a.wav", 16000), TONE[:10000], atol=1e-4)
    encode(tmp_path / "a.m4a", "aac", TONE)
    (tmp_path / "a.m4a").write_bytes((tmp_path / "a.m4a").read_bytes()[:900])
    with pytest.raises(AmtError, match=r"a\.m4a: .*cut off"):
        read_audio(tmp_path / "a.m4a", 16000)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ((np.append(TONE, np.nan), 16000), "NaN"),
        ((TONE, 16), "sample rate"),
        ((np.zeros((100, 200)), 16000), "100 channels"),
        ((np.zeros((2, 2, 2)), 16000), "dimensions"),
        (TONE, "sample_rate"),
        ("no such file.wav", "no such file.wav: cannot be read"),
    ],
)
def test_bad_audio_is_refused(given, message):
    with pytest.raises(AmtError, match=message):
        read_audio(given, 16000)


def test_audio_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr("amt.audio.files.MAX_HOURS", 0.5 / 3600)
    with pytest.raises(AmtError, match="longer than the limit"):
        read_audio((TONE, 16000), 16000)


def test_a_file_past_the_limit_is_refused_before_it_is_decoded(tmp_path):
    soundfile.write(tmp_path / "a.wav", TONE, 2000, "PCM_U8")
    with open(tmp_path / "a.wav", "r+b") as file:
        file.seek(40)
        file.write((25 * 3600 * 2000).to_bytes(4, "little"))
        file.truncate(44 + 25 * 3600 * 2000)
    with pytest.raises(AmtError, match=r"a\.wav: is longer than the limit of 24 hours"):
        next(read_blocks(tmp_path / "a.wav", 16000))


def test_a_playlist_cannot_open_other_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    soundfile.write("private.wav", TONE, 16000)
    (tmp_path / "list.mp3").write_text("ffconcat version 1.0\nfile private.wav\n")
    with pytest.raises(AmtError, match=r"list\.mp3"):
        read_audio("list.mp3", 16000)


def test_folders_give_their_audio_and_nothing_else(tmp_path):
    (tmp_path / "disc").mkdir()
    for name in ("a.WAV", "._a.WAV", "cover.jpg", "list.m3u", "disc/b.flac"):
        (tmp_path / name).touch()
    (tmp_path / "disc/loop").symlink_to(tmp_path)
    assert find_audio(tmp_path) == [tmp_path / "a.WAV", tmp_path / "disc/b.flac"]
