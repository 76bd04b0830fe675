"""The task of finding notes in audio."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

import lightning
import torch
from torch import Tensor

from amt.data.batches import Batch, Batches
from amt.data.cache import Cache, cache_folder
from amt.data.fingerprints import identity_of
from amt.data.mixture import Mixture
from amt.data.pieces import Piece
from amt.data.sources import training_sources
from amt.data.splits import in_split
from amt.data.targets import Targets
from amt.decoding import Decoding
from amt.errors import AmtError
from amt.evaluation import eligibility
from amt.evaluation.scoring import model_scores, score_model, score_result, summarise
from amt.evaluation.tables import format_scores, format_summary
from amt.evaluation.tuning import stored_scores, tuning_figures
from amt.inference.transcriber import Transcriber
from amt.metrics import Metrics
from amt.models.base import Model
from amt.models.methods.base import Method
from amt.runtime.model_file import ModelFile, build_model
from amt.runtime.torch_scorer import transcriber_for
from amt.training.run_folder import RunFolder
from amt.training.settings import TrainSettings
from amt.training.tasks.base import Task
from amt.training.tasks.note_validation import NoteValidation

_TEMPLATE_BATCHES = 40


class NoteTask(Task):
    model: Model

    def __init__(self, settings: TrainSettings) -> None:
        super().__init__(settings)
        self.model = build_model(settings.frontend, settings.model)
        if "frame" not in self.model.heads:
            raise AmtError(
                f"model.heads must include frame, which holds the notes; it has {', '.join(self.model.heads)}"
            )
        if unknown := settings.loss.heads.keys() - self.model.heads.keys():
            raise AmtError(f"loss.heads.{unknown.pop()}: the model has no such head")
        self.by_gradient = not isinstance(self.model.network, Method)
        self.sources = training_sources(settings.data, settings.mix)
        self.cache = Cache(cache_folder(settings.data.cache_dir), self.model.signature.sample_rate)

    def identity(self) -> dict[str, str]:
        return identity_of([piece for source in self.sources for piece in source.listed], self.cache.labels)

    def prepare(self, learned_before: frozenset[str]) -> list[str]:
        settings = self.settings
        labels = self.cache.labels
        mix = [(in_split(source.pieces, "train"), source.weight) for source in self.sources]
        self.train = [piece for pieces, _ in mix for piece in pieces]
        self.valid = eligibility.with_notes(in_split(self.sources[0].pieces, "valid"), labels)
        listed_test = eligibility.with_notes(in_split(self.sources[0].pieces, "test"), labels)
        self.learned = eligibility.fingerprints_of([*self.train, *self.valid], labels) | learned_before
        self.seen = eligibility.seen_among(listed_test, self.learned, labels)
        self.test = eligibility.without(listed_test, self.seen)

        recorded = [piece for piece in self.train if not piece.generated]
        targets = Targets(self.model.heads, self.model.signature)
        for piece in (*recorded, *self.valid):
            targets.check(piece.name, labels(piece))
        self.cache.prepare([*self.train, *self.valid, *self.test])
        self.batches = Batches(Mixture(mix, self.cache), self.model, settings.augment, settings.batch, settings.seed)
        self.validation = NoteValidation(self.valid, self.cache, settings.validation_s, settings.loss)

        lines = [f"on {settings.data.name} ({len(self.train)} train, {len(self.valid)} valid, {len(self.test)} test)"]
        if silent := [piece.name for piece in recorded if not labels(piece).notes]:
            lines.append(f"{len(silent)} training pieces have no notes, and so teach silence; one is {silent[0]}")
        if self.seen:
            lines.append(eligibility.left_out_message(self.seen, len(listed_test)))
        return lines

    def splits(self) -> Mapping[str, Sequence[Piece]]:
        return {"train": self.train, "valid": self.valid, "test": self.test}

    def examples(self, rank: int) -> Batches:
        self.batches.rank = rank
        return self.batches

    def losses(self, batch: Sequence[Tensor]) -> Mapping[str, Tensor]:
        samples, targets = self.batches.augmented(Batch(*batch))
        logits = self.model(samples, self.model.margin_frames)
        return self.model.loss_terms(logits, targets, self.settings.loss)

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
