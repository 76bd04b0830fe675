"""What may change when a run is taken up again, and what would make it another run."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

LIMITS = ("trainer.max_steps", "trainer.max_epochs", "trainer.max_time")

# How a run is carried out, not what it learns. The pieces are compared in place of their root, which may move.
_FREE = (
    "run_dir",
    "trainer",
    "logger",
    "callbacks",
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
_FREE_IN_DATA = (
    "root",
    "labels",
    "manifest",
    "samples",
    "download",
    "url",
    "cache_dir",
    "default_limit",
    "epoch_steps",
)


def is_free(key: str) -> bool:
    """Whether a dotted key may change within a run."""
    first, *rest = key.split(".")
    return first in _FREE or (first in ("data", "mix") and any(part in _FREE_IN_DATA for part in rest))


def changes(before: Mapping[str, Any], now: Mapping[str, Any]) -> dict[str, tuple[Any, Any]]:
    """The dotted keys that differ, with both values, names first. A key that is absent counts as null."""
    old = dict(_leaves(before))
    new = dict(_leaves(now))
    keys = sorted(old | new, key=lambda key: not key.endswith(".name"))
    return {key: (old.get(key), new.get(key)) for key in keys if old.get(key) != new.get(key)}


def is_asked_for(key: str, given: Collection[str]) -> bool:
    """Whether the command line, whose keys are `given`, sets a key rather than leaving it to the defaults."""
    exact = [one for one in given if one not in ("model", "data")]  # those two choose whole files of defaults
    return key.endswith(".name") or any(f"{key}.".startswith(f"{one}.") for one in exact)


def continued(stored: Mapping[str, Any], now: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """The stored config, carried out as is now asked."""
    merged = dict(stored)
    for key, value in now.items():
        if is_free(prefix + key):
            merged[key] = value
        elif isinstance(value, dict) and isinstance(stored.get(key), dict):
            merged[key] = continued(stored[key], value, f"{prefix}{key}.")
    return merged


def _leaves(config: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in config.items():
        if isinstance(value, dict):
            yield from _leaves(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
