"""JAMS annotations, such as GuitarSet's: notes with fractional pitches, and any beats and keys."""

import json
import re
from typing import Any

from amt.errors import AmtError
from amt.formats.base import Format, Source
from amt.music.events import Beats, Keys
from amt.music.notes import Notes
from amt.music.performance import Part, Performance
from amt.music.signatures import Key

_GUITAR = Part("guitar", 26)
_GUITARSET_STRINGS = list("012345")
_KEY = re.compile(r"([A-G])([#b]?)(?::(major|minor|ionian|aeolian))?")

Annotation = dict[str, Any]


def read_jams(source: Source) -> Performance:
    try:
        annotations = json.loads(source.data)["annotations"]
        notes, parts = _notes(_named(annotations, "note_midi"))
        beats = _beats(_named(annotations, "beat_position") + _named(annotations, "beat"))
        keys = _keys(_named(annotations, "key_mode"))
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise AmtError(f"is not a JAMS file ({type(error).__name__}: {error})") from error
    return Performance(notes, parts=parts, beats=beats, keys=keys)


def _named(annotations: list[Annotation], namespace: str) -> list[Annotation]:
    return [annotation for annotation in annotations if annotation["namespace"] == namespace]


def _notes(annotations: list[Annotation]) -> tuple[Notes, tuple[Part, ...]]:
    """A part for each annotation, except that GuitarSet's six are the strings of one guitar."""
    if not annotations:
        raise AmtError("has no note_midi annotation")
    sources = [str(annotation.get("annotation_metadata", {}).get("data_source")) for annotation in annotations]
    rows = [
        (note["time"], note["time"] + note["duration"], note["value"], 0, 0, part)
        for part, annotation in enumerate(annotations, 1)
        for note in annotation["data"]
    ]
    notes = Notes(rows).clip(float("inf"))
    if sorted(sources) == _GUITARSET_STRINGS:
        return notes.replace(instrument=_GUITAR.instrument, part=1), (_GUITAR,)
    return notes, (Part(),) * len(annotations)


def _beats(annotations: list[Annotation]) -> Beats | None:
    """Those of the first annotator. A beat's value is its place in the bar, or an object that holds it, or nothing."""
    if not annotations:
        return None
    rows = []
    for beat in annotations[0]["data"]:
        place = beat["value"]["position"] if isinstance(beat["value"], dict) else beat["value"]
        rows.append((beat["time"], place if place in range(256) else 0))
    return Beats(rows)


def _keys(annotations: list[Annotation]) -> Keys | None:
    """Those of the first annotator that are major or minor."""
    rows = []
    for key in annotations[0]["data"] if annotations else ():
        if match := _KEY.fullmatch(key["value"]):
            letter, accidental, mode = match.groups()
            minor = mode in ("minor", "aeolian")
            rows.append((key["time"], *Key.spelled(letter, {"#": 1, "b": -1, "": 0}[accidental], minor)))
    return Keys(rows) if rows else None


FORMATS = [Format("jams", ".jams", read_jams, label_rank=30)]
