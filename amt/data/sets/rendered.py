"""Training audio rendered from scores and from generated music."""

import lzma
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from amt.data.pieces import SPLITS, Piece, existing_root
from amt.data.sets.generated import clip_pieces, endless_piece
from amt.data.splits import held_out
from amt.errors import AmtError
from amt.files.folders import find_files, user_path
from amt.formats import read_notes
from amt.music.notes import Notes
from amt.synthesis.clips import Studio
from amt.synthesis.sampler import find_banks
from amt.synthesis.soundfont import find_font


def rendered(
    styles: Mapping[str, float],
    clips: Mapping[str, int | None],
    clip_s: float,
    fonts: Sequence[str],
    held_out_fonts: Sequence[str],
    root: str | None = None,
    samples: str | None = None,
    seed: int = 0,
) -> list[Piece]:
    """Scores from `root` and generated music, through sound fonts, the recorded notes in `samples` and the synthesiser.

    Validation and test clips use only `held_out_fonts` and scores that training never sees.
    """
    folders = [user_path(samples)] if samples else []
    banks = [bank for folder in folders for bank in find_banks(folder)]
    heard, unheard = ([find_font(name, *folders) for name in names] for names in (fonts, held_out_fonts))
    if shared := set(heard) & set(unheard):
        raise AmtError(f"{shared.pop()}: is in both data.fonts and data.held_out_fonts")
    scores = read_scores(existing_root(root, "rendered")) if root else {}
    unseen = held_out(scores, 0.06)
    seen = [notes for name, notes in scores.items() if name not in unseen]
    training = Studio(styles, clip_s, fonts=heard, scores=seen, banks=banks)
    # Noise has no notes to find, so every score on it is zero.
    with_notes = {style: weight for style, weight in styles.items() if style != "noise"}
    testing = Studio(
        with_notes,
        clip_s,
        fonts=unheard,
        scores=[scores[name] for name in sorted(unseen)],
        synthesiser=False,
        room=True,
    )
    pieces = (
        [endless_piece(training, seed)]
        if clips["train"] is None
        else clip_pieces(training, seed, "train", clips["train"])
    )
    return pieces + [piece for split in SPLITS[1:] for piece in clip_pieces(testing, seed, split, clips[split] or 0)]


def read_scores(root: Path) -> dict[str, Notes]:
    """MIDI files, MusicNet's label files, and `.csv.xz` tables of id, start_ms, end_ms, instrument and note."""
    scores: dict[str, Notes] = {}
    for path in find_files(root):
        name = path.relative_to(root).as_posix()
        if name.lower().endswith(".csv.xz"):
            try:
                with lzma.open(path, "rt") as file:
                    piece, start_ms, end_ms, instrument, pitch = np.loadtxt(file, delimiter=",", skiprows=1, ndmin=2).T
            except (ValueError, EOFError, lzma.LZMAError) as error:
                raise AmtError(f"{path}: expected rows of id, start_ms, end_ms, instrument, note ({error})") from error
            table = np.stack([start_ms / 1000, end_ms / 1000, pitch, np.zeros_like(pitch), instrument], axis=1)
            scores |= {f"{name}/{number:.0f}": Notes(table[piece == number]) for number in np.unique(piece)}
        elif path.suffix.lower() in (".mid", ".midi") or (path.suffix == ".csv" and path.stem.isdigit()):
            scores[name] = read_notes(path)
    if not any(scores.values()):
        raise AmtError(f"{root}: holds no scores (MIDI files or MusicNet's labels)")
    return {name: notes for name, notes in scores.items() if len(notes)}
