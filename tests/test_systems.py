"""Every system that the thesis compares."""

import json

import numpy as np
import pytest
import torch
from conftest import play

import amt
from amt import Notes, Performance
from amt.cli import main
from amt.cli.config import choices, compose
from amt.data.targets import Excerpt, Targets
from amt.inference.options import STAGES
from amt.models.heads import LossWeights
from amt.runtime.model_file import ModelFile, build_model
from amt.runtime.shipped import METHODS

CHORDS = [(50, 66), (55, 59, 64), (46, 62, 67)]


@pytest.mark.parametrize("name", sorted(set(choices("model")) - {*METHODS, *STAGES}))
def test_each_network_overfits_a_short_excerpt_with_heads_in_any_order(name):
    config = compose("train", [f"model={name}", "model.heads=[onset,frame]"])
    model = build_model(config["frontend"], config["model"])
    notes = Notes([(0.05, 0.25, 52), (0.05, 0.25, 68), (0.3, 0.5, 61)])
    spectrum = model.spectrum(torch.tensor(play(notes, model.signature.sample_rate, 0.55))[None])
    targets = Targets(model.heads, model.signature)
    rows = targets.of([Excerpt(Performance(notes))], model.network(spectrum).shape[1])
    wanted = targets.by_name(torch.from_numpy(rows))
    truth = wanted["frame"] > 0.5
    optimizer = torch.optim.Adam(model.parameters(), 3e-3, (0.8, 0.95))
    for _ in range(300):
        logits = dict(zip(model.heads, model.network(spectrum).unbind(2), strict=True))
        found = logits["frame"] > 0
        if (found & truth).sum() >= 0.85 * (found | truth).sum():
            return
        optimizer.zero_grad()
        sum(model.loss_terms(logits, wanted, LossWeights()).values()).backward()
        optimizer.step()
    pytest.fail("it did not reach a frame accuracy of 0.85")


@pytest.mark.parametrize("name", METHODS)
def test_each_method_finds_known_chords_and_nothing_in_silence(name):
    notes = Notes([(0.2 + index, 0.9 + index, pitch) for index, chord in enumerate(CHORDS) for pitch in chord])
    method = amt.load(name)
    config = compose("train", [f"model={name}"])
    scores = method.scores((play(notes), 16000))
    for index, chord in enumerate(CHORDS):
        first = round((index + 0.35) / scores.frame_s)
        last = round((index + 0.75) / scores.frame_s)
        middle = scores.values["frame"][first:last].mean(axis=0)
        assert sorted(np.argsort(-middle)[: len(chord)] + scores.pitches.start) == list(chord)
    assert len(scores.decode(method.decoding).notes) >= len(CHORDS)
    assert not method.transcribe((np.zeros(8000), 16000), find="notes").notes
    file = ModelFile.read(name)
    assert file.frontend == config["frontend"]
    assert {"heads": ["frame"]} | file.network == config["model"]


def test_training_a_method_fits_its_templates_and_thresholds(tmp_path, capsys):
    arguments = [
        "train",
        "model=nmf",
        "data.clips={train:3,valid:2,test:2}",
        "data.clip_s=2",
        "batch.excerpts=2",
        f"run_dir={tmp_path}",
    ]
    assert main(arguments) == main(arguments) == 0
    assert "nothing to do" in capsys.readouterr().out
    file = ModelFile.read(tmp_path)
    assert not torch.allclose(
        file.weights["network.profiles"], build_model(file.frontend, file.network).network.profiles, atol=0.05
    )
    assert json.loads((tmp_path / "metrics.json").read_text())["test"]["frame_accuracy"] > 0.3
