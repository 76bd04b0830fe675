"""Reading the files that one system wrote for one recording, as one estimate."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from amt.data.labels import COMPANION_SUFFIXES, agreed_suffix, with_companions
from amt.formats import format_of, read_performance, suffix_of
from amt.formats.midi.beats import sequencer_beats
from amt.metrics.notes import match_notes
from amt.metrics.performance import Marks, as_mirex, mark
from amt.metrics.tolerances import Tolerances
from amt.music.performance import Performance

STAGED_SUFFIX = ".stages.json"
"""Of the file in which an evaluation keeps what the stages made of a model's notes."""
EXTRA_SUFFIXES = (*COMPANION_SUFFIXES, STAGED_SUFFIX)
"""Of the files that go with a system's notes or Multi-F0."""

_LAST_BARS_S = 8.0


@dataclass(frozen=True)
class EstimateFiles:
    notes: Mapping[str, Path] = field(default_factory=dict)
    """By suffix, the preferred first. All must hold the same notes."""
    frames: Path | None = None
    companions: Sequence[Path] = ()
    """Of beats, key, drum hits and the like."""
    staged: Path | None = None

    @classmethod
    def of(cls, by_suffix: Mapping[str, Path]) -> EstimateFiles:
        notes = dict(by_suffix)
        companions = [notes.pop(suffix) for suffix in COMPANION_SUFFIXES if suffix in notes]
        frames = notes.pop(suffix_of("f0"), None)
        staged = notes.pop(STAGED_SUFFIX, None)
        return cls(notes, frames, companions, staged)

    @property
    def has_notes(self) -> bool:
        return bool(self.notes or self.frames)

    def read(self, pitch_unit: str | None = None, time_unit: str | None = None) -> Performance:
        """Where notes or Multi-F0 are missing, they are translated from the other (thesis 6.2)."""
        versions = {suffix: _read_notes(path, pitch_unit, time_unit) for suffix, path in self.notes.items()}
        estimate = Performance()
        if versions:
            agreed_suffix(self.notes, lambda suffix: versions[suffix].notes, "estimate_suffix")  # or refuses them
            with_most_unisons = max(versions, key=lambda suffix: len(versions[suffix].notes))
            estimate = versions.pop(with_most_unisons)
        for other in versions.values():
            estimate = _completed(estimate, other)
        if self.frames:
            multi_f0 = read_performance(self.frames, pitch_unit, time_unit)
            estimate = replace(estimate, frames=multi_f0.frames) if self.notes else multi_f0
        return with_companions(estimate, self.companions, time_unit)

    def marks(self, reference: Performance, estimate: Performance, tolerances: Tolerances) -> Marks:
        """For the estimate that was `read` from these files."""
        staged = read_performance(self.staged) if self.staged else None
        return mark(reference, estimate, tolerances, self.has_notes, staged)


def _read_notes(path: Path, pitch_unit: str | None, time_unit: str | None) -> Performance:
    estimate = as_mirex(read_performance(path, pitch_unit, time_unit))
    if format_of(path) != "midi" or not estimate.tempos:
        return estimate
    # Labels have beats only if their notes follow the grid. An estimate's grid is its answer, right or wrong, and it
    # runs on after the last note as it does in a sequencer.
    end_s = max(estimate.end_s, estimate.tempos.time_s[-1]) + _LAST_BARS_S
    return replace(estimate, beats=sequencer_beats(estimate.tempos, estimate.metres, end_s))


def _completed(estimate: Performance, other: Performance) -> Performance:
    """With what only another file of the same notes knows, as a MIDI file does beside MIREX's text."""
    own, theirs = match_notes(estimate.notes, other.notes)
    columns = {}
    for name in ("velocity", "instrument", "part"):
        if not getattr(estimate.notes, name).any():
            columns[name] = np.zeros(len(estimate.notes))
            columns[name][own] = getattr(other.notes, name)[theirs]
    tables = {name: getattr(other, name) for name in ("drums", "beats", "keys") if getattr(estimate, name) is None}
    parts = other.parts if "part" in columns else estimate.parts
    return replace(estimate, notes=estimate.notes.replace(**columns), parts=parts, **tables)
