"""Giving the singers their bends, and a lone singer the notes that the voice's own pitch shows."""

from dataclasses import replace

import numpy as np

from amt.inference.options import Options
from amt.inference.tape import Tape
from amt.music.events import Bends
from amt.music.notes import Notes
from amt.music.performance import Performance
from amt.music.pitch import CONCERT_A_HZ
from amt.music.timbres import INDEX, TIMBRES, timbre_of
from amt.stages.parts.evidence import Evidence
from amt.stages.singing.bends import bends_of
from amt.stages.singing.contour import contour
from amt.stages.singing.notes import held_through, sung_notes, sung_share
from amt.stages.singing.salience import FRAME_S

_DEALT = 0.3  # of a note's chance of being sung comes from its having been dealt to the singer
_SURE = 0.95  # the chance at which a note stays the singer's, however soft it is
_UNDOUBLED = 0.25  # the chance at which a note that turns out to be sung is not the backing's too


def with_singers(dealt: Performance, evidence: Evidence, tape: Tape, options: Options) -> Performance:
    """Where several sing, a contour could stray from one to another, so each keeps the notes that were dealt."""
    singers = np.unique(dealt.notes.part[timbre_of(dealt.notes.instrument) == INDEX["voice"]]).tolist()
    if len(singers) == 1:
        return _with_lone_singer(dealt, singers[0], evidence, tape, options)
    bends = []
    for singer in singers:
        own = dealt.notes[dealt.notes.part == singer]
        course = _contour_in_keys(dealt, tape, own, np.ones(len(own)), stays_on_notes=True)
        bends.append(bends_of(course, own).replace(part=singer))
    return replace(dealt, bends=Bends.join(bends)) if singers else dealt


def _with_lone_singer(dealt: Performance, singer: int, evidence: Evidence, tape: Tape, options: Options) -> Performance:
    heard = evidence.notes
    own = dealt.notes[dealt.notes.part == singer]
    is_own = heard.among(own)
    chances = _chances(evidence, is_own)
    course = _contour_in_keys(dealt, tape, heard, chances, stays_on_notes=False)
    is_too_soft = (chances > _SURE) & (sung_share(course, heard) < 0.5)
    course = held_through(course, own if len(dealt.parts) == 1 else heard[is_too_soft])
    sung = _as_asked(sung_notes(course, own), options).clip(dealt.end_s)

    is_sung = sung_share(course, heard) > 0.5
    backing = dealt.notes[dealt.notes.part != singer]
    notes = [
        sung.replace(instrument=own.instrument[0], part=singer),
        backing[~backing.among(heard[is_sung & (chances > _UNDOUBLED)])],
        _for_the_backing(dealt, evidence, is_own & ~is_sung & ~heard.among(backing)),
    ]
    return replace(dealt, notes=Notes.join(notes), bends=bends_of(course, sung).replace(part=singer))


def _chances(evidence: Evidence, is_own: np.ndarray) -> np.ndarray:
    """That each note is sung. The model may doubt a whole voice, so it is measured by that voice's better notes."""
    as_a_voice = evidence.timbres[:, INDEX["voice"]] * (1 - evidence.stray) + 1e-9
    return _DEALT * is_own + (1 - _DEALT) * (as_a_voice / np.quantile(as_a_voice[is_own], 0.75)).clip(max=1)


def _as_asked(notes: Notes, options: Options) -> Notes:
    in_range = (notes.pitch >= options.lowest_pitch) & (notes.pitch <= options.highest_pitch)
    return notes[in_range & (notes.duration_s >= (options.min_note_s or 0))]


def _for_the_backing(dealt: Performance, evidence: Evidence, chosen: np.ndarray) -> Notes:
    """Each goes to the likeliest of those who can play two notes at once."""
    programs = np.array([part.instrument for part in dealt.parts])
    able = np.flatnonzero([TIMBRES[index].plays != "line" for index in timbre_of(programs)])
    if not len(able):
        return Notes()
    takers = able[evidence.timbres[chosen][:, timbre_of(programs[able])].argmax(axis=1)]
    return evidence.notes[chosen].replace(instrument=programs[takers], part=takers + 1)


def _contour_in_keys(
    performance: Performance, tape: Tape, notes: Notes, chances: np.ndarray, stays_on_notes: bool
) -> np.ndarray:
    def sharp(times_s: np.ndarray) -> np.ndarray:
        return 12 * np.log2(performance.tuning_at(times_s) / CONCERT_A_HZ)

    at_440 = notes.replace(pitch=notes.pitch + sharp(notes.onset_s))
    pitch = contour(tape, at_440, chances, stays_on_notes=stays_on_notes)
    return pitch - sharp(np.arange(len(pitch)) * FRAME_S)
