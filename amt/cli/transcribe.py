"""`amt transcribe`."""

import argparse
import json
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import amt
from amt.cli import complain
from amt.cli.arguments import Parser
from amt.cli.batch import Batch
from amt.errors import AmtError
from amt.formats import WriteOptions, save_files, writable_formats
from amt.inference.options import FINDABLE
from amt.runtime.shipped import DEFAULT_MODEL

if TYPE_CHECKING:
    from amt.inference.transcriber import Transcriber

SETTING_NAMES = {"find": "--find", "parts": "--parts"}


def _parser() -> Parser:
    examples = (
        "song.mp3",
        "quartet.wav --parts violin,violin,viola,cello",
        "takes/ -o notes --model fast --format f0,notes,midi",
        "- < live.wav",
    )
    parser = Parser("transcribe", *examples, usage="AUDIO_OR_FOLDER... [options]")
    add = parser.add_argument
    add("inputs", nargs="*", metavar="AUDIO_OR_FOLDER", help="or - to read a pipe and print events as JSON lines")
    add("-o", "--output", type=Path, metavar="DIR", help="default: beside each recording")
    add("--model", metavar="NAME_OR_FILE", help="accurate (default), fast (default for a pipe), a method or a file")
    add("--format", metavar="LIST", help=f"some of {','.join(writable_formats())} (default: midi)")
    add("--find", metavar="LIST", help=f"some of {','.join(FINDABLE)} (default: all)")
    add("--parts", metavar="LIST", help="the players, as names or programs (default: find them)")
    add("--stage", action="append", default=[], metavar="FILE", help="your own model for parts or drums")
    parser.add_code()
    parser.add_force()
    add("--tuning", dest="tuning_hz", type=float, metavar="HZ", help="the recording's A (default: find it)")
    add("--lowest-pitch", metavar="PITCH", help="a MIDI number or a name; 60 or C4 is middle C")
    add("--highest-pitch", metavar="PITCH")
    add("--sensitivity", type=float, metavar="0..1", help="higher finds more notes (default: 0.5)")
    add("--min-note", dest="min_note_s", type=float, metavar="SECONDS", help="drop shorter notes")
    add("--tempo", dest="tempo_bpm", type=float, metavar="BPM", help="one fixed tempo for the MIDI file")
    add("--instrument", metavar="NAME", help="one MIDI track, on this instrument or program")
    add("--device", default="auto", help="auto, cpu, cuda, cuda:N or mps")
    add("--rate", type=int, metavar="HZ", help="the pipe holds raw 16-bit mono samples at this rate")
    add("-q", "--quiet", action="store_true", help="print only errors")
    return parser


def main(arguments: Sequence[str]) -> int:
    parser = _parser()
    options = parser.parse(arguments, "inputs")
    if not options.inputs:
        parser.error("name a recording or a folder")

    given = {field.name: getattr(options, field.name, None) for field in fields(amt.Options)}
    if options.instrument and options.find is None and options.parts is None:
        given["find"] = "notes"
    settings = asdict(amt.Options(**{name: value for name, value in given.items() if value is not None}))
    write_options = WriteOptions.of(options.tempo_bpm, options.instrument)
    if "-" in options.inputs:
        if len(options.inputs) > 1 or options.output or options.format or options.stage:
            raise AmtError("a pipe prints its notes, so - goes without other inputs, -o, --format and --stage")
        _stream(amt.load(options.model or "fast", options.device, options.code), options.rate, settings)
        return 0
    if options.rate:
        raise AmtError("--rate is for a pipe of raw samples; a file declares its own")
    return _batch(options, settings, write_options)


def _batch(options: argparse.Namespace, settings: dict[str, Any], write_options: WriteOptions) -> int:
    batch = Batch(options.inputs, options.output, options.format, options.force)
    for fault in batch.faults:
        complain(fault)
    failures = len(batch.faults)
    transcriber = amt.load(options.model or DEFAULT_MODEL, options.device, options.code, options.stage)
    shown = sys.stderr.isatty() and not options.quiet
    for number, (path, outputs) in enumerate(batch.jobs.items(), 1):
        try:
            batch.check(outputs)
            with _progress(path, f"{number}/{len(batch.jobs)} {path.name}", shown) as progress:
                result = transcriber.transcribe(path, progress=progress, **settings)
            save_files(result, outputs, write_options, overwrite=options.force)
        except AmtError as error:
            complain(error)
            failures += 1
            continue
        if not options.quiet:
            files = ", ".join(map(str, outputs.values()))
            print(f"{path}: {_summary(result, settings['find'])} -> {files}", flush=True)
    if batch.left_alone and not options.quiet:
        recordings = "1 recording" if batch.left_alone == 1 else f"{batch.left_alone} recordings"
        print(f"Left {recordings} alone, whose files exist; --force replaces them")
    return int(failures > 0)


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
