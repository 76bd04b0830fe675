"""Starting from a trained model's weights."""

from torch import Tensor, nn

from amt.errors import AmtError
from amt.runtime.model_file import ModelFile


def inherit(model: nn.Module, start: ModelFile) -> None:
    """Copy the file's weights in. The model may have more layers and more heads, but must hold all of the old ones."""
    old_heads = list(start.build().heads)
    new_heads = list(getattr(model, "heads", old_heads))
    if [head for head in new_heads if head in old_heads] != old_heads:
        raise AmtError(f"{start.source}: model.heads must keep its heads, in their order: {', '.join(old_heads)}")
    weights = model.state_dict()
    for name, old in start.weights.items():
        new = weights.get(name)
        if new is not None and new.shape == old.shape:
            new.copy_(old)
        elif new is not None and old_heads and _has_more_heads(new, old, len(new_heads), len(old_heads)):
            blocks = dict(zip(new_heads, new.chunk(len(new_heads)), strict=True))
            for head, block in zip(old_heads, old.chunk(len(old_heads)), strict=True):
                blocks[head].copy_(block)
        else:
            raise AmtError(f"{start.source}: its {name} does not fit this model; leave out model= to take the file's")


def _has_more_heads(new: Tensor, old: Tensor, new_count: int, old_count: int) -> bool:
    """Whether both are an output layer's, whose rows are one block for each head."""
    return new.ndim > 0 and new.shape[1:] == old.shape[1:] and len(new) * old_count == len(old) * new_count
