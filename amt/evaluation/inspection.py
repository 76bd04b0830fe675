"""Looking a data set over for faults before training on it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

from amt.data.fingerprints import same_audio
from amt.data.pieces import Piece
from amt.data.sources import DataSettings
from amt.errors import AmtError
from amt.evaluation.listening import label_faults
from amt.evaluation.tables import format_table
from amt.inference.transcriber import Transcriber
from amt.music.grid import MultiF0, frame_times
from amt.music.notes import Notes

_PHRASE_NOTES = 12
_OTHER_LABELS = {"beats": "beats", "keys": "a key", "drums": "drum hits", "pedals": "pedals"}


@dataclass(frozen=True)
class InspectSettings:
    data: DataSettings


@dataclass(frozen=True)
class _Facts:
    seconds: float
    notes: int
    lowest: float
    highest: float
    polyphony: np.ndarray
    """How many frames hold each number of pitches."""


def inspect(pieces: Sequence[Piece], listener: Transcriber) -> tuple[str, list[AmtError]]:
    """A table of each split, and the faults found. `listener` hears whether labels fit their audio."""
    splits = defaultdict(list)
    faults = []
    phrases = {}
    others: Counter[str] = Counter()
    for piece in tqdm(pieces, "Inspecting", unit="piece", leave=False, delay=1, disable=None):
        try:
            labels = piece.labels()
            seconds, found = label_faults(piece, labels, listener)
        except AmtError as error:
            faults.append(error)
            continue
        faults += [AmtError(f"{piece.name}: {fault}") for fault in found]
        splits[piece.split or "all"].append(_facts(labels.notes, seconds))
        phrases[piece.name] = _phrases(labels.notes)
        others.update(words for name, words in _OTHER_LABELS.items() if getattr(labels, name))
        if not piece.has_note_labels:
            others["no labelled notes"] += 1
    header = ["Split", "Pieces", "Hours", "Notes", "Pitch range", "Mean polyphony", "Most at once"]
    table = format_table(header, (_row(split, facts) for split, facts in sorted(splits.items())))
    if others:
        table += "\n\nPieces with " + "; with ".join(f"{words}: {count}" for words, count in sorted(others.items()))
    return table, [*faults, *map(AmtError, _leaks(pieces, phrases))]


def _facts(notes: Notes, seconds: float) -> _Facts:
    sounding = MultiF0.from_notes(notes, frame_times(seconds, 0.05)).counts()
    polyphony = np.bincount(sounding, minlength=129)[:129]
    return _Facts(seconds, len(notes), notes.pitch.min(initial=127), notes.pitch.max(initial=0), polyphony)


def _row(split: str, facts: list[_Facts]) -> list[object]:
    polyphony = np.sum([one.polyphony for one in facts], axis=0)
    pitches = f"{min(one.lowest for one in facts):.0f}-{max(one.highest for one in facts):.0f}"
    if not any(one.notes for one in facts):
        pitches = "none"
    mean = float(polyphony @ np.arange(len(polyphony)) / max(polyphony[1:].sum(), 1))
    totals = [sum(one.seconds for one in facts) / 3600, sum(one.notes for one in facts)]
    return [split, len(facts), *totals, pitches, mean, np.flatnonzero(polyphony).max(initial=0)]


def _phrases(notes: Notes) -> set[int]:
    """Hashes of some runs of pitches, which two performances of one piece mostly share. Chords are read upwards."""
    chord = np.cumsum(np.diff(notes.onset_s, prepend=0) > 0.04)
    pitches = np.rint(notes.pitch[np.lexsort((notes.pitch, chord))]).tolist()
    hashes = {
        hash(tuple(pitches[start : start + _PHRASE_NOTES])) for start in range(max(len(pitches) - _PHRASE_NOTES + 1, 1))
    }
    return set(sorted(hashes)[:200]) if pitches else set()


def _leaks(pieces: Sequence[Piece], phrases: dict[str, set[int]]) -> Iterator[str]:
    holders: dict[object, list[Piece]] = defaultdict(list)
    originals = {copy.name: first for first, copy in same_audio(pieces)}
    for piece in pieces:
        own = phrases.get(piece.name, set())
        identities = [piece.work, ("audio", originals.get(piece.name, piece).name)]
        others = {
            other.name: other for key in (*identities, *own) for other in holders[key] if other.split != piece.split
        }
        same = {other.name for key in identities for other in holders[key]}
        shared = Counter(other.name for key in own for other in holders[key])
        for name, other in others.items():
            if name in same or shared[name] > 0.25 * min(len(own), len(phrases[name])):
                yield f"{name} ({other.split}) and {piece.name} ({piece.split}): are the same music in two splits"
        for key in (*identities, *own):
            holders[key].append(piece)
