"""Pieces that are made rather than recorded."""

import hashlib
from dataclasses import replace
from functools import partial

from amt.audio import Audio
from amt.data.pieces import SPLITS, Piece, notes_of
from amt.music.performance import Performance
from amt.synthesis import VERSION
from amt.synthesis.studio import Seed, Studio


def clip_pieces(studio: Studio, seed: int, split: str, count: int) -> list[Piece]:
    studio_key = _studio_key(studio)
    pieces = []
    for number in range(count):
        clip = _clip_seed(seed, split, number)
        name = f"{split}-{number:04}"
        performance = partial(studio.labels, clip)
        piece = Piece(
            name=name,
            group=studio.style(clip),
            split=split,
            audio=partial(studio.audio, clip),
            notes=notes_of(performance),
            performance=performance,
            audio_key=f"{studio_key} {clip}",
            notes_key=f"{studio_key} {clip}",
            work=name,
            duration_s=studio.duration_s,
        )
        pieces.append(piece)
    return pieces


def endless_piece(studio: Studio, seed: int) -> Piece:
    """Stands for all the training clips that a studio can make."""
    (first,) = clip_pieces(studio, seed, "train", 1)
    return replace(first, variation=partial(_variation, studio, seed))


def _variation(studio: Studio, seed: int, number: int) -> tuple[Audio, Performance]:
    clip = _clip_seed(seed, "train", number)
    return studio.audio(clip), studio.labels(clip)


def _clip_seed(seed: int, split: str, number: int) -> Seed:
    return seed, SPLITS.index(split), number


def _studio_key(studio: Studio) -> str:
    """All that a clip depends on, apart from its seed."""
    sources = studio.sources
    manner = (dict(studio.styles), studio.duration_s, studio.expression, sources.synthesiser, studio.room)
    fonts = [(font.name, font.stat().st_size) for font in sources.fonts]
    recordings = [
        (bank.name, path.name, path.stat().st_size)
        for bank in sources.banks
        for layers in bank.layers.values()
        for path in layers
    ]
    scores = [{name: table.digest() for name, table in score.tables().items()} for score in studio.scores]
    material = hashlib.sha256(repr((recordings, scores)).encode()).hexdigest()
    return f"{VERSION} {manner} {fonts} {material}"
