"""The one step by which whatever an earlier release stored becomes what this one would have stored.

No other module knows of older formats. In format 1, of 0.1.0 to 0.2.1:

- a model file called its network `model`, did not name its task or its decoders, and held no fingerprints;
- a run's config held the learning rate's schedule among the optimiser's keys;
- Muon left complex weights to AdamW.
"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from amt.errors import AmtError

if TYPE_CHECKING:
    import torch

FORMAT_VERSION = 2


def model_contents(path: Path, stored: Any) -> dict[str, Any]:
    """Of a `.pt` file, or the metadata of an `.onnx` file."""
    version = stored.get("format_version") if isinstance(stored, dict) else None
    if not isinstance(version, int):
        raise AmtError(f"{path}: is not an amt model file")
    if version > FORMAT_VERSION:
        raise AmtError(f"{path}: has format version {version}, and this amt reads up to {FORMAT_VERSION}; upgrade amt")
    if version == FORMAT_VERSION:
        return stored
    contents = {"network" if key == "model" else key: value for key, value in stored.items()}
    contents |= {"task": "notes", "learned": None, "other_heads": {}, "decoded_heads": []}
    if decoding := stored.get("decoding"):
        contents["decoding"] = {
            output: {"name": "threshold" if "threshold" in settings else "note_tracking", **settings}
            for output, settings in decoding.items()
        }
    return contents


def run_config(stored: dict[str, Any]) -> dict[str, Any]:
    """Keys that are newer than the run stay absent: their defaults in code are what it was trained with."""
    if "task" in stored:
        return stored
    optimizer = dict(stored["optimizer"])
    schedule = {key: optimizer.pop(key) for key in ("warmup", "cooldown", "epochs") if key in optimizer}
    return {**stored, "task": "notes", "optimizer": optimizer, "scheduler": {"shape": "linear", **schedule}}


def update_checkpoint(
    checkpoint: dict[str, Any], weights: Sequence[torch.Tensor], optimizer: torch.optim.Optimizer
) -> None:
    """Fit its state to a new `optimizer` of the model's `weights`. AdamW's mean gradient serves as Muon's momentum."""
    (stored,) = checkpoint["optimizer_states"]
    is_muon = len(stored["param_groups"]) == 2
    if checkpoint["amt"]["format_version"] == FORMAT_VERSION or not is_muon:
        return
    old_order = sorted(weights, key=lambda weight: weight.ndim > 1 and min(len(weight), weight[0].numel()) >= 8)
    states = {id(weight): stored["state"].get(index) for index, weight in enumerate(old_order)}
    adamw_weights, muon_weights = (group["params"] for group in optimizer.param_groups)
    for weight in muon_weights:
        state = states[id(weight)]
        if state and "exp_avg" in state:
            states[id(weight)] = {"step": state["step"], "momentum": state["exp_avg"]}
    new_order = [*adamw_weights, *muon_weights]
    migrated = optimizer.state_dict()
    migrated["state"] = {index: states[id(weight)] for index, weight in enumerate(new_order) if states[id(weight)]}
    checkpoint["optimizer_states"] = [migrated]


class OlderRun(NamedTuple):
    """All that a run of format 1 holds of its data."""

    data: dict[str, Any]
    names_digest: str


def run_beside(model: Path) -> OlderRun | None:
    """The run in whose folder a model file without fingerprints lies."""
    import yaml

    folder = model.parent.parent if model.parent.name == "checkpoints" else model.parent
    try:
        config = yaml.safe_load((folder / "config.yaml").read_bytes())
        return OlderRun(config["data"], json.loads((folder / "version.json").read_bytes())["pieces"])
    except OSError, ValueError, KeyError, TypeError, yaml.YAMLError:
        return None
