"""`amt render`."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from amt.cli import complain
from amt.cli.arguments import Parser
from amt.errors import AmtError
from amt.files.naming import FORMATS, output_names

_MAX_HOURS = 2


def main(arguments: Sequence[str]) -> int:
    parser = Parser(
        "render", "scores/ -o labelled --font FluidR3_GM", more=" Subfolders are kept, so train/ and test/ stay splits."
    )
    parser.add_argument("scores", type=Path, metavar="FOLDER_OR_FILE", help="MIDI or .notes.tsv files")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="DIR")
    parser.add_argument("--font", metavar="NAME_OR_FILE", help="a sound font (default: the built-in synthesiser)")
    parser.add_argument("--instrument", type=int, default=1, metavar="1..128", help="for notes that name none")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_force()
    options = parser.parse_args(arguments)

    from amt.audio.files import write_wav
    from amt.files.atomic import require_absent, write_files
    from amt.files.folders import find_files
    from amt.formats import read_notes
    from amt.inference.result import Result
    from amt.synthesis import SAMPLE_RATE
    from amt.synthesis.performance import perform
    from amt.synthesis.soundfont import find_font

    top = options.scores if options.scores.is_dir() else options.scores.parent
    found = find_files(top) if options.scores.is_dir() else [options.scores]
    paths = [path for path in found if path.name.lower().endswith((".mid", ".midi", FORMATS["tsv"]))]
    if not paths:
        raise AmtError(f"{options.scores}: holds no MIDI files")
    if options.instrument not in range(1, 129) or options.seed < 0:
        raise AmtError("--instrument runs from 1 to 128, and --seed from 0")
    font, failures = options.font and find_font(options.font), 0
    names = output_names([path.with_name(path.name.replace(FORMATS["tsv"], ".tsv")) for path in paths])
    for path, name in zip(paths, names, strict=True):
        audio, labels = (
            options.output / path.parent.relative_to(top) / (name + suffix) for suffix in (".wav", FORMATS["tsv"])
        )
        try:
            if not options.force:
                require_absent([audio, labels])
            notes = read_notes(path)
            if not notes or notes.end_s > _MAX_HOURS * 3600:
                raise AmtError(f"{path}: has no pitched notes, or is longer than the limit of {_MAX_HOURS} hours")
            samples = perform(notes, font, options.instrument, options.seed)
            writers = {
                audio: partial(write_wav, blocks=[samples], sample_rate=SAMPLE_RATE),
                labels: partial(Result(notes, notes, notes.end_s).write, format="tsv"),
            }
            write_files(writers, options.force)
            print(f"{path}: {len(notes)} notes -> {audio}")
        except AmtError as error:
            complain(error)
            failures += 1
    return int(failures > 0)
