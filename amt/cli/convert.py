"""`amt convert`."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from amt.cli.arguments import Parser
from amt.errors import AmtError
from amt.files.atomic import require_absent, write_files
from amt.files.naming import FORMATS, format_of


def main(arguments: Sequence[str]) -> int:
    parser = Parser(
        "convert", "take.f0.txt take.notes.txt", "take.mid take.f0.txt", more=" The names' endings choose the formats."
    )
    parser.add_argument("input", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--pitch-unit", choices=("midi", "hz"), help="where the input leaves it open")
    parser.add_argument("--time-unit", metavar="UNIT", help="s, ms or a sample rate, likewise")
    parser.add_force()
    options = parser.parse_args(arguments)
    format = format_of(options.output)
    if format is None:
        raise AmtError(f"{options.output}: unknown format; the name must end in one of {', '.join(FORMATS.values())}")
    if not options.force:
        require_absent([options.output])

    from amt.formats import read_notes
    from amt.inference.result import Result

    try:
        notes = read_notes(options.input, options.pitch_unit, options.time_unit)
    except AmtError as error:
        raise AmtError(
            str(error).replace("data.pitch_unit", "--pitch-unit").replace("data.time_unit", "--time-unit")
        ) from error
    result = Result(notes, notes, notes.end_s)
    write_files({options.output: partial(result.write, format=format)}, options.force)
    return 0
