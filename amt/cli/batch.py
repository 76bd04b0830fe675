"""Which files `amt transcribe` or `amt notate` is to do, the files that each one gets, and doing them in turn."""

import argparse
import os
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from amt.cli import complain
from amt.errors import AmtError, Setting
from amt.files.atomic import require_absent
from amt.files.folders import OnError
from amt.files.naming import output_names
from amt.formats import WriteOptions, format_of, output_format, save_files, suffix_of, writable_formats
from amt.music.performance import Performance

Outputs = dict[str, Path]
"""One input's file in each format."""

Work = Callable[[Path, int], tuple[Performance, str]]
"""From an input and its number to the music, and a few words on it."""


@dataclass(frozen=True)
class Inputs:
    """What a command reads."""

    noun: str
    sought: str
    """What a folder must hold."""
    find: Callable[[Path, OnError], list[Path]]
    stem: Callable[[Path], str]


class Batch:
    """An input that is found in a folder gets only the files that it lacks, so a folder can be done again.

    `options` has the `inputs`, and what `Parser.add_outputs` adds.
    """

    def __init__(self, inputs: Inputs, options: argparse.Namespace) -> None:
        self._inputs = inputs
        self._force = options.force
        self._quiet = options.quiet
        self._faults: list[AmtError] = []
        self._left_alone = 0
        self.jobs: dict[Path, Outputs] = {}
        paths = self._find(options.inputs)
        self._originals = defaultdict(list)
        for path in paths:
            self._originals[_folded(path)].append(path)
        named = set(map(Path, options.inputs))
        for path, outputs in self._outputs(paths, options.output, options.format, options.default_format).items():
            if not self._force and path not in named:
                outputs = {format: file for format, file in outputs.items() if self._is_due(file)}
            if outputs:
                self.jobs[path] = outputs
            else:
                self._left_alone += 1

    def run(self, work: Work, options: WriteOptions, setting_names: Mapping[str, str]) -> int:
        """Returns the exit status. A faulty input is named, and the others are done."""
        for fault in self._faults:
            complain(fault)
        failures = len(self._faults)
        for number, (path, outputs) in enumerate(self.jobs.items(), 1):
            try:
                self._check(outputs)
                music, summary = work(path, number)
                save_files(music, outputs, replace(options, title=self._inputs.stem(path)), overwrite=self._force)
            except AmtError as error:
                is_unmet_setting = isinstance(error.args[0], Setting)
                blamed = f"{path}: " if is_unmet_setting else ""
                complain(f"{blamed}{error.naming(setting_names)}")
                failures += 1
            else:
                self._say(f"{path}: {summary} -> {', '.join(map(str, outputs.values()))}")
        if self._left_alone:
            inputs = f"{self._left_alone} {self._inputs.noun}{'s' * (self._left_alone > 1)}"
            self._say(f"Left {inputs} alone, whose files exist; --force replaces them")
        return int(failures > 0)

    def _say(self, line: str) -> None:
        if not self._quiet:
            print(line, flush=True)

    def _check(self, outputs: Outputs) -> None:
        """Refuse files that may not be replaced. An input never may."""
        for file in filter(self._is_input, outputs.values()):
            noun = self._inputs.noun
            raise AmtError(f"{file}: is one of the {noun}s, so it is not replaced; choose another name with -o")
        if not self._force:
            require_absent(outputs.values())

    def _is_due(self, file: Path) -> bool:
        """An input in the way is no finished output, and `_check` says so."""
        return not os.path.lexists(file) or self._is_input(file)

    def _is_input(self, file: Path) -> bool:
        alike = self._originals.get(_folded(file), ())
        return os.path.exists(file) and any(os.path.exists(path) and file.samefile(path) for path in alike)

    def _find(self, inputs: Sequence[str]) -> list[Path]:
        """Each input once."""
        found: dict[tuple[str, str], Path] = {}
        for given in map(Path, inputs):
            paths = [given]
            if os.path.isdir(given):
                paths = self._inputs.find(given, self._faults.append)
            if not paths:
                self._faults.append(AmtError(f"{given}: holds no {self._inputs.sought}"))
            for path in paths:
                found.setdefault((os.path.realpath(path.parent), path.name), path)
        return list(found.values())

    def _outputs(
        self, paths: list[Path], output: Path | None, formats: str | None, default: str
    ) -> dict[Path, Outputs]:
        """`output` is a folder, or else one input's file in the format that its name says."""
        known = writable_formats()
        if output and not output.is_dir():
            if format_of(output) in known and len(paths) == 1 and formats in (None, format_of(output)):
                return {paths[0]: {output_format(output): output}}
            if output.exists():
                raise AmtError(f"{output}: is a file, and -o takes a folder")
        wanted = [format.strip().lower() for format in (formats or default).split(",")]
        if unknown := [format for format in wanted if format not in known]:
            raise AmtError(f"there is no format {unknown[0]!r}; choose from {', '.join(known)}")
        by_folder = defaultdict(list)
        for path in paths:
            by_folder[os.path.realpath(output or path.parent)].append(path)
        return {
            path: {format: (output or path.parent) / (name + suffix_of(format)) for format in wanted}
            for neighbours in by_folder.values()
            for path, name in zip(neighbours, output_names(list(map(self._plain, neighbours))), strict=True)
        }

    def _plain(self, path: Path) -> Path:
        """With one suffix, as `take.tsv` for `take.notes.tsv`."""
        return path.parent / (self._inputs.stem(path) + path.suffix)


def _folded(path: Path) -> str:
    """On macOS and Windows, names that differ only in case are one file."""
    return os.path.realpath(path).casefold()
