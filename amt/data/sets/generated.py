"""Pieces that are made rather than recorded.

A clip is named by its style and its number among that style's clips, so any two mixtures share them in the cache.
"""

import hashlib
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from amt.audio import Audio
from amt.data.pieces import SPLITS, Piece, notes_of
from amt.files.folders import find_files
from amt.music.performance import Performance
from amt.synthesis import VERSION
from amt.synthesis.composing.repertoire import digests
from amt.synthesis.studio import Seed, Studio


def clip_pieces(
    studio: Studio, seed: int, split: str, count: int, draw: Mapping[str, float] | None = None
) -> list[Piece]:
    """Styles take turns, so that the first few clips, too, have the studio's mixture.

    With `draw` they have those weights instead, and yet need no other clips: a style that gains repeats its own.
    """
    if not count:
        return []
    studio_key = _studio_key(studio)
    studios = {style: replace(studio, styles={style: 1}) for style in studio.styles}
    pieces = []
    for place, (style, number) in enumerate(_turns(studio.styles, draw or studio.styles, count)):
        clip = (seed, SPLITS.index(split), zlib.crc32(style.encode()), number)
        name = f"{split}-{place:04}"
        key = f"{studio_key} {clip}"
        performance = partial(studios[style].labels, clip)
        piece = Piece(
            name=name,
            group=style,
            split=split,
            audio=partial(studios[style].audio, clip),
            notes=notes_of(performance),
            performance=performance,
            audio_key=key,
            notes_key=key,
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
    clip: Seed = (seed, SPLITS.index("train"), number)
    return studio.audio(clip), studio.labels(clip)


def _turns(rendered: Mapping[str, float], drawn: Mapping[str, float], count: int) -> Iterator[tuple[str, int]]:
    """The style of each place in the list, and the number of its clip."""
    styles = sorted(style for style, weight in drawn.items() if weight)
    shares = np.array([drawn[style] for style in styles]) / sum(drawn.values())
    rendered_shares = np.array([rendered[style] for style in styles]) / sum(rendered.values())
    due = (np.arange(count) + 0.5) / shares[:, None]
    style_index, turn = np.divmod(np.argsort(due, axis=None, kind="stable")[:count], count)
    numbers = (turn * np.minimum(rendered_shares / shares, 1)[style_index]).astype(int)
    return zip((styles[index] for index in style_index), numbers.tolist(), strict=True)


def _studio_key(studio: Studio) -> str:
    """All that a clip depends on, apart from its style and seed."""
    sources = studio.sources
    manner = (studio.duration_s, studio.expression, sources.synthesiser, studio.room)
    fonts = [(font.name, font.stat().st_size) for font in sources.fonts]
    recordings = []
    if folder := sources.folder:
        recordings = [(path.relative_to(folder).as_posix(), path.stat().st_size) for path in find_files(folder)]
    material = hashlib.sha256(repr((recordings, digests(studio.scores))).encode()).hexdigest()
    return f"{VERSION} {manner} {fonts} {material}"
