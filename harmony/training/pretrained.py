"""The ImageNet weights that training starts from."""

from safetensors.torch import load_file

from .. import checkpoints
from ..models.trunk import MobileTrunk

REPO = "timm/mobilenetv4_conv_small.e2400_r224_in1k"


def load_trunk(trunk: MobileTrunk) -> None:
    """Download timm's weights, once, and put them in a trunk."""
    trunk.load_pretrained(load_file(checkpoints.download(REPO, checkpoints.HUB_FILE)))
