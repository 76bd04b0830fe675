import csv
import json
import statistics
from pathlib import Path

import pytest
from conftest import TINY

from amt.cli import launchers, main
from amt.training.settings import TrainerSettings


def results(folder):
    with open(folder / "results.csv") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def pretended(monkeypatch):
    """Trials that score by a formula, best at a rate of 0.01, so that the search itself can be tested quickly."""
    calls = []

    def run(self, arguments, folder):
        given = dict(argument.split("=", 1) for argument in arguments)
        calls.append(given)
        score = 1 / (1 + abs(float(given["optimizer.lr"]) / 0.01 - 1)) + int(given.get("seed", 0)) / 100
        score += int(given.get("data.fold", 0)) / 10
        metrics = {
            "valid": {"score": score, "note_f1": 1 - score, "frame_total_error": 1 - score},
            "test": dict.fromkeys(["frame_accuracy", "frame_f1", "note_f1", "note_offset_f1"], 1 - score),
        }
        (folder / "checkpoints").mkdir(exist_ok=True)
        (folder / "metrics.json").write_text(json.dumps(metrics))

    monkeypatch.setattr(launchers.Local, "run", run)
    return calls


def test_a_failed_trial_does_not_end_a_sweep(tmp_path, capsys):
    assert (
        main(
            [
                "train",
                "-m",
                *TINY,
                "trainer.max_steps=2",
                "model.phase=wrong,raw",
                "sweep.parallel=2",
                f"run_dir={tmp_path}",
            ]
        )
        == 0
    )
    assert [(row["model.phase"], row["failed"]) for row in results(tmp_path)] == [("raw", "0"), ("wrong", "1")]
    assert "model.phase must be" in capsys.readouterr().out
    assert len(list(tmp_path.glob("*/model.pt"))) == 1


def test_a_grid_is_ranked_by_validation_with_mean_and_deviation_over_seeds(tmp_path, pretended):
    assert main(["train", "-m", "optimizer.lr=0.1,0.01,0.005", "seed=0,2", f"run_dir={tmp_path / 'a,b'}"]) == 0
    rows = results(tmp_path / "a,b")
    assert [row["optimizer.lr"] for row in rows] == ["0.01", "0.005", "0.1"]
    assert (float(rows[0]["valid_score_mean"]), float(rows[0]["valid_score_std"])) == pytest.approx(
        (1.01, statistics.stdev([0, 0.02]))
    )
    assert len({Path(call["run_dir"]) for call in pretended}) == 6


def test_optuna_closes_in_and_replays_its_trials_when_run_again(tmp_path, pretended):
    arguments = ["train", "-m", "sweep=optuna", "optimizer.lr=tag(log,interval(1e-6,10))", f"run_dir={tmp_path}"]
    assert main([*arguments, "sweep.trials=30"]) == 0
    scores = [1 / (1 + abs(float(call["optimizer.lr"]) / 0.01 - 1)) for call in pretended]
    assert max(scores) > 0.85 and statistics.mean(scores[15:]) > statistics.mean(scores[:10])
    assert main([*arguments, "sweep.trials=32"]) == 0
    assert len({call["run_dir"] for call in pretended}) == len(results(tmp_path)) == 32


def test_trials_are_spread_over_the_gpus(monkeypatch):
    monkeypatch.setattr("torch.cuda.device_count", lambda: 4)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "2,3,6,7")
    launcher = launchers.Local(TrainerSettings(devices=2), None)
    assert [slot["CUDA_VISIBLE_DEVICES"] for slot in launcher._slots.queue] == ["2,3", "6,7"]


def test_the_slurm_launcher_runs_a_job_through_submitit(tmp_path):
    local = ["launcher=slurm", "+launcher.cluster=local", "launcher.gpus_per_node=0"]
    assert main(["train", "-m", *TINY, "trainer.max_steps=1", *local, f"run_dir={tmp_path}"]) == 0
    assert results(tmp_path)[0]["seeds"] == "1"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("optimizer.lr=0.1,0.01 decoder=hmm model.dense=8", "without decoder=hmm"),
        ("optimizer.lr=0.1,0.01 model.dense=9", "with model.dense=8"),
        ("optimizer.lr=0.1,0.01", "with model.dense=8"),
        ("optimizer.lr=0.1 model.dense=8,9", "over other keys"),
    ],
)
def test_another_sweep_in_a_used_folder_is_refused(tmp_path, pretended, refused, change, cause):
    assert main(["train", "-m", "optimizer.lr=0.1,0.01", "model.dense=8", f"run_dir={tmp_path}"]) == 0
    table = results(tmp_path)
    assert cause in refused("train", "-m", *change.split(), f"run_dir={tmp_path}")
    assert results(tmp_path) == table and len(pretended) == 2


def test_a_sweep_may_be_widened_and_given_seeds_and_longer_limits(tmp_path, pretended):
    for more in ("optimizer.lr=0.1,0.01", "optimizer.lr=0.1,0.01,1 seed=1,2", "optimizer.lr=0.1,1 trainer.max_steps=9"):
        assert main(["train", "-m", *more.split(), f"run_dir={tmp_path}"]) == 0
    assert len(results(tmp_path)) == 2
    assert len((tmp_path / "results.previous.csv").read_text().splitlines()) == 4


def test_finished_trials_that_are_refused_leave_the_table(tmp_path, pretended, monkeypatch, refused):
    arguments = ["train", "-m", "optimizer.lr=0.1,0.01", f"run_dir={tmp_path}"]
    assert main(arguments) == 0
    table = results(tmp_path)
    monkeypatch.setattr(launchers.Local, "run", lambda *_: "holds a run on other labels")
    assert "other labels" in refused(*arguments)
    assert results(tmp_path) == table


def test_a_glob_sweeps_over_the_choices_that_match(tmp_path, pretended, refused):
    assert main(["train", "-m", "model=glob(deepcomplex_*)", "optimizer.lr=0.01", f"run_dir={tmp_path}"]) == 0
    assert [call["model"] for call in pretended] == ["deepcomplex_lstm_cqt", "deepcomplex_lstm_fft"]
    assert "gives no values" in refused("train", "-m", "model=glob(none*)")


@pytest.mark.parametrize(("metric", "best"), [("note_f1", "0.1"), ("frame_total_error", "0.01")])
def test_a_sweep_ranks_by_any_metric_and_shows_any(tmp_path, pretended, metric, best):
    chosen = [f"sweep.metric={metric}", "sweep.show=[frame_f1,valid_score,beat_f1]"]
    assert main(["train", "-m", "optimizer.lr=0.1,0.01", *chosen, f"run_dir={tmp_path}"]) == 0
    first = results(tmp_path)[0]
    assert first["optimizer.lr"] == best and first["test_beat_f1_mean"] == ""
    assert first["test_frame_f1_mean"] == first["test_note_f1_mean"] == first[f"valid_{metric}_mean"]
    header = (tmp_path / "results.md").read_text().splitlines()[0].replace("|", " ").split()
    assert header[3:] == [f"valid_{metric}", "test_frame_f1", "valid_score", "test_beat_f1"]
    assert r"test\_frame\_f1" in (tmp_path / "results.tex").read_text()


def test_optuna_lowers_an_error_rate(tmp_path, pretended):
    search = ["sweep=optuna", "optimizer.lr=tag(log,interval(1e-6,10))", "sweep.trials=30"]
    assert main(["train", "-m", *search, "sweep.metric=frame_total_error", f"run_dir={tmp_path}"]) == 0
    assert float(results(tmp_path)[5]["valid_frame_total_error_mean"]) < 0.5


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("sweep.metric=note_F1", "did you mean note_f1?"),
        ("sweep.metric=test_note_f1", "always ranked on the validation split"),
        ("sweep.show=[note_f1,beats_f1]", "did you mean beat_f1?"),
        ("data=folder data.folds=3 data.fold=1,2,3", "data.fold=3 is out of range"),
    ],
)
def test_an_unknown_metric_or_fold_is_refused_before_any_trial(tmp_path, pretended, refused, setting, cause):
    assert cause in refused("train", "-m", "optimizer.lr=0.1,0.01", *setting.split(), f"run_dir={tmp_path}")
    assert not pretended


def test_a_metric_that_no_trial_has_is_named(tmp_path, pretended, refused):
    assert "no trial has it" in refused(
        "train", "-m", "optimizer.lr=0.1", "sweep.metric=drum_f1", f"run_dir={tmp_path}"
    )
    assert len(results(tmp_path)) == 1


def test_folds_are_averaged_like_seeds(tmp_path, pretended, capsys):
    fixed = ["train", "-m", "data=folder", "data.folds=3", "optimizer.lr=0.1,0.01", f"run_dir={tmp_path}"]
    assert main([*fixed, "data.fold=0,1,2", "seed=0,2"]) == 0
    best, _ = results(tmp_path)
    assert (best["seeds"], best["folds"], float(best["valid_score_mean"])) == ("2", "3", pytest.approx(1.11))
    assert "1.210 +- 0.014" in capsys.readouterr().out
    assert main([*fixed, "seed=0,2", "data.fold=0,1,2"]) == 0
    assert len({call["run_dir"] for call in pretended}) == 12


def test_a_setting_that_lacks_a_fold_ranks_last(tmp_path, pretended, monkeypatch):
    run = launchers.Local.run

    def failing(self, arguments, folder):
        return "broke" if {"optimizer.lr=0.01", "data.fold=0"} <= set(arguments) else run(self, arguments, folder)

    monkeypatch.setattr(launchers.Local, "run", failing)
    folds = ["data=folder", "data.folds=3", "data.fold=0,1,2"]
    assert main(["train", "-m", *folds, "optimizer.lr=0.1,0.01", f"run_dir={tmp_path}"]) == 0
    assert [(row["optimizer.lr"], row["folds"]) for row in results(tmp_path)] == [("0.1", "3"), ("0.01", "2")]


def test_a_table_that_the_user_has_edited_is_kept(tmp_path, pretended, refused):
    arguments = ["train", "-m", "optimizer.lr=0.1,0.01", f"run_dir={tmp_path}"]
    assert main(arguments) == main(arguments) == 0
    (tmp_path / "results.tex").write_text("with my caption")
    assert "results.tex: exists" in refused(*arguments)
    assert main([*arguments, "--force"]) == 0
