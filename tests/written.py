"""Scores for tests, and a plain reading of the MusicXML that is written from them."""

import io
import random
from collections import defaultdict
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from xml.etree import ElementTree

import numpy as np

from amt.formats.musicxml.writing import write_sheet
from amt.music.events import Beats, Hits, Keys, Metres, Pedals
from amt.music.notes import Notes
from amt.music.performance import Part, Performance
from amt.music.pitch import pitch_named
from amt.music.score import Bar, Chord, Dynamic, PedalMark, Score, Staff, TempoMark, WrittenPart, beat_length
from amt.music.signatures import beats_in_bar
from amt.notation.engraving import sheet_of

NAMES = ["breve", "whole", "half", "quarter", "eighth", "16th", "32nd", "64th", "128th", "256th"]
QUARTERS = {name: Fraction(8, 2**halvings) for halvings, name in enumerate(NAMES)}
METRES = [
    (2, 4),
    (3, 4),
    (4, 4),
    (5, 4),
    (7, 4),
    (1, 4),
    (2, 2),
    (3, 2),
    (3, 8),
    (7, 8),
    (6, 8),
    (9, 8),
    (12, 8),
    (6, 4),
]


def voice(text, start=0):
    """`C4+E4:1/2 -:1 G4` is a chord of half a quarter, a rest, and a note as long as that rest. Drums go by number."""
    chords = []
    time = Fraction(start)
    length = Fraction(1)
    for word in text.split():
        names, _, given = word.partition(":")
        length = Fraction(given or length)
        if names != "-":
            chords.append(Chord(time, length, tuple(pitch_named(name) or int(name) for name in names.split("+"))))
        time += length
    return tuple(chords)


def part(*staves, instrument=0, name="Part", **rest):
    """Each staff is a voice's text, or a list of voices."""
    staves = [Staff((voice(staff),) if isinstance(staff, str) else tuple(staff)) for staff in staves]
    return WrittenPart(name, instrument, tuple(staves), **rest)


def score(*parts, metre=(4, 4), sharps=0, minor=False, upbeat=0, title="", tempos=()):
    end = max((chord.end for one in parts for chord in chords_of(one)), default=0)
    full = Fraction(4 * metre[0], metre[1])
    bars = [Bar(Fraction(0), Fraction(upbeat) or full, metre, sharps, minor)]
    while bars[-1].end < end:
        bars.append(Bar(bars[-1].end, full, metre, sharps, minor))
    return Score(title, tuple(bars), parts, tempos)


def chords_of(part):
    return [chord for staff in part.staves for voice in staff.voices for chord in voice]


def musicxml(score):
    file = io.BytesIO()
    write_sheet(sheet_of(score), file)
    return file.getvalue()


@dataclass
class Printed:
    """A `<note>`, with what is in force where it stands."""

    element: ElementTree.Element
    bar: int
    start: Fraction
    length: Fraction
    sharps: int

    def __getitem__(self, path):
        return self.element.findtext(path)

    def has(self, path):
        return self.element.find(path) is not None

    @property
    def name(self):
        alter = int(self["pitch/alter"] or 0)
        return self["pitch/step"] + "#" * alter + "b" * -alter + self["pitch/octave"]


def printed(data):
    """The notes and rests of each part. Starts are within the bar."""
    parts = []
    for part in ElementTree.fromstring(data).iter("part"):
        parts.append([])
        divisions = 1
        sharps = 0
        for bar, measure in enumerate(part):
            time = start = Fraction(0)
            for item in measure:
                divisions = int(item.findtext("divisions", divisions))
                sharps = int(item.findtext("key/fifths", sharps))
                length = Fraction(int(item.findtext("duration", 0)), divisions)
                if item.find("chord") is None:
                    start = time
                    time += -length if item.tag == "backup" else length
                if item.tag == "note":
                    parts[-1].append(Printed(item, bar, start, length, sharps))
    return parts


def voice_bars(notes):
    """One note for each stem or rest, without grace notes, by bar and voice."""
    bars = defaultdict(list)
    for note in notes:
        if not note.has("chord") and not note.has("grace"):
            bars[note.bar, note["voice"]].append(note)
    return bars


def check_bars_are_full(data, lengths):
    """Every voice fills its bars without a gap, with values that are as long as they look."""
    for notes in printed(data):
        assert {note.bar for note in notes} == set(range(len(lengths)))
        for (bar, _), symbols in voice_bars(notes).items():
            ends = [symbol.start + symbol.length for symbol in symbols]
            assert [symbol.start for symbol in symbols] + [lengths[bar]] == [0, *ends]
            for symbol in symbols:
                if not symbol.has("rest[@measure='yes']"):
                    ratio = Fraction(*(int(symbol[f"time-modification/{n}-notes"] or 1) for n in ("normal", "actual")))
                    dot = Fraction(3, 2) if symbol.has("dot") else 1
                    assert QUARTERS[symbol["type"]] * dot * ratio == symbol.length


def random_score(seed, bars=6):
    """Anything that a `Score` may hold, with notes that no composer would write."""
    rng = random.Random(seed)
    made = []
    for _ in range(bars):
        changes = not made or rng.random() < 0.3
        metre = rng.choice(METRES) if changes else made[-1].metre
        key = (rng.randint(-7, 7), rng.random() < 0.5) if changes else (made[-1].sharps, made[-1].minor)
        made.append(Bar(made[-1].end if made else Fraction(0), Fraction(4 * metre[0], metre[1]), metre, *key))
    lead_in = made[0].beat * rng.randrange(made[0].length // made[0].beat)
    lead_in += made[0].beat * rng.choice([0, Fraction(2, 3) if _is_dotted(made[0].beat) else Fraction(1, 2)])
    upbeat = Bar(Fraction(0), made[0].length - lead_in, made[0].metre, made[0].sharps, made[0].minor)
    made = [upbeat, *(Bar(bar.start - lead_in, bar.length, bar.metre, bar.sharps, bar.minor) for bar in made[1:])]

    piano = [[_random_voice(rng, made, low + offset, 12) for offset in (12, 0)] for low in (72, 24)]
    starts = sorted({chord.start for voices in piano for chord in voices[0]})
    times = sorted(rng.sample(starts, min(len(starts), 6)))
    pedals = tuple(PedalMark(down, up) for down, up in pairwise(times) if up - down >= 1 and rng.random() < 0.7)
    instrument = rng.choice([25, 34, 41, 42, 43, 54, 57, 61, 66, 67, 68, 72, 73, 90])
    parts = (
        part(*piano, instrument=1, name="Piano", pedals=pedals),
        part([_random_voice(rng, made, 40, 50)], instrument=instrument),
        part([_random_voice(rng, made, 37, 23), _random_voice(rng, made, 35, 2)], name="Drums", is_drums=True),
        part(
            piano[0][:1], instrument=74, name="Flute", dynamics=tuple(Dynamic(at.start, "mp") for at in piano[0][0][:1])
        ),
    )
    return Score("Random", tuple(made), parts, (TempoMark(Fraction(0), beat_length(made[0].metre), 60),))


def random_performance(seed, metres=METRES):
    """Notes, hits and pedals at any time, over uneven beats that start anywhere in a bar."""
    rng = np.random.default_rng(seed)
    count = rng.integers(1, 80)
    onsets_s = rng.uniform(0, 12, count)
    parts = rng.choice([1, 1, 2], count)
    notes = Notes.from_columns(
        onsets_s,
        onsets_s + 0.02 + rng.exponential(0.6, count),
        rng.integers(30, 100, count),
        rng.integers(20, 120, count),
        part=parts,
    )
    metre = metres[rng.integers(len(metres))]
    beats_s = np.cumsum(rng.uniform(0.4, 0.9, 20))
    return Performance(
        notes,
        parts=(Part("", 1), Part("", int(rng.integers(1, 129)))),
        drums=Hits.from_columns(rng.uniform(0, 12, 20), rng.integers(35, 60, 20)),
        pedals=Pedals(np.sort(rng.uniform(0, 12, 8)).reshape(-1, 2)),
        beats=Beats.from_columns(beats_s, (rng.integers(12) + np.arange(20)) % beats_in_bar(metre[0]) + 1),
        metres=Metres([(0, *metre)]),
        keys=Keys([(0, rng.integers(-7, 8), 0), (6, rng.integers(-7, 8), 1)]),
    )


def _is_dotted(length):
    return length.numerator % 3 == 0


def _random_voice(rng, bars, lowest, compass):
    cuts = [Fraction(0)]
    for bar in bars:
        for beat in range(bar.length // bar.beat, 0, -1):
            cuts += _random_cuts(rng, bar.end - beat * bar.beat, bar.beat)
    cuts = sorted({cut for cut in cuts if rng.random() < 0.7} | {bars[-1].end})
    silent = rng.choice(bars)
    chords = []
    for start, end in pairwise(cuts):
        if rng.random() < 0.8 and not (start < silent.end and end > silent.start):
            pitches = sorted(rng.sample(range(lowest, lowest + compass), rng.randint(1, 2)))
            graces = [lowest + rng.randrange(compass) for _ in range(rng.choice([0] * 20 + [1, 2, 3]))]
            signs = {sign: rng.random() < 0.05 for sign in ("spread", "staccato", "trill", "fermata")}
            chords.append(Chord(start, end - start, tuple(pitches), tuple(graces), **signs))
    return tuple(chords)


def _random_cuts(rng, start, length):
    choice = rng.random()
    if choice < 0.45 or length < Fraction(1, 4):
        return [start]
    if choice < 0.85:
        parts = 3 if _is_dotted(length) else 2
        return [cut for at in range(parts) for cut in _random_cuts(rng, start + at * length / parts, length / parts)]
    parts = rng.choice([2 if _is_dotted(length) else 3] * 4 + [5, 7]) * rng.choice([1, 1, 2])
    return [start + at * length / parts for at in range(parts)]
