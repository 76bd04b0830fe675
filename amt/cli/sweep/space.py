"""Sorting a sweep's overrides into those that are fixed and those that vary, by Hydra's grammar."""

import itertools
import os
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Glob, IntervalSweep
from hydra.errors import HydraException

from amt.cli.config import Configs, key_of, quoted
from amt.errors import AmtError

Setting = dict[str, str]
"""A value for each of some keys, as it is written on the command line."""

FOLD = "data.fold"
REPEATED = ("seed", FOLD)
"""The keys whose values repeat a setting, so that their scores are averaged."""


class Space:
    def __init__(self, overrides: Sequence[str], configs: Configs) -> None:
        self.configs = configs
        self.fixed: list[str] = []
        varied: dict[str, list[str] | IntervalSweep] = {}
        for override in overrides:
            parsed = _parse(override)
            if parsed.is_sweep_override():
                varied[override.partition("=")[0]] = self._values(parsed)
            else:
                self.fixed.append(override)
        self.swept = {key: values for key, values in varied.items() if key_of(key) not in REPEATED}
        """A list of values or an interval for each key."""
        self.repeats = combinations({key: varied[key] for key in repeated_among(varied)})

    def first_overrides(self) -> list[str]:
        """Those of one trial, from which to read the sweep's own settings."""
        first = {
            key: values[0] if isinstance(values, list) else str(values.start) for key, values in self.swept.items()
        }
        return [*self.fixed, *as_overrides(first | self.repeats[0])]

    def _values(self, parsed: Any) -> list[str] | IntervalSweep:
        value = parsed.value()
        if isinstance(value, IntervalSweep):
            return value
        if isinstance(value, Glob):
            values = value.filter(self.configs.choices(parsed.key_or_group))
        else:
            values = list(dict.fromkeys(parsed.sweep_string_iterator()))
        if not values:
            raise AmtError(f"{parsed.input_line}: gives no values to sweep over")
        return values


def combinations(values: Mapping[str, list[str] | IntervalSweep]) -> list[Setting]:
    lists = []
    for key, listed in values.items():
        if not isinstance(listed, list):
            raise AmtError(
                f"{key}: " + ("takes a list of values" if key_of(key) in REPEATED else "an interval needs sweep=optuna")
            )
        lists.append(listed)
    return [dict(zip(values, combination, strict=True)) for combination in itertools.product(*lists)]


def repeated_among(keys: Collection[str]) -> list[str]:
    """In the order of `REPEATED`, so that a trial's folder is the same in whatever order they were given."""
    return [key for repeated in REPEATED for key in keys if key_of(key) == repeated]


def fold_of(repeat: Setting) -> str | None:
    return next((value for key, value in repeat.items() if key_of(key) == FOLD), None)


def as_overrides(setting: Setting) -> list[str]:
    return [f"{key}={value}" for key, value in setting.items()]


def value_of(override: str) -> Any:
    """What Hydra makes of an override's value, for which 1e-3 and 0.001 are the same."""
    return _parse(override).value()


def _parse(override: str) -> Any:
    """Commas part the values of a sweep, except in the name of a path that exists or of the sweep's folder."""
    key, _, value = override.partition("=")
    has_several = "," in value and value.isascii() and key != "run_dir" and not os.path.exists(value)
    try:
        return OverridesParser.create().parse_override(override if has_several else quoted(override))
    except HydraException as error:
        raise AmtError(f"cannot read {override!r}; write KEY=VALUE, with odd characters in quotes") from error
