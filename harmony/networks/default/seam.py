"""Reading the seam: a surface that runs across a mask's edge shows exactly how the light differs on its two sides."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

LENGTH = 16  # a strip's pixels across the edge, which lies at its middle
BREADTH = 4  # and along it
_WINDOW = 6
_WIDTH = 96


class Auxiliary(NamedTuple):
    """Auxiliary outputs. They give training far more to learn from than one edit a picture does."""

    change: Tensor  # (B, N, LENGTH, 3): along each strip, guessed from that strip alone
    doubt: Tensor  # (B, N): the log of that guess's expected error
    moved: Tensor  # (B,): the log odds that the object is a cut-out, whose seam tells nothing
    right: Tensor  # (B,): the log odds that it needs no change


class SeamReader(nn.Module):
    """Turns (B, N, LENGTH, BREADTH, 3) strips in [0, 1] into (B, N, width) tokens.

    A painted mask misses the true edge, so a window slides along each strip, and the one that holds the edge counts.
    What it finds is then weighed against the whole strip.
    """

    def __init__(self, width: int, *, heads: bool = True) -> None:
        super().__init__()
        self.window = nn.Linear(_WINDOW * BREADTH * 6, _WIDTH)
        self.position = nn.Parameter(torch.zeros(LENGTH - _WINDOW + 1, _WIDTH))
        self.hidden = nn.Linear(_WIDTH, _WIDTH)
        self.choice = nn.Linear(_WIDTH, 1)
        self.token = nn.Sequential(nn.Linear(_WIDTH + 12, width), nn.ReLU(), nn.Linear(width, width))
        self.whole = nn.Sequential(
            nn.Linear(width + LENGTH * BREADTH * 6, 2 * width), nn.ReLU(), nn.Linear(2 * width, width)
        )
        if heads:
            self.strip_head = nn.Linear(width, 3 * LENGTH + 1)
            self.verdict_head = nn.Linear(2 * width, 2)

    def forward(self, strips: Tensor) -> Tensor:
        grey = strips.mean(-1, keepdim=True)
        steps = strips.diff(dim=2, prepend=strips[:, :, :1])
        rows = torch.cat([((strips - grey) * 10 + (grey - 0.45) * 3).flatten(3), steps.flatten(3) * 10], -1)
        windows = self.window(rows.unfold(2, _WINDOW, 1).mT.flatten(3).contiguous())
        windows = self.hidden((windows + self.position.to(windows.dtype)).relu()).relu()
        chosen = (self.choice(windows).softmax(2) * windows).sum(2)
        quarters = strips.unflatten(2, (4, -1)).mean((3, 4)).flatten(2)
        tokens = self.token(torch.cat([chosen, (quarters - 0.45) * 4], -1))
        return tokens + self.whole(torch.cat([tokens, rows.flatten(2).to(tokens.dtype)], -1))

    def auxiliary(self, tokens: Tensor, summary: Tensor) -> Auxiliary:
        """From the strips' own tokens, and the (B, 2 * width) summary of the whole picture."""
        change, doubt = self.strip_head(tokens).float().split([3 * LENGTH, 1], -1)
        verdicts = self.verdict_head(summary).float().unbind(-1)
        return Auxiliary(0.12 * change.unflatten(-1, (LENGTH, 3)), doubt[..., 0] - 2, *verdicts)
