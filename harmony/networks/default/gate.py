"""Telling a region that was edited where it stands, whose seam shows the edit, from a cut-out, whose seam misleads."""

import torch
from torch import Tensor, nn

from .matcher import PLACE
from .seam import SeamReader


class SeamGate(nn.Module):
    """(B, N, LENGTH, BREADTH, 3) strips and the region's (B, PLACE²) place -> (B,) log odds of an edit in place.

    Untrained, it says no to everything.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.reader = SeamReader(width, heads=False)
        self.norm = nn.LayerNorm(width)
        self.context = nn.Linear(width + PLACE**2, width)
        self.mlp = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU())
        self.summary = nn.Sequential(nn.Linear(2 * width, width), nn.GELU())
        self.head = nn.Linear(width, 1)
        nn.init.zeros_(self.head.weight)
        nn.init.constant_(self.head.bias, -1)

    def forward(self, strips: Tensor, place: Tensor) -> Tensor:
        tokens = self.norm(self.reader(strips))
        context = self.context(torch.cat([tokens.mean(1), 2 * place - 1], 1))
        tokens = self.mlp(tokens + context[:, None])  # one edit explains every strip, so each is read beside the rest
        return self.head(self.summary(torch.cat([tokens.mean(1), context], 1))).float()[:, 0]
