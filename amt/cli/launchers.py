"""Where a sweep's trials run. Each is a process of its own, so that one's failure cannot end another.

A launcher's `run` returns None if the trial's process succeeded, and otherwise the cause in one line. Its `stop` asks
the running trials to save, waits for them, and lets no more start.
"""

import os
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from types import FrameType
from typing import Any

import torch

from amt.cli.settings import LauncherSettings
from amt.errors import AmtError
from amt.training.settings import TrainerSettings

_SLURM_JOBS = 64
_KILL_WAIT_S = 60  # Slurm's default is 30 s from SIGTERM to SIGKILL
_STOPPED = "the sweep was stopped"


class _Trial:
    """A running `amt train`, whose output is added to `log.txt` in its folder."""

    def __init__(self, arguments: Sequence[str], folder: Path, variables: Mapping[str, str]) -> None:
        command = [sys.executable, "-m", "amt", "train", *arguments]
        environment = {**os.environ, **variables, "PYTHONPATH": os.pathsep.join(sys.path)}
        self._log = folder / "log.txt"
        with open(self._log, "ab") as file:
            self._log_start = file.tell()
            self.process = subprocess.Popen(command, stdout=file, stderr=file, env=environment)

    def wait(self) -> str | None:
        status = self.process.wait()
        if status == 0:
            return None
        if status < 0:
            return f"ended by signal {-status} ({signal.strsignal(-status)})"
        lines = self._log.read_bytes()[self._log_start :].decode(errors="replace").strip().splitlines()
        complaints = [line.removeprefix("amt: ") for line in lines if line.startswith("amt: ")]
        return (complaints or lines or [f"ended with status {status}"])[-1]


class Local:
    """Gives each running trial its own GPUs, or its share of the cores."""

    def __init__(self, trainer: TrainerSettings, parallel: int | None) -> None:
        shares = _gpu_shares(trainer)
        self.parallel = parallel or max(len(shares), 1)
        self._slots: queue.Queue[dict[str, str]] = queue.Queue()
        self._trials: list[_Trial] = []
        self._starting = threading.Lock()
        self._stopped = False
        for slot in range(self.parallel):
            placement = {"CUDA_VISIBLE_DEVICES": ",".join(shares[slot % len(shares)])} if shares else {}
            self._slots.put({"OMP_NUM_THREADS": str(max(torch.get_num_threads() // self.parallel, 1))} | placement)

    def run(self, arguments: Sequence[str], folder: Path) -> str | None:
        slot = self._slots.get()
        try:
            with self._starting:
                if self._stopped:
                    return _STOPPED
                trial = _Trial(arguments, folder, slot)
                self._trials.append(trial)
            return trial.wait()
        finally:
            self._slots.put(slot)

    def stop(self) -> None:
        with self._starting:
            self._stopped = True
        for trial in self._trials:
            trial.process.terminate()
        for trial in self._trials:
            trial.process.wait()


def _gpu_shares(trainer: TrainerSettings) -> list[list[str]]:
    """The GPUs in groups of `trainer.devices`. A list of devices, or all of them, is the user's own placement."""
    each = trainer.devices
    if trainer.accelerator == "cpu" or not isinstance(each, int) or each < 1:
        return []
    count = torch.cuda.device_count()
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    gpus = visible.split(",") if visible else list(map(str, range(count)))
    return [gpus[first : first + each] for first in range(0, count - each + 1, each)]


class _Task:
    """What submitit runs in each task of a job: a trial, which on SIGUSR2 is saved first and then requeued."""

    def __call__(self, arguments: Sequence[str], folder: Path) -> str | None:
        from submitit.core.utils import UncompletedJobError

        trial = _Trial(arguments, folder, {})
        received: set[int] = set()

        def stop_trial(number: int, frame: FrameType | None) -> None:
            received.add(number)
            trial.process.terminate()

        requeue: Any = signal.signal(signal.SIGUSR2, stop_trial)  # submitit's handler, which exits
        signal.signal(signal.SIGTERM, stop_trial)
        signal.signal(signal.SIGINT, stop_trial)
        cause = trial.wait()
        # A preemption begins with SIGTERM. To return now would report a failure for a job that is about to run again.
        deadline = time.monotonic() + _KILL_WAIT_S
        while cause and received == {signal.SIGTERM} and time.monotonic() < deadline:
            time.sleep(0.1)
        if cause and signal.SIGUSR2 in received:
            try:
                requeue(signal.SIGUSR2, None)
            except UncompletedJobError as error:
                return f"{error} Run the sweep again to resume it"
        return cause

    def checkpoint(self, arguments: Sequence[str], folder: Path) -> Any:
        """What submitit requeues: the same command, which resumes."""
        from submitit.helpers import DelayedSubmission

        return DelayedSubmission(self, arguments, folder)


class Slurm:
    def __init__(self, settings: LauncherSettings, parallel: int | None) -> None:
        try:
            import submitit
        except ImportError as error:
            raise AmtError('launcher=slurm needs the "slurm" extra: pip install ".[slurm]"') from error
        self._settings = {key: value for key, value in settings.options.items() if value is not None}
        self._cluster = settings.cluster
        if self._cluster == "slurm" and submitit.AutoExecutor.which() != "slurm":
            raise AmtError("launcher=slurm needs Slurm's commands, such as srun, on the PATH")
        self.parallel = parallel or _SLURM_JOBS
        self._jobs: list[Any] = []
        self._starting = threading.Lock()
        self._stopped = False

    def run(self, arguments: Sequence[str], folder: Path) -> str | None:
        import submitit
        from submitit.core.utils import UncompletedJobError

        executor = submitit.AutoExecutor(folder / "slurm", self._cluster)
        try:
            executor.update_parameters(**self._settings)
            with self._starting:
                if self._stopped:
                    return _STOPPED
                job = executor.submit(_Task(), arguments, folder)
                self._jobs.append(job)
        except (NameError, ValueError, RuntimeError) as error:
            return f"the job was not accepted: {' '.join(str(error).split())}"
        job.wait()
        self._jobs.remove(job)
        if self._stopped:
            return _STOPPED
        try:
            return next(filter(None, job.results()), None)
        except UncompletedJobError:
            return f"job {job.job_id} ended as {job.state} without a result; see {folder / 'slurm'}"

    def stop(self) -> None:
        with self._starting:
            self._stopped = True
        running = [job for job in list(self._jobs) if not job.done()]
        for job in running:
            with suppress(OSError):
                job.cancel(check=False)  # which sends SIGTERM
        while not all(job.done(force_check=True) for job in running):
            time.sleep(2)
