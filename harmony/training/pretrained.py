"""The ImageNet features behind the perceptual and style losses."""

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from .. import checkpoints

REPO = "timm/mobilenetv4_conv_small.e2400_r224_in1k"
# timm's name for each convolution and for its norm, then its inputs, outputs and kernel.
_LAYERS = (
    ("conv_stem", "bn1", 3, 32, 3),
    ("blocks.0.0.conv", "blocks.0.0.bn1", 32, 32, 3),
    ("blocks.0.1.conv", "blocks.0.1.bn1", 32, 32, 1),
    ("blocks.1.0.conv", "blocks.1.0.bn1", 32, 96, 3),
    ("blocks.1.1.conv", "blocks.1.1.bn1", 96, 64, 1),
)


class Backbone(nn.ModuleList):
    """The first three stages of MobileNetV4-Conv-Small: pictures in [0, 1] -> features at strides 2, 4 and 8."""

    def __init__(self) -> None:
        super().__init__(
            nn.Sequential(nn.Conv2d(a, b, k, (k + 1) // 2, k // 2, bias=False), nn.BatchNorm2d(b), nn.ReLU())
            for _, _, a, b, k in _LAYERS
        )

    def forward(self, image: Tensor) -> list[Tensor]:
        features = [(image - 0.45) / 0.225]
        for layer in self:
            features.append(layer(features[-1]))
        return features[1::2]

    @torch.no_grad()
    def load_pretrained(self) -> None:
        """Download timm's weights, once, and take them."""
        weights = load_file(checkpoints.download(REPO, checkpoints.HUB_FILE))
        for key, value in self.state_dict().items():
            layer, part, name = key.split(".")
            value.copy_(weights[f"{_LAYERS[int(layer)][int(part)]}.{name}"])
