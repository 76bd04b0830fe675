"""Finding the beats, bars and metre of a piece, or that it has none, and then its key.

A network hears the notes, the drums and the sound's own onsets. Its first hearing settles the level at which the whole
piece is counted. The second, at that tempo, gives the beats and the bar lines.
"""

from dataclasses import replace

import numpy as np

from amt.decoding.signals import softmax
from amt.errors import AmtError, Setting
from amt.inference.options import Options
from amt.inference.scorer import Scorer
from amt.inference.tape import Tape
from amt.music.events import Beats, Hits
from amt.music.performance import Performance
from amt.stages.beats import tempo, timing
from amt.stages.beats.attacks import attacks_on
from amt.stages.beats.bars import find_bars
from amt.stages.beats.counting import Count
from amt.stages.beats.cues import Music
from amt.stages.beats.hearing import Hearing, Listener
from amt.stages.beats.outputs import metre_class
from amt.stages.beats.pulse import beat_frames
from amt.stages.key import with_keys

_LEAST_CHORDS = 7
_SURELY_FREE = 0.8
_APART_S = 0.1
_EARLY_S = 0.07
_SHORTEST_S = 6.5  # two beats at the slowest tempo
_LAST_NOTE_S = 4.0


class BeatStage:
    def __init__(self, scorer: Scorer) -> None:
        self.scorer = scorer

    def __call__(self, performance: Performance, tape: Tape, options: Options) -> Performance:
        if options.first_downbeat_s is not None and options.first_downbeat_s > performance.end_s:
            raise AmtError(Setting("first_downbeat_s"), f" lies past the end, which is at {performance.end_s:.1f} s")
        music = Music(performance.notes.without_unisons(), performance.drums or Hits(), attacks_on(tape))
        count = self.count(music, options)
        beats, metres = (count.beats(), count.metres()) if count else (Beats(), None)
        return with_keys(replace(performance, beats=beats, metres=metres, tempos=None), options.key)

    def count(self, music: Music, options: Options) -> Count | None:
        """None where the music has no beat, and no hint says otherwise."""
        onsets_s = music.onsets_s
        is_hinted = bool(options.hints.keys() - {"key"})
        if len(np.unique(onsets_s // _APART_S)) < (1 if is_hinted else _LEAST_CHORDS):
            return None
        start_s, stop_s = _span(music, options.first_downbeat_s)
        listener = Listener(self.scorer, music, start_s, stop_s, options.metre and metre_class(options.metre[0]))

        first = listener.as_it_goes()
        if not is_hinted and softmax(first.at(onsets_s)["metre"])[:, -1].mean() > _SURELY_FREE:
            return None
        second = listener.in_time(tempo.beat_lengths_s(first.outputs["period"], options.tempo_near))
        if not options.tempo_near:  # or the first may have counted at another level
            second.heed(first)
        beats_s = second.clock.seconds(beat_frames(second.outputs, is_told=bool(options.tempo_near)))
        beats_s = beats_s[(beats_s > start_s - _EARLY_S) & (beats_s < stop_s + _EARLY_S)]
        return _in_bars(beats_s, onsets_s, second, options) if len(beats_s) > 1 else None


def _span(music: Music, downbeat_s: float | None) -> tuple[float, float]:
    """From the first onset, or an earlier downbeat, until the last chord has been heard."""
    first_s, last_s = music.onsets_s[[0, -1]]
    ends_s = [first_s, np.clip(music.notes.end_s, last_s, last_s + _LAST_NOTE_S)]
    if downbeat_s is not None:
        ends_s.append(downbeat_s)
    return min(ends_s), max(*ends_s, min(ends_s) + _SHORTEST_S)


def _in_bars(beats_s: np.ndarray, onsets_s: np.ndarray, hearing: Hearing, options: Options) -> Count:
    downbeat_s = options.first_downbeat_s
    if downbeat_s is not None:
        beats_s = timing.reaching(beats_s, downbeat_s)
    beats_s, is_marked = timing.on_onsets(beats_s, onsets_s)
    is_idle = timing.idle(beats_s, onsets_s)
    outputs = hearing.at(beats_s)
    outputs["downbeat"][beats_s > onsets_s[-1] + _APART_S] = 0  # the last chord's length says nothing of bars
    bars, counts = find_bars(outputs, is_idle, options.metre)
    count = Count(timing.evened(beats_s[counts], is_idle[counts]), bars)
    if options.metre:
        count = count.without_odd_bars(is_marked[counts])
    if downbeat_s is not None:
        count = count.from_downbeat(downbeat_s)
    return replace(count, beats_s=timing.steadied(count.beats_s))
