"""The head that finds a photograph's main subject in DINOv2's features."""

from typing import Literal

import torch
import torch.nn.functional as F
from pydantic import Field, PositiveInt
from torch import Tensor, nn

from ...settings import Settings
from .dino import FEATURES, LEVELS, Block

CELL = 8  # pixels of the mask for each of DINOv2's patches, along a side


class SubjectConfig(Settings):
    architecture: Literal["subject"] = "subject"
    job: Literal["cutout"] = "cutout"
    size: PositiveInt = Field(default=128, multiple_of=CELL)  # the mask's side in training
    width: PositiveInt = Field(default=128, multiple_of=16)
    layers: PositiveInt = 2


class SubjectNetwork(nn.Module):
    """A transformer weighs the patches against each other, and a decoder follows the picture's own edges."""

    def __init__(self, config: SubjectConfig) -> None:
        super().__init__()
        self.config, width = config, config.width
        self.embed, self.place = nn.Linear(FEATURES, width), nn.Linear(3, width)
        self.neighbours = nn.Conv2d(width, width, 3, padding=1, groups=width)
        self.blocks = nn.Sequential(*(Block(width, 4, 2 * width) for _ in range(config.layers)), nn.LayerNorm(width))
        self.down = nn.ModuleList([nn.Conv2d(3, 24, 4, 2, 1), nn.Conv2d(24, 48, 2, 2)])
        self.up = nn.ModuleList([nn.Conv2d(width, 4 * 48, 1), nn.Conv2d(48, 4 * 24, 1)])
        self.mix = nn.ModuleList(nn.Conv2d(n, n, 3, padding=1) for n in (48, 24))
        self.coarse_head, self.head = nn.Conv2d(width, 16, 1), nn.Conv2d(24, 4, 3, padding=1)

    def forward(self, features: Tensor, image: Tensor) -> Tensor:
        """`Dino`'s features, and the picture as (B, 3, H, W) in [0, 1] at the mask's size -> (B, 1, H, W) logits."""
        grid = image.shape[2] // CELL, image.shape[3] // CELL
        first, patches = self.embed(F.dropout(features / LEVELS, 0.1, self.training)).tensor_split([1], 1)
        down, across = torch.meshgrid(*((torch.arange(n).to(image) + 0.5) * 2 / n - 1 for n in grid), indexing="ij")
        place = self.place(torch.stack([down, down.square(), across.square()], 2).flatten(0, 1))
        patches = patches + place + self.neighbours(patches.mT.unflatten(2, grid)).flatten(2).mT
        x = self.blocks(torch.cat([first, patches], 1))[:, 1:].mT.unflatten(2, grid)
        coarse = F.interpolate(F.pixel_shuffle(self.coarse_head(x), 4), scale_factor=2, mode="bilinear")
        skips = [(4 * image - 2).contiguous(memory_format=torch.channels_last)]
        for layer in self.down:
            skips.append(layer(skips[-1]).relu())
        for up, mix in zip(self.up, self.mix, strict=True):
            x = F.pixel_shuffle(up(x), 2) + skips.pop()
            x = (x + mix(x.relu())).relu()
        return 2 * (coarse + F.pixel_shuffle(self.head(x), 2)).float()
