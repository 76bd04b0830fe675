"""Stopping a run: by a signal, by a launcher, or by a full disk. Signals are sent from hooks, at exact points."""

import errno
import json
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
import torch
from conftest import TINY
from tensorboard.summary.writer.record_writer import RecordWriter

from amt.cli import launchers, main
from amt.cli.settings import LauncherSettings
from amt.runtime.tensor_files import read_tensors
from amt.settings import convert
from amt.training.module import TaskModule
from amt.training.settings import TrainerSettings, duration
from amt.training.tasks.note_validation import NoteValidation

# Two epochs of six batches, with an optimiser step after every second batch and a validation after every fourth.
SHORT = [
    *TINY,
    "data.epoch_steps=6",
    "trainer.max_epochs=2",
    "trainer.accumulate_grad_batches=2",
    "trainer.val_check_interval=4",
]
ENDLESS = [*TINY, "trainer.max_steps=100000", "data.epoch_steps=100000"]

SCRIPT = """
import os, signal, sys, torch
from amt.cli import main
from amt.training.module import TaskModule

def training_step(self, batch, batch_idx, original=TaskModule.training_step):
    if self.batches_done == 2 and self.global_rank == 0:
        {action}
    return original(self, batch, batch_idx)

TaskModule.training_step = training_step
sys.exit(main())
"""


def train(folder, *settings):
    return main(["train", *settings, f"run_dir={folder}"])


def train_apart(folder, action, *settings):
    """Train in a process group of its own, whose leader does `action` in the third batch."""
    script = folder.with_suffix(".py")
    script.write_text(SCRIPT.format(action=action))
    command = [sys.executable, script, "train", *settings, f"run_dir={folder}"]
    done = subprocess.run(command, capture_output=True, text=True, start_new_session=True, timeout=240)
    assert "Traceback" not in done.stderr, done.stderr
    return done


def saved(folder):
    return read_tensors(folder / "checkpoints/last.ckpt")


def assert_same_run(folder, unbroken):
    torch.testing.assert_close(saved(folder)["state_dict"], saved(unbroken)["state_dict"], atol=0, rtol=0)
    torch.testing.assert_close(saved(folder)["amt"]["weights"], saved(unbroken)["amt"]["weights"], atol=0, rtol=0)
    assert saved(folder)["progress"] == saved(unbroken)["progress"]


def signal_in(monkeypatch, hook, batches, number):
    original = getattr(TaskModule, hook)

    def signalling(self, batch, batch_idx):
        result = original(self, batch, batch_idx)
        if self.batches_done == batches:
            signal.raise_signal(number)
        return result

    monkeypatch.setattr(TaskModule, hook, signalling)


def wait_until(condition, running):
    while not condition():
        assert not running.done(), running.result()
        time.sleep(0.02)


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory, own_cache):
    folder = tmp_path_factory.mktemp("unbroken")
    assert train(folder, *SHORT) == 0
    return folder


def test_a_run_that_is_stopped_at_every_kind_of_point_ends_like_an_unbroken_one(tmp_path, unbroken, capsys):
    stops = [
        ("training_step", 1, signal.SIGINT, 1),  # within an accumulation
        ("training_step", 4, signal.SIGTERM, 2),  # with a validation due
        ("training_step", 6, signal.SIGINT, 3),  # on an epoch's last batch
        ("validation_step", 10, signal.SIGTERM, 6),
        ("validation_step", 12, signal.SIGUSR2, 6),  # after the last step
    ]
    for hook, batches, number, step in stops:
        with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as stop:
            signal_in(patch, hook, batches, number)
            train(tmp_path, *SHORT)
        assert stop.value.code == 128 + number
        assert saved(tmp_path)["global_step"] == step
        assert saved(tmp_path)["progress"]["validated_at"] == {1: -1, 4: 4, 6: 4, 10: 10, 12: 12}[batches]
        assert f"Stopped at step {step};" in capsys.readouterr().out
        assert not (tmp_path / "metrics.json").exists()
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL  # so a signal during tuning ends the process
    assert train(tmp_path, *SHORT) == 0
    assert_same_run(tmp_path, unbroken)


def test_a_run_that_is_stopped_as_its_patience_ends_trains_no_further(tmp_path, monkeypatch):
    settings = [*TINY, "data.epoch_steps=2", "trainer.max_epochs=9", "patience=1"]
    monkeypatch.setattr(NoteValidation, "run", lambda *_: {"score": 0.5})
    signal_in(monkeypatch, "validation_step", 4, signal.SIGTERM)
    with pytest.raises(SystemExit):
        train(tmp_path, *settings)
    assert train(tmp_path, *settings) == 0
    assert saved(tmp_path)["global_step"] == 4


def test_sigterm_may_reach_the_loaders_workers(tmp_path, unbroken):
    # Not from the trainer's process: torch's workers treat their parent's SIGTERM differently.
    done = train_apart(tmp_path / "run", "os.system('kill -TERM 0')", *SHORT, "workers=2")
    assert done.returncode == 143
    assert "Stopped at step 2;" in done.stdout
    assert train(tmp_path / "run", *SHORT) == 0
    assert_same_run(tmp_path / "run", unbroken)


def test_two_processes_stop_together_on_ctrl_c(tmp_path):
    done = train_apart(tmp_path / "run", "os.killpg(0, signal.SIGINT)", *SHORT, "trainer.devices=2", "workers=1")
    assert done.returncode == 130
    assert done.stdout.count("Stopped at step 2;") == 1
    assert saved(tmp_path / "run")["global_step"] == 2


def test_a_second_ctrl_c_within_a_save_keeps_the_last_checkpoint(tmp_path, unbroken):
    action = "os.killpg(0, signal.SIGINT); torch.save = lambda *_: signal.raise_signal(signal.SIGINT)"
    done = train_apart(tmp_path / "run", action, *SHORT, "workers=1")
    assert done.returncode == 130
    assert "Stopped at" not in done.stdout
    assert saved(tmp_path / "run")["global_step"] == 0
    assert train(tmp_path / "run", *SHORT) == 0
    assert_same_run(tmp_path / "run", unbroken)
    assert os.listdir(tmp_path / "run/checkpoints") == ["last.ckpt"]


def slurm():
    settings = {"name": "slurm", "cluster": "local", "timeout_min": 60}
    return launchers.Slurm(convert(LauncherSettings, settings), 1)


def local():
    return launchers.Local(TrainerSettings(accelerator="cpu"), 1)


def test_a_job_that_runs_out_of_time_is_saved_and_requeued(tmp_path):
    settings = [*TINY, "trainer.max_steps=100", "data.epoch_steps=100000", f"run_dir={tmp_path}"]
    launcher = slurm()
    with ThreadPoolExecutor() as pool:
        running = pool.submit(launcher.run, settings, tmp_path)
        wait_until((tmp_path / "checkpoints/last.ckpt").exists, running)
        (job,) = launcher._jobs
        task = subprocess.check_output(["pgrep", "-P", job.job_id])  # the local executor's only child
        os.kill(int(task), signal.SIGUSR2)
        assert running.result() is None
    log = (tmp_path / "log.txt").read_text()
    step = int(log.split("Stopped at step ")[1].split(";")[0])
    assert f"last.ckpt at step {step}\n" in log
    assert 0 < step < json.loads((tmp_path / "metrics.json").read_text())["steps"] == 100


@pytest.mark.parametrize("launcher", [local, slurm])
def test_a_trial_that_fails_gives_its_cause(tmp_path, launcher):
    (tmp_path / "log.txt").write_text("amt: an earlier failure\n")
    cause = launcher().run(["model=absent"], tmp_path)
    assert "absent" in cause
    assert not cause.startswith("amt: ")


def test_a_stopped_sweep_waits_for_its_trials_to_save(tmp_path):
    launcher = local()
    with ThreadPoolExecutor() as pool:
        running = pool.submit(launcher.run, [*ENDLESS, f"run_dir={tmp_path}"], tmp_path)
        wait_until((tmp_path / "checkpoints/last.ckpt").exists, running)
        launcher.stop()
        step = saved(tmp_path)["global_step"]
        assert step > 0
        assert running.result().startswith(f"Stopped at step {step};")
    assert launcher.run(ENDLESS, tmp_path) == "the sweep was stopped"


def test_one_process_trains_in_a_larger_allocation(tmp_path, monkeypatch):
    monkeypatch.setenv("SLURM_NTASKS", "4")
    monkeypatch.setenv("SLURM_NNODES", "2")
    assert train(tmp_path, *TINY, "trainer.max_steps=1") == 0


@pytest.mark.parametrize(
    ("layout", "setting"), [("4", "devices=1"), ("4", "devices=2"), ("3,1", "num_nodes=2"), (None, "num_nodes=2")]
)
def test_tasks_that_do_not_fit_the_devices_are_refused(tmp_path, monkeypatch, refused, layout, setting):
    for name, value in {"NTASKS": "4", "PROCID": "0", "LOCALID": "0", "NODEID": "0"}.items():
        monkeypatch.setenv(f"SLURM_{name}", value)
    if layout:
        monkeypatch.setenv("SLURM_STEP_NUM_TASKS", "4")
        monkeypatch.setenv("SLURM_STEP_TASKS_PER_NODE", layout)
    assert "--ntasks-per-node" in refused("train", *TINY, f"trainer.{setting}", f"run_dir={tmp_path}")


def test_a_time_limit_needs_no_leading_zeros(tmp_path, refused):
    assert duration("0:0:30:0") == timedelta(minutes=30)
    assert duration("1:2:3:4") == timedelta(days=1, hours=2, minutes=3, seconds=4)
    for limit in ("216000", "{years:1}", "9999999999:0:0:0"):
        assert "days:hours" in refused("train", *TINY, f"trainer.max_time={limit}", f"run_dir={tmp_path}")


@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
def test_a_disk_that_fills_under_tensorboard_gives_one_line(tmp_path, monkeypatch, refused, unbroken):
    def write(self, data):
        if (tmp_path / "checkpoints/last.ckpt").exists():
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(RecordWriter, "write", write)
        patch.setattr(threading, "excepthook", threading.excepthook)
        line = refused("train", *SHORT, "trainer.log_every_n_steps=1", f"run_dir={tmp_path}")
    assert line == f"amt: {tmp_path}: No space left on device"
    assert train(tmp_path, *SHORT) == 0
    assert_same_run(tmp_path, unbroken)
