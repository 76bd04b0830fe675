"""The names of output files."""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import count
from pathlib import Path

FORMATS = {
    "midi": ".mid",
    "f0": ".f0.txt",
    "notes": ".notes.txt",
    "tsv": ".notes.tsv",
    "png": ".roll.png",
    "wav": ".notes.wav",
}
"""Each format, and what follows NAME in its file's name."""

_BY_ENDING = {
    ".f0.txt": "f0",
    ".txt": "notes",
    ".tsv": "tsv",
    ".mid": "midi",
    ".midi": "midi",
    ".png": "png",
    ".wav": "wav",
}


def format_of(path: Path) -> str | None:
    return next((name for ending, name in _BY_ENDING.items() if path.name.lower().endswith(ending)), None)


def output_names(paths: Sequence[Path], taken: Collection[str] = ()) -> list[str]:
    """Each file's stem. Where stems collide, folders join the name, and where those do too, the suffix.

    Names that differ only in case collide, as they do on macOS and Windows. `taken` holds other, case-folded names.
    """
    names = [path.stem for path in paths]
    folders = [path.absolute().parent.parts[1:] for path in paths]
    siblings = Counter((folder, name.casefold()) for folder, name in zip(folders, names, strict=True))
    bases = [
        path.name if siblings[folder, path.stem.casefold()] > 1 else path.stem
        for path, folder in zip(paths, folders, strict=True)
    ]
    names = list(bases)
    for depth in range(1, max(map(len, folders), default=0) + 1):
        counts = Counter(name.casefold() for name in names)
        clashing = [
            index for index, name in enumerate(names) if counts[name.casefold()] > 1 or name.casefold() in taken
        ]
        for index in clashing:
            names[index] = "_".join([*folders[index][-depth:], bases[index]])
    used: set[str] = set()
    for index, name in enumerate(names):
        numbered = (f"{name}_{number}" if number > 1 else name for number in count(1))
        names[index] = next(one for one in numbered if one.casefold() not in used)
        used.add(names[index].casefold())
    return names
