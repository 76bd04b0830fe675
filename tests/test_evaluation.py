import json
import shutil
import subprocess
import sys

import mir_eval
import numpy as np
import pytest
from conftest import tune, write_piece

import amt
from amt import Notes, Result
from amt.cli import main


def evaluate(out, *overrides):
    assert main(["evaluate", f"run_dir={out}", "report=false", *overrides]) == 0
    return json.loads((out / "metrics.json").read_text())


@pytest.fixture
def labelled(tmp_path):
    for name in ("x/a", "x/b", "y/c"):
        write_piece(tmp_path / f"set/{name}.wav")
    return ["data=folder", f"data.root={tmp_path / 'set'}"]


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_models_scores_equal_mir_evals_on_the_written_files(tiny_run, tmp_path, labelled):
    metrics = evaluate(tmp_path / "out", f"checkpoint={tiny_run}/model.pt", "save_scores=true", *labelled)
    reference = np.loadtxt(tmp_path / "set/x/a.notes.tsv")
    hz = mir_eval.util.midi_to_hz(reference[:, 2])
    intervals, pitches = mir_eval.io.load_valued_intervals(str(tmp_path / "out/predictions/a.notes.txt"))
    times = np.arange(0, max(reference[:, 1].max(), intervals.max(initial=0)), 0.01)
    frames = [hz[(reference[:, 0] <= time) & (time < reference[:, 1])] for time in times]
    expected = mir_eval.multipitch.metrics(
        times, frames, *mir_eval.io.load_ragged_time_series(str(tmp_path / "out/predictions/a.f0.txt"))
    )
    expected += mir_eval.transcription.precision_recall_f1_overlap(
        reference[:, :2], hz, intervals, pitches, offset_ratio=None
    )
    assert list(metrics["pieces"]["a"].values())[:18] == pytest.approx(expected) and expected[2] > 0
    assert metrics["test"]["frame_accuracy"] == pytest.approx(
        np.mean([row["frame_accuracy"] for row in metrics["pieces"].values()])
    )
    assert np.load(tmp_path / "out/predictions/a.scores.npz")["frame"].shape[1] == 84

    again = evaluate(tmp_path / "again", f"estimates={tmp_path / 'out/predictions'}", *labelled)
    assert again["test"].items() < metrics["test"].items()


@pytest.mark.parametrize("suffix", [".notes.txt", ".f0.txt", ".notes.tsv", ".mid"])
def test_anyones_estimates_are_scored_in_any_one_format(tmp_path, suffix):
    notes = tune().replace(onset_s=tune().onset_s + 0.003, offset_s=tune().offset_s + 0.003)
    write_piece(tmp_path / "set/a.wav", notes)
    Result(notes[::2], notes[::2], 5).save(tmp_path / f"theirs/a{suffix}")
    test = evaluate(
        tmp_path / "out", f"estimates={tmp_path / 'theirs'}", "data=folder", f"data.root={tmp_path / 'set'}"
    )["test"]
    assert (test["frame_accuracy"], test["note_recall"], test["note_offset_precision"]) == (0.5, 0.5, 1)


def test_notes_outside_a_models_range_are_misses(tiny_run, tmp_path):
    write_piece(tmp_path / "set/a.wav", Notes([(0.2, 1.0, 107)]))
    test = evaluate(tmp_path / "out", f"checkpoint={tiny_run}", "data=folder", f"data.root={tmp_path / 'set'}")["test"]
    assert test["frame_substitution_error"] + test["frame_miss_error"] == 1


def test_a_missing_estimate_is_named(tmp_path, labelled, refused):
    Result(tune(), tune(), 5).save(tmp_path / "theirs/a.notes.txt")
    assert "has no b.notes.txt" in refused("evaluate", f"estimates={tmp_path / 'theirs'}", *labelled)


def test_tuning_writes_a_new_model_and_a_training_run_keeps_its_files(tiny_run, tmp_path, labelled):
    folder = shutil.copytree(tiny_run, tmp_path / "run")
    assert (
        main(
            [
                "evaluate",
                f"checkpoint={folder}/model.pt",
                "tune=true",
                "decoder=hmm",
                f"run_dir={folder}",
                "report=false",
                *labelled,
            ]
        )
        == 0
    )
    assert amt.load(folder / "evaluation/model.pt").decoding.frames.hmm_switch > 0
    assert all((folder / name).read_bytes() == (tiny_run / name).read_bytes() for name in ("model.pt", "metrics.json"))


def test_scores_equal_the_independent_scorers(shared, tmp_path):
    group = shared / "recordings/guitarset"
    metrics = evaluate(tmp_path, "checkpoint=fast", "data=folder", f"data.root={group}")
    scorer = [
        sys.executable,
        shared / "tools/score.py",
        group.parent,
        tmp_path / "predictions",
        "--group",
        "guitarset",
        "--json",
    ]
    expected = json.loads(subprocess.check_output(scorer))["mean"]
    assert {name: metrics["test"][name] for name in expected} == pytest.approx(expected)
