"""Finding a recording's label files by name, beside it or in a folder of their own."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from amt.errors import AmtError


class LabelFolder:
    """The `files` under `top`, for the `recordings` under `audio_top`. Letter case does not matter."""

    def __init__(self, top: Path, files: Sequence[Path], audio_top: Path, recordings: Sequence[Path]) -> None:
        self.top = top
        self.is_apart = not top.samefile(audio_top)
        self._audio_top = audio_top
        self._by_place = {(path.parent, path.name.casefold()): path for path in files}
        self._by_name: dict[str, list[Path]] = defaultdict(list)
        for path in files:
            self._by_name[path.name.casefold()].append(path)
        self._namesakes: dict[str, dict[Path, Path]] = defaultdict(dict)
        for audio in recordings:
            self._namesakes[audio.stem.casefold()][self._mirror(audio)] = audio

    def find(self, audio: Path, name: str) -> Path | None:
        """The file of this name in the same subfolder as the recording or, in a folder of labels, the only one."""
        mirrored = self._by_place.get((self._mirror(audio), name.casefold()))
        if mirrored or not self.is_apart:
            return mirrored
        namesakes = self._namesakes[audio.stem.casefold()]
        found = [path for path in self._by_name.get(name.casefold(), ()) if path.parent not in namesakes]
        remedy = "give the labels the same subfolders as the audio, or use a manifest"
        if len(found) > 1:
            raise AmtError(f"{found[0]} and {found[1]}: could both be the labels of {audio}; {remedy}")
        if found and len(namesakes) > 1:
            first, second, *_ = namesakes.values()
            raise AmtError(f"{found[0]}: could be the labels of {first} or of {second}; {remedy}")
        return found[0] if found else None

    def _mirror(self, audio: Path) -> Path:
        return self.top / audio.parent.relative_to(self._audio_top)
