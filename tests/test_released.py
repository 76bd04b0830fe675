"""What a release wrote must keep opening. `released/format_1` is a tiny run by 0.1.0, with its scores for one tone."""

import json
import shutil

import numpy as np
import pytest
import torch
from conftest import ROOT

import amt
from amt.cli import main

RUN = ROOT / "tests/released/format_1"
SETTINGS = [
    "model=harmonic",
    "model.stem=4",
    "model.channels=8",
    "model.blocks=[[time,1,1],[lstm,2,8],[pitch,1]]",
    "data.clips={train:2,valid:1,test:1}",
    "data.clip_s=2.0",
    "batch={excerpts:2,frames:8}",
]


@pytest.mark.parametrize("name", ["model.pt", "checkpoints/last.ckpt"])
def test_a_released_model_gives_the_scores_that_it_gave(name):
    time_s = np.arange(8000) / 16000
    tone = np.sin(2 * np.pi * 220 * time_s) * np.exp(-3 * time_s) + 0.01 * np.sin(9e3 * time_s**2)
    scores = amt.load(RUN / name, "cpu").scores((tone, 16000), tuning_hz=440)
    np.testing.assert_allclose(scores.values, np.load(RUN / "scores.npy"), rtol=1e-3)


def test_a_released_run_resumes_as_the_network_that_it_was(tmp_path):
    folder = shutil.copytree(RUN, tmp_path / "run")
    for steps in (31, 32):
        assert main(["train", *SETTINGS, f"trainer.max_steps={steps}", f"run_dir={folder}"]) == 0
        assert json.loads((folder / "metrics.json").read_text())["steps"] == steps
    before, after = (torch.load(run / "model.pt", weights_only=True)["model"] for run in (RUN, folder))
    assert after == before
