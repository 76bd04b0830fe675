from unittest import mock

import numpy as np
import pytest
import soundfile
from conftest import as_rows, tune

from amt import AmtError, Note, Result
from amt.data.sets.rendered import rendered
from amt.data.sets.synthetic import synthetic
from amt.music.pitch import hz_to_midi, midi_to_hz
from amt.synthesis import SAMPLE_RATE, instruments, sampler, soundfont
from amt.synthesis.clips import Studio
from amt.synthesis.gestures import CONTROL_RATE, Gesture
from amt.synthesis.modes import decaying_modes
from amt.synthesis.styles import STYLES
from amt.synthesis.synthesiser import synthesise


@pytest.fixture
def font():
    try:
        soundfont.find_font("sf_GMbank")
        return soundfont.find_font("TimGM6mb")
    except AmtError:
        pytest.skip("no sound fonts")


def partial_near(samples, pitch):
    """The pitch of the strongest partial within two semitones."""
    pitches = hz_to_midi(np.fft.rfftfreq(1 << 16, 1 / SAMPLE_RATE)[1:])
    return pitches[
        (np.abs(np.fft.rfft(samples * np.hanning(len(samples)), 1 << 16))[1:] * (abs(pitches - pitch) < 2)).argmax()
    ]


def test_modes_equal_their_definition():
    hz, decay, amplitude = np.array([100.0, 3333.0]), np.array([2.0, 30.0]), np.array([1.0, 0.5j])
    time = np.arange(5000)[:, None] / SAMPLE_RATE
    expected = (amplitude * np.exp((2j * np.pi * hz - decay) * time)).imag.sum(axis=1)
    np.testing.assert_allclose(decaying_modes(hz, decay, amplitude, 5000), expected, atol=1e-5)


@pytest.mark.parametrize("instrument", instruments.ALL, ids=lambda instrument: instrument.name)
def test_every_instrument_plays_the_labelled_pitch_on_time(instrument):
    pitch = (instrument.lowest + instrument.highest) // 2
    samples = synthesise(np.random.default_rng(0), instrument, [Gesture(Note(0.25, 0.75, pitch, 90))], SAMPLE_RATE)
    assert not samples[:4000].any() and np.abs(samples[4000:4800]).max() > 0.2 * np.abs(samples).max()
    assert partial_near(samples[4000:12000], pitch) == pytest.approx(pitch, abs=0.15)


@pytest.mark.parametrize("shift", [0, -3])
def test_a_sound_font_follows_a_slur(font, shift):
    bend = np.repeat([0.0, 5.0], CONTROL_RATE // 2)
    samples = soundfont.play(font, 72, [Gesture(Note(0.25, 1.25, 60, 90), bend)], 2 * SAMPLE_RATE, shifts=shift)
    assert np.abs(samples[:3900]).max() < 1e-4 < np.abs(samples[4000:4500]).max()
    assert (partial_near(samples[5000:11000], 60), partial_near(samples[13000:19000], 65)) == pytest.approx(
        (60, 65), abs=0.2
    )


@pytest.mark.parametrize("style", STYLES)
def test_every_style_is_seeded_and_labelled(style):
    studio = Studio({style: 1}, 3.0, scores=[tune(20).replace(instrument=41)])
    samples = studio.audio((1,))[0]
    assert np.array_equal(samples, studio.audio((1,))[0]) and not np.array_equal(samples, studio.audio((2,))[0])
    assert np.abs(samples).max() == pytest.approx(0.7)
    clips = [studio.notes((seed,)) for seed in range(20)]
    assert any(clips) == (style != "noise")
    assert all(notes.end_s <= 3 and (notes.duration_s > 0.03).all() for notes in clips)


def test_synthetic_splits_share_no_clip():
    pieces = synthetic({"piano": 1}, {"train": 4, "valid": 4, "test": 4}, 2.0, 0.3)
    assert len({as_rows(piece.notes()).tobytes() for piece in pieces}) == 12


def test_rendered_data_is_endless_and_holds_sounds_out(font, tmp_path):
    Result(tune(20), tune(20), 11).save(tmp_path / "a.mid")
    settings = {
        "styles": {"piano": 1},
        "clips": {"train": None, "valid": 1, "test": 1},
        "clip_s": 2.0,
        "root": tmp_path,
    }
    train, valid, _ = rendered(fonts=[font], held_out_fonts=["sf_GMbank"], **settings)
    assert train.variation(1)[1] != train.variation(2)[1]
    assert "TimGM" not in valid.audio_key and "sf_GMbank" not in train.audio_key
    np.testing.assert_allclose(valid.audio()[0], valid.audio()[0], atol=0.02)  # reused voices ramp from their last gain
    with pytest.raises(AmtError, match="in both"):
        rendered(fonts=[font], held_out_fonts=[font], **settings)


def write_notes(folder, names, pitch, silence_s=0.1):
    """Each file holds one tone, and the later ones have more of its third harmonic."""
    folder.mkdir(parents=True, exist_ok=True)
    phase = 2 * np.pi * midi_to_hz(pitch) * np.arange(SAMPLE_RATE) / SAMPLE_RATE
    for layer, name in enumerate(names):
        tone = np.pad(np.sin(phase) + layer * np.sin(3 * phase), (round(silence_s * SAMPLE_RATE), 0))
        soundfile.write(folder / name, 0.3 * tone, SAMPLE_RATE)


@pytest.mark.parametrize(("name", "pitch"), [("C4.wav", 60), ("Fs3.flac", 54), ("f#3v2.WAV", 54), ("Bb3.wav", 58)])
def test_a_recorded_note_is_moved_held_and_started_on_time(tmp_path, name, pitch):
    write_notes(tmp_path / "Bowed/viola/more", [name], pitch)
    (bank,), viola = sampler.find_banks(tmp_path), instruments.BOWED[1]
    played = [Gesture(Note(0.25, 3.25, 57, 90), np.repeat([0.0, 2.0], CONTROL_RATE))]
    assert bank.can_play(viola, played) and not bank.can_play(instruments.PIANO, played)
    assert not bank.can_play(viola, [Gesture(Note(0, 1, pitch + 6))])
    samples = sampler.play(np.random.default_rng(0), bank, viola, played, 4 * SAMPLE_RATE)
    assert not samples[:4000].any() and np.abs(samples[4000:4200]).max() > 0.7 * np.abs(samples).max()
    assert samples[48000:52000].std() == pytest.approx(samples[5000:9000].std(), rel=0.2) and not samples[58000:].any()
    found = partial_near(samples[5000:15000], 57), partial_near(samples[21000:25000], 59)
    assert found == pytest.approx((57, 59), abs=0.15)


def test_velocity_chooses_the_layer(tmp_path):
    write_notes(tmp_path / "piano/grand", ["A3v2.wav", "A3v10.wav"], 57)
    (bank,), brightness = sampler.find_banks(tmp_path), []
    for velocity in (25, 110):
        played = [Gesture(Note(0, 1, 57, velocity))]
        spectrum = np.abs(np.fft.rfft(sampler.play(np.random.default_rng(0), bank, instruments.PIANO, played, 8000)))
        brightness.append(spectrum[320:340].max() / spectrum[100:120].max())
    assert brightness == pytest.approx([0, 1], abs=0.4)


def test_recorded_notes_out_of_place_are_refused(tmp_path):
    with pytest.raises(AmtError, match="holds no recorded notes"):
        sampler.find_banks(tmp_path)
    write_notes(tmp_path / "piano/mine", ["A3.wav"], 57)
    (tmp_path / "piano/mine/C4.wav").write_text("not a note")
    with pytest.raises(AmtError, match=r"C4\.wav: is not audio"):
        sampler.find_banks(tmp_path)
    write_notes(tmp_path / "fiddle/mine", ["A3.wav"], 57)
    with pytest.raises(AmtError, match=r"A3\.wav: belongs in FAMILY/INSTRUMENT"):
        sampler.find_banks(tmp_path)


def test_recorded_notes_reach_training_clips_only(font, tmp_path):
    for octave in range(1, 8):
        write_notes(tmp_path / "piano/sines", [f"C{octave}.wav"], 12 * octave + 12)
        write_notes(tmp_path / "piano/sines", [f"Fs{octave}.wav"], 12 * octave + 18)
    settings = {"piano": 1}, {"train": 12, "valid": 1, "test": 0}, 1.0, [], ["sf_GMbank"]
    plain, recorded = rendered(*settings), rendered(*settings, samples=str(tmp_path))
    assert [a.audio_key == b.audio_key for a, b in zip(plain, recorded, strict=True)] == [False] * 12 + [True]
    with mock.patch.object(sampler, "play", wraps=sampler.play) as play:
        assert all(np.isfinite(piece.audio()[0]).all() for piece in recorded)
    assert 0 < play.call_count < 12
