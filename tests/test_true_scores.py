"""A score is true, or there is none."""

import json
import os
import shutil

import numpy as np
import pytest
import soundfile
from conftest import TINY_NETWORK, pieces_of, play, tune, write_piece

from amt import AmtError, Notes, Result, read_notes
from amt.cli import main
from amt.data.pieces import file_piece
from amt.formats.note_table import format_tsv
from amt.music.pitch import hz_to_midi

NAMES = ("alpha", "bravo", "charlie", "delta", "echo")


def data(root):
    return ["data=folder", f"data.root={root}"]


def evaluate(out, *overrides):
    assert main(["evaluate", f"run_dir={out}", "report=false", *overrides]) == 0
    return json.loads((out / "metrics.json").read_text())


def train(out, root, *overrides):
    assert main(["train", *TINY_NETWORK, *data(root), "trainer.max_steps=1", f"run_dir={out}", *overrides]) == 0
    return json.loads((out / "metrics.json").read_text())


def save(notes, path):
    Result(notes, notes, notes.end_s + 0.5).save(path)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """A folder without splits, a run on it, and the one piece that the run held out."""
    top = tmp_path_factory.mktemp("trained")
    for seed, name in enumerate(NAMES):
        write_piece(top / f"set/{name}.wav", tune(5, seed))
    (held_out,) = train(top / "run", top / "set")["pieces"]
    return top / "set", top / "run", held_out


@pytest.mark.parametrize("name", ["moved.pt", "moved.onnx"])
def test_a_test_score_leaves_out_what_the_model_learned_wherever_both_have_moved(trained, tmp_path, name, capsys):
    root, run, held_out = trained
    assert main(["export", str(run), "-o", str(tmp_path / name)]) == 0
    assert not any(word.encode() in (tmp_path / name).read_bytes() for word in (*NAMES, root.parent.name))
    for piece, change in zip(NAMES, ("audio", "labels", "both", "both", "audio"), strict=True):
        notes = read_notes(root / f"{piece}.notes.tsv")
        if change == "labels":
            notes = notes[1:]
        save(notes, tmp_path / f"set/new-{piece}{'.mid' if change == 'both' else '.tsv'}")
        if change == "labels":
            shutil.copy(root / f"{piece}.wav", tmp_path / f"set/new-{piece}.wav")
        else:
            soundfile.write(tmp_path / f"set/new-{piece}.flac", *soundfile.read(root / f"{piece}.wav"))
    metrics = evaluate(tmp_path / "out", f"checkpoint=[{tmp_path / name},fast]", *data(tmp_path / "set"))
    assert [list(system["pieces"]) for system in metrics["systems"].values()] == [[f"new-{held_out}"]] * 2
    assert len(metrics["seen"]) == 4 and "leaves out 4 of 5 pieces" in capsys.readouterr().out


def test_with_only_learned_pieces_there_is_no_test_score(trained, tmp_path, refused, capsys):
    root, run, held_out = trained
    shutil.copytree(root, tmp_path / "set/test", ignore=shutil.ignore_patterns(f"{held_out}.*"))
    arguments = [f"checkpoint={run}", *data(tmp_path / "set")]
    assert "trained or tuned on" in refused("evaluate", *arguments, f"run_dir={tmp_path / 'out'}")
    assert not (tmp_path / "out").exists()
    assert len(evaluate(tmp_path / "out", *arguments, "split=all")["pieces"]) == 4
    assert "not test scores" in capsys.readouterr().out


def test_tuning_and_fine_tuning_add_to_what_a_model_has_learned(trained, tmp_path):
    root, run, held_out = trained
    for seed, split in enumerate(("train", "valid", "test"), 10):
        write_piece(tmp_path / f"set/{split}/{split}.wav", tune(5, seed))
    for path in root.iterdir():
        shutil.copy(path, tmp_path / "set/test")
    shutil.copy(tmp_path / "set/train/train.wav", tmp_path / "set/test/copy.wav")
    shutil.copy(tmp_path / "set/train/train.notes.tsv", tmp_path / "set/test/copy.notes.tsv")
    metrics = train(tmp_path / "run", tmp_path / "set", "model=deepcomplex_lstm_cqt", f"init_from={run}")
    assert set(metrics["pieces"]) == {"test", held_out}
    assert list(evaluate(tmp_path / "a", f"checkpoint={tmp_path / 'run'}", *data(root))["pieces"]) == [held_out]

    evaluate(tmp_path / "tuned", "checkpoint=fast", "tune=true", *data(root))
    assert len(evaluate(tmp_path / "b", f"checkpoint={tmp_path / 'tuned'}", *data(root))["pieces"]) == 4


@pytest.mark.parametrize("kind", ["labels", "audio"])
def test_a_run_refuses_other_contents_under_the_same_names(trained, tmp_path, refused, capsys, kind):
    root, run = (shutil.copytree(folder, tmp_path / folder.name) for folder in trained[:2])
    train(run, root)
    assert "nothing to do" in capsys.readouterr().out
    if kind == "labels":
        (root / "alpha.notes.tsv").write_text(format_tsv(tune(5, 0).replace(pitch=60 + np.arange(10))))
    else:
        soundfile.write(root / "alpha.wav", play(tune(5, 99)), 16000)
    for steps in (1, 2):
        line = refused("train", *TINY_NETWORK, *data(root), f"trainer.max_steps={steps}", f"run_dir={run}")
        assert f"holds a run on other {kind}" in line


def test_a_resumed_run_records_what_changed_and_when(trained, tmp_path):
    run = shutil.copytree(trained[1], tmp_path / "run")
    train(run, trained[0], "trainer.max_steps=2", "trainer.gradient_clip_val=1")
    (resumed,) = json.loads((run / "version.json").read_text())["resumed"]
    assert resumed["step"] == 1 and resumed["changes"]["trainer.gradient_clip_val"] == [None, 1]


def test_a_transcription_never_displaces_the_labels(tmp_path, refused):
    notes = tune(8)
    soundfile.write(tmp_path / "a.wav", play(notes), 16000)
    save(Notes.join([notes, notes.replace(pitch=notes.pitch + 1)]), tmp_path / "a.mid")
    estimates = ["evaluate", f"estimates={tmp_path}", *data(tmp_path), f"run_dir={tmp_path / '.out'}"]
    assert "would score themselves" in refused(*estimates)
    assert main(["transcribe", str(tmp_path), "--format", "tsv", "--model", "fast"]) == 0
    assert "hold different notes; choose with data.label_suffix=.notes.tsv or .mid" in refused(*estimates)
    metrics = evaluate(tmp_path / ".out", *estimates[1:], "data.label_suffix=.mid")
    assert metrics["test"]["note_recall"] == pytest.approx(0.5, abs=0.07)


def test_label_files_that_agree_need_no_choice(tmp_path):
    notes = write_piece(tmp_path / "a.wav", tune(8).excerpt(0.0123, 99))
    for suffix in (".MID", ".f0.txt", ".notes.txt"):
        save(notes, tmp_path / f"a{suffix}")
    assert len(pieces_of("folder", tmp_path)[0].notes()) == 16


def test_estimates_that_disagree_need_a_choice(tmp_path, refused):
    notes = write_piece(tmp_path / "set/a.wav", tune(8))
    save(notes[::2], tmp_path / "theirs/a.mid")
    save(notes, tmp_path / "theirs/a.notes.txt")
    arguments = [f"estimates={tmp_path / 'theirs'}", *data(tmp_path / "set")]
    assert "estimate_suffix" in refused("evaluate", *arguments, f"run_dir={tmp_path / 'out'}")
    assert evaluate(tmp_path / "out", *arguments, "estimate_suffix=mid")["test"]["note_recall"] == 0.5


def test_an_empty_label_file_is_named(tmp_path, refused):
    for name in ("train/a", "valid/b", "test/c", "test/d"):
        write_piece(tmp_path / f"set/{name}.wav")
    (tmp_path / "set/test/d.notes.tsv").write_text("")
    for command in (["evaluate", "checkpoint=fast"], ["train"]):
        assert "d.notes.tsv: holds no notes" in refused(
            *command, *data(tmp_path / "set"), f"run_dir={tmp_path / 'out'}"
        )


@pytest.mark.parametrize(("start_s", "stop_s"), [(5, 21), (0, 7), (5, 12)])
def test_inspect_finds_music_without_labels_but_not_a_pause(tmp_path, capsys, start_s, stop_s):
    notes = tune(40)
    labelled = notes[(notes.onset_s < start_s) | (notes.onset_s > stop_s)]
    write_piece(tmp_path / "pause.wav", labelled)
    soundfile.write(tmp_path / "gap.wav", play(notes), 16000)
    save(labelled, tmp_path / "gap.mid")
    assert main(["inspect", *data(tmp_path)]) == 0
    (fault,) = capsys.readouterr().out.split("\n\n")[1].splitlines()
    assert fault.startswith(f"gap: has no labels from {start_s}.")


def test_a_split_by_another_name_is_understood_or_refused(tmp_path):
    write_piece(tmp_path / "a.wav")
    files = tmp_path / "a.wav", tmp_path / "a.notes.tsv"
    assert file_piece(*files, split="Validation").split == "valid"
    with pytest.raises(AmtError, match="a: its split must be train, valid or test, not 'holdout'"):
        file_piece(*files, split="holdout")


def test_a_subfolder_that_cannot_be_read_is_named(tmp_path, monkeypatch, refused):
    for name in ("a", "locked/b"):
        write_piece(tmp_path / f"{name}.wav")
    scandir = os.scandir

    def guarded(path):
        if str(path).endswith("locked"):
            raise PermissionError(13, "Permission denied", path)
        return scandir(path)

    monkeypatch.setattr(os, "scandir", guarded)
    assert "locked: cannot be read" in refused("inspect", *data(tmp_path))
    assert "locked: cannot be read" in refused("transcribe", tmp_path, "--model", "fast")
    assert (tmp_path / "a.mid").exists()


def test_two_players_in_unison_count_once(tmp_path):
    write_piece(tmp_path / "set/a.wav", Notes.from_columns(0.205, 1.205, hz_to_midi([440.9, 439.2])))
    save(Notes([(0.205, 1.205, 69)]), tmp_path / "theirs/a.notes.txt")
    test = evaluate(tmp_path / "out", f"estimates={tmp_path / 'theirs'}", *data(tmp_path / "set"))["test"]
    assert (test["frame_accuracy"], test["note_recall"]) == (1, 0.5)


@pytest.mark.parametrize(("first_s", "step_s"), [(0, 0.01), (0.023, 0.01), (0, 256 / 44100), (0.5, 0.046)])
def test_multi_f0_scores_one_against_a_copy_of_itself(tmp_path, first_s, step_s):
    rng = np.random.default_rng(0)
    rows = [[first_s + step_s * row, *rng.uniform(200, 260, rng.integers(4))] for row in range(300)]
    for folder in ("set", "theirs"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "a.f0.txt").write_text("".join("\t".join(f"{x:.4f}" for x in row) + "\n" for row in rows))
    soundfile.write(tmp_path / "set/a.wav", np.zeros(8000), 8000)
    test = evaluate(tmp_path / "out", f"estimates={tmp_path / 'theirs'}", *data(tmp_path / "set"))["test"]
    assert (test["frame_accuracy"], test["note_f1"]) == (1, 1)
