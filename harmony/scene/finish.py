"""What happens to an object's own pixels after its colour: side light, focus, light wrap and grain, in that order."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from ..imaging.arrays import Window, convert, peak
from ..imaging.filters import Field, blurred
from ..imaging.picture import Picture
from .layers import PlacedLayer

_BAND = 200_000  # pixels that are worked on at a time
_MEAN = np.full((3, 1), 1 / 3, np.float32)


@dataclass(frozen=True, eq=False)
class Wrap:
    behind: Field  # the background, blurred
    width: float  # in pixels
    amount: float


@dataclass(frozen=True, eq=False)
class Finish:
    """None of it reaches past the object's mask."""

    gains: Field | None = None
    blur: float = 0  # a deviation in pixels
    wrap: Wrap | None = None
    grain: np.ndarray | None = None  # a tile

    def applied(self, layer: PlacedLayer) -> PlacedLayer:
        source = layer.picture
        assert source is not None
        if self.gains is None and self.wrap is None and self.grain is None and not self.blur:
            return layer
        result, (width, height) = source.copy(), source.size
        assert result.alpha is not None
        reach = math.ceil(max(5 * self.blur, 3 * self.wrap.width if self.wrap else 0))
        step = max(_BAND // width, 4 * reach, 1)
        for start in range(0, height, step):
            rows, first = slice(start, min(start + step, height)), max(start - reach, 0)
            window = np.s_[layer.top + start : layer.top + rows.stop, layer.left : layer.left + width]
            kept = slice(start - first, rows.stop - first)
            pixels, alpha = self._focused(source.cropped(np.s_[first : rows.stop + reach, :]), kept)
            if self.gains:
                pixels = _lit(pixels, self.gains.over(window))
            if self.wrap:
                _wrap(pixels, alpha, kept, self.wrap, window)
            if self.grain is not None:
                tile = self.grain.take(np.arange(start, rows.stop), 0, mode="wrap")
                for left in range(0, width, tile.shape[1]):
                    pixels[:, left : left + tile.shape[1]] += tile[:, : width - left]
            result.pixels[rows] = _stored(pixels, result.pixels.dtype)
            if self.blur:
                result.alpha[rows] = _stored(alpha[kept], result.alpha.dtype)
        return PlacedLayer.of(result, layer.left, layer.top)

    def _focused(self, band: Picture, kept: slice) -> tuple[np.ndarray, np.ndarray]:
        """The kept rows' pixels and the whole band's alpha, as new floats."""
        assert band.alpha is not None
        alpha, white = convert(band.alpha, np.float32), peak(band.pixels.dtype)
        if not self.blur:
            return np.multiply(band.pixels[kept], np.float32(1 / white), dtype=np.float32), alpha
        weights = cv2.merge([alpha] * 3)
        pixels = _soft(cv2.multiply(band.pixels.astype(np.float32), weights, scale=1 / white), self.blur)[kept]
        spread = _soft(alpha, self.blur)
        pixels /= cv2.merge([spread[kept] + np.float32(1e-6)] * 3)
        # The soft edge must fit inside the old one, so it starts further in. Thin parts only grow fainter.
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * round(self.blur) + 1,) * 2)
        core = cv2.erode(alpha, disc)
        inner = _soft(core + alpha - cv2.dilate(core, disc), self.blur)
        return pixels, np.minimum(alpha, np.minimum(inner, 2 * inner**2 + 0.5 * inner))


def _soft(values: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(values, (2 * math.ceil(2.7 * sigma) + 1,) * 2, sigma, borderType=cv2.BORDER_REPLICATE)


def _lit(pixels: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """A gain above 1 eases off towards white, so that highlights keep their detail."""
    return pixels * gains / (1 + np.maximum(gains - 1, 0) * pixels * pixels)


def _wrap(pixels: np.ndarray, alpha: np.ndarray, kept: slice, wrap: Wrap, window: Window) -> None:
    """In place. Light is added along the edge, and only as far as the background is the brighter."""
    open_ = blurred(1 - alpha, wrap.width, border=cv2.BORDER_REPLICATE, widest=1.5)[kept]
    rim = np.flatnonzero((open_ > 0.02) & (alpha[kept] > 0))
    if not len(rim):
        return
    share = (np.minimum(open_.ravel()[rim] - 0.02, 0.5) * wrap.amount).clip(0, 1)[:, None]
    flat = pixels.reshape(-1, 3)
    own, behind = flat.take(rim, 0) ** 2, wrap.behind.over(window).reshape(-1, 3).take(rim, 0) ** 2
    excess = np.maximum(behind - own, 0)
    brighter = ((behind - own) @ _MEAN / (excess @ _MEAN + 1e-6)).clip(0, 1)
    flat[rim] = np.sqrt(own + share * brighter * excess * behind)


def _stored(values: np.ndarray, dtype: np.dtype) -> np.ndarray:
    values = values.clip(0, 1)
    return cv2.convertScaleAbs(values, alpha=255) if dtype == np.uint8 else convert(values, dtype)
