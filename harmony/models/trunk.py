"""Trunks: (B, 4, H, W), a normalised picture and its mask -> features at strides 8, 16 and 32."""

from collections import OrderedDict

import torch
from torch import Tensor, nn

WIDTHS = (64, 96, 128)  # at strides 8, 16 and 32


def _conv(
    inputs: int, outputs: int, kernel: int = 1, stride: int = 1, *, groups: int = 1, relu: bool = True, norm: str = "bn"
) -> nn.Sequential:
    layers: OrderedDict[str, nn.Module] = OrderedDict()
    layers["conv"] = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False)
    layers[norm] = nn.BatchNorm2d(outputs)
    if relu:
        layers["act"] = nn.ReLU(inplace=True)
    return nn.Sequential(layers)


class Bottleneck(nn.Sequential):
    """An inverted bottleneck with optional depthwise kernels before and after the expansion."""

    def __init__(self, inputs: int, hidden: int, outputs: int, start: int, middle: int, stride: int = 1) -> None:
        super().__init__()
        self.residual = inputs == outputs
        if start:
            self.dw_start = _conv(inputs, inputs, start, groups=inputs, relu=False)
        self.pw_exp = _conv(inputs, hidden)
        if middle:
            self.dw_mid = _conv(hidden, hidden, middle, stride, groups=hidden)
        self.pw_proj = _conv(hidden, outputs, relu=False)

    def forward(self, x: Tensor) -> Tensor:
        y = super().forward(x)
        return x + y if self.residual else y


class MobileTrunk(nn.Module):
    """MobileNetV4-Conv-Small without its classifier, with the key names of timm's weights."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = _conv(4, 32, 3, 2)
        self.blocks = nn.ModuleList(
            [
                nn.Sequential(_conv(32, 32, 3, 2, norm="bn1"), _conv(32, 32, norm="bn1")),
                nn.Sequential(_conv(32, 96, 3, 2, norm="bn1"), _conv(96, 64, norm="bn1")),
                nn.Sequential(
                    Bottleneck(64, 192, 96, 5, 5, stride=2),
                    *(Bottleneck(96, 192, 96, 0, 3) for _ in range(4)),
                    Bottleneck(96, 384, 96, 3, 0),
                ),
                nn.Sequential(
                    Bottleneck(96, 576, 128, 3, 3, stride=2),
                    Bottleneck(128, 512, 128, 5, 5),
                    Bottleneck(128, 512, 128, 0, 5),
                    Bottleneck(128, 384, 128, 0, 5),
                    Bottleneck(128, 512, 128, 0, 3),
                    Bottleneck(128, 512, 128, 0, 3),
                ),
            ]
        )

    def forward(self, x: Tensor) -> list[Tensor]:
        with torch.autocast(x.device.type, enabled=False):  # depthwise convolutions are slower in 16 bits
            features = [self.stem(x.contiguous(memory_format=torch.channels_last))]
            for stage in self.blocks:
                features.append(stage(features[-1]))
        return features[2:]

    def load_pretrained(self, weights: dict[str, Tensor]) -> None:
        """Take timm's ImageNet weights. The mask's channel starts at zero."""
        weights = {k.replace("conv_stem", "stem.conv").replace("bn1.", "stem.bn.", k.startswith("bn1")): v
                   for k, v in weights.items()}  # fmt: skip
        weights["stem.conv.weight"] = nn.functional.pad(weights["stem.conv.weight"], (0, 0, 0, 0, 0, 1))
        self.load_state_dict({key: weights[key] for key in self.state_dict()})

    def fuse(self) -> None:
        """Fold each batch norm into its convolution. The trunk is then faster, but cannot be trained or saved."""
        for module in list(self.modules()):
            if isinstance(module, nn.Sequential) and isinstance(module[0], nn.Conv2d):
                module[0], module[1] = nn.utils.fuse_conv_bn_eval(module[0], module[1]), nn.Identity()  # type: ignore[arg-type]
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]


class PlainTrunk(nn.ModuleList):
    """Four layers that each merge neighbouring cells. A CPU trains them several times faster than a MobileNet."""

    def __init__(self) -> None:
        shapes = zip((4, 32, *WIDTHS[:2]), (32, *WIDTHS), (4, 2, 2, 2), strict=True)
        super().__init__(nn.Conv2d(inputs, outputs, cells, cells) for inputs, outputs, cells in shapes)
        for weight in self.parameters():
            nn.init.kaiming_normal_(weight) if weight.ndim > 1 else nn.init.zeros_(weight)

    def forward(self, x: Tensor) -> list[Tensor]:
        features = [x]
        for layer in self:
            features.append(layer(features[-1]).relu())
        return features[2:]
