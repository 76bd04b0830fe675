"""Loggers, callbacks, schedulers and debugging, as docs/training.md has them."""

import csv
import json
import re
import sqlite3
from contextlib import closing

import pytest
import torch
from conftest import ROOT, TINY, command
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from amt.cli import main

EXAMPLES = dict(re.findall(r'title="(mine/.*?)"\n(.*?)^```', (ROOT / "docs/training.md").read_text(), re.M | re.S))
EACH_STEP = ["model.heads=[frame,onset]", "trainer.log_every_n_steps=1"]
LOGGED = {f"{split}/{name}" for split in ("train", "valid") for name in ("loss", "loss_frame", "loss_onset")}
LOGGED |= {"train/lr", "valid/score", "valid/frame_accuracy", "valid/note_f1"}


@pytest.fixture(autouse=True)
def mine(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in EXAMPLES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)


def train(*overrides, run="run"):
    assert main(["train", *TINY, *EACH_STEP, "logger=csv", f"run_dir={run}", *overrides]) == 0


def logged(tmp_path, name, run="run"):
    values = []
    for path in sorted((tmp_path / run).glob("csv/*/metrics.csv")):
        values += [float(row[name]) for row in csv.DictReader(path.read_text().splitlines()) if row.get(name)]
    return values


def test_tensorboard_and_csv_get_the_same_losses_and_scores(tmp_path):
    train("logger=[tensorboard,csv]", "trainer.max_steps=3")
    board = EventAccumulator("run/tensorboard").Reload()
    for name in LOGGED:
        assert logged(tmp_path, name) == pytest.approx([event.value for event in board.Scalars(name)]) != []
    for split in ("train", "valid"):
        terms = zip(logged(tmp_path, f"{split}/loss_frame"), logged(tmp_path, f"{split}/loss_onset"), strict=True)
        assert logged(tmp_path, f"{split}/loss") == pytest.approx(list(map(sum, terms)), rel=1e-5)


def test_wandb_and_mlflow_get_them_offline(tmp_path, monkeypatch):
    for name in ("WANDB_CACHE_DIR", "WANDB_CONFIG_DIR", "WANDB_DATA_DIR"):
        monkeypatch.setenv(name, str(tmp_path / ".wandb"))
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    loggers = ["logger=[wandb,mlflow]", "logger.wandb.offline=true"]
    done = command("train", *TINY, *EACH_STEP, *loggers, "trainer.max_steps=2", "run_dir=run", text=True)
    assert done.returncode == 0, done.stderr
    (record,) = tmp_path.glob("run/wandb/offline-run-*/*.wandb")
    assert {name for name in LOGGED if name.encode() in record.read_bytes()} == LOGGED
    with closing(sqlite3.connect("run/mlflow.db")) as database:
        assert {key for (key,) in database.execute("select key from metrics")} >= LOGGED
        assert ("optimizer/name", "muon") in database.execute("select key, value from params")
    assert {path.name for path in tmp_path.glob("[!.]*")} == {"mine", "run"}


@pytest.mark.parametrize(
    ("scheduler", "factors"),
    [
        ("constant", [1, 1, 1, 1]),
        ("cosine", [0.02, 0.8536, 0.5, 0.1464]),
        ("linear", [0.02, 1, 0.8333, 0.4167]),
        ("thesis scheduler.epochs=[[1,0.1]]", [1, 1, 0.1, 0.1]),
    ],
)
def test_each_scheduler_sets_the_rate(tmp_path, scheduler, factors):
    train(*f"scheduler={scheduler}".split(), "optimizer.lr=0.01", "data.epoch_steps=2", "trainer.max_steps=4")
    assert logged(tmp_path, "train/lr") == pytest.approx([0.01 * factor for factor in factors], rel=1e-3)


def test_classes_by_target_are_used_and_resumed_and_stay_out_of_the_model_file(tmp_path):
    settings = ["--code=mine", "optimizer=sgd", "scheduler=halving", "+callbacks.norm._target_=watch.GradientNorm"]
    for epochs in (2, 3):
        train(*settings, "data.epoch_steps=2", f"trainer.max_epochs={epochs}")
    assert logged(tmp_path, "train/lr") == pytest.approx([0.05, 0.05, 0.025, 0.025, 0.0125, 0.0125])
    assert len(logged(tmp_path, "train/gradient_norm")) == 6
    assert torch.load("run/checkpoints/last.ckpt")["optimizer_states"][0]["param_groups"][0]["momentum"] == 0.9
    assert not re.search(b"_target_|SGD|watch", (tmp_path / "run/model.pt").read_bytes())


def test_a_callback_under_trainer_is_not_dropped(tmp_path):
    train("--code=mine", "+trainer.callbacks=[{_target_:watch.GradientNorm}]", "trainer.max_steps=2")
    assert len(logged(tmp_path, "train/gradient_norm")) == 2


def test_the_best_checkpoints_are_kept_beside_the_last(tmp_path):
    train("callbacks=[best_checkpoints,model_summary]", "logger=none", "data.epoch_steps=1", "trainer.max_epochs=4")
    assert len(list(tmp_path.glob("run/best/*.ckpt"))) == 3
    assert json.loads((tmp_path / "run/metrics.json").read_text())["steps"] == 4


def test_debugging_runs_are_short_and_do_what_they_say(tmp_path):
    train("debug=quick", run="quick")
    assert len(logged(tmp_path, "train/loss", "quick")) == 5
    train("debug=overfit", "trainer.max_steps=4", "optimizer.lr=0", "model.level_s=0", run="overfit")
    assert len(set(logged(tmp_path, "train/loss", "overfit"))) == 1
    train("debug=profile", "trainer.max_steps=2", run="profile")
    assert "training_step" in (tmp_path / "profile/fit-profile.txt").read_text()


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("+trainer.logger=csv", "use logger=NAME"),
        ("+trainer.callbacks=swa", "use callbacks=NAME"),
        ("+trainer.inference_mode=true", "cannot be set"),
        ("logger=paper", "choose from csv, mlflow, none, tensorboard, wandb"),
        ("+callbacks.a._target_=lightning.pytorch.callbacks.Nothing", "no class lightning.pytorch.callbacks.Nothing"),
        ("+callbacks.a._target_=os.getcwd", "os.getcwd is not a Callback"),
        ("+callbacks.a.patience=3", "callbacks.a needs a _target_"),
        ("logger.tensorboard._target_=torch.nn.Linear", "is not a Logger"),
        ("+optimizer._target_=torch.optim.Nothing", "optimizer: there is no class"),
        ("+scheduler._target_=torch.optim.lr_scheduler.StepLR", "step_size"),
        ("+model._target_=os.getcwd", "_target_"),
    ],
)
def test_a_class_that_cannot_be_made_is_named_before_training(tmp_path, refused, override, message):
    assert message in refused("train", *TINY, *override.split(), "run_dir=run")
    assert not (tmp_path / "run").exists()


def test_a_callback_that_would_spoil_the_checkpoint_is_refused_at_once(tmp_path, refused):
    (tmp_path / "mine/keeper.py").write_text(
        "import lightning, pathlib\n"
        "class Keeper(lightning.Callback):\n"
        "    def state_dict(self): return {'path': pathlib.Path()}\n"
    )
    line = refused("train", "--code=mine", *TINY, "+callbacks.a._target_=keeper.Keeper", "run_dir=run")
    assert "Keeper: its state_dict must hold only tensors and plain values" in line
