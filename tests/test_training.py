import json
import shutil
import signal
import subprocess
import sys
import time

import mir_eval
import numpy as np
import pytest
import torch
from conftest import TINY, command, write_piece
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import amt
from amt.cli import main
from amt.training.tasks.note_validation import NoteValidation


def train(folder, *overrides):
    assert main(["train", *TINY, f"run_dir={folder}", *overrides]) == 0
    return json.loads((folder / "metrics.json").read_text())


def checkpoint(folder):
    return torch.load(folder / "checkpoints/last.ckpt", weights_only=True)


def test_a_run_leaves_its_files(tiny_run):
    model = torch.load(tiny_run / "model.pt", weights_only=True)
    assert set(model) == {"format_version", "task", "frontend", "network", "weights", "decoding", "learned"}
    assert "_target_" not in str(model["frontend"] | model["network"])
    assert amt.load(tiny_run / "checkpoints/last.ckpt").decoding == amt.load(tiny_run / "model.pt").decoding
    assert json.loads((tiny_run / "version.json").read_text())["amt"] == amt.__version__
    recorded = (tiny_run / "splits.csv").read_text().splitlines()
    assert [line.split(",")[1] for line in recorded] == ["split", *["train"] * 6, *["valid"] * 2, *["test"] * 2]
    times, _ = mir_eval.io.load_ragged_time_series(str(tiny_run / "predictions/test-0000.f0.txt"))
    np.testing.assert_allclose(times, np.arange(200) / 100)
    tags = EventAccumulator(str(tiny_run / "tensorboard")).Reload().Tags()
    assert "valid/frame_accuracy" in tags["scalars"]
    assert (tags["images"], tags["tensors"]) == (["valid/piano_roll"], ["valid/precision_recall"])


def test_a_finished_run_does_nothing_and_a_higher_limit_resumes_it(tiny_run, tmp_path, capsys):
    folder = shutil.copytree(tiny_run, tmp_path / "run")
    assert train(folder, "trainer.max_steps=4")["steps"] == 4
    assert "nothing to do" in capsys.readouterr().out
    assert train(folder, "trainer.max_steps=6", "workers=1")["steps"] == 6
    assert "Resuming" in capsys.readouterr().out


@pytest.mark.parametrize(
    "change",
    [
        "model.dense=8",
        "data.seed=1",
        "data.clips.train=7",
        "optimizer.lr=0.1",
        "decoder=hmm",
        "+scheduler.epochs=[[1,0.1]]",
    ],
)
def test_another_run_in_a_used_folder_is_refused(tiny_run, refused, change):
    before = (tiny_run / "config.yaml").read_text()
    assert change.partition("=")[0].lstrip("+") in refused("train", *TINY, f"run_dir={tiny_run}", change)
    assert (tiny_run / "config.yaml").read_text() == before


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_a_killed_run_ends_with_the_weights_of_an_unbroken_one(tmp_path):
    settings = ["trainer.max_epochs=3", "data.epoch_steps=25", "checkpoint_interval_s=0"]
    train(tmp_path / "whole", *settings)
    folder, reached = tmp_path / "broken", 0
    for stop in (signal.SIGKILL, signal.SIGTERM):
        with subprocess.Popen([sys.executable, "-m", "amt", "train", *TINY, *settings, f"run_dir={folder}"]) as process:
            while not (folder / "checkpoints/last.ckpt").exists() or checkpoint(folder)["global_step"] < reached + 14:
                assert process.poll() is None
                time.sleep(0.01)
            process.send_signal(stop)
        reached = checkpoint(folder)["global_step"]
        assert process.returncode != 0 and not (folder / "metrics.json").exists()
    assert train(folder, *settings)["steps"] == 75
    torch.testing.assert_close(
        checkpoint(folder)["state_dict"], checkpoint(tmp_path / "whole")["state_dict"], atol=0, rtol=0
    )


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("settings", [[], ["compile=true"], ["optimizer=adamw", "trainer.gradient_clip_val=1"]])
def test_a_run_on_a_gpu_gives_a_model_that_loads_on_a_cpu(tmp_path, settings):
    assert train(tmp_path, "trainer.accelerator=auto", "trainer.max_steps=25", *settings)["steps"] == 25
    assert amt.load(tmp_path, "cpu").transcribe((np.zeros(8000), 8000)).duration_s == 1


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("optimizer", ["muon", "adamw"])
def test_a_gpu_replays_the_steps_that_it_would_take_one_by_one(tmp_path, optimizer):
    settings = ["trainer.accelerator=auto", "trainer.precision=32-true", f"optimizer={optimizer}", "workers=0"]
    for name, more in {"start": "optimizer.lr=0", "graph": "cuda_graph=true", "plain": "cuda_graph=false"}.items():
        train(tmp_path / name, *settings, "trainer.max_steps=12", more)
    start, graph, plain = (
        checkpoint(tmp_path / name)["state_dict"]["model.network.head.register"] for name in ("start", "graph", "plain")
    )
    assert (graph - plain).norm() < 0.05 * (plain - start).norm()


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("optimizer", ["muon", "adamw"])
def test_a_run_moves_between_a_gpu_and_a_cpu(tmp_path, optimizer):
    for steps, accelerator in ((6, "gpu"), (8, "cpu"), (14, "gpu")):
        settings = [f"trainer.accelerator={accelerator}", f"trainer.max_steps={steps}", f"optimizer={optimizer}"]
        assert train(tmp_path, *settings, "workers=0")["steps"] == steps


@pytest.mark.parametrize(
    "setting",
    [
        "trainer.precision=bf16-mixed trainer.gradient_clip_val=1",
        "trainer.accumulate_grad_batches=2",
        "trainer.gradient_clip_val=1",
    ],
)
@pytest.mark.parametrize("optimizer", ["muon", "adamw"])
def test_lightnings_settings_work(tmp_path, setting, optimizer):
    torch.backends.mkldnn.enabled = "bf16" not in setting  # its LSTM needs bfloat16 in hardware
    try:
        assert train(tmp_path, *setting.split(), f"optimizer={optimizer}", "trainer.max_steps=2")["steps"] == 2
    finally:
        torch.backends.mkldnn.enabled = True


def test_the_best_weights_are_kept_and_patience_stops_the_run(tmp_path, monkeypatch):
    scores, seen = iter([0.2, 0.9, 0.3, 0.1, 0.95]), []

    def scripted(self, model, trainer):
        seen.append(model.network.head.register.detach().clone())
        return {"score": next(scores)}

    monkeypatch.setattr(NoteValidation, "run", scripted)
    assert train(tmp_path, "trainer.max_epochs=9", "data.epoch_steps=2", "patience=2")["steps"] == 8
    assert torch.equal(torch.load(tmp_path / "model.pt")["weights"]["network.head.register"], seen[1])


def test_a_time_limit_replaces_the_default_and_drives_the_schedule(tmp_path):
    train(tmp_path, "trainer.max_time=00:00:00:02", "trainer.log_every_n_steps=1", "data.epoch_steps=100000")
    rates = [event.value for event in EventAccumulator(str(tmp_path / "tensorboard")).Reload().Scalars("train/lr")]
    assert rates[-1] < 0.3 * max(rates)


def test_a_loss_that_is_not_finite_stops_the_run_and_keeps_good_weights(tmp_path, refused):
    line = refused(
        "train", *TINY, f"run_dir={tmp_path}", "optimizer.lr=1e30", "trainer.max_steps=40", "checkpoint_interval_s=0"
    )
    assert "no longer finite" in line
    assert all(tensor.isfinite().all() for tensor in checkpoint(tmp_path)["state_dict"].values())


def test_two_processes_train_together_and_count_each_piece_once(tmp_path):
    settings = [
        "trainer.devices=2",
        "trainer.sync_batchnorm=true",
        "data.clips.valid=3",
        "trainer.max_steps=4",
        "data.epoch_steps=2",
    ]
    done = command("train", *TINY, *settings, f"run_dir={tmp_path}", text=True, timeout=240)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("Test scores") == 1
    watched = [
        event.value
        for event in EventAccumulator(str(tmp_path / "tensorboard")).Reload().Scalars("valid/frame_accuracy")
    ]
    assert max(watched) == pytest.approx(
        json.loads((tmp_path / "metrics.json").read_text())["valid"]["frame_accuracy"], abs=2e-3
    )
    assert train(tmp_path, *settings, "trainer.devices=1", "trainer.max_steps=5")["steps"] == 5


def test_init_from_takes_the_files_model_and_prints_before_and_after(tiny_run, tmp_path, capsys):
    for name in "abc":
        write_piece(tmp_path / f"set/{name}.wav")
    overrides = [
        "data=folder",
        f"data.root={tmp_path / 'set'}",
        "+data@mix.more=synthetic",
        "mix.more.clips.train=2",
        "optimizer.lr=0",
    ]
    assert (
        main(
            [
                "train",
                f"init_from={tiny_run}/model.pt",
                *overrides,
                "trainer.max_steps=1",
                f"run_dir={tmp_path / 'run'}",
            ]
        )
        == 0
    )
    assert "before" in capsys.readouterr().out
    weights = [
        torch.load(folder / "model.pt")["weights"]["network.head.register"] for folder in (tiny_run, tmp_path / "run")
    ]
    assert torch.equal(*weights)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["data=maps"], "needs data.root"),
        (["data=maps", "data.root=no,such=földer"], "no,such=földer: data.root is not a folder"),
        (["optimizer.lrr=1"], "unknown config key optimizer.lrr; did you mean optimizer.lr?"),
        (["+model.colour=1"], "colour"),
        (["+trainer.max_step=1"], "max_step"),
        (["model=nothing"], "no model named 'nothing'"),
        (["optimizer.lr=fast"], "optimizer.lr must be a number"),
        (["batch.frames=0"], "batch.frames"),
        (["trainer.max_time=30:00"], "days:hours:minutes:seconds"),
        (["+optimizer.warmup=0.1"], "did you mean scheduler.warmup?"),
        (["+batch.colour=1"], "unknown config key batch.colour"),
        (["+colour=1"], "unknown config key colour"),
        (["+sweep.colour=1"], "unknown config key sweep.colour"),
        (["+data.colour=1"], "colour"),
        (["model.dense=wide"], "model.dense must be a whole number"),
        (["augment.reverb=2"], "augment.reverb must be less than or equal to 1"),
        (["+decoder.notes.colour=[1]"], "colour"),
        (["model.heads=[frame,ofset]"], "no head named 'ofset'"),
        (["model.heads=[onset]"], "must include frame"),
        (["model.heads=[frame,frame]"], "each head once"),
        (["+loss.heads.pedal=1"], "loss.heads.pedal"),
        (["task=nothing"], "no task named 'nothing'"),
        (["seed=1,2"], "add -m"),
        (["data.clips.train=0"], "split is empty"),
    ],
)
def test_bad_settings_get_one_line_and_leave_nothing(tmp_path, refused, overrides, message):
    assert message in refused("train", f"run_dir={tmp_path / 'run'}", *overrides)
    assert not (tmp_path / "run").exists()


def test_bad_labels_are_named_before_training(tmp_path, refused):
    for name in "abc":
        write_piece(tmp_path / f"{name}.wav")
    arguments = ("train", "data=folder", f"data.root={tmp_path}", f"run_dir={tmp_path / 'run'}")
    (tmp_path / "b.notes.tsv").write_text("0\t1\t60\n1\t2\tsixty\n")
    assert "b.notes.tsv, line 2" in refused(*arguments)
    (tmp_path / "b.notes.tsv").unlink()
    assert "b.wav: has no labels" in refused(*arguments)
    assert not (tmp_path / "run").exists()


def test_training_makes_a_network_learn(tmp_path):
    """The same short run with and without a learning rate."""
    network = ["model.filters=[4,8,8]", "model.shared=16", "batch={excerpts:4,frames:16}", "data.styles={piano:1}"]
    settings = [*network, "data.clips={train:12,valid:3,test:3}", "augment=none", "trainer.max_steps=80"]
    idle, trained = (train(tmp_path / rate, *settings, f"optimizer.lr={rate}") for rate in ("0", "0.02"))
    assert idle["test"]["frame_accuracy"] < 0.2 and trained["test"]["frame_accuracy"] > 0.45
