import numpy as np
import pytest
import torch
from conftest import play, tune
from nnAudio.features import CQT1992v2, MelSpectrogram

from amt import AmtError
from amt.cli.config import compose
from amt.frontends.base import magnitude
from amt.frontends.cqt import CQT
from amt.frontends.fft import FFT
from amt.frontends.hcqt import HCQT
from amt.frontends.mel import Mel
from amt.frontends.multi_fft import MultiFFT
from amt.frontends.nnaudio_cqt import NnAudioCQT
from amt.frontends.torchaudio_mel import TorchaudioMel
from amt.models.base import Model, Network
from amt.models.heads import Frame
from amt.music.grid import frame_count
from amt.runtime.registry import build


def as_complex(spectrum):
    return torch.complex(spectrum[:, :, 0, 0], spectrum[:, :, 0, 1])


@pytest.fixture(scope="module")
def oracle():
    return CQT1992v2(
        11025, 128, 27.5, n_bins=504, bins_per_octave=72, pad_mode="constant", output_format="Complex", verbose=False
    )


@pytest.mark.parametrize(("hop", "length"), [(128, 3000), (110, 2000), (441, 9000), (4096, 60000), (1, 12), (128, 1)])
def test_cqt_equals_nnaudios_at_the_thesis_settings(oracle, hop, length):
    x = torch.randn(1, length)
    oracle.hop_length = hop
    expected = torch.view_as_complex(oracle(x, normalization_type="convolutional").contiguous()).mT
    ours = as_complex(CQT(hop_samples=hop)(x))[:, : expected.shape[1]]
    assert (ours - expected).abs().max() < 2e-4 * expected.abs().max()


def test_capped_cqt_equals_its_definition():
    cqt = CQT(hop_samples=256, bins=84, bins_per_octave=12, max_kernel_samples=1024)
    x = torch.randn(1, 8192)
    n = np.arange(-512, 512)
    window = np.cos(np.pi * n / 1024) ** 2 / 512
    ours = as_complex(cqt(x))[0, 16].numpy()
    capped = cqt.frequencies_hz < 180
    kernels = window * np.exp(-2j * np.pi * cqt.frequencies_hz[capped, None] * n / 11025)
    expected = (kernels - window * kernels.sum(1, keepdims=True)) @ x[0, 4096 + n].numpy()
    np.testing.assert_allclose(ours[capped], expected, atol=2e-3 * np.abs(expected).max())


@pytest.mark.parametrize("two_sided", [False, True])
def test_fft_equals_numpys(two_sided):
    x = torch.randn(2, 1000)
    expected = np.fft.fft(x[:, 300 - 32 : 300 + 32].numpy()) / 64
    ours = as_complex(FFT(hop_samples=100, window_samples=64, taper=False, two_sided=two_sided)(x))[:, 3]
    np.testing.assert_allclose(ours, expected if two_sided else expected[:, 1:33], atol=1e-5)


SMALL = {"lowest_hz": 220.0, "bins": 36, "bins_per_octave": 12}
MAKERS = {
    "cqt": lambda hop: CQT(hop_samples=hop, **SMALL),
    "fft": lambda hop: FFT(hop_samples=hop),
    "nnaudio": lambda hop: NnAudioCQT(hop_samples=hop, **SMALL),
}


class Doubled(FFT):
    def forward(self, samples):
        return 2 * super().forward(samples)


@pytest.mark.parametrize("make", [*MAKERS.values(), lambda hop: Doubled(hop_samples=hop)], ids=[*MAKERS, "subclass"])
@pytest.mark.parametrize(("hop", "trim"), [(64, 1), (64, 40), (77, 33)])
def test_trimming_leaves_the_other_frames_as_they_were(make, hop, trim):
    frontend = make(hop)
    x = torch.randn(2, 6000)
    torch.testing.assert_close(
        Model(frontend, Network(), [Frame("frame")]).spectrum(x, trim), frontend(x)[:, trim:-trim]
    )


@pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
@pytest.mark.parametrize("hop", [64, 77])
def test_frames_follow_the_grid(make, hop):
    frontend = make(hop)
    for length in (1, hop - 1, hop, 10 * hop + 3):
        assert frontend(torch.zeros(2, length)).shape == (
            2,
            frame_count(length, hop),
            1,
            2,
            len(frontend.frequencies_hz),
        )
    click = torch.zeros(1, 200 * hop)
    click[0, 120 * hop] = 1
    energy = as_complex(frontend(click))[0].abs().sum(1)
    assert energy.argmax() == 120
    assert energy[: 120 - frontend.reach_samples // hop - 1].max() < 1e-6 * energy.max()


@pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
def test_a_sinusoid_has_half_its_amplitude_in_its_bin(make):
    frontend = make(128)
    index = int(np.abs(frontend.frequencies_hz - 440).argmin())
    tone = torch.cos(2 * torch.pi * frontend.frequencies_hz[index] * torch.arange(11025) / 11025)
    sizes = as_complex(frontend(tone[None]))[0, 40].abs()
    assert sizes.argmax() == index and sizes.max() == pytest.approx(0.5, abs=0.005)


def test_nnaudios_kernels_train_and_are_stored_only_then():
    layer = NnAudioCQT(trainable=True, **SMALL)
    layer(torch.randn(1, 500)).square().sum().backward()
    assert [bool(weight.grad.any()) for weight in layer.parameters()] == [True, True]
    assert not NnAudioCQT(**SMALL).state_dict()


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
