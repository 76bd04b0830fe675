"""MAESTRO: `YEAR/NAME.wav` and `.midi`, listed with their splits in `maestro-vN.csv` or `.json`."""

import csv
import json
from pathlib import Path

from amt.data.pieces import Piece, existing_root, file_piece
from amt.errors import AmtError
from amt.files.folders import find_audio

_SPLITS = {"train": "train", "validation": "valid", "test": "test"}


def maestro(root: str | Path | None = None) -> list[Piece]:
    """The listed recordings that are present, in any audio format, with the published splits."""
    folder = existing_root(root, "maestro")
    tables = [path for pattern in ("maestro-v*.json", "maestro-v*.csv") for path in sorted(folder.rglob(pattern))]
    if not tables:
        raise AmtError(f"{folder}: holds no maestro-v3.0.0.csv")
    table = tables[-1]
    pieces = []
    present = {path.with_suffix(""): path for path in find_audio(table.parent)}
    try:
        for row in _rows(table):
            if audio := present.get((table.parent / row["audio_filename"]).with_suffix("")):
                work = f"{row.get('canonical_composer', '')}: {row.get('canonical_title', audio.stem)}"
                pieces.append(file_piece(audio, table.parent / row["midi_filename"], _SPLITS[row["split"]], work=work))
    except (KeyError, ValueError, TypeError, csv.Error) as error:
        raise AmtError(f"{table}: is not MAESTRO's table ({type(error).__name__}: {error})") from error
    if not pieces:
        raise AmtError(f"{folder}: holds none of the recordings that {table.name} lists")
    return pieces


def _rows(table: Path) -> list[dict[str, str]]:
    text = table.read_text(encoding="utf-8-sig")
    if table.suffix == ".csv":
        return list(csv.DictReader(text.splitlines()))
    rows = json.loads(text)  # a list in version 2, and columns in version 3
    return rows if isinstance(rows, list) else [{key: rows[key][index] for key in rows} for index in rows["split"]]
