"""A score as a performance. Each `<part>` with pitched notes is a part, however many staves it has.

Notes are at concert pitch, with the velocity of the last dynamic mark. Tied notes are one, a staccato note has half
its length, and grace notes come before the beat. Ornaments, hairpins and fermatas are not played. A key signature
that names no mode is read as major, and a score without a tempo goes at 120 quarters a minute.
"""

from xml.etree.ElementTree import Element

import numpy as np

from amt.errors import AmtError
from amt.formats.base import Source, check_pitches
from amt.formats.musicxml.container import score_element
from amt.formats.musicxml.part import PartReader, number
from amt.formats.musicxml.timeline import Timeline
from amt.music.events import Hits, Pedals
from amt.music.instruments import NAMES
from amt.music.notes import Notes
from amt.music.performance import Part, Performance

_VOICE = 54  # the General MIDI program
_TIE_TOLERANCE = 0.02  # quarters; tuplets are often rounded to whole divisions


def read_musicxml(source: Source) -> Performance:
    score = score_element(source.data)
    listed = {entry.get("id"): entry for entry in score.iterfind("part-list/score-part")}
    entries = [listed.get(part.get("id"), Element("score-part")) for part in score.findall("part")]
    readers = [_read_part(part, entry) for part, entry in zip(score.findall("part"), entries, strict=True)]
    timeline = Timeline(readers)

    parts = []
    notes = []
    drums = []
    pedals = []
    for entry, reader in zip(entries, readers, strict=True):
        played, hits = _played(reader, timeline)
        drums.append(hits)
        if played:
            parts.append(_described(entry))
            presses = _pedals(reader, timeline)
            sounding = played.sustained(presses.down_s, presses.up_s)
            notes.append(sounding.replace(part=len(parts), instrument=parts[-1].instrument))
            pedals.append(presses.replace(part=len(parts)))
    performance = Performance(
        Notes.join(notes),
        parts=tuple(parts),
        drums=Hits.join(drums),
        pedals=Pedals.join(pedals),
        beats=timeline.beats(),
        tempos=timeline.tempos(),
        metres=timeline.metres(),
        keys=timeline.keys(),
    )
    check_pitches(performance.notes)
    return performance


def _read_part(part: Element, entry: Element) -> PartReader:
    drum_keys = {
        instrument.get("id", ""): round(number(key, "a drum's key", 1, 128)) - 1
        for instrument in entry.findall("midi-instrument")
        if (key := instrument.findtext("midi-unpitched"))
    }
    reader = PartReader(drum_keys)
    for measure in part.findall("measure"):
        try:
            reader.read_bar(measure)
        except AmtError as error:
            place = f"part {part.get('id')!r:.20}, bar {measure.get('number')!r:.20}: "
            raise AmtError(place, *error.args) from error
    return reader


def _described(entry: Element) -> Part:
    """A singer's part is a voice's, though editors often have it played back on an oboe."""
    name = " ".join(entry.findtext("part-name", "").split())
    if entry.findtext("score-instrument/instrument-sound", "").startswith("voice."):
        return Part(name, _VOICE)
    if program := entry.findtext("midi-instrument/midi-program"):
        return Part(name, round(number(program, "a MIDI program", 0, 128)))
    plain_name = name.lower().rstrip(" .0123456789").replace(" ", "_")
    return Part(name, NAMES.index(plain_name) if plain_name in NAMES else 0)


def _played(reader: PartReader, timeline: Timeline) -> tuple[Notes, Hits]:
    heads = zip(timeline.quarters(reader.heads).tolist(), reader.heads, strict=True)
    rows: list[list[float]] = []
    open_ties: dict[float, list[list[float]]] = {}
    for onset, head in sorted(heads):
        waiting = [row for row in open_ties.pop(head.pitch, ()) if row[1] > onset - _TIE_TOLERANCE]
        row = min(waiting, key=lambda row: row[1]) if head.tied_back and waiting else None
        if row and row[1] < onset + _TIE_TOLERANCE:
            waiting = [other for other in waiting if other is not row]
        else:
            row = [onset, onset, head.pitch, head.velocity, head.is_drum]
            rows.append(row)
        row[1] = round(onset + head.length * (0.5 if head.staccato and not head.tied_on else 1.0), 9)
        if head.tied_on:
            waiting.append(row)
        open_ties[head.pitch] = waiting[-4:]  # one for each of a staff's voices

    onsets, offsets, pitch, velocity, is_drum = np.array(rows).reshape(-1, 5).T
    velocity = np.where(velocity > 0, velocity, _dynamics_at(onsets, reader, timeline))
    onset_s = timeline.seconds(onsets)
    notes = Notes.from_columns(*np.array([onset_s, timeline.seconds(offsets), pitch, velocity])[:, is_drum == 0])
    return notes, Hits.from_columns(*np.array([onset_s, pitch, velocity])[:, is_drum == 1])


def _dynamics_at(quarters: np.ndarray, reader: PartReader, timeline: Timeline) -> np.ndarray:
    """Unknown before the first mark."""
    marks = sorted(reader.velocities)
    levels = np.array([0, *(mark.value for mark in marks)])
    return levels[np.searchsorted(timeline.quarters(marks), quarters, side="right")]


def _pedals(reader: PartReader, timeline: Timeline) -> Pedals:
    """A press lasts until the next mark of either kind, or the end."""
    marks = sorted(reader.pedals)
    times_s = timeline.seconds(np.append(timeline.quarters(marks), timeline.end))
    is_down = np.array([mark.value == 1 for mark in marks], dtype=bool) & (np.diff(times_s) > 0)
    return Pedals.from_columns(times_s[:-1][is_down], times_s[1:][is_down])
