"""The last step: from ticks on the timeline to the bars and quarters of a `Score`."""

from fractions import Fraction
from functools import cache
from itertools import accumulate

import numpy as np

from amt.music.events import Keys
from amt.music.score import Bar, Chord, Score, Staff, Voice, WrittenPart
from amt.notation.marks import Clock, dynamics, paused_beats, pedal_marks, tempo_marks
from amt.notation.players import Player
from amt.notation.timeline import TICKS, Timeline
from amt.notation.voices import Stem

_STACCATO = 0.45  # of the written length
_STACCATO_S = (0.15, 0.8)  # written lengths outside these get no dot


def laid_out(players: list[Player], timeline: Timeline, keys: Keys | None, title: str) -> Score:
    """Silent bars before and after the music are left out."""
    stems = [stem for player in players for stem in player.stems]
    origin = _origin(stems, timeline)
    first_bar, last_bar = timeline.bar_at([origin, max((stem.end - 1 for stem in stems), default=origin)]).tolist()
    clock = _clock(timeline, origin)
    bars = tuple(_bar(number, timeline, keys or Keys([(0, 0)]), clock) for number in range(first_bar, last_bar + 1))
    pauses = paused_beats(stems, timeline)
    parts = tuple(_part(player, timeline, clock, pauses) for player in players)
    words = "Freely" if timeline.is_free else "Swing" if timeline.is_swung else ""
    return Score(title, bars, parts, tempo_marks(timeline, bars, first_bar, words) if stems else ())


def _origin(stems: list[Stem], timeline: Timeline) -> int:
    """Where the score starts: at the first note if that is an upbeat, and else at the bar line before it."""
    first = min((stem.start for stem in stems), default=0)
    bar = int(timeline.bar_at(first))
    bar_start, bar_end = (TICKS * timeline.downbeats[bar : bar + 2]).tolist()
    if 2 * (first - bar_start) < bar_end - bar_start or all(stem.start < bar_end for stem in stems):
        return bar_start
    beat = first // TICKS
    parts = 3 if timeline.lengths[beat].numerator == 3 else 4
    ticks = [tick for stem in stems for tick in (stem.start, stem.end) if tick // TICKS == beat]
    is_plain = first % (TICKS // parts) == 0 and all(tick % (TICKS // (8 * parts)) == 0 for tick in ticks)
    return first if is_plain else beat * TICKS


def _clock(timeline: Timeline, origin: int) -> Clock:
    lengths = [*timeline.lengths, Fraction(0)]
    opening = sum(lengths[: origin // TICKS]) + lengths[origin // TICKS] * Fraction(origin % TICKS, TICKS)
    beat_starts = list(accumulate(lengths, initial=-opening))

    @cache
    def quarters(ticks: int) -> Fraction:
        beat, tick = divmod(ticks, TICKS)
        return beat_starts[beat] + lengths[beat] * Fraction(tick, TICKS) if tick else beat_starts[beat]

    return quarters


def _bar(number: int, timeline: Timeline, keys: Keys, clock: Clock) -> Bar:
    first, last = timeline.downbeats[number : number + 2].tolist()
    start = max(clock(first * TICKS), Fraction(0))
    key = max(keys.time_s.searchsorted(timeline.seconds_at((first + last) / 2)) - 1, 0)
    length = clock(last * TICKS) - start
    return Bar(start, length, timeline.metres[number], int(keys.sharps[key]), bool(keys.minor[key]))


def _part(player: Player, timeline: Timeline, clock: Clock, pauses: np.ndarray) -> WrittenPart:
    staves = []
    for upper, lower in player.staves:
        voices = (upper, lower) if lower else (upper,)
        staves.append(Staff(tuple(_voice(stems, timeline, clock, pauses, player.is_drums) for stems in voices)))
    return WrittenPart(
        player.part.name,
        player.part.instrument,
        tuple(staves),
        player.is_drums,
        dynamics(player, timeline, clock),
        pedal_marks(player, timeline, clock),
    )


def _voice(stems: list[Stem], timeline: Timeline, clock: Clock, pauses: np.ndarray, is_drums: bool) -> Voice:
    dots = [False] * len(stems) if is_drums or not stems else _staccato(stems, timeline)
    pauses_before = pauses.searchsorted([(stem.start, stem.end) for stem in stems])
    return tuple(
        Chord(
            start=clock(stem.start),
            length=clock(stem.end) - clock(stem.start),
            pitches=tuple(sorted({note.pitch for note in stem.notes})),
            graces=tuple(pitch for note in stem.notes for pitch in note.graces),
            spread=len(stem.notes) > 1 and stem.notes[0].spread,
            staccato=staccato,
            trill=any(note.trill for note in stem.notes),
            fermata=before_end > before_start,
        )
        for stem, staccato, (before_start, before_end) in zip(stems, dots, pauses_before.tolist(), strict=True)
    )


def _staccato(stems: list[Stem], timeline: Timeline) -> list[bool]:
    """Chords that sound for a small part of their value, among others that do."""
    ticks = np.array([(stem.start, stem.end) for stem in stems])
    written_s = np.diff(timeline.seconds_at(ticks / TICKS))[:, 0]
    sounded_s = np.array([max(note.offset_s - note.onset_s for note in stem.notes) for stem in stems])
    may_be = (written_s > _STACCATO_S[0]) & (written_s < _STACCATO_S[1]) & (np.diff(ticks)[:, 0] <= TICKS)
    is_short = may_be & (sounded_s < _STACCATO * written_s)
    return (is_short & (np.convolve(is_short, np.ones(5))[2:-2] >= 3)).tolist()
