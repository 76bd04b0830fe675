"""Where a sweep's trials run. Each is a process of its own, so that one's failure cannot end another."""

import os
import queue
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from amt.errors import AmtError

_SLURM_JOBS = 64


class Local:
    """Gives each running trial its own GPUs, or its share of the cores."""

    def __init__(self, config: dict[str, Any]) -> None:
        import torch

        count = torch.cuda.device_count() * (config["trainer"]["accelerator"] != "cpu")
        visible = os.environ.get("CUDA_VISIBLE_DEVICES")
        gpus = (visible.split(",") if visible else list(map(str, range(count))))[:count]
        each = config["trainer"]["devices"]
        # A list of devices, or all of them, is the user's own placement.
        shares = (
            [gpus[i : i + each] for i in range(0, count - each + 1, each)] if isinstance(each, int) and each > 0 else []
        )
        self.parallel: int = config["sweep"]["parallel"] or max(len(shares), 1)
        self._slots: queue.Queue[dict[str, str]] = queue.Queue()
        self._running: list[subprocess.Popen[bytes]] = []
        for slot in range(self.parallel):
            placement = {"CUDA_VISIBLE_DEVICES": ",".join(shares[slot % len(shares)])} if shares else {}
            self._slots.put({"OMP_NUM_THREADS": str(max(torch.get_num_threads() // self.parallel, 1))} | placement)

    def run(self, arguments: Sequence[str], folder: Path) -> str:
        """Train, and return what the trial printed."""
        slot, log = self._slots.get(), folder / "log.txt"
        environment = os.environ | slot | {"PYTHONPATH": os.pathsep.join(sys.path)}
        try:
            with open(log, "ab") as file:
                command = [sys.executable, "-m", "amt", "train", *arguments]
                self._running.append(process := subprocess.Popen(command, stdout=file, stderr=file, env=environment))
                process.wait()
        finally:
            self._slots.put(slot)
        return log.read_text(errors="replace")

    def stop(self) -> None:
        for process in self._running:
            process.terminate()


class Slurm:
    def __init__(self, config: dict[str, Any]) -> None:
        try:
            import submitit
        except ImportError as error:
            raise AmtError('launcher=slurm needs the "slurm" extra: pip install ".[slurm]"') from error
        self._settings = {
            key: value for key, value in config["launcher"].items() if key != "name" and value is not None
        }
        self._cluster = self._settings.pop("cluster", "slurm")
        if self._cluster == "slurm" and submitit.AutoExecutor.which() != "slurm":
            raise AmtError("launcher=slurm needs Slurm's commands, such as srun, on the PATH")
        self.parallel: int = config["sweep"]["parallel"] or _SLURM_JOBS
        self._jobs: list[Any] = []

    def run(self, arguments: Sequence[str], folder: Path) -> str:
        import submitit

        from amt.cli import main

        executor = submitit.AutoExecutor(folder / "slurm", self._cluster)
        try:
            executor.update_parameters(**self._settings)
            self._jobs.append(job := executor.submit(main, ["train", *arguments]))
        except (NameError, ValueError, RuntimeError) as error:
            return f"amt: the job was not accepted: {' '.join(str(error).split())}"
        job.wait()
        return job.stderr() or ""

    def stop(self) -> None:
        for job in self._jobs:
            with suppress(OSError):
                job.cancel(check=False)
