"""A model card's figures: `python -m benchmarks.models RECORDINGS [MODEL...]`.

RECORDINGS is a labelled folder with a subfolder for each group. Scores are frame accuracy / note F1 / with offsets.
"""

import sys
import time
from collections import defaultdict
from collections.abc import Callable

import numpy as np

import amt
from amt.audio import read_audio
from amt.data.pieces import Piece
from amt.data.sets.folder import folder
from amt.decoding.notes import ended
from amt.evaluation.comparison import METRICS
from amt.evaluation.scoring import score_piece
from amt.metrics.notes import note_metrics
from amt.music.grid import MultiF0, frame_times
from amt.runtime.shipped import SHIPPED, locate
from amt.synthesis import SAMPLE_RATE
from amt.synthesis.as_written import play_as_written
from amt.synthesis.performing.fonts import find_font
from benchmarks.material import NOTES_ALONE

Version = Callable[[Piece], tuple[tuple[np.ndarray, float], amt.Notes]]
_CHECKED_S = 12


def at_tuning(tuning_hz: float) -> Version:
    """The recording played faster or slower, which moves its A from 440 Hz to there."""
    speed = tuning_hz / 440
    return lambda piece: (
        (read_audio(piece.audio(), 16000), 16000 * speed),
        piece.notes().excerpt(0, np.inf, 1 / speed),
    )


def rendered(piece: Piece) -> tuple[tuple[np.ndarray, float], amt.Notes]:
    """The same notes through the held-out font: guitar, piano, or else bassoon, clarinet and violin by register."""
    notes = piece.notes()
    programs = {"guitarset": 26, "maps": 1}.get(
        piece.group, np.select([notes.pitch < 56, notes.pitch < 68], [71, 72], 41)
    )
    samples, _ = play_as_written(notes.replace(instrument=programs), find_font("sf_GMbank"), default_program=1, seed=0)
    return (samples, SAMPLE_RATE), notes


def score(model: amt.Transcriber, pieces: list[Piece], version: Version) -> dict[str, np.ndarray]:
    groups = defaultdict(list)
    for piece in pieces:
        audio, reference = version(piece)
        result = model.transcribe(audio, find=NOTES_ALONE)
        frames = MultiF0.from_notes(result.activity, frame_times(result.duration_s))
        metrics = score_piece(piece, amt.Performance(reference), amt.Performance(result.notes, frames=frames)).metrics
        groups[piece.group].append([metrics[name] for name in METRICS])
    means = {group: np.mean(rows, axis=0) for group, rows in groups.items()}
    return means | {"mean": np.mean(list(means.values()), axis=0)}


def check_export(name: str, pieces: list[Piece]) -> None:
    exported = amt.load(name, "cpu")
    original = amt.load(locate(name), "cpu")
    gaps = []
    f1s = []
    for piece in pieces:
        ours = exported.scores(piece.audio())
        theirs = original.scores(piece.audio())
        gaps += [np.abs(ours.values[head] - theirs.values[head]).max() for head in ours.heads]
        expected = theirs.decode(original.decoding).notes
        f1s.append(note_metrics(expected, ours.decode(exported.decoding).notes)["note_f1"])
    print(f"{name}: ONNX is within {max(gaps):.1e} of PyTorch; the lowest note F1 against it is {min(f1s):.4f}")


def check_stream(model: amt.Transcriber, pieces: list[Piece]) -> None:
    """In blocks of 10 ms at 48 kHz. Latency is the audio pushed since an onset, plus the time that the push took."""
    f1s = []
    delays_s = []
    busy_s = 0.0
    for piece in pieces:
        samples = read_audio(piece.audio(), 48000)[: _CHECKED_S * 48000]
        stream = model.stream(48000)
        events = []
        for start in range(0, len(samples), 480):
            before = time.perf_counter()
            events += (new := stream.push(samples[start : start + 480]))
            busy_s += (took_s := time.perf_counter() - before)
            delays_s += [(start + 480) / 48000 + took_s - event.time_s for event in new if event.type == "note_on"]
        offline = model.transcribe((samples, 48000), tuning_hz=440, find=NOTES_ALONE).notes
        f1s.append(note_metrics(offline, ended(events + stream.flush()))["note_offset_f1"])
    print(f"stream: lowest F1 against offline {min(f1s):.4f}; busy {busy_s / _CHECKED_S / len(pieces):.0%} of the time")
    print(f"latency: stated {stream.latency_s:.3f} s, median {np.median(delays_s):.3f} s, most {max(delays_s):.3f} s")


def main(root: str, *names: str) -> None:
    pieces = folder(root)
    versions = {
        "real": at_tuning(440),
        "A = 432 Hz": at_tuning(432),
        "A = 446 Hz": at_tuning(446),
        "rendered": rendered,
    }
    for name in names or SHIPPED:
        model = amt.load(name)
        for label, version in versions.items():
            cells = (
                f"{group} {' / '.join(f'{value:.3f}' for value in row)}"
                for group, row in score(model, pieces, version).items()
            )
            print(name, label, *cells, sep=" | ", flush=True)
        if name in SHIPPED:
            check_export(name, pieces)
        if model.signature.streams:
            check_stream(model, list({piece.group: piece for piece in pieces}.values()))


if __name__ == "__main__":
    main(*sys.argv[1:])
