"""One evaluation, from a plain config to `metrics.json`."""

import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from amt.data.pieces import SPLITS, Piece
from amt.data.sources import load_pieces
from amt.data.splits import complete_splits, in_split
from amt.errors import AmtError
from amt.evaluation import eligibility
from amt.evaluation.comparison import compare
from amt.evaluation.estimates import Estimates
from amt.evaluation.report import Report
from amt.evaluation.results_folder import claimed
from amt.evaluation.scoring import Scored, model_scores, prediction_files, score_estimates, score_model, summarise
from amt.evaluation.tables import format_scores, format_summary, write_csv
from amt.evaluation.tuning import Tuner
from amt.files.atomic import write_text
from amt.files.folders import user_path
from amt.files.naming import output_names
from amt.inference.transcriber import Transcriber
from amt.runtime.loading import load
from amt.settings import call


def evaluate(config: dict[str, Any], force: bool = False) -> None:
    models = _listed(config["checkpoint"])
    folders = [user_path(folder) for folder in _listed(config["estimates"])]
    if not models and not folders:
        raise AmtError("nothing to evaluate; give checkpoint=NAME_OR_FILE or estimates=FOLDER")
    if config["tune"] and (len(models) != 1 or folders):
        raise AmtError("tune=true takes one checkpoint and no estimates")
    if config["split"] not in (*SPLITS, "all"):
        raise AmtError(f"split must be train, valid, test or all, not {config['split']}")
    out = user_path(config["run_dir"])
    if (out / "checkpoints").is_dir():  # a training run keeps its own scores and predictions
        out /= "evaluation"
    names = output_names([*map(Path, models), *(Path(f"{os.path.realpath(folder)}.estimates") for folder in folders)])

    everything = load_pieces(config["data"])
    has_valid = any(piece.split == "valid" for piece in everything)
    if not has_valid and (config["tune"] or config["split"] in ("train", "valid")):
        everything = complete_splits(everything)  # as training does
    whole = config["split"] == "all" or not any(piece.split for piece in everything)
    pieces = eligibility.with_notes(everything if whole else in_split(everything, config["split"]))
    tuning = _Tuning(models[0], in_split(everything, "valid"), config) if config["tune"] else None
    transcribers = [tuning.transcriber] if tuning else [load(model, config["device"]) for model in models]
    learned = _learned(names, transcribers) | (tuning.learned if tuning else frozenset())
    seen = eligibility.seen_among(pieces, learned)
    if seen and config["split"] == "test":
        total = len(pieces)
        pieces = eligibility.without(pieces, seen)
        print(eligibility.left_out_message(seen, total))
    elif seen:
        print(f"These are not test scores: the model was trained or tuned on {len(seen)} of the {len(pieces)} pieces")

    units = config["estimate_units"]
    estimates = [Estimates(folder, units["pitch"], units["time"], config["estimate_suffix"]) for folder in folders]
    matched = [score_estimates(one, one.match(pieces)) for one in estimates]
    predictions = [out / "predictions" / (name if len(names) > 1 else "") for name in names[: len(models)]]
    outputs = [out / "metrics.json", out / "pieces.csv"]
    outputs += [out / "report.html"] if config["report"] else []
    outputs += [out / "model.pt"] if tuning else []
    for folder in predictions:
        outputs += [path for piece in pieces for path in prediction_files(piece, folder, config["save_scores"])]
    identity = {key: config[key] for key in ("checkpoint", "estimates", "data", "split", "tune", "decoder")}
    with claimed(out, outputs, identity, force):
        if tuning:
            tuning.write(out / "model.pt")
        systems = [
            score_model(transcriber, pieces, folder, config["save_scores"])
            for transcriber, folder in zip(transcribers, predictions, strict=True)
        ]
        about = {"split": config["split"], "seen": seen}
        _write_results(dict(zip(names, systems + matched, strict=True)), pieces, about, out, config["report"])
    print(f"\nThe results are in {out}")


def _listed(value: Any) -> list[str]:
    return [] if value is None else [str(item) for item in (value if isinstance(value, list) else [value])]


def _learned(names: Sequence[str], transcribers: Sequence[Transcriber]) -> frozenset[str]:
    """Systems are compared on the same pieces, so what one has learned is left out for all."""
    learned: frozenset[str] = frozenset()
    for name, transcriber in zip(names, transcribers, strict=False):
        if transcriber.scorer.learned is None:
            print(f"{name} does not record what it was trained on, so make sure that these pieces are new to it")
        else:
            learned |= transcriber.scorer.learned
    return learned


def _write_results(
    systems: dict[str, Iterator[Scored]], pieces: Sequence[Piece], about: dict[str, Any], out: Path, with_report: bool
) -> None:
    report = Report(pieces, len(systems))
    summaries = {
        name: summarise(report.watch(name, system) if with_report else system) for name, system in systems.items()
    }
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
    if others:
        print(format_scores({name: summary["test"] for name, summary in summaries.items()}))
    else:
        print(format_summary(first))


class _Tuning:
    """Tunes a model file's decoding anew, after which its `transcriber` decodes that way."""

    def __init__(self, model: str, pieces: Sequence[Piece], config: dict[str, Any]) -> None:
        from amt.runtime.model_file import ModelFile
        from amt.runtime.torch_scorer import choose_device, transcriber_for

        self.file = ModelFile.read(model)
        self.tuner = call(Tuner, "decoder", **config["decoder"])
        self.pieces = eligibility.with_notes(pieces)
        self.learned = eligibility.fingerprints_of(self.pieces)
        self.transcriber = transcriber_for(self.file, choose_device(config["device"]))

    def write(self, path: Path) -> None:
        decoding, _ = self.tuner.tune(model_scores(self.transcriber, self.pieces, "Tuning"))
        self.transcriber.decoding = decoding
        replace(self.file, decoding=decoding, learned=self.learned.union(self.file.learned or ())).write(path)
        print(f"Tuned on {len(self.pieces)} validation pieces; the new model is {path}\n")
