"""Each source of sound plays what it is given."""

import numpy as np
import pytest
from sounds import between, needs_fluidsynth, partial_near, write_font, write_notes

from amt import Note
from amt.synthesis import SAMPLE_RATE, instruments
from amt.synthesis.performing.banks import find_banks
from amt.synthesis.performing.fonts import presets
from amt.synthesis.performing.gestures import CONTROL_RATE, Gesture
from amt.synthesis.rendering import sampler, soundfont
from amt.synthesis.rendering.modes import decaying_modes
from amt.synthesis.rendering.synthesiser import synthesise


def test_modes_equal_their_definition():
    hz = np.array([100.0, 3333.0])
    decay = np.array([2.0, 30.0])
    amplitude = np.array([1.0, 0.5j])
    time = np.arange(5000)[:, None] / SAMPLE_RATE
    expected = (amplitude * np.exp((2j * np.pi * hz - decay) * time)).imag.sum(axis=1)
    np.testing.assert_allclose(decaying_modes(hz, decay, amplitude, 5000), expected, atol=1e-5)


@pytest.mark.parametrize("instrument", instruments.ALL, ids=lambda instrument: instrument.name)
def test_every_instrument_plays_the_labelled_pitch_on_time(instrument):
    pitch = (instrument.lowest + instrument.highest) // 2
    samples = synthesise(np.random.default_rng(0), instrument, [Gesture(Note(0.25, 0.75, pitch, 90))], SAMPLE_RATE)
    assert not between(samples, 0, 0.25).any()
    assert np.abs(between(samples, 0.25, 0.3)).max() > 0.2 * np.abs(samples).max()
    assert partial_near(between(samples, 0.25, 0.75), pitch) == pytest.approx(pitch, abs=0.15)


@needs_fluidsynth
@pytest.mark.parametrize(("shift", "keys"), [(0, (0, 127)), (-3, (0, 127)), (0, (66, 70))])
def test_a_sound_font_follows_a_slur_even_on_a_key_that_it_lacks(tmp_path, shift, keys):
    preset = presets(write_font(tmp_path / "font.sf2", {72: 1}, keys))[72]
    bend = np.repeat([0.0, 5.0], CONTROL_RATE // 2)
    samples = soundfont.play(preset, [Gesture(Note(0.25, 1.25, 60, 90), bend)], 2 * SAMPLE_RATE, shifts=shift)
    assert np.abs(between(samples, 0, 0.24)).max() < 1e-4 < np.abs(between(samples, 0.25, 0.28)).max()
    assert partial_near(between(samples, 0.3, 0.7), 60) == pytest.approx(60, abs=0.1)
    assert partial_near(between(samples, 0.8, 1.2), 65) == pytest.approx(65, abs=0.1)


@pytest.mark.parametrize(("name", "pitch"), [("C4.wav", 60), ("Fs3.flac", 54), ("f#3v2.WAV", 54), ("Bb3.wav", 58)])
def test_a_recorded_note_is_moved_held_and_started_on_time(tmp_path, name, pitch):
    write_notes(tmp_path / "Bowed/viola/more", [name], pitch)
    (bank,) = find_banks(tmp_path)
    viola = instruments.for_program(42)
    assert bank.can_play(viola, np.array([57]))
    assert not bank.can_play(viola, np.array([pitch + 6]))
    played = [Gesture(Note(0.25, 3.25, 57, 90), np.repeat([0.0, 2.0], CONTROL_RATE))]
    samples = sampler.play(np.random.default_rng(0), bank, viola, played, 4 * SAMPLE_RATE)
    assert not between(samples, 0, 0.25).any()
    assert np.abs(between(samples, 0.25, 0.2625)).max() > 0.7 * np.abs(samples).max()
    assert between(samples, 3, 3.25).std() == pytest.approx(between(samples, 0.3, 0.55).std(), rel=0.2)
    assert not between(samples, 3.625, 4).any()
    assert partial_near(between(samples, 0.3, 0.95), 57) == pytest.approx(57, abs=0.15)
    assert partial_near(between(samples, 1.3, 1.55), 59) == pytest.approx(59, abs=0.15)


@pytest.mark.parametrize(("velocity", "third_harmonic"), [(25, 0), (110, 1)])
def test_velocity_chooses_the_layer(tmp_path, velocity, third_harmonic):
    write_notes(tmp_path / "piano/grand", ["A3v2.wav", "A3v10.wav"], 57)
    (bank,) = find_banks(tmp_path)
    samples = sampler.play(np.random.default_rng(0), bank, instruments.PIANO, [Gesture(Note(0, 1, 57, velocity))], 8000)
    magnitudes = np.abs(np.fft.rfft(samples))
    assert magnitudes[320:340].max() / magnitudes[100:120].max() == pytest.approx(third_harmonic, abs=0.4)
