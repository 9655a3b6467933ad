"""The network that turns a guess at an edge into true opacity, from the pixels round it."""

from itertools import pairwise
from typing import Literal

import torch
import torch.nn.functional as F
from pydantic import Field, PositiveInt
from torch import Tensor, nn

from ...settings import Settings

STRIDE = 16  # a picture's sides are multiples of this
_CLUES = 16


class MatteConfig(Settings):
    architecture: Literal["matte"] = "matte"
    job: Literal["matte"] = "matte"
    size: PositiveInt = Field(default=64, multiple_of=STRIDE)  # a training patch's side
    width: PositiveInt = Field(default=32, multiple_of=2)


class MatteNetwork(nn.Module):
    """A U-Net that corrects the guess, and weighs it against the opacities that the colours on its two sides imply."""

    def __init__(self, config: MatteConfig) -> None:
        super().__init__()
        self.config = config
        widths = [config.width * n // 2 for n in (2, 3, 4, 6)]
        self.down = nn.ModuleList(nn.Conv2d(a, b, 2, 2) for a, b in pairwise([_CLUES, *widths]))
        self.encode = nn.ModuleList(nn.Conv2d(n, n, 3, padding=1) for n in widths)
        self.up = nn.ModuleList(nn.Conv2d(a, b, 1) for a, b in pairwise([*widths[::-1], _CLUES]))
        self.decode = nn.ModuleList(nn.Conv2d(n, n, 3, padding=1) for n in widths[-2::-1])
        self.pixel, self.head = nn.Conv2d(_CLUES, _CLUES, 1), nn.Conv2d(_CLUES, 3, 1)
        for weight in self.head.parameters():
            nn.init.zeros_(weight)

    def forward(self, image: Tensor, guess: Tensor, rough: Tensor) -> Tensor:
        """(B, 3, H, W) and (B, 1, H, W) in [0, 1] -> (B, 1, H, W) opacity, which is still to be clipped.

        `rough` is (B,): 1 where the guess is a selection, 0 where it is a matte that was found at a smaller size.
        """
        with torch.autocast(image.device.type, enabled=False):
            clues, near, far = _clues(image, guess, rough)
        x, skips = clues, []
        for down, encode in zip(self.down, self.encode, strict=True):
            x = down(x).relu()
            skips.append(x := x + encode(x).relu())
        for up, decode, skip in zip(self.up, self.decode, skips[-2::-1], strict=False):
            x = _doubled(up(x)) + skip
            x = x + decode(x.relu()).relu()
        shift, to_near, to_far = self.head((_doubled(self.up[-1](x)) + self.pixel(clues)).relu()).float().split(1, 1)
        return guess + shift + to_near * (near - guess) + to_far * (far - guess)


def _doubled(x: Tensor) -> Tensor:
    return F.interpolate(x, scale_factor=2, mode="bilinear")


def _clues(image: Tensor, guess: Tensor, rough: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """What the network reads, and each pixel's place between the two sides' colours: near the edge, and clear of it."""
    colours, close = F.avg_pool2d(image, 4), F.avg_pool2d(guess, 4)
    clear = F.avg_pool2d(close, 5, 1, 2, count_include_pad=False)
    clues, opacities = [4 * image - 2, 2 * guess - 1, rough.view(-1, 1, 1, 1).expand_as(guess)], []
    for inside, power in ((close, 6), (clear, 10)):
        front, back = (_spread(colours, side.clamp(0.05) ** power, image.shape[2:]) for side in (inside, 1 - inside))
        offset, span = image - back, front - back
        along, contrast, distance = ((x * y).sum(1, True) for x, y in ((offset, span), (span, span), (offset, offset)))
        opacities.append(((along + 1e-3 * guess) / (contrast + 1e-3)).clamp(-0.25, 1.25))
        lengths = torch.cat([contrast, distance, (distance - 2 * along + contrast).clamp(0)], 1)
        clues += [2 * opacities[-1] - 1, (lengths + 1e-4).log() / 3 + 1]
    clues.append((4 * offset).clamp(-1, 1))
    return torch.cat(clues, 1).contiguous(memory_format=torch.channels_last), opacities[0], opacities[1]


def _spread(colours: Tensor, weights: Tensor, size: torch.Size) -> Tensor:
    """The weighted mean of the colours round each place, from farther off where the weights near it are small."""
    levels = [torch.cat([colours * weights, weights], 1)]
    for _ in range(2):
        levels.append(F.avg_pool2d(levels[-1], 2))
    total = F.avg_pool2d(levels.pop(), 3, 1, 1)
    for level in reversed(levels):
        total = F.avg_pool2d(level, 3, 1, 1) + 0.15 * _doubled(total)
    return F.interpolate(total[:, :3] / total[:, 3:], size, mode="bilinear")
