"""Training audio rendered from scores and from generated music."""

import lzma
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from amt.data.pieces import Piece, existing_root
from amt.data.sets.generated import clip_pieces, endless_piece
from amt.data.splits import held_out
from amt.errors import AmtError
from amt.files.folders import find_files, user_path
from amt.formats import read_performance
from amt.music.notes import Notes
from amt.music.performance import Performance
from amt.settings import Amount, Positive, Whole
from amt.synthesis.performing.banks import find_banks
from amt.synthesis.performing.casting import Sources
from amt.synthesis.performing.fonts import find_font
from amt.synthesis.studio import Studio

_HELD_OUT_SHARE = 0.06  # of the scores


def rendered(
    styles: Mapping[str, Amount],
    clips: Mapping[str, Whole | None],
    clip_s: Positive,
    fonts: Sequence[str | Path],
    held_out_fonts: Sequence[str | Path],
    root: str | Path | None = None,
    samples: str | Path | None = None,
    seed: Whole = 0,
) -> list[Piece]:
    """Scores from `root` and generated music, through sound fonts, the recorded notes in `samples` and the synthesiser.

    Validation and test clips use only `held_out_fonts` and scores that training never sees.
    """
    folders = [user_path(samples)] if samples else []
    banks = [bank for folder in folders for bank in find_banks(folder)]
    training_fonts = [find_font(name, *folders) for name in fonts]
    testing_fonts = [find_font(name, *folders) for name in held_out_fonts]
    if in_both := set(training_fonts) & set(testing_fonts):
        raise AmtError(f"{in_both.pop()}: is in both data.fonts and data.held_out_fonts")
    scores = read_scores(existing_root(root, "rendered")) if root else {}
    unseen = held_out(scores, _HELD_OUT_SHARE)

    training = Studio(
        styles,
        clip_s,
        scores=[score for name, score in scores.items() if name not in unseen],
        sources=Sources(training_fonts, banks, folder=folders[0] if folders else None),
    )
    testing = Studio(
        # Noise has no notes to find, so every score on it is zero.
        {style: weight for style, weight in styles.items() if style != "noise"},
        clip_s,
        scores=[scores[name] for name in sorted(unseen)],
        sources=Sources(testing_fonts, synthesiser=False),
        room=True,
    )
    if clips["train"] is None:
        pieces = [endless_piece(training, seed)]
    else:
        pieces = clip_pieces(training, seed, "train", clips["train"])
    for split in ("valid", "test"):
        pieces += clip_pieces(testing, seed, split, clips[split] or 0)
    return pieces


def read_scores(root: Path) -> dict[str, Performance]:
    """MIDI files, MusicNet's label files, and `.csv.xz` tables of id, start_ms, end_ms, instrument and note."""
    scores: dict[str, Performance] = {}
    for path in find_files(root):
        name = path.relative_to(root).as_posix()
        is_musicnet = path.suffix == ".csv" and path.stem.isdigit()
        if name.lower().endswith(".csv.xz"):
            scores |= {f"{name}/{number}": Performance(notes) for number, notes in _read_collection(path).items()}
        elif path.suffix.lower() in (".mid", ".midi") or is_musicnet:
            scores[name] = read_performance(path)
    scores = {name: score for name, score in scores.items() if score.notes}
    if not scores:
        raise AmtError(f"{root}: holds no scores (MIDI files or MusicNet's labels)")
    return scores


def _read_collection(path: Path) -> dict[int, Notes]:
    """Each piece's notes, by its id."""
    try:
        with lzma.open(path, "rt") as file:
            rows = np.loadtxt(file, delimiter=",", skiprows=1, ndmin=2)
        pieces = {}
        for number in np.unique(rows[:, 0]):
            _, start_ms, end_ms, instrument, pitch = rows[rows[:, 0] == number].T
            pieces[int(number)] = Notes.from_columns(start_ms / 1000, end_ms / 1000, pitch, instrument=instrument)
    except (ValueError, EOFError, lzma.LZMAError, AmtError) as error:
        raise AmtError(f"{path}: expected rows of id, start_ms, end_ms, instrument, note ({error})") from error
    return pieces
