"""The drums stage, its network and its training."""

import json

import numpy as np
import pytest
import soundfile
import torch
from conftest import write_piece

import amt
from amt.cli import main
from amt.decoding.windows import Window
from amt.frontends.matrix_fft import MatrixFFT
from amt.inference.scorer import Signature
from amt.inference.tape import SAMPLE_RATE, Tape
from amt.runtime.model_file import build_model
from amt.runtime.torch_scorer import TorchScorer
from amt.stages.drums import DrumStage
from amt.stages.drums.peaks import peaks_in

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
        self.scores["hit"][near, kind] = score * (1 - ((self.times_s[near] - time_s) / 0.03) ** 2)
        self.scores["force"][near, kind] = force
        self.scores["variant"][near, kind] = variant

    def hits(self):
        with Tape.of(np.repeat(np.arange(len(self.scores)), HOP)) as tape:
            return DrumStage(self).hits(tape)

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
    hits = scorer.hits()
    assert hits.key.tolist() == [keys[stroke] for stroke in strokes]
    assert hits.velocity.tolist() == velocities.tolist()
    assert hits.time_s == pytest.approx(times_s, abs=1e-4)


@pytest.mark.parametrize("chunk_s", [0.7, 30.0])
def test_repeats_bring_out_a_faint_hit_and_drop_a_doubtful_stray_but_not_a_sure_one(chunk_s):
    scorer = Written(80, chunk_s)
    beats_s = np.arange(1, 79, 0.5)
    for beat, time_s in enumerate(beats_s):
        scorer.strike(time_s, kind=beat % 2, score=0.25 if beat % 29 == 7 else 0.95)
    scorer.strike(32.7, kind=2, score=0.6)
    scorer.strike(50.2, kind=3, score=0.95)
    hits = scorer.hits()
    assert hits.time_s[hits.kind < 2] == pytest.approx(beats_s, abs=1e-3)
    assert hits.time_s[hits.kind >= 2] == pytest.approx([50.2], abs=1e-3)


def test_scores_are_those_of_the_whole_recording_wherever_it_is_cut():
    scorer = Written(90)
    scorer.scores["hit"] = np.random.default_rng(0).random((len(scorer.scores), 5)) ** 8
    whole = peaks_in(Window(scorer.scores, 0, slice(0, None)), scorer.signature.frame_s, 0.5)
    assert scorer.hits().time_s == pytest.approx(whole.time_s.clip(min=0))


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
    quick = ["batch={excerpts:4,frames:64}", "trainer.max_steps=120", "optimizer.lr=0.03", "augment.pitch_shift=0"]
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
