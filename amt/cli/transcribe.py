"""`amt transcribe`."""

import argparse
import json
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, fields
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import amt
from amt.cli import grid
from amt.cli.arguments import Parser
from amt.cli.batch import Batch, Inputs
from amt.errors import AmtError
from amt.files.folders import OnError, find_audio
from amt.formats import WriteOptions, suffix_of, writable_formats
from amt.inference.options import FINDABLE
from amt.runtime.shipped import DEFAULT_MODEL

if TYPE_CHECKING:
    from amt.inference.transcriber import Transcriber

SETTING_NAMES = {"find": "--find", "parts": "--parts"} | grid.SETTING_NAMES


def _parser() -> Parser:
    examples = (
        "song.mp3 --format midi,musicxml,html",
        "quartet.wav --parts violin,violin,viola,cello",
        "takes/ -o notes --model fast --format f0,notes,midi",
        "- < live.wav",
    )
    parser = Parser("transcribe", *examples, usage="AUDIO_OR_FOLDER... [options]")
    add = parser.add_argument
    add("inputs", nargs="*", metavar="AUDIO_OR_FOLDER", help="or - to read a pipe and print events as JSON lines")
    parser.add_outputs("midi", writable_formats())
    add("--model", metavar="NAME_OR_FILE", help="accurate (default), fast (default for a pipe), a method or a file")
    add("--find", metavar="LIST", help=f"some of {','.join(FINDABLE)} (default: all)")
    add("--parts", metavar="LIST", help="the players, as names or programs (default: find them)")
    add("--stage", action="append", default=[], metavar="FILE", help="your own model for parts, drums or beats")
    parser.add_code()
    add("--tuning", dest="tuning_hz", type=float, metavar="HZ", help="the recording's A (default: find it)")
    add("--lowest-pitch", metavar="PITCH", help="a MIDI number or a name; 60 or C4 is middle C")
    add("--highest-pitch", metavar="PITCH")
    add("--sensitivity", type=float, metavar="0..1", help="higher finds more notes (default: 0.5)")
    add("--min-note", dest="min_note_s", type=float, metavar="SECONDS", help="drop shorter notes")
    grid.add_options(parser)
    add("--device", default="auto", help="auto, cpu, cuda, cuda:N or mps")
    add("--rate", type=int, metavar="HZ", help="the pipe holds raw 16-bit mono samples at this rate")
    return parser


def main(arguments: Sequence[str]) -> int:
    parser = _parser()
    options = parser.parse(arguments, "inputs")
    if not options.inputs:
        parser.error("name a recording or a folder")

    given = {field.name: getattr(options, field.name, None) for field in fields(amt.Options)}
    is_pipe = "-" in options.inputs
    if options.instrument and options.find is None and options.parts is None and not is_pipe:
        given["find"] = "notes,beats"
    settings = asdict(amt.Options(**{name: value for name, value in given.items() if value is not None}))
    write_options = grid.write_options_of(options)
    if is_pipe:
        if len(options.inputs) > 1 or options.output or options.format or options.stage:
            raise AmtError("a pipe prints its notes, so - goes without other inputs, -o, --format and --stage")
        _stream(amt.load(options.model or "fast", options.device, options.code), options.rate, settings)
        return 0
    if options.rate:
        raise AmtError("--rate is for a pipe of raw samples; a file declares its own")
    return _batch(options, settings, write_options)


def _batch(options: argparse.Namespace, settings: dict[str, Any], write_options: WriteOptions) -> int:
    batch = Batch(Inputs("recording", "audio files", _find_recordings, attrgetter("stem")), options)
    transcriber = amt.load(options.model or DEFAULT_MODEL, options.device, options.code, options.stage)
    shown = sys.stderr.isatty() and not options.quiet

    def transcribe(path: Path, number: int) -> tuple[amt.Result, str]:
        with _progress(path, f"{number}/{len(batch.jobs)} {path.name}", shown) as progress:
            result = transcriber.transcribe(path, progress=progress, **settings)
        return result, _summary(result, settings["find"]) + grid.summary(result)

    return batch.run(transcribe, write_options, SETTING_NAMES)


def _find_recordings(folder: Path, on_error: OnError) -> list[Path]:
    return [path for path in find_audio(folder, on_error) if not path.name.endswith(suffix_of("wav"))]


def _summary(result: amt.Result, find: Sequence[str]) -> str:
    """The count of notes, any concert pitch but the usual, the players, and the count of any drum hits."""
    hits = f"{len(result.drums or ())} drum hits"
    if "notes" not in find:
        return hits
    summary = f"{len(result.notes)} notes"
    heard_hz = [result.tuning_hz, *(hz for _, hz in result.tuning_changes)]
    if heard_hz != [440]:
        summary += f" at A = {', then '.join(f'{hz:g}' for hz in heard_hz)} Hz"
    if result.parts:
        summary += f" ({', '.join(part.name for part in result.parts)})"
    return f"{summary} and {hits}" if result.drums else summary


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


def _stream(transcriber: Transcriber, rate: int | None, settings: dict[str, Any]) -> None:
    from amt.audio import read_live

    sample_rate = rate or transcriber.signature.sample_rate
    stream = transcriber.stream(sample_rate, **settings)

    def emit(events: list[amt.Event]) -> None:
        for event in events:
            rounded = event._replace(time_s=round(event.time_s, 4), onset_s=round(event.onset_s, 4))
            print(json.dumps(rounded._asdict()), flush=True)

    with open(sys.stdin.fileno(), "rb", closefd=False) as pipe:
        try:
            for block in read_live(pipe, sample_rate, raw=rate is not None):
                emit(stream.push(block))
        finally:
            emit(stream.flush())
