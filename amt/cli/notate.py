"""`amt notate`."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import amt
from amt.cli import convert, grid
from amt.cli.arguments import Parser
from amt.cli.batch import Batch, Inputs
from amt.files.folders import OnError, find_files
from amt.formats import formats, longest_suffix, stem_of, writable_formats
from amt.formats.json_file import is_ours

SETTING_NAMES = grid.SETTING_NAMES | convert.SETTING_NAMES

# In a folder, a file counts only if its name says that it holds notes. Of those with one stem, the first here is read.
_TABLES = (".notes.tsv", ".notes.csv", ".notes.txt", ".f0.txt")
_AFTER_MIDI = (".json", ".jams", *_TABLES, ".mxl", ".musicxml")


def main(arguments: Sequence[str]) -> int:
    examples = ("playing.mid", "playing.mid -o out --format html,midi --metre 3/4 --key 'E minor'")
    parser = Parser("notate", *examples, usage="NOTES_OR_FOLDER... [options]")
    add = parser.add_argument
    add("inputs", nargs="*", metavar="NOTES_OR_FOLDER", help="MIDI, MusicXML, JSON or a table of notes")
    parser.add_outputs("musicxml", writable_formats())
    grid.add_options(parser)
    add("--stage", action="append", default=[], metavar="FILE", help="your own model for beats")
    convert.add_units(parser)
    options = parser.parse(arguments, "inputs")
    if not options.inputs:
        parser.error("name a file of notes or a folder")
    hints = amt.Options(**grid.hints_of(options)).hints
    write_options = grid.write_options_of(options)

    def notate(path: Path, number: int) -> tuple[amt.Result, str]:
        performance = amt.read_performance(path, options.pitch_unit, options.time_unit)
        result = amt.notate(performance, stages=options.stage, **hints)
        hits = f" and {len(result.drums)} drum hits" if result.drums else ""
        return result, f"{len(result.notes)} notes{hits}{grid.summary(result)}"

    inputs = Inputs("input", "files of notes", partial(_find_notes, options.output), stem_of)
    return Batch(inputs, options).run(notate, write_options, SETTING_NAMES)


def _find_notes(output: Path | None, folder: Path, on_error: OnError) -> list[Path]:
    """One file for each piece. MIDI comes first, so that none in the folder is ever replaced by its own notation."""
    midi = formats()["midi"]
    suffixes = (midi.suffix, *midi.other_suffixes, *_AFTER_MIDI)
    results = output.resolve() if output and output.resolve() != folder.resolve() else None
    ranked = []
    for path in find_files(folder, on_error):
        suffix = longest_suffix(path.name.lower(), suffixes)
        if suffix and path.parent.resolve() != results and (suffix != ".json" or is_ours(path)):
            ranked.append((suffixes.index(suffix), path))
    pieces: dict[tuple[Path, str], Path] = {}
    for _, path in sorted(ranked):
        pieces.setdefault((path.parent, stem_of(path)), path)
    return sorted(pieces.values())
