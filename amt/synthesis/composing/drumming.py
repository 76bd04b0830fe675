"""Drum parts: a drummer's recorded groove, or one that is made up, and the percussion beside it.

A part is `Notes` whose pitches are General MIDI's drum keys.
"""

from collections.abc import Sequence

import numpy as np

from amt.music.events import DRUMS, Hits
from amt.music.notes import Notes
from amt.music.performance import Performance
from amt.synthesis.chance import Rng, pick
from amt.synthesis.composing.harmony import Harmony
from amt.synthesis.composing.repertoire import Genre, of_genre

_KICK = 36
_SIDE_STICK = 37
_SNARE = 38
_CLAP = 39
_HI_HAT = 42
_FLOOR_TOM = 43
_PEDAL = 44
_OPEN_HI_HAT = 46
_RIDE = 51
_TAMBOURINE = 54
_COWBELL = 56
_TOMS = (50, 48, 47, 45, 43, 41)
_CRASHES = (49, 49, 57, 57, 55, 52)
_HAND_DRUMS = (60, 63, 64)
_SHAKERS = (69, 70)

_STEPS = 4  # to a beat
_BACKBEATS = {2: (1,), 3: (1, 2), 4: (1, 3)}  # by the bar's length
_TEMPO_REACH = 1.15  # the factor by which a groove may be hurried or slowed
_TRIES = 6  # a score is read only when it is picked
_SOFTEST = 20  # of a groove's velocities. Below it are sticks that bounce, and pads that answer their neighbours
_LEFT_OUT_SHARES = {DRUMS["hi-hat"] + DRUMS["cymbal"]: 0.16, DRUMS["snare"]: 0.07, DRUMS["kick"]: 0.04}

_Stroke = tuple[float, int, float]
"""Its step in the bar, its key and its velocity."""


def recorded_groove(harmony: Harmony, scores: Sequence[Performance]) -> Notes | None:
    """Some bars of a score that has only drums, in the harmony's metre and near its tempo, if one is found."""
    rng = harmony.rng
    genre = Genre.GROOVE if rng.random() < 0.9 else Genre.FILL
    grooves = of_genre(scores, genre)
    tried = (pick(rng, grooves) for _ in range(_TRIES if grooves else 0))
    groove = next((groove for groove in tried if _suits(groove, harmony)), None)
    if groove is None:
        return None
    assert groove.drums and groove.beats
    hits = groove.drums.select((groove.drums.kind >= 0) & (groove.drums.velocity >= _SOFTEST))
    in_beats = (hits.time_s - groove.beats.downbeats_s[0]) / _beat_s(groove)
    bars = max(round(in_beats.max(initial=0) / harmony.beats_per_chord), 1)
    spare_bars = max(bars - len(harmony.chords), 0)
    time_s = in_beats * harmony.beat_s - rng.integers(spare_bars + 1) * harmony.chord_s
    loop = hits.replace(time_s=time_s).between(-0.05, bars * harmony.chord_s - 0.05)
    starts_s = np.arange(0, harmony.duration_s, bars * harmony.chord_s)
    hits = Hits.join(loop.retimed(0, start_s=start_s) for start_s in starts_s).between(-1, harmony.duration_s)
    return _as_notes(_on_other_drums(rng, hits))


def new_groove(harmony: Harmony, swung: bool = False) -> Notes:
    """One bar that repeats, with small changes, and now and then a fill and a crash."""
    rng = harmony.rng
    steps = _STEPS * harmony.beats_per_chord
    jazz = swung and rng.random() < 0.5
    usual = _jazz_time(harmony) if jazz else _kicks_and_snares(harmony) + _timekeeping(harmony)
    flam_share = pick(rng, (0.0,) * 6 + (0.1, 0.5))
    fill_share = pick(rng, (0.0, 0.15, 0.4))
    crash_share = pick(rng, (0.0, 0.1, 0.5))
    crashes = (pick(rng, _CRASHES), pick(rng, _CRASHES))
    bars = []
    filled = False
    for _ in harmony.chords:
        bar = [stroke for stroke in usual if rng.random() < 0.96]
        if rng.random() < 0.3:
            bar.append((2 * int(rng.integers(steps // 2)), pick(rng, (_KICK, _KICK, _SNARE)), 75))
        if jazz:
            bar += _comping(harmony)
        if rng.random() < (0.8 if filled else crash_share):
            bar = [stroke for stroke in bar if stroke[0] or stroke[1] == _KICK] + [(0, pick(rng, crashes), 100)]
        if filled := rng.random() < fill_share:
            start = steps - _STEPS * pick(rng, (1, 1, 2))
            bar = [stroke for stroke in bar if stroke[0] < start] + _fill(harmony, start, steps)
        bars.append(bar + _grace_strokes(harmony, bar, flam_share))
    return _in_turn(harmony, bars)


def percussion(harmony: Harmony) -> Notes:
    """A tambourine, a shaker, claps, a cowbell or hand drums. None of these is one of the kit's drums."""
    rng = harmony.rng
    steps = range(_STEPS * harmony.beats_per_chord)
    backbeats = [_STEPS * beat for beat in _BACKBEATS[harmony.beats_per_chord]]
    shaken = pick(rng, (_TAMBOURINE, *_SHAKERS))
    patterns: list[list[_Stroke]] = [
        [(step, shaken, 60 if step % _STEPS else 85) for step in steps[:: pick(rng, (1, 2))]],
        [(step, _TAMBOURINE, 95) for step in backbeats[pick(rng, (0, -1)) :]],
        [(step, _CLAP, 100) for step in backbeats],
        [(step, pick(rng, _HAND_DRUMS), rng.uniform(60, 110)) for step in steps if rng.random() < 0.4],
        [(step, _COWBELL, 85) for step in steps[::_STEPS]],
    ]
    return _in_turn(harmony, [patterns[pick(rng, (0, 0, 0, 1, 1, 1, 2, 3, 3, 4))]] * len(harmony.chords))


def with_drums_left_out(rng: Rng, part: Notes) -> Notes:
    """Or a listener would learn that a hi-hat goes with every kick, and a snare with every backbeat."""
    keys = [key for kinds, share in _LEFT_OUT_SHARES.items() if rng.random() < share for key in kinds]
    kept = part[~np.isin(part.pitch, keys)]
    return kept if len(kept) > len(part) / 5 else part


def _beat_s(groove: Performance) -> float:
    assert groove.beats
    return float(groove.beats.time_s[1] - groove.beats.time_s[0])


def _suits(groove: Performance, harmony: Harmony) -> bool:
    beats = groove.beats
    if not groove.drums or not beats or len(beats) < 2:
        return False
    if not 1 / _TEMPO_REACH < _beat_s(groove) / harmony.beat_s < _TEMPO_REACH:
        return False
    return beats.place.max() == harmony.beats_per_chord and 1 in beats.place


def _on_other_drums(rng: Rng, hits: Hits) -> Hits:
    """Drummers keep time with the pedal far more than is heard on records, and seldom on a tom."""
    if rng.random() < 0.6:
        hits = hits.select(hits.key != _PEDAL)
    keys = hits.key
    if rng.random() < 0.15:
        keys = np.where(np.isin(keys, DRUMS["hi-hat"]), pick(rng, (_RIDE, _RIDE, _OPEN_HI_HAT, _FLOOR_TOM)), keys)
    return hits.replace(key=keys)


def _kicks_and_snares(harmony: Harmony) -> list[_Stroke]:
    rng = harmony.rng
    steps = range(_STEPS * harmony.beats_per_chord)
    backbeats = [_STEPS * beat for beat in _BACKBEATS[harmony.beats_per_chord]]
    if harmony.beats_per_chord == 4 and rng.random() < 0.1:  # half time
        backbeats = [2 * _STEPS]
    elif harmony.beat_s > 0.45 and rng.random() < 0.08:  # double time
        backbeats = list(steps[2::_STEPS])
    snare = pick(rng, (_SNARE,) * 10 + (40, 40, _SIDE_STICK, _SIDE_STICK, _HI_HAT, pick(rng, _TOMS)))
    strokes: list[_Stroke] = [(step, snare, 100) for step in backbeats]
    four_on_the_floor = rng.random() < 0.2
    busy = 4.0 if rng.random() < 0.04 else rng.uniform(0, 0.45)  # on every step, with two pedals
    ghosts = pick(rng, (0,) * 8 + (0.1, 0.1, 0.3, 0.3, 1.0))
    tom_share = pick(rng, (0,) * 6 + (0.3,))
    with_tom = pick(rng, backbeats) if rng.random() < 0.08 else None
    if with_tom is not None:  # in place of the snare, or with it
        strokes = [stroke for stroke in strokes if stroke[0] != with_tom or rng.random() < 0.4]
        strokes.append((with_tom, pick(rng, _TOMS), 100))
    for step in steps:
        on_beat = step % _STEPS == 0
        if step in backbeats:
            chance = 1.0 * four_on_the_floor
        else:
            chance = (0.85 if step else 1.0) if on_beat else busy / (4 if step % 2 else 1)
        if rng.random() < chance:
            strokes.append((step, _KICK, 100 if on_beat else 85))
        elif not on_beat and rng.random() < ghosts:
            strokes.append((step, _SNARE, rng.uniform(35, 80)))
        elif step % 2 == 0 and rng.random() < tom_share:
            strokes.append((step, pick(rng, _TOMS), 90))
    return strokes


def _timekeeping(harmony: Harmony) -> list[_Stroke]:
    rng = harmony.rng
    if rng.random() < 0.15:
        return []
    key = pick(rng, (_HI_HAT,) * 9 + (_OPEN_HI_HAT,) * 2 + (_RIDE,) * 4 + (59, 53, 49, _FLOOR_TOM, _PEDAL))
    every = pick(rng, (2, 2, 2, 2, 4, 1 if harmony.beat_s > 0.5 else 4))
    accent = rng.uniform(0, 35)
    opened = pick(rng, (0, 0, 0.2, 1)) * (key == _HI_HAT)
    strokes: list[_Stroke] = []
    for step in range(0, _STEPS * harmony.beats_per_chord, every):
        is_open = step % _STEPS == 2 and rng.random() < opened
        strokes.append((step, _OPEN_HI_HAT if is_open else key, 90 - accent * bool(step % _STEPS)))
    if key == _RIDE and rng.random() < 0.3:
        strokes += [(_STEPS * beat, _PEDAL, 80) for beat in _BACKBEATS[harmony.beats_per_chord]]
    return strokes


def _jazz_time(harmony: Harmony) -> list[_Stroke]:
    """The ride pattern, with the hi-hat's pedal on the backbeats. The swing is added later."""
    rng = harmony.rng
    key = pick(rng, (_RIDE,) * 6 + (59, _HI_HAT, _SNARE))
    feathered = rng.random() < 0.3
    strokes: list[_Stroke] = []
    for beat in range(harmony.beats_per_chord):
        step = _STEPS * beat
        strokes.append((step, key, 80))
        if beat in _BACKBEATS[harmony.beats_per_chord]:
            strokes += [(step, _PEDAL, 90), (step + 2, key, 65)]
        if feathered:
            strokes.append((step, _KICK, 45))
    return strokes


def _comping(harmony: Harmony) -> list[_Stroke]:
    """A jazz drummer's remarks, which differ in every bar."""
    rng = harmony.rng
    steps = [step for step in range(0, _STEPS * harmony.beats_per_chord, 2) if rng.random() < 0.3]
    return [(step, pick(rng, (_SNARE, _SNARE, _SNARE, _KICK)), rng.uniform(35, 95)) for step in steps]


def _grace_strokes(harmony: Harmony, bar: list[_Stroke], share: float) -> list[_Stroke]:
    """What makes flams of a share of the strokes on the snare and the toms."""
    rng = harmony.rng
    flams = [stroke for stroke in bar if stroke[0] and stroke[1] in (_SNARE, *_TOMS) and rng.random() < share]
    step_s = harmony.beat_s / _STEPS
    return [(step - rng.uniform(0.035, 0.06) / step_s, key, 0.8 * velocity) for step, key, velocity in flams]


def _fill(harmony: Harmony, start: int, stop: int) -> list[_Stroke]:
    """Down the drums, from the snare."""
    rng = harmony.rng
    steps = np.arange(start, stop, pick(rng, (1, 1, 4 / 3, 2)))
    drums = (_SNARE,) * pick(rng, (1, 4, 20)) + _TOMS
    order = np.sort(rng.integers(len(drums), size=len(steps)))
    return [(step, drums[index], rng.uniform(75, 110)) for step, index in zip(steps, order, strict=True)]


def _in_turn(harmony: Harmony, bars: list[list[_Stroke]]) -> Notes:
    step_s = harmony.beat_s / _STEPS
    rows = [(index * harmony.chord_s + step * step_s, *rest) for index, bar in enumerate(bars) for step, *rest in bar]
    return _as_notes(Hits(rows))


def _as_notes(hits: Hits) -> Notes:
    onset_s = hits.time_s.clip(min=0)
    return Notes.from_columns(onset_s, onset_s + 0.15, hits.key, hits.velocity)
