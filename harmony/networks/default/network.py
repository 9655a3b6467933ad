"""The default network: it looks at a small copy and predicts a change of light for the foreground."""

from typing import Literal, NamedTuple

import torch
from pydantic import Field, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from ...edit.axes import AXES
from ...settings import Settings
from ..attention import attend
from .gate import SeamGate
from .light import KNOTS, RESIDUAL, STATISTICS, Change, LightReader, Reading, extent, residual, shares
from .matcher import LightMatcher
from .mobilenet import MobileNet
from .seam import Auxiliary, SeamReader
from .trunk import WIDTHS, Trunk

_REGIONS = 4  # foreground, background, and a band on either side of the mask's edge
_SHAPES = 6
MATCHING_PARTS = ("backbone", "matcher", "gate")  # the modules that come with `DefaultConfig.matcher`
_MEAN, _DEVIATION = 0.45, 0.225  # of sRGB values
# What 1.0 from the head is worth. Changes of colour are kept smaller than changes of tone.
_TRUST, _SHIFT = 0.25, 0.5
_SHAPE_TONE, _SHAPE_COLOUR = 0.15, 0.04
_FIELD_TONE, _FIELD_COLOUR = 0.06, 0.02
# Measured with the bundled reader, on held-out photographs.
_CENTRE = (0.0, 0.2, -0.65, -0.7, -0.8, 0.35, 0.0, 0.0)
_UNITS = (0.75, 1.35, 1.75, 1.7, 1.65, 1.15, 0.55, 0.85)


class MatcherConfig(Settings):
    width: int = Field(default=96, gt=0, multiple_of=6)
    content: PositiveInt = 24  # channels kept of the backbone's features
    dropout: float = Field(default=0.25, ge=0, lt=1)  # of those channels


class DefaultConfig(Settings):
    architecture: Literal["default"] = "default"
    job: Literal["harmonize"] = "harmonize"
    size: int = Field(default=128, ge=64, multiple_of=32)
    width: int = Field(default=128, gt=0, multiple_of=4)
    heads: Literal[1, 2, 4] = 2
    layers: PositiveInt = 3
    strips: PositiveInt = 91  # across the mask's edge, for each view
    reader_width: PositiveInt = 256
    matcher: MatcherConfig | None = None  # without one, the seam network serves every region
    # In the network's own code: the mean and standard deviation among photographs, which are 0 and 1 on the sliders.
    centre: tuple[float, ...] = Field(default=_CENTRE, min_length=len(AXES), max_length=len(AXES))
    units: tuple[PositiveFloat, ...] = Field(default=_UNITS, min_length=len(AXES), max_length=len(AXES))


class _Measures(NamedTuple):
    """What is measured of a picture of S pixels a side, before anything is learned from it."""

    regions: Tensor  # (B, _REGIONS, S / 2, S / 2)
    codes: Tensor  # (B, _REGIONS, 8)
    statistics: Tensor  # (B, _REGIONS, STATISTICS)
    cover: Tensor  # (B, 1, S / 16, S / 16): the foreground's share of each patch
    colours: Tensor  # (B, 6, S / 16, S / 16): each patch's mean foreground and background
    extent: Tensor  # (B, 4): the foreground's


class Block(nn.Module):
    """A pre-norm transformer layer."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.qkv = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.out = nn.Linear(width, width)
        self.mlp = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 3 * width), nn.ReLU(), nn.Linear(3 * width, width)
        )

    def forward(self, x: Tensor, wanted: int | None = None) -> Tensor:
        """All the tokens, or only the first `wanted` of them, having attended to all."""
        q, k, v = self.qkv(x).chunk(3, -1)
        x = x[:, :wanted] + self.out(attend(q[:, :wanted], k, v, self.heads))
        return x + self.mlp(x)


class DefaultNetwork(nn.Module):
    """A light reader, a seam network and, if the config has one, a matcher with its backbone and gate.

    Pictures are (B, 3, size, size) in [0, 1]; regions are (B, 1, size, size) weights in [0, 1].

    Strips are as `SeamReader` takes them.
    """

    def __init__(self, config: DefaultConfig) -> None:
        super().__init__()
        self.config = config
        width = config.width
        self.reader = LightReader(config.reader_width)
        self.trunk = Trunk()
        self.seam = SeamReader(width)
        self.patch = nn.Linear(WIDTHS[1] + WIDTHS[2] + 7, width)
        self.region = nn.Linear(sum(WIDTHS) + STATISTICS + len(AXES) + 1, width)
        self.contrast = nn.Sequential(nn.Linear(_REGIONS * (STATISTICS + len(AXES)), width), nn.GELU())
        self.position = nn.Parameter(torch.randn(1 + _REGIONS + (config.size // 16) ** 2, width) * 0.2)
        self.blocks = nn.ModuleList([*(Block(width, config.heads) for _ in range(config.layers)), nn.LayerNorm(width)])
        self.summary = nn.Sequential(nn.Linear(3 * width, 2 * width), nn.GELU())
        self.review = nn.Sequential(nn.Linear(2 * width, 3 * width), nn.GELU(), nn.Linear(3 * width, 2 * width))
        self.head = nn.Linear(2 * width, 2 * len(AXES) + RESIDUAL + 3 * _SHAPES)
        self.field_head = nn.Linear(width, 3)
        for layer in (self.head, self.field_head):
            nn.init.zeros_(layer.weight)
            nn.init.zeros_(layer.bias)
        if config.matcher:
            self.backbone = MobileNet().requires_grad_(False)
            self.matcher = LightMatcher(config.matcher.width, config.matcher.content, config.matcher.dropout)
            self.gate = SeamGate(width)

    def read(self, image: Tensor, region: Tensor) -> Reading:
        """The light of one region on its own."""
        return Reading(*(x[:, 0] for x in self.reader(image[..., ::2, ::2], F.avg_pool2d(region, 2))))

    def forward(
        self, image: Tensor, foreground: Tensor, background: Tensor, strips: Tensor
    ) -> tuple[Change, Auxiliary]:
        """The seam network: the change that undoes an edit which was made in place."""
        seam = self.seam(strips)  # (B, N, width)
        normalised = (image - _MEAN) / _DEVIATION * (foreground + background)
        features = self.trunk(torch.cat([normalised, foreground], 1))
        with torch.autocast(image.device.type, enabled=False):  # statistics need the precision
            measures = self._measure(image, normalised, foreground, background)
        tokens = self._transform(self._embed(features, measures), seam)  # (B, 1 + _REGIONS + patches, width)
        summary = self._summarise(tokens, measures.cover)  # (B, 2 * width)
        with torch.autocast(image.device.type, enabled=False):
            change = self._decode(summary.float(), tokens[:, 1 + _REGIONS :].float(), image, measures)
        return change, self.seam.auxiliary(seam, summary)

    def _measure(self, image: Tensor, normalised: Tensor, foreground: Tensor, background: Tensor) -> _Measures:
        both = F.avg_pool2d(torch.cat([foreground, background], 1), 2)
        regions = _regions(both)
        with torch.no_grad():  # the reader is trained on its own, so that its axes keep their meaning
            codes, statistics, _ = self.reader(image[..., ::2, ::2], regions)
        colours = [
            F.avg_pool2d(normalised[..., ::2, ::2] * r, 8) / (F.avg_pool2d(r, 8) + 0.02) for r in both.split(1, 1)
        ]
        cover, span = F.avg_pool2d(both[:, :1], 8), extent(both[:, :1])[:, 0]
        return _Measures(regions, codes, statistics, cover, torch.cat(colours, 1), span)

    def _embed(self, features: list[Tensor], measures: _Measures) -> Tensor:
        """A token for the contrast between the regions, one for each region, and one for each patch of 16 pixels."""
        coarse = F.avg_pool2d(measures.regions, 4)
        area = (coarse.mean((2, 3))[..., None] + 1e-3).log() / 2 + 1
        pooled = [shares(F.avg_pool2d(coarse, 2**i)) @ f.flatten(2).mT for i, f in enumerate(features)]
        patches = [features[1], F.interpolate(features[2], scale_factor=2), measures.cover * 2, measures.colours]
        light = torch.cat([measures.statistics, measures.codes / 2], -1)
        tokens = [
            self.contrast(light.flatten(1))[:, None],
            self.region(torch.cat([*pooled, light, area], -1)),
            self.patch(torch.cat(patches, 1).flatten(2).mT),
        ]
        return torch.cat(tokens, 1)

    def _summarise(self, tokens: Tensor, cover: Tensor) -> Tensor:
        """From the contrast's token, the foreground's, and the mean of the foreground's patches."""
        patches = (shares(cover) @ tokens[:, 1 + _REGIONS :])[:, 0]
        summary = self.summary(torch.cat([tokens[:, 0], tokens[:, 1], patches], -1))
        return summary + self.review(summary)

    def _decode(self, summary: Tensor, patches: Tensor, image: Tensor, measures: _Measures) -> Change:
        """An object alone says little about its light (a black dog is not a dark dog), so its code is read in context.

        The transformer says how far to trust the reader on each axis, corrects it, and adds what a code cannot say.
        """
        trust, shift, rest, amounts = self.head(summary).split([len(AXES), len(AXES), RESIDUAL, 3 * _SHAPES], -1)
        own, target = measures.codes[:, 0], measures.codes[:, 1]
        source = target + _TRUST * trust * (own - target) + _SHIFT * shift
        knots, mix = residual(rest)
        amounts = amounts.unflatten(1, (_SHAPES, 1, 3))
        amounts = _SHAPE_TONE * amounts.mean(3, keepdim=True) + _SHAPE_COLOUR * amounts
        shapes = _shapes(image[..., ::4, ::4], F.avg_pool2d(measures.regions[:, :2], 2))
        field = self.field_head(patches).mT.unflatten(2, measures.cover.shape[2:])
        field = _FIELD_TONE * field.mean(1, keepdim=True) + _FIELD_COLOUR * field
        return Change(source, target, measures.extent, knots + (amounts * shapes).sum(1), mix, field)

    def _transform(self, tokens: Tensor, seam: Tensor) -> Tensor:
        """The picture's tokens after the transformer. The seam's have no position, and are only consulted."""
        x = torch.cat([tokens + self.position.to(tokens.dtype), seam.to(tokens.dtype)], 1)
        *first, last, norm = self.blocks
        for block in first:
            x = block(x)
        return norm(last(x, len(self.position)))


def _regions(both: Tensor) -> Tensor:
    """Foreground and background -> the four regions, discounting the mask's edge, where a painted mask is wrong."""
    cores = both * F.avg_pool2d(both, 3, 1, 1, count_include_pad=False).square().square()
    wide = F.avg_pool2d(F.avg_pool2d(both, 2), 5, 1, 2, count_include_pad=False)
    return torch.cat([cores, cores * F.interpolate(wide.flip(1), scale_factor=2)], 1)


def _shapes(pixels: Tensor, regions: Tensor) -> Tensor:
    """Changes to the curves that follow from the foreground's own histogram: (B, _SHAPES, KNOTS, 3).

    With these, "restore the contrast of this washed-out object" is one number, whatever its brightness.
    """
    weights, colours = shares(regions), pixels.flatten(2).mT
    means = weights @ colours
    own, scene = means[:, :1], means[:, 1:]
    spread = (weights[:, :1] @ (colours - own).square() + 0.03**2).sqrt()
    levels = torch.linspace(0, 1, KNOTS, device=pixels.device)[:, None]
    below = weights[:, :1] @ ((levels - colours[:, :, None]) * 30).sigmoid().flatten(2)
    standard = 0.22 * ((levels - own) / spread).clamp(-3, 3)
    shapes = [
        levels - own,  # stretch about the mean
        standard - (levels - own),  # towards a usual spread
        0.76 * (below.view(-1, KNOTS, 3) - 0.5) - standard,  # towards a flat histogram
        0.45 - own,  # towards a usual brightness
        scene - own,  # towards the scene's colour
        2 * (own - own.mean(2, keepdim=True)),  # more of its own colour
    ]
    return torch.stack(torch.broadcast_tensors(*shapes), 1)
