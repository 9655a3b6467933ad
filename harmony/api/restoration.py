"""Filling holes, and lifting dark photographs."""

import os
from typing import Any

from ..errors import check_strength
from ..imaging import clips, files, masks
from ..inference import enhancement, inpainting
from ..weights import checkpoints
from .clips import enhanced


def inpaint(image: files.Source, mask: masks.MaskSource, model: str | os.PathLike[str] = "inpaint") -> Any:
    """Fill what the mask selects from its surroundings. Pixels where it is 0 keep their values; soft edges blend."""
    picture = files.read(image)
    region = masks.read(mask, picture)
    return files.like(image, inpainting.fill(checkpoints.load_for("inpaint", model), picture, region))


def enhance(image: files.Source, strength: float = 1.0, model: str | os.PathLike[str] = "enhance") -> Any:
    """Give an underexposed photograph or clip a good exposure. `strength` scales the change."""
    if clips.is_clip(image):
        return enhanced(image, checkpoints.load_for("enhance", model), check_strength(strength))
    picture = files.read(image)
    found = enhancement.estimate(checkpoints.load_for("enhance", model), picture)
    return files.like(image, found.render(picture, check_strength(strength)))
