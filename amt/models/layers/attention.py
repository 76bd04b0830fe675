"""Attention that takes a bias, and that exports at any length whatever comes before it."""

from torch import Tensor, nn
from torch.nn import functional as F


class Attention(nn.Module):
    """A transformer's block, over `[batch, items, width]`, with any bias `[batch, heads, items, items]`."""

    def __init__(self, width: int, heads: int, hidden: int, dropout: float) -> None:
        super().__init__()
        self.heads = heads
        self.projection = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.merge = nn.Linear(width, width)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width),
            nn.Linear(width, hidden),
            nn.ReLU(),
            nn.Dropout(dropout),
            nn.Linear(hidden, width),
        )

    def forward(self, x: Tensor, bias: Tensor | None = None) -> Tensor:
        by_head = self.projection(x).reshape(x.shape[0], x.shape[1], 3 * self.heads, -1).transpose(1, 2)
        query, key, value = by_head.chunk(3, dim=1)
        attended = F.scaled_dot_product_attention(query, key, value, None if bias is None else bias.to(query.dtype))
        x = x + self.merge(attended.transpose(1, 2).reshape(x.shape))
        return x + self.feed_forward(x)
