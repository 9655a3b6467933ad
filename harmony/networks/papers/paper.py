"""What the papers' networks have in common: their settings, and a split into a slow half and a light-dependent one."""

from typing import Literal, NamedTuple, Self

import torch
from pydantic import Field, PositiveInt, model_validator
from torch import Tensor, nn

from ...settings import Job, Settings
from .layers import Norm


class PaperConfig(Settings):
    architecture: str
    job: Job = "harmonize"
    size: int = Field(default=256, ge=16, multiple_of=8)
    width: int = Field(default=256, gt=0, multiple_of=8)
    encoder_norm: Norm = "instance"
    decoder_kernel: Literal[3, 5] = 5  # the authors' code has 5, and their supplements 3
    closer: bool = False  # it learns from, and is shown, the object and its edge close up. The papers show the whole

    @property
    def channels(self) -> int:
        return 3 if self.job == "enhance" else 4


class AttentionConfig(PaperConfig):
    heads: PositiveInt = 2

    @model_validator(mode="after")
    def _heads_divide_width(self) -> Self:
        if self.width % self.heads:
            raise ValueError("heads must divide width")
        return self


class Output(NamedTuple):
    """`image` is the raw Y: neither composed with the background nor clipped."""

    image: Tensor
    reflectance: Tensor | None = None
    illumination: Tensor | None = None
    guide: Tensor | None = None


State = dict[str, Tensor]


class PaperNetwork(nn.Module):
    """Pictures are (B, 3, size, size) in [0, 1], and masks (B, 1, size, size) with 1 for foreground.

    `encode` does all that is independent of the light and leaves the background's code, if the network has one, under
    "light". `decode` does the rest, and can be run again with another code.
    """

    config: PaperConfig
    has_light = False
    relight_mask = 0.0  # the mask under which the code lights the whole picture

    def forward(self, image: Tensor, mask: Tensor) -> Output:
        return self.decode(self.encode(image, mask))

    def encode(self, image: Tensor, mask: Tensor) -> State:
        raise NotImplementedError

    def decode(self, state: State) -> Output:
        return Output(state["image"])

    def read_light(self, image: Tensor, mask: Tensor) -> Tensor:
        """The code of what lies outside the mask."""
        raise NotImplementedError

    def joined(self, image: Tensor, mask: Tensor) -> Tensor:
        """X: the picture, with the mask as a fourth channel where the job has one."""
        x = image if self.config.channels == 3 else torch.cat([image, mask], 1)
        return x.contiguous(memory_format=torch.channels_last)

    def initialise(self) -> None:
        for module in self.modules():
            if isinstance(module, nn.Conv2d | nn.ConvTranspose2d | nn.Linear) and module.bias is not None:
                nn.init.normal_(module.weight, std=0.02)
                nn.init.zeros_(module.bias)


def unit(x: Tensor) -> Tensor:
    """[-1, 1] -> [0, 1]"""
    return (x.float() + 1) / 2
