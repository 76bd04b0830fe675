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
from amt.errors import AmtError, first_line
from amt.files.folders import user_path
from amt.runtime import own_code

_PACKAGE = Path(__file__).parent.parent
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"

DATA_SETTING_NAMES = {
    name: f"data.{name}" for name in ("root", "labels", "manifest", "pitch_unit", "time_unit", "cache_dir")
}

# Hydra's grammar takes commas, equals signs, brackets and accents for syntax, and 007 for a number.
_PATH_KEY = re.compile(r"\+*(run_dir|checkpoint|estimates|init_from|.*\.(root|labels|manifest|samples|cache_dir))")
_LISTS_OF_PATHS = ("checkpoint", "estimates")


def parser_for(command: str, *examples: str, groups: Sequence[str]) -> Parser:
    listing = "".join(f"\n  {group}= {' '.join(Configs().choices(group))}" for group in groups)
    parser = Parser(command, *examples, usage="[options] [KEY=VALUE ...]", more=f"\n{listing}")
    add = parser.add_argument
    add("overrides", nargs="*", metavar="KEY=VALUE", help="a choice from above, or any key that --cfg shows")
    add("-c", "--cfg", nargs="?", const="job", choices=["job"], help="print the config and stop")
    add("--resolve", action="store_true", help=argparse.SUPPRESS)  # Hydra's flag; configs are always resolved
    add("--config-dir", metavar="DIR", help="a folder of more configs, laid out like conf/")
    parser.add_code()
    return parser


class Configs:
    """The project's configs and the user's. A folder of own code may hold configs too, itself or in its `conf`."""

    def __init__(self, config_dir: str | None = None, code: str | None = None) -> None:
        self.folders: list[Path] = []
        self.arguments: list[str] = []
        """The options that name them to another process."""
        if config_dir:
            if not os.path.isdir(user_path(config_dir)):
                raise AmtError(f"{config_dir}: --config-dir is not a folder")
            self.folders.append(user_path(config_dir))
            self.arguments.append(f"--config-dir={config_dir}")
        if code:
            own_code.add(code)
            self.folders += [folder for folder in (user_path(code), user_path(code) / "conf") if folder.is_dir()]
            self.arguments.append(f"--code={code}")

    def choices(self, group: str) -> list[str]:
        names = {path.stem for folder in (CONF, *self.folders) for path in (folder / group).glob("*.yaml")}
        return sorted(name for name in names if not name.startswith("_"))

    def compose(self, name: str, overrides: Sequence[str], to_run: bool = False) -> dict[str, Any]:
        """The resolved config, as plain containers. `to_run` settles `run_dir`, to which other keys refer."""
        import yaml
        from hydra.errors import HydraException
        from omegaconf.errors import OmegaConfBaseException

        try:
            return self._resolve(name, overrides, to_run)
        except yaml.YAMLError as error:
            raise AmtError(f"a config is not valid YAML: {' '.join(str(error).split())}") from error
        except (HydraException, OmegaConfBaseException) as error:
            raise AmtError(self._explain(error, name, overrides)) from error

    def _resolve(self, name: str, overrides: Sequence[str], to_run: bool = False) -> Any:
        import hydra
        from omegaconf import OmegaConf

        addresses = ",".join(_in_quotes(f"file://{folder.absolute().as_posix()}") for folder in self.folders)
        with hydra.initialize_config_dir(str(CONF), version_base="1.3"):
            config = hydra.compose(name, [f"hydra.searchpath=[{addresses}]", *map(quoted, overrides)])
        if to_run:
            config.run_dir = str(user_path(config.run_dir or new_run_dir(config.model.name)))
        return OmegaConf.to_container(config, resolve=True, throw_on_missing=True)

    def _explain(self, error: Exception, name: str, overrides: Sequence[str]) -> str:
        message = str(error)
        if match := re.search(r"Could not find '(\w+)/(.*)'", message):
            return f"there is no {match[1]} named {match[2]!r}; choose from {', '.join(self.choices(match[1]))}"
        if match := re.search(r"Could not override '([^']*)'", message):
            chosen = [one for one in overrides if os.path.isdir(CONF / re.split("[=@]", one.lstrip("+~"))[0])]
            close = difflib.get_close_matches(match[1], list(_keys(self._resolve(name, chosen))), 1, 0.7)
            return f"unknown config key {match[1]}; " + (
                f"did you mean {close[0]}?" if close else "--cfg shows all keys"
            )
        if match := re.search("Ambiguous value for argument '(.*)'", message):
            return f"{match[1]} has several values; add -m to sweep over them, or write a list as [a,b]"
        if wrong := getattr(error, "override", None) or next((one for one in overrides if "=" not in one), None):
            return f"cannot read {wrong!r}; write KEY=VALUE, with odd characters in quotes"
        return first_line(error)


def key_of(override: str) -> str:
    """The key that an override sets. `+data@mix.more=maps` sets `mix.more`."""
    return override.lstrip("+~").partition("=")[0].rpartition("@")[2]


def quoted(override: str) -> str:
    """The override with a path's value in quotes, unless it is quoted or a list already."""
    key, equals, value = override.partition("=")
    bracketed = value.startswith("[") and value.endswith("]")
    is_list = bracketed and key.lstrip("+") in _LISTS_OF_PATHS and not os.path.exists(value)
    if not (equals and _PATH_KEY.fullmatch(key)) or value[:1] in "'\"" or value == "null" or is_list:
        return override
    return f"{key}={_in_quotes(value)}"


def new_run_dir(kind: str) -> str:
    return f"runs/{datetime.now():%Y-%m-%d_%H-%M-%S}_{kind}_{token_hex(2)}"


def show(config: dict[str, Any]) -> None:
    import yaml

    print(yaml.safe_dump(config, sort_keys=False, allow_unicode=True), end="")


def _in_quotes(text: str) -> str:
    from hydra.core.override_parser.types import Quote, QuotedString

    return QuotedString(text, Quote.single).with_quotes()


def _keys(config: dict[str, Any], prefix: str = "") -> Iterator[str]:
    for key, value in config.items():
        yield f"{prefix}{key}"
        if isinstance(value, dict):
            yield from _keys(value, f"{prefix}{key}.")


def compose(name: str, overrides: Sequence[str] = ()) -> dict[str, Any]:
    """From the project's configs alone."""
    return Configs().compose(name, overrides)


def choices(group: str) -> list[str]:
    return Configs().choices(group)
