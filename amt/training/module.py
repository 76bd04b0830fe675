"""The Lightning module around a plain model."""

from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import lightning
import numpy as np
import torch
from lightning.pytorch.callbacks import Timer
from torch import Tensor, distributed
from torch.utils.data import DataLoader, Sampler

from amt.data.batches import Batch, Batches
from amt.errors import AmtError
from amt.models.base import Model
from amt.runtime.model_file import ModelFile
from amt.training.losses import Loss
from amt.training.optimizers import Optimizer
from amt.training.replay import Replay
from amt.training.stopping import ignore_signals
from amt.training.validation import Validation


@dataclass(frozen=True)
class Recipe:
    frontend: dict[str, Any]
    network: dict[str, Any]
    loss: Loss
    optimizer: Optimizer
    epoch_steps: int
    log_steps: int
    workers: int
    compile: bool
    cuda_graph: bool
    learned: frozenset[str] | None


class _Steps(Sampler[int]):
    """An epoch's step numbers, from wherever training has got to, so that a resumed run draws the same batches."""

    def __init__(self, module: "Transcription") -> None:
        self.module = module

    def __len__(self) -> int:
        return self.module.recipe.epoch_steps

    def __iter__(self) -> Iterator[int]:
        return iter(range(self.module.batches_done, self.module.batches_done + len(self)))


class Transcription(lightning.LightningModule):
    def __init__(self, model: Model, recipe: Recipe, batches: Batches, validation: Validation, timer: Timer) -> None:
        super().__init__()
        self.model, self.recipe, self.batches, self.validation, self.timer = model, recipe, batches, validation, timer
        self.batches_done = 0
        self.validated_at = -1
        self.best_score = -1.0
        self.best_weights: dict[str, Tensor] | None = None
        self.replay: Replay | None = None

    def achievements(self) -> dict[str, Any]:
        """For the checkpoint: the best weights (before any validation, the current ones), and counts."""
        weights = self.best_weights or self._weights()
        best = ModelFile(self.recipe.frontend, self.recipe.network, weights, None, learned=self.recipe.learned)
        progress = {"batches": self.batches_done, "validated_at": self.validated_at, "best_score": self.best_score}
        return {"amt": best.to_dict(), "progress": progress}

    def progress(self) -> float:
        """How much of the nearest limit is used, from 0 to 1."""
        trainer, shares = self.trainer, [0.0]
        if trainer.max_steps > 0:
            shares.append(self.global_step / trainer.max_steps)
        if trainer.max_epochs and trainer.max_epochs > 0:
            shares.append(self.batches_done / (trainer.max_epochs * trainer.num_training_batches))
        if (remaining := self.timer.time_remaining()) is not None:
            elapsed = self.timer.time_elapsed()
            shares.append(
                trainer.strategy.broadcast(elapsed / max(elapsed + remaining, 1e-9))
            )  # one clock for all ranks
        return max(shares)

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return self.recipe.optimizer.build(self.model.parameters(), clipped=bool(self.trainer.gradient_clip_val))

    def train_dataloader(self) -> DataLoader[Batch]:
        self.batches.rank = self.global_rank
        workers, cuda = self.recipe.workers, self.device.type == "cuda"
        # Its own generator keeps the loader from drawing on the one that augmentation uses.
        return DataLoader(
            self.batches,
            None,
            sampler=_Steps(self),
            num_workers=workers,
            worker_init_fn=ignore_signals,
            pin_memory=cuda,
            persistent_workers=workers > 0,
            prefetch_factor=8 if workers else None,  # a batch that has to render a clip takes many steps' time
            generator=torch.Generator(),
        )

    def val_dataloader(self) -> list[int]:
        """One step, which does all of a rank's share."""
        return [0]

    def on_train_start(self) -> None:
        if self.recipe.cuda_graph:
            self.replay = Replay(self.loss_of, self.trainer.optimizers[0], self.device)

    def transfer_batch_to_device(self, batch: Any, device: torch.device, dataloader_idx: int) -> Any:
        """A replayed step copies its batch straight to where the graph reads it."""
        return batch if self.replay else super().transfer_batch_to_device(batch, device, dataloader_idx)

    def on_train_batch_start(self, batch: Batch, batch_idx: int) -> None:
        rate = self.recipe.optimizer.rate(self.progress(), self.current_epoch)
        for group in self.trainer.optimizers[0].param_groups:
            group["lr"] = rate
        seeds = np.random.SeedSequence([self.batches.seed, self.batches_done, self.global_rank])
        # torch.manual_seed prepares every kind of device, which takes a tenth of a step on a GPU.
        (torch.cuda.manual_seed if self.replay else torch.manual_seed)(int(seeds.generate_state(1)[0]))

    def loss_of(self, *batch: Tensor) -> Tensor:
        samples, targets = self.batches.augmented(Batch(*batch))
        return self.recipe.loss(self.model(samples, self.batches.margin_frames), targets)

    def training_step(self, batch: Batch, batch_idx: int) -> Tensor:
        loss = self.replay(batch) if self.replay else self.loss_of(*batch)
        self.batches_done += 1
        if self.batches_done % self.recipe.log_steps == 0:  # reading the loss waits for the device
            self.log_dict({"train/loss": loss.detach(), "train/lr": self.trainer.optimizers[0].param_groups[0]["lr"]})
            self.log("loss", loss.detach(), prog_bar=True, logger=False)
            self.require_finite()
        return loss

    def optimizer_step(self, epoch: int, batch_idx: int, optimizer: Any, optimizer_closure: Any = None) -> None:
        """A replayed step holds the backward pass and the optimiser's step, so this and the next two leave them out."""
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
        self.require_finite()
        if distributed.is_initialized():  # each rank's running statistics have seen one batch of their own
            for tensor in self.model.state_dict().values():
                distributed.broadcast(tensor, 0)
        with torch.compiler.set_stance("force_eager") if self.recipe.compile else nullcontext():  # lengths vary
            scores = self.validation.run(self.model, self.trainer)
        self.validated_at = self.batches_done
        if scores["score"] >= self.best_score:
            self.best_score, self.best_weights = scores["score"], self._weights()
        self.log("valid/score", scores["score"], batch_size=1, prog_bar=True, logger=False)

    def require_finite(self) -> None:
        """A loss that is not finite spoils the weights of every rank at the next step, so they all stop together."""
        if not torch.cat([weight.detach().flatten() for weight in self.model.parameters()]).sum().isfinite():
            raise AmtError(
                f"the loss is no longer finite at step {self.global_step}; the last good weights are kept in "
                "checkpoints/last.ckpt. Lower optimizer.lr, in a new run_dir"
            )

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.require_finite()
        checkpoint.update(self.achievements())

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        progress = checkpoint["progress"]
        self.batches_done, self.validated_at, self.best_score = (
            progress["batches"],
            progress["validated_at"],
            progress["best_score"],
        )
        self.best_weights = checkpoint["amt"]["weights"] if self.validated_at >= 0 else None

    def _weights(self) -> dict[str, Tensor]:
        return {name: tensor.detach().to("cpu", copy=True) for name, tensor in self.model.state_dict().items()}
