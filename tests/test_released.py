"""What a release wrote must keep opening. `released` holds tiny runs: by 0.1.0 and 0.2.1 in format 1, by 0.3.0 in 2."""

import json
import shutil

import numpy as np
import pytest
import torch
import yaml
from conftest import ROOT, TINY, as_rows, play, tune, write_piece

import amt
from amt.cli import main
from amt.runtime.model_file import ModelFile

FIRST = ROOT / "tests/released/0.1.0"
FIRST_SETTINGS = [
    "model=harmonic",
    "model.stem=4",
    "model.channels=8",
    "model.blocks=[[time,1,1],[lstm,2,8],[pitch,1]]",
    "data.clips={train:2,valid:1,test:1}",
    "data.clip_s=2.0",
    "batch={excerpts:2,frames:8}",
]
LAST = ROOT / "tests/released/0.2.1"


@pytest.fixture
def last_run(tmp_path):
    """A copy of the run, and the overrides that name the data that it was trained on."""
    for seed, name in enumerate("abcd"):
        write_piece(tmp_path / f"set/{name}.wav", tune(5, seed))
    return shutil.copytree(LAST, tmp_path / "run"), ["data=folder", f"data.root={tmp_path / 'set'}"]


@pytest.mark.parametrize("name", ["model.pt", "checkpoints/last.ckpt"])
def test_a_released_model_gives_the_scores_that_it_gave(name):
    time_s = np.arange(8000) / 16000
    tone = np.sin(2 * np.pi * 220 * time_s) * np.exp(-3 * time_s) + 0.01 * np.sin(9e3 * time_s**2)
    scores = amt.load(FIRST / name, "cpu").scores((tone, 16000), tuning_hz=440)
    stacked = np.stack([scores.values[head] for head in ("frame", "onset", "velocity")], axis=1)
    np.testing.assert_allclose(stacked, np.load(FIRST / "scores.npy"), rtol=1e-3)


@pytest.mark.parametrize("name", ["model.pt", "checkpoints/last.ckpt", "model.onnx"])
def test_a_released_model_gives_the_notes_that_it_gave(name):
    notes = amt.load(LAST / name, "cpu").transcribe((play(tune(6, 9)), 16000), tuning_hz=440, find="notes").notes
    np.testing.assert_allclose(as_rows(notes), np.load(LAST / "notes.npy"), atol=1e-3)


def test_a_released_run_resumes_as_the_network_that_it_was(tmp_path):
    folder = shutil.copytree(FIRST, tmp_path / "run")
    for steps in (31, 32):
        assert main(["train", *FIRST_SETTINGS, f"trainer.max_steps={steps}", f"run_dir={folder}"]) == 0
        assert json.loads((folder / "metrics.json").read_text())["steps"] == steps
    assert ModelFile.read(folder).network == ModelFile.read(FIRST).network


def test_a_released_run_resumes_under_its_stored_config_with_its_momentum(last_run, refused):
    folder, data = last_run
    assert "decoder.frames.hmm_switch" in refused("train", *data, "decoder=hmm", f"run_dir={folder}")
    assert "model.dense=16, not 8" in refused("train", *data, "model.dense=8", f"run_dir={folder}")
    assert main(["train", *data, "trainer.max_steps=61", f"run_dir={folder}"]) == 0
    config = yaml.safe_load((folder / "config.yaml").read_text())
    assert (config["model"]["dense"], config["scheduler"]["warmup"]) == (16, 0.01)

    def moments(run):
        (optimizer,) = torch.load(run / "checkpoints/last.ckpt")["optimizer_states"]
        return [
            (key, state[key])
            for state in optimizer["state"].values()
            for key in ("exp_avg", "momentum")
            if key in state
        ]

    kernel = (2, 8, 8, 5)
    ((old_kind, old),) = (entry for entry in moments(LAST) if entry[1].shape == kernel)
    ((new_kind, new),) = (entry for entry in moments(folder) if entry[1].shape == kernel)
    assert (old_kind, new_kind) == ("exp_avg", "momentum")
    assert torch.cosine_similarity(old.flatten(), new.flatten(), dim=0) > 0.8


def test_a_released_run_is_not_tested_on_what_it_learned_from(last_run, tmp_path):
    folder, data = last_run
    assert main(["evaluate", f"checkpoint={folder}", *data, "report=false", f"run_dir={tmp_path / 'out'}"]) == 0
    metrics = json.loads((tmp_path / "out/metrics.json").read_text())
    assert (len(metrics["pieces"]), len(metrics["seen"])) == (1, 3)


def test_a_run_in_the_second_format_gives_its_scores_and_resumes(tmp_path):
    folder = shutil.copytree(ROOT / "tests/released/0.3.0", tmp_path / "run")
    scores = amt.load(folder, "cpu").scores((play(tune(1)), 16000), tuning_hz=440)
    np.testing.assert_allclose(scores.values["frame"], np.load(folder / "scores.npy"), rtol=1e-3)
    assert main(["train", *TINY, "trainer.max_steps=6", f"run_dir={folder}"]) == 0
    assert json.loads((folder / "metrics.json").read_text())["steps"] == 6
