"""Which recordings `amt transcribe` is to do, and the files that each one gets."""

import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from amt.errors import AmtError
from amt.files.atomic import require_absent
from amt.files.folders import find_audio
from amt.files.naming import output_names
from amt.formats import format_of, suffix_of, writable_formats

Outputs = dict[str, Path]
"""One recording's file in each format."""


class Batch:
    """A recording that is found in a folder gets only the files that it lacks, so a folder can be done again."""

    def __init__(self, inputs: Sequence[str], output: Path | None, formats: str | None, force: bool) -> None:
        self.force = force
        self.faults: list[AmtError] = []
        self.jobs: dict[Path, Outputs] = {}
        self.left_alone = 0
        recordings = self._find(inputs)
        self._originals = {os.path.realpath(path) for path in recordings}
        named = set(map(Path, inputs))
        for path, outputs in _outputs(recordings, output, formats).items():
            if not force and path not in named:
                outputs = {format: file for format, file in outputs.items() if not os.path.lexists(file)}
            if outputs:
                self.jobs[path] = outputs
            else:
                self.left_alone += 1

    def check(self, outputs: Outputs) -> None:
        """Refuse files that may not be replaced. A recording never may."""
        for file in outputs.values():
            if os.path.realpath(file) in self._originals:
                raise AmtError(f"{file}: is one of the recordings, so it is not replaced; choose another name with -o")
        if not self.force:
            require_absent(outputs.values())

    def _find(self, inputs: Sequence[str]) -> list[Path]:
        """Each recording once."""
        found: dict[tuple[str, str], Path] = {}
        for given in map(Path, inputs):
            paths = [given]
            if os.path.isdir(given):
                paths = find_audio(given, on_error=self.faults.append)
                paths = [path for path in paths if not path.name.endswith(suffix_of("wav"))]
            if not paths:
                self.faults.append(AmtError(f"{given}: holds no audio files"))
            for path in paths:
                found.setdefault((os.path.realpath(path.parent), path.name), path)
        return list(found.values())


def _outputs(recordings: list[Path], output: Path | None, formats: str | None) -> dict[Path, Outputs]:
    """`output` is a folder, or else one recording's file in the format that its name says."""
    known = writable_formats()
    if output and not output.is_dir():
        format = format_of(output) or ""
        if format in known and len(recordings) == 1 and formats in (None, format):
            return {recordings[0]: {format: output}}
        if output.exists():
            raise AmtError(f"{output}: is a file, and -o takes a folder")
    wanted = [format.strip().lower() for format in (formats or "midi").split(",")]
    if unknown := [format for format in wanted if format not in known]:
        raise AmtError(f"there is no format {unknown[0]!r}; choose from {', '.join(known)}")
    by_folder = defaultdict(list)
    for path in recordings:
        by_folder[os.path.realpath(output or path.parent)].append(path)
    return {
        path: {format: (output or path.parent) / (name + suffix_of(format)) for format in wanted}
        for paths in by_folder.values()
        for path, name in zip(paths, output_names(paths), strict=True)
    }
