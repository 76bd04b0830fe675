"""Turns that are rare in a drummer's grooves, and without which a listener learns to guess.

In most grooves a hi-hat or a ride goes with every drum. So whoever hears a cymbal ring takes each drum for another
stroke on it, and whoever hears a jingle in time takes it for a hi-hat.
"""

import numpy as np

from amt.music.events import DRUMS
from amt.music.notes import Notes
from amt.synthesis.chance import Rng, pick
from amt.synthesis.composing.harmony import Harmony

_CLOSED_HI_HAT = 42
_OPEN_HI_HAT = 46
_CRASHES = (49, 57)
_JINGLES = (54, 54, 54, 69, 70)
_TOGETHER_S = 0.04


def varied(harmony: Harmony, part: Notes) -> Notes:
    rng = harmony.rng
    for vary, share in ((_with_less_timekeeping, 0.5), (_with_open_hi_hats, 0.2), (_with_flams, 0.25)):
        if rng.random() < share:
            part = vary(rng, part)
    return Notes.join([part, _jingles(harmony)]) if rng.random() < 0.2 else part


def _with_less_timekeeping(rng: Rng, part: Notes) -> Notes:
    """Only with the kick, only between the drums, now and then, or with a few crashes in its place."""
    is_metal = np.isin(part.pitch, DRUMS["hi-hat"] + DRUMS["cymbal"])
    if is_metal.all():
        return part
    kicks = part[np.isin(part.pitch, DRUMS["kick"])]
    manner = pick(rng, ("with the kick", "between", "now and then", "crashes", "crashes"))
    if manner == "crashes":
        crashes = kicks[rng.random(len(kicks)) < 0.15].replace(pitch=pick(rng, _CRASHES), velocity=105)
        return Notes.join([part[~is_metal], crashes])
    if manner == "now and then":
        kept = rng.random(len(part)) < rng.uniform(0.2, 0.7)
    else:
        kept = ~_falls_with(part, part[~is_metal]) if manner == "between" else _falls_with(part, kicks)
    return part[kept | ~is_metal]


def _with_open_hi_hats(rng: Rng, part: Notes) -> Notes:
    opened = (part.pitch == _CLOSED_HI_HAT) & (rng.random(len(part)) < pick(rng, (0.15, 0.4, 1.0)))
    return part.replace(pitch=np.where(opened, _OPEN_HI_HAT, part.pitch))


def _with_flams(rng: Rng, part: Notes) -> Notes:
    """Both hands on the snare or a tom, the second of which may be the softer."""
    is_drum = np.isin(part.pitch, DRUMS["snare"] + DRUMS["tom"])
    first = part[is_drum & (part.velocity > 60) & (rng.random(len(part)) < rng.uniform(0.2, 0.7))]
    onset_s = first.onset_s + rng.uniform(0.035, 0.065, len(first))
    velocity = (first.velocity * rng.uniform(0.7, 1.05, len(first))).clip(max=127)
    return Notes.join([part, Notes.from_columns(onset_s, onset_s + first.duration_s, first.pitch, velocity)])


def _jingles(harmony: Harmony) -> Notes:
    """A tambourine or a shaker, on one or two eighths of each bar."""
    rng = harmony.rng
    eighths = rng.choice(2 * harmony.beats_per_chord, pick(rng, (1, 2)), replace=False)
    onset_s = np.add.outer(harmony.chord_s * np.arange(len(harmony.chords)), eighths * harmony.beat_s / 2).ravel()
    return Notes.from_columns(onset_s, onset_s + 0.15, pick(rng, _JINGLES), 95)


def _falls_with(part: Notes, others: Notes) -> np.ndarray:
    return (np.abs(part.onset_s[:, None] - others.onset_s) < _TOGETHER_S).any(axis=1)
