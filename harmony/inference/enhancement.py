"""Enhancement: the light that a network finds for a small copy is applied to the original pixels.

The network judges the picture as a whole. What it leaves of a backlit subject is lifted after it.
"""

from dataclasses import replace
from statistics import median_high
from typing import NamedTuple

import cv2
import numpy as np
import torch

from ..edit.edit import Edit
from ..edit.fitting import fit_edit
from ..edit.render import apply
from ..imaging import masks
from ..imaging.arrays import bands, convert, peak
from ..imaging.filters import ramp
from ..imaging.picture import Picture
from ..networks import PaperNetwork
from . import backlight
from .holes import smooth_fill
from .views import to_array, to_tensor


class Enhancement(NamedTuple):
    edit: Edit
    lift: float  # by how much it raises the mean, as a share of that

    def render(self, picture: Picture, strength: float) -> Picture:
        result = apply(picture, replace(self.edit, strength=strength), masks.support(picture.alpha))
        gain = 1 + strength * self.lift
        return _calm(result, gain) if gain > 2 else result


def estimate(network: PaperNetwork, picture: Picture) -> Enhancement:
    square = (network.config.size,) * 2
    # Averaged as floats: a very dark picture has too few levels to be rounded twice.
    preview = picture.resized((4 * square[0],) * 2)
    preview = Picture(preview.srgb8(), preview.alpha).astype(np.float32)
    before, visible = _view(preview, square)
    x = to_tensor(before)[None].to(next(network.parameters()).device)
    with torch.inference_mode():
        after = to_array(network(x, torch.zeros_like(x[:, :1])).image[0].clamp(0, 1))
    edit = backlight.lifted(fit_edit(before, after, visible), *_view(preview, (backlight.SIZE,) * 2))
    if picture.is_grey():
        edit = edit.colourless()
    return Enhancement(edit, float(after.mean() / (before.mean() + 1e-3)) - 1)


def _view(preview: Picture, square: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """A small copy's pixels, with nothing of what is hidden, and its opacity."""
    small = preview.resized(square)
    if small.alpha is None:
        return small.pixels, np.ones(square, np.float32)
    return smooth_fill(small.pixels, small.alpha), small.alpha


def _calm(picture: Picture, gain: float) -> Picture:
    """Take down the noise that brightening brought up, by as much as it is there and was amplified."""
    if picture.alpha is not None and not picture.alpha.any():
        return picture
    pixels, noise = np.empty_like(picture.pixels), _noise(picture)
    reach = 4 * noise * peak(pixels.dtype) * min(1.0, (gain - 2) / 2)
    heavy = float(ramp(noise, 4 / 255, 5 / 255))  # for light noise, a narrow filter is both better and faster
    widths = [width for width, share in ((3, 1 - heavy), (5, heavy)) if share]
    for rows in bands(pixels[..., 0]):
        above = min(rows.start, 4)  # the filter reaches two rows, and so does what it finds under transparency
        band = _without_hidden(picture.cropped((slice(rows.start - above, rows.stop + 4), slice(None))))
        band = band if pixels.dtype == np.uint8 else band.astype(np.float32)
        # OpenCV sums the three channels' differences.
        band, *wide = (cv2.bilateralFilter(band, width, 3 * reach + 1e-6, 2) for width in widths)
        band = cv2.addWeighted(band, 1 - heavy, wide[0], heavy, 0) if wide else band
        pixels[rows] = (band.round() if pixels.dtype == np.uint16 else band)[above : above + len(pixels[rows])]
        if picture.alpha is not None:
            np.copyto(pixels[rows], picture.pixels[rows], where=picture.alpha[rows, :, None] == 0)
    return replace(picture, pixels=pixels)


def _noise(picture: Picture) -> float:
    """The noise's standard deviation, measured round the middle of what is visible."""
    column, row = (side // 2 for side in picture.size)
    if picture.alpha is not None:
        row = median_high(np.flatnonzero(picture.alpha.any(1)).tolist())
        column = median_high(np.flatnonzero(picture.alpha[row]).tolist())
    middle = picture.cropped((slice(max(0, row - 256), row + 256), slice(max(0, column - 256), column + 256)))
    sample = convert(_without_hidden(middle), np.float32)
    grain = np.abs(sample - cv2.blur(sample, (5, 5)))
    return 1.48 * float(np.median(grain[::4, ::4] if middle.alpha is None else grain[middle.alpha > 0]))


def _without_hidden(picture: Picture) -> np.ndarray:
    """The pixels, with each transparent one given the mean of the visible ones near it."""
    if picture.alpha is None or picture.alpha.all():
        return picture.pixels
    visible = picture.alpha > 0
    blurred = cv2.blur(replace(picture, alpha=visible.astype(np.float32)).premultiplied(), (5, 5))
    return np.where(visible[..., None], picture.pixels, picture.with_premultiplied(blurred).pixels)
