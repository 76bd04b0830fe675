"""Finding the beats, bars and metre of a piece, or that it has none, and then its key.

A network hears the notes, the drums and the sound's own onsets. Its first hearing settles the level at which the whole
piece is counted. The second, at that tempo, gives the beats and the bar lines.
"""

from dataclasses import replace

import numpy as np

from amt.errors import AmtError, Setting
from amt.inference.options import Options
from amt.inference.scorer import Scorer
from amt.inference.tape import Tape
from amt.music.events import Beats, Hits
from amt.music.performance import Performance
from amt.stages.beats import tempo, timing
from amt.stages.beats.attacks import attacks_on
from amt.stages.beats.bars import find_bars
from amt.stages.beats.clock import Clock
from amt.stages.beats.counting import Count
from amt.stages.beats.cues import Music
from amt.stages.beats.hearing import hear
from amt.stages.beats.outputs import chances, metre_class
from amt.stages.beats.pulse import beat_frames
from amt.stages.key import with_keys

_LEAST_CHORDS = 6
_SURELY_FREE = 0.8
_LEAD_IN_S = 0.5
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
        is_hinted = bool(options.metre or options.tempo_near) or options.first_downbeat_s is not None
        if not len(onsets_s) or not (is_hinted or np.sum(np.diff(onsets_s) > 0.1) >= _LEAST_CHORDS):
            return None
        start_s = onsets_s[0] - _LEAD_IN_S
        stop_s = min(max(music.notes.end_s, onsets_s[-1]), onsets_s[-1] + _LAST_NOTE_S) + _LEAD_IN_S
        metre = metre_class(options.metre[0]) if options.metre else None

        if options.tempo_near:
            clock = Clock.following(np.array([start_s]), np.array([60 / options.tempo_near]), start_s)
        else:
            clock = Clock.even(start_s)
            outputs = hear(self.scorer, music, clock, stop_s, metre)
            if (
                not is_hinted
                and chances(outputs["metre"])[clock.frames(onsets_s).astype(int), -1].mean() > _SURELY_FREE
            ):
                return None
            beat_s = tempo.beat_lengths_s(outputs["period"])
            clock = Clock.following(start_s + np.arange(len(beat_s)), beat_s, start_s)

        outputs = hear(self.scorer, music, clock, stop_s, metre)
        frames = beat_frames(outputs)
        beats_s = clock.seconds(frames)
        is_kept = beats_s > onsets_s[0] - 0.07
        frames = frames[is_kept]
        if len(frames) < 2:
            return None
        beats_s, is_marked = timing.on_onsets(beats_s[is_kept], onsets_s)
        bars = find_bars(outputs[frames.round().astype(int).clip(0, len(outputs) - 1)], options.metre)
        count = Count(beats_s, bars).mended(is_marked, strictly=bool(options.metre))
        if options.first_downbeat_s is not None:
            count = count.from_downbeat(options.first_downbeat_s)
        even_s = timing.steadied(count.beats_s)
        return count if even_s is None else replace(count, beats_s=even_s)
