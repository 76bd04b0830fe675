"""What the published sets of scores need beyond their files' formats."""

import lzma
import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from amt.data.scores.positions import beats_at
from amt.errors import AmtError
from amt.formats import read_bytes
from amt.music.events import Beats, Hits, Keys, Metres, Tempos
from amt.music.notes import Notes
from amt.music.performance import Performance
from amt.music.signatures import Key, beats_in_bar

GROOVE_NAME = re.compile(r"\d+_.+_\d+_(beat|fill)_\d+-\d+\.midi?")
POP909_LABELS = ("beat_midi.txt", "key_audio.txt")

# Where the Roland TD-11 differs from General MIDI: the edges of the hi-hat, and the rim of the floor tom.
_FROM_ROLAND = {22: 42, 26: 46, 58: 43}


def groove(take: Performance) -> Performance:
    """A take of the Groove MIDI Dataset, which was played to a click that starts with the file."""
    hits = take.drums or Hits()
    tempos = take.tempos or Tempos([(0, 120)])
    metres = take.metres or Metres([(0, 4, 4)])
    per_bar = beats_in_bar(int(metres.numerator[0]))
    beat_s = 60 / tempos.quarters_per_minute[0] * 4 * metres.numerator[0] / metres.denominator[0] / per_bar
    numbers = np.arange(round(take.end_s / beat_s) + 1)
    return Performance(
        drums=hits.replace(key=[_FROM_ROLAND.get(key, key) for key in hits.key.tolist()]),
        beats=Beats.from_columns(numbers * beat_s, numbers % per_bar + 1),
        tempos=tempos,
        metres=metres,
    )


def pop909(song: Performance, folder: Path) -> Performance:
    """With the beats and keys that lie beside it. The tempo map and metre of its MIDI file are not the music's."""
    beats_file, keys_file = (folder / name for name in POP909_LABELS)
    beats = _pop909_beats(beats_file) if beats_file.exists() else None
    keys = _pop909_keys(keys_file) if keys_file.exists() else None
    bar_lengths = np.diff(np.flatnonzero((beats or Beats()).place == 1))
    metres = Metres([(0, int(np.bincount(bar_lengths).argmax()), 4)]) if len(bar_lengths) else None
    return replace(song, beats=beats, tempos=None, metres=metres, keys=keys)


def musicnet_table(path: Path) -> dict[int, Performance]:
    """The pieces of a `.csv.xz` table of id, start_ms, end_ms, instrument and note, by their id.

    A sixth column, of each note's place in the score in quarters, gives them beats.
    """
    try:
        with lzma.open(path, "rt") as file:
            rows = np.loadtxt(file, delimiter=",", skiprows=1, ndmin=2)
        pieces = {}
        for number in np.unique(rows[:, 0]):
            own = rows[rows[:, 0] == number]
            _, start_ms, end_ms, instrument, pitch, *places = own[np.lexsort((own[:, 4], own[:, 1]))].T
            notes = Notes.from_columns(start_ms / 1000, end_ms / 1000, pitch, instrument=instrument)
            pieces[int(number)] = Performance(notes, beats=beats_at(notes, places[0]) if places else None)
    except (ValueError, IndexError, EOFError, lzma.LZMAError, AmtError) as error:
        raise AmtError(f"{path}: expected rows of id, start_ms, end_ms, instrument, note ({error})") from error
    return pieces


def _pop909_beats(path: Path) -> Beats:
    rows = [line.split() for line in read_bytes(path).splitlines() if line.strip()]
    try:
        time_s, _, is_downbeat = np.array(rows, dtype=float).T
        numbers = np.arange(len(time_s))
        last_downbeat = np.maximum.accumulate(np.where(is_downbeat, numbers, -1))
        return Beats.from_columns(time_s, np.where(last_downbeat < 0, 0, numbers - last_downbeat + 1))
    except (ValueError, AmtError) as error:
        raise AmtError(f"{path}: expected rows of a time and two marks, the second for downbeats") from error


def _pop909_keys(path: Path) -> Keys:
    rows: list[tuple[float, int, bool]] = []
    for line in filter(str.strip, read_bytes(path).decode(errors="replace").splitlines()):
        key = re.fullmatch(r"(\d+\.?\d*)\s+\S+\s+([A-G])([#b]?):(maj|min)", line.strip())
        if not key:
            raise AmtError(f"{path}: expected rows of two times and a key such as Gb:maj, not {line[:40]!r}")
        minor = key[4] == "min"
        accidental = (key[3] == "#") - (key[3] == "b")
        rows.append((float(key[1]) if rows else 0.0, *Key.spelled(key[2], accidental, minor)))
    return Keys(rows)
