"""The Transformer paper's single-branch networks: E-D U-Net, and E-D CNN, HT, HT+ and HT's ablations."""

from itertools import pairwise
from typing import Literal, Self

import torch
from pydantic import Field, NonNegativeInt, model_validator
from torch import Tensor, nn
from torch.nn import functional as F

from . import layers
from .layers import SLOPE, ConvBlock, Patches
from .paper import AttentionConfig, PaperConfig, PaperNetwork, State, unit


class UNetConfig(PaperConfig):
    architecture: Literal["unet"] = "unet"
    width: int = Field(default=512, gt=0, multiple_of=8)

    @model_validator(mode="after")
    def _halves_to_one(self) -> Self:
        if self.size.bit_count() != 1:
            raise ValueError("size must be a power of two")
        return self


class UNet(PaperNetwork):
    """E-D U-Net: pix2pix's generator, which halves the picture down to one pixel."""

    def __init__(self, config: UNetConfig) -> None:
        super().__init__()
        self.config = config
        depth = config.size.bit_length() - 1
        widths = [config.width >> max(0, 3 - level) for level in range(depth)]
        self.down = nn.ModuleList(nn.Conv2d(i, o, 4, 2, 1) for i, o in pairwise([config.channels, *widths]))
        self.up = nn.ModuleList(
            nn.ConvTranspose2d(i * (2 if level else 1), o, 4, 2, 1)
            for level, (i, o) in enumerate(pairwise([*reversed(widths), 3]))
        )
        self.initialise()

    def encode(self, image: Tensor, mask: Tensor) -> State:
        x, skips = self.joined(image, mask), []
        for level, down in enumerate(self.down[:-1]):
            x = F.leaky_relu(F.instance_norm(down(x)) if level else down(x), SLOPE)
            skips.append(x)
        x = self.down[-1](x)
        for level, up in enumerate(self.up[:-1]):
            dropped = self.training and 0 < level < len(self.up) - 4
            x = torch.cat([skips.pop(), F.dropout(F.instance_norm(up(x.relu())), 0.5, dropped)], 1)
        return {"image": self.up[-1](x.relu()).float().tanh()}


class HTConfig(AttentionConfig):
    architecture: Literal["ht"] = "ht"
    # "encoder" is HT's own and "patch" is HT+'s. The rest are the input ablation, and use `stride`.
    embedding: Literal["encoder", "patch", "fc", "conv", "mlp", "cnn"] = "encoder"
    stride: Literal[2, 4, 8] = 4
    res_blocks: NonNegativeInt = 0  # E-D CNN has 6, and no layers
    layers: NonNegativeInt = 9
    decoder_layers: NonNegativeInt = 0
    # What becomes of the final tanh: it is the picture as it is, is mapped to [0, 1], or is added to the input.
    output: Literal["tanh", "unit", "residual"] = "tanh"


class HT(PaperNetwork):
    config: HTConfig

    def __init__(self, config: HTConfig) -> None:
        super().__init__()
        self.config = config
        self.embed, self.reconstruct = _embedding(config), _reconstruction(config)
        self.transformer = layers.TransformerEncoder(config.width, config.heads, config.layers)
        if config.decoder_layers:
            self.reader = layers.TransformerDecoder(config.width, config.heads, config.decoder_layers)
        self.initialise()

    def encode(self, image: Tensor, mask: Tensor) -> State:
        embedded = self.embed(self.joined(image, mask))
        embedded = layers.to_tokens(embedded) if embedded.ndim == 4 else embedded
        tokens = self.transformer(embedded)
        if self.config.decoder_layers:
            at = layers.positions(tokens)
            tokens = self.reader(embedded, at, tokens, at)
        y = self.reconstruct(layers.to_map(tokens)).float()
        return {"image": {"tanh": y, "unit": unit(y), "residual": image + y}[self.config.output]}


def _embedding(config: HTConfig) -> nn.Module:
    channels, width, stride = config.channels, config.width, config.stride
    match config.embedding:
        case "encoder":
            return layers.encoder(channels, width, config.encoder_norm, config.res_blocks)
        case "patch":
            return nn.Sequential(Patches(stride, stride), nn.Linear(stride**2 * channels, width))
        case "fc":
            return nn.Sequential(Patches(8, stride), nn.Linear(64 * channels, width))
        case "conv":
            return nn.Conv2d(channels, width, 8, stride, (8 - stride) // 2)
        case "mlp":
            hidden = nn.Linear(64 * channels, 2 * width)
            return nn.Sequential(Patches(8, stride), hidden, nn.LeakyReLU(SLOPE), nn.Linear(2 * width, width))
        case "cnn":
            widths = [channels, *(width >> n for n in reversed(range(stride.bit_length() - 1)))]
            return nn.Sequential(*(ConvBlock(i, o, 4, 2, config.encoder_norm) for i, o in pairwise(widths)))


def _reconstruction(config: HTConfig) -> nn.Module:
    if config.embedding == "encoder":
        return layers.decoder(config.width, config.decoder_kernel)
    if config.embedding == "patch":
        return nn.Sequential(nn.ConvTranspose2d(config.width, 3, config.stride, config.stride), nn.Tanh())
    return nn.Sequential(
        nn.Upsample(scale_factor=config.stride),
        ConvBlock(config.width, config.width // 4, 3, 1, "layer"),
        ConvBlock(config.width // 4, 3, 7, 1, "none", activate=False),
        nn.Tanh(),
    )
