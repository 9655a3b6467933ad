"""MobileNetV4-Conv-Small (Qin et al., 2024) without its classifier, and with its norms folded into the convolutions."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

REPO = "timm/mobilenetv4_conv_small.e2400_r224_in1k"
WIDTHS = (96, 128)  # at strides 16 and 32
_STEM = (
    # timm's name, inputs, outputs, kernel
    ("conv_stem", 3, 32, 3),
    ("blocks.0.0.conv", 32, 32, 3),
    ("blocks.0.1.conv", 32, 32, 1),
    ("blocks.1.0.conv", 32, 96, 3),
    ("blocks.1.1.conv", 96, 64, 1),
)
# Each bottleneck's first depthwise kernel, hidden width and second depthwise kernel. A kernel of 0 is left out.
_STAGES = (
    ((5, 192, 5), (0, 192, 3), (0, 192, 3), (0, 192, 3), (0, 192, 3), (3, 384, 0)),
    ((3, 576, 3), (5, 512, 5), (0, 512, 5), (0, 384, 5), (0, 512, 3), (0, 512, 3)),
)
_MEAN, _DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class Bottleneck(nn.ModuleDict):
    """The paper's universal inverted bottleneck, under timm's names. One that changes the width halves the size."""

    def __init__(self, inputs: int, outputs: int, first: int, hidden: int, second: int) -> None:
        super().__init__()
        self.residual = inputs == outputs
        if first:
            self["dw_start"] = nn.Conv2d(inputs, inputs, first, 1, first // 2, groups=inputs)
        self["pw_exp"] = nn.Conv2d(inputs, hidden, 1)
        if second:
            self["dw_mid"] = nn.Conv2d(hidden, hidden, second, 1 if self.residual else 2, second // 2, groups=hidden)
        self["pw_proj"] = nn.Conv2d(hidden, outputs, 1)

    def forward(self, x: Tensor) -> Tensor:
        y = x
        for name, layer in self.items():
            y = layer(y).relu_() if name in ("pw_exp", "dw_mid") else layer(y)
        return x + y if self.residual else y


class MobileNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.ModuleList(nn.Conv2d(a, b, k, (k + 1) // 2, k // 2) for _, a, b, k in _STEM)
        self.stages = nn.ModuleList(
            nn.Sequential(*(Bottleneck(width if n else inputs, width, *block) for n, block in enumerate(blocks)))
            for inputs, width, blocks in zip((_STEM[-1][2], WIDTHS[0]), WIDTHS, _STAGES, strict=True)
        )

    def early(self, image: Tensor) -> list[Tensor]:
        """(B, 3, H, W) in [0, 1] -> features at strides 2, 4 and 8."""
        features = [(image - image.new_tensor(_MEAN)[:, None, None]) / image.new_tensor(_DEVIATION)[:, None, None]]
        for layer in self.stem:
            features.append(layer(features[-1]).relu_())
        return features[1::2]

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        """(B, 3, H, W) in [0, 1] -> features at strides 16 and 32."""
        fine = self.stages[0](self.early(image)[-1])
        return fine, self.stages[1](fine)

    @torch.no_grad()
    def load_timm(self, weights: Mapping[str, Tensor]) -> None:
        """Take the ImageNet weights in `REPO`."""
        for name, layer in self.named_modules():
            if not isinstance(layer, nn.Conv2d):
                continue
            part, number, *rest = name.split(".")
            if part == "stem":
                conv = _STEM[int(number)][0]
                norm = conv.removesuffix("conv").removesuffix("conv_stem") + "bn1"
            else:
                conv, norm = (".".join(["blocks", str(int(number) + 2), *rest, end]) for end in ("conv", "bn"))
            mean, variance, scale, shift = (
                weights[f"{norm}.{key}"] for key in ("running_mean", "running_var", "weight", "bias")
            )
            kernel = weights[f"{conv}.weight"]
            layer.weight, layer.bias = nn.utils.fuse_conv_bn_weights(kernel, None, mean, variance, 1e-5, scale, shift)
