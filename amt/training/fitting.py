"""Gradient training: running Lightning's loop over a task, from the start or from a checkpoint."""

import logging
import sys
import threading
import warnings
from dataclasses import replace
from typing import Any

import torch
from lightning.pytorch.callbacks import Timer
from lightning.pytorch.strategies import SingleDeviceStrategy
from lightning.pytorch.utilities.exceptions import MisconfigurationException
from lightning.pytorch.utilities.model_helpers import is_overridden

from amt.complex import ComplexBatchNorm
from amt.errors import AmtError, first_line
from amt.runtime.tensor_files import read_tensors, write_tensors
from amt.training import hardware
from amt.training.checkpoints import KeepLast
from amt.training.module import TaskModule
from amt.training.run_folder import RunFolder
from amt.training.settings import TrainSettings, duration
from amt.training.stopping import StopOnSignal
from amt.training.tasks.base import Task
from amt.training.trainer import new_trainer

# Advice that does not apply: loaders are sized and resumed by step number, and scores are gathered already.
_ADVICE = (
    "does not have many workers",
    "resuming from a checkpoint that ended",
    "sync_dist=True",
    "smaller than the logging interval",
    "LeafSpec",
    "GPU available but not used",
    "Grad strides do not match",
    "accumulate_grad_batches != 1",
    "with capturable=True",
    "`srun` command is available",
    "exists and is not empty",
    "but have no logger configured",
)
_HOOKS_WITHIN_A_STEP = ("on_before_backward", "on_after_backward", "on_before_optimizer_step", "on_before_zero_grad")


class Fitting:
    """Checks its settings when it is made, before any slow work."""

    def __init__(self, settings: TrainSettings, task: Task, run: RunFolder) -> None:
        _quieten()
        self.settings = settings
        self.run = run
        limited = (
            settings.trainer if settings.trainer.has_limit else replace(settings.trainer, **settings.data.default_limit)
        )
        timer = Timer(duration(limited.max_time), verbose=False)
        self.keeper = KeepLast(run.checkpoint, settings.checkpoint_interval_s)
        self.stopper = StopOnSignal(self.keeper)
        self.trainer = new_trainer(settings, limited, run.path, [timer, self.keeper, self.stopper])
        self.device = self.trainer.strategy.root_device
        self.leads = self.trainer.is_global_zero
        workers = settings.workers
        if workers is None:
            workers = hardware.workers_for(self.device, self.trainer.num_devices)
        self.module = TaskModule(task, timer, workers, replayed=settings.cuda_graph and self._can_replay())
        self.module.configure_optimizers()  # only to check their settings

    def fit(self) -> None:
        """Train or resume, and leave the best weights in the run's checkpoint. After a signal, save and exit."""
        model: Any = self.module.model
        for layer in model.modules():
            if isinstance(layer, ComplexBatchNorm):
                layer.synchronise = self.settings.trainer.sync_batchnorm
        if self.settings.compile:
            model.network.compile(dynamic=False)
        try:
            with self.stopper.listening(self.trainer):
                self._train()
                self._save_and_validate()
        except MisconfigurationException as error:
            raise AmtError(f"trainer: {first_line(error)}") from error
        except BrokenPipeError:
            raise
        except OSError as error:  # TensorBoard's name no file
            raise AmtError(f"{error.filename or self.run.path}: {error.strerror or error}") from error
        # The other ranks end with status 0, or Lightning would kill the leader before it has reported.
        if self.stopper.received and self.leads:
            print(f"Stopped at step {self.trainer.global_step}; run_dir={self.run.path} resumes from there", flush=True)
            sys.exit(128 + self.stopper.received[0])

    def _can_replay(self) -> bool:
        """Whether a step is the same kernels every time, with nothing for Lightning to do between them."""
        given = self.settings.trainer
        callbacks = self.trainer.callbacks  # type: ignore[attr-defined]
        alone = self.device.type == "cuda" and isinstance(self.trainer.strategy, SingleDeviceStrategy)
        plain = given.accumulate_grad_batches == 1 and not (given.gradient_clip_val or given.detect_anomaly)
        hooked = any(is_overridden(hook, one) for hook in _HOOKS_WITHIN_A_STEP for one in callbacks)
        ours = not (self.settings.optimizer.target or hooked)
        return alone and plain and ours and self.trainer.precision in ("bf16-mixed", "32-true")

    def _train(self) -> None:
        path = self.run.checkpoint
        if path.exists():
            self.trainer.print(f"Resuming from {path} at step {read_tensors(path)['global_step']}", flush=True)
        for logger in self.trainer.loggers:
            logger.log_hyperparams(self.run.config)
        torch.set_flush_denormal(True)  # they arise in decaying states, and a CPU handles them very slowly
        try:
            self.trainer.fit(self.module, ckpt_path=path if path.exists() else None)
        finally:
            torch.set_flush_denormal(False)
            self.trainer.fit_loop.teardown()  # not every error ends the workers, and they ignore Python's SIGTERM

    def _save_and_validate(self) -> None:
        path = self.run.checkpoint
        self.keeper.save(self.trainer)
        if self.module.validated_at != self.module.batches_done:  # the limit fell within an epoch
            self.trainer.validate(self.module, verbose=False)
            if self.leads:
                write_tensors(path, read_tensors(path) | self.module.own_state())


def _quieten() -> None:
    for name in ("lightning.pytorch", "lightning.fabric"):
        logging.getLogger(name).setLevel(logging.WARNING)
    warnings.filterwarnings("ignore", f"(?s).*({'|'.join(_ADVICE)})")
    threading.excepthook = _report_thread_error


def _report_thread_error(error: threading.ExceptHookArgs) -> None:
    """TensorBoard's writer hands its error to the main thread, and would print a traceback as well."""
    if not type(error.thread).__module__.startswith("tensorboard."):
        threading.__excepthook__(error)
