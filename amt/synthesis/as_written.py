"""A score played exactly as it stands, with no expression, no noises and no room."""

from pathlib import Path

import numpy as np

from amt.errors import AmtError
from amt.music.notes import Notes
from amt.synthesis import SAMPLE_RATE, instruments
from amt.synthesis.performing.fonts import Preset, presets
from amt.synthesis.performing.gestures import plain_gestures
from amt.synthesis.rendering import soundfont
from amt.synthesis.rendering.mix import at_full_level
from amt.synthesis.rendering.synthesiser import synthesise

_RING_OUT_S = 0.5
_USUAL_VELOCITY = 80


def play_as_written(notes: Notes, font: Path | None, default_program: int, seed: int) -> tuple[np.ndarray, Notes]:
    """The sound, through a font or else the synthesiser, and the notes with the programs that played them."""
    rng = np.random.default_rng(seed)
    notes = notes.replace(instrument=np.where(notes.instrument > 0, notes.instrument, default_program))
    if font:
        notes = _on_programs_of(font, notes)
    sounded = notes.replace(velocity=np.where(notes.velocity > 0, notes.velocity, _USUAL_VELOCITY))
    mix = np.zeros(round((notes.end_s + _RING_OUT_S) * SAMPLE_RATE), dtype=np.float32)
    for program in np.unique(notes.instrument).tolist():
        instrument = instruments.for_program(program)
        own = sounded[sounded.instrument == program]
        gestures = plain_gestures(instrument, own)
        if font:
            preset = presets(font)[program]
            _require_reach(preset, own)
            mix += soundfont.play(preset, gestures, len(mix))
        else:
            mix += synthesise(rng, instrument, gestures, len(mix))
    return at_full_level(mix), notes


def _on_programs_of(font: Path, notes: Notes) -> Notes:
    """Many fonts hold one instrument. Its first program plays in place of those that a font lacks."""
    programs = list(presets(font))
    if not programs:
        raise AmtError(f"{font}: has no pitched instrument in its first bank")
    return notes.replace(instrument=np.where(np.isin(notes.instrument, programs), notes.instrument, min(programs)))


def _require_reach(preset: Preset, notes: Notes) -> None:
    too_far = preset.distances(notes.pitch) >= soundfont.BEND_RANGE
    if too_far.any():
        raise AmtError(f"{preset.font}: program {preset.program} cannot play pitch {notes.pitch[too_far][0]:g}")
