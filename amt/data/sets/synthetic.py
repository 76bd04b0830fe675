"""The built-in data set, which needs no download."""

from collections.abc import Mapping

from amt.data.pieces import SPLITS, Piece
from amt.data.sets.generated import clip_pieces
from amt.settings import Amount, Positive, Whole
from amt.synthesis.studio import Studio


def synthetic(
    styles: Mapping[str, Amount], clips: Mapping[str, Whole], clip_s: Positive, expression: Amount, seed: Whole = 0
) -> list[Piece]:
    """Generated music on the built-in synthesiser. Every clip has timbres of its own."""
    studio = Studio(styles, clip_s, expression)
    return [piece for split in SPLITS for piece in clip_pieces(studio, seed, split, clips[split])]
