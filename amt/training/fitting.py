"""Gradient training: setting up Lightning's trainer and running it."""

import logging
import re
import sys
import threading
import warnings
from contextlib import suppress
from datetime import timedelta
from typing import Any

import lightning
import torch
from lightning.pytorch.callbacks import Timer, TQDMProgressBar
from lightning.pytorch.loggers import TensorBoardLogger
from lightning.pytorch.strategies import SingleDeviceStrategy
from lightning.pytorch.utilities.exceptions import MisconfigurationException

from amt.complex import ComplexBatchNorm
from amt.data.batches import Batches
from amt.errors import AmtError
from amt.models.base import Model
from amt.runtime.model_file import read_tensors, write_tensors
from amt.settings import call
from amt.training import cluster, hardware
from amt.training.checkpoints import AtomicIO, KeepLast
from amt.training.losses import Loss
from amt.training.module import Recipe, Transcription
from amt.training.optimizers import Optimizer
from amt.training.run_folder import LIMITS, RunFolder
from amt.training.stopping import Patience, StopOnSignal
from amt.training.validation import Validation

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
)


class _ProgressBar(TQDMProgressBar):
    def on_train_start(self, *arguments: Any) -> None:
        super().on_train_start(*arguments)
        self.on_train_epoch_start(*arguments)  # which Lightning leaves out when it resumes within an epoch

    def on_exception(self, *_: Any) -> None:
        if self._train_progress_bar is not None:
            self.on_train_end()  # so that the last message gets a line of its own


class Fitting:
    """Checks its settings when it is made, before any slow work."""

    def __init__(self, config: dict[str, Any], run: RunFolder) -> None:
        for name in ("lightning.pytorch", "lightning.fabric"):
            logging.getLogger(name).setLevel(logging.WARNING)
        warnings.filterwarnings("ignore", f"(?s).*({'|'.join(_ADVICE)})")
        threading.excepthook = _report_thread_error
        self.config = config
        self.run = run
        settings = _trainer_settings(config)
        self.timer = Timer(settings.pop("max_time"), verbose=False)
        self.keeper = KeepLast(run.checkpoint, config["checkpoint_interval_s"])
        self.stopper = StopOnSignal(self.keeper)
        callbacks: list[lightning.Callback] = [self.timer, self.keeper, self.stopper]
        if settings["enable_progress_bar"]:
            callbacks.append(_ProgressBar(refresh_rate=1 if sys.stdout.isatty() else 100))
        if config["patience"] is not None:
            callbacks.append(Patience(config["patience"]))
        environment = cluster.environment()
        plugins = [AtomicIO(), environment] if environment else [AtomicIO()]
        settings = {"logger": TensorBoardLogger(run.path, "tensorboard", "", default_hp_metric=False)} | settings
        settings |= {"default_root_dir": run.path, "callbacks": callbacks, "plugins": plugins}
        settings |= {"use_distributed_sampler": False, "inference_mode": False}
        try:
            self.trainer: lightning.Trainer = call(lightning.Trainer, "trainer", **settings)
        except (MisconfigurationException, ValueError, TypeError) as error:
            raise AmtError(f"trainer: {str(error).splitlines()[0]}") from error
        cluster.check(environment, self.trainer)
        self.device = self.trainer.strategy.root_device
        self.leads = self.trainer.is_global_zero
        workers = hardware.workers_for(self.device, self.trainer.num_devices)
        self.recipe = Recipe(
            config["frontend"],
            config["model"],
            call(Loss, "loss", **config["loss"]),
            call(Optimizer, "optimizer", **config["optimizer"]),
            config["data"]["epoch_steps"],
            settings["log_every_n_steps"],
            workers if config["workers"] is None else config["workers"],
            config["compile"],
            config["cuda_graph"] and not settings["detect_anomaly"] and _can_replay(self.trainer),
            run.learned,
        )

    def fit(self, model: Model, batches: Batches, validation: Validation) -> None:
        """Train or resume, and leave the best weights in the run's checkpoint. After a signal, save and exit."""
        module = Transcription(model, self.recipe, batches, validation, self.timer)
        for layer in model.modules():
            if isinstance(layer, ComplexBatchNorm):
                layer.synchronise = self.config["trainer"]["sync_batchnorm"]
        if self.config["compile"]:
            model.network.compile(dynamic=False)
        try:
            with self.stopper.listening(self.trainer):
                self._train(module)
                self._conclude(module)
        except MisconfigurationException as error:
            raise AmtError(f"trainer: {str(error).splitlines()[0]}") from error
        except BrokenPipeError:
            raise
        except OSError as error:  # TensorBoard's name no file
            raise AmtError(f"{error.filename or self.run.path}: {error.strerror or error}") from error
        # The other ranks end with status 0, or Lightning would kill the leader before it has reported.
        if self.stopper.received and self.leads:
            print(f"Stopped at step {self.trainer.global_step}; run_dir={self.run.path} resumes from there", flush=True)
            sys.exit(128 + self.stopper.received[0])

    def _train(self, module: Transcription) -> None:
        path = self.run.checkpoint
        if path.exists():
            self.trainer.print(f"Resuming from {path} at step {read_tensors(path)['global_step']}", flush=True)
        torch.set_flush_denormal(True)  # they arise in decaying states, and a CPU handles them very slowly
        try:
            self.trainer.fit(module, ckpt_path=path if path.exists() else None)
        finally:
            torch.set_flush_denormal(False)
            self.trainer.fit_loop.teardown()  # not every error ends the workers, and they ignore Python's SIGTERM

    def _conclude(self, module: Transcription) -> None:
        path = self.run.checkpoint
        self.keeper.save(self.trainer)
        if module.validated_at != module.batches_done:  # the limit fell within an epoch
            self.trainer.validate(module, verbose=False)
            if self.leads:
                write_tensors(path, read_tensors(path) | module.achievements())


def _report_thread_error(error: threading.ExceptHookArgs) -> None:
    """TensorBoard's writer hands its error to the main thread, and would print a traceback as well."""
    if not type(error.thread).__module__.startswith("tensorboard."):
        threading.__excepthook__(error)


def _can_replay(trainer: lightning.Trainer) -> bool:
    """Whether a step is the same kernels every time, with nothing for Lightning to do between them."""
    alone = trainer.strategy.root_device.type == "cuda" and isinstance(trainer.strategy, SingleDeviceStrategy)
    plain = trainer.accumulate_grad_batches == 1 and not trainer.gradient_clip_val
    return alone and plain and trainer.precision in ("bf16-mixed", "32-true")


def _duration(limit: Any) -> timedelta | None:
    """A number is refused: YAML makes the same one, 216000, of 1:00:00:00 and of 60:00:00."""
    if limit is None:
        return None
    with suppress(TypeError, OverflowError):
        if isinstance(limit, dict):
            return timedelta(**limit)
        if re.fullmatch(r"\d+:\d+:\d+:\d+", str(limit)):
            days, hours, minutes, seconds = map(int, limit.split(":"))
            return timedelta(days=days, hours=hours, minutes=minutes, seconds=seconds)
    raise AmtError(
        f"trainer.max_time must be days:hours:minutes:seconds, such as 0:0:30:0 (in quotes in a YAML file), not {limit}"
    )


def _trainer_settings(config: dict[str, Any]) -> dict[str, Any]:
    settings = dict(config["trainer"])
    if all(settings[key] in (None, -1) for key in LIMITS):
        settings |= config["data"]["default_limit"]
    settings["max_time"] = _duration(settings["max_time"])
    settings |= {key: -1 for key in ("max_steps", "max_epochs") if settings[key] is None}
    settings["precision"] = settings["precision"] or hardware.precision_for(settings["accelerator"])
    # Torch's real batch norm synchronises on GPUs only; the complex one does anywhere.
    settings["sync_batchnorm"] &= settings["accelerator"] != "cpu" and torch.cuda.is_available()
    return settings
