"""Enhancement: the light that a network finds for a small copy is applied to the original pixels."""

import os
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import cv2
import numpy as np
import torch

from . import checkpoints, files, masks
from .errors import check_strength
from .fitting import fit_edit
from .holes import smooth_fill
from .picture import Picture, convert, peak
from .render import apply
from .views import to_array, to_tensor


def enhance(image: files.Source, strength: float = 1.0, model: str | os.PathLike[str] = "enhance") -> Any:
    """Give an underexposed photograph a good exposure. `strength` scales the change."""
    return files.like(image, enhancer(files.read(image), model)(check_strength(strength)))


def enhancer(picture: Picture, model: str | os.PathLike[str]) -> Callable[[float], Picture]:
    """The slow half of `enhance`. What it gives renders the picture at any strength."""
    network = checkpoints.load_for("enhance", model)
    square = (network.config.size,) * 2
    # Averaged as floats: a very dark picture has too few levels to be rounded twice.
    preview = picture.resized((4 * square[0],) * 2)
    small = Picture(preview.srgb8(), preview.alpha).astype(np.float32).resized(square)
    visible = np.ones(square, np.float32) if small.alpha is None else small.alpha
    before = smooth_fill(small.pixels, visible)
    x = to_tensor(before)[None].to(next(network.parameters()).device)
    with torch.inference_mode():
        after = to_array(network(x, torch.zeros_like(x[:, :1])).image[0].clamp(0, 1))
    edit = fit_edit(before, after, visible)
    if picture.is_grey():
        edit = edit.colourless()
    region, lift = masks.support(picture.alpha), float(after.mean() / (before.mean() + 1e-3)) - 1

    def render(strength: float) -> Picture:
        result, gain = apply(picture, edit, region, strength), 1 + strength * lift
        return _calm(result, gain) if gain > 2 else result

    return render


def _calm(picture: Picture, gain: float) -> Picture:
    """Take down the noise that brightening brought up, by as much as it is there and was amplified."""
    pixels, white = picture.pixels, peak(picture.pixels.dtype)
    middle = tuple(slice(max(0, n // 2 - 256), n // 2 + 256) for n in pixels.shape[:2])
    sample = convert(pixels[middle], np.float32)
    noise = 1.48 * float(np.median(np.abs(sample - cv2.blur(sample, (5, 5)))[::4, ::4]))  # edges do not sway it
    reach = 4 * noise * white * min(1.0, (gain - 2) / 2)
    smooth = pixels if pixels.dtype == np.uint8 else pixels.astype(np.float32)
    smooth = cv2.bilateralFilter(smooth, 5, 3 * reach + 1e-6, 2)  # OpenCV sums the three channels' differences
    return replace(
        picture, pixels=(smooth.round() if pixels.dtype == np.uint16 else smooth).astype(pixels.dtype, copy=False)
    )
