"""Every system on the same data for the same time, then all of them on real recordings.

    python -m benchmarks.leaderboard RECORDINGS OUT [--seconds 45]

It writes the table in docs/leaderboard.md and its plot. Finished runs in OUT are kept, so it can be run again.
"""

import argparse
import re
import time
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

import amt
from amt.audio import read_audio
from amt.cli.config import choices, compose
from amt.data.cache import Cache, cache_folder
from amt.data.sets.folder import folder
from amt.data.sources import DataSettings, load_pieces
from amt.evaluation.estimates import Estimates
from amt.evaluation.scoring import score_estimates, summarise
from amt.evaluation.settings import EstimateUnits
from amt.runtime.model_file import ModelFile
from amt.runtime.shipped import METHODS, SHIPPED
from amt.settings import convert
from benchmarks import findings
from benchmarks.material import NOTES_ALONE
from benchmarks.peers import PEERS, Peer

DOCS = Path(__file__).parent.parent / "docs"
GROUPS = ("bach10", "guitarset", "maps")
DATA = ["data=synthetic", "data.clips.test=1", "data.clips.valid=10", "validation_s=40"]
_VARIANTS = {"cqt_cnn_dt": ["model=cqt_cnn", "model.onsets=true", "loss=weighted", "decoder=onsets"]}
_SIDES = ((5, 0), "left", "center"), ((-5, 0), "right", "center"), ((0, 5), "left", "bottom"), ((0, -5), "left", "top")
_COLOURS = {"shipped": "#c2185b", "peer": "#555555", "network": "#1565c0", "method": "#2e7d32"}


def train(name: str, out: Path, seconds: int) -> Path:
    overrides = [*_VARIANTS.get(name, [f"model={name}"]), *DATA]
    if not (out / name / "metrics.json").exists():
        if name not in METHODS:
            _fill_cache(overrides)
        findings.amt("train", *overrides, f"trainer.max_time=0:0:0:{seconds}", f"run_dir={out / name}")
    return out / name / "model.pt"


def _fill_cache(overrides: list[str]) -> None:
    """So that no network's time goes on rendering."""
    config = compose("train", overrides)
    cache = Cache(cache_folder(None), config["frontend"]["sample_rate"])
    for piece in load_pieces(convert(DataSettings, config["data"])):
        cache.samples(piece)


def run(system: Peer | _Ours, paths: list[Path], out: Path) -> float:
    """Write the notes that are missing, and return the system's speed on the first recording, after a warm-up."""
    for path in paths:
        if path == paths[0] or not any((out / f"{path.stem}.notes.{kind}").exists() for kind in ("txt", "tsv")):
            system.transcribe(path, out)
    start = time.perf_counter()
    system.transcribe(paths[0], out)
    seconds = time.perf_counter() - start
    return len(read_audio(paths[0], 8000)) / 8000 / seconds


class _Ours:
    def __init__(self, model: Path | str) -> None:
        self.model = amt.load(model, "cpu")
        self.parameters = sum(weight.numel() for weight in ModelFile.read(model).build().parameters())

    def __enter__(self) -> _Ours:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def transcribe(self, path: Path, out: Path) -> None:
        result = self.model.transcribe(path, find=NOTES_ALONE)
        for suffix in (".f0.txt", ".notes.txt"):
            result.save(out / (path.stem + suffix))


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.leaderboard", description=__doc__.splitlines()[0])
    parser.add_argument("recordings", help="a labelled folder, with a subfolder for each group")
    parser.add_argument("out", type=Path)
    parser.add_argument("--seconds", type=int, default=45, help="of training for each network")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="run these systems, and keep the page's other rows")
    options = parser.parse_args()
    kinds = {name: "method" if name in METHODS else "network" for name in [*choices("model"), *_VARIANTS]}
    kinds |= dict.fromkeys(SHIPPED, "shipped") | dict.fromkeys(PEERS, "peer")
    pieces = [piece for piece in folder(options.recordings) if piece.group in GROUPS]
    rows = [row for row in _published() if row["name"] not in options.only] if options.only else []
    paths = [piece.audio() for piece in pieces]
    for name in options.only or kinds:
        model = None if name in PEERS else name if name in SHIPPED else train(name, options.out, options.seconds)
        with Peer(name) if model is None else _Ours(model) as system:
            speed = run(system, paths, options.out / "estimates" / name)
        estimates = Estimates(options.out / "estimates" / name, EstimateUnits())
        groups = summarise(score_estimates(estimates, estimates.match(pieces)))["groups"]
        means = {
            key: sum(group[key] for group in groups.values()) / len(groups) for key in ("frame_accuracy", "note_f1")
        }
        each = {group: scores["frame_accuracy"] for group, scores in groups.items()}
        rows.append(
            {
                "name": name,
                "kind": kinds[name],
                "groups": each,
                "speed": speed,
                "parameters": system.parameters,
                **means,
            }
        )
        print(rows[-1], flush=True)
    _publish(sorted(rows, key=lambda row: -row["frame_accuracy"]))


def _published() -> list[dict]:
    rows = []
    for line in re.findall(r"^\| `(.*) \|$", (DOCS / "leaderboard.md").read_text(), re.MULTILINE):
        name, kind, accuracy, *groups, note_f1, speed, parameters = line.split(" | ")
        row = {"name": name.rstrip("`"), "kind": kind, "groups": dict(zip(GROUPS, map(float, groups), strict=True))}
        row |= {"frame_accuracy": float(accuracy), "note_f1": float(note_f1), "speed": float(speed)}
        rows.append(row | {"parameters": int(parameters.replace(",", ""))})
    return rows


def _publish(rows: list[dict]) -> None:
    header = ["System", "Kind", "Frame accuracy", *rows[0]["groups"], "Note F1", "x real time", "Parameters"]
    lines = [header, ["---"] * len(header)]
    figure = Figure((10, 7.5), layout="constrained")
    axes = figure.subplots()
    for row in rows:
        scores = (f"{value:.3f}" for value in (row["frame_accuracy"], *row["groups"].values(), row["note_f1"]))
        lines.append([f"`{row['name']}`", row["kind"], *scores, f"{row['speed']:.3g}", f"{row['parameters']:,}"])
    for kind, colour in _COLOURS.items():
        own = [row for row in rows if row["kind"] == kind]
        axes.scatter([row["speed"] for row in own], [row["frame_accuracy"] for row in own], color=colour, label=kind)
    axes.set(xscale="log", xlabel="Speed, times real time", ylabel="Frame accuracy")
    axes.margins(x=0.12)
    axes.legend(loc="lower left")
    figure.draw_without_rendering()
    _label(axes, {row["name"]: (row["speed"], row["frame_accuracy"]) for row in rows})
    figure.savefig(DOCS / "leaderboard.png", dpi=100)
    page = DOCS / "leaderboard.md"
    table = "".join(f"| {' | '.join(line)} |\n" for line in lines)
    page.write_text(re.sub(r"^\| System .*\n(\|.*\n)*", lambda _: table, page.read_text(), count=1, flags=re.MULTILINE))


def _label(axes: Axes, points: dict[str, tuple[float, float]]) -> None:
    """Put each name on the first side of its point where it covers no point and no earlier name."""
    taken = [Bbox([point, point]).padded(4) for point in axes.transData.transform(list(points.values()))]
    for name, point in points.items():
        label = axes.annotate(name, point, (0, 0), textcoords="offset points", size=7)
        for offset, horizontal, vertical in _SIDES:
            label.set(position=offset, ha=horizontal, va=vertical)
            if not label.get_window_extent().count_overlaps(taken):
                break
        taken.append(label.get_window_extent())


if __name__ == "__main__":
    main()
