"""Every system that the thesis compares."""

import json

import numpy as np
import pytest
import torch
from conftest import play, tune
from nnAudio.features import MelSpectrogram

import amt
from amt import AmtError, Notes
from amt.cli import main
from amt.cli.config import choices, compose
from amt.data.targets import targets
from amt.frontends.base import magnitude
from amt.frontends.cqt import CQT
from amt.frontends.fft import FFT
from amt.frontends.hcqt import HCQT
from amt.frontends.mel import Mel
from amt.frontends.multi_fft import MultiFFT
from amt.frontends.torchaudio_mel import TorchaudioMel
from amt.runtime.model_file import ModelFile, build_model
from amt.runtime.model_format import METHODS
from amt.runtime.registry import build
from amt.training.losses import Loss

CHORDS = [(50, 66), (55, 59, 64), (46, 62, 67)]


@pytest.mark.parametrize("name", sorted(set(choices("model")) - set(METHODS)))
def test_each_network_overfits_a_short_excerpt(name):
    config = compose("train", [f"model={name}"])
    model, notes = (
        build_model(config["frontend"], config["model"]),
        Notes([(0.05, 0.25, 52), (0.05, 0.25, 68), (0.3, 0.5, 61)]),
    )
    signature = model.signature
    spectrum = model.spectrum(torch.tensor(play(notes, signature.sample_rate, 0.55))[None])
    frames = model.network(spectrum).shape[1]
    wanted = torch.tensor(targets(notes, frames, signature.frame_s, signature.pitches, len(signature.heads)))[None]
    truth, optimizer = wanted[0, :, 0] > 0.5, torch.optim.Adam(model.parameters(), 3e-3, (0.8, 0.95))
    for _ in range(300):
        logits = model.network(spectrum)
        found = logits[0, :, 0] > 0
        if (found & truth).sum() >= 0.85 * (found | truth).sum():
            return
        optimizer.zero_grad()
        Loss()(logits, wanted).backward()
        optimizer.step()
    pytest.fail("it did not reach a frame accuracy of 0.85")


@pytest.mark.parametrize("name", METHODS)
def test_each_method_finds_known_chords_and_nothing_in_silence(name):
    notes = Notes([(0.2 + index, 0.9 + index, pitch) for index, chord in enumerate(CHORDS) for pitch in chord])
    method, config = amt.load(name), compose("train", [f"model={name}"])
    scores = method.scores((play(notes), 16000))
    for index, chord in enumerate(CHORDS):
        middle = scores.values[round((index + 0.35) / scores.frame_s) : round((index + 0.75) / scores.frame_s), 0].mean(
            axis=0
        )
        assert sorted(np.argsort(-middle)[: len(chord)] + scores.pitches.start) == list(chord)
    assert len(scores.decode(method.decoding).notes) >= len(CHORDS)
    assert not method.transcribe((np.zeros(8000), 16000)).notes
    assert (ModelFile.read(name).frontend, ModelFile.read(name).network) == (config["frontend"], config["model"])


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


@pytest.mark.parametrize("name", ["mel", "gammatone", "thk", "multi_fft", "hcqt", "cfp"])
def test_each_frontend_peaks_at_a_tones_frequency(name):
    frontend = build("frontends", compose("train", [f"frontend={name}"])["frontend"])
    tone = torch.sin(2 * torch.pi * 660 * torch.arange(frontend.sample_rate) / frontend.sample_rate)
    sizes = magnitude(frontend(tone[None]))[0, 14, int(name == "hcqt")]
    assert frontend.frequencies_hz[sizes.argmax()] == pytest.approx(660, rel=0.015)


def assert_same_but_for_each_bands_scale(ours, theirs):
    torch.testing.assert_close(ours / ours.mean(0), theirs / theirs.mean(0), atol=2e-3, rtol=0)


def test_mel_equals_nnaudios_layer():
    x = torch.randn(1, 8000)
    theirs = MelSpectrogram(
        16000, 2048, n_mels=229, hop_length=512, power=1, htk=True, fmin=30, pad_mode="constant", verbose=False
    )
    assert_same_but_for_each_bands_scale(magnitude(Mel()(x))[0, :, 0], theirs(x)[0].T)


def test_torchaudios_mel_equals_ours():
    try:
        theirs = TorchaudioMel()
    except AmtError:
        pytest.skip("torchaudio does not import")
    x = torch.randn(1, 8000)
    assert_same_but_for_each_bands_scale(*(magnitude(frontend(x))[0, :, 0] for frontend in (Mel(), theirs)))


def test_stacked_frontends_equal_their_parts():
    x = torch.tensor(play(tune(1)))[None]
    torch.testing.assert_close(
        magnitude(MultiFFT()(x))[:, :, 2, 3::4], magnitude(FFT(11025, 384, 1024)(x))[:, :, 0], atol=1e-6, rtol=0
    )
    octave = CQT(16000, 512, 55.0, 200, 36, 1.0, 4096)
    torch.testing.assert_close(magnitude(HCQT()(x))[:, :, 2, :200], magnitude(octave(x))[:, :, 0], atol=1e-4, rtol=0)
