"""Making Lightning's trainer from a run's settings, with the loggers and callbacks that they name."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import lightning
import torch
from lightning.pytorch.callbacks import ProgressBar, TQDMProgressBar
from lightning.pytorch.loggers import Logger
from lightning.pytorch.utilities.exceptions import MisconfigurationException

from amt.errors import AmtError, first_line
from amt.settings import call, instantiate, with_instances
from amt.training import cluster, hardware
from amt.training.checkpoints import AtomicIO
from amt.training.settings import TrainerSettings, TrainSettings
from amt.training.stopping import Patience

_OURS_TO_READ = ("options", "max_time", "overfit_batches")


def new_trainer(
    settings: TrainSettings, given: TrainerSettings, folder: Path, own_callbacks: list[lightning.Callback]
) -> lightning.Trainer:
    """`given` is `settings.trainer` with its limit settled."""
    arguments = _arguments(given)
    callbacks = [*own_callbacks, *_instances(settings.callbacks, lightning.Callback, "callbacks")]
    callbacks += _listed(arguments.pop("callbacks", None), lightning.Callback, "callbacks")
    if given.enable_progress_bar and not any(isinstance(callback, ProgressBar) for callback in callbacks):
        callbacks.append(_ProgressBar(refresh_rate=1 if sys.stdout.isatty() else 100))
    if settings.patience is not None:
        callbacks.append(Patience(settings.patience))
    if arguments.get("logger") in (None, True):
        arguments["logger"] = _instances(settings.logger, Logger, "logger")
    environment = cluster.environment()
    plugins = [AtomicIO(), *_listed(arguments.pop("plugins", None), object, "plugins")]
    fixed = {"default_root_dir": folder, "use_distributed_sampler": False, "inference_mode": False}
    if clashing := fixed.keys() & arguments.keys():
        raise AmtError(f"trainer.{clashing.pop()} cannot be set, since training depends on its value")
    arguments |= fixed | {
        "logger": _listed(arguments["logger"] or None, Logger, "logger") or False,  # type: ignore[type-abstract]
        "callbacks": callbacks,
        "plugins": [*plugins, environment] if environment else plugins,
    }
    try:
        trainer = call(lightning.Trainer, "trainer", **arguments)
    except (MisconfigurationException, ValueError, TypeError) as error:
        raise AmtError(f"trainer: {first_line(error)}") from error
    cluster.check(environment, trainer)
    return trainer


def _arguments(given: TrainerSettings) -> dict[str, Any]:
    arguments = {key: value for key, value in vars(given).items() if key not in _OURS_TO_READ}
    arguments |= {key: with_instances(value, f"trainer.{key}") for key, value in given.options.items()}
    return arguments | {
        "max_steps": -1 if given.max_steps is None else given.max_steps,
        "max_epochs": -1 if given.max_epochs is None else given.max_epochs,
        "precision": given.precision or hardware.precision_for(given.accelerator),
        # Torch's real batch norm synchronises on GPUs only; the complex one does anywhere.
        "sync_batchnorm": given.sync_batchnorm and given.accelerator != "cpu" and torch.cuda.is_available(),
    }


def _instances[T](group: Mapping[str, Any], base: type[T], key: str) -> list[T]:
    """A group holds any number of named configs, of which a null one is left out, or is itself the one config."""
    if "_target_" in group:
        return [instantiate(group, base, key)]
    return [instantiate(config, base, f"{key}.{name}") for name, config in group.items() if config is not None]


def _listed[T](value: Any, base: type[T], key: str) -> list[T]:
    """Lightning's own keys for these take one instance or a list."""
    values = value if isinstance(value, list) else [] if value is None else [value]
    if not all(isinstance(one, base) for one in values):
        raise AmtError(
            f"trainer.{key} takes classes by _target_, not {value!r}; to choose ours by name, use {key}=NAME"
        )
    return values


class _ProgressBar(TQDMProgressBar):
    def on_train_start(self, *arguments: Any) -> None:
        super().on_train_start(*arguments)
        self.on_train_epoch_start(*arguments)  # which Lightning leaves out when it resumes within an epoch

    def on_exception(self, *_: Any) -> None:
        if self._train_progress_bar is not None:
            self.on_train_end()  # so that the last message gets a line of its own
