"""`amt convert`."""

from collections.abc import Sequence
from pathlib import Path

import amt
from amt.cli.arguments import Parser
from amt.files.atomic import require_absent

SETTING_NAMES = {"pitch_unit": "--pitch-unit", "time_unit": "--time-unit"}

_SCORES = ("musicxml", "html")


def add_units(parser: Parser) -> None:
    parser.add_argument("--pitch-unit", choices=("midi", "hz"), help="where the input leaves it open")
    parser.add_argument("--time-unit", metavar="UNIT", help="s, ms or a sample rate, likewise")


def main(arguments: Sequence[str]) -> int:
    examples = ("take.f0.txt take.notes.txt", "take.mid take.json")
    parser = Parser("convert", *examples, more=" The names' endings choose the formats.")
    parser.add_argument("input", type=Path)
    parser.add_argument("output", type=Path)
    add_units(parser)
    parser.add_force()
    options = parser.parse_args(arguments)

    from amt.formats import WriteOptions, output_format, read_performance, save_files, stem_of

    format = output_format(options.output)
    if not options.force:
        require_absent([options.output])
    performance = read_performance(options.input, options.pitch_unit, options.time_unit)
    if format in _SCORES:  # which need bars and a key
        performance = amt.notate(performance)
    save_files(
        performance, {format: options.output}, WriteOptions(title=stem_of(options.input)), overwrite=options.force
    )
    return 0
