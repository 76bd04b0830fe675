import io
import re

import av
import numpy as np
import pytest
import soundfile
import torch

from amt import AmtError
from amt.audio import read_audio, read_blocks
from amt.errors import AmtWarning
from amt.files.folders import find_audio

pytestmark = pytest.mark.filterwarnings("error::amt.errors.AmtWarning")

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


def encode(path, codec, samples, rate=48000, **options):
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream(codec, rate, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
        frame.sample_rate, frame.pts = rate, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])


def salvage(path):
    """The samples of a faulty file, which is refused by default, and the times that its one warning names."""
    with pytest.raises(AmtError, match=f"{path.name}: is damaged or cut off"):
        read_audio(path, 16000)
    with pytest.warns(AmtWarning, match=path.name) as caught:
        samples = np.concatenate(list(read_blocks(path, 16000, salvage=True)))
    (warning,) = caught.list
    return samples, [float(time) for time in re.findall(r"([\d.]+) s\b", str(warning.message))]


def overwrite(path, start, stop):
    """Zero the bytes between two shares of the file's length."""
    data = np.fromfile(path, np.uint8)
    data[int(start * len(data)) : int(stop * len(data))] = 0
    data.tofile(path)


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
    samples, (start_s, *_) = salvage(tmp_path / name)
    np.testing.assert_allclose(samples[:30000], whole[:30000], atol=1e-4)
    assert start_s == pytest.approx(len(samples) / 16000, abs=0.01)


def test_a_cut_off_download_gives_what_it_holds_or_is_named(tmp_path):
    soundfile.write(tmp_path / "a.wav", TONE, 16000)
    (tmp_path / "a.wav").write_bytes((tmp_path / "a.wav").read_bytes()[:20045])
    np.testing.assert_allclose(salvage(tmp_path / "a.wav")[0], TONE[:10000], atol=1e-4)
    encode(tmp_path / "a.m4a", "aac", TONE)
    (tmp_path / "a.m4a").write_bytes((tmp_path / "a.m4a").read_bytes()[:900])
    with pytest.raises(AmtError, match=r"a\.m4a: .*cut off"):
        read_audio(tmp_path / "a.m4a", 16000)


NOISE = np.random.default_rng(0).normal(0, 0.1, 10 * 48000).astype(np.float32)
COMPRESSED = {
    "a.mp3": ("mp3", {}),
    "headerless.mp3": ("mp3", {"write_xing": "0"}),
    "a.ac3": ("ac3", {}),
    "a.flac": ("flac", {}),
    "a.opus": ("libopus", {}),
    "a.m4a": ("alac", {"movflags": "faststart"}),
    "a.mka": ("flac", {"cluster_time_limit": "500"}),
    "a.mts": ("ac3", {}),
}


@pytest.mark.parametrize(("start", "stop"), [(0.03, 0.1), (0.45, 0.55), (0.9, 1)], ids=["start", "middle", "end"])
@pytest.mark.parametrize("name", COMPRESSED)
def test_damage_is_named_and_what_follows_it_is_on_time(tmp_path, name, start, stop):
    codec, options = COMPRESSED[name]
    encode(tmp_path / name, codec, NOISE, **options)
    whole = read_audio(tmp_path / name, 16000)
    overwrite(tmp_path / name, start, stop)
    samples, times_s = salvage(tmp_path / name)
    assert 10 * start - 1.2 < times_s[0] < 10 * start + 0.2
    if stop < 1:
        assert 10 * stop - 0.2 < times_s[1] < 10 * stop + 2.6
        np.testing.assert_allclose(samples[140000:150000], whole[140000:150000], atol=0.05)


def test_damage_whose_length_cannot_be_known_is_refused(tmp_path):
    fading = NOISE * np.linspace(1, 0, len(NOISE), dtype=np.float32) ** 4
    soundfile.write(tmp_path / "variable.mp3", fading, 48000, bitrate_mode="VARIABLE", compression_level=0.5)
    encode(tmp_path / "variable.aac", "aac", fading)
    for name in ("variable.mp3", "variable.aac"):
        read_audio(tmp_path / name, 16000)
        overwrite(tmp_path / name, 0.4, 0.5)
    encode(tmp_path / "shortened.mp3", "mp3", NOISE)
    data = (tmp_path / "shortened.mp3").read_bytes()
    (tmp_path / "shortened.mp3").write_bytes(data[:30000] + data[40001:])
    for path in tmp_path.iterdir():
        with pytest.raises(AmtError, match=f"{path.name}: is damaged, and the times"):
            list(read_blocks(path, 16000, salvage=True))


PICTURE = np.random.default_rng(1).bytes(16384)
ID3 = b"ID3\x03\0\0\0\x01\0\0" + PICTURE


@pytest.mark.parametrize("trailer", [b"TAG" + bytes(125), b"APETAGEX" + PICTURE, ID3], ids=["ID3v1", "APE", "ID3v2"])
@pytest.mark.parametrize(("name", "codec"), [("a.mp3", "mp3"), ("a.aac", "aac"), ("a.flac", "flac")])
def test_tags_are_no_damage(tmp_path, name, codec, trailer):
    encode(tmp_path / name, codec, NOISE[:96000])
    tagged = io.BytesIO(ID3 + (tmp_path / name).read_bytes() + trailer)
    assert len(read_audio(tagged, 16000)) == pytest.approx(32000, abs=1000)


@pytest.mark.parametrize(("name", "codec"), [("a.mp3", "mp3"), ("a.aac", "aac")])
def test_joined_files_with_a_tag_between_them_are_no_damage(tmp_path, name, codec):
    encode(tmp_path / name, codec, NOISE[:96000])
    joined = io.BytesIO(2 * (ID3 + (tmp_path / name).read_bytes()))
    assert len(read_audio(joined, 16000)) == pytest.approx(64000, abs=2000)


def test_chained_ogg_streams_may_differ_in_codec_rate_and_channels(tmp_path):
    soundfile.write(tmp_path / "a.ogg", np.stack([TONE, TONE], axis=1), 16000)
    encode(tmp_path / "b.ogg", "libopus", NOISE[:48000])
    links = [tmp_path / name for name in ("a.ogg", "b.ogg", "a.ogg")]
    chained = io.BytesIO(b"".join(path.read_bytes() for path in links))
    np.testing.assert_allclose(
        read_audio(chained, 16000), np.concatenate([read_audio(path, 16000) for path in links]), atol=1e-4
    )


@pytest.mark.parametrize("declared", [0, 4000])
@pytest.mark.parametrize(
    ("name", "mark", "offset", "width", "order"),
    [
        ("a.wav", b"data", 4, 4, "little"),
        ("a.rf64", b"ds64", 16, 8, "little"),
        ("a.w64", b"data", 16, 8, "little"),
        ("a.aiff", b"SSND", 4, 4, "big"),
        ("a.caf", b"data", 4, 8, "big"),
        ("a.au", b".snd", 8, 4, "big"),
    ],
)
def test_a_header_that_gives_too_little_is_overruled(tmp_path, name, mark, offset, width, order, declared):
    soundfile.write(tmp_path / name, TONE, 16000, "PCM_16")
    data = bytearray((tmp_path / name).read_bytes())
    position = data.index(mark) + offset
    data[position : position + width] = declared.to_bytes(width, order)
    np.testing.assert_allclose(read_audio(io.BytesIO(data), 16000), TONE, atol=1e-4)


@pytest.mark.parametrize("declared", [0, 4000, 32000, 0x7FFFF000, 0xFFFFFFFF])
@pytest.mark.parametrize(
    ("chunk", "content"), [(b"LIST", b"INFOINAM\xe8\x03\0\0" + b"\xe9" * 1000), (b"id3 ", ID3)], ids=["Latin-1", "ID3"]
)
def test_a_tag_after_a_wav_files_samples_is_not_sound(tmp_path, chunk, content, declared):
    soundfile.write(tmp_path / "a.wav", TONE, 16000)
    data = bytearray((tmp_path / "a.wav").read_bytes() + chunk + len(content).to_bytes(4, "little") + content)
    data[40:44] = declared.to_bytes(4, "little")
    np.testing.assert_allclose(read_audio(io.BytesIO(data), 16000), TONE, atol=1e-4)


def test_a_wav_file_of_64_bit_integers_is_read(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.stack([TONE, TONE / 2], axis=1), 16000, "DOUBLE")
    data = bytearray((tmp_path / "a.wav").read_bytes())
    data[20] = 1
    data[-16 * len(TONE) :] = (np.stack([TONE, TONE / 2], axis=1) * 2.0**63).astype("<i8").tobytes()
    np.testing.assert_allclose(read_audio(io.BytesIO(data), 16000), 0.75 * TONE, atol=1e-6)


def test_eight_planar_channels_are_read(tmp_path):
    with av.open(str(tmp_path / "a.m4a"), "w") as container:
        stream = container.add_stream("alac", 16000, layout="7.1(wide)")
        frame = av.AudioFrame.from_ndarray(np.tile(TONE, (8, 1)), "fltp", "7.1(wide)")
        frame.sample_rate = 16000
        container.mux([*stream.encode(frame), *stream.encode(None)])
    np.testing.assert_allclose(read_audio(tmp_path / "a.m4a", 16000), TONE, atol=1e-4)


def test_any_failure_of_the_decoder_names_the_file(tmp_path, monkeypatch):
    soundfile.write(tmp_path / "a.wav", TONE, 16000)
    monkeypatch.setattr("amt.audio.track._samples", lambda frame: 1 / 0)
    with pytest.raises(AmtError, match=r"a\.wav: cannot be decoded"):
        read_audio(tmp_path / "a.wav", 16000)


def test_healthy_files_are_read_whole(shared):
    for path in (shared / "awkward/same").iterdir():
        assert len(read_audio(path, 8000)) / 8000 == pytest.approx(5, abs=0.1), path


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ((np.append(TONE, [np.nan]), 16000), "NaN"),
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
