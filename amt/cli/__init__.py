"""The `amt` command. This package is the only code that imports Hydra."""

import importlib
import os
import sys
from collections.abc import Sequence

import amt
from amt.errors import AmtError

COMMANDS = {
    "transcribe": "turn recordings into MIDI or other notes",
    "train": "train, tune and test a model, or sweep many",
    "evaluate": "score models or anyone's output files",
    "export": "write a model as ONNX or as a bare .pt file",
    "inspect": "summarise a data set and look for faults in its labels",
    "render": "turn MIDI files into a labelled data set",
    "convert": "translate between Multi-F0, Note Tracking, TSV and MIDI",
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
    try:
        if command not in COMMANDS:
            raise AmtError(f"there is no command {command!r}; choose from {', '.join(COMMANDS)}")
        return importlib.import_module(f"amt.cli.{command}").main(rest) or 0
    except AmtError as error:
        complain(error)
        return 1
    except KeyboardInterrupt:
        print("amt: interrupted", file=sys.stderr)
        return 130
    except BrokenPipeError:  # the reader has gone, and Python would complain again when it flushes at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141


def complain(error: AmtError) -> None:
    print("amt:", *str(error).splitlines(), file=sys.stderr)
