"""Stopping on a signal without losing a step.

A signal is only noted. Training goes on to the next whole optimiser step, and through a validation that is due, so
that the resumed run takes the course of an unbroken one. Then all ranks save and stop together.
"""

import atexit
import multiprocessing
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import FrameType
from typing import Any

import lightning
from lightning.pytorch.callbacks import EarlyStopping
from lightning.pytorch.utilities.exceptions import SIGTERMException

from amt.training.checkpoints import KeepLast, is_whole_step

# Ctrl-C, Slurm's cancelling, and submitit's warning of a time limit (which Windows lacks).
_SIGNALS = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGUSR2")]

WORKER_START = "fork" if sys.platform == "linux" else "spawn"
"""How loader workers are started. Python's default on Linux, a fork server, would die of the job's SIGTERM."""


def ignore_signals(worker: int) -> None:
    """For loader workers. Terminals and Slurm signal them too, but the last step still needs their batches."""
    for number in _SIGNALS:
        signal.signal(number, signal.SIG_IGN)


class StopOnSignal(lightning.Callback):
    def __init__(self, keeper: KeepLast) -> None:
        self.keeper = keeper
        self.received: list[int] = []
        self._leads = False

    @contextmanager
    def listening(self, trainer: lightning.Trainer) -> Iterator[None]:
        """Note signals within the block, and leave it early, with the run saved, if one comes during training."""
        # Lightning's own handler ends the run within an accumulation, and broadcasts amid other collectives.
        trainer._signal_connector.register_signal_handlers = lambda: None  # type: ignore[method-assign]
        self._leads = trainer.is_global_zero
        handlers = {number: signal.signal(number, self._note) for number in _SIGNALS}
        try:
            yield
        except SIGTERMException:
            self.received.append(signal.SIGTERM)  # in case only another rank was signalled
        except Exception:
            if launcher := trainer.strategy.launcher:  # the ranks that this one started would wait for it, or crash
                atexit.register(launcher.kill, getattr(signal, "SIGKILL", signal.SIGTERM))
            raise
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)

    def on_train_batch_end(
        self, trainer: lightning.Trainer, module: lightning.LightningModule, outputs: Any, batch: Any, index: int
    ) -> None:
        if is_whole_step(trainer, index) and self._any_rank_signalled(trainer):
            trainer._signal_connector.received_sigterm = True  # Lightning validates if that is due, and then raises

    def on_train_epoch_end(self, trainer: lightning.Trainer, module: lightning.LightningModule) -> None:
        if self._any_rank_signalled(trainer):
            raise SIGTERMException  # Lightning raises later, in a state from which it resumes with an empty epoch

    def on_exception(self, trainer: lightning.Trainer, module: lightning.LightningModule, error: BaseException) -> None:
        if isinstance(error, SIGTERMException):
            self.keeper.save(trainer)

    def _any_rank_signalled(self, trainer: lightning.Trainer) -> bool:
        return trainer.strategy.reduce_boolean_decision(bool(self.received), all=False)

    def _note(self, number: int, frame: FrameType | None) -> None:
        if number == signal.SIGINT and number in self.received:
            self._say("amt: interrupted; the run resumes from its last checkpoint")
            for worker in multiprocessing.active_children():
                worker.kill()
            os._exit(128 + number)  # an exception would wait for the loader and for the other ranks
        self.received.append(number)
        if number == signal.SIGINT:
            self._say("Saving after this step. Ctrl-C again stops at once.")

    def _say(self, line: str) -> None:
        """Unbuffered, as the signal may have come within a `print`. It may also have ended a `tee` that reads this."""
        if self._leads:
            with suppress(OSError):
                os.write(2, f"\n{line}\n".encode())


class Patience(EarlyStopping):
    """Early stopping that still holds when a run is resumed after its patience ran out."""

    def __init__(self, validations: int) -> None:
        super().__init__("valid/score", 0, validations, mode="max", check_on_train_epoch_end=False)

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        super().load_state_dict(state_dict | {"patience": self.patience})  # which the user may have raised

    def on_fit_start(self, trainer: lightning.Trainer, module: lightning.LightningModule) -> None:
        trainer.should_stop |= self.wait_count >= max(self.patience, 1)
