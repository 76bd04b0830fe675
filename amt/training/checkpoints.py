"""Keeping `last.ckpt` current."""

import time
from pathlib import Path
from typing import Any

import lightning
from lightning.pytorch.plugins.io import TorchCheckpointIO

from amt.errors import AmtError
from amt.runtime.tensor_files import is_loadable, read_tensors, write_tensors


class AtomicIO(TorchCheckpointIO):
    """Checkpoints appear whole or not at all, and never run code when loaded."""

    def save_checkpoint(self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None) -> None:
        # These may be anyone's. Stored, an object among them would make the whole checkpoint unloadable.
        for owner, state in [*checkpoint.get("callbacks", {}).items(), ("scheduler", checkpoint.get("lr_schedulers"))]:
            if not is_loadable(state):
                raise AmtError(f"{owner}: its state_dict must hold only tensors and plain values")
        write_tensors(Path(path), checkpoint)

    def load_checkpoint(self, path: Any, *_: Any, **__: Any) -> dict[str, Any]:
        return read_tensors(Path(path))


def is_whole_step(trainer: lightning.Trainer, index: int) -> bool:
    """Whether to allow saving after this batch.

    Half-accumulated gradients are not stored, and an epoch's last batch is saved with its epoch.
    """
    return (index + 1) % trainer.accumulate_grad_batches == 0 and not trainer.is_last_batch


class KeepLast(lightning.pytorch.callbacks.Checkpoint):
    """Saves at the start, after every epoch, and every `interval_s`."""

    def __init__(self, path: Path, interval_s: float) -> None:
        self.path = path
        self.interval_s = interval_s
        self._saved_at = time.monotonic()

    def save(self, trainer: lightning.Trainer) -> None:
        trainer.save_checkpoint(self.path)
        self._saved_at = time.monotonic()

    def on_train_start(self, trainer: lightning.Trainer, module: lightning.LightningModule) -> None:
        if trainer.is_global_zero:
            for scratch in self.path.parent.glob(".*.part"):  # of a process that was killed while it saved
                scratch.unlink()
        if not trainer.global_step:
            self.save(trainer)

    def on_train_batch_end(
        self, trainer: lightning.Trainer, module: lightning.LightningModule, outputs: Any, batch: Any, index: int
    ) -> None:
        due = time.monotonic() - self._saved_at >= self.interval_s
        if is_whole_step(trainer, index) and trainer.strategy.reduce_boolean_decision(due, all=False):
            self.save(trainer)

    def on_train_epoch_end(self, trainer: lightning.Trainer, module: lightning.LightningModule) -> None:
        self.save(trainer)
