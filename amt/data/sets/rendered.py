"""Training audio rendered from scores and from generated music."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from amt.data.cache import cache_folder
from amt.data.pieces import Piece, existing_root
from amt.data.scores.folder import list_scores
from amt.data.sets.generated import clip_pieces, endless_piece
from amt.data.splits import held_out
from amt.errors import AmtError, Setting
from amt.files.folders import user_path
from amt.settings import Amount, Positive, Whole
from amt.synthesis.composing.repertoire import Repertoire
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
    draw: Mapping[str, Amount] | None = None,
    optional_fonts: Sequence[str] = (),
    cache_dir: str | None = None,
) -> list[Piece]:
    """Scores from `root` and generated music, through sound fonts, the recorded notes in `samples` and the synthesiser.

    Validation and test clips use only `held_out_fonts` and scores that training never sees. `draw` gives the styles
    other weights, and takes its training clips from among those that `styles` would render.
    """
    if draw is not None and (not any(draw.values()) or not all(styles.get(style) for style in draw if draw[style])):
        rendered_styles = ", ".join(style for style, weight in styles.items() if weight)
        raise AmtError(Setting("draw"), f" needs weights for some of {rendered_styles}, not {dict(draw)}")
    drawn = draw or styles
    folders = [user_path(samples)] if samples else []
    banks = [bank for folder in folders for bank in find_banks(folder)]
    training_fonts = [find_font(name, *folders) for name in fonts]
    testing_fonts = [find_font(name, *folders) for name in held_out_fonts]
    if in_both := set(training_fonts) & set(testing_fonts):
        raise AmtError(f"{in_both.pop()}: is in both data.fonts and data.held_out_fonts")
    taken = {*training_fonts, *testing_fonts}
    training_fonts += [font for font in _those_found(optional_fonts, folders) if font not in taken]
    scores = list_scores(existing_root(root, "rendered"), cache_folder(cache_dir)) if root else []
    unseen = held_out((score.name for score in scores), _HELD_OUT_SHARE)

    training = Studio(
        styles,
        clip_s,
        scores=Repertoire([score for score in scores if score.name not in unseen]),
        sources=Sources(training_fonts, banks, folder=folders[0] if folders else None),
    )
    testing = Studio(
        # Noise has no notes to find, so every score on it is zero.
        {style: weight for style, weight in drawn.items() if style != "noise"},
        clip_s,
        scores=Repertoire([score for score in scores if score.name in unseen]),
        sources=Sources(testing_fonts, synthesiser=False),
        room=True,
    )
    if clips["train"] is None:
        pieces = [endless_piece(replace(training, styles=drawn), seed)]
    else:
        pieces = clip_pieces(training, seed, "train", clips["train"], draw)
    for split in ("valid", "test"):
        pieces += clip_pieces(testing, seed, split, clips[split] or 0)
    return pieces


def _those_found(names: Sequence[str], folders: Sequence[Path]) -> Iterator[Path]:
    for name in names:
        if any(Path(folder, name + suffix).is_file() for folder in folders for suffix in (".sf2", ".sf3")):
            yield find_font(name, *folders)
