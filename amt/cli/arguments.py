"""The argument parser that all commands share."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from amt.cli import COMMANDS
from amt.errors import AmtError


class Parser(argparse.ArgumentParser):
    def __init__(self, command: str, *examples: str, usage: str | None = None, more: str = "") -> None:
        purpose = COMMANDS[command]
        super().__init__(
            f"amt {command}",
            usage=usage and f"amt {command} {usage}",
            description=f"{purpose[0].upper()}{purpose[1:]}.{more}",
            epilog="examples:\n" + "\n".join(f"  amt {command} {example}" for example in examples),
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )

    def add_force(self) -> None:
        self.add_argument("--force", action="store_true", help="replace existing files")

    def add_outputs(self, default_format: str, formats: Sequence[str]) -> None:
        """For a `Batch`."""
        self.add_argument("-o", "--output", type=Path, metavar="DIR", help="default: beside each input")
        self.add_argument("--format", metavar="LIST", help=f"some of {', '.join(formats)} (default: {default_format})")
        self.set_defaults(default_format=default_format)
        self.add_force()
        self.add_argument("-q", "--quiet", action="store_true", help="print only errors")

    def add_code(self) -> None:
        self.add_argument("--code", metavar="DIR", help="a folder with Python files of your own, and their configs")

    def parse(self, arguments: Sequence[str], positional: str) -> argparse.Namespace:
        """Options may stand among the values of `positional`, and all that follows `--` is such a value."""
        end = arguments.index("--") if "--" in arguments else len(arguments)
        options = self.parse_intermixed_args(arguments[:end])
        getattr(options, positional).extend(arguments[end + 1 :])
        return options

    def error(self, message: str) -> NoReturn:
        raise AmtError(f"{message}; see {self.prog} --help")
