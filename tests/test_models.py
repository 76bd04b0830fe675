from dataclasses import replace

import numpy as np
import pytest
import torch
from conftest import play, tune

from amt import AmtError
from amt.cli.config import choices, compose
from amt.data.augmentation import Augmentation
from amt.data.targets import Targets
from amt.inference.options import STAGES
from amt.inference.transcriber import Transcriber
from amt.models.heads import LossWeights
from amt.models.layers.pitchwise import PARTIALS, Mix, Partials, gather
from amt.models.layers.recurrence import LastStateLSTM
from amt.models.layers.slicing import slices
from amt.music.grid import frame_count
from amt.runtime.model_file import ModelFile, build_model
from amt.runtime.shipped import METHODS, SHIPPED
from amt.runtime.torch_scorer import TorchScorer

NETWORKS = [f"model={name}" for name in choices("model") if name not in (*METHODS, *STAGES)]
THESIS = [f"experiment={name}" for name in choices("experiment") if name.startswith("thesis_")]


def built(*overrides):
    config = compose("train", overrides)
    return build_model(config["frontend"], config["model"])


@pytest.mark.parametrize("group", ["data", "loss", "decoder", "augment", "optimizer", "experiment"])
def test_every_config_composes(group):
    assert all(compose("train", [f"{group}={name}"])["model"]["name"] for name in choices(group))


@pytest.mark.parametrize(("experiment", "positions"), [("thesis_lstm_cqt", 7), ("thesis_lstm_fft", 32)])
def test_the_printed_recipes_have_figure_15s_shapes_and_size(experiment, positions):
    model = built(f"experiment={experiment}")
    seen = []
    model.network.head.along_frequency.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0].shape))
    assert model(torch.randn(1, 300))["frame"].shape == (1, 3, 84)
    assert seen == [(3, positions, 256)]
    assert sum(weight.numel() for weight in model.parameters()) == 2_989_572
    assert sum(buffer.numel() for buffer in model.network.trunk.buffers()) == 1_520
    assert Augmentation(**compose("train", [f"experiment={experiment}"])["augment"]) == Augmentation()


def test_deep_complex_has_the_size_that_its_code_gives():
    model = built("experiment=thesis_deepcomplex")
    assert round(sum(weight.numel() for weight in model.parameters()), -5) == 17_100_000


@pytest.mark.parametrize("choice", NETWORKS + THESIS)
@pytest.mark.parametrize("heads", ["velocity,offset,frame,onset", "offset,frame"])
def test_any_heads_start_at_their_priors_and_train_every_weight(choice, heads):
    model = built(choice, f"model.heads=[{heads}]")
    logits = model(torch.randn(2, 1500))
    assert list(logits) == heads.split(",")
    for name, plane in logits.items():
        assert plane.shape == (2, frame_count(1500, model.signature.hop_samples), len(model.signature.pitches))
        assert abs(plane.mean()) < 1.5 if name == "velocity" else plane.mean() < -2
    sum(plane.sum() for plane in logits.values()).backward()
    assert all(weight.grad is not None for weight in model.parameters())


@pytest.mark.parametrize("choice", NETWORKS)
def test_a_network_may_do_without_the_frame_head(choice):
    assert list(built(choice, "model.heads=[onset]")(torch.randn(2, 1500))) == ["onset"]


def test_the_onsets_switch_adds_its_head_once():
    assert built("model=cqt_cnn", "model.onsets=true").signature.heads == ("frame", "onset")
    assert built("model=cqt_cnn", "model.onsets=true", "model.heads=[onset,frame]").signature.heads == (
        "onset",
        "frame",
    )


@pytest.mark.parametrize("name", METHODS)
def test_a_method_refuses_more_heads(name):
    with pytest.raises(AmtError, match=r"model\.heads must be \[frame\]"):
        built(f"model={name}", "model.heads=[frame,onset]")


@pytest.mark.parametrize("name", ["deepcomplex", "deepreal"])
@pytest.mark.parametrize("setting", ["heads=frame", "heads=[]", "heads=[frame,frame]", "dense=0", "phase=other"])
def test_a_bad_setting_is_refused_by_name(name, setting):
    with pytest.raises(AmtError, match=f"model.{setting.partition('=')[0]}"):
        built(f"model={name}", f"model.{setting}")


@pytest.mark.parametrize(
    ("name", "remembers"), [("deepcomplex_lstm_cqt", True), ("deepcomplex_lstm_fft", True), ("deepcomplex", False)]
)
def test_the_lstm_runs_along_time(name, remembers):
    model = built(f"model={name}", "model.level_s=0", "model.phase=raw").eval()
    spectrum = model.frontend(torch.randn(1, 4000)).clone().requires_grad_()
    model.network(spectrum)[0, 8].sum().backward()
    assert bool(spectrum.grad[0, 2].any()) == remembers


@pytest.mark.parametrize(
    "overrides",
    [
        ["model=harmonic"],
        ["model=harmonic", "frontend=cqt"],
        ["model=harmonic", "frontend=fft"],
        ["frontend=dual_cqt"],
        ["model.frequency_lstm=8"],
        *(
            [f"frontend={name}"]
            for name in choices("frontend")
            if name not in ("cues", "torchaudio_mel", "nnaudio_cqt")
        ),
    ],
)
def test_parts_combine_and_silence_has_finite_gradients(overrides):
    model = built(*overrides)
    for length in (1, 2047, 2048):
        logits = model(torch.zeros(2, length))["frame"]
        assert logits.shape[:2] == (2, frame_count(length, model.signature.hop_samples))
    logits.sum().backward()
    assert all(weight.grad.isfinite().all() for weight in model.parameters())


def test_a_model_sees_no_further_than_it_declares():
    model = built("experiment=fast").eval()
    signature = model.signature
    samples = torch.randn(1, 160_000, requires_grad=True)
    model(samples)["frame"][0, 200].sum().backward()
    heard = samples.grad[0].nonzero() / signature.hop_samples
    assert 200 - signature.past_frames <= heard.min() and 203 < heard.max() <= 200 + signature.future_frames
    assert signature.future_frames * signature.frame_s <= 0.5


@pytest.mark.parametrize("name", SHIPPED)
def test_chunks_leave_no_seams_and_would_with_less_context(name):
    """On trained weights, since untrained ones hardly use their context."""
    file = ModelFile.read(name)
    scorer = TorchScorer(file.build(), torch.device("cpu"))
    scorer.chunk_s = 2.0
    samples = play(tune(20))
    samples *= 10 ** -(np.arange(len(samples)) / 16000 % 3 / 2)  # so that the level hangs on the past
    whole = scorer(samples).view(np.float32)
    declared = scorer.signature

    def seam(**context):
        scorer.signature = replace(declared, **context)
        chunked = Transcriber(scorer, file.decoding).scores((samples, 16000), tuning_hz=440).values
        return np.abs(chunked.view(np.float32) - whole).max()

    assert seam() < 2e-5
    assert seam(past_frames=declared.past_frames * 2 // 3) > 2e-4
    assert seam(future_frames=declared.future_frames * 2 // 3) > 2e-4


@pytest.mark.parametrize("name", ["harmonic", "deepcomplex_lstm_cqt", "deepreal"])
def test_inference_in_slices_equals_the_whole(name, monkeypatch):
    monkeypatch.setattr("amt.models.layers.slicing._SLICE_BYTES", 30_000)
    model = built(f"model={name}").eval()
    samples = torch.randn(2, 20_000)
    with torch.inference_mode():
        assert len(slices(samples, dim=1)) == 6
        sliced = model(samples)
    torch.testing.assert_close(sliced, model(samples))


@pytest.mark.parametrize("steps", [1, 2, 7])
def test_the_last_state_equals_torchs(steps):
    layer = LastStateLSTM(3, 4).double()
    x = torch.randn(5, steps, 3, dtype=torch.double, requires_grad=True)
    ours = layer(x)
    theirs = torch.nn.LSTM.forward(layer, x)[1][0][0]
    torch.testing.assert_close(ours, theirs)
    grad = torch.randn_like(ours)
    wanted = [x, *layer.parameters()]
    torch.testing.assert_close(torch.autograd.grad(ours, wanted, grad), torch.autograd.grad(theirs, wanted, grad))


@pytest.mark.parametrize(("semitones", "pitches"), [(98, 88), (84, 84), (20, 20), (7, 7)])
def test_mixing_partials_in_place_equals_gathering_them(semitones, pitches):
    layer = Partials(3, 4, pitches).double()
    x = torch.randn(2, 5, semitones, 3, dtype=torch.double, requires_grad=True)
    fast = layer(x)
    plain = Mix.forward(layer, gather(x, PARTIALS, pitches))
    torch.testing.assert_close(fast, plain)
    grad = torch.randn_like(plain)
    wanted = [x, *layer.parameters()]
    torch.testing.assert_close(torch.autograd.grad(fast, wanted, grad), torch.autograd.grad(plain, wanted, grad))


@pytest.mark.parametrize("part", ["harmonic", "trunk"])
def test_a_network_without_an_lstm_compiles_to_one_graph(part):
    if part == "trunk":
        network = built("experiment=thesis_lstm_cqt").network.trunk
        x = torch.randn(8, 504, 2)
    else:
        network = built("model=harmonic").network
        x = torch.randn(2, 8, 2, 2, 294)
    compiled = torch.compile(network, backend="eager", fullgraph=True)
    torch.manual_seed(0)
    expected = network(x)
    torch.manual_seed(0)
    torch.testing.assert_close(compiled(x), expected, atol=1e-3, rtol=1e-3)


def test_no_tensor_is_left_on_the_cpu():
    """The meta device stands in for a GPU: like one, it refuses tensors from elsewhere, and it cannot be read."""
    augmentation = Augmentation(**compose("train", [])["augment"])
    for name in ("deepcomplex_lstm_cqt", "deepcomplex_lstm_fft", "harmonic"):
        model = built(f"model={name}").to("meta")
        signature = model.signature
        samples = 4 * signature.hop_samples - 1
        with torch.device("meta"):
            batch = (
                torch.empty(2, augmentation.span(samples, 16000)[1]),
                torch.empty(2),
                torch.empty(2, 4, sum(signature.widths.values())),
            )
        audio, targets = augmentation(*batch, samples, 16000)
        by_name = Targets(model.heads, signature).by_name(targets)
        sum(model.loss_terms(model(audio), by_name, LossWeights(mirex=1)).values()).backward()
        assert all(weight.grad.is_meta for weight in model.parameters())


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("name", choices("model"))
def test_a_gpu_gives_the_cpus_scores(name):
    model = built(f"model={name}").eval()
    samples = play(tune(3))
    # In digital silence, what some methods find is rounding error.
    samples = samples + np.random.default_rng(0).normal(0, 0.02, len(samples)).astype(np.float32)
    expected = TorchScorer(model, torch.device("cpu"))(samples)
    scores = TorchScorer(model.cuda(), torch.device("cuda"))(samples)
    differs = ~np.isclose(scores.view(np.float32), expected.view(np.float32), atol=5e-3)
    assert differs.mean() <= (0.002 if name == "dmd" else 0)  # which picks among eigenvalues that nearly tie


def test_a_name_cannot_reach_other_code():
    for name in ("os.system", "base.torch", "../cli", "features"):
        with pytest.raises(AmtError, match="no model named"):
            build_model({"name": "fft"}, {"name": name})


def test_deep_real_has_the_published_size():
    """The published figure counts the running means and variances too."""
    state = built("experiment=thesis_deepreal").state_dict()
    assert sum(tensor.numel() for tensor in state.values() if tensor.ndim) == 9_996_180
