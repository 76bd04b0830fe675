"""Every metric that two performances allow.

Metrics come in *aspects*: notes, velocities, instruments, streams, beats, downbeats, key and drums. A reference may
have labels for only some, and a system may give only some. What is unknown has no score, never a score of zero.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from amt.metrics import Metrics
from amt.metrics.events import beat_metrics, downbeat_metrics, drum_metrics, key_metrics
from amt.metrics.frames import frame_counts, frame_metrics
from amt.metrics.instruments import instrument_metrics, recall_by_instrument, solo_metrics, stream_metrics
from amt.metrics.notes import note_metrics, velocity_metrics
from amt.metrics.tolerances import MIREX, Tolerances
from amt.music.events import Beats, Hits
from amt.music.grid import MultiF0, frame_times
from amt.music.notes import Notes
from amt.music.performance import Performance
from amt.music.pitch import CONCERT_A_HZ, hz_to_midi, midi_to_hz

_TIME_DECIMALS = 4
_HZ_DECIMALS = 2


@dataclass(frozen=True)
class Marks:
    """How one estimate did."""

    by_aspect: dict[str, Metrics]
    """For all that the reference has. Where the estimate lacks an aspect, it has missed everything."""
    given: frozenset[str]
    """The aspects that the estimate has."""
    frame_counts: np.ndarray | None

    def metrics(self, aspects: Collection[str]) -> Metrics:
        chosen = (metrics for aspect, metrics in self.by_aspect.items() if aspect in aspects)
        return {name: value for metrics in chosen for name, value in metrics.items()}


def mark(
    reference: Performance,
    estimate: Performance,
    tolerances: Tolerances = MIREX,
    notes: bool = True,
    staged: Performance | None = None,
) -> Marks:
    """`notes` is false for an estimate that says nothing of notes, as against one that found none.

    `staged` is what stages made of the estimate. Instruments, streams, drums, beats and key are then scored on that.
    """
    staged = as_mirex(replace(staged or estimate, activity=None))
    unknown = [name for name in ("beats", "keys") if getattr(staged, name) is None]
    staged = replace(staged, **{name: getattr(estimate, name) for name in unknown})
    estimate = as_mirex(replace(estimate, notes=estimate.notes_without_players))
    true = _at_440_hz(reference, reference.notes)
    found = estimate.notes
    by_aspect = {}
    counts = None
    if true:
        counts = _frame_counts(replace(reference, notes=true), estimate, tolerances)
        by_aspect["notes"] = frame_metrics(counts) | note_metrics(true, found, tolerances)
        if true.velocity.all():
            by_aspect["velocities"] = velocity_metrics(true, found, tolerances)
        by_aspect["notes"] |= recall_by_instrument(true, found, tolerances)
        if true.instrument.all():
            by_aspect["instruments"] = instrument_metrics(true, staged.notes, tolerances)
        if true.player.all():
            by_aspect["streams"] = stream_metrics(true, staged.notes, tolerances)
    elif solo := _solo_program(reference):
        by_aspect["instruments"] = solo_metrics(solo, staged.notes)
    if reference.beats:
        by_aspect["beats"] = beat_metrics(reference.beats, staged.beats or Beats(), tolerances)
        if len(reference.beats.downbeats_s):
            by_aspect["downbeats"] = downbeat_metrics(reference.beats, staged.beats or Beats(), tolerances)
    if reference.keys:
        by_aspect["key"] = key_metrics(reference, staged)
    if true_hits := _scored_hits(reference):
        by_aspect["drums"] = drum_metrics(true_hits, staged.drums or Hits(), tolerances)
    return Marks(by_aspect, _given(estimate, staged, notes), counts)


def can_score_beats(reference: Performance) -> bool:
    """Whether these labels give a score to beats or the key."""
    return bool(reference.beats or reference.keys)


def can_score_players(reference: Performance) -> bool:
    """Whether these labels give a score to instruments, streams or drums."""
    has_players = bool(reference.notes.player.all() if reference.notes else _solo_program(reference))
    return has_players or bool(_scored_hits(reference))


def _solo_program(reference: Performance) -> int:
    return reference.parts[0].instrument if len(reference.parts) == 1 else 0


def _scored_hits(reference: Performance) -> Hits:
    hits = reference.drums or Hits()
    return hits.select(hits.kind >= 0)


def as_mirex(estimate: Performance) -> Performance:
    """With the pitches that are heard, against A = 440 Hz.

    A transcription also gets the Multi-F0 and the rounding of its MIREX files, so that it scores exactly as they do.
    """
    heard = replace(estimate, activity=None, tuning_hz=CONCERT_A_HZ, tuning_changes=())
    notes = _at_440_hz(estimate, estimate.notes)
    if estimate.activity is None:
        return replace(heard, notes=notes)
    times_s = {name: getattr(notes, name).round(_TIME_DECIMALS) for name in ("onset_s", "release_s", "offset_s")}
    notes = notes.replace(pitch=_in_whole_centihertz(notes.pitch), **times_s).clip(np.inf)
    return replace(heard, notes=notes, frames=estimate.frames or _multi_f0(estimate, estimate.activity))


def _multi_f0(transcription: Performance, activity: Notes) -> MultiF0:
    times_s = frame_times(transcription.end_s)
    frames = MultiF0.from_notes(_at_440_hz(transcription, activity), times_s)
    return MultiF0(times_s.round(_TIME_DECIMALS), frames.frame, _in_whole_centihertz(frames.pitch))


def _at_440_hz(performance: Performance, notes: Notes) -> Notes:
    if performance.tuning_hz == CONCERT_A_HZ and not performance.tuning_changes:
        return notes
    heard = performance.as_heard(notes)
    return heard.replace(pitch=hz_to_midi(midi_to_hz(heard.pitch, performance.tuning_hz)))


def _in_whole_centihertz(pitch: np.ndarray) -> np.ndarray:
    return hz_to_midi(midi_to_hz(pitch).round(_HZ_DECIMALS))


def _frame_counts(reference: Performance, estimate: Performance, tolerances: Tolerances) -> np.ndarray:
    """Frames are compared up to the end of the last note: every 10 ms or, in Multi-F0 labels, at their times."""
    if reference.frames:
        truth = reference.frames.extended(estimate.notes.end_s)
    else:
        truth = MultiF0.from_notes(reference.notes, frame_times(max(reference.notes.end_s, estimate.notes.end_s)))
    found = estimate.frames or MultiF0.from_notes(estimate.notes, truth.times_s)
    return frame_counts(truth, found, tolerances)


def _given(estimate: Performance, staged: Performance, notes: bool) -> frozenset[str]:
    has = {
        "notes": notes,
        "velocities": estimate.notes.velocity.any(),
        "instruments": staged.notes.instrument.any(),
        "streams": staged.notes.player.any(),
        "beats": staged.beats is not None,
        "downbeats": staged.beats is not None and staged.beats.place.any(),
        "key": staged.keys is not None,
        "drums": staged.drums is not None,
    }
    return frozenset(aspect for aspect, is_given in has.items() if is_given)
