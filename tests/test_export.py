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
from conftest import command, play, tune

import amt
from amt import AmtError
from amt.cli import main
from amt.cli.config import choices, compose
from amt.decoding import Decoding
from amt.inference.options import STAGES
from amt.metrics.notes import note_metrics
from amt.runtime import own_code
from amt.runtime.export import export_onnx
from amt.runtime.model_file import ModelFile, build_model
from amt.runtime.shipped import METHODS, SHIPPED, locate
from amt.runtime.torch_scorer import TorchScorer


def untrained(*overrides, network=None):
    """With scores near a half and batch norms that have seen sound, so that a mistake would show."""
    config = compose("train", overrides)
    config["model"] = network or config["model"]
    model = build_model(config["frontend"], config["model"])
    with torch.no_grad():
        for name, weight in model.named_parameters():
            if "bias" in name:
                weight.normal_(0, 0.1)
        model(torch.tensor(play(tune(1)))[None])
    return ModelFile(config["frontend"], config["model"], model.state_dict(), Decoding())


def assert_exports_and_matches(file, path):
    export_onnx(file, path)
    exported = amt.load(path)
    expected = TorchScorer(file.build(), torch.device("cpu"))
    samples = play(tune(2)) + np.random.default_rng(0).normal(0, 1e-3, 27200).astype(np.float32)
    for length in (700, 27200):
        assert_same_scores(exported.scorer(samples[:length]), expected(samples[:length]))
    assert exported.signature == expected.signature
    assert exported.decoding == file.decoding


def assert_same_scores(ours, expected):
    assert ours.dtype == expected.dtype
    np.testing.assert_allclose(ours.view(np.float32), expected.view(np.float32), atol=1e-3)


NETWORKS = [f"model={name}" for name in choices("model") if name not in (*METHODS, *STAGES)]

OWN_CODE = """
import torch
from torch import nn
from torch.nn import functional as F

from amt.models.base import Network
from amt.models.features import Picture
from amt.models.heads import Head


class ExportedBeat(Head):
    axis = "none"


class ExportedKit(Head):
    axis = "drums"


class ExportedLayers(Network):
    def __init__(self, frontend, kind, heads=("frame",)):
        super().__init__()
        self.kind = kind
        self.heads = tuple(heads)
        self.picture = Picture(frontend)
        self.embed = nn.Linear(len(frontend.frequencies_hz), 16)
        self.encoder = nn.TransformerEncoder(nn.TransformerEncoderLayer(16, 2, 32, batch_first=True), 2)
        self.attention = nn.MultiheadAttention(16, 2, batch_first=True)
        self.gru = nn.GRU(16, 8, num_layers=2, batch_first=True, bidirectional=True)
        self.output = nn.Linear(16, len(heads) * 88)

    def forward(self, spectrum):
        x = self.embed(self.picture(spectrum)[:, 0])
        return self.output(getattr(self, "with_" + self.kind)(x)).reshape(x.shape[0], -1, len(self.heads), 88)

    def with_encoder(self, x):
        return self.encoder(x)

    def with_causal_encoder(self, x):
        return self.encoder(x, mask=nn.Transformer.generate_square_subsequent_mask(x.shape[1]), is_causal=True)

    def with_attention(self, x):
        return self.attention(x, x, x)[0]

    def with_dot_product(self, x):
        heads = x.unflatten(2, (2, 8)).transpose(1, 2)
        return F.scaled_dot_product_attention(heads, heads, heads, is_causal=True).transpose(1, 2).flatten(2)

    def with_gru(self, x):
        return self.gru(x)[0]

    def with_unknown_operation(self, x):
        return x.cummax(1).values

    def with_frozen_slice(self, x):
        return x[:, : int(x.shape[1])]

    def with_frozen_shape(self, x):
        return x + torch.ones(int(x.shape[1]), 16)

    def with_failing_code(self, x):
        return x * {"eager": 1}["traced" if torch.jit.is_tracing() else "eager"]
"""


@pytest.fixture
def code(tmp_path_factory):
    folder = tmp_path_factory.mktemp("code")
    (folder / "exported_layers.py").write_text(OWN_CODE)
    own_code.add(folder)
    return folder


def own_network(kind, **settings):
    return untrained("frontend=semitones", network={"name": "exported_layers", "kind": kind, **settings})


@pytest.mark.parametrize("choice", [*NETWORKS, "experiment=thesis_lstm_cqt"])
def test_every_network_exports_with_any_heads(tmp_path, choice):
    assert_exports_and_matches(untrained(choice, "model.heads=[offset,frame,onset]"), tmp_path / "a.onnx")
    assert "BatchNormalization" not in {node.op_type for node in onnx.load(tmp_path / "a.onnx").graph.node}


@pytest.mark.parametrize("name", METHODS)
def test_a_method_does_not_export(tmp_path, name):
    with pytest.raises(AmtError, match="has no network to export"):
        export_onnx(ModelFile.read(name), tmp_path / "a.onnx")


@pytest.mark.parametrize("kind", ["encoder", "causal_encoder", "attention", "dot_product", "gru"])
def test_torchs_own_layers_export(code, tmp_path, kind):
    assert_exports_and_matches(own_network(kind), tmp_path / "a.onnx")
    assert torch.backends.mha.get_fastpath_enabled()


def test_heads_along_other_axes_are_outputs_of_their_own(code, tmp_path):
    file = own_network("gru", heads=["exported_kit", "frame", "exported_beat", "onset"])
    assert_exports_and_matches(file, tmp_path / "a.onnx")
    outputs = onnx.load(tmp_path / "a.onnx").graph.output
    assert [output.name for output in outputs] == ["scores", "exported_kit", "exported_beat"]
    stacked, _, beat = amt.load(tmp_path / "a.onnx").scorer.batch(np.zeros((3, 5000), np.float32))
    assert stacked.shape == (3, 10, 2, 88)
    assert beat.shape == (3, 10, 1)


@pytest.mark.parametrize(
    ("kind", "reason"),
    [("frozen_slice", "differ from PyTorch's"), ("frozen_shape", "at other lengths"), ("failing_code", "traced")],
)
def test_a_failed_export_says_why_and_leaves_no_file(code, tmp_path, kind, reason):
    with pytest.raises(AmtError, match=reason):
        export_onnx(own_network(kind), tmp_path / "a.onnx")
    assert not list(tmp_path.iterdir())


def test_an_operation_that_onnx_lacks_is_one_line_and_no_graph(code, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    own_network("unknown_operation").write(tmp_path / "a.pt")
    done = command("export", tmp_path / "a.pt", "-o", tmp_path / "a.onnx", "--code", code, text=True)
    (line,) = done.stderr.splitlines()
    assert "a.pt: cannot be exported to ONNX" in line and "cummax" in line
    assert (done.returncode, done.stdout) == (1, "")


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
    samples = play(tune())
    config = compose("train", [f"experiment={name}"])
    file = ModelFile.read(name)
    ours = amt.load(name, "cpu")
    reference = amt.load(locate(name), "cpu")
    assert_same_scores(ours.scorer(samples), reference.scorer(samples))
    assert ours.signature == reference.signature
    assert ours.decoding == reference.decoding
    assert file.frontend == config["frontend"]
    assert {"heads": list(ours.signature.heads)} | file.network == config["model"]


def test_exported_notes_equal_pytorchs_on_a_real_recording(shared):
    path = shared / "recordings/guitarset/00_BN1-129-Eb_comp.flac"
    exported, original = (
        amt.load(model, "cpu").transcribe(path, find="notes").notes for model in ("accurate", locate("accurate"))
    )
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


@pytest.mark.parametrize(
    ("save", "message"),
    [
        (torch.save, "asks to run code"),
        (lambda contents, path: path.write_bytes(pickle.dumps(contents, 2)), "is not an amt model file"),
    ],
)
def test_a_file_that_asks_to_run_code_is_refused(tmp_path, save, message):
    save({"weights": Payload(tmp_path / "ran")}, tmp_path / "a.pt")
    with pytest.raises(AmtError, match=rf"a\.pt: {message}"):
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
