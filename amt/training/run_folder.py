"""A run's folder: its files, and the checks that keep it to one run."""

import json
import subprocess
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import yaml

import amt
from amt.data.pieces import Piece
from amt.errors import AmtError
from amt.evaluation.tables import write_csv
from amt.files.atomic import require_absent, write_text
from amt.files.folders import user_path
from amt.runtime import migrations
from amt.runtime.model_file import ModelFile
from amt.runtime.tensor_files import read_tensors
from amt.training.resuming import LIMITS, changes, continued, is_asked_for, is_free


class RunFolder:
    """Refuses a folder that holds another run or someone's files.

    `asked` is the whole config as plain containers, and `given` are the keys that the command line set in it.
    `config` is what the run goes by. For a run that another release began that is its stored config, since the
    defaults may have changed.
    """

    def __init__(self, asked: dict[str, Any], given: Collection[str] = (), force: bool = False) -> None:
        self.path = user_path(asked["run_dir"])
        self.checkpoint = self.path / "checkpoints/last.ckpt"
        self.metrics = self.path / "metrics.json"
        self.model = self.path / "model.pt"
        self.predictions = self.path / "predictions"
        self.predictions_before = self.path / "predictions_before"
        self.start: ModelFile | None = None
        """The model that a new run begins from, if any."""
        self._config_file = self.path / "config.yaml"
        self._about_file = self.path / "version.json"
        self._splits_file = self.path / "splits.csv"
        self._asked = asked
        self._given = given
        self._force = force
        self._identity: Mapping[str, str] = {}
        self._check_settings()
        self.config = continued(self._stored_config(), asked) if self.checkpoint.exists() else asked

    def check_data(self, identity: Mapping[str, str]) -> None:
        """Refuse to go on with other data, even under the same names."""
        self._identity = identity
        about = self._about() if self.checkpoint.exists() else {}
        for kind, digest in identity.items():
            if about.get(kind, digest) != digest:
                raise AmtError(f"{self.path}: holds a run on other {kind}; choose another run_dir")

    def finished(self) -> bool:
        """Whether the run has ended under the limits now asked for."""
        if not (self.checkpoint.exists() and self.metrics.exists()):
            return False
        return changes(self._stored_config(), self.config).keys().isdisjoint(LIMITS)

    def begin(self, splits: Mapping[str, Sequence[Piece]]) -> None:
        """Record the config, the pieces and, if the run resumes, what has changed. The caller holds the folder."""
        self._check_settings()  # again, since another run may have come and gone meanwhile
        self.check_data(self._identity)
        about = _versions()
        if self.checkpoint.exists():
            step = read_tensors(self.checkpoint)["global_step"]
            resumed = {"step": step, **_versions(), "changes": changes(self._stored_config(), self.config)}
            about = self._about()
            about["resumed"] = [*about.get("resumed", []), resumed]
        about |= {"format_version": migrations.FORMAT_VERSION, **self._identity}
        if self.metrics.exists():
            self.metrics.replace(self.path / "metrics.previous.json")
        write_text(self._about_file, json.dumps(about, indent=2) + "\n")
        write_text(self._config_file, yaml.safe_dump(self.config, sort_keys=False, allow_unicode=True))
        rows = [{"piece": one.name, "split": split, "group": one.group} for split in splits for one in splits[split]]
        if rows:
            write_csv(self._splits_file, rows)

    def _check_settings(self) -> None:
        whole_path = str(self.path.absolute())
        if whole_path.encode(errors="ignore").decode() != whole_path:
            raise AmtError(f"{whole_path}: is not UTF-8, which TensorBoard needs; choose another run_dir")
        if self.checkpoint.exists():
            is_older = self._about().get("amt") != amt.__version__
            for key, (before, now) in changes(self._stored_config(), self._asked).items():
                if not is_free(key) and (not is_older or is_asked_for(key, self._given)):
                    raise AmtError(f"{self.path}: holds a run with {key}={before}, not {now}; choose another run_dir")
        elif not self._force:
            records = [] if self._about() else [self._about_file, self._config_file, self._splits_file]
            require_absent([*records, self.metrics, self.model, self.predictions, self.predictions_before])

    def _about(self) -> dict[str, Any]:
        """The contents of `version.json`, if it is a run's."""
        with suppress(FileNotFoundError, ValueError):
            about = json.loads(self._about_file.read_bytes())
            if isinstance(about, dict) and {"amt", "lightning"} <= about.keys():
                return about
        return {}

    def _stored_config(self) -> dict[str, Any]:
        with suppress(FileNotFoundError, yaml.YAMLError):
            config = yaml.safe_load(self._config_file.read_bytes())
            if isinstance(config, dict) and "optimizer" in config and self._about():
                return migrations.run_config(config)
        raise AmtError(
            f"{self.path}: its config.yaml or version.json is missing or damaged; "
            "start from its checkpoint with init_from=, in another run_dir"
        )


def _versions() -> dict[str, Any]:
    return {"amt": amt.__version__, "commit": _commit(), "torch": version("torch"), "lightning": version("lightning")}


def _commit() -> str | None:
    checkout = Path(amt.__file__).parent.parent
    if not (checkout / ".git").exists():
        return None
    try:
        git = subprocess.run(["git", "describe", "--always", "--dirty"], cwd=checkout, capture_output=True, text=True)
    except OSError:
        return None
    return git.stdout.strip() or None
