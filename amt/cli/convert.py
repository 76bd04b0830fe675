"""`amt convert`."""

from collections.abc import Sequence
from pathlib import Path

from amt.cli.arguments import Parser
from amt.errors import AmtError


def main(arguments: Sequence[str]) -> int:
    parser = Parser(
        "convert", "take.f0.txt take.notes.txt", "take.mid take.f0.txt", more=" The names' endings choose the formats."
    )
    parser.add_argument("input", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--pitch-unit", choices=("midi", "hz"), help="where the input leaves it open")
    parser.add_argument("--time-unit", metavar="UNIT", help="s, ms or a sample rate, likewise")
    parser.add_argument("--force", action="store_true", help="replace an existing file")
    options = parser.parse_args(arguments)
    if options.output.exists() and not options.force:
        raise AmtError(f"{options.output}: exists; add --force to replace it")

    from amt.formats import read_notes
    from amt.inference.result import Result

    try:
        notes = read_notes(options.input, options.pitch_unit, options.time_unit)
    except AmtError as error:
        raise AmtError(
            str(error).replace("data.pitch_unit", "--pitch-unit").replace("data.time_unit", "--time-unit")
        ) from error
    Result(notes, notes, notes.end_s).save(options.output)
    return 0
