"""The Transformer paper's two-branch networks, D-HT and D-HC: reflectance times illumination."""

from typing import Literal

import torch
from pydantic import NonNegativeInt, PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from . import layers
from .intrinsic import CODE, LightEncoder
from .paper import AttentionConfig, Output, PaperConfig, PaperNetwork, State, unit

_MAX_LOG_GAIN = 4.0


class DHTConfig(AttentionConfig):
    architecture: Literal["dht"] = "dht"
    layers: NonNegativeInt = 9
    light_encoder_layers: NonNegativeInt = 9  # the 2022 follow-up has none
    light_decoder_layers: PositiveInt = 9
    illumination_layers: PositiveInt = 9
    light_tokens: PositiveInt = 27
    light_patch: Literal[2, 4, 8] = 8
    # "input" drops the reflectance decoder: the illumination is then a gain, which may exceed 1, on the input itself.
    reflectance: Literal["decoded", "input"] = "decoded"


class DHT(PaperNetwork):
    config: DHTConfig
    has_light = True

    def __init__(self, config: DHTConfig) -> None:
        super().__init__()
        self.config = config
        width, heads, patch = config.width, config.heads, config.light_patch
        self.embed = layers.encoder(config.channels, width, config.encoder_norm)
        self.transformer = layers.TransformerEncoder(width, heads, config.layers)
        if config.reflectance == "decoded":
            self.reflectance_decoder = layers.decoder(width, config.decoder_kernel)
        self.light_patches = nn.Sequential(layers.Patches(patch, patch), nn.Linear(3 * patch**2, width))
        self.light_encoder = layers.TransformerEncoder(width, heads, config.light_encoder_layers)
        self.light_decoder = layers.TransformerDecoder(width, heads, config.light_decoder_layers)
        self.light_embed = nn.Embedding(config.light_tokens, width)
        self.illumination = layers.TransformerDecoder(width, heads, config.illumination_layers)
        self.illumination_decoder = layers.decoder(width, config.decoder_kernel)
        self.initialise()

    def read_light(self, image: Tensor, mask: Tensor) -> Tensor:
        allowed = F.max_pool2d(mask, self.config.light_patch).flatten(1) == 0
        allowed = allowed | ~allowed.any(1, keepdim=True)  # with every key masked, attention would give NaN
        patches = self.light_encoder(self.light_patches(image * (1 - mask)), allowed)
        queries = self.light_embed.weight
        start = torch.zeros_like(queries).expand(len(image), -1, -1)
        return self.light_decoder(start, queries, patches, layers.positions(patches), allowed)

    def encode(self, image: Tensor, mask: Tensor) -> State:
        tokens = self.transformer(layers.to_tokens(self.embed(self.joined(image, mask))))
        decoded = self.config.reflectance == "decoded"
        reflectance = unit(self.reflectance_decoder(layers.to_map(tokens))) if decoded else image
        return {"tokens": tokens, "reflectance": reflectance, "light": self.read_light(image, mask)}

    def decode(self, state: State) -> Output:
        tokens, reflectance = state["tokens"], state["reflectance"]
        lit = self.illumination(tokens, layers.positions(tokens), state["light"], self.light_embed.weight)
        y = self.illumination_decoder(layers.to_map(lit))
        illumination = unit(y) if self.config.reflectance == "decoded" else (_MAX_LOG_GAIN * y.float()).exp()
        return Output(reflectance * illumination, reflectance, illumination)


class DHCConfig(PaperConfig):
    architecture: Literal["dhc"] = "dhc"
    res_blocks: PositiveInt = 6


class DHC(PaperNetwork):
    """D-HT's convolutional counterpart. The background's code enters the illumination through AdaIN."""

    has_light = True

    def __init__(self, config: DHCConfig) -> None:
        super().__init__()
        self.config = config
        width, convs = config.width, 2 * config.res_blocks
        self.reflectance_encoder = layers.encoder(config.channels, width, config.encoder_norm, config.res_blocks)
        self.reflectance_decoder = layers.decoder(width, config.decoder_kernel)
        self.illumination_encoder = layers.encoder(config.channels, width, config.encoder_norm)
        self.convs = nn.ModuleList(
            layers.ConvBlock(width, width, 3, 1, "instance", activate=False) for _ in range(convs)
        )
        self.illumination_decoder = layers.decoder(width, config.decoder_kernel)
        self.light = LightEncoder(config.channels, width)
        self.styles = nn.Sequential(
            nn.Linear(CODE, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, convs * 2 * width)
        )
        self.initialise()

    def read_light(self, image: Tensor, mask: Tensor) -> Tensor:
        return self.light(self.joined(image, mask), mask)[1]

    def encode(self, image: Tensor, mask: Tensor) -> State:
        x = self.joined(image, mask)
        reflectance = unit(self.reflectance_decoder(self.reflectance_encoder(x)))
        return {
            "reflectance": reflectance,
            "features": self.illumination_encoder(x),
            "light": self.read_light(image, mask),
        }

    def decode(self, state: State) -> Output:
        x = state["features"]
        scales, shifts = self.styles(state["light"]).view(len(x), 2, len(self.convs), -1, 1, 1).movedim(0, 2)
        for n in range(0, len(self.convs), 2):
            y = F.leaky_relu(self.convs[n](x) * scales[n] + shifts[n], layers.SLOPE)
            x = x + self.convs[n + 1](y) * scales[n + 1] + shifts[n + 1]
        illumination = unit(self.illumination_decoder(x))
        return Output(state["reflectance"] * illumination, state["reflectance"], illumination)
