"""The frontends at the thesis's settings."""

from collections.abc import Iterator
from functools import partial

import torch
from nnAudio.features import CQT1992v2, CQT2010v2

from amt.frontends.cqt import CQT
from amt.frontends.fft import FFT
from benchmarks.timing import Case, require_close

RATE = 11025
HOP = 128
NNAUDIO = {
    "sr": RATE,
    "hop_length": HOP,
    "fmin": 27.5,
    "n_bins": 504,
    "bins_per_octave": 72,
    "pad_mode": "constant",
    "output_format": "Complex",
    "verbose": False,
}
SIZES = {"2 s": (1, 2 * RATE), "16 x 4 s": (16, 4 * RATE), "10 min": (1, 600 * RATE)}


def cqt(device: torch.device) -> Iterator[Case]:
    ours = CQT().to(device)
    dense = CQT1992v2(**NNAUDIO).to(device)
    multirate = CQT2010v2(**NNAUDIO).to(device)
    x = torch.randn(SIZES["2 s"], device=device)
    require_close(ours(x)[:, :, 0], dense(x, normalization_type="convolutional").permute(0, 2, 3, 1), 1e-3)
    for label, size in SIZES.items():
        x = torch.randn(size, device=device)
        # The dense layer is the slower by far on a CPU, where the long file would take it a minute and many GB.
        peers = {"CQT2010v2": multirate} | ({"CQT1992v2": dense} if label == "2 s" or device.type != "cpu" else {})
        yield Case(label, partial(ours, x), {name: partial(layer, x) for name, layer in peers.items()})


def fft(device: torch.device) -> Iterator[Case]:
    ours = FFT().to(device)
    window = torch.hann_window(4096, device=device)
    peer = partial(torch.stft, n_fft=4096, hop_length=HOP, window=window, pad_mode="constant", return_complex=True)
    x = torch.randn(SIZES["2 s"], device=device)
    require_close(ours(x)[:, :, 0].norm(dim=2), peer(x).abs()[:, 1:].mT / window.sum(), 1e-4)
    for label, size in SIZES.items():
        x = torch.randn(size, device=device)
        yield Case(label, partial(ours, x), {"torch.stft": partial(peer, x)})
