"""Looking a data set over for faults before training on it."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

from amt.audio import read_blocks
from amt.data.pieces import Piece
from amt.data.targets import targets
from amt.errors import AmtError
from amt.evaluation.tables import format_table
from amt.inference.transcriber import Transcriber
from amt.music.grid import MultiF0, frame_times
from amt.music.notes import Notes

_END_S = 24  # listened to at each end of a recording
_MOST_LAG_S, _TOLERATED_LAG_S, _TOLERATED_OVERRUN_S = 3.0, 0.07, 0.25
_PHRASE_NOTES = 12
_LEAST_GAP_S = 3.0  # without labels, to be listened to
_MOST_GAPS = 3
_LEAST_HEARD = 4  # notes in such a gap, to call it a fault


@dataclass(frozen=True)
class _Facts:
    seconds: float
    notes: int
    lowest: float
    highest: float
    polyphony: np.ndarray
    """How many frames hold each number of pitches."""


def inspect(pieces: Sequence[Piece], listener: Transcriber) -> tuple[str, list[str]]:
    """A table of each split, and the faults found. `listener` hears whether labels are in step with the audio."""
    splits, faults, phrases = defaultdict(list), [], {}
    for piece in tqdm(pieces, "Inspecting", unit="piece", leave=False, delay=1, disable=None):
        try:
            notes = piece.notes()
            seconds, ends = _ends(piece, listener.signature.sample_rate)
            unlabelled = _unlabelled(listener, piece, notes, seconds) if notes else []
        except AmtError as error:
            faults.append(str(error))
            continue
        polyphony = np.bincount(MultiF0.from_notes(notes, frame_times(seconds, 0.05)).counts(), minlength=129)[:129]
        splits[piece.split or "all"].append(
            _Facts(seconds, len(notes), notes.pitch.min(initial=127), notes.pitch.max(initial=0), polyphony)
        )
        phrases[piece.name] = _phrases(notes)
        if not notes:
            faults.append(f"{piece.name}: has no notes")
        if notes.end_s > seconds + _TOLERATED_OVERRUN_S:
            faults.append(f"{piece.name}: its labels run {notes.end_s - seconds:.2f} s past its audio")
        faults += [f"{piece.name}: {fault}" for fault in unlabelled]
        for where, (start_s, samples) in ends.items():
            if fault := _out_of_step(listener, samples, notes, start_s):
                faults.append(f"{piece.name}: its labels are out of step{where}: {fault}")
    header = ["Split", "Pieces", "Hours", "Notes", "Pitch range", "Mean polyphony", "Most at once"]
    return format_table(header, (_row(*item) for item in sorted(splits.items()))), [*faults, *_leaks(pieces, phrases)]


def _row(split: str, facts: list[_Facts]) -> list[object]:
    polyphony = np.sum([one.polyphony for one in facts], axis=0)
    pitches = f"{min(one.lowest for one in facts):.0f}-{max(one.highest for one in facts):.0f}"
    mean = float(polyphony @ np.arange(len(polyphony)) / max(polyphony[1:].sum(), 1))
    totals = [sum(one.seconds for one in facts) / 3600, sum(one.notes for one in facts)]
    return [split, len(facts), *totals, pitches, mean, np.flatnonzero(polyphony).max(initial=0)]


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
        heard = listener.transcribe((samples, rate)).notes
        if np.count_nonzero(heard.onset_s > _TOLERATED_OVERRUN_S) >= _LEAST_HEARD:  # the others ring on from before
            faults.append(f"has no labels from {start_s:.1f} to {stop_s:.1f} s, where notes are heard")
    return faults


def _excerpt(piece: Piece, rate: int, start_s: float, stop_s: float) -> np.ndarray:
    parts = []
    start, stop = round(start_s * rate), round(stop_s * rate)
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
    heard, reach = scores.values[:, 1], round(_MOST_LAG_S / scores.frame_s)
    around = notes.excerpt(start_s - reach * scores.frame_s, start_s + scores.duration_s + _MOST_LAG_S)
    pitches = range(scores.pitches.start - 12, scores.pitches.stop + 12)
    labelled = targets(around, len(heard) + 2 * reach, scores.frame_s, pitches, 2)[:, 1]
    if len(around) < 4 or heard.max() < 0.5:
        return None
    spectra = np.fft.rfft2(labelled) * np.fft.rfft2(heard, labelled.shape).conj()
    fit = np.fft.irfft2(spectra, labelled.shape)[: 2 * reach + 1, :25]
    lag, shift = np.unravel_index(fit.argmax(), fit.shape)
    late_s, semitones = (lag - reach) * scores.frame_s, shift - 12
    if fit.max() < 0.15 * min((heard**2).sum(), (labelled**2).sum()):
        return "they do not fit what is heard"
    if fit.max() < 1.3 * fit[reach - 1 : reach + 2, 12].max():
        return None
    faults = [f"{abs(late_s):.2f} s {'late' if late_s > 0 else 'early'}"] * int(abs(late_s) > _TOLERATED_LAG_S)
    faults += [f"{abs(semitones)} semitones {'high' if semitones > 0 else 'low'}"] * int(semitones != 0)
    return " and ".join(faults) or None


def _phrases(notes: Notes) -> set[int]:
    """Hashes of some runs of pitches, which two performances of one piece mostly share. Chords are read upwards."""
    chord = np.cumsum(np.diff(notes.onset_s, prepend=0) > 0.04)
    pitches = np.rint(notes.pitch[np.lexsort((notes.pitch, chord))]).tolist()
    hashes = {
        hash(tuple(pitches[start : start + _PHRASE_NOTES])) for start in range(max(len(pitches) - _PHRASE_NOTES + 1, 1))
    }
    return set(sorted(hashes)[:200]) if pitches else set()


def _leaks(pieces: Sequence[Piece], phrases: dict[str, set[int]]) -> Iterator[str]:
    holders: dict[object, list[Piece]] = defaultdict(list)
    for piece in pieces:
        own = phrases.get(piece.name, set())
        others = {
            other.name: other for key in (piece.work, *own) for other in holders[key] if other.split != piece.split
        }
        shared = Counter(other.name for key in own for other in holders[key])
        for name, other in others.items():
            if other.work == piece.work or shared[name] > 0.25 * min(len(own), len(phrases[name])):
                yield f"{name} ({other.split}) and {piece.name} ({piece.split}): are the same music in two splits"
        for key in (piece.work, *own):
            holders[key].append(piece)
