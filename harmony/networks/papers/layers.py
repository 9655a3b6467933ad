"""The layers that the papers' networks share. Feature maps are (B, C, H, W) and tokens are (B, N, C)."""

from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..attention import attend

Norm = Literal["instance", "layer", "none"]
SLOPE = 0.2


class LayerNorm2d(nn.Module):
    """The authors' norm: over all of C, H and W, with the unbiased deviation, to which epsilon is added."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.gamma = nn.Parameter(torch.rand(channels))
        self.beta = nn.Parameter(torch.zeros(channels))

    def forward(self, x: Tensor) -> Tensor:
        # The fused kernel divides by the biased deviation, so its result is rescaled.
        x = x.permute(0, 2, 3, 1)
        normal, _, inverse = torch.native_layer_norm(x, x.shape[1:], None, None, 1e-20)
        count = x[0].numel()
        scale = self.gamma / ((count / (count - 1)) ** 0.5 + 1e-5 * inverse.float())
        return (normal * scale.to(x.dtype) + self.beta.to(x.dtype)).permute(0, 3, 1, 2)


class InstanceNorm(nn.Module):
    """As `nn.InstanceNorm2d`, which is several times slower on channels-last maps."""

    def forward(self, x: Tensor) -> Tensor:
        centred = x - x.mean((2, 3), keepdim=True)
        return centred * ((centred * centred).mean((2, 3), keepdim=True) + 1e-5).rsqrt()


class Conv(nn.Conv2d):
    """A convolution with reflection padding."""

    def __init__(self, inputs: int, outputs: int, kernel: int, stride: int = 1) -> None:
        super().__init__(inputs, outputs, kernel, stride)

    def forward(self, x: Tensor) -> Tensor:
        with torch.autocast(x.device.type, enabled=False):  # which would pad in 32 bits
            x = F.pad(x.contiguous(memory_format=torch.channels_last), [(self.kernel_size[0] - 1) // 2] * 4, "reflect")
        return super().forward(x)


class ConvBlock(nn.Sequential):
    """Reflection padding, a convolution, a norm and, if `activate`, a leaky ReLU."""

    def __init__(self, inputs: int, outputs: int, kernel: int, stride: int, norm: Norm, activate: bool = True) -> None:
        super().__init__()
        self.conv = Conv(inputs, outputs, kernel, stride)
        if norm != "none":
            self.norm = LayerNorm2d(outputs) if norm == "layer" else InstanceNorm()
        if activate:
            self.act = nn.LeakyReLU(SLOPE)


class ResBlock(nn.Sequential):
    def __init__(self, width: int) -> None:
        super().__init__(ConvBlock(width, width, 3, 1, "layer"), ConvBlock(width, width, 3, 1, "layer", activate=False))

    def forward(self, x: Tensor) -> Tensor:
        return x + super().forward(x)


def res_blocks(width: int, count: int) -> nn.Sequential:
    return nn.Sequential(*(ResBlock(width) for _ in range(count)))


def encoder(channels: int, width: int, norm: Norm, blocks: int = 0) -> nn.Sequential:
    """Enc, to a quarter of the size, and then some ResBlocks."""
    return nn.Sequential(
        ConvBlock(channels, width // 4, 7, 1, norm),
        ConvBlock(width // 4, width // 2, 4, 2, norm),
        ConvBlock(width // 2, width, 4, 2, norm),
        res_blocks(width, blocks),
    )


def decoder(width: int, kernel: int) -> nn.Sequential:
    """Dec, to a picture of four times the size in [-1, 1]."""
    return nn.Sequential(
        nn.Upsample(scale_factor=2),
        ConvBlock(width, width // 2, kernel, 1, "layer"),
        nn.Upsample(scale_factor=2),
        ConvBlock(width // 2, width // 4, kernel, 1, "layer"),
        ConvBlock(width // 4, 3, 7, 1, "none", activate=False),
        nn.Tanh(),
    )


class Patches(nn.Module):
    """A picture -> a token for each patch, flattened in (row, column, channel) order."""

    def __init__(self, side: int, stride: int) -> None:
        super().__init__()
        self.side, self.stride = side, stride

    def forward(self, x: Tensor) -> Tensor:
        x = F.pad(x, [(self.side - self.stride) // 2] * 4)
        x = x.unfold(2, self.side, self.stride).unfold(3, self.side, self.stride)
        return x.permute(0, 2, 3, 4, 5, 1).flatten(3).flatten(1, 2)


def to_tokens(x: Tensor) -> Tensor:
    return x.flatten(2).mT


def to_map(tokens: Tensor) -> Tensor:
    return tokens.mT.unflatten(2, (round(tokens.shape[1] ** 0.5), -1))


def positions(tokens: Tensor) -> Tensor:
    """The fixed code, (N, C), of a square grid of tokens. Rows and columns count from 1."""
    side, quarter = round(tokens.shape[1] ** 0.5), tokens.shape[2] // 4
    rates = 10000 ** (-torch.arange(quarter, device=tokens.device) / quarter)
    angles = torch.arange(1, side + 1, device=tokens.device)[:, None] * rates
    code = torch.stack([angles.sin(), angles.cos()], -1).flatten(1)
    return torch.cat([code.repeat_interleave(side, 0), code.repeat(side, 1)], 1)


class Attention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.in_proj_weight = nn.Parameter(nn.init.xavier_uniform_(torch.empty(3 * width, width)))
        self.in_proj_bias = nn.Parameter(torch.zeros(3 * width))
        self.out_proj = nn.Linear(width, width)

    def forward(self, query: Tensor, key: Tensor, value: Tensor, allowed: Tensor | None = None) -> Tensor:
        q, k, v = map(F.linear, (query, key, value), self.in_proj_weight.chunk(3), self.in_proj_bias.chunk(3))
        return self.out_proj(attend(q, k, v, self.heads, allowed))


class Layer(nn.Module):
    """A post-norm transformer layer. Positions join the queries and keys, never the values."""

    def __init__(self, width: int, heads: int, *, cross: bool) -> None:
        super().__init__()
        self.self_attn = Attention(width, heads)
        self.linear1, self.linear2 = nn.Linear(width, 2 * width), nn.Linear(2 * width, width)
        self.norm1, self.norm2 = nn.LayerNorm(width), nn.LayerNorm(width)
        if cross:
            self.multihead_attn, self.norm3 = Attention(width, heads), nn.LayerNorm(width)

    def forward(
        self, x: Tensor, at: Tensor, allowed: Tensor | None, memory: tuple[Tensor, Tensor] | None = None
    ) -> Tensor:
        """`memory` is keys and values. `allowed` masks those if they are given, and otherwise x itself."""
        placed = x + at
        x = self.norm1(x + self.self_attn(placed, placed, x, None if memory else allowed))
        if memory:
            x = self.norm2(x + self.multihead_attn(x + at, *memory, allowed))
        return (self.norm3 if memory else self.norm2)(x + self.linear2(F.gelu(self.linear1(x))))


class TransformerEncoder(nn.Module):
    """TRE, on a square grid of tokens."""

    def __init__(self, width: int, heads: int, layers: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(Layer(width, heads, cross=False) for _ in range(layers))

    def forward(self, x: Tensor, allowed: Tensor | None = None) -> Tensor:
        at = positions(x)
        for layer in self.layers:
            x = layer(x, at, allowed)
        return x


class TransformerDecoder(nn.Module):
    """TRD: the tokens x at `at` read `memory` at `memory_at`."""

    def __init__(self, width: int, heads: int, layers: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(Layer(width, heads, cross=True) for _ in range(layers))
        self.norm = nn.LayerNorm(width)

    def forward(
        self, x: Tensor, at: Tensor, memory: Tensor, memory_at: Tensor, allowed: Tensor | None = None
    ) -> Tensor:
        for layer in self.layers:
            x = layer(x, at, allowed, (memory + memory_at, memory))
        return self.norm(x)
