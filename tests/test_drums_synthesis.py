"""Drum parts, the kits that play them, a band's effects, and the mixing of cached clips."""

from functools import partial

import numpy as np
import pytest
import scipy.signal
import soundfile
from sounds import between, partial_near

from amt import AmtError, Notes, Performance
from amt.data.cache import Cache
from amt.data.overdubbing import Overdubbing
from amt.data.pieces import Piece, notes_of
from amt.music.events import Beats, Hits
from amt.music.pitch import hz_to_midi
from amt.synthesis import SAMPLE_RATE
from amt.synthesis.composing import drumming
from amt.synthesis.composing.drum_variations import varied
from amt.synthesis.composing.harmony import Harmony
from amt.synthesis.performing.casting import Sources
from amt.synthesis.rendering import drums, effects
from amt.synthesis.rendering.amplifier import amplified
from amt.synthesis.rendering.synthesiser.drums import strokes
from amt.synthesis.studio import Studio


def tone(hz, duration_s=1.0):
    return np.sin(2 * np.pi * hz * np.arange(round(duration_s * SAMPLE_RATE)) / SAMPLE_RATE).astype(np.float32)


def level_db(samples):
    return 10 * np.log10(np.mean(samples**2) + 1e-20)


def played(seed, rows, sources=None):
    """Two seconds of (time, key, velocity)."""
    hits = Notes([(time_s, time_s + 0.1, key, velocity) for time_s, key, velocity in rows])
    return drums.play(np.random.default_rng(seed), sources or Sources(), hits, 2 * SAMPLE_RATE)


@pytest.mark.parametrize("seed", range(8))
def test_a_new_groove_has_a_kick_on_most_first_beats(seed):
    harmony = Harmony(np.random.default_rng(seed), 30.0, beats_per_chord=4, beat_s=0.5)
    groove = drumming.new_groove(harmony)
    kicks_s = groove.onset_s[groove.pitch == 36]
    assert np.isin(np.arange(0, 30, 2), kicks_s.round(6)).mean() > 0.7
    assert (Hits.from_columns(groove.onset_s, groove.pitch).kind >= 0).all()


@pytest.mark.parametrize("seed", range(8))
def test_percussion_is_none_of_the_kits_drums(seed):
    part = drumming.percussion(Harmony(np.random.default_rng(seed), 8.0, beats_per_chord=4))
    assert set(Hits.from_columns(part.onset_s, part.pitch).kind) == {-1}


def test_variations_keep_the_drums_and_bring_in_what_grooves_lack():
    bar = [(0, 36), (4, 36), (2, 38), (6, 38), *((step, 42) for step in range(8))]
    groove = Notes([(start_s + step / 4, 8, key, 100) for start_s in range(0, 8, 2) for step, key in bar])
    parts = [varied(Harmony(np.random.default_rng(seed), 8.0, 4, 0.5), groove) for seed in range(60)]
    assert all(groove[groove.pitch != 42].among(part).all() for part in parts)
    assert any(part == groove for part in parts)
    assert {46, 49, 54} < {key for part in parts for key in part.pitch.tolist()}
    hi_hats_s = [part.onset_s[part.pitch == 42].tolist() for part in parts]
    assert list(range(8)) in hi_hats_s and np.arange(0.25, 8, 0.5).tolist() in hi_hats_s
    assert any(np.diff(part.onset_s[part.pitch == 38]).min() < 0.07 for part in parts)


def test_each_synthesised_drum_sounds_like_its_kind():
    def treble_share_and_length_s(key):
        waves = [strokes(np.random.default_rng(seed), key, 1)[0] for seed in range(5)]
        powers = [scipy.signal.periodogram(wave, SAMPLE_RATE) for wave in waves]
        shares = [power[hz > 1000].sum() / power.sum() for hz, power in powers]
        lengths = [np.searchsorted(np.cumsum(wave**2), 0.9 * np.sum(wave**2)) for wave in waves]
        return np.median(shares), np.median(lengths) / SAMPLE_RATE

    treble, length_s = zip(*map(treble_share_and_length_s, [36, 47, 38, 42, 46, 49]), strict=True)
    assert max(treble[:2]) < 0.05 < treble[2] < 0.8 < min(treble[3:])
    assert length_s[0] < length_s[1] and length_s[3] < length_s[4] < length_s[5]


@pytest.mark.parametrize("key", [36, 38, 42, 47, 49])
def test_a_hit_starts_on_time_and_is_louder_when_harder(key):
    soft, hard = (played(key, [(0.5, key, velocity)]) for velocity in (40, 120))
    assert not between(hard, 0, 0.5).any()
    assert np.abs(between(hard, 0.5, 0.52)).max() > 0.5 * np.abs(hard).max()
    assert level_db(hard) - level_db(soft) > 6


def test_labelled_hits_are_where_the_sound_jumps():
    """All but a few, which are soft and under a ringing cymbal."""
    studio = Studio({"drums": 1}, 4.0, expression=0)
    rises = []
    for seed in range(8):
        hits = studio.labels((seed,)).drums
        samples = studio.audio((seed,))[0]
        assert np.flatnonzero(samples)[0] / SAMPLE_RATE == pytest.approx(hits.time_s[0], abs=0.001)
        assert hits.velocity.min() >= 1 and hits.velocity.std() > 2
        treble = np.diff(samples)
        apart_s = hits.time_s[np.diff(hits.time_s, prepend=0) > 0.08]
        rises += [between(treble, t, t + 0.015).std() > between(treble, t - 0.015, t).std() for t in apart_s]
    assert np.mean(rises) > 0.9


def test_closing_the_hi_hat_stops_its_ringing():
    ringing = played(0, [(0.1, 46, 100)])
    closed = played(0, [(0.1, 46, 100), (0.2, 44, 1)])
    assert level_db(between(closed, 0.3, 0.4)) < level_db(between(ringing, 0.3, 0.4)) - 20


def test_a_recorded_kit_is_played_within_a_fourth_of_its_tuning(tmp_path):
    (tmp_path / "drums/kit").mkdir(parents=True)
    soundfile.write(tmp_path / "drums/kit/36v1.wav", tone(2000, 0.3), SAMPLE_RATE)
    heard = [partial_near(played(seed, [(1, 36, 100)], Sources(folder=tmp_path)), 70, 60) for seed in range(20)]
    recorded = [pitch - hz_to_midi(2000) for pitch in heard if pitch > 70]  # the others are the synthesiser's
    assert len(recorded) >= 10
    assert np.ptp(recorded) > 2 and np.abs(recorded).max() < 5.5


@pytest.mark.parametrize(("name", "gain", "complaint"), [("kick.wav", 1, "38v1.wav"), ("36v1.wav", 0, "is silent")])
def test_a_bad_stroke_is_refused_by_name(tmp_path, name, gain, complaint):
    (tmp_path / "drums/kit").mkdir(parents=True)
    soundfile.write(tmp_path / "drums/kit" / name, gain * tone(100), SAMPLE_RATE)
    with pytest.raises(AmtError, match=f"{name}: .*{complaint}"):
        for seed in range(5):
            played(seed, [(0, 36, 100)], Sources(folder=tmp_path))


def test_a_compressor_narrows_the_range_and_leaves_soft_sound_alone():
    soft_then_loud = np.append(0.01 * tone(1000), tone(1000))
    out = effects.compressed(np.random.default_rng(0), soft_then_loud, depth_db=20)
    np.testing.assert_allclose(between(out, 0, 1), between(soft_then_loud, 0, 1), atol=1e-6)
    assert -18 <= level_db(between(out, 1.5, 2)) - level_db(tone(1000)) <= -10


def test_a_resonance_lasts_as_long_as_it_is_told():
    ring = effects.ringing(scipy.signal.unit_impulse(SAMPLE_RATE), hz=100, lasts_s=0.5, gain=1)
    assert partial_near(between(ring, 0.01, 0.5), 43, 12) == pytest.approx(hz_to_midi(100), abs=0.1)
    assert level_db(between(ring, 0.1, 0.2)) - level_db(between(ring, 0.6, 0.7)) == pytest.approx(60, abs=0.5)


@pytest.mark.parametrize(("hz", "change_db"), [(50, 0), (1000, -6), (7000, -11.8)])
def test_a_shelf_changes_only_the_treble(hz, change_db):
    assert level_db(effects.shelved(tone(hz), 1000, -12)) - level_db(tone(hz)) == pytest.approx(change_db, abs=0.1)


def test_an_amplifier_adds_harmonics_with_its_drive_and_is_shut_between_notes():
    def third_harmonic_db(sound):
        magnitudes = np.abs(np.fft.rfft(between(sound, 0.1, 0.35)))
        return 20 * np.log10(magnitudes[150] / magnitudes[50])

    notes = Notes([(0.0, 0.4, 55)])
    clean, distorted = (amplified(np.random.default_rng(0), tone(200), notes, drive) for drive in (0.2, 20))
    assert third_harmonic_db(distorted) > third_harmonic_db(clean) + 20
    assert level_db(between(distorted, 0.7, 0.9)) < level_db(between(distorted, 0.1, 0.3)) - 40


def clip(style, number, beat_s, first_beat_s):
    """A drummer clicks on each beat. Any other clip is a steady level, from which the clicks stand out."""
    beats_s = np.arange(first_beat_s, 4, beat_s)
    samples = np.full(4 * SAMPLE_RATE, 0.0 if style == "drums" else 0.1, np.float32)
    hits = Hits.from_columns(beats_s, 36, 100) if style == "drums" else Hits()
    samples[np.rint(hits.time_s * SAMPLE_RATE).astype(int)] = 1
    labels = partial(Performance, drums=hits, beats=Beats.from_columns(beats_s))
    name = f"{style}-{number}"
    return Piece(
        name=name,
        group=style,
        split="train",
        work=name,
        audio=lambda: (samples, SAMPLE_RATE),
        notes=notes_of(labels),
        performance=labels,
        audio_key=name,
        notes_key=name,
        duration_s=4.0,
    )


def overdubs(mixture, clips_in_play=None):
    rng = np.random.default_rng(0)
    return [mixture.recording(piece, rng) for piece in mixture.draw(rng, 40, clips_in_play)]


def test_an_overdubbed_drummer_is_on_the_bands_beat_and_labelled_where_heard(tmp_path):
    drummers = [clip("drums", number, 0.5, 0.1 * number) for number in range(5)]
    mixture = Overdubbing([([clip("backing", 0, 0.5, 0.13), *drummers], 1)], Cache(tmp_path, SAMPLE_RATE))
    kinds = set()
    for samples, labels in overdubs(mixture):
        clicks_s = np.flatnonzero(samples > samples.min() + 0.1) / SAMPLE_RATE
        assert labels.drums.time_s == pytest.approx(clicks_s, abs=1e-4)
        has_a_band = bool(samples.min() > 0)
        if has_a_band:
            assert clicks_s % 0.5 == pytest.approx(0.13, abs=1e-4)
        kinds.add((has_a_band, bool(labels.drums)))
    assert kinds == {(True, True), (True, False), (False, True)}


def test_overdubbing_makes_no_clip_before_its_turn_and_forgets_later_steps(tmp_path):
    clips = [clip(style, n, 0.3 + 0.05 * n, 0.1) for n in range(6) for style in ("drums", "backing")]
    mixture = Overdubbing([(clips, 1)], Cache(tmp_path, SAMPLE_RATE))
    early = overdubs(mixture, clips_in_play=4)
    assert len(list(tmp_path.rglob("*.f16"))) == len(list(tmp_path.rglob("*.labels"))) == 4
    overdubs(mixture)
    for (samples, _), (again, _) in zip(early, overdubs(mixture, clips_in_play=4), strict=True):
        np.testing.assert_array_equal(samples, again)
