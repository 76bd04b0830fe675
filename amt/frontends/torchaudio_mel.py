"""torchaudio's own mel spectrogram."""

from torch import Tensor

from amt.errors import AmtError
from amt.frontends.base import Frontend, without_phase
from amt.frontends.mel import mel_centres_hz


class TorchaudioMel(Frontend):
    def __init__(
        self,
        sample_rate: int = 16000,
        hop_samples: int = 512,
        window_samples: int = 2048,
        bins: int = 229,
        lowest_hz: float = 30.0,
    ) -> None:
        super().__init__(sample_rate, hop_samples, mel_centres_hz(bins, lowest_hz, sample_rate), window_samples // 2)
        try:
            from torchaudio.transforms import MelSpectrogram
        except (ImportError, OSError) as error:
            raise AmtError(
                'frontend=torchaudio_mel needs a torchaudio built for this torch: pip install ".[torchaudio]"'
            ) from error
        self.transform = MelSpectrogram(
            sample_rate,
            window_samples,
            hop_length=hop_samples,
            f_min=lowest_hz,
            n_mels=bins,
            power=1.0,
            pad_mode="constant",
        )

    def forward(self, samples: Tensor) -> Tensor:
        return without_phase(self.transform(samples).transpose(1, 2).unsqueeze(2) / self.reach_samples)
