"""`amt render`. What is slow to import is imported late, so that `--help` is quick."""

from argparse import Namespace
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from amt.cli import complain
from amt.cli.arguments import Parser
from amt.errors import AmtError
from amt.files.naming import output_names

_MAX_HOURS = 2
_SCORE_SUFFIXES = (".mid", ".midi", ".musicxml", ".mxl")


def main(arguments: Sequence[str]) -> int:
    options = _parse(arguments)
    if options.pack:
        _pack(options.scores, options.output, options.force)
        return 0

    from amt.synthesis.performing.fonts import find_font

    outputs = _outputs(options.scores, options.output)
    font = find_font(options.font) if options.font else None
    failed = False
    for score, (audio, labels) in outputs.items():
        try:
            _render(score, audio, labels, font, options)
        except AmtError as error:
            complain(error)
            failed = True
    return int(failed)


def _parse(arguments: Sequence[str]) -> Namespace:
    parser = Parser(
        "render", "scores/ -o labelled --font FluidR3_GM", more=" Subfolders are kept, so train/ and test/ stay splits."
    )
    parser.add_argument("scores", type=Path, metavar="FOLDER_OR_FILE", help="MIDI, MusicXML or .notes.tsv files")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="DIR")
    parser.add_argument("--font", metavar="NAME_OR_FILE", help="a sound font (default: the built-in synthesiser)")
    parser.add_argument("--instrument", type=int, default=1, metavar="1..128", help="for notes that name none")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--pack", action="store_true", help="make no audio, but one small file of a folder's scores, for data=rendered"
    )
    parser.add_force()
    options = parser.parse_args(arguments)
    if options.instrument not in range(1, 129) or options.seed < 0:
        raise AmtError("--instrument runs from 1 to 128, and --seed from 0")
    return options


def _pack(folder: Path, output: Path, force: bool) -> None:
    from amt.data.cache import cache_folder
    from amt.data.scores.collection import SUFFIX, write_collection
    from amt.data.scores.folder import list_scores
    from amt.files.atomic import require_absent, write_files

    if not folder.is_dir():
        raise AmtError(f"{folder}: is not a folder, which --pack needs")
    path = output / f"{folder.resolve().name}{SUFFIX}"
    if not force:
        require_absent([path])
    entries = list_scores(folder, cache_folder(None))
    write_files({path: partial(write_collection, ((entry.name, entry.load()) for entry in entries))}, force)
    print(f"{folder}: {len(entries)} scores -> {path}")


def _outputs(scores: Path, output: Path) -> dict[Path, tuple[Path, Path]]:
    """For each score, where its audio and its labels go."""
    from amt.files.folders import find_files
    from amt.formats import suffix_of

    table_suffix = suffix_of("tsv")
    top = scores if scores.is_dir() else scores.parent
    found = find_files(top) if scores.is_dir() else [scores]
    paths = [path for path in found if path.name.lower().endswith((*_SCORE_SUFFIXES, table_suffix))]
    if not paths:
        raise AmtError(f"{scores}: holds no MIDI files or MusicXML")
    names = output_names([path.with_name(path.name.replace(table_suffix, ".tsv")) for path in paths])
    outputs = {}
    for path, name in zip(paths, names, strict=True):
        folder = output / path.parent.relative_to(top)
        outputs[path] = (folder / f"{name}.wav", folder / f"{name}{table_suffix}")
    return outputs


def _render(score: Path, audio: Path, labels: Path, font: Path | None, options: Namespace) -> None:
    """A table of notes cannot label drums or the course of a bend, so neither is played."""
    from amt.audio.files import write_wav
    from amt.files.atomic import require_absent, write_files
    from amt.formats import read_performance
    from amt.inference.result import Result
    from amt.synthesis import SAMPLE_RATE
    from amt.synthesis.as_written import play_as_written

    if not options.force:
        require_absent([audio, labels])
    performance = read_performance(score)
    if not performance.notes or performance.notes.end_s > _MAX_HOURS * 3600:
        raise AmtError(f"{score}: has no pitched notes, or is longer than the limit of {_MAX_HOURS} hours")
    try:
        samples, notes = play_as_written(performance.notes, font, options.instrument, options.seed)
    except AmtError as error:
        raise AmtError(f"{score}: {error}") from error
    writers = {
        audio: partial(write_wav, blocks=[samples], sample_rate=SAMPLE_RATE),
        labels: partial(Result(notes, parts=performance.parts).write, format="tsv"),
    }
    write_files(writers, options.force)
    print(f"{score}: {len(notes)} notes -> {audio}")
