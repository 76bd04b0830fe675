"""Render, train, export and transcribe with the installed `amt`, in the current folder, and check what comes out."""

import json
import subprocess
import sys
from pathlib import Path

import av
import numpy as np

import amt

MELODY = [60, 64, 67, 72, 69, 65, 62, 55]
ONSETS_S = 0.5 + 0.5 * np.arange(len(MELODY))
SHORT_TRAINING = ["data=folder", "data.root=labelled", "trainer.max_steps=10", "trainer.enable_progress_bar=false"]


def run(*arguments: str) -> None:
    print("$ amt", *arguments, flush=True)
    subprocess.run([Path(sys.executable).with_name("amt"), *arguments], check=True)


def write_score(path: Path, semitones: int) -> None:
    rows = [f"{onset_s}\t{onset_s + 0.4}\t{pitch + semitones}" for onset_s, pitch in zip(ONSETS_S, MELODY, strict=True)]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(["onset\toffset\tpitch", *rows]))


def encode_aac(source: Path, target: str) -> None:
    with av.open(source) as original, av.open(target, "w") as compressed:
        stream = compressed.add_stream("aac", rate=44100)
        for frame in [*original.decode(audio=0), None]:  # None flushes the encoder
            compressed.mux(stream.encode(frame))


def transcribe(model: str, folder: str) -> amt.Notes:
    run("transcribe", "melody.m4a", "--model", model, "-o", folder)
    return amt.read_notes(Path(folder, "melody.mid"))


def train_and_transcribe(folder: str, setting: str) -> amt.Notes:
    """The notes that the model hears after ten steps and an export, which checks itself against PyTorch."""
    run("train", setting, *SHORT_TRAINING, f"run_dir={folder}")
    scores = json.loads(Path(folder, "metrics.json").read_text())["test"]
    assert 0 < scores["average_precision"] <= 1, scores
    run("export", f"{folder}/model.pt", "-o", f"{folder}.onnx")
    return transcribe(f"{folder}.onnx", f"{folder}_notes")


def check_melody(notes: amt.Notes) -> None:
    assert notes.key.tolist() == MELODY, list(notes)
    np.testing.assert_allclose(notes.onset_s, ONSETS_S, atol=0.05)


def check_stages(folder: str, *stage_files: str) -> None:
    """The melody has one player and no drums."""
    flags = [f"--stage={file}" for file in stage_files]
    run("transcribe", "melody.m4a", "--format", "json", "-o", folder, *flags)
    found = amt.read_performance(Path(folder, "melody.json"))
    assert len(found.parts) == 1 and found.notes.instrument.all(), found.parts
    assert found.drums is not None and not found.drums, found.drums


def check_score(folder: str) -> None:
    run("transcribe", "melody.m4a", "--format", "musicxml,html", "-o", folder)
    assert amt.read_notes(Path(folder, "melody.musicxml")).key.tolist() == MELODY
    assert Path(folder, "melody.score.html").read_text(encoding="utf-8").count('class="notehead"') >= len(MELODY)


def main() -> None:
    assert Path(amt.__file__).is_relative_to(sys.prefix), f"{amt.__file__} is not the installed wheel"
    for split, transpositions in {"train": [-5, -3, 2, 4], "valid": [-1], "test": [0]}.items():
        for semitones in transpositions:
            write_score(Path(f"scores/{split}/melody{semitones:+}.notes.tsv"), semitones)
    run("render", "scores", "-o", "labelled")
    (recording,) = Path("labelled/test").glob("*.wav")
    encode_aac(recording, "melody.m4a")

    check_melody(transcribe("accurate", "shipped_notes"))
    check_stages("shipped_stages")
    check_score("shipped_score")
    for task in ("parts", "drums"):
        run("export", task, "-o", f"{task}.onnx")
    check_stages("exported_stages", "parts.onnx", "drums.onnx")
    check_melody(train_and_transcribe("fine_tuned", "init_from=fast"))
    train_and_transcribe("from_scratch", "model=deepcomplex_lstm_cqt")  # too young to know the melody
    print("The wheel renders, trains, exports and transcribes.")


if __name__ == "__main__":
    main()
