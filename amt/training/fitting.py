"""Gradient training: setting up Lightning's trainer and running it."""

import logging
import re
import signal
import sys
import warnings
from typing import Any

import lightning
import torch
from lightning.pytorch.callbacks import EarlyStopping, Timer, TQDMProgressBar
from lightning.pytorch.loggers import TensorBoardLogger
from lightning.pytorch.plugins.environments import SLURMEnvironment
from lightning.pytorch.strategies import SingleDeviceStrategy
from lightning.pytorch.utilities.exceptions import MisconfigurationException, SIGTERMException

from amt import registry
from amt.complex import ComplexBatchNorm
from amt.data.batches import Batches
from amt.errors import AmtError
from amt.model_file import read_tensors, write_tensors
from amt.models.base import Model
from amt.training import hardware
from amt.training.checkpoints import AtomicIO, KeepLast
from amt.training.losses import Loss
from amt.training.module import Recipe, Transcription
from amt.training.optimizers import Optimizer
from amt.training.run_folder import LIMITS, RunFolder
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
)


class _ProgressBar(TQDMProgressBar):
    def on_train_start(self, *arguments: Any) -> None:
        super().on_train_start(*arguments)
        self.on_train_epoch_start(*arguments)  # which Lightning leaves out when it resumes within an epoch


class Fitting:
    """Checks its settings when it is made, before any slow work."""

    def __init__(self, config: dict[str, Any], run: RunFolder) -> None:
        for name in ("lightning.pytorch", "lightning.fabric"):
            logging.getLogger(name).setLevel(logging.WARNING)
        warnings.filterwarnings("ignore", f"(?s).*({'|'.join(_ADVICE)})")
        self.config, self.run = config, run
        settings = _trainer_settings(config)
        self.timer = Timer(settings.pop("max_time"), verbose=False)
        self.keeper = KeepLast(run.checkpoint, config["checkpoint_interval_s"])
        callbacks: list[lightning.Callback] = [self.timer, self.keeper]
        if settings["enable_progress_bar"]:
            callbacks.append(_ProgressBar(refresh_rate=1 if sys.stdout.isatty() else 100))
        if config["patience"] is not None:
            callbacks.append(
                EarlyStopping("valid/score", 0, config["patience"], mode="max", check_on_train_epoch_end=False)
            )
        # Slurm's requeueing would write checkpoints of its own; here SIGTERM saves, and the same command resumes.
        plugins = [AtomicIO(), *([SLURMEnvironment(auto_requeue=False)] if SLURMEnvironment.detect() else [])]
        settings = {"logger": TensorBoardLogger(run.path, "tensorboard", "", default_hp_metric=False)} | settings
        settings |= {"default_root_dir": run.path, "callbacks": callbacks, "plugins": plugins}
        settings |= {"use_distributed_sampler": False, "inference_mode": False}
        try:
            self.trainer: lightning.Trainer = registry.call(lightning.Trainer, "trainer", **settings)
        except (MisconfigurationException, ValueError, TypeError) as error:
            raise AmtError(f"trainer: {str(error).splitlines()[0]}") from error
        self.device, self.leads = self.trainer.strategy.root_device, self.trainer.is_global_zero
        workers = hardware.workers_for(self.device, self.trainer.num_devices)
        self.recipe = Recipe(
            config["frontend"],
            config["model"],
            registry.call(Loss, "loss", **config["loss"]),
            registry.call(Optimizer, "optimizer", **config["optimizer"]),
            config["data"]["epoch_steps"],
            settings["log_every_n_steps"],
            workers if config["workers"] is None else config["workers"],
            config["compile"],
            config["cuda_graph"] and not settings["detect_anomaly"] and _can_replay(self.trainer),
        )

    def fit(self, model: Model, batches: Batches, validation: Validation) -> None:
        """Train or resume, and leave the best weights in the run's checkpoint."""
        trainer, path = self.trainer, self.run.checkpoint
        module = Transcription(model, self.recipe, batches, validation, self.timer)
        for layer in model.modules():
            if isinstance(layer, ComplexBatchNorm):
                layer.synchronise = self.config["trainer"]["sync_batchnorm"]
        if self.config["compile"]:
            model.network.compile(dynamic=False)
        if path.exists():
            trainer.print(f"Resuming from {path} at step {read_tensors(path)['global_step']}", flush=True)
        torch.set_flush_denormal(True)  # they arise in decaying states, and a CPU handles them very slowly
        try:
            trainer.fit(module, ckpt_path=path if path.exists() else None)
        except SIGTERMException:  # which would exit with status 0
            trainer.print(f"Stopped at step {trainer.global_step}; run_dir={self.run.path} resumes it")
            sys.exit(128 + signal.SIGTERM)
        except MisconfigurationException as error:
            raise AmtError(f"trainer: {str(error).splitlines()[0]}") from error
        finally:
            torch.set_flush_denormal(False)
        self.keeper.save(trainer)
        if module.validated_at != module.batches_done:  # the limit fell within an epoch
            trainer.validate(module, verbose=False)
            if self.leads:
                write_tensors(path, read_tensors(path) | module.achievements())


def _can_replay(trainer: lightning.Trainer) -> bool:
    """Whether a step is the same kernels every time, with nothing for Lightning to do between them."""
    alone = trainer.strategy.root_device.type == "cuda" and isinstance(trainer.strategy, SingleDeviceStrategy)
    plain = trainer.accumulate_grad_batches == 1 and not trainer.gradient_clip_val
    return alone and plain and trainer.precision in ("bf16-mixed", "32-true")


def _trainer_settings(config: dict[str, Any]) -> dict[str, Any]:
    settings = dict(config["trainer"])
    if all(settings[key] in (None, -1) for key in LIMITS):
        settings |= config["data"]["default_limit"]
    limit = settings["max_time"]
    if not isinstance(limit, dict | None) and not re.fullmatch(r"\d+:\d+:\d+:\d+", str(limit)):
        raise AmtError(f"trainer.max_time must be days:hours:minutes:seconds, such as 00:00:30:00, not {limit}")
    settings |= {key: -1 for key in ("max_steps", "max_epochs") if settings[key] is None}
    settings["precision"] = settings["precision"] or hardware.precision_for(settings["accelerator"])
    # Torch's real batch norm synchronises on GPUs only; the complex one does anywhere.
    settings["sync_batchnorm"] &= settings["accelerator"] != "cpu" and torch.cuda.is_available()
    return settings
