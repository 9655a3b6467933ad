"""DINOv2-small (Oquab et al., 2023), frozen, as the features that the subject is found by."""

from collections.abc import Mapping

import torch
import torch.nn.functional as F
from torch import Tensor, nn

REPO = "facebook/dinov2-small"
PATCH = 14
_WIDTH, _HEADS, _DEPTH, _GRID = 384, 6, 12, 37
_TAPS = (7, 11)  # the blocks whose outputs are the features
FEATURES = _WIDTH * len(_TAPS)
LEVELS = 24  # of a feature's byte, for each standard deviation


class Block(nn.Module):
    """A pre-norm transformer block."""

    def __init__(self, width: int, heads: int, hidden: int) -> None:
        super().__init__()
        self.heads = heads
        self.norm1, self.norm2 = nn.LayerNorm(width, 1e-6), nn.LayerNorm(width, 1e-6)
        self.qkv, self.dense = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.fc1, self.fc2 = nn.Linear(width, hidden), nn.Linear(hidden, width)

    def forward(self, x: Tensor) -> Tensor:
        query, key, value = self.qkv(self.norm1(x)).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        x = x + self.dense(F.scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2))
        return x + self.fc2(F.gelu(self.fc1(self.norm2(x))))


class Dino(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.projection = nn.Conv2d(3, _WIDTH, PATCH, PATCH)
        self.first = nn.Parameter(torch.zeros(1, 1, _WIDTH))
        self.positions = nn.Parameter(torch.zeros(1, _WIDTH, _GRID, _GRID))
        self.blocks = nn.ModuleList(Block(_WIDTH, _HEADS, 4 * _WIDTH) for _ in range(_DEPTH))
        self.requires_grad_(False)

    def load_hub(self, weights: Mapping[str, Tensor]) -> None:
        """Take the weights in `REPO`. Each layer scale is folded into the layer before it."""
        first, positions = weights["embeddings.position_embeddings"].tensor_split([1], 1)
        ours = {"first": weights["embeddings.cls_token"] + first, "positions": positions.mT.unflatten(2, (_GRID, -1))}
        for kind in ("weight", "bias"):
            ours[f"projection.{kind}"] = weights[f"embeddings.patch_embeddings.projection.{kind}"]
            for n in range(_DEPTH):
                layer, block = f"encoder.layer.{n}", f"blocks.{n}"
                parts = [weights[f"{layer}.attention.attention.{x}.{kind}"] for x in ("query", "key", "value")]
                ours[f"{block}.qkv.{kind}"] = torch.cat(parts)
                for name in ("norm1", "norm2", "mlp.fc1"):
                    ours[f"{block}.{name.split('.')[-1]}.{kind}"] = weights[f"{layer}.{name}.{kind}"]
                for half, name in enumerate(("attention.output.dense", "mlp.fc2"), 1):
                    scale, values = weights[f"{layer}.layer_scale{half}.lambda1"], weights[f"{layer}.{name}.{kind}"]
                    ours[f"{block}.{name.split('.')[-1]}.{kind}"] = values * scale.view(-1, *[1] * (values.ndim - 1))
        self.load_state_dict(ours)

    def forward(self, image: Tensor) -> Tensor:
        """(B, 3, H, W), in [0, 1] -> (B, 1 + patches, FEATURES), the class token first.

        They are int8, so that a training set's features fit in memory.
        """
        x = self.projection(normalised(image))
        x = x + F.interpolate(self.positions, x.shape[2:], mode="bicubic").to(x.dtype)
        x, taps = torch.cat([self.first.expand(len(x), -1, -1).to(x.dtype), x.flatten(2).mT], 1), []
        for n, block in enumerate(self.blocks):
            x = block(x)
            if n in _TAPS:
                taps.append(F.layer_norm(x.float(), (_WIDTH,)))
        return (torch.cat(taps, 2) * LEVELS).round().clamp(-127, 127).to(torch.int8)


def normalised(image: Tensor) -> Tensor:
    """(B, 3, H, W) in [0, 1], as networks that were trained on ImageNet take it."""
    mean, deviation = image.new_tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
    return (image - mean) / deviation
