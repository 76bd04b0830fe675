"""The `amt` command. This package is the only code that imports Hydra."""

import importlib
import io
import os
import sys
import warnings
from collections.abc import Sequence
from types import ModuleType
from typing import Any

import amt
from amt.errors import AmtError, AmtWarning

COMMANDS = {
    "transcribe": "turn recordings into MIDI, a score or other notes",
    "notate": "find beats, bars and key in files of notes, and write a score",
    "train": "train, tune and test a model, or sweep many",
    "evaluate": "score models or anyone's output files",
    "export": "write a model as ONNX or as a bare .pt file",
    "inspect": "summarise a data set and look for faults in its labels",
    "render": "turn MIDI files into a labelled data set",
    "convert": "translate between Multi-F0, Note Tracking, TSV, MIDI and MusicXML",
}
_USAGE = "\n".join(
    [
        "usage: amt COMMAND [--help]\n\nPolyphonic music transcription.\n",
        *(f"  {name:12}{purpose}" for name, purpose in COMMANDS.items()),
        "\nexample: amt transcribe song.mp3",
    ]
)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    command, *rest = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    if command in ("-h", "--help", "--version"):
        print(f"amt {amt.__version__}" if command == "--version" else _USAGE)
        return 0
    for stream in (sys.stdout, sys.stderr):  # a file's name may not fit the terminal's encoding
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        if command not in COMMANDS:
            raise AmtError(f"there is no command {command!r}; choose from {', '.join(COMMANDS)}")
        return _run(importlib.import_module(f"amt.cli.{command}"), rest)
    except AmtError as error:
        complain(error)
        return 1
    except KeyboardInterrupt:
        print("amt: interrupted", file=sys.stderr)
        return 130
    except BrokenPipeError:  # the reader has gone, and Python would complain again when it flushes at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:  # a name that is too long, a loop of links, a full disk, ...
        complain(f"{error.filename}: {error.strerror}" if error.filename else error.strerror or error)
        return 1


def _run(command: ModuleType, arguments: Sequence[str]) -> int:
    """A command's `SETTING_NAMES` say what it calls the settings that errors name."""
    try:
        with warnings.catch_warnings():
            _show_warnings_as_lines()
            return command.main(arguments)
    except AmtError as error:
        raise error.naming(getattr(command, "SETTING_NAMES", {})) from error


def complain(problem: object) -> None:
    print("amt:", *str(problem).splitlines(), file=sys.stderr)


def _show_warnings_as_lines() -> None:
    show_others = warnings.showwarning

    def show(message: Warning | str, category: type[Warning], *where: Any, **more: Any) -> None:
        if issubclass(category, AmtWarning):
            complain(message)
        else:
            show_others(message, category, *where, **more)

    warnings.simplefilter("always", AmtWarning)
    warnings.showwarning = show
