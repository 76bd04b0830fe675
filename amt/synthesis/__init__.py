"""Seeded music with exact labels, made in three steps. Each step knows only of those before it.

    composing   what is written: parts, beats, metre and key                          -> Composition
    performing  how it is played, and on what: timing, pedal, gestures, sound source  -> Take, and so the labels
    rendering   how that sounds                                                       -> samples

`studio.Studio` runs them for a seed. Rendering decides nothing that is labelled, so labels need no audio.
"""

SAMPLE_RATE = 16_000
VERSION = 8
"""Part of every cache key. A test compares some seeds with `digest.json`, and asks for a new number if they differ."""
