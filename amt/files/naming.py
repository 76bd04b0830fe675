"""The names of output files, and names as they are shown in them."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import count
from pathlib import Path


def output_names(paths: Sequence[Path], taken: Collection[str] = ()) -> list[str]:
    """Each file's stem. Where stems collide, folders join the name, and where those do too, the suffix.

    Names that differ only in case collide, as they do on macOS and Windows. `taken` holds other, case-folded names.
    """
    folders = [path.absolute().parent.parts[1:] for path in paths]
    stems = [(folder, path.stem.casefold()) for folder, path in zip(folders, paths, strict=True)]
    siblings = Counter(stems)
    bases = [path.name if siblings[stem] > 1 else path.stem for path, stem in zip(paths, stems, strict=True)]
    names = list(bases)
    for depth in range(1, max(map(len, folders), default=0) + 1):
        counts = Counter(name.casefold() for name in names)
        for index, name in enumerate(names):
            if counts[name.casefold()] > 1 or name.casefold() in taken:
                names[index] = "_".join([*folders[index][-depth:], bases[index]])
    return _numbered(names)


def _numbered(names: list[str]) -> list[str]:
    """Names that still collide get _2, _3 and so on."""
    unique: dict[str, str] = {}
    for name in names:
        candidates = (f"{name}_{number}" if number > 1 else name for number in count(1))
        free = next(candidate for candidate in candidates if candidate.casefold() not in unique)
        unique[free.casefold()] = free
    return list(unique.values())


def one_line(text: str) -> str:
    """Without control characters, or any that XML forbids. Bytes of a file's name that are not UTF-8 become escapes."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ufffe\uffff]", " ", text.encode(errors="backslashreplace").decode())
