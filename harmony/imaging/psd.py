"""Writing layers as a Photoshop file."""

import struct
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..errors import HarmonyError
from .picture import Picture
from .writing import atomic

_SIDE = 30_000


class Sheet(NamedTuple):
    name: str
    picture: Picture
    left: int = 0
    top: int = 0
    multiplies: bool = False


def is_named(path: Path) -> bool:
    return path.suffix.lower() == ".psd"


def check_size(size: tuple[int, int]) -> None:
    if max(size) > _SIDE:
        raise HarmonyError(f"PSD holds at most {_SIDE} pixels a side, and the picture is {size[0]}x{size[1]}.")


def storable(picture: Picture) -> Picture:
    """Floats become 16 bits, since Photoshop would take them for linear light."""
    return picture.astype(np.uint16) if picture.pixels.dtype.kind == "f" else picture


def write(sheets: Sequence[Sheet], flat: Picture, path: Path) -> None:
    """Layers from back to front, and their flat picture, which gives the depth, the profile and the resolution."""
    from psd_tools import PSDImage
    from psd_tools.api.layers import PixelLayer
    from psd_tools.constants import BlendMode, Resource
    from psd_tools.psd.image_resources import ImageResource

    check_size(flat.size)
    document = PSDImage.fromarray(np.asarray(storable(flat)))
    for sheet in sheets:
        layer = PixelLayer.fromarray(np.asarray(sheet.picture), document, sheet.name, sheet.top, sheet.left)
        if sheet.multiplies:  # clipped, it darkens only where the background has something to darken
            layer.blend_mode, layer.clipping = BlendMode.MULTIPLY, flat.alpha is not None
    resources = {
        Resource.ICC_PROFILE: flat.profile,
        Resource.RESOLUTION_INFO: flat.dpi
        and b"".join(struct.pack(">I2H", round(min(x, 32767) * 2**16), 1, 1) for x in flat.dpi),
        Resource.XMP_METADATA: any(flat.credits) and flat.credits.xmp(),
    }
    for key, data in resources.items():
        if data:
            document.image_resources[key] = ImageResource(key=key, data=data)
    with atomic(path) as temporary, temporary.open("wb") as file:
        document.low_level.write(file)  # `save` would flatten the layers again
