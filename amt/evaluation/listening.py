"""Listening, with a model, to whether a piece's labels fit its audio."""

from collections import deque

import numpy as np

from amt.audio import read_blocks
from amt.data.pieces import Piece
from amt.inference.transcriber import Transcriber
from amt.music.frames import Frames
from amt.music.notes import Notes
from amt.music.performance import Performance

_END_S = 24  # listened to at each end of a recording
_MOST_LAG_S = 3.0
_TOLERATED_LAG_S = 0.07
_TOLERATED_OVERRUN_S = 0.25
_LEAST_GAP_S = 3.0  # without labels, to be listened to
_MOST_GAPS = 3
_SPARE_BEATS = 4
_LEAST_HEARD = 4  # notes in such a gap, to call it a fault


def label_faults(piece: Piece, labels: Performance, listener: Transcriber) -> tuple[float, list[str]]:
    """The recording's length in seconds, and what is wrong with its labels."""
    seconds, ends = _ends(piece, listener.signature.sample_rate)
    notes = labels.notes
    if not piece.has_note_labels:
        return seconds, _late_events(labels, seconds)
    if not notes:
        return seconds, [] if labels.drums else ["has no notes"]
    faults = _unlabelled(listener, piece, notes, seconds)
    if notes.end_s > seconds + _TOLERATED_OVERRUN_S:
        faults.append(f"its labels run {notes.end_s - seconds:.2f} s past its audio")
    else:
        faults += _late_events(labels, seconds)
    for where, (start_s, samples) in ends.items():
        if fault := _out_of_step(listener, samples, notes, start_s):
            faults.append(f"its labels are out of step{where}: {fault}")
    return seconds, faults


def _late_events(labels: Performance, seconds: float) -> list[str]:
    """A few beats may lie past the end, as a MIDI file's last bar does."""
    faults = []
    for name, events, spare in (("beats", labels.beats, _SPARE_BEATS), ("drum hits", labels.drums, 0)):
        if events and np.count_nonzero(events.time_s > seconds + _TOLERATED_OVERRUN_S) > spare:
            faults.append(f"its {name} run {events.time_s[-1] - seconds:.2f} s past its audio")
    return faults


def _ends(piece: Piece, rate: int) -> tuple[float, dict[str, tuple[float, np.ndarray]]]:
    """The recording's length, and the start time and samples of its two ends, or of all of it if it is short."""
    head: list[np.ndarray] = []
    tail: deque[np.ndarray] = deque()
    total = 0
    for block in read_blocks(piece.audio(), rate):
        (head if total < _END_S * rate else tail).append(block)
        total += len(block)
        while sum(map(len, tail)) > _END_S * rate:
            tail.popleft()
    if total < 1.5 * _END_S * rate:
        return total / rate, {"": (0.0, np.concatenate([*head, *tail]))}
    last = np.concatenate(tail)
    return total / rate, {
        " at its start": (0.0, np.concatenate(head)),
        " at its end": ((total - len(last)) / rate, last),
    }


def _unlabelled(listener: Transcriber, piece: Piece, notes: Notes, seconds: float) -> list[str]:
    """Listen to the longest stretches in which no note is labelled, the two ends included."""
    starts_s = np.append(0.0, np.maximum.accumulate(notes.offset_s))
    stops_s = np.append(notes.onset_s, seconds).clip(max=seconds)
    longest = sorted(np.argsort(starts_s - stops_s)[:_MOST_GAPS])
    gaps = [(starts_s[gap], stops_s[gap]) for gap in longest if stops_s[gap] - starts_s[gap] >= _LEAST_GAP_S]
    rate = listener.signature.sample_rate
    faults = []
    for start_s, stop_s in gaps:
        samples = _excerpt(piece, rate, start_s, min(stop_s, start_s + _END_S))
        heard = listener.transcribe((samples, rate), find=("notes",)).notes
        if np.count_nonzero(heard.onset_s > _TOLERATED_OVERRUN_S) >= _LEAST_HEARD:  # the others ring on from before
            faults.append(f"has no labels from {start_s:.1f} to {stop_s:.1f} s, where notes are heard")
    return faults


def _excerpt(piece: Piece, rate: int, start_s: float, stop_s: float) -> np.ndarray:
    parts = []
    start = round(start_s * rate)
    stop = round(stop_s * rate)
    for block in read_blocks(piece.audio(), rate):
        parts.append(block[max(start, 0) : stop].copy())
        start -= len(block)
        stop -= len(block)
        if stop <= 0:
            break
    return np.concatenate(parts)


def _out_of_step(listener: Transcriber, samples: np.ndarray, notes: Notes, start_s: float) -> str | None:
    """Slide the labelled onsets over the heard ones, in time and in pitch, and see where they fit best."""
    scores = listener.scores((samples, listener.signature.sample_rate))
    heard = scores.values["onset"]
    reach = round(_MOST_LAG_S / scores.frame_s)
    around = notes.excerpt(start_s - reach * scores.frame_s, start_s + scores.duration_s + _MOST_LAG_S)
    pitches = range(scores.pitches.start - 12, scores.pitches.stop + 12)
    frames = Frames(np.arange(len(heard) + 2 * reach) * scores.frame_s, scores.frame_s, pitches, len(pitches))
    labelled = frames.peaks(around.onset_s, frames.column(around.pitch))
    if len(around) < 4 or heard.max() < 0.5:
        return None
    spectra = np.fft.rfft2(labelled) * np.fft.rfft2(heard, labelled.shape).conj()
    fit = np.fft.irfft2(spectra, labelled.shape)[: 2 * reach + 1, :25]
    lag, shift = np.unravel_index(fit.argmax(), fit.shape)
    late_s = (lag - reach) * scores.frame_s
    semitones = shift - 12
    if fit.max() < 0.15 * min((heard**2).sum(), (labelled**2).sum()):
        return "they do not fit what is heard"
    if fit.max() < 1.3 * fit[reach - 1 : reach + 2, 12].max():
        return None
    faults = []
    if abs(late_s) > _TOLERATED_LAG_S:
        faults.append(f"{abs(late_s):.2f} s {'late' if late_s > 0 else 'early'}")
    if semitones:
        faults.append(f"{abs(semitones)} semitones {'high' if semitones > 0 else 'low'}")
    return " and ".join(faults) or None
