"""Scoring a 30-minute piano piece."""

from collections.abc import Iterator

import mir_eval
import numpy as np
import torch

from amt.metrics.frames import frame_counts, frame_metrics
from amt.metrics.notes import note_metrics
from amt.music.grid import MultiF0, frame_times
from amt.music.notes import Notes
from amt.music.pitch import midi_to_hz
from benchmarks.timing import Case, require_close

_SECONDS = 1800
_NOTES = 10_000


def _piece() -> tuple[Notes, Notes]:
    rng = np.random.default_rng(0)
    onsets = rng.uniform(1, _SECONDS - 5, _NOTES)
    reference = Notes.from_columns(
        onsets, onsets + rng.uniform(0.15, 1.2, _NOTES), rng.normal(64, 12, _NOTES).round().clip(21, 108)
    )
    estimate = reference.replace(
        onset_s=reference.onset_s + rng.uniform(-0.06, 0.06, _NOTES),
        offset_s=reference.offset_s + rng.uniform(-0.08, 0.2, _NOTES),
        pitch=(reference.pitch + 12 * (rng.random(_NOTES) < 0.1)).clip(max=108),
    )
    return reference, estimate[rng.random(_NOTES) < 0.9]


def _checked(ours, peer) -> Case:
    shared = [value for name, value in ours().items() if name not in ("frame_f1", "chroma_f1")]  # which mir_eval lacks
    require_close(torch.tensor(shared, dtype=torch.double), torch.tensor(peer(), dtype=torch.double), 1e-12)
    return Case("30 min", ours, {"mir_eval": peer})


def frames(device: torch.device) -> Iterator[Case]:
    sides = [MultiF0.from_notes(side, frame_times(_SECONDS)) for side in _piece()]
    ragged = [
        part for side in sides for part in (side.times_s, np.split(midi_to_hz(side.pitch), side.counts().cumsum()[:-1]))
    ]
    yield _checked(lambda: frame_metrics(frame_counts(*sides)), lambda: mir_eval.multipitch.metrics(*ragged))


def notes(device: torch.device) -> Iterator[Case]:
    sides = _piece()
    arrays = [
        part for side in sides for part in (np.stack([side.onset_s, side.offset_s], axis=1), midi_to_hz(side.pitch))
    ]
    score = mir_eval.transcription.precision_recall_f1_overlap
    yield _checked(lambda: note_metrics(*sides), lambda: [*score(*arrays, offset_ratio=None), *score(*arrays)])
