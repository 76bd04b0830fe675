"""Names for frontends, networks and data sets.

Configs and model files hold these names and plain arguments, never code to import. Other packages add names
through the entry point groups `amt.frontends`, `amt.models` and `amt.data`. In a checkout, a module such as
`amt/models/mine.py` that defines `Mine` (or `mine`) is found under the name `mine`.
"""

import importlib
import inspect
import pkgutil
from collections.abc import Callable, Mapping
from importlib.metadata import entry_points
from typing import Any

from amt.errors import AmtError

_KEYS = {"frontends": "frontend", "models": "model", "data": "data"}


def lookup(kind: str, name: str) -> Callable[..., Any]:
    modules = [module.name for module in pkgutil.iter_modules(importlib.import_module(f"amt.{kind}").__path__)]
    if name in modules:
        module = importlib.import_module(f"amt.{kind}.{name}")
        for attribute, value in vars(module).items():
            if (
                attribute.lower().replace("_", "") == name.replace("_", "")
                and getattr(value, "__module__", "") == module.__name__
            ):
                return value
    for entry in entry_points(group=f"amt.{kind}", name=name):
        return entry.load()
    raise AmtError(f"there is no {_KEYS[kind]} named {name!r}; if another package provides it, install that")


def build(kind: str, config: Mapping[str, Any], *arguments: Any) -> Any:
    """Call what `config["name"]` names, with the other keys as its arguments."""
    settings = dict(config)
    return call(lookup(kind, str(settings.pop("name", None))), _KEYS[kind], *arguments, **settings)


def call(function: Callable[..., Any], key: str, /, *arguments: Any, **settings: Any) -> Any:
    """Call with the settings under a config key, refusing those that the function does not take."""
    try:
        inspect.signature(function).bind(*arguments, **settings)
    except TypeError as error:
        raise AmtError(f"{key}: {error}") from error
    return function(*arguments, **settings)
