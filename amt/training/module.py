"""The Lightning module around a task."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from typing import Any

import lightning
import numpy as np
import torch
from lightning.pytorch.callbacks import Timer
from torch import Tensor, distributed
from torch.utils.data import DataLoader, Sampler

from amt.errors import AmtError
from amt.runtime import migrations
from amt.training.replay import Replay
from amt.training.stopping import WORKER_START, ignore_signals
from amt.training.tasks.base import Task


class TaskModule(lightning.LightningModule):
    """Takes a task's steps, logs them, and keeps the weights that validated best.

    With `replayed`, each step is a CUDA graph that holds the backward pass and the optimiser's step too.
    """

    def __init__(self, task: Task, timer: Timer, workers: int, replayed: bool) -> None:
        super().__init__()
        self.task = task
        self.model = task.model
        self.settings = task.settings
        self.timer = timer
        self.workers = workers
        self.replayed = replayed
        self.replay: Replay | None = None
        self.batches_done = 0
        self.validated_at = -1
        self.best_score = -np.inf
        self.best_weights: dict[str, Tensor] | None = None
        self._term_names: list[str] = []

    def progress(self) -> float:
        """How much of the nearest limit is used, from 0 to 1."""
        trainer = self.trainer
        shares = [0.0]
        if trainer.max_steps > 0:
            shares.append(self.global_step / trainer.max_steps)
        if trainer.max_epochs and trainer.max_epochs > 0:
            shares.append(self.batches_done / (trainer.max_epochs * trainer.num_training_batches))
        if (remaining := self.timer.time_remaining()) is not None:
            elapsed = self.timer.time_elapsed()
            share = elapsed / max(elapsed + remaining, 1e-9)
            shares.append(trainer.strategy.broadcast(share))  # one clock for all ranks
        return max(shares)

    def configure_optimizers(self) -> Any:
        optimizer = self._new_optimizer()
        schedule = self.settings.scheduler
        return (
            {"optimizer": optimizer, "lr_scheduler": schedule.for_lightning(optimizer)}
            if schedule.target
            else optimizer
        )

    def train_dataloader(self) -> DataLoader[Any]:
        return DataLoader(
            self.task.examples(self.global_rank),
            batch_size=None,
            sampler=_Steps(self),
            num_workers=self.workers,
            multiprocessing_context=WORKER_START if self.workers else None,
            worker_init_fn=ignore_signals,
            pin_memory=self.device.type == "cuda",
            persistent_workers=self.workers > 0,
            prefetch_factor=8 if self.workers else None,  # a batch that has to render a clip takes many steps' time
            generator=torch.Generator(),  # or the loader would draw on the one that augmentation uses
        )

    def val_dataloader(self) -> list[int]:
        """One step, which does all of a rank's share."""
        return [0]

    def on_train_start(self) -> None:
        if self.replayed:
            self.replay = Replay(self._loss_terms, self.trainer.optimizers[0], self.device)

    def transfer_batch_to_device(self, batch: Any, device: torch.device, dataloader_idx: int) -> Any:
        """A replayed step copies its batch straight to where the graph reads it."""
        return batch if self.replay else super().transfer_batch_to_device(batch, device, dataloader_idx)

    def on_train_batch_start(self, batch: Sequence[Tensor], batch_idx: int) -> None:
        settings = self.settings
        if not settings.scheduler.target:
            rate = settings.optimizer.lr * settings.scheduler.factor(self.progress(), self.current_epoch)
            for group in self.trainer.optimizers[0].param_groups:
                group["lr"] = rate
        seed = int(np.random.SeedSequence([settings.seed, self.batches_done, self.global_rank]).generate_state(1)[0])
        if self.replay:  # torch.manual_seed prepares every kind of device, which takes a tenth of such a step
            torch.cuda.manual_seed(seed)
        else:
            torch.manual_seed(seed)

    def training_step(self, batch: Sequence[Tensor], batch_idx: int) -> Tensor:
        terms = self.replay(batch) if self.replay else self._loss_terms(*batch)
        loss = terms.sum()
        self.batches_done += 1
        if self.batches_done % self.settings.trainer.log_every_n_steps == 0:  # reading the loss waits for the device
            named = {f"train/loss_{name}": term for name, term in zip(self._term_names, terms.tolist(), strict=True)}
            self.log_dict(named | {"train/lr": self.trainer.optimizers[0].param_groups[0]["lr"]})
            self.log("train/loss", loss.detach(), prog_bar=True)
            self._require_finite()
        return loss

    def optimizer_step(self, epoch: int, batch_idx: int, optimizer: Any, optimizer_closure: Any = None) -> None:
        if self.replay:
            optimizer_closure()
        else:
            optimizer.step(closure=optimizer_closure)

    def optimizer_zero_grad(self, epoch: int, batch_idx: int, optimizer: torch.optim.Optimizer) -> None:
        if not self.replay:
            optimizer.zero_grad()

    def backward(self, loss: Tensor, *arguments: Any, **settings: Any) -> None:
        if not self.replay:
            loss.backward(*arguments, **settings)

    def validation_step(self, batch: int, batch_idx: int) -> None:
        self._require_finite()
        if distributed.is_initialized():  # each rank's running statistics have seen one batch of their own
            for tensor in self.model.state_dict().values():
                distributed.broadcast(tensor, 0)
        with torch.compiler.set_stance("force_eager") if self.settings.compile else nullcontext():  # lengths vary
            figures = self.task.validate(self.trainer)
        self.validated_at = self.batches_done
        if figures["score"] >= self.best_score:
            self.best_score = figures["score"]
            self.best_weights = self._weights()
        for name, value in figures.items():
            self.log(f"valid/{name}", value, batch_size=1, prog_bar=name == "score")

    def own_state(self) -> dict[str, Any]:
        """For the checkpoint: the best weights (before any validation, the current ones), and counts."""
        best = self.task.model_file(self.best_weights or self._weights())
        progress = {"batches": self.batches_done, "validated_at": self.validated_at, "best_score": self.best_score}
        return {"amt": best.to_dict(), "progress": progress}

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self._require_finite()
        checkpoint.update(self.own_state())

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        migrations.update_checkpoint(checkpoint, list(self.model.parameters()), self._new_optimizer())
        self.batches_done = checkpoint["progress"]["batches"]
        self.validated_at = checkpoint["progress"]["validated_at"]
        self.best_score = checkpoint["progress"]["best_score"]
        self.best_weights = checkpoint["amt"]["weights"] if self.validated_at >= 0 else None

    def _new_optimizer(self) -> torch.optim.Optimizer:
        return self.settings.optimizer.build(self.model, clipped=bool(self.settings.trainer.gradient_clip_val))

    def _loss_terms(self, *batch: Tensor) -> Tensor:
        terms = self.task.losses(batch)
        self._term_names = list(terms)
        return torch.stack(list(terms.values()))

    def _require_finite(self) -> None:
        """A loss that is not finite spoils the weights of every rank at the next step, so they all stop together."""
        if not torch.cat([weight.detach().flatten() for weight in self.model.parameters()]).sum().isfinite():
            raise AmtError(
                f"the loss is no longer finite at step {self.global_step}; the last good weights are kept in "
                "checkpoints/last.ckpt. Lower optimizer.lr, in a new run_dir"
            )

    def _weights(self) -> dict[str, Tensor]:
        return {name: tensor.detach().to("cpu", copy=True) for name, tensor in self.model.state_dict().items()}


class _Steps(Sampler[int]):
    """An epoch's step numbers, from wherever training has got to, so that a resumed run draws the same batches."""

    def __init__(self, module: TaskModule) -> None:
        self.module = module

    def __len__(self) -> int:
        return self.module.settings.data.epoch_steps

    def __iter__(self) -> Iterator[int]:
        steps = range(self.module.batches_done, self.module.batches_done + len(self))
        repeated = self.module.settings.trainer.overfit_batches
        return (step % repeated if repeated else step for step in steps)
