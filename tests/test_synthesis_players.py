"""Winds, strings and singers: their tone, slurs, words and rooms."""

import numpy as np
import pytest
import scipy
import soundfile
from sounds import between, partial_near, spectrum, write_notes

from amt import Note
from amt.errors import AmtError
from amt.music.notes import Notes
from amt.music.pitch import hz_to_midi
from amt.synthesis import SAMPLE_RATE, instruments
from amt.synthesis.performing.banks import find_banks
from amt.synthesis.performing.casting import Sources
from amt.synthesis.performing.gestures import CONTROL_RATE, Gesture, gestures
from amt.synthesis.rendering import sampler, tone
from amt.synthesis.rendering.legato import note_by_note
from amt.synthesis.rendering.room import as_recorded
from amt.synthesis.rendering.speech import speakers
from amt.synthesis.rendering.synthesiser import synthesise
from amt.synthesis.studio import Studio

NAMED = {instrument.name: instrument for instrument in instruments.ALL}
TIME_S = np.arange(2 * SAMPLE_RATE) / SAMPLE_RATE
SAWTOOTH = sum(np.sin(2 * np.pi * 220 * order * TIME_S) / order for order in range(1, 30)).astype(np.float32)


def partials_db(samples, pitch, count=12):
    pitches, magnitudes = spectrum(samples)
    near = np.abs(pitches - pitch - 12 * np.log2(np.arange(1, count + 1))[:, None]) < 0.3
    return 20 * np.log10((magnitudes * near).max(axis=1))


def brightness_db(samples, pitch):
    levels_db = partials_db(samples, pitch)
    return levels_db[7:].mean() - levels_db[:3].mean()


def rngs(count):
    return map(np.random.default_rng, range(count))


def test_a_soft_note_is_duller_and_stays_as_soft():
    track = SAWTOOTH * np.where(TIME_S < 1.2, 1, 0.25).astype(np.float32)
    for rng in rngs(5):
        shaped = tone.shaped(rng, NAMED["trombone"], track, expression=1, soft_already=False)
        loud = between(shaped, 0.1, 1.1)
        soft = between(shaped, 1.3, 1.9)
        assert brightness_db(soft, 57) < brightness_db(loud, 57) - 2
        assert soft.std() / loud.std() == pytest.approx(0.25, rel=0.25)
        assert partial_near(soft, 57) == pytest.approx(57, abs=0.05)


def test_without_expression_the_tone_is_the_sources():
    shaped = tone.shaped(np.random.default_rng(0), NAMED["horn"], SAWTOOTH, expression=0, soft_already=False)
    np.testing.assert_allclose(shaped, SAWTOOTH, atol=1e-4)


@pytest.mark.parametrize("samples", [1, 300, SAMPLE_RATE])
def test_silence_stays_silent_at_any_length(samples):
    shaped = tone.shaped(np.random.default_rng(0), NAMED["flute"], np.zeros(samples, np.float32), 1, False)
    np.testing.assert_array_equal(shaped, np.zeros(samples))


def test_the_synthesiser_has_each_instruments_marks():
    def typical_db(name):
        note = [Gesture(Note(0, 0.4, 58, 90))]
        levels_db = np.mean([partials_db(synthesise(rng, NAMED[name], note, 6000), 58) for rng in rngs(8)], axis=0)
        return levels_db - levels_db.max()

    clarinet = typical_db("clarinet")
    assert clarinet[1] < min(clarinet[0], clarinet[2]) - 10
    assert typical_db("oboe").argmax() in (3, 4, 5)
    assert typical_db("bassoon").argmax() == 1
    assert typical_db("horn")[8] < typical_db("trumpet")[8] - 12


def test_strings_have_vibrato_and_clarinets_and_horns_hardly_any():
    def swing(name):
        held = Notes([Note(0, 4, 62, 80)])
        bends = [gestures(rng, NAMED[name], held, melodic=True, expression=1)[0].bend[250:750] for rng in rngs(20)]
        amplitudes = np.abs(np.fft.rfft(bends * np.hanning(500))) / 125
        return np.median(amplitudes[:, 8:16].max(axis=1))  # from 4 to 7.5 Hz

    assert swing("violin") > 0.12
    assert max(swing("clarinet"), swing("horn")) < 0.04


def test_a_slur_changes_recording_without_an_attack(tmp_path):
    """The upper note's recording alone has a third harmonic. Both start with a loud noise."""
    for name, hz, third in (("C4", 261.63, 0), ("C5", 523.25, 1)):
        wave = np.sin(2 * np.pi * hz * TIME_S) + third * np.sin(6 * np.pi * hz * TIME_S)
        wave[:800] += np.random.default_rng(0).normal(size=800)
        (tmp_path / "flute/one").mkdir(parents=True, exist_ok=True)
        soundfile.write(tmp_path / f"flute/one/{name}.wav", wave / 8, SAMPLE_RATE)
    bend = np.repeat([0.0, 12.0], CONTROL_RATE // 2)
    slur = Gesture(Note(0, 1, 60, 80), bend, np.ones_like(bend), slurred=(Note(0, 0.5, 60, 80), Note(0.5, 1, 72, 80)))
    (bank,) = find_banks(tmp_path)
    samples = sampler.play(np.random.default_rng(0), bank, NAMED["flute"], note_by_note(slur), SAMPLE_RATE)

    lower_db = partials_db(between(samples, 0.1, 0.48), 60, count=3)
    upper_db = partials_db(between(samples, 0.52, 0.9), 72, count=3)
    assert lower_db[2] < lower_db[0] - 40
    assert upper_db[2] == pytest.approx(upper_db[0], abs=2)
    assert between(samples, 0.49, 0.51).std() > 0.4 * between(samples, 0.2, 0.4).std()
    hiss = scipy.signal.sosfilt(scipy.signal.butter(12, 5000, "high", fs=SAMPLE_RATE, output="sos"), samples)
    assert between(hiss, 0.3, 0.7).std() < 0.03 * between(hiss, 0, 0.04).std()


def write_speech(folder, formant_hz):
    """Four syllables of a low voice with one formant."""
    (folder / "speech").mkdir()
    pulses = (np.arange(len(TIME_S)) % 139 == 0) * np.sin(2 * np.pi * TIME_S) ** 2
    vowel = scipy.signal.lfilter(*scipy.signal.iirpeak(formant_hz, 12, fs=SAMPLE_RATE), pulses)
    soundfile.write(folder / "speech/one.wav", vowel, SAMPLE_RATE, "FLOAT")


@pytest.mark.parametrize("formant_hz", [700, 1800])
def test_a_singer_has_the_speakers_vowel_and_the_notes_pitch(tmp_path, formant_hz):
    write_speech(tmp_path, formant_hz)
    (speaker,) = speakers(tmp_path)
    assert [vowel / CONTROL_RATE for _, vowel, _ in speaker.syllables] == pytest.approx(
        [0.25, 0.75, 1.25, 1.75], abs=0.02
    )
    strongest = []
    for rng in rngs(9):
        samples = synthesise(rng, NAMED["bass voice"], [Gesture(Note(0, 0.5, 50, 80))], 8000, tmp_path)
        pitches, magnitudes = spectrum(samples)
        strongest.append(pitches[magnitudes.argmax()])
        assert partial_near(samples, 50) == pytest.approx(50, abs=0.15)
    assert np.median(strongest) == pytest.approx(hz_to_midi(formant_hz), abs=2)


@pytest.mark.parametrize("level", [0, 0.1])
def test_a_file_without_speech_is_refused_by_name(tmp_path, level):
    (tmp_path / "speech").mkdir()
    soundfile.write(tmp_path / "speech/hiss.wav", np.random.default_rng(0).normal(0, level, 8000), SAMPLE_RATE)
    with pytest.raises(AmtError, match=r"hiss\.wav: holds no speech"):
        speakers(tmp_path)


def test_some_clips_are_heard_in_a_measured_room(tmp_path):
    """Its one echo comes 0.25 s after its direct sound, which is itself late."""
    (tmp_path / "rooms").mkdir()
    response = np.zeros(SAMPLE_RATE)
    response[[1000, 5000]] = 0.9, 0.3
    soundfile.write(tmp_path / "rooms/canyon.wav", response, SAMPLE_RATE)
    take = Studio({"scatter": 1}, 1.0, sources=Sources(folder=tmp_path)).take((0,))
    click = np.zeros(SAMPLE_RATE, np.float32)
    click[0] = 1000
    heard = np.array([as_recorded(rng, click.copy(), take, expression=1, room=False) for rng in rngs(40)])
    loud = np.abs(heard) > 0.05 * heard[:, :1]
    assert set(np.flatnonzero(loud.any(axis=0))) == {0, 4000}
    assert 3 <= loud[:, 4000].sum() <= 16


def test_a_large_bank_plays_more_often_than_a_small_one(tmp_path):
    write_notes(tmp_path / "bowed/violin-small", ["A4.wav"], 69)
    write_notes(tmp_path / "bowed/violin-large", [f"{letter}{octave}.wav" for letter in "CEA" for octave in "456"], 69)
    sources = Sources(banks=find_banks(tmp_path))
    chosen = [getattr(sources.choose(rng, NAMED["violin"], np.array([69])), "name", "") for rng in rngs(300)]
    assert chosen.count("bowed/violin-large") > 2 * chosen.count("bowed/violin-small") > 0
