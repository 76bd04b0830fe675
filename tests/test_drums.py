"""The drums stage, its network and its training."""

import json

import numpy as np
import pytest
import soundfile
import torch
from conftest import play, tune, write_piece

import amt
from amt.cli import main
from amt.cli.config import compose
from amt.decoding.windows import Window
from amt.frontends.matrix_fft import MatrixFFT
from amt.inference.scorer import Signature
from amt.inference.tape import SAMPLE_RATE, Tape
from amt.music.events import Hits
from amt.runtime.model_file import ModelFile, build_model
from amt.runtime.onnx_scorer import OnnxScorer
from amt.runtime.shipped import locate
from amt.runtime.torch_scorer import TorchScorer, scorer_for
from amt.stages.drums import DrumStage, has_drums
from amt.stages.drums.accents import with_accents
from amt.stages.drums.masking import without_masked_guesses
from amt.stages.drums.peaks import Peaks, peaks_in
from amt.synthesis.performing.casting import Sources
from amt.synthesis.rendering import drums
from amt.synthesis.studio import Studio

HOP = 256
SMALL = {"bands": 16, "filters": [4, 4], "channels": 16, "dilations": [1, 3]}


class Written:
    """A scorer whose scores are written down. Each sample holds the number of its frame."""

    signature = Signature(SAMPLE_RATE, HOP, 0, 0, (), 4, 4, True, {"hit": 5, "force": 5, "variant": 5, "kit": 1})

    def __init__(self, duration_s, chunk_s=30.0):
        self.chunk_s = chunk_s
        self.scores = np.zeros(round(duration_s * SAMPLE_RATE / HOP), self.signature.dtype)
        self.scores["kit"] = 1
        self.times_s = np.arange(len(self.scores)) * self.signature.frame_s

    def strike(self, time_s, kind, score=0.95, force=0.5, variant=0.0):
        near = np.abs(self.times_s - time_s) < 0.03
        self.scores["hit"][near, kind] = score * (1 - np.abs(self.times_s[near] - time_s) / 0.03)
        self.scores["force"][near, kind] = force
        self.scores["variant"][near, kind] = variant

    def tape(self):
        return Tape.of(np.repeat(np.arange(len(self.scores)), HOP))

    def peaks(self):
        return DrumStage(self).peaks(self.tape())

    def __call__(self, samples):
        return self.scores[samples[::HOP].astype(int)]


@pytest.mark.parametrize("chunk_s", [0.1, 1.0, 30.0])
def test_each_peak_is_one_hit_with_its_key_its_velocity_and_its_time_between_frames(chunk_s):
    keys = {(0, 0): 36, (1, 0): 38, (1, 1): 37, (2, 0): 42, (2, 1): 46, (3, 0): 47, (3, 1): 43, (4, 0): 49, (4, 1): 51}
    strokes = 3 * list(keys)
    times_s = 0.2 + 0.137 * np.arange(len(strokes))
    velocities = 20 + 4 * np.arange(len(strokes))
    scorer = Written(4.5, chunk_s)
    for time_s, (kind, variant), velocity in zip(times_s, strokes, velocities, strict=True):
        scorer.strike(time_s, kind, force=velocity / 127, variant=variant)
    scorer.strike(4.2, 0, score=0.1)
    hits = scorer.peaks().hits()
    assert hits.key.tolist() == [keys[stroke] for stroke in strokes]
    assert hits.velocity.tolist() == velocities.tolist()
    assert hits.time_s == pytest.approx(times_s, abs=1e-4)


@pytest.mark.parametrize("chunk_s", [0.7, 30.0])
def test_repeats_bring_out_a_faint_hit_and_drop_a_doubtful_stray_but_not_a_sure_one(chunk_s):
    scorer = Written(80, chunk_s)
    beats_s = np.arange(1, 79, 0.5)
    for beat, time_s in enumerate(beats_s):
        scorer.strike(time_s, kind=beat % 2, score=0.25 if beat % 29 == 7 else 0.95)
    scorer.strike(32.704, kind=2, score=0.6)
    scorer.strike(50.208, kind=3, score=0.95)
    hits = scorer.peaks().hits()
    assert hits.time_s[hits.kind < 2] == pytest.approx(beats_s, abs=1e-3)
    assert hits.time_s[hits.kind >= 2] == pytest.approx([50.208], abs=1e-3)


@pytest.mark.parametrize(
    ("in_time", "score", "kit", "found"),
    [(True, 0.7, 1, True), (False, 0.98, 1, True), (False, 0.7, 1, False), (True, 0.98, 0.3, False)],
)
def test_a_piece_has_drums_only_if_they_sound_like_a_kit_and_are_plain_or_repeat(in_time, score, kit, found):
    scorer = Written(30)
    scorer.scores["kit"] = kit
    for time_s in np.arange(1, 29) if in_time else np.random.default_rng(0).uniform(1, 29, 14):
        scorer.strike(time_s, kind=0, score=score)
    assert has_drums(scorer.peaks()) == found


@pytest.mark.parametrize(("parts", "hits"), [(None, 0), ("violin", 0), ("violin,drums", 3), ("drums", 3)])
def test_drums_that_are_named_are_written_however_doubtful_the_kit_is(parts, hits):
    scorer = Written(4)
    scorer.scores["kit"] = 0.1
    for time_s in (0.5, 1.7, 3.2):
        scorer.strike(time_s, kind=1, score=0.7)
    assert len(DrumStage(scorer)(amt.Performance(), scorer.tape(), amt.Options(parts=parts)).drums) == hits


def test_scores_are_those_of_the_whole_recording_wherever_it_is_cut():
    scorer = Written(90)
    scorer.scores["hit"] = np.random.default_rng(0).random((len(scorer.scores), 5)) ** 8
    whole = peaks_in(Window(scorer.scores, 0, slice(0, None)), scorer.signature.frame_s, 0.5)
    assert scorer.peaks().hits().time_s == pytest.approx(whole.time_s.clip(min=0))


@pytest.mark.parametrize(("step_s", "score", "kept"), [(0.25, 0.6, 16), (0.5, 0.95, 8), (0.5, 0.6, 0)])
def test_a_hi_hat_under_the_kick_counts_if_it_is_plain_or_is_heard_between_kicks_too(step_s, score, kept):
    rest = {"support": 0, "force": 0.5, "variant": 0, "kit": 1}
    kicks = Peaks.from_columns(np.arange(0, 4, 0.5), kind=0, score=0.6, **rest)
    hi_hats = Peaks.from_columns(np.arange(0.01, 4, step_s), kind=2, score=score, **rest)
    assert sorted(without_masked_guesses(Peaks.join([kicks, hi_hats])).kind) == [0] * len(kicks) + [2] * kept


def test_velocities_follow_each_strokes_level_whatever_sounds_with_it():
    times_s = np.arange(1, 6)
    levels_db = np.array([0, -10, 0, 5, 0])
    samples = np.sin(2 * np.pi * 62.5 * np.arange(7 * SAMPLE_RATE) / SAMPLE_RATE)
    tick = np.random.default_rng(0).normal(0, 0.01, 800)
    for time_s, level_db in zip(times_s, levels_db, strict=True):
        samples[time_s * SAMPLE_RATE :][:800] += 10 ** (level_db / 20) * tick
    hi_hats = Peaks.from_columns(times_s, kind=2, score=1, support=0, force=80 / 127, variant=0, kit=1)
    assert with_accents(hi_hats, Tape.of(samples)).hits().velocity.tolist() == [80, 50, 80, 101, 80]
    assert with_accents(hi_hats, Tape.of(0 * samples)).hits().velocity.tolist() == [80] * 5


def test_the_matrix_fft_equals_torchs_stft():
    samples = torch.randn(2, 3000)
    spectrum = torch.view_as_complex(MatrixFFT(windows_samples=(1024, 448))(samples).transpose(3, 4).contiguous())
    for channel, size in enumerate((1024, 448)):
        window = torch.hann_window(size) * 2 / size
        expected = torch.stft(samples, 1024, HOP, size, window, pad_mode="constant", return_complex=True)
        torch.testing.assert_close(spectrum[:, :, channel], expected[:, :-1].transpose(1, 2))


def test_the_networks_peaks_depend_on_neither_chunks_nor_gain():
    model = build_model({"name": "matrix_fft"}, {"name": "drums", **SMALL}).eval()
    scorer = TorchScorer(model, torch.device("cpu"))
    rng = np.random.default_rng(0)
    samples = rng.normal(size=8 * SAMPLE_RATE) * np.repeat(rng.lognormal(-4, 1, 80), SAMPLE_RATE // 10)
    whole = DrumStage(scorer).peaks(Tape.of(samples), threshold=0)
    scorer.chunk_s = 1.5
    chunked = DrumStage(scorer).peaks(Tape.of(samples / 64), threshold=0)
    assert len(whole) > 100
    assert np.sort(chunked.score) == pytest.approx(np.sort(whole.score), rel=1e-4)


def test_the_shipped_files_agree_with_each_other_and_their_recipe():
    config = compose("train", ["experiment=drums"])
    file = ModelFile.read("drums")
    assert (file.frontend, file.network) == (config["frontend"], config["model"])
    samples, _ = Studio({"band": 1}, 4.0).audio((0,))
    exported = OnnxScorer(locate("drums", ".onnx"))(samples)
    original = scorer_for(file, torch.device("cpu"))(samples)
    np.testing.assert_allclose(exported.view(np.float32), original.view(np.float32), atol=1e-3)


@pytest.fixture(scope="module")
def hits_in():
    model = amt.load("fast")
    return lambda audio: model.transcribe(audio, find=("drums",)).drums


def rock_beat(seed):
    """Four bars on a synthesised kit. The first kick of each is the harder, and the last hi-hat is open."""
    bar = [(0, 36, 115), (4, 36, 60), (2, 38, 100), (6, 38, 100), *((step, 42, 95) for step in range(7)), (7, 46, 95)]
    hits = Hits([(0.5 + 2 * number + step / 4, *stroke) for number in range(4) for step, *stroke in bar])
    notes = amt.Notes.from_columns(hits.time_s, hits.time_s + 0.1, hits.key, hits.velocity)
    return drums.play(np.random.default_rng(seed), Sources(), notes, 9 * SAMPLE_RATE), hits


@pytest.mark.parametrize("backing_gain", [0, 1])
def test_the_shipped_stage_finds_a_beat_with_its_accents(hits_in, backing_gain):
    samples, true = rock_beat(seed=0)
    backing = play(tune(16), duration_s=9)
    found = hits_in((samples / samples.std() + backing_gain * backing / backing.std(), SAMPLE_RATE))
    assert amt.score(amt.Performance(drums=true), amt.Performance(drums=found))["drum_f1"] > 0.9
    kicks = found.select(found.key == 36)
    is_first = kicks.time_s % 2 < 1
    assert kicks.velocity[is_first].mean() > kicks.velocity[~is_first].mean() + 10


def test_open_hi_hats_are_called_open_far_more_often_than_closed_ones(hits_in):
    """On some kits they are all taken for closed."""
    found = Hits.join(hits_in((rock_beat(seed)[0], SAMPLE_RATE)) for seed in range(5))
    hi_hats = found.select(found.kind == 2)
    is_open = np.abs(hi_hats.time_s % 2 - 0.25) < 0.05
    assert np.mean(hi_hats.key[is_open] == 46) > 0.3
    assert np.mean(hi_hats.key[~is_open] == 46) < 0.1


@pytest.mark.parametrize("style", ["piano", "guitar", "song"])
def test_music_without_drums_gets_none(hits_in, style):
    studio = Studio({style: 1}, 8.0, room=True)
    assert not any(hits_in(studio.audio((seed,))) for seed in range(2))


@pytest.mark.parametrize("pattern", ["recordings/guitarset/*.flac", "songs/voice/*.ogg", "faults/listening/talk*.flac"])
def test_real_recordings_without_drums_get_none(shared, hits_in, pattern):
    paths = sorted(shared.glob(pattern))
    assert paths and not [path.name for path in paths if hits_in(path)]


@pytest.mark.parametrize("name", ["drums/Rock_drums", "bands/Rock"])
def test_a_real_drummer_is_followed(shared, hits_in, name):
    true = amt.read_performance(shared / f"songs/{name}.drums.tsv")
    assert amt.score(true, amt.Performance(drums=hits_in(shared / f"songs/{name}.ogg")))["drum_f1"] > 0.85


def write_beat(path, seed):
    """Thumps and ticks at random times, labelled by name."""
    rng = np.random.default_rng(seed)
    time_s = np.arange(1600) / SAMPLE_RATE
    thump = np.sin(2 * np.pi * 60 * time_s) * np.exp(-40 * time_s)
    tick = 0.1 * np.diff(rng.normal(size=1601)) * np.exp(-80 * time_s)
    samples = rng.normal(0, 1e-3, 4 * SAMPLE_RATE)
    times_s = (0.2 + 0.25 * np.arange(14) + rng.uniform(0, 0.1, 14)).round(3)
    names = rng.choice(["kick", "hi-hat"], 14)
    for start_s, name in zip(times_s, names, strict=True):
        samples[round(start_s * SAMPLE_RATE) :][:1600] += 0.5 * (thump if name == "kick" else tick)
    soundfile.write(path, samples, SAMPLE_RATE)
    path.with_suffix(".drums.tsv").write_text("".join(f"{t}\t{name}\n" for t, name in zip(times_s, names, strict=True)))


def training_on(folder, run):
    network = [f"model.{key}={value}".replace(" ", "") for key, value in SMALL.items()]
    quick = ["batch={excerpts:4,frames:64}", "trainer.max_steps=70", "optimizer.lr=0.03", "augment.pitch_shift=0"]
    quiet = ["trainer.enable_progress_bar=false", "trainer.accelerator=cpu"]
    return [
        "train",
        "experiment=drums",
        "data=folder",
        f"data.root={folder}",
        f"run_dir={run}",
        *network,
        *quick,
        *quiet,
    ]


def test_a_users_labelled_hits_train_a_stage_that_finds_them(tmp_path):
    (tmp_path / "takes").mkdir()
    for seed in range(8):
        write_beat(tmp_path / f"takes/{seed}.wav", seed)
    assert main(training_on(tmp_path / "takes", tmp_path / "run")) == 0
    assert json.loads((tmp_path / "run/metrics.json").read_text())["test"]["drum_f1"] > 0.9

    write_beat(tmp_path / "new.wav", seed=99)
    true = amt.read_performance(tmp_path / "new.drums.tsv").drums
    found = amt.load("fast", stages=tmp_path / "run").transcribe(tmp_path / "new.wav", find=("drums",)).drums
    assert found.kind.tolist() == true.kind.tolist()
    assert found.time_s == pytest.approx(true.time_s, abs=0.02)


def test_a_folder_without_hits_is_refused(tmp_path, refused):
    for number in range(4):
        write_piece(tmp_path / f"takes/{number}.wav")
    assert "no piece has labelled drum hits" in refused(*training_on(tmp_path / "takes", tmp_path / "run"))
