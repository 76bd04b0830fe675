"""`amt transcribe`."""

import argparse
import json
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import amt
from amt.cli import complain
from amt.cli.arguments import Parser
from amt.errors import AmtError
from amt.model_format import DEFAULT_MODEL
from amt.naming import FORMATS, format_of, output_names

if TYPE_CHECKING:
    from amt.inference.transcriber import Transcriber


def _parser() -> Parser:
    examples = ("song.mp3", "takes/ -o notes --model fast --format f0,notes,midi", "- < live.wav")
    parser = Parser("transcribe", *examples, usage="AUDIO_OR_FOLDER... [options]")
    add = parser.add_argument
    add("inputs", nargs="+", metavar="AUDIO_OR_FOLDER", help="or - to read a pipe and print events as JSON lines")
    add("-o", "--output", type=Path, metavar="DIR", help="default: beside each recording")
    add("--model", metavar="NAME_OR_FILE", help="accurate (default), fast (default for a pipe), a method or a file")
    add("--format", metavar="LIST", help=f"some of {','.join(FORMATS)} (default: midi)")
    add("--force", action="store_true", help="replace existing files")
    add("--tuning", dest="tuning_hz", type=float, metavar="HZ", help="the recording's A (default: find it)")
    add("--lowest-pitch", type=int, metavar="MIDI", help="60 is middle C")
    add("--highest-pitch", type=int, metavar="MIDI")
    add("--sensitivity", type=float, metavar="0..1", help="higher finds more notes (default: 0.5)")
    add("--min-note", dest="min_note_s", type=float, metavar="SECONDS", help="drop shorter notes")
    add("--tempo", dest="tempo_bpm", type=float, default=120.0, metavar="BPM", help="of the MIDI file (default: 120)")
    add("--instrument", type=int, default=1, metavar="1..128", help="General MIDI program (default: 1, piano)")
    add("--device", default="auto", help="auto, cpu, cuda, cuda:N or mps")
    add("--rate", type=int, metavar="HZ", help="the pipe holds raw 16-bit mono samples at this rate")
    add("-q", "--quiet", action="store_true", help="print only errors")
    return parser


def main(arguments: Sequence[str]) -> int:
    options = _parser().parse_intermixed_args(arguments)

    from amt.formats.midi import check_midi_settings

    given = {field.name: getattr(options, field.name) for field in fields(amt.Options)}
    settings = asdict(amt.Options(**{name: value for name, value in given.items() if value is not None}))
    check_midi_settings(options.tempo_bpm, options.instrument)
    if "-" in options.inputs:
        if len(options.inputs) > 1 or options.output or options.format:
            raise AmtError("a pipe prints its events, so - goes without other inputs, -o and --format")
        _stream(amt.load(options.model or "fast", options.device), options.rate, settings)
        return 0
    if options.rate:
        raise AmtError("--rate is for a pipe of raw samples; a file declares its own")
    return _batch(options, settings)


def _batch(options: argparse.Namespace, settings: dict[str, Any]) -> int:
    paths, failures = _recordings(options.inputs)
    targets = _targets(paths, options.output, options.format)
    transcriber = amt.load(options.model or DEFAULT_MODEL, options.device)
    for number, path in enumerate(paths, 1):
        try:
            for target in targets[path].values():
                if target.exists() and (not options.force or (path.exists() and target.samefile(path))):
                    raise AmtError(f"{target}: exists; add --force to replace it, or choose another folder with -o")
            with _progress(
                path, f"{number}/{len(paths)} {path.name}", shown=sys.stderr.isatty() and not options.quiet
            ) as progress:
                result = transcriber.transcribe(path, progress=progress, **settings)
            for kind, target in targets[path].items():
                result.save(target, kind, tempo_bpm=options.tempo_bpm, instrument=options.instrument)
        except AmtError as error:
            complain(error)
            failures += 1
            continue
        if not options.quiet:
            tuning = f" at A = {result.tuning_hz:g} Hz" if result.tuning_hz != 440 else ""
            line = f"{path}: {len(result.notes)} notes{tuning} -> {', '.join(map(str, targets[path].values()))}"
            print(
                line.encode(sys.stdout.encoding or "utf-8", "replace").decode(sys.stdout.encoding or "utf-8"),
                flush=True,
            )
    return int(failures > 0)


def _recordings(inputs: Sequence[str]) -> tuple[list[Path], int]:
    """Each recording once, and the number of folders that hold none."""
    from amt.folders import find_audio

    found: dict[Path, Path] = {}
    failures = 0
    for given in map(Path, inputs):
        paths = (
            [path for path in find_audio(given) if not path.name.endswith(FORMATS["wav"])]
            if given.is_dir()
            else [given]
        )
        if not paths:
            complain(AmtError(f"{given}: holds no audio files"))
            failures += 1
        for path in paths:
            found.setdefault(path.parent.resolve() / path.name, path)
    return list(found.values()), failures


def _targets(paths: list[Path], output: Path | None, formats: str | None) -> dict[Path, dict[str, Path]]:
    """For each recording, the file of each format."""
    if output and not output.is_dir() and (kind := format_of(output)) and len(paths) == 1 and formats in (None, kind):
        return {paths[0]: {kind: output}}
    kinds = [kind.strip().lower() for kind in (formats or "midi").split(",")]
    if unknown := [kind for kind in kinds if kind not in FORMATS]:
        raise AmtError(f"there is no format {unknown[0]!r}; choose from {', '.join(FORMATS)}")
    if output and output.exists() and not output.is_dir():
        raise AmtError(f"{output}: is a file, and -o takes a folder")
    by_folder = defaultdict(list)
    for path in paths:
        by_folder[output or path.parent.resolve()].append(path)
    return {
        path: {kind: (output or path.parent) / (name + FORMATS[kind]) for kind in kinds}
        for group in by_folder.values()
        for path, name in zip(group, output_names(group), strict=True)
    }


@contextmanager
def _progress(path: Path, title: str, shown: bool) -> Iterator[Callable[[float], object] | None]:
    if not shown:
        yield None
        return
    from tqdm import tqdm

    from amt.audio.files import duration_s

    total = int(duration_s(path) or 0)
    with tqdm(desc=title, total=total or None, unit="s", leave=False, delay=0.3) as bar:
        yield lambda seconds: bar.update(min(int(seconds), total or sys.maxsize) - bar.n)


def _stream(transcriber: "Transcriber", rate: int | None, settings: dict[str, Any]) -> None:
    from amt.audio import read_live

    sample_rate = rate or transcriber.signature.sample_rate
    stream = transcriber.stream(sample_rate, **settings)

    def emit(events: "list[amt.Event]") -> None:
        for event in events:
            print(
                json.dumps(event._replace(time_s=round(event.time_s, 4), onset_s=round(event.onset_s, 4))._asdict()),
                flush=True,
            )

    with open(sys.stdin.fileno(), "rb", closefd=False) as pipe:
        try:
            for block in read_live(pipe, sample_rate, raw=rate is not None):
                emit(stream.push(block))
        finally:
            emit(stream.flush())
