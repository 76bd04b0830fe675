"""`amt.notate`: beats, bars and key for notes that are known already, without the note model and without torch."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from amt.audio import Audio, read_blocks
from amt.errors import AmtError
from amt.formats import File, read_performance
from amt.formats.midi.beats import default_beats
from amt.inference.options import HINTS, Options
from amt.inference.result import Result
from amt.inference.tape import SAMPLE_RATE, Tape
from amt.music.events import Metres
from amt.music.notes import Notes
from amt.music.performance import Performance
from amt.music.score import beat_length
from amt.music.signatures import Metre, beats_in_bar
from amt.runtime.loading import Files, stages_for
from amt.stages.key import with_keys

_SAME_LEVEL = 1.2  # the most by which a tempo may differ from the one that it is near
_SAME_TIME_S = 0.03


def notate(
    music: Performance | Notes | File, *, audio: Audio | None = None, stages: Files = (), **hints: Any
) -> Result:
    """Give beats, bars and a key to a file of notes, or correct those of a transcription.

    `hints` are `metre`, `tempo_near`, `first_downbeat_s` and `key`, as in `amt.Options`. What the music states itself
    is kept unless a hint says otherwise. `audio` is the recording of the notes, whose own onsets help with a song's
    beats. `stages` may have a model of your own for beats.
    """
    if unknown := hints.keys() - HINTS.keys():
        raise AmtError(f"there is no hint {unknown.pop()}; choose from {', '.join(HINTS)}")
    options = Options(**hints)
    given = _as_performance(music)
    found = _with_implied_grid(given)
    if not _has_grid(found, options):
        with Tape() as tape:
            for block in () if audio is None else read_blocks(audio, SAMPLE_RATE, salvage=True):
                tape.append(block)
            found = stages_for(stages, "cpu")["beats"]()(found, tape, _as_before(found, options))
        if not given.keys:  # the stage has found the key, and there is none to weigh against it
            return Result(**vars(found))
    return Result(**vars(with_keys(found, options.key, stated=given.keys)))


def _as_performance(music: Performance | Notes | File) -> Performance:
    if isinstance(music, Notes):
        return Performance(music)
    return music if isinstance(music, Performance) else read_performance(music)


def _with_implied_grid(performance: Performance) -> Performance:
    """The beats that a sequencer's default gives, or the simple metre that labelled beats count."""
    if performance.beats is None:
        return replace(performance, beats=default_beats(performance))
    count = performance.beats.place.max(initial=0)
    if not performance.metres and count > 1 and beats_in_bar(count) == count:
        return replace(performance, metres=Metres([(0, count, 4)]))
    return performance


def _has_grid(performance: Performance, options: Options) -> bool:
    """Whether its bars are known, or known to be none, and agree with the hints."""
    beats = performance.beats
    if beats is None or len(beats) < 2:
        return beats is not None and options.hints.keys() <= {"key"}
    if not (performance.metres and len(beats.downbeats_s)):
        return False
    if options.metre and options.metre != _only_metre(performance):
        return False
    if options.tempo_near and not 1 / _SAME_LEVEL < options.tempo_near / beats.per_minute < _SAME_LEVEL:
        return False
    return options.first_downbeat_s is None or np.abs(beats.downbeats_s - options.first_downbeat_s).min() < _SAME_TIME_S


def _as_before(performance: Performance, options: Options) -> Options:
    """A hint corrects one thing. So the tempo stays unless the beat is another note value, and the metre with it."""
    if options.tempo_near or not performance.beats or len(performance.beats) < 2:
        return options
    own = performance.metres.longest(performance.end_s) if performance.metres else None
    if options.metre and own and beat_length(options.metre) != beat_length(own):
        return options
    with suppress(AmtError):  # a file may have what no hint can say, such as 1/32 at 900
        options = replace(options, tempo_near=performance.beats.per_minute)
        options = replace(options, metre=options.metre or _only_metre(performance))
    return options


def _only_metre(performance: Performance) -> Metre | None:
    """That of all its whole bars, if they have one."""
    if not (performance.metres and performance.beats and len(performance.beats.downbeats_s)):
        return None
    metre = performance.metres.longest(performance.end_s)
    counts = np.diff(np.flatnonzero(performance.beats.place == 1))
    return metre if (counts == beats_in_bar(metre[0])).all() else None
