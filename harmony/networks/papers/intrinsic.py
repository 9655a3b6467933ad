"""The Intrinsic paper's network: base, with lighting, with guiding, and full."""

from itertools import pairwise
from typing import Literal

import torch
from pydantic import NonNegativeInt, PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from . import layers
from .layers import SLOPE, ConvBlock
from .paper import Output, PaperConfig, PaperNetwork, State, unit

CODE = 8


class IntrinsicConfig(PaperConfig):
    architecture: Literal["intrinsic"] = "intrinsic"
    lighting: bool = True
    res_blocks: PositiveInt = 4
    guiding_blocks: NonNegativeInt = 2  # 0 turns guiding off
    guide_res_blocks: NonNegativeInt = 6  # the supplement and the 2022 follow-up have none


class LightEncoder(nn.Module):
    """X and its mask -> the foreground's code and the background's, each (B, 8)."""

    def __init__(self, channels: int, width: int) -> None:
        super().__init__()
        self.encoder = layers.encoder(channels, width, "none")
        self.head = nn.Linear(width, CODE)

    def forward(self, x: Tensor, mask: Tensor) -> list[Tensor]:
        features, mask = self.encoder(x), mask[..., ::4, ::4]
        return [self.head((features * m).sum((2, 3)) / (m.sum((2, 3)) + 1e-8)) for m in (mask, 1 - mask)]


class LightingLayer(nn.Module):
    """Inside the mask, trades the foreground's intensities and colour shares for the background's."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.light = nn.Linear(CODE, 4 * width)
        self.conv = layers.Conv(width, 3 * width, 3)
        self.norm = nn.GroupNorm(3, 3 * width)

    def forward(self, x: Tensor, mask: Tensor, own: Tensor, target: Tensor) -> Tensor:
        own, target = (F.leaky_relu(self.light(c), SLOPE).float().view(len(x), 4, -1, 1, 1) for c in (own, target))
        ratios = (target[:, 1:].softmax(1) / (own[:, 1:].softmax(1) + 1e-8)).to(x.dtype)
        colours = F.leaky_relu(self.norm(self.conv(x)), SLOPE) * ratios.flatten(1, 2)
        lit = sum(colours.chunk(3, 1), (target[:, 0] - own[:, 0]).to(x.dtype))
        return torch.lerp(x, lit.to(x.dtype), mask.to(x.dtype))


class LightingBlock(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.conv_1, self.conv_2 = layers.Conv(width, width, 3), layers.Conv(width, width, 3)
        self.lt_1, self.lt_2 = LightingLayer(width), LightingLayer(width)
        self.norm = layers.LayerNorm2d(width)  # one norm serves both halves

    def forward(self, x: Tensor, *light: Tensor) -> Tensor:
        y = F.leaky_relu(self.norm(self.lt_1(self.conv_1(x), *light)), SLOPE)
        return x + self.norm(self.lt_2(self.conv_2(y), *light))


def patch_relations(guide: Tensor, mask: Tensor) -> Tensor:
    """S, (B, N, N): a softmax over the covariances of each foreground patch with each background patch."""
    mask = mask[..., ::8, ::8]
    centred = guide - guide.mean(1, keepdim=True)
    covariance = layers.to_tokens(centred * mask) @ (centred * (1 - mask)).flatten(2) / (guide.shape[1] - 1)
    return (10 * covariance).softmax(-1)


class GuidingBlock(nn.Module):
    """Rebuilds each 4x4 window from the windows that it is related to."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.conv = layers.Conv(2 * width, width, 3)

    def forward(self, x: Tensor, relations: Tensor) -> Tensor:
        windows = F.unfold(x, 4, padding=1, stride=2) @ relations.mT
        rebuilt = F.fold(windows, x.shape[2:], 4, padding=1, stride=2) / 4
        return x + self.conv(torch.cat([x, rebuilt], 1)).relu()


class Intrinsic(PaperNetwork):
    config: IntrinsicConfig
    relight_mask = 1.0  # the lighting layers act inside the mask only

    def __init__(self, config: IntrinsicConfig) -> None:
        super().__init__()
        self.config, self.has_light = config, config.lighting
        channels, width, blocks = config.channels, config.width, config.res_blocks
        self.reflectance_encoder = layers.encoder(channels, width, config.encoder_norm, blocks)
        self.illumination_encoder = layers.encoder(
            channels, width, config.encoder_norm, 0 if config.lighting else blocks
        )
        self.reflectance_decoder = layers.decoder(width, config.decoder_kernel)
        self.illumination_decoder = layers.decoder(width, config.decoder_kernel)
        self.lighting = nn.ModuleList(LightingBlock(width) for _ in range(blocks * config.lighting))
        self.reflectance_guiding = nn.ModuleList(GuidingBlock(width) for _ in range(config.guiding_blocks))
        self.illumination_guiding = nn.ModuleList(GuidingBlock(width) for _ in range(config.guiding_blocks))
        if config.lighting:
            self.light = LightEncoder(channels, width)
        if config.guiding_blocks:
            self.guide = nn.Sequential(
                ConvBlock(channels, width // 8, 7, 1, "layer"),
                *(ConvBlock(i, o, 4, 2, "layer") for i, o in pairwise(width >> n for n in (3, 2, 1, 0))),
                layers.res_blocks(width, config.guide_res_blocks),
                ConvBlock(width, width, 3, 1, "none", activate=False),
                nn.Tanh(),
            )
        self.initialise()

    def read_light(self, image: Tensor, mask: Tensor) -> Tensor:
        return self.light(self.joined(image, mask), mask)[1]

    def encode(self, image: Tensor, mask: Tensor) -> State:
        x = self.joined(image, mask)
        state = {"mask": mask[..., ::4, ::4], "features": self.illumination_encoder(x)}
        if self.config.lighting:
            state["own"], state["light"] = self.light(x, mask)
        if self.config.guiding_blocks:
            state["guide"] = self.guide(x)
            state["relations"] = patch_relations(state["guide"], mask)
        features = self.reflectance_encoder(x)
        for block in self.reflectance_guiding:
            features = block(features, state["relations"])
        return state | {"reflectance": unit(self.reflectance_decoder(features))}

    def decode(self, state: State) -> Output:
        x = state["features"]
        for block in self.lighting:
            x = block(x, state["mask"], state["own"], state["light"])
        for block in self.illumination_guiding:
            x = block(x, state["relations"].detach())
        illumination = unit(self.illumination_decoder(x))
        return Output(state["reflectance"] * illumination, state["reflectance"], illumination, state.get("guide"))
