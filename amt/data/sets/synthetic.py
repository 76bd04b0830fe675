"""The built-in data set, which needs no download."""

from collections.abc import Mapping

from amt.data.pieces import SPLITS, Piece
from amt.data.sets.generated import clip_pieces
from amt.synthesis.clips import Studio


def synthetic(
    styles: Mapping[str, float], clips: Mapping[str, int], clip_s: float, expression: float, seed: int = 0
) -> list[Piece]:
    """Generated music on the built-in synthesiser. Every clip has timbres of its own."""
    studio = Studio(styles, clip_s, expression)
    return [piece for split in SPLITS for piece in clip_pieces(studio, seed, split, clips[split])]
