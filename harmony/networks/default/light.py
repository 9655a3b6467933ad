"""The light code: eight numbers read from a region, and the change that leads from one code to another."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ...edit import axes
from ...edit.axes import AXES, GAINS, LUMA, log_gains

KNOTS = 9
RESIDUAL = 3 * KNOTS + 9

_LEVELS = (0.005, 0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.95, 0.98, 0.995)
# How near two colours must be, in log exposure, warmth and tint, to count as one surface.
_TOLERANCES = ((0.07, 0.025, 0.015), (0.2, 0.03, 0.015), (0.2, 0.08, 0.04), (0.5, 0.05, 0.03))
STATISTICS = 7 * len(_LEVELS)


def grid(size: int, device: torch.device | None = None) -> Tensor:
    """The (x, y) centres of a square grid's cells in row-major order: (size * size, 2) in [-1, 1]."""
    steps = (torch.arange(size, device=device) + 0.5) * 2 / size - 1
    return torch.stack(torch.meshgrid(steps, steps, indexing="xy"), -1).flatten(0, 1)


def shares(regions: Tensor) -> Tensor:
    """(B, R, H, W) weights -> (B, R, H * W), each region summing to 1. An empty region becomes the whole picture."""
    weights = regions.flatten(2) + 1e-9
    return weights / weights.sum(-1, keepdim=True)


def extent(regions: Tensor) -> Tensor:
    """(B, R, H, H) weights -> (B, R, 4): each region's centre and half size, in grid coordinates."""
    weights, xy = shares(regions), grid(regions.shape[-1], regions.device)
    centre = weights @ xy
    variance = (weights @ xy.square() - centre.square()).clamp_min(0)
    return torch.cat([centre, (3 * variance + 1e-3).sqrt()], -1)


def quantiles(pixels: Tensor, weights: Tensor) -> Tensor:
    """Quantiles of red, green, blue, luma, two opponent colours and chroma.

    Takes (B, 3, H, W) in [0, 1] and the regions' `shares`; gives (B, R, STATISTICS), roughly standardised.
    """
    rgb = pixels.flatten(2)
    r, g, b = rgb.unbind(1)
    luma = LUMA[0] * r + LUMA[1] * g + LUMA[2] * b
    chroma = torch.maximum(torch.maximum(r, g), b) - torch.minimum(torch.minimum(r, g), b)
    channels = torch.stack([r, g, b, luma, r - g + 0.5, b - g + 0.5, chroma], 1)
    bins = (channels * 255).round().clamp(0, 255).long()
    shape = (*weights.shape[:2], *bins.shape[1:])
    histogram = weights.new_zeros(*shape[:3], 256)
    histogram.scatter_add_(3, bins[:, None].expand(shape), weights[:, :, None].expand(shape))
    levels = weights.new_tensor(_LEVELS).expand(*shape[:3], -1).contiguous()
    r, g, b, luma, red, blue, chroma = (torch.searchsorted(histogram.cumsum(3), levels) / 255).unbind(2)
    # Red and blue as differences from green: colour casts are small beside brightness.
    parts = [(r - g) * 12, (b - g) * 12, (luma - 0.45) * 4, (g + 0.04).log() * 1.5 + 1.2]
    return torch.cat([*parts, (red - 0.5) * 10, (blue - 0.5) * 10, (chroma - 0.15) * 6], -1)


class Reading(NamedTuple):
    """Of each region: its light code, its `quantiles`, and a sample of its colours as (N, 4): log RGB and a weight."""

    code: Tensor
    statistics: Tensor
    swatches: Tensor


class LightReader(nn.Module):
    """Reads a light code from each region of a picture, using its colour statistics and fine texture."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.texture = nn.Sequential(nn.Conv2d(3, 32, 2, 4), nn.ReLU(), nn.Conv2d(32, 32, 1), nn.ReLU())
        inputs = STATISTICS + 2 * 32 + 2 * 8
        self.direct = nn.Linear(inputs, len(AXES))
        self.hidden = nn.Sequential(nn.Linear(inputs, width), nn.GELU(), nn.Linear(width, width), nn.GELU())
        self.head = nn.Linear(width, len(AXES))
        self.compare = nn.Sequential(
            nn.Linear(2 * STATISTICS + len(AXES) + 4 * len(_TOLERANCES), width),
            nn.GELU(),
            nn.Linear(width, width),
            nn.GELU(),
        )
        self.compare_head = nn.Linear(width, 2 * len(AXES) + RESIDUAL)
        for layer in (self.direct, self.head, self.compare_head):
            nn.init.zeros_(layer.weight)

    def forward(self, pixels: Tensor, regions: Tensor) -> Reading:
        """(B, 3, H, H) in [0, 1] and (B, R, H, H) weights -> a reading whose tensors start with (B, R)."""
        statistics = quantiles(pixels, shares(regions))
        colours = (F.avg_pool2d(pixels, 2, 5) + 0.03).log().flatten(2).mT[:, None].expand(-1, regions.shape[1], -1, -1)
        swatches = torch.cat([colours, shares(F.avg_pool2d(regions, 2, 5))[..., None]], -1)
        regions = F.avg_pool2d(regions, 2, 4).square().square()  # favours the cells that lie wholly inside
        weights = shares(regions)
        texture = self.texture(((pixels - 0.45) * 4).contiguous(memory_format=torch.channels_last)).flatten(2).mT
        moments = [weights @ texture, (weights @ texture.square().square() + 1e-4) ** 0.25]
        # How brightness and a few textures lean across and down the region.
        centre, half = extent(regions)[:, :, None].chunk(2, -1)
        leaning = weights[..., None] * (grid(regions.shape[-1], pixels.device) - centre) / half
        brightness = F.avg_pool2d(pixels.mean(1, keepdim=True), 2, 4).flatten(2).mT
        cues = torch.cat([brightness * 8, (brightness + 0.04).log() * 3, texture[..., :6] * 3], -1)
        features = torch.cat([statistics, *moments, (leaning.mT @ cues[:, None]).flatten(2)], -1)
        return Reading(self.direct(features) + self.head(self.hidden(features)), statistics, swatches)

    def transfer(self, own: Reading, other: Reading, span: Tensor) -> "Change":
        """The change from one region's light to another's, whose code is the target.

        The first is read again beside the second: two views of one place say more about each other's light than two
        strangers do. Beside itself, a picture is not changed at all.
        """
        gap = own.code - other.code
        pull, overlap = _common_colours(own.swatches, other.swatches, log_gains(gap.detach()))
        signed = torch.cat([gap / 2, own.statistics - other.statistics, pull], -1)
        shared = torch.cat([(own.statistics + other.statistics) / 2, overlap], -1)
        inputs = torch.stack([torch.cat([sign * signed, shared], -1) for sign in (1, -1, 0)])
        there, back, still = self.compare_head(self.compare(inputs))
        count = len(AXES)
        trust, shift = (there + back)[:, :count], (there - back)[:, count : 2 * count]
        source = own.code + 0.25 * trust * gap + 0.5 * shift
        # Between pictures with hardly a colour in common, a difference of tint is more often leaves than light.
        foreign = (-4 * (overlap[:, -1:] + 0.7)).sigmoid() * gap.new_tensor([axis == "tint" for axis in AXES])
        source = torch.lerp(source, other.code, 0.6 * foreign)
        return Change(source, other.code, span, *residual((there - still)[:, 2 * count :]))


def residual(values: Tensor) -> tuple[Tensor, Tensor]:
    """A head's (B, RESIDUAL) outputs as the `knots` and `mix` of a change."""
    knots, mix = values[:, :-9].unflatten(1, (KNOTS, 3)), values[:, -9:].unflatten(1, (3, 3))
    # The rows of the mix sum to zero: greys are left to the curves.
    return 0.03 * knots.mean(2, keepdim=True) + 0.015 * knots, 0.08 * (mix - mix.mean(2, keepdim=True))


def _common_colours(own: Tensor, other: Tensor, gains: Tensor) -> tuple[Tensor, Tensor]:
    """At each tolerance: by how much the colours that nearly match after the gains still differ, and how many do."""
    opponent = own.new_tensor(GAINS).inverse()
    first, second = (own[..., :3] - gains) @ opponent, other[..., :3] @ opponent
    weights = [x[..., 3] * x[..., :3].mean(-1).exp() for x in (own, other)]  # dark colours are mostly noise
    pairs = weights[0][:, :, None] * weights[1][:, None] / (weights[0].sum(1) * weights[1].sum(1))[:, None, None]
    pulls, overlaps = [], []
    for tolerance in _TOLERANCES:
        a, b = (x / own.new_tensor(tolerance) for x in (first, second))
        distances = a.square().sum(2)[:, :, None] + b.square().sum(2)[:, None] - 2 * a @ b.mT
        near = pairs * (-0.5 * distances.clamp(max=40)).exp()
        total = near.sum((1, 2))[:, None] + 1e-4
        pulls.append(3 * (near.sum(2)[:, None] @ a - near.sum(1)[:, None] @ b)[:, 0] / total)
        overlaps.append(total.log() / 2 + 1.5)
    return torch.cat(pulls, -1), torch.cat(overlaps, -1)


def interpolated(knots: Tensor, rgb: Tensor) -> Tensor:
    """Each channel's curve, given as (B, K, 3) values at even steps from 0 to 1, at (B, N, 3) colours."""
    position = rgb * (knots.shape[1] - 1)
    left = position.long().clamp(max=knots.shape[1] - 2)
    return torch.lerp(knots.gather(1, left), knots.gather(1, left + 1), position - left)


def _sampled(field: Tensor, xy: Tensor) -> Tensor:
    """A square field at grid coordinates. Clamping continues its border, which MPS cannot do by padding."""
    last = 1 - 1 / field.shape[-1]
    return F.grid_sample(field, xy.clamp(-last, last), align_corners=False)


@dataclass(frozen=True)
class Change:
    """From the `source` light to the `target` light, as a curve per channel, a colour matrix and a gain map.

    Equal codes change nothing. The last three fields hold what eight numbers cannot say.
    """

    source: Tensor  # (B, 8)
    target: Tensor  # (B, 8)
    extent: Tensor  # (B, 4): the region that `across` and `down` span
    knots: Tensor | None = None  # (B, KNOTS, 3), added to the curves
    mix: Tensor | None = None  # (B, 3, 3), added to the matrix
    field: Tensor | None = None  # (B, 3, h, w), log gains over the whole picture

    def cpu(self) -> "Change":
        return self._each(Tensor.cpu)

    def _each(self, change: Callable[[Tensor], Tensor]) -> "Change":
        return replace(self, **{name: change(x) for name, x in vars(self).items() if x is not None})

    def curves(self, rgb: Tensor) -> Tensor:
        """Take the source's exposure and cast out of (B, N, 3) values in [0, 1], then move contrast and shadows."""
        gains = log_gains(self.source).exp()
        x = axes.toned(rgb / gains, self.target - self.source)
        return x if self.knots is None else x + interpolated(self.knots, rgb) / gains

    def matrix(self) -> Tensor:
        """(B, 3, 3): move the saturation, then put the target's exposure and cast in."""
        matrix = axes.saturation_matrix(self.target - self.source)
        if self.mix is not None:
            matrix = matrix + matrix @ self.mix
        return log_gains(self.target).exp().mT * matrix

    def gain(self, xy: Tensor) -> Tensor:
        """The gain, (B, N, 3), at (B, N, 2) grid coordinates."""
        log = axes.log_ramp(xy, self.extent, self.target - self.source).expand(-1, -1, 3)
        if self.field is not None:
            log = log + _sampled(self.field, xy[:, None])[:, :, 0].mT
        return log.exp()

    def __call__(self, rgb: Tensor, xy: Tensor) -> Tensor:
        """Change (B, N, 3) colours that lie at (B, N, 2) grid coordinates. The result is not clipped."""
        return self.curves(rgb) @ self.matrix().mT * self.gain(xy)

    def picture(self, image: Tensor) -> Tensor:
        """Change all of a square (B, 3, H, H) picture."""
        xy = grid(image.shape[-1], image.device).expand(len(image), -1, -1)
        return self(image.flatten(2).mT, xy).mT.reshape(image.shape)

    def scaled(self, share: Tensor) -> "Change":
        """A share of this change, towards the same target."""
        rest = (None if x is None else share * x for x in (self.knots, self.mix, self.field))
        return Change(torch.lerp(self.target, self.source, share), self.target, self.extent, *rest)

    def mean(self) -> "Change":
        """One change from a batch of opinions about the same picture."""
        return self._each(lambda x: x.mean(0, keepdim=True))

    def placed(self, frames: Tensor, size: int) -> "Change":
        """Changes made for B views of a picture, as changes to the picture itself, with fields of `size` cells a side.

        `frames`, (B, 4), gives each view's centre and half size in the picture's grid coordinates; a mirrored view's
        half width is negative.
        """
        assert self.field is not None
        centre, half = frames.chunk(2, 1)
        signs = torch.ones_like(self.source)
        signs[:, AXES.index("across")] = half[:, 0].sign()
        xy = (grid(size, frames.device) - centre[:, None]) / half[:, None]
        field = _sampled(self.field, xy.unflatten(1, (size, size)))
        span = torch.cat([centre + half * self.extent[:, :2], half.abs() * self.extent[:, 2:]], 1)
        return Change(self.source * signs, self.target * signs, span, self.knots, self.mix, field)
