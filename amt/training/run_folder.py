"""A run's folder: its files, and the checks that keep it to one run."""

import hashlib
import json
import subprocess
from collections.abc import Collection, Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import yaml

import amt
from amt.data.fingerprints import audio_fingerprint
from amt.data.sources import Source
from amt.errors import AmtError
from amt.evaluation.eligibility import Labels
from amt.files.atomic import require_absent, write_text
from amt.files.folders import user_path
from amt.training.changes import LIMITS, changes, continued, is_asked_for, is_free


class RunFolder:
    """`config` is what the run goes by, and `learned` the fingerprints of what its model has seen."""

    def __init__(self, config: dict[str, Any]) -> None:
        self.config = config
        self.learned: frozenset[str] | None = None
        self.path = user_path(config["run_dir"])
        self.checkpoint = self.path / "checkpoints/last.ckpt"
        self.metrics = self.path / "metrics.json"
        self.model = self.path / "model.pt"
        self.predictions = self.path / "predictions"
        self.predictions_before = self.path / "predictions_before"
        self._config = self.path / "config.yaml"
        self._about = self.path / "version.json"
        self._data: dict[str, str] = {}

    def check_settings(self, given: Collection[str], force: bool) -> None:
        """Refuse a folder that holds another run or someone's files. `given` are the command line's keys.

        A run that another release began goes on under its stored config, since the defaults may have changed.
        """
        if str(self.path.absolute()).encode(errors="ignore").decode() != str(self.path.absolute()):
            raise AmtError(f"{self.path.absolute()}: is not UTF-8, which TensorBoard needs; choose another run_dir")
        if not self.checkpoint.exists():
            ours = [self._about, self._config] if not self._read_about() else []
            if not force:
                require_absent([*ours, self.metrics, self.model, self.predictions, self.predictions_before])
            return
        stored = self._read_config()
        is_older = self._read_about().get("amt") != amt.__version__
        for key, (before, now) in changes(stored, self.config).items():
            if not is_free(key) and (not is_older or is_asked_for(key, given)):
                raise AmtError(f"{self.path}: holds a run with {key}={before}, not {now}; choose another run_dir")
        self.config = continued(stored, self.config)

    def check_data(self, sources: Sequence[Source], labels: Labels) -> None:
        """Refuse to go on with other pieces, or with other audio or labels under the same names."""
        names = [(piece.name, piece.split) for source in sources for piece in source.listed]
        recorded = [piece for source in sources for piece in source.pieces if not piece.generated]
        self._data = {
            "pieces": _digest(names),
            "audio": _digest([audio_fingerprint(piece) for piece in recorded]),
            "labels": _digest([labels(piece).digest() for piece in recorded]),
        }
        about = self._read_about() if self.checkpoint.exists() else {}
        for kind, digest in self._data.items():
            if about.get(kind, digest) != digest:
                raise AmtError(f"{self.path}: holds a run on other {kind}; choose another run_dir")

    def finished(self) -> bool:
        """Whether the run has ended under the limits now asked for."""
        if not (self.checkpoint.exists() and self.metrics.exists()):
            return False
        stored = self._read_config()["trainer"]
        return all(stored.get(key) == self.config["trainer"].get(key) for key in LIMITS)

    def begin(self, step: int) -> None:
        """Record the config, and what has changed in it if the run resumes at `step`."""
        versions = {
            "amt": amt.__version__,
            "commit": _commit(),
            "torch": version("torch"),
            "lightning": version("lightning"),
        }
        about: dict[str, Any] = versions
        if self.checkpoint.exists():
            about = self._read_about()
            resumed = {"step": step, **versions, "changes": changes(self._read_config(), self.config)}
            about["resumed"] = [*about.get("resumed", []), resumed]
        if self.metrics.exists():  # it marks a run as finished
            self.metrics.replace(self.path / "metrics.previous.json")
        write_text(self._about, json.dumps(about | self._data, indent=2) + "\n")
        write_text(self._config, yaml.safe_dump(self.config, sort_keys=False, allow_unicode=True))

    def _read_about(self) -> dict[str, Any]:
        """Nothing, unless `version.json` is a run's."""
        with suppress(FileNotFoundError, ValueError):
            about = json.loads(self._about.read_bytes())
            if isinstance(about, dict) and {"amt", "pieces"} <= about.keys():
                return about
        return {}

    def _read_config(self) -> dict[str, Any]:
        with suppress(FileNotFoundError, yaml.YAMLError):
            config = yaml.safe_load(self._config.read_bytes())
            if isinstance(config, dict) and "trainer" in config and self._read_about():
                return config
        raise AmtError(
            f"{self.path}: its config.yaml or version.json is missing or damaged; "
            "start from its checkpoint with init_from=, in another run_dir"
        )


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


def _commit() -> str | None:
    checkout = Path(amt.__file__).parent.parent
    if not (checkout / ".git").exists():
        return None
    try:
        git = subprocess.run(["git", "describe", "--always", "--dirty"], cwd=checkout, capture_output=True, text=True)
    except OSError:
        return None
    return git.stdout.strip() or None
