"""One evaluation, from a plain config to `metrics.json`."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from amt import registry
from amt.atomic import write_text
from amt.data.pieces import SPLITS, Piece, complete_splits, in_split
from amt.data.sources import load_pieces
from amt.errors import AmtError
from amt.evaluation.comparison import compare
from amt.evaluation.report import Report
from amt.evaluation.scoring import Scored, model_scores, score_folder, score_model, summarise
from amt.evaluation.tables import format_scores, format_summary, write_csv
from amt.evaluation.tuning import Tuner
from amt.loading import load
from amt.naming import output_names


def evaluate(config: dict[str, Any]) -> None:
    models, folders = (
        _listed(config["checkpoint"]),
        [Path(folder).expanduser() for folder in _listed(config["estimates"])],
    )
    if not models and not folders:
        raise AmtError("nothing to evaluate; give checkpoint=NAME_OR_FILE or estimates=FOLDER")
    if config["tune"] and (len(models) != 1 or folders):
        raise AmtError("tune=true takes one checkpoint and no estimates")
    if config["split"] not in (*SPLITS, "all"):
        raise AmtError(f"split must be train, valid, test or all, not {config['split']}")
    out = Path(config["run_dir"]).expanduser()
    if (out / "checkpoints").is_dir():  # a training run keeps its own scores and predictions
        out /= "evaluation"

    everything = load_pieces(config["data"])
    if config["tune"] and not any(piece.split == "valid" for piece in everything):
        everything = complete_splits(everything)
    whole = config["split"] == "all" or not any(piece.split for piece in everything)
    pieces = everything if whole else in_split(everything, config["split"])
    for piece in pieces:  # a bad label file shows before the slow part
        piece.notes()
    if config["tune"]:
        models = [str(_tune(models[0], in_split(everything, "valid"), config, out / "model.pt"))]

    names = output_names(
        [Path(model) for model in models] + [Path(f"{folder.resolve()}.estimates") for folder in folders]
    )
    transcribers = [load(model, config["device"]) for model in models]
    systems: list[Iterator[Scored]] = [
        score_model(transcriber, pieces, out / "predictions" / (name if len(names) > 1 else ""), config["save_scores"])
        for name, transcriber in zip(names, transcribers, strict=False)
    ]
    systems += [
        score_folder(folder, pieces, config["estimate_units"]["pitch"], config["estimate_units"]["time"])
        for folder in folders
    ]
    report = Report(pieces, len(names))
    summaries = {
        name: summarise(report.watch(name, system) if config["report"] else system)
        for name, system in zip(names, systems, strict=True)
    }
    comparison = compare(summaries)
    if config["report"]:
        report.write(out / "report.html", summaries, comparison)

    rows = [
        {"system": name, "piece": piece.name, "group": piece.group, **summary["pieces"][piece.name]}
        for name, summary in summaries.items()
        for piece in pieces
    ]
    write_csv(out / "pieces.csv", rows)
    first = summaries[names[0]]
    write_text(
        out / "metrics.json",
        json.dumps(first | ({"systems": summaries, "comparison": comparison} if len(names) > 1 else {}), indent=2)
        + "\n",
    )
    print(
        format_summary(first)
        if len(names) == 1
        else format_scores({name: summary["test"] for name, summary in summaries.items()})
    )
    print(f"\nThe results are in {out}")


def _listed(value: Any) -> list[str]:
    return [] if value is None else [str(item) for item in (value if isinstance(value, list) else [value])]


def _tune(model: str, pieces: list[Piece], config: dict[str, Any], path: Path) -> Path:
    from amt.model_file import ModelFile
    from amt.torch_scorer import choose_device, transcriber_for

    if path.exists():
        raise AmtError(f"{path}: exists, and tuning writes a new model; choose another run_dir")
    file, tuner = ModelFile.read(model), registry.call(Tuner, "decoder", **config["decoder"])
    transcriber = transcriber_for(file, choose_device(config["device"]))
    replace(file, decoding=tuner.tune(model_scores(transcriber, pieces, "Tuning"))[0]).write(path)
    print(f"Tuned on {len(pieces)} validation pieces; the new model is {path}\n")
    return path
