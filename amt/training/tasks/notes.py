"""The task of finding notes in audio."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from typing import Any

import lightning
import torch
from torch import Tensor

from amt.data.batches import Batch
from amt.data.pieces import Piece
from amt.data.sources import with_note_labels
from amt.decoding import Decoding
from amt.errors import AmtError
from amt.evaluation import eligibility
from amt.evaluation.scoring import model_scores, score_model, score_result, summarise
from amt.evaluation.tables import format_scores, format_summary
from amt.evaluation.tuning import stored_scores, tuning_figures
from amt.inference.transcriber import Transcriber
from amt.metrics import Metrics
from amt.models.methods.base import Method
from amt.runtime.model_file import ModelFile
from amt.runtime.torch_scorer import transcriber_for
from amt.training.run_folder import RunFolder
from amt.training.settings import TrainSettings
from amt.training.tasks.audio import AudioTask
from amt.training.tasks.note_validation import NoteValidation

_TEMPLATE_BATCHES = 40


class NoteTask(AudioTask):
    def __init__(self, settings: TrainSettings) -> None:
        super().__init__(settings)
        self.by_gradient = not isinstance(self.model.network, Method)

    def check_model(self) -> None:
        if "frame" not in self.model.heads:
            raise AmtError(
                f"model.heads must include frame, which holds the notes; it has {', '.join(self.model.heads)}"
            )

    def usable(self, pieces: list[Piece], key: str) -> list[Piece]:
        return with_note_labels(pieces, key)

    def scorable(self, pieces: Sequence[Piece]) -> list[Piece]:
        return eligibility.with_notes(pieces, self.cache.labels)

    def prepare(self, learned_before: frozenset[str]) -> list[str]:
        lines = super().prepare(learned_before)
        self.validation = NoteValidation(self.valid, self.cache, self.settings.validation_s, self.settings.loss)
        if silent := [piece.name for piece in self.train if not (piece.generated or self.cache.labels(piece).notes)]:
            lines.append(f"{len(silent)} training pieces have no notes, and so teach silence; one is {silent[0]}")
        return lines

    def validate(self, trainer: lightning.Trainer) -> dict[str, float]:
        return self.validation.run(self.model, trainer)

    @torch.no_grad()
    def fit_directly(self, device: torch.device) -> None:
        """A method's templates, from spectra and what sounds in them."""
        model = self.model.to(device)

        def examples() -> Iterator[tuple[Tensor, Tensor]]:
            for step in range(_TEMPLATE_BATCHES):
                samples, targets = self.batches.augmented(Batch(*(part.to(device) for part in self.batches[step])))
                yield model.spectrum(samples, model.margin_frames).flatten(0, 1), targets["frame"].flatten(0, 1)

        assert isinstance(model.network, Method)
        model.network.fit(examples())

    def conclude(self, best: ModelFile, run: RunFolder, device: torch.device) -> tuple[ModelFile, dict[str, Any]]:
        settings = self.settings
        transcriber = transcriber_for(best, device)
        transcriber.decoding, valid = self._tune(transcriber)
        metrics = summarise(
            score_model(transcriber, self.test, run.predictions, settings.save_scores, settings.tolerance)
        )
        metrics |= {
            "split": "test",
            "seen": self.seen,
            "tolerance": asdict(settings.tolerance),
            "valid": valid,
            "decoding": transcriber.decoding.to_dict(),
        }
        print("\nTest scores, with decoding tuned on validation data:")
        print(format_summary(metrics))
        if run.start and run.start.decoding:
            start = transcriber_for(run.start, device)
            before = score_model(start, self.test, run.predictions_before, tolerances=settings.tolerance)
            metrics["before"] = summarise(before)["test"]
            print(f"\n{format_scores({'before': metrics['before'], 'after': metrics['test']})}")
        print(f"\nMulti-F0 and notes are in {run.predictions}")
        if settings.data.name == "synthetic":
            print("The data was synthetic. For real recordings add data=musicnet, or data=folder data.root=FOLDER.")
        return replace(best, decoding=transcriber.decoding), metrics

    def _tune(self, transcriber: Transcriber) -> tuple[Decoding, Metrics]:
        """The best decoding, and every metric of the validation pieces under it. The model runs only once."""
        tolerances = self.settings.tolerance
        with stored_scores(model_scores(transcriber, self.valid, "Tuning")) as stored:
            decoding, _ = self.settings.decoder.tune_stored(stored, tolerances)
            scored = (
                score_result(piece, scores, scores.decode(decoding), tolerances)
                for piece, (scores, _) in zip(self.valid, stored, strict=True)
            )
            means = summarise(scored)["test"]
        return decoding, tuning_figures(means) | means
