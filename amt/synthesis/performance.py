"""Playing a score as it is written."""

from pathlib import Path

import numpy as np

from amt.music.notes import Notes
from amt.synthesis import SAMPLE_RATE, instruments, soundfont
from amt.synthesis.gestures import gestures
from amt.synthesis.synthesiser import synthesise

_RING_OUT_S = 0.5


def perform(notes: Notes, font: Path | None, default_program: int, seed: int) -> np.ndarray:
    """Each instrument on its own program, through a sound font or else the built-in synthesiser."""
    rng, samples = np.random.default_rng(seed), round((notes.end_s + _RING_OUT_S) * SAMPLE_RATE)
    notes = notes.replace(
        velocity=np.where(notes.velocity > 0, notes.velocity, 80),
        instrument=np.where(notes.instrument > 0, notes.instrument, default_program),
    )
    mix = np.zeros(samples, dtype=np.float32)
    for program in np.unique(notes.instrument).astype(int).tolist():
        player = instruments.for_program(program)
        played = gestures(rng, instruments.Part(player, notes[notes.instrument == program]), expression=0.0)
        mix += soundfont.play(font, program, played, samples) if font else synthesise(rng, player, played, samples)
    return 0.7 * mix / max(np.abs(mix).max(), 1e-9)
