"""The shipped models for parts and drums, behind other note models and as files of one's own."""

import json
from dataclasses import replace

import numpy as np
import pytest
from conftest import pieces_of, play, tune, write_piece

import amt
from amt.cli import main
from amt.evaluation.eligibility import fingerprints_of
from amt.runtime.model_file import ModelFile
from amt.runtime.shipped import locate

SOUND = (play(tune()), 16000)


@pytest.mark.parametrize("name", ["fast", "cfp"])
def test_told_players_share_the_notes_of_any_model(name):
    model = amt.load(name)
    alone = model.transcribe(SOUND, find=("notes",))
    result = model.transcribe(SOUND, parts=["flute", "cello"])
    assert [(part.name, part.instrument) for part in result.parts] == [("Flute", 74), ("Cello", 43)]
    assert len(result.part("flute").notes) + len(result.part("cello").notes) == len(result.notes)
    assert amt.score(alone.notes, result.notes.without_unisons())["note_f1"] > 0.9
    assert result.activity == alone.activity


@pytest.mark.parametrize("samples", [1, 300, 16000])
def test_silence_has_no_players_and_no_drums(samples):
    result = amt.load("fast").transcribe((np.zeros(samples), 16000))
    assert (result.parts, len(result.drums)) == ((), 0)


def test_an_exported_model_is_followed_by_exported_stages_even_beside_a_gpu(monkeypatch):
    monkeypatch.setattr("amt.runtime.loading._has_cuda", lambda: True)
    stages = amt.load(locate("fast", ".onnx")).stages_for(amt.Options())
    assert [type(stage.scorer).__name__ for stage in stages.values()] == ["OnnxScorer"] * 3


def test_the_stages_find_the_same_on_pytorch():
    exported = amt.load("fast", "cpu").transcribe(SOUND)
    own = amt.load("fast", "cpu", stages=[locate("parts"), locate("drums")]).transcribe(SOUND)
    assert (own.notes, own.parts, own.drums) == (exported.notes, exported.parts, exported.drums)


def test_two_stages_for_one_task_are_refused(refused):
    assert "is a second stage for drums" in refused("transcribe", "a.wav", "--stage", "drums", "--stage", "drums")


def test_a_stage_is_evaluated_on_the_pieces_that_it_has_not_learned_from(tmp_path):
    for seed, name in enumerate("ab"):
        write_piece(tmp_path / f"set/{name}.wav", tune(seed=seed).replace(instrument=1))
    first, _ = pieces_of("folder", tmp_path / "set")
    replace(ModelFile.read(locate("parts")), learned=fingerprints_of([first])).write(tmp_path / "mine.pt")
    settings = [f"checkpoint={tmp_path / 'mine.pt'}", "data=folder", f"data.root={tmp_path / 'set'}", "tell_parts=true"]
    assert main(["evaluate", f"run_dir={tmp_path / 'out'}", "report=false", *settings]) == 0
    metrics = json.loads((tmp_path / "out/metrics.json").read_text())
    assert (metrics["seen"], list(metrics["pieces"])) == (["a"], ["b"])
    assert metrics["test"]["instrument_f1"] > 0.9
