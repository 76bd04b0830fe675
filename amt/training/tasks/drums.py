"""The task of finding drum hits in audio."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from amt.data.overdubbing import Overdubbing
from amt.data.pieces import Piece
from amt.inference.scorer import Scorer
from amt.inference.tape import Tape
from amt.metrics import Metrics
from amt.metrics.events import drum_metric_name, drum_metrics
from amt.music.events import DRUMS, Hits
from amt.music.performance import Performance
from amt.runtime.model_file import ModelFile
from amt.runtime.torch_scorer import scorer_for
from amt.stages.drums import THRESHOLD, DrumStage, has_drums
from amt.stages.drums.peaks import Peaks
from amt.training.tasks.stage import StageTask

_THRESHOLDS = np.array([0.5, 0.45, 0.55, 0.4, 0.6, 0.35, 0.65, 0.3, 0.7, 0.25, 0.2])  # the first of equals wins
_BIAS = "readers.hit.output.bias"


class DrumTask(StageTask):
    """The score is the F1 of all hits in all pieces, as the network finds them.

    Whether the stage is right about a piece's having drums at all is given apart, as `presence_accuracy`.
    """

    outputs = ("hit", "force", "variant", "kit")
    wanted_labels = "labelled drum hits"
    mixture = Overdubbing

    def is_labelled(self, labels: Performance) -> bool:
        return labels.drums is not None

    def scorable(self, pieces: Sequence[Piece]) -> list[Piece]:
        """All of them, since those without drums show false hits."""
        return list(pieces)

    def figures(self, scorer: Scorer, pieces: Sequence[Piece]) -> Metrics:
        found = self._peaks(scorer, pieces, THRESHOLD)
        figures = self._pooled(pieces, found)
        present = [bool((self._true_hits(piece).kind >= 0).any()) for piece in pieces]
        right = np.equal(present, [has_drums(peaks) for peaks in found])
        return figures | {"presence_accuracy": float(right.sum() / max(len(right), 1)), "score": figures["drum_f1"]}

    def tuned(self, best: ModelFile, device: torch.device) -> ModelFile:
        """Each kind's best threshold on recordings is moved to one half, by its output's bias.

        Generated clips are not tuned on: they label hits that no one could hear, and so favour guessing.
        """
        if any(piece.generated for piece in self.valid):
            return best
        found = self._peaks(scorer_for(best, device), self.valid, _THRESHOLDS.min())
        tried = [self._pooled(self.valid, [one.select(one.score > least) for one in found]) for least in _THRESHOLDS]
        f1s = [[figures.get(drum_metric_name(kind), 0.0) for kind in DRUMS] for figures in tried]
        thresholds = torch.tensor(_THRESHOLDS[np.argmax(f1s, axis=0)])
        bias = best.weights[_BIAS]
        return replace(best, weights=best.weights | {_BIAS: bias - thresholds.logit().to(bias)})

    def _peaks(self, scorer: Scorer, pieces: Sequence[Piece], threshold: float) -> list[Peaks]:
        stage = DrumStage(scorer)
        return [stage.peaks(Tape.of(self.cache.samples(piece)), threshold) for piece in pieces]

    def _true_hits(self, piece: Piece) -> Hits:
        return self.cache.labels(piece).drums or Hits()

    def _pooled(self, pieces: Sequence[Piece], found: Sequence[Peaks]) -> Metrics:
        """With the pieces one after another, a second apart."""
        starts_s = np.cumsum([0, *(self.cache.duration_s(piece) + 1 for piece in pieces)])[:-1]

        def in_turn(tables: Sequence[Hits]) -> Hits:
            return Hits.join(hits.retimed(0, start_s=start_s) for hits, start_s in zip(tables, starts_s, strict=True))

        true = in_turn([self._true_hits(piece) for piece in pieces])
        return drum_metrics(true, in_turn([peaks.hits() for peaks in found]), self.settings.tolerance)
