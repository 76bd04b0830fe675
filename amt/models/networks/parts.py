"""A network that is given a few seconds of sound and their notes, and says of each note who may have played it.

Each note is first heard alone, through its partials. Then the notes attend to each other, which brings in range,
voice leading, and the sound of the same player's other notes. `amt.stages.parts` decides from the answers.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from amt.frontends.base import Frontend
from amt.models.base import Network
from amt.models.layers.attention import Attention
from amt.models.layers.note_patches import ATTACK_POINTS, NotePatches
from amt.music.timbres import ALL_SEATS, MOST_SEATS, STRAY
from amt.settings import Count, Share

_REGISTERS = 16
_RELATIONS = 10
_VOICEPRINT = 24


class PartNetwork(Network):
    """Notes are `[batch, notes, 3]`, and those of pitch 0 only fill a batch. Its outputs for each note are:

    - `instrument`: logits over `amt.music.timbres.TIMBRES`, and one for a stray note;
    - `lines`: logits over how many players of single lines are heard around it, from 0;
    - `seat`: for each size of ensemble and each seat in it, the logit that this player has the note;
    - `voiceprint`: a vector from the note's own sound alone, which points the same way for one player's notes.
      Only training reads it, so that the ear learns to tell players apart whatever their instruments are called.
    """

    heads = ()
    streams = False

    def __init__(
        self,
        frontend: Frontend,
        channels: Count = 96,
        width: Count = 112,
        layers: Count = 4,
        attention_heads: Count = 4,
        dropout: Share = 0.1,
        unevenness_db: float = 3.0,
    ) -> None:
        super().__init__()
        self.note_outputs = {
            "instrument": STRAY + 1,
            "lines": MOST_SEATS + 1,
            "seat": ALL_SEATS,
            "voiceprint": _VOICEPRINT,
        }
        self.patches = NotePatches(frontend, unevenness_db)
        self.ear = _Ear(self.patches.point_width, self.patches.summary_width, channels, width, dropout)
        self.voiceprint = nn.Linear(width, _VOICEPRINT)
        self.place = nn.Linear(_REGISTERS + 2 * _RELATIONS + 1, width)
        self.biases = nn.Sequential(nn.Linear(_RELATIONS, 24), nn.ReLU(), nn.Linear(24, layers * attention_heads))
        self.blocks = nn.ModuleList(Attention(width, attention_heads, 2 * width, dropout) for _ in range(layers))
        self.output = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, sum(self.note_outputs.values()) - _VOICEPRINT)
        )

    def forward(self, spectrum: Tensor, notes: Tensor) -> dict[str, Tensor]:
        onset_s, offset_s, pitch = notes.unbind(2)
        present = (pitch > 0).float()
        register = _register(pitch)
        heard = self.ear(*self.patches(spectrum, notes), register)

        relations = _relations(onset_s, offset_s, pitch) * present[:, None, :, None]
        counts = relations.sum(2)  # of the notes above and below, for one, which attention cannot count
        length = (offset_s - onset_s).clamp(0.03, 8).log().unsqueeze(2)
        x = heard + self.place(torch.cat([register, counts.clamp(-6, 6) / 2, (counts / 8).tanh(), length], dim=2))

        biases = self.biases(relations).permute(0, 3, 1, 2) + 1e4 * (present[:, None, None] - 1)
        for block, bias in zip(self.blocks, biases.chunk(len(self.blocks), dim=1), strict=True):
            x = block(x, bias)
        answers = torch.cat([self.output(x), self.voiceprint(heard)], dim=2)
        return dict(zip(self.note_outputs, answers.split(list(self.note_outputs.values()), dim=2), strict=True))


class _Ear(nn.Module):
    """From one note's points in time, `[batch, notes, points, width]`, to one vector."""

    def __init__(self, point_width: int, summary_width: int, channels: int, width: int, dropout: float) -> None:
        super().__init__()
        self.first = nn.Linear(point_width, channels)
        self.by_register = nn.Linear(_REGISTERS, 2 * channels)  # formants do not move with the pitch
        self.fine = _AlongTime(channels)
        self.halve = nn.Linear(2 * channels, channels)
        self.coarse = _AlongTime(channels)
        pooled_width = (2 + ATTACK_POINTS // 2) * channels
        self.output = nn.Sequential(
            nn.Dropout(dropout),
            nn.Linear(pooled_width + summary_width + _REGISTERS, width),
            nn.ReLU(),
            nn.Linear(width, width),
            nn.LayerNorm(width),
        )

    def forward(self, points: Tensor, sounding: Tensor, summary: Tensor, register: Tensor) -> Tensor:
        scale, shift = self.by_register(register).unsqueeze(2).chunk(2, dim=3)
        x = self.fine(F.relu(self.first(points) * (1 + scale) + shift))
        x = self.coarse(F.relu(self.halve(torch.cat([x[:, :, 0::2], x[:, :, 1::2]], dim=3))))
        weights = (sounding[:, :, 0::2] + sounding[:, :, 1::2]).unsqueeze(3) / 2
        mean = (x * weights).sum(2) / (weights.sum(2) + 1e-3)
        most = (x * weights).amax(2)
        attack = x[:, :, : ATTACK_POINTS // 2].unbind(2)
        return self.output(torch.cat([mean, most, *attack, summary, register], dim=2))


class _AlongTime(nn.Module):
    """A residual convolution of three taps, as one matrix product, since each note has only a few points."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(channels)
        self.mix = nn.Linear(3 * channels, channels)

    def forward(self, x: Tensor) -> Tensor:
        padded = F.pad(self.norm(x), (0, 0, 1, 1))
        return x + F.relu(self.mix(torch.cat([padded[:, :, :-2], padded[:, :, 1:-1], padded[:, :, 2:]], dim=3)))


def _register(pitch: Tensor) -> Tensor:
    """Overlapping bumps, half an octave apart."""
    centres = 21 + 6 * torch.arange(_REGISTERS, device=pitch.device)
    return torch.exp(-(((pitch.unsqueeze(2) - centres) / 6) ** 2))


def _relations(onset_s: Tensor, offset_s: Tensor, pitch: Tensor) -> Tensor:
    """`[batch, notes, notes, _RELATIONS]`: how each other note, along the third axis, stands to this one."""
    interval = (pitch[:, None] - pitch[:, :, None]).round()
    later_s = onset_s[:, None] - onset_s[:, :, None]
    after_s = onset_s[:, None] - offset_s[:, :, None]
    before_s = onset_s[:, :, None] - offset_s[:, None]
    common_s = torch.minimum(offset_s[:, None], offset_s[:, :, None]) - onset_s[:, :, None] - later_s.relu()
    overlap = common_s.relu() / (offset_s - onset_s).clamp(min=0.03)[:, :, None]
    with_it = (-later_s.abs() / 0.06).exp()
    relations = [
        overlap * (interval > 0),
        overlap * (interval < 0),
        with_it * (interval > 0),
        with_it * (interval < 0),
        (-after_s.abs() / 0.15).exp(),
        (-before_s.abs() / 0.15).exp(),
        (later_s / 2).tanh(),
        (interval / 12).tanh(),
        (-interval.abs() / 4).exp(),
        overlap * ((interval.abs() == 12) | (interval.abs() == 19) | (interval.abs() == 24)),
    ]
    return torch.stack(relations, dim=3)
