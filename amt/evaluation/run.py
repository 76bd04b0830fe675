"""One evaluation, from its settings to `metrics.json`."""

import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from amt.data.pieces import Piece
from amt.data.sources import load_pieces
from amt.data.splits import complete_splits, in_split
from amt.decoding import Decoding
from amt.errors import AmtError
from amt.evaluation import eligibility
from amt.evaluation.comparison import compare
from amt.evaluation.estimates import Estimates
from amt.evaluation.markup import markup_files, write_markup
from amt.evaluation.report import Report
from amt.evaluation.results_folder import claimed
from amt.evaluation.scoring import Scored, model_scores, prediction_files, score_estimates, score_model, summarise
from amt.evaluation.settings import EvaluateSettings
from amt.evaluation.staging import Staging
from amt.evaluation.tables import instrument_tables, remarks_on, score_tables, summary_rows, write_csv
from amt.files.atomic import write_text
from amt.files.folders import user_path
from amt.files.naming import output_names
from amt.inference.transcriber import Transcriber
from amt.runtime.loading import load, stages_for


def evaluate(settings: EvaluateSettings, force: bool = False) -> None:
    out = user_path(settings.run_dir)
    if (out / "checkpoints").is_dir():  # a training run keeps its own scores and predictions
        out /= "evaluation"
    everything = _with_splits(load_pieces(settings.data), settings)
    tuning = _Tuning(settings, in_split(everything, "valid")) if settings.tune else None
    transcribers = [tuning.transcriber] if tuning else [_load(model, settings) for model in settings.models]
    models = dict(zip(settings.models, transcribers, strict=True))
    learned = eligibility.learned_by(models, settings.options, settings.data)
    pieces, seen = _pieces_to_score(everything, settings.split, learned.union(tuning.learned if tuning else ()))

    names = _system_names(settings)
    staging = Staging(settings.options, settings.tell_parts)
    systems: dict[str, Iterator[Scored]] = {}
    outputs = [out / "metrics.json", out / "pieces.csv", *markup_files(out / "scores")]
    for name, transcriber in zip(names, transcribers, strict=False):
        folder = out / "predictions" / (name if len(names) > 1 else "")
        systems[name] = score_model(transcriber, pieces, folder, settings.save_scores, settings.tolerance, staging)
        outputs += [path for piece in pieces for path in prediction_files(piece, folder, settings.save_scores)]
    for name, given in zip(names[len(transcribers) :], settings.estimate_folders, strict=True):
        systems[name] = _folder_scores(user_path(given), pieces, everything, settings)
    outputs += [out / "report.html"] if settings.report else []
    outputs += [out / "model.pt"] if tuning else []

    with claimed(out, outputs, _identity(settings), force):
        if tuning:
            tuning.write(out / "model.pt", learned)
        about = {"split": settings.split, "seen": seen, "tolerance": asdict(settings.tolerance)}
        _write_results(systems, pieces, about, out, settings.report)
    print(f"\nThe results are in {out}")


def _load(model: str, settings: EvaluateSettings) -> Transcriber:
    return load(model, settings.device, None, settings.stage_files)


def _identity(settings: EvaluateSettings) -> str:
    """What an evaluation must share with an earlier one to replace its files."""
    systems = (settings.checkpoint, settings.estimates)
    identity = repr((*systems, settings.data, settings.split, settings.decoder, settings.tolerance))
    if settings.stage_files or settings.tell_parts:  # only then, so that a folder of 0.3.0 keeps its identity
        identity += repr((settings.stage_files, settings.tell_parts))
    return identity


def _with_splits(pieces: list[Piece], settings: EvaluateSettings) -> list[Piece]:
    """Splits are made, as training makes them, only where one is asked for that the data set lacks."""
    needs_valid = settings.tune or settings.split in ("train", "valid")
    return complete_splits(pieces) if needs_valid and all(piece.split != "valid" for piece in pieces) else pieces


def _pieces_to_score(pieces: list[Piece], split: str, learned: frozenset[str]) -> tuple[list[Piece], list[str]]:
    """With the names of those in the split that a model has learned from."""
    if split != "all" and any(piece.split for piece in pieces):
        pieces = in_split(pieces, split)
    pieces = eligibility.with_labels(pieces)
    seen = eligibility.seen_among(pieces, learned)
    if seen and split == "test":
        unseen = eligibility.without(pieces, seen)
        print(eligibility.left_out_message(seen, len(pieces)))
        return unseen, seen
    if seen:
        print(f"These are not test scores: the model was trained or tuned on {len(seen)} of the {len(pieces)} pieces")
    return pieces, seen


def _folder_scores(
    folder: Path, pieces: Sequence[Piece], everything: Sequence[Piece], settings: EvaluateSettings
) -> Iterator[Scored]:
    """The files are matched at once, and read only as their scores are asked for."""
    estimates = Estimates(folder, settings.estimate_units, settings.estimate_suffix)
    matched = estimates.match(pieces, everything)
    if tag := matched[0].tag:
        print(f"The estimates in {folder} are the files named NAME{tag}")
    return score_estimates(estimates, matched, settings.tolerance)


def _system_names(settings: EvaluateSettings) -> list[str]:
    """The models' and then the estimates'. A folder gets a suffix to lose, so that its whole name is kept."""
    folders = [Path(f"{os.path.realpath(user_path(folder))}.estimates") for folder in settings.estimate_folders]
    return output_names([*map(Path, settings.models), *folders])


def _write_results(
    systems: dict[str, Iterator[Scored]], pieces: Sequence[Piece], about: dict[str, Any], out: Path, with_report: bool
) -> None:
    report = Report(pieces, len(systems))
    summaries = {
        name: summarise(report.watch(name, system) if with_report else system) for name, system in systems.items()
    }
    if not any(summary["test"] for summary in summaries.values()):
        raise AmtError(
            f"{next(iter(summaries))}: gives nothing that {pieces[0].name} or any other piece has labels for, "
            "so there is no score"
        )
    comparison = compare(summaries)
    if with_report:
        report.write(out / "report.html", summaries, comparison)
    rows = [
        {"system": name, "piece": piece.name, "group": piece.group, **summary["pieces"][piece.name]}
        for name, summary in summaries.items()
        for piece in pieces
    ]
    write_csv(out / "pieces.csv", rows)
    first, *others = summaries.values()
    several = {"systems": summaries, "comparison": comparison} if others else {}
    write_text(out / "metrics.json", json.dumps(first | about | several, indent=2) + "\n")
    _write_tables(summaries, out / "scores")


def _write_tables(summaries: dict[str, dict[str, Any]], stem: Path) -> None:
    """Several systems get a row each, and a single one a row for each group."""
    means = {name: summary["test"] for name, summary in summaries.items()}
    first, *others = summaries.values()
    tables = [*score_tables(means if others else summary_rows(first)), *instrument_tables(means)]
    remarks = remarks_on(summaries)
    write_markup(stem, tables, remarks)
    print("\n\n".join(table.text() for table in tables))
    if remarks:
        print("", *remarks, sep="\n")


class _Tuning:
    """Tunes a model file's decoding anew, after which its `transcriber` decodes that way."""

    def __init__(self, settings: EvaluateSettings, pieces: Sequence[Piece]) -> None:
        from amt.runtime.model_file import ModelFile
        from amt.runtime.torch_scorer import choose_device, scorer_for

        self.file = ModelFile.read(settings.models[0])
        if self.file.task != "notes":
            raise AmtError(f"{self.file.source}: finds {self.file.task}, and tune=true is for a model of notes")
        self.tuner = settings.decoder
        self.tolerances = settings.tolerance
        self.pieces = eligibility.with_notes(pieces)
        self.learned = eligibility.fingerprints_of(self.pieces)
        scorer = scorer_for(self.file, choose_device(settings.device))
        self.transcriber = Transcriber(scorer, Decoding(), stages_for(settings.stage_files, settings.device))

    def write(self, path: Path, learned_before: frozenset[str]) -> None:
        decoding, _ = self.tuner.tune(model_scores(self.transcriber, self.pieces, "Tuning"), self.tolerances)
        self.transcriber.decoding = decoding
        replace(self.file, decoding=decoding, learned=self.learned | learned_before).write(path)
        print(f"Tuned on {len(self.pieces)} validation pieces; the new model is {path}\n")
