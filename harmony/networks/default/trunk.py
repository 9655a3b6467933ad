"""The default network's trunk: (B, 4, H, W), a normalised picture and its mask -> features at three strides."""

from torch import Tensor, nn

WIDTHS = (64, 96, 128)  # at strides 8, 16 and 32


class Trunk(nn.ModuleList):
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
