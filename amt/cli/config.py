"""Composing a config from `conf/` and `key=value` overrides, with Hydra."""

import argparse
import difflib
import os
import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from secrets import token_hex
from typing import Any

from amt.cli.arguments import Parser
from amt.errors import AmtError

_PACKAGE = Path(__file__).parent.parent
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"

# Hydra's grammar takes commas, equals signs, brackets and accents for syntax, and 007 for a number.
_PATH_KEY = re.compile(r"\+*(run_dir|checkpoint|estimates|init_from|.*\.root|.*\.samples|.*\.cache_dir)")
_LISTS_OF_PATHS = ("checkpoint", "estimates")
_LEAST = dict.fromkeys(("batch.excerpts", "batch.frames", "data.epoch_steps", "trainer.log_every_n_steps"), 1)
_LEAST |= {"patience": 1, "sweep.parallel": 1, "sweep.trials": 1, "seed": 0, "data.seed": 0, "workers": 0}


def parser_for(command: str, *examples: str, groups: Sequence[str]) -> Parser:
    listing = "".join(f"\n  {group}= {' '.join(choices(group))}" for group in groups)
    parser = Parser(command, *examples, usage="[options] [KEY=VALUE ...]", more=f"\n{listing}")
    parser.add_argument(
        "overrides", nargs="*", metavar="KEY=VALUE", help="a choice from above, or any key that --cfg shows"
    )
    parser.add_argument("-c", "--cfg", nargs="?", const="job", choices=["job"], help="print the config and stop")
    parser.add_argument(
        "--resolve", action="store_true", help=argparse.SUPPRESS
    )  # Hydra's flag; configs are always resolved
    parser.add_argument("--config-dir", metavar="DIR", help="a folder of more configs, laid out like conf/")
    return parser


def choices(group: str, config_dir: str | None = None) -> list[str]:
    folders = [CONF, Path(config_dir)] if config_dir else [CONF]
    names = {path.stem for folder in folders for path in (folder / group).glob("*.yaml")}
    return sorted(name for name in names if not name.startswith("_"))


def key_of(override: str) -> str:
    """The key that an override sets. `+data@mix.more=maps` sets `mix.more`."""
    return override.lstrip("+~").partition("=")[0].rpartition("@")[2]


def quoted(override: str) -> str:
    """The override with a path's value in quotes, unless it is quoted or a list already."""
    from hydra.core.override_parser.types import Quote, QuotedString

    key, equals, value = override.partition("=")
    bracketed = value.startswith("[") and value.endswith("]")
    is_list = bracketed and key.lstrip("+") in _LISTS_OF_PATHS and not os.path.exists(value)
    if not (equals and _PATH_KEY.fullmatch(key)) or value[:1] in "'\"" or value == "null" or is_list:
        return override
    return f"{key}={QuotedString(value, Quote.single).with_quotes()}"


def compose(name: str, overrides: Sequence[str], config_dir: str | None = None) -> dict[str, Any]:
    """The resolved config, as plain containers."""
    import hydra
    from hydra.errors import HydraException
    from omegaconf import OmegaConf
    from omegaconf.errors import OmegaConfBaseException

    if config_dir and not os.path.isdir(config_dir):
        raise AmtError(f"{config_dir}: --config-dir is not a folder")
    search = [f"hydra.searchpath=['file://{Path(config_dir).absolute().as_posix()}']"] if config_dir else []
    with hydra.initialize_config_dir(str(CONF), version_base="1.3"):

        def resolve(overrides: Sequence[str]) -> Any:
            return OmegaConf.to_container(
                hydra.compose(name, [*search, *map(quoted, overrides)]), resolve=True, throw_on_missing=True
            )

        try:
            config = resolve(overrides)
            defaults = resolve([override for override in overrides if _chooses(override)])
        except (HydraException, OmegaConfBaseException) as error:
            raise AmtError(
                _explain(error, overrides, lambda: resolve([one for one in overrides if _chooses(one)]))
            ) from error
    _check_types(dict(_leaves(config)), dict(_leaves(defaults)))
    return config


def new_run_dir(kind: str) -> str:
    return f"runs/{datetime.now():%Y-%m-%d_%H-%M-%S}_{kind}_{token_hex(2)}"


def show(config: dict[str, Any]) -> None:
    import yaml

    print(yaml.safe_dump(config, sort_keys=False, allow_unicode=True), end="")


def _chooses(override: str) -> bool:
    """Whether the override picks a file from a config group."""
    group = re.split("[=@]", override.lstrip("+~"))[0]
    return bool(group) and os.path.isdir(CONF / group)


def _leaves(config: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in config.items():
        yield prefix + key, value
        if isinstance(value, dict):
            yield from _leaves(value, f"{prefix}{key}.")


def _explain(error: Exception, overrides: Sequence[str], defaults: Any) -> str:
    message = str(error)
    if match := re.search(r"Could not find '(\w+)/(.*)'", message):
        return f"there is no {match[1]} named {match[2]!r}; choose from {', '.join(choices(match[1]))}"
    if match := re.search(r"Could not override '([^']*)'", message):
        close = difflib.get_close_matches(match[1], [key for key, _ in _leaves(defaults())], 1, 0.75)
        return f"unknown config key {match[1]}; " + (f"did you mean {close[0]}?" if close else "--cfg shows all keys")
    if match := re.search("Ambiguous value for argument '(.*)'", message):
        return f"{match[1]} has several values; add -m to sweep over them, or write a list as [a,b]"
    if wrong := getattr(error, "override", None) or next((one for one in overrides if "=" not in one), None):
        return f"cannot read {wrong!r}; write KEY=VALUE, with odd characters in quotes"
    return message.splitlines()[0]


def _check_types(config: dict[str, Any], defaults: dict[str, Any]) -> None:
    """Refuse text where the default is a number or a switch, which would otherwise fail deep inside a run."""
    known = {key for key in defaults if "." not in key} | {"mix"}
    for key, value in config.items():
        default: Any = defaults.get(key)
        if "." not in key and key not in known:
            raise AmtError(f"unknown config key {key}; --cfg shows all keys")
        if key in _LEAST and value is not None and not (isinstance(value, int) and value >= _LEAST[key]):
            raise AmtError(f"{key} must be a whole number from {_LEAST[key]} up, not {value}")
        if key == "batch.new_clips" and value is not None and not (isinstance(value, int | float) and value > 0):
            raise AmtError(f"{key} must be a number above 0, not {value}")
        if key in ("trainer.devices", "trainer.val_check_interval") or key.startswith("decoder.") or value is None:
            continue
        if isinstance(default, bool) and not isinstance(value, bool):
            raise AmtError(f"{key} must be true or false, not {value}")
        if type(default) in (int, float) and (not isinstance(value, int | float) or value < 0 <= default):
            raise AmtError(f"{key} must be a number that is not negative, not {value}")
