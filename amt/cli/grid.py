"""What `amt transcribe` and `amt notate` both take and say about beats, key and score."""

import argparse
from typing import Any

from amt.cli.arguments import Parser
from amt.formats import WriteOptions
from amt.inference.options import HINTS
from amt.music.performance import Performance

SETTING_NAMES = {
    "metre": "--metre",
    "tempo_near": "--tempo-near",
    "first_downbeat_s": "--first-downbeat",
    "key": "--key",
}


def add_options(parser: Parser) -> None:
    add = parser.add_argument
    add("--metre", "--meter", metavar="N/D", help="such as 3/4, 6/8 or C (default: find it)")
    add("--tempo-near", metavar="BPM", help="count the beats at about this tempo")
    add("--first-downbeat", dest="first_downbeat_s", metavar="TIME", help="where the first full bar starts")
    add("--key", metavar="KEY", help="such as 'E minor' or Bb (default: find it)")
    add("--shortest", metavar="VALUE", help="in the score: 8 for eighths, 16, 32 or 64")
    add("--tempo", dest="tempo_bpm", type=float, metavar="BPM", help="one fixed tempo for the MIDI file")
    add("--instrument", metavar="NAME", help="one track or part, on this instrument or program")


def hints_of(options: argparse.Namespace) -> dict[str, Any]:
    return {name: getattr(options, name) for name in HINTS}


def write_options_of(options: argparse.Namespace) -> WriteOptions:
    return WriteOptions.of(options.tempo_bpm, options.instrument, options.shortest)


def summary(performance: Performance) -> str:
    """Such as `; 3/4 at 92 in E minor`, to follow the count of notes. Of what changes, it names the longest."""
    beats = performance.beats
    if beats is None:
        return ""
    text = "; no beat"
    if len(beats) > 1 and performance.metres:
        numerator, denominator = performance.metres.longest(performance.end_s)
        text = f"; {numerator}/{denominator} at {beats.per_minute:.0f}"
    elif performance.keys:
        text += ","
    return f"{text} in {performance.keys.longest(performance.end_s).name}" if performance.keys else text
