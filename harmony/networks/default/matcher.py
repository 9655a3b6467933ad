"""The light matcher: it reads two regions apart, and predicts the change that gives one the light of the other."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ...edit.axes import LUMA
from .light import interpolated
from .mobilenet import WIDTHS

SIZE, CELLS, PATCHES = 128, 16, 8  # a view's side, in pixels, in cells of one colour, and in the trunk's patches
LEVELS = (0.002, 0.01, 0.03, 0.07, 0.13, 0.22, 0.35, 0.5, 0.65, 0.78, 0.87, 0.93, 0.97, 0.99, 0.997, 0.9995)
PLACE = 6  # cells a side in the map of where a region lies
SEGMENTS = 8  # of a tone curve
_HEADS, _KEY = 6, 24
_FEATURE_SPREAD = 16.0  # the standard deviation of the trunk's features


class Region(NamedTuple):
    """A batch of regions, as `regions.RegionView` describes them, after the trunk."""

    fine: Tensor  # (B, PATCHES², WIDTHS[0])
    coarse: Tensor  # (B, PATCHES² / 4, WIDTHS[1])
    colours: Tensor  # (B, CELLS² + 2 PATCHES² + len(LEVELS), 3) in [0, 1]
    weights: Tensor  # (B, CELLS, CELLS)
    place: Tensor  # (B, PLACE²)


class Encoding(NamedTuple):
    summary: Tensor  # (B, 2 * width)
    keys: Tensor  # (B, PATCHES², _KEY): alike for patches of the same stuff
    colours: Tensor  # (B, PATCHES², 3): each patch's, from `_opponent`
    trust: Tensor  # (B, PATCHES²): the log of a patch's share in a comparison
    statistics: Tensor  # (B, 3 * (len(LEVELS) + _HEADS)): the quantiles and the pooled votes


class Correction(NamedTuple):
    """A rising curve for each channel, then a change of saturation, then a gain for each channel."""

    curves: Tensor  # (B, SEGMENTS + 1, 3), at even steps from 0 to 1
    saturation: Tensor  # (B, 1, 1): a factor
    gains: Tensor  # (B, 1, 3): logs

    def matrix(self) -> Tensor:
        """(B, 3, 3): the change of saturation."""
        grey = self.curves.new_tensor(LUMA)
        return grey + self.saturation * (torch.eye(3, device=grey.device) - grey)

    def __call__(self, rgb: Tensor) -> Tensor:
        """Change (B, N, 3) colours in [0, 1]. The result is not clipped."""
        return interpolated(self.curves, rgb) @ self.matrix().mT * self.gains.exp()


def _opponent(rgb: Tensor) -> Tensor:
    """(..., 3) in [0, 1] -> log brightness, warmth and tint, roughly standardised. A gain shifts them."""
    axes = rgb.new_tensor([[0.5, 3.0, 3.0], [0.7, 0.0, -6.0], [0.3, -3.0, 3.0]])
    return ((rgb + 0.03).log() + 0.75) @ axes


def _layout(place: Tensor) -> Tensor:
    """A region's area, and whether it runs right across the picture, along its top and along its bottom: (B, 4).

    These tell a sky or the land from an object, and do not change as an object is moved about.
    """
    cells = place.view(-1, PLACE, PLACE)
    across = torch.minimum(cells[..., 0], cells[..., -1])
    return 3 * torch.stack([place.mean(1), across.mean(1), across[:, 0], across[:, -1]], 1) - 1


def _mlp(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.GELU(), nn.Linear(hidden, outputs))


class RegionEncoder(nn.Module):
    """Each patch votes on the light, with a confidence that depends on what it shows, as in FC4 (Hu et al., 2017)."""

    def __init__(self, width: int, content: int, dropout: float) -> None:
        super().__init__()
        self.fine, self.coarse = (nn.Linear(channels, content) for channels in WIDTHS)
        self.dropout = dropout
        self.patch = _mlp(content + 35, width, width)
        self.position = nn.Parameter(torch.zeros(PATCHES**2, width))
        self.overall = _mlp(6 * len(LEVELS) + 3 + 4 + 2, 2 * width, width)
        self.mix = nn.Sequential(nn.LayerNorm(width), _mlp(width, 2 * width, width))
        self.vote_head = nn.Linear(width, 4 * _HEADS + _KEY + 1)
        self.pool = nn.Linear(2 * width + 3 * _HEADS, 2 * width)

    def forward(self, region: Region, role: Tensor) -> Encoding:
        """`role`, (B, 2), is whether the region is the one to change, and whether this is a transfer."""
        with torch.autocast(role.device.type, enabled=False):
            colours, mean, shares, patches, quantiles = self._colours(region)
            overall = torch.cat([quantiles, mean[:, 0], _layout(region.place), 2 * role - 1], 1)
        overall = self.overall(overall)
        tokens = self.patch(torch.cat([self._content(region), patches.to(overall.dtype)], 2))
        tokens = tokens + self.position.to(tokens.dtype) + overall[:, None]
        tokens = tokens + self.mix(tokens)
        confidence, albedo, keys, trust = self.vote_head(tokens).float().split([_HEADS, 3 * _HEADS, _KEY, 1], 2)
        with torch.autocast(role.device.type, enabled=False):
            attention = (confidence + shares.log()).softmax(1)
            votes = (attention[..., None] * (colours[:, :, None] - albedo.unflatten(2, (-1, 3)))).sum(1).flatten(1)
        pooled = (
            attention.mT.to(tokens.dtype)[:, :, None] @ tokens.unflatten(2, (_HEADS, -1)).transpose(1, 2)
        ).flatten(1)
        summary = self.pool(torch.cat([pooled, overall, votes.to(tokens.dtype)], 1))
        statistics = torch.cat([quantiles[:, : 3 * len(LEVELS)], votes], 1)
        return Encoding(summary, keys, colours, (trust + shares.log())[..., 0], statistics)

    def _content(self, region: Region) -> Tensor:
        """What each patch shows: (B, PATCHES², content). Few channels and dropout stop it learning by heart."""
        half = PATCHES // 2
        fine = self.fine(region.fine).view(-1, half, 2, half, 2, self.fine.out_features)
        content = (fine + self.coarse(region.coarse).view(-1, half, 1, half, 1, fine.shape[-1])) / _FEATURE_SPREAD
        return F.dropout1d(content.flatten(1, 4).mT, self.dropout, self.training).mT

    @staticmethod
    def _colours(region: Region) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor]:
        """Each patch's colour, the region's mean, the patches' shares, their other measures, and the quantiles."""
        cells, extremes, quantiles = _opponent(region.colours).split([CELLS**2, 2 * PATCHES**2, len(LEVELS)], 1)
        cells, weights = (
            x.reshape(len(x), PATCHES, 2, PATCHES, 2, -1).transpose(2, 3).reshape(len(x), PATCHES**2, 4, -1)
            for x in (cells, region.weights)
        )
        cover = weights.mean(2)
        colours, shares = (cells * weights).mean(2) / cover, cover / cover.sum(1, keepdim=True)
        mean = shares.mT @ colours
        highlights, shadows = extremes.chunk(2, 1)
        bright, dark = region.colours[:, CELLS**2 : -len(LEVELS)].chunk(2, 1)
        hole = F.avg_pool2d(1 - cover.view(-1, 1, PATCHES, PATCHES), 3, 1, 1).flatten(1)[..., None]
        measures = [
            colours,
            colours - mean,
            highlights - quantiles[:, -3:-2],
            highlights - colours,
            shadows - colours,
            4 * bright - 2,
            4 * dark - 1,
            ((cells - colours[:, :, None]) * weights).flatten(2),
            2 * cover - 1,
            2 * hole / (hole.amax(1, keepdim=True) + 0.03),  # nearness to the other region
        ]
        linear = region.colours[:, -len(LEVELS) :]
        linear = torch.cat([4 * linear[..., 1:2] - 2, 10 * (linear[..., ::2] - linear[..., 1:2])], 2)
        return colours, mean, shares, torch.cat(measures, 2), torch.cat([quantiles, linear], 1).flatten(1)


class LightMatcher(nn.Module):
    def __init__(self, width: int, content: int, dropout: float) -> None:
        super().__init__()
        self.encoder = RegionEncoder(width, content, dropout)
        self.join = nn.Linear(4 * width + 3 * (len(LEVELS) + _HEADS) + 8, 3 * width)
        self.blocks = nn.ModuleList(nn.Sequential(nn.LayerNorm(3 * width), _mlp(*[3 * width] * 3)) for _ in range(2))
        self.head = nn.Linear(3 * width, 20)
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.head.bias)

    def forward(self, regions: Region, transfer: Tensor) -> Correction:
        """`regions` holds B regions to change and then the B whose light they take.

        `transfer`, (B,), is 1 where the two are separate pictures, and 0 where one was pasted into the other.
        """
        role = torch.stack([torch.cat([torch.ones_like(transfer), torch.zeros_like(transfer)]), transfer.repeat(2)], 1)
        own, other = (Encoding(*x) for x in zip(*(x.chunk(2) for x in self.encoder(regions, role)), strict=True))
        with torch.autocast(transfer.device.type, enabled=False):
            evidence = torch.cat([other.statistics - own.statistics, *_same_stuff(own, other)], 1)
        x = self.join(torch.cat([own.summary, other.summary, evidence.to(own.summary.dtype)], 1))
        for block in self.blocks:
            x = x + block(x)
        with torch.autocast(transfer.device.type, enabled=False):
            return _correction(self.head(x.float()))


def _same_stuff(own: Encoding, other: Encoding) -> list[Tensor]:
    """How the colours differ between patches that show the same, how much that varies, and how alike they are."""
    likeness = 8 * F.normalize(own.keys, dim=2) @ F.normalize(other.keys, dim=2).mT
    pairs = (likeness + own.trust[:, :, None] + other.trust[:, None]).flatten(1).softmax(1).view_as(likeness)
    rows, columns, across = pairs.sum(2)[:, None], pairs.sum(1)[:, None], pairs @ other.colours
    gap = (columns @ other.colours - rows @ own.colours)[:, 0]
    squares = (columns @ other.colours.square() + rows @ own.colours.square())[:, 0] - 2 * (across * own.colours).sum(1)
    spread = ((squares - gap.square()).clamp_min(0) + 0.01).log() / 2
    return [
        2 * gap,
        spread,
        (pairs * likeness).sum((1, 2))[:, None] / 4,
        (pairs.square().sum((1, 2))[:, None].log() + 6) / 2,
    ]


def _correction(values: Tensor) -> Correction:
    """A head's (B, 20) outputs. Curves are sums of bounded slopes, so they never fold and cannot band a sky."""
    # Rows: all channels alike, warmth, and tint, which real light has little of.
    axes = values.new_tensor([[1.0, 1.0, 1.0], [0.3, 0.0, -0.3], [0.08, -0.08, 0.08]])
    channels = values[:, :18].unflatten(1, (6, 3)) @ axes
    gains, lift, bends = channels.split([1, 1, 4], 1)
    steps = (torch.arange(SEGMENTS, device=values.device) + 0.5) / SEGMENTS
    waves = torch.cos(torch.pi * steps[:, None].sqrt() * torch.arange(1, 5, device=values.device))
    slopes = (1.2 * (0.12 * waves @ bends).tanh()).exp()
    rise = F.pad(slopes.cumsum(1) / slopes.sum(1, keepdim=True), (0, 0, 1, 0))
    lift = 0.5 * (0.05 * lift).tanh()
    return Correction(lift + (1 - lift) * rise, (0.1 * values[:, 18, None, None]).exp(), 0.25 * gains)
