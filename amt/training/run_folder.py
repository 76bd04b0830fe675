"""A run's folder, and what may change when it is used again."""

import hashlib
import json
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import yaml

import amt
from amt.atomic import write_text
from amt.data.sources import RUN_KEYS, Source
from amt.errors import AmtError

LIMITS = ("max_steps", "max_epochs", "max_time")

# How a run is carried out, not what it learns. The pieces are compared in place of their root, which may move.
_FREE = (
    "run_dir",
    "trainer",
    "workers",
    "compile",
    "cuda_graph",
    "patience",
    "checkpoint_interval_s",
    "validation_s",
    "save_scores",
    "sweep",
    "launcher",
)
_FREE_IN_DATA = ("root", "samples", "download", "url", *RUN_KEYS)


class RunFolder:
    def __init__(self, config: dict[str, Any], sources: Sequence[Source]) -> None:
        self.path = Path(config["run_dir"]).expanduser()
        self.checkpoint, self.metrics, self.model = (
            self.path / "checkpoints/last.ckpt",
            self.path / "metrics.json",
            self.path / "model.pt",
        )
        self._config, self._about = self.path / "config.yaml", self.path / "version.json"
        self.config = config
        self.learned: frozenset[str] | None = None
        pieces = [(piece.name, piece.split) for source in sources for piece in source.pieces]
        self.pieces = hashlib.sha256(json.dumps(pieces).encode()).hexdigest()

    def check(self) -> None:
        """Refuse a folder that holds another run."""
        if not self.checkpoint.exists():
            if self.model.exists() or self.metrics.exists():
                raise AmtError(f"{self.path}: holds results but no checkpoint to resume from; choose another run_dir")
            return
        try:
            before, now = dict(_settings(self._stored())), dict(_settings(self.config))
            pieces = json.loads(self._about.read_text())["pieces"]
        except (OSError, ValueError, KeyError, AttributeError, yaml.YAMLError) as error:
            raise AmtError(
                f"{self.path}: its config.yaml or version.json is missing or damaged; start from it with init_from="
            ) from error
        for key in sorted(before.keys() & now.keys(), key=lambda key: not key.endswith(".name")):
            if before[key] != now[key]:
                raise AmtError(
                    f"{self.path}: holds a run with {key}={before[key]}, not {now[key]}; choose another run_dir"
                )
        if pieces != self.pieces:
            raise AmtError(f"{self.path}: holds a run on another data set; choose another run_dir")

    def finished(self) -> bool:
        """Whether the run has ended under the limits now asked for."""
        return self.metrics.exists() and all(
            self._stored()["trainer"].get(key) == self.config["trainer"].get(key) for key in LIMITS
        )

    def begin(self) -> None:
        if self.metrics.exists():  # it marks a run as finished
            self.metrics.replace(self.path / "metrics.previous.json")
        write_text(self._config, yaml.safe_dump(self.config, sort_keys=False, allow_unicode=True))
        about = {
            "amt": amt.__version__,
            "commit": _commit(),
            **{name: version(name) for name in ("torch", "lightning")},
        }
        write_text(self._about, json.dumps(about | {"pieces": self.pieces}, indent=2) + "\n")

    def _stored(self) -> dict[str, Any]:
        return yaml.safe_load(self._config.read_text(encoding="utf-8"))


def _settings(config: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in config.items():
        if key in (_FREE_IN_DATA if prefix.startswith(("data.", "mix.")) else () if prefix else _FREE):
            continue
        if isinstance(value, dict):
            yield from _settings(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _commit() -> str | None:
    checkout = Path(amt.__file__).parent.parent
    if not (checkout / ".git").exists():
        return None
    try:
        return (
            subprocess.run(
                ["git", "describe", "--always", "--dirty"], cwd=checkout, capture_output=True, text=True
            ).stdout.strip()
            or None
        )
    except OSError:
        return None
