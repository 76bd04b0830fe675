"""A new network, head, data set or task is one new file."""

import importlib
import json
import pkgutil
import re
import sys

import numpy as np
import pytest
import torch
from conftest import ROOT, TINY, command, play, tune, write_piece
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import amt
from amt import AmtError
from amt.cli import main
from amt.data.targets import Excerpt, Targets
from amt.music.events import Hits
from amt.music.performance import Performance
from amt.runtime import registry
from amt.runtime.model_file import ModelFile, build_model
from amt.settings import call

EXAMPLES = dict(re.findall(r'title="mine/(.*?)"\n(.*?)^```', (ROOT / "docs/extending.md").read_text(), re.M | re.S))
SHORT = ["data.clips={train:2,valid:1,test:1}", "data.clip_s=2", "batch.excerpts=2", "trainer.max_steps=2"]


@pytest.fixture
def mine(tmp_path, monkeypatch):
    """The manual's examples, in a folder of own code."""
    monkeypatch.chdir(tmp_path)
    for name, text in EXAMPLES.items():
        (tmp_path / "mine" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "mine" / name).write_text(text)
    return tmp_path / "mine"


@pytest.mark.parametrize(
    ("kind", "package", "name"),
    [
        ("models", "amt.models", "linear"),
        ("models", "amt.models.networks", "linear"),
        ("heads", "amt.models", "polyphony"),
        ("data", "amt.data", "lessons"),
        ("data", "amt.data.sets", "lessons"),
    ],
)
def test_a_file_dropped_into_the_checkout_is_found(tmp_path, monkeypatch, kind, package, name):
    (tmp_path / f"{name}.py").write_text(EXAMPLES[f"{name}.py"])
    module = importlib.import_module(package)
    monkeypatch.setattr(module, "__path__", [*module.__path__, str(tmp_path)])
    assert registry.lookup(kind, name).__module__ == f"{package}.{name}"
    del sys.modules[f"{package}.{name}"]


@pytest.mark.parametrize("kind", registry.KINDS)
def test_only_what_is_meant_to_be_named_is_found(kind):
    known = registry.KINDS[kind]
    packages = map(importlib.import_module, known.packages)
    modules = {module.name for package in packages for module in pkgutil.iter_modules(package.__path__)}
    for name in modules - set(known.built_in) | {"download", "os.system", "../cli"}:
        with pytest.raises(AmtError, match=f"there is no {known.noun} named"):
            registry.lookup(kind, name)
    assert all(callable(registry.lookup(kind, name)) for name in known.built_in)


def test_a_model_file_says_that_it_needs_own_code_and_its_export_does_not(mine):
    write_piece(mine.parent / "song.wav")
    assert main(["train", "--code", "mine", "model=linear", *SHORT, "run_dir=run"]) == 0
    assert main(["export", "run", "--code", "mine", "-o", "a.onnx"]) == 0
    done = command("transcribe", "song.wav", "--model", "run", text=True)
    assert done.returncode == 1 and re.fullmatch(r"amt: run.model.pt: .*'linear'.*--code FOLDER.*\n", done.stderr)
    assert command("transcribe", "song.wav", "--model", "a.onnx").returncode == 0
    assert str(mine).encode() not in (mine.parent / "run/model.pt").read_bytes()


def test_a_head_in_its_networks_file_is_trained_and_logged_under_its_name(mine):
    (mine / "linear.py").write_text(EXAMPLES["linear.py"] + EXAMPLES["polyphony.py"])
    (mine / "polyphony.py").unlink()
    (mine / "script.py").write_text("raise SystemExit('only what is asked for is imported')")
    settings = [
        "model=linear",
        "model.heads=[polyphony,frame]",
        "trainer.log_every_n_steps=1",
        "optimizer.weight_decay=0",
    ]
    for weight in (0, 2):
        assert (
            main(["train", "--code=mine", *settings, *SHORT, f"+loss.heads.polyphony={weight}", f"run_dir={weight}"])
            == 0
        )
    logged = [EventAccumulator(f"{weight}/tensorboard").Reload() for weight in (0, 2)]
    for name in ("train/loss_polyphony", "valid/loss_polyphony"):
        assert [run.Scalars(name)[0].value > 0 for run in logged] == [False, True]
    idle, trained = (ModelFile.read(run).weights["readers.polyphony.output.bias"] for run in "02")
    assert idle == -5 != trained


def test_a_heads_own_decoder_adds_to_the_result_in_pytorch_and_onnx(mine, tmp_path):
    assert main(["train", "--code=mine", *TINY, "model.heads=[frame,drums]", "trainer.max_steps=1", "run_dir=run"]) == 0
    file = ModelFile.read("run")
    file.weights["readers.drums.output.bias"][1] = 1e4  # a snare, from the first frame on
    file.write(tmp_path / "loud.pt")
    assert main(["export", "loud.pt", "-o", "loud.onnx"]) == 0
    for name in ("loud.pt", "loud.onnx"):
        assert amt.load(name, code="mine").transcribe((play(tune(2)), 16000)).drums == Hits([(0, 38)])


def test_a_piece_without_the_labels_that_a_head_needs_is_refused(mine, refused):
    for name in "abc":
        write_piece(mine.parent / f"set/{name}.wav")
    line = refused("train", "--code=mine", "model.heads=[frame,drums]", "data=folder", "data.root=set")
    assert "has no labels of drums, which the head drums needs" in line


def test_a_head_sees_each_excerpt_whole_and_alone(mine):
    registry.own_code.add(mine)
    model = build_model({"name": "fft"}, {"name": "linear", "heads": ["frame", "polyphony"]})
    targets = Targets(model.heads, model.signature)
    held = Performance(amt.Notes([(0, 3600, 60), (0, 3600, 64)]))
    excerpts = [Excerpt(held, 1800, semitones=1), Excerpt(Performance()), Excerpt(held, 3599.99, speed=2.0)]
    found = targets.by_name(torch.from_numpy(targets.of(excerpts, 4)))
    np.testing.assert_allclose(found["polyphony"][..., 0], [[0.2] * 4, [0] * 4, [0.2, 0, 0, 0]])
    assert found["frame"][0].mean(0).nonzero().ravel().tolist() == [61 - 21, 65 - 21]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("class Linear(:", "line 1: invalid syntax"),
        ("\nimport no_such\nclass Linear: ...", "line 2: ModuleNotFoundError"),
    ],
)
def test_a_fault_in_own_code_is_named(mine, refused, text, cause):
    (mine / "linear.py").write_text(text)
    assert f"linear.py, {cause}" in refused("train", "--code=mine", "model=linear")


def test_fine_tuning_may_add_a_head(tmp_path):
    heads = "model.heads=[frame,onset,offset,velocity]"
    assert main(["train", "init_from=fast", heads, *SHORT, "optimizer.lr=0", f"run_dir={tmp_path}"]) == 0
    before, after = (ModelFile.read(model).weights["network.output.weight"] for model in ("fast", tmp_path))
    assert torch.equal(after[[0, 1, 3]], before)


TASK = """
import torch
from dataclasses import replace

from amt.decoding import Decoding
from amt.runtime.model_file import build_model
from amt.training.tasks.base import Task


class Noise(torch.utils.data.Dataset):
    def __getitem__(self, step):
        return (torch.randn(2, 4000, generator=torch.Generator().manual_seed(step)),)


class Loudly(Task):
    def __init__(self, settings):
        super().__init__(settings)
        self.model = build_model(settings.frontend, settings.model)

    def examples(self, rank):
        return Noise()

    def losses(self, batch):
        return {"quietness": -self.model(batch[0])["frame"].mean()}

    def validate(self, trainer):
        return {"score": -float(self.losses(Noise()[0])["quietness"])}

    def conclude(self, best, run, device):
        score = float(best.build()(Noise()[1][0])["frame"].detach().mean())
        return replace(best, decoding=Decoding()), {"valid": {"score": score}, "test": {"score": score}}
"""


def test_a_new_task_is_trained_resumed_and_exported_by_the_one_loop(mine):
    (mine / "loudly.py").write_text(TASK)
    scores = []
    for steps in (2, 9):
        assert main(["train", "--code=mine", *TINY, "task=loudly", f"trainer.max_steps={steps}", "run_dir=run"]) == 0
        scores.append(json.loads((mine.parent / "run/metrics.json").read_text())["test"]["score"])
    assert scores[1] > scores[0] and ModelFile.read("run").task == "loudly"
    assert main(["export", "run", "-o", "a.onnx"]) == 0


def test_own_annotations_may_name_what_only_a_type_checker_imports():
    def network(frontend: Frontend, width: int = 1):  # noqa: F821
        return width

    assert call(network, "model", None, width=3) == 3
