"""A sweep's trials, each with a folder of its own inside the sweep's."""

import hashlib
import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from amt.cli.config import key_of
from amt.cli.launchers import Local, Slurm
from amt.cli.sweep.space import Setting, Space, as_overrides, repeated_among, value_of
from amt.errors import AmtError
from amt.files.atomic import require_absent, write_text
from amt.training.resuming import is_free

Metrics = dict[str, Any]
"""The contents of a trial's `metrics.json`."""

RESULTS = "results.csv"


class Trials:
    def __init__(self, folder: Path, space: Space, launcher: Local | Slurm, metric: str, force: bool) -> None:
        self.folder = folder
        self.space = space
        self.launcher = launcher
        self.metric = metric
        self.force = force
        self._shared = [override for override in space.fixed if key_of(override) != "run_dir"]

    def check(self) -> None:
        """Refuse a folder that holds another sweep or someone's table. A sweep may be given other values to try."""
        records = list(self.folder.glob("*/overrides.txt"))
        if not records and not self.force:
            require_absent([self.folder / RESULTS])
        for record in records:
            if record.with_name("checkpoints").exists():
                self._check_earlier(record)

    def run(self, setting: Setting) -> Metrics | None:
        """Train, or find the trial done. None if it failed."""
        folder = self.folder / _folder_name(setting)
        metrics = folder / "metrics.json"
        was_finished = metrics.exists()
        overrides = [*self._shared, *as_overrides(setting)]
        if not was_finished:
            write_text(folder / "overrides.txt", "".join(f"{override}\n" for override in overrides))
        options = self.space.configs.arguments
        cause = self.launcher.run(
            [*options, *overrides, "trainer.enable_progress_bar=false", f"run_dir={folder}"], folder
        )
        if cause and was_finished and metrics.exists():  # refused, and not for a fault of this one setting
            raise AmtError(f"{cause}. The sweep's results are left as they were")
        label = " ".join(as_overrides(setting)) or "the trial"
        if cause:
            print(f"{label}: failed, in {folder}: {cause}", flush=True)
            return None
        result = json.loads(metrics.read_text())
        value = result["valid"].get(self.metric)
        print(f"{label}: validation {self.metric}", "is not scored" if value is None else f"{value:.3f}", flush=True)
        return result

    def _check_earlier(self, record: Path) -> None:
        overrides = [line for line in record.read_text(encoding="utf-8").splitlines() if "=" in line]
        setting = dict(override.split("=", 1) for override in overrides)
        swept = {key: setting.get(key, "") for key in self.space.swept}
        repeats = {key: setting[key] for key in repeated_among(setting) if key_of(key) not in _decisive(self._shared)}
        before = _decisive(one for one in overrides if one.partition("=")[0] not in swept | repeats)
        now = _decisive(self._shared)
        if record.parent.name != _folder_name(swept | repeats):
            raise AmtError(f"{self.folder}: holds a sweep over other keys; choose another run_dir")
        for key in sorted(before | now):
            if before.get(key) != now.get(key):
                was = f"with {key}={before[key]}" if key in before else f"without {key}={now[key]}"
                raise AmtError(f"{self.folder}: holds a sweep {was}; choose another run_dir")


def _decisive(overrides: Iterable[str]) -> dict[str, Any]:
    """The values that bear on what is learned."""
    return {key_of(override): value_of(override) for override in overrides if not is_free(key_of(override))}


def _folder_name(setting: Setting) -> str:
    """From the values, so that a sweep that is run again, or widened, finds the trials that are done."""
    text = " ".join(as_overrides(setting))
    readable = re.sub(r"[^A-Za-z0-9.-]+", "_", text)[:80] or "trial"
    return f"{readable}_{hashlib.sha256(text.encode(errors='backslashreplace')).hexdigest()[:6]}"
