import json
import shutil
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import mir_eval
import numpy as np
import pytest
import soundfile
from conftest import pieces_of, play, tune, write_piece

import amt
from amt import Notes, Result
from amt.cli import main
from amt.evaluation.estimates import Estimates
from amt.evaluation.settings import EstimateUnits
from amt.metrics.names import METRIC_NAMES
from amt.music.events import Beats, Hits, Keys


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
    ours = [value for name, value in metrics["pieces"]["a"].items() if name not in ("frame_f1", "chroma_f1")]
    assert ours[:18] == pytest.approx(expected) and expected[2] > 0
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


def data(root):
    return ["data=folder", f"data.root={root}"]


def without_curve(scores):
    return {name: value for name, value in scores.items() if not name.endswith("average_precision")}


@pytest.mark.parametrize("tuning_hz", [440, 451, 429])
def test_predictions_and_results_score_as_the_model_did(tmp_path, tuning_hz):
    notes = tune().replace(velocity=np.arange(16) * 5 + 30)
    write_piece(tmp_path / "set/a.wav", notes)
    soundfile.write(tmp_path / "set/a.wav", play(notes, tuning_hz=tuning_hz), 16000)
    settings = [*data(tmp_path / "set"), "tolerance.onset_s=0.01", "tolerance.pitch_cents=46"]
    metrics = evaluate(tmp_path / "out", "checkpoint=fast", *settings)
    scores = without_curve(metrics["pieces"]["a"])
    assert metrics["tolerance"]["onset_s"] == 0.01 and scores["note_offset_velocity_f1"] > 0

    predictions = tmp_path / "out/predictions"
    assert evaluate(tmp_path / "all", f"estimates={predictions}", *settings)["pieces"]["a"] == scores
    as_text = evaluate(tmp_path / "text", f"estimates={predictions}", "estimate_suffix=[notes.txt,f0.txt]", *settings)
    assert as_text["pieces"]["a"] == pytest.approx({key: scores[key] for key in scores if "velocity" not in key})
    result = amt.load("fast").transcribe(tmp_path / "set/a.wav", find="notes")
    assert result.tuning_hz == pytest.approx(tuning_hz, abs=1)
    for estimate in (result, predictions / "a.notes.json"):
        assert amt.score(tmp_path / "set/a.notes.tsv", estimate, onset_s=0.01, pitch_cents=46) == pytest.approx(scores)


def test_a_runs_validation_scores_are_those_of_its_tuned_model(tiny_run, tmp_path):
    run = json.loads((tiny_run / "metrics.json").read_text())
    clips = ["data.clips={train:6,valid:2,test:2}", "data.clip_s=2.0"]
    again = evaluate(tmp_path, f"checkpoint={tiny_run}", "split=valid", "find=notes", *clips)["test"]
    assert run["valid"].keys() - again.keys() == {"score", "note_score"} and again.keys() <= METRIC_NAMES
    assert {name: run["valid"][name] for name in again} == pytest.approx(again, abs=1e-3)
    assert run["tolerance"]["pitch_cents"] == 50


def test_tolerances_decide_what_is_right(tmp_path, refused):
    notes = write_piece(tmp_path / "set/a.wav")
    off = notes.replace(onset_s=notes.onset_s + 0.08, pitch=notes.pitch + 0.7)
    Result(off).save(tmp_path / "theirs/a.notes.tsv")
    given = [f"estimates={tmp_path / 'theirs'}", *data(tmp_path / "set")]
    assert evaluate(tmp_path / "out", *given)["test"]["frame_f1"] == 0
    wider = ["tolerance.onset_s=0.1", "tolerance.pitch_cents=80"]
    assert "--force" in refused("evaluate", *given, *wider, f"run_dir={tmp_path / 'out'}")
    test = evaluate(tmp_path / "wider", *given, *wider)["test"]
    assert test["note_f1"] == 1 and test["frame_precision"] == 1
    for wrong in ({"onset": 0.1}, {"onset_s": -1}, {"onset_s": None}):
        with pytest.raises(amt.AmtError, match="onset"):
            amt.score(notes, off, **wrong)


def write_beats(path, shift_s=0.0):
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(f"{0.5 * beat + shift_s}\t{beat % 4 + 1}\n" for beat in range(8)))


def test_each_piece_is_scored_on_its_labels_and_silence_gains_nothing(tmp_path, capsys):
    for name in "abc":
        notes = write_piece(tmp_path / f"set/{name}.wav")
        Result(notes).save(tmp_path / f"theirs/{name}.notes.tsv")
    (tmp_path / "set/c.notes.tsv").unlink()
    for path in ("set/b.beats", "set/c.beats", "theirs/a.beats", "theirs/c.beats"):
        write_beats(tmp_path / path)
    (tmp_path / "set/a.key").write_text("C major")
    (tmp_path / "set/c.drums.tsv").write_text("1.0\t36\n2.0\t38\n")
    (tmp_path / "theirs/c.drums.tsv").write_text("1.0\t36\n2.0\t42\n")
    given = [f"estimates={tmp_path / 'theirs'}", "checkpoint=fast", *data(tmp_path / "set")]
    systems = evaluate(tmp_path / "out", *given, "report=true")["systems"]
    theirs = systems["theirs"]
    assert [row.get("beat_f1") for row in theirs["pieces"].values()] == [None, 0, 1]
    assert [theirs["test"].get(key) for key in ("note_f1", "beat_f1", "drum_f1", "key_score")] == [1, 0.5, 0.5, None]
    assert theirs["lacking"]["beats"] == ["b"] and "beats" not in systems["fast"]["lacking"]
    printed = capsys.readouterr().out
    assert "Frame precision" in printed and "No beats from theirs for 1 of the pieces" in printed
    assert "Downbeat F1" in (tmp_path / "out/report.html").read_text()
    assert amt.score(tmp_path / "set/c.beats", tmp_path / "theirs/c.notes.tsv") == theirs["pieces"]["c"]


def test_a_beat_tracker_is_scored_on_beats_alone(tmp_path, refused):
    write_piece(tmp_path / "set/a.wav")
    write_beats(tmp_path / "set/a.beats")
    write_beats(tmp_path / "theirs/a.beats", shift_s=0.05)
    test = evaluate(tmp_path / "out", f"estimates={tmp_path / 'theirs'}", *data(tmp_path / "set"), "report=true")[
        "test"
    ]
    assert test["beat_f1"] == 1 and all(name.startswith(("beat", "downbeat")) for name in test)

    arguments = ["evaluate", "checkpoint=fast", *data(tmp_path / "set"), f"run_dir={tmp_path / 'model'}"]
    (tmp_path / "set/a.notes.tsv").write_text("")
    assert "holds no notes" in refused(*arguments)
    (tmp_path / "set/a.notes.tsv").unlink()
    assert "gives nothing that a or any other piece has labels for" in refused(*arguments, "find=notes")


def test_labels_beside_an_estimate_are_not_its_own(tmp_path):
    notes = write_piece(tmp_path / "set/a.wav")
    write_beats(tmp_path / "set/a.beats")
    Result(notes[1:]).save(tmp_path / "set/a_basic_pitch.mid")
    test = evaluate(tmp_path / "out", f"estimates={tmp_path / 'set'}", *data(tmp_path / "set"))["test"]
    assert test["note_recall"] == 7 / 8 and "beat_f1" not in test
    Result(notes[1:]).save(tmp_path / "set/a.mid")
    assert "beat_f1" not in amt.score(tmp_path / "set/a.notes.tsv", tmp_path / "set/a.mid")


def test_files_that_agree_complete_each_other(tmp_path):
    notes = tune().replace(velocity=np.arange(16) * 5 + 30, instrument=41)
    write_piece(tmp_path / "set/a.wav", notes)
    (tmp_path / "set/a.drums.tsv").write_text("1.0\t36\n")
    for suffix in (".notes.txt", ".mid"):
        Result(notes, drums=Hits([(1, 36, 80)])).save(tmp_path / f"theirs/a{suffix}")
    test = evaluate(tmp_path / "out", f"estimates={tmp_path / 'theirs'}", *data(tmp_path / "set"))["test"]
    assert [test[key] for key in ("note_offset_velocity_f1", "instrument_f1_violin", "drum_f1")] == [1, 1, 1]


def test_what_a_heads_own_decoder_finds_is_scored_and_kept(tmp_path, monkeypatch):
    write_piece(tmp_path / "set/a.wav")
    (tmp_path / "set/a.drums.tsv").write_text("1.0\t36\n2.0\t38\n")
    model = amt.load("fast")
    decoders = {"onset": lambda scores, frames, found: replace(found, drums=Hits([(1, 36), (2, 42)]))}
    monkeypatch.setattr(model.scorer, "head_decoders", decoders)
    monkeypatch.setattr("amt.evaluation.run.load", lambda *_: model)
    test = evaluate(tmp_path / "out", "checkpoint=fast", *data(tmp_path / "set"))["test"]
    again = evaluate(tmp_path / "again", f"estimates={tmp_path / 'out/predictions'}", *data(tmp_path / "set"))["test"]
    assert test["drum_f1"] == again["drum_f1"] == 0.5


def matched(folder, names, files, suffix=None, scored=None):
    for name in files:
        (folder / name).touch()
    pieces = [SimpleNamespace(name=name, label_files=()) for name in names]
    estimates = Estimates(folder, EstimateUnits(), suffix).match(pieces[:scored], pieces)
    return [path.name for estimate in estimates for path in estimate.files.notes.values()]


@pytest.mark.parametrize("tag", ["", "_basic_pitch", "-Omnizart", ".wav", " (transcribed)"])
def test_tagged_estimates_go_to_their_own_pieces(tmp_path, tag):
    names = ["take_1", "take_1_b", "take_10", "a", "a_2", "a_basic"]
    files = [f"{name}{tag}.mid" for name in names]
    assert matched(tmp_path, names, [*files, "a.melody.tsv"]) == files


@pytest.mark.parametrize("scored", [1, 2])
@pytest.mark.parametrize(
    ("names", "files"),
    [
        (["take_1", "take_1_b"], ["take_1_b.mid"]),
        (["take_1", "take_1_b"], ["take_1_b_basic_pitch.mid"]),
        (["take_1", "take_1_b"], ["take_1_b.mid", "take_1_b_b.mid"]),
        (["a", "a_2"], ["a_2_basic_pitch.mid"]),
        (["a"], ["a_2.mid", "ab.mid", "a.melody.tsv"]),
        (["song", "song.drums"], ["song.drums.tsv"]),
    ],
)
def test_no_piece_gets_anothers_file(tmp_path, names, files, scored):
    with pytest.raises(amt.AmtError, match=rf"has no {names[0]}\D"):
        matched(tmp_path, names, files, scored=scored)


def test_two_systems_in_one_folder_are_named_and_can_be_chosen(tmp_path):
    files = ["a_basic_pitch.mid", "b_basic_pitch.mid", "a_mt3.mid", "b_mt3.mid"]
    with pytest.raises(amt.AmtError, match=r"choose with estimate_suffix=_basic_pitch\.mid or _mt3\.mid"):
        matched(tmp_path, "ab", files)
    assert matched(tmp_path, "ab", files, "_mt3.mid") == matched(tmp_path, "ab", files, "mt3") == files[2:]


def test_a_result_draws_itself(tmp_path):
    result = Result(tune().replace(velocity=80), duration_s=5)
    result.save(tmp_path / "a.mid")
    figure = result.plot(tmp_path / "a.mid", start_s=1.25, stop_s=2.25)
    assert [len(bars.get_paths()) for bars in figure.axes[0].collections[2:4]] == [4, 4]
    assert figure.axes[0].get_xlim() == (1.25, 2.25)
    assert all(shown._repr_png_().startswith(b"\x89PNG") for shown in (figure, result, Result()))


def test_the_rest_of_the_music_scores_as_in_the_independent_scorer(shared, tmp_path):
    rng = np.random.default_rng(0)
    for group in ("recordings/bach10", "recordings/maps", "songs/bands"):
        folder = tmp_path / group
        for piece in pieces_of("folder", shared / group):
            labels = piece.labels()
            notes = labels.notes[rng.random(len(labels.notes)) < 0.8]
            notes = notes.replace(instrument=np.where(rng.random(len(notes)) < 0.8, notes.instrument, 2))
            jitter_s = rng.uniform(0, 0.1, len(labels.beats))
            beats = Beats.from_columns(labels.beats.time_s + jitter_s, labels.beats.place)
            drums = labels.drums and labels.drums.select(rng.random(len(labels.drums)) < 0.8)
            keys = Keys([(0, rng.integers(-2, 3), rng.integers(2))])
            Result(notes, drums=drums, beats=beats, keys=keys).save(folder / f"{piece.name}.mid")
        ours = evaluate(folder / ".out", f"estimates={folder}", *data(shared / group))["test"]
        scorer = [sys.executable, shared / "tools/score_music.py", (shared / group).parent, folder, "--json"]
        theirs = json.loads(subprocess.check_output([*scorer, "--group", folder.name]))["mean"]
        names = {"beat": "beat_f1", "downbeat": "downbeat_f1", "key": "key_score"}
        names |= {"instrument": "instrument_f1", "drums": "drum_f1"}
        expected = {key: theirs[name] for name, key in names.items() if name in theirs}
        assert {key: ours[key] for key in names.values() if key in ours} == pytest.approx(expected, abs=1e-3)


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
