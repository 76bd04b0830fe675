"""What the tasks that learn from recordings share: their data, batches and loss."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence

from torch import Tensor

from amt.data.batches import Batch, Batches
from amt.data.cache import Cache, cache_folder
from amt.data.fingerprints import identity_of
from amt.data.mixture import Mixture
from amt.data.pieces import Piece
from amt.data.sources import training_sources
from amt.data.splits import in_split
from amt.data.targets import Targets
from amt.errors import AmtError
from amt.evaluation import eligibility
from amt.models.base import Model
from amt.runtime.model_file import build_model
from amt.training.settings import TrainSettings
from amt.training.tasks.base import Task


class AudioTask(Task):
    abstract = True
    model: Model
    mixture: type[Mixture] = Mixture

    def __init__(self, settings: TrainSettings) -> None:
        super().__init__(settings)
        if settings.frontend["name"] == "cues":
            raise AmtError("frontend=cues hears no audio, and is only for experiment=beats")
        self.model = build_model(settings.frontend, settings.model)
        self.check_model()
        if unknown := settings.loss.heads.keys() - self.model.signature.widths.keys():
            raise AmtError(f"loss.heads.{unknown.pop()}: the model has no such head")
        self.cache = Cache(cache_folder(settings.data.cache_dir), self.model.signature.sample_rate)
        self.sources = training_sources(settings.data, settings.mix, self.usable)

    @abstractmethod
    def check_model(self) -> None:
        """Refuse a model that lacks the task's outputs."""

    @abstractmethod
    def usable(self, pieces: list[Piece], key: str) -> list[Piece]:
        """Those of the data set at the config's `key` that have the task's labels."""

    @abstractmethod
    def scorable(self, pieces: Sequence[Piece]) -> list[Piece]:
        """Those of the validation or the test pieces in which there is something to find."""

    def targets(self) -> Targets:
        return Targets(self.model.heads, self.model.signature)

    def identity(self) -> dict[str, str]:
        return identity_of([piece for source in self.sources for piece in source.listed], self.cache.labels)

    def prepare(self, learned_before: frozenset[str]) -> list[str]:
        settings = self.settings
        labels = self.cache.labels
        mix = [(in_split(source.pieces, "train"), source.weight) for source in self.sources]
        self.train = [piece for pieces, _ in mix for piece in pieces]
        self.valid = self.scorable(in_split(self.sources[0].pieces, "valid"))
        listed_test = self.scorable(in_split(self.sources[0].pieces, "test"))
        self.learned = eligibility.fingerprints_of([*self.train, *self.valid], labels) | learned_before
        self.seen = eligibility.seen_among(listed_test, self.learned, labels)
        self.test = eligibility.without(listed_test, self.seen)

        targets = self.targets()
        recorded = [piece for piece in self.train if not piece.generated]
        for piece in (*recorded, *self.valid):
            targets.check(piece.name, labels(piece))
        self.cache.prepare([*self.train, *self.valid, *self.test])
        mixture = self.mixture(mix, self.cache)
        self.batches = Batches(mixture, self.model, settings.augment, settings.batch, settings.seed, targets)

        lines = [f"on {settings.data.name} ({len(self.train)} train, {len(self.valid)} valid, {len(self.test)} test)"]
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
