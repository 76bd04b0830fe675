"""`amt.score`: one estimate against one reference, without a data set."""

import os
from collections.abc import Sequence
from pathlib import Path

from amt.data.labels import COMPANION_SUFFIXES, with_companions
from amt.errors import AmtError
from amt.evaluation.estimate_files import EXTRA_SUFFIXES, EstimateFiles
from amt.files.folders import user_path
from amt.formats import label_suffixes, longest_suffix, read_performance, suffix_of
from amt.metrics import Metrics
from amt.metrics.performance import mark
from amt.metrics.tolerances import MIREX, Tolerances
from amt.music.notes import Notes
from amt.music.performance import Performance
from amt.settings import convert

Music = Notes | Performance | str | os.PathLike[str]


def score(reference: Music, estimate: Music, **tolerances: float) -> Metrics:
    """The figures that `amt evaluate` gives for one piece. `tolerances` are its `tolerance.*` keys.

    A path brings the `NAME.beats`, `NAME.key` and so on beside it, and an estimate's path its `NAME.f0.txt` too.
    """
    if unknown := tolerances.keys() - vars(MIREX).keys():
        raise AmtError(f"there is no tolerance {unknown.pop()}; choose from {', '.join(vars(MIREX))}")
    checked = convert(Tolerances, tolerances, "tolerance")
    label_files = list(_with_neighbours(reference, COMPANION_SUFFIXES).values())
    labels = _read_labels(*label_files) if label_files else _as_performance(reference)
    if estimate_files := _with_neighbours(estimate, (*EXTRA_SUFFIXES, suffix_of("f0")), apart_from=label_files):
        files = EstimateFiles.of(estimate_files)
        marks = files.marks(labels, files.read(), checked)
    else:
        marks = mark(labels, _as_performance(estimate), checked)
    if not marks.by_aspect:
        raise AmtError(f"{label_files[0] if label_files else 'the reference'}: holds nothing to score against")
    return marks.metrics(marks.given)


def _as_performance(music: Music) -> Performance:
    if isinstance(music, Notes):
        return Performance(music)
    if not isinstance(music, Performance):
        raise AmtError(f"only Notes, a Performance or a path can be scored, not a {type(music).__name__}")
    return music


def _read_labels(path: Path, *companions: Path) -> Performance:
    return with_companions(read_performance(path), companions)


def _with_neighbours(music: Music, suffixes: Sequence[str], apart_from: Sequence[Path] = ()) -> dict[str, Path]:
    """By suffix: a path, and then the files of its name with these suffixes. Nothing for music that is not a path.

    Where a reference and an estimate lie in one folder, `apart_from` keeps one's neighbours from the other.
    """
    if not isinstance(music, str | os.PathLike):
        return {}
    path = user_path(os.fspath(music))
    own = longest_suffix(path.name.lower(), (*label_suffixes(), *COMPANION_SUFFIXES)) or path.suffix
    name = path.name[: len(path.name) - len(own)]
    files = {own: path}
    for suffix in suffixes:
        neighbour = path.parent / (name + suffix)
        if neighbour.is_file() and not any(map(neighbour.samefile, apart_from)):
            files.setdefault(suffix, neighbour)
    return files
