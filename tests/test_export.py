import json
import os
import pickle
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import onnx
import pytest
import torch
from conftest import play, tune

import amt
from amt import AmtError
from amt.cli import main
from amt.cli.config import choices, compose
from amt.decoding import Decoding
from amt.metrics.notes import note_metrics
from amt.models.networks.deepcomplex import DeepComplex
from amt.runtime.export import export_onnx
from amt.runtime.model_file import ModelFile, build_model
from amt.runtime.model_format import SHIPPED, locate
from amt.runtime.torch_scorer import TorchScorer


def untrained(*overrides):
    """With scores near a half and batch norms that have seen sound, so that a mistake would show."""
    config = compose("train", overrides)
    model = build_model(config["frontend"], config["model"])
    with torch.no_grad():
        for name, weight in model.named_parameters():
            if "bias" in name:
                weight.normal_(0, 0.1)
        model(torch.tensor(play(tune(1)))[None])
    return ModelFile(config["frontend"], config["model"], model.state_dict(), Decoding()), any(
        True for _ in model.parameters()
    )


@pytest.mark.parametrize("choice", [*(f"model={name}" for name in choices("model")), "experiment=thesis_lstm_cqt"])
def test_every_trainable_model_exports(tmp_path, choice):
    file, trainable = untrained(choice)
    if not trainable:
        with pytest.raises(AmtError, match="has no network to export"):
            export_onnx(file, tmp_path / "a.onnx")
        return
    export_onnx(file, tmp_path / "a.onnx")
    samples = play(tune(2)) + np.random.default_rng(0).normal(0, 1e-3, 27200).astype(np.float32)
    exported, expected = amt.load(tmp_path / "a.onnx"), TorchScorer(file.build(), torch.device("cpu"))
    np.testing.assert_allclose(exported.scorer(samples), expected(samples), atol=1e-3)
    assert (exported.signature, exported.decoding) == (expected.signature, file.decoding)
    assert "BatchNormalization" not in {node.op_type for node in onnx.load(tmp_path / "a.onnx").graph.node}


def test_an_export_that_froze_its_length_leaves_no_file(tmp_path, monkeypatch):
    forward = DeepComplex.forward
    monkeypatch.setattr(DeepComplex, "forward", lambda self, x: forward(self, x[:, : int(x.shape[1])]))
    with pytest.raises(AmtError, match="differ from PyTorch's"):
        export_onnx(untrained("model.dense=8")[0], tmp_path / "a.onnx")
    assert not list(tmp_path.iterdir())


def test_a_checkpoint_exports_as_a_bare_model_and_as_onnx(tiny_run, tmp_path):
    for name in ("a.pt", "a.onnx"):
        assert main(["export", str(tiny_run / "checkpoints/last.ckpt"), "-o", str(tmp_path / name)]) == 0
        assert amt.load(tmp_path / name).decoding == amt.load(tiny_run).decoding
    torch.testing.assert_close(*(torch.load(path)["weights"] for path in (tmp_path / "a.pt", tiny_run / "model.pt")))


def test_an_untuned_checkpoint_says_how_to_tune_it(tiny_run, tmp_path, refused):
    torch.save({"amt": replace(ModelFile.read(tiny_run), decoding=None).to_dict()}, tmp_path / "a.ckpt")
    assert "tune=true" in refused("export", tmp_path / "a.ckpt", "-o", tmp_path / "a.onnx")
    tiny = "data.clips={train:1,valid:1,test:1}"
    assert (
        main(
            ["evaluate", f"checkpoint={tmp_path / 'a.ckpt'}", "tune=true", tiny, "report=false", f"run_dir={tmp_path}"]
        )
        == 0
    )
    assert main(["export", str(tmp_path / "model.pt"), "-o", str(tmp_path / "a.onnx")]) == 0


@pytest.mark.parametrize("name", SHIPPED)
def test_the_shipped_files_agree_with_each_other_and_their_recipes(name):
    samples, config, file = play(tune()), compose("train", [f"experiment={name}"]), ModelFile.read(name)
    ours, reference = amt.load(name, "cpu"), amt.load(locate(name), "cpu")
    np.testing.assert_allclose(ours.scorer(samples), reference.scorer(samples), atol=1e-3)
    assert ours.decoding == reference.decoding
    assert (file.frontend, file.network) == (config["frontend"], config["model"])


def test_exported_notes_equal_pytorchs_on_a_real_recording(shared):
    path = shared / "recordings/guitarset/00_BN1-129-Eb_comp.flac"
    exported, original = (amt.load(model, "cpu").transcribe(path).notes for model in ("accurate", locate("accurate")))
    assert note_metrics(original, exported)["note_offset_f1"] >= 0.99


def imported_by(code):
    return set(
        json.loads(
            subprocess.check_output(
                [sys.executable, "-c", f"{code}\nimport json, sys; print(json.dumps(list(sys.modules)))"]
            ).splitlines()[-1]
        )
    )


def test_onnx_runs_without_torch_and_help_imports_nothing_heavy(tmp_path):
    assert not imported_by("import amt.cli; amt.cli.main(['--help'])") & {"numpy", "torch", "hydra", "av"}
    code = f"import amt; model = amt.load({str(locate('fast', '.onnx'))!r})\n"
    code += f"model.transcribe(([0.0] * 9000, 8000)).save({str(tmp_path / 'a.mid')!r})"
    assert imported_by(code) & {"onnxruntime", "torch", "scipy"} == {"onnxruntime"}


class Payload:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


@pytest.mark.parametrize("save", [torch.save, lambda contents, path: path.write_bytes(pickle.dumps(contents, 2))])
def test_a_file_that_asks_to_run_code_is_refused(tmp_path, save):
    save({"weights": Payload(tmp_path / "ran")}, tmp_path / "a.pt")
    with pytest.raises(AmtError, match=r"a\.pt: asks to run code"):
        amt.load(tmp_path / "a.pt")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("suffix", [".pt", ".onnx"])
def test_cut_off_foreign_and_newer_files_are_refused(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    path.write_bytes(locate("fast", suffix).read_bytes()[:50_000])
    with pytest.raises(AmtError, match="cut off"):
        amt.load(path)
    for version, message in ((None, "is not an amt model"), (99, "format version 99")):
        shutil.copy(locate("fast", suffix), path)
        if suffix == ".pt":
            torch.save(torch.load(path) | {"format_version": version}, path)
        else:
            onnx.helper.set_model_props(graph := onnx.load(path), {"format_version": str(version)})
            onnx.save(graph, path)
        with pytest.raises(AmtError, match=message):
            amt.load(path)
