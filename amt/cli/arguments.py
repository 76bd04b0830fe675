"""The argument parser that all commands share."""

import argparse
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

    def error(self, message: str) -> NoReturn:
        raise AmtError(f"{message}; see {self.prog} --help")
