"""The ImageNet weights behind the matcher's features, and behind the perceptual and style losses."""

from safetensors.torch import load_file

from ..networks.default.mobilenet import REPO, MobileNet
from ..weights import checkpoints


def load(backbone: MobileNet) -> None:
    """Download timm's weights, once, and give them to a backbone."""
    backbone.load_timm(load_file(checkpoints.download(REPO, checkpoints.HUB_FILE)))
