"""Pieces that are made rather than recorded."""

import hashlib
from dataclasses import replace
from functools import partial

from amt.audio import Audio
from amt.data.pieces import SPLITS, Piece
from amt.music.notes import Notes
from amt.synthesis import VERSION
from amt.synthesis.clips import Studio


def clip_pieces(studio: Studio, seed: int, split: str, count: int) -> list[Piece]:
    digest = hashlib.sha256("".join(score.digest() for score in studio.scores).encode()).hexdigest()
    fonts = [(font.name, font.stat().st_size) for font in studio.fonts]
    files = [(path.name, path.stat().st_size) for bank in studio.banks for row in bank.layers.values() for path in row]
    banks = hashlib.sha256(repr(([bank.name for bank in studio.banks], files)).encode()).hexdigest()
    manner = f"{dict(studio.styles)} {studio.duration_s} {studio.expression} {studio.synthesiser} {studio.room}"
    settings = f"{VERSION} {manner} {fonts} {banks} {digest}"
    pieces = []
    for number in range(count):
        clip, name = (seed, SPLITS.index(split), number), f"{split}-{number:04}"
        key = f"{settings} {clip}"
        audio, notes = partial(studio.audio, clip), partial(studio.notes, clip)
        pieces.append(Piece(name, studio.style(clip), split, audio, notes, key, key, name, studio.duration_s))
    return pieces


def endless_piece(studio: Studio, seed: int) -> Piece:
    """Stands for all the training clips that a studio can make."""
    return replace(clip_pieces(studio, seed, "train", 1)[0], variation=partial(_variation, studio, seed))


def _variation(studio: Studio, seed: int, number: int) -> tuple[Audio, Notes]:
    clip = (seed, SPLITS.index("train"), number)
    return studio.audio(clip), studio.notes(clip)
