"""`amt.score`: one estimate against one reference, without a data set."""

import os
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
    labels = _reference(label_files) if label_files else _as_performance(reference)
    if files := _estimate_files(estimate, label_files):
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


def _reference(paths: list[Path]) -> Performance:
    first, *companions = paths
    return with_companions(read_performance(first), companions)


def _estimate_files(estimate: Music, label_files: list[Path]) -> EstimateFiles | None:
    """Neighbours that are the reference's, as when both lie in one folder, are not the estimate's."""
    by_suffix = _with_neighbours(estimate, (*EXTRA_SUFFIXES, suffix_of("f0")))
    for suffix, neighbour in list(by_suffix.items())[1:]:
        if any(map(neighbour.samefile, label_files)):
            del by_suffix[suffix]
    return EstimateFiles.of(by_suffix) if by_suffix else None


def _with_neighbours(music: Music, suffixes: tuple[str, ...]) -> dict[str, Path]:
    """By suffix: a path, and then the files of its name with these suffixes. Nothing for music that is not a path."""
    if not isinstance(music, str | os.PathLike):
        return {}
    path = user_path(os.fspath(music))
    own = longest_suffix(path.name.lower(), (*label_suffixes(), *COMPANION_SUFFIXES)) or path.suffix
    name = path.name[: len(path.name) - len(own)]
    neighbours = {suffix: path.parent / (name + suffix) for suffix in suffixes if suffix != own}
    return {own: path} | {suffix: neighbour for suffix, neighbour in neighbours.items() if neighbour.is_file()}
