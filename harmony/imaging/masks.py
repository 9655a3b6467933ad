"""What a mask means. In the package a mask is (H, W) uint8: 0 is background, 255 foreground, and the rest blends."""

from dataclasses import dataclass
from functools import reduce

import cv2
import numpy as np

from ..errors import HarmonyError
from . import files, labels
from .arrays import bands, peak, resize
from .picture import Picture
from .raster import check_size

_SLACK = 2  # pixels by which a mask may miss its picture's size


@dataclass(frozen=True, eq=False)
class Exact:
    """A mask of the package's own making, whose values are taken as they are."""

    values: np.ndarray


MaskSource = files.Source | Exact


def read(source: MaskSource, picture: Picture, *, invert: bool = False, needs_background: bool = True) -> np.ndarray:
    """A mask for a picture: of its size, and 0 where it is wholly transparent."""
    mask = interpret(source)
    check_shape((mask.shape[1], mask.shape[0]), picture.size)
    mask = fitted(mask, picture.size)
    lowest, highest, _, _ = cv2.minMaxLoc(mask, None if picture.alpha is None else (picture.alpha > 0).view(np.uint8))
    if invert:
        mask, lowest, highest = ~mask, 255 - highest, 255 - lowest
    subject = "The inverted mask" if invert else "The mask"
    if highest == 0:
        raise HarmonyError(f"{subject} is empty: it selects no visible part of the picture.")
    if lowest == 255 and needs_background:
        raise HarmonyError(f"{subject} covers the whole picture and leaves no background.")
    return mask if picture.alpha is None else mask * (picture.alpha > 0)


def check_shape(own: tuple[int, int], size: tuple[int, int]) -> None:
    """Refuse a mask that cannot be scaled to its picture."""
    if not same_shape(own, size):
        raise HarmonyError(
            f"The mask is {own[0]}x{own[1]} but the picture is {size[0]}x{size[1]}: another aspect ratio."
        )


def same_shape(one: tuple[int, int], other: tuple[int, int]) -> bool:
    """Whether two sizes are nearly one, or have one aspect ratio but for rounding to whole pixels."""
    return _nearly(one, other) or abs(one[0] * other[1] - one[1] * other[0]) <= max(*one, *other)


def fitted(mask: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """A mask at (width, height). One that is only a pixel or two off is not resampled, so its edge stays as it is."""
    own = mask.shape[1], mask.shape[0]
    if own == size or not _nearly(own, size):
        return resize(mask, size)
    missing = [(0, max(0, wanted - had)) for wanted, had in zip(size[::-1], mask.shape, strict=True)]
    return np.pad(mask[: size[1], : size[0]], missing, "edge")


def _nearly(one: tuple[int, int], other: tuple[int, int]) -> bool:
    return all(abs(a - b) <= min(_SLACK, min(a, b) // 8) for a, b in zip(one, other, strict=True))


def interpret(source: MaskSource) -> np.ndarray:
    """A mask at its own size. Its background becomes 0, and its flat peak or each of its labels 255."""
    if isinstance(source, Exact):
        return source.values
    array = np.atleast_3d(_checked(files.values_of(source)))
    if array.shape[2] == 1 and _is_black_and_white(array):
        return np.ascontiguousarray(array[..., 0])
    colours = array[..., : 3 if array.shape[2] > 2 else 1]
    if array.shape[2] in (1, 3) or array[..., -1].min() >= 0.9 * array[..., -1].max():
        return _from_colours(colours)
    opacity = _levelled(array[..., -1])
    brightness, opaque = _to_bytes(_brightest(colours)), cv2.inRange(opacity, np.array(230), np.array(255))
    if not _is_drawn(brightness, opaque):
        return opacity
    x, y = cv2.minMaxLoc(brightness, opaque)[2]
    return np.minimum(_from_colours(np.where(opacity[..., None] > 0, colours, colours[y, x])), opacity)


def _is_black_and_white(values: np.ndarray) -> bool:
    return values.dtype == np.uint8 and all((values[rows] + np.uint8(1)).max() < 2 for rows in bands(values))


def _is_drawn(brightness: np.ndarray, opaque: np.ndarray) -> bool:
    """Whether the opaque part is itself a mask, and no cut-out or brush stroke whose outline is what counts."""
    lowest, highest, _, _ = cv2.minMaxLoc(brightness, opaque)
    if lowest == highest:
        return False
    area, (_, _, width, height) = cv2.countNonZero(opaque), cv2.boundingRect(opaque)
    if area < 0.99 * opaque.size:  # more than stray pixels are clear: look for a sheet with black on it
        border = np.concatenate([opaque[0], opaque[-1], opaque[:, 0], opaque[:, -1]])
        black = np.count_nonzero(opaque & (brightness <= min(lowest + 2, 32)))
        if black < 0.05 * area or highest - lowest < 64 or (area < 0.9 * width * height and border.mean() < 128):
            return False
    rough = cv2.morphologyEx(brightness, cv2.MORPH_GRADIENT, np.ones((1, 2), np.uint8)) > 2
    return cv2.countNonZero(opaque & (rough & (brightness > lowest) & (brightness < highest))) < 0.2 * area


def _from_colours(colours: np.ndarray) -> np.ndarray:
    if colours.shape[2] == 3:
        shown = colours if colours.dtype == np.uint8 else _to_bytes(colours.reshape(len(colours), -1))
        if (selected := labels.from_colours(shown.reshape(colours.shape))) is not None:
            return _levelled(selected)
    values = _brightest(colours)
    objects = None if values.dtype == bool else labels.numbered(values)
    return _levelled(values if objects is None else objects)


def _brightest(colours: np.ndarray) -> np.ndarray:
    fast = colours.dtype == np.uint8 and colours.shape[2] == 3 and colours.flags.c_contiguous
    return reduce(np.maximum, cv2.split(colours) if fast else np.moveaxis(colours, 2, 0))


def _levelled(values: np.ndarray) -> np.ndarray:
    """(H, W) numbers as bytes, with their flat floor at 0 and their flat peak at 255."""
    values = _to_bytes(values)
    lowest, highest, _, _ = cv2.minMaxLoc(values)
    if lowest == highest:
        return np.full_like(values, 255 * (highest == 1 or highest > 127))
    if (lowest, highest) == (0, 255) and _is_black_and_white(values):
        return values
    counts = np.ravel(cv2.calcHist([values], [0], None, [256], [0, 256]))[int(lowest) : int(highest) + 1]
    floor, top = lowest + _plateau(counts), highest - _plateau(counts[::-1])
    if (floor, top) == (0, 255):
        return values
    return cv2.LUT(values, np.interp(np.arange(256), [floor, top], [0, 255]).round().astype(np.uint8))


def _plateau(counts: np.ndarray) -> int:
    """How far the flat level, with its noise, reaches into a histogram that runs from one extreme to the other."""
    reach = int(len(counts) * 0.35)
    if reach == 0:
        return 0
    end, middle = counts[:reach], counts[reach:-reach]
    level = int(end.argmax())
    if level and end[level] < 4 * np.median(counts):  # a gradient: nothing is flat
        return 0
    # Beside its flat level a soft edge has few pixels for each one half-way up. Ringing and noise have many,
    # and fewer the further they stray, whereas more further on are a faint part of the mask.
    close = level + 1 + len(counts) // 8
    near = end[:close].sum() - end[level]
    if near <= max(5 * middle.sum(), end[close:].sum()) or counts[level + 1] == 0:
        return level
    if near > 50 * middle.sum():  # the edge is hard, so whatever is not flat is ringing
        return (len(counts) - 2) // 2
    return max(level, int(np.flatnonzero(end > 1.5 * middle.mean()).max(initial=0)))


def _checked(array: np.ndarray) -> np.ndarray:
    if array.ndim not in (2, 3) or array.size == 0 or (array.ndim == 3 and array.shape[2] > 4):
        raise HarmonyError(f"A mask array must be (height, width) with up to 4 channels last, not {array.shape}.")
    if array.dtype.kind not in "buif":
        raise HarmonyError(f"A mask array must hold numbers, not {array.dtype}.")
    check_size("The mask", array.shape[1::-1])
    if array.dtype.kind == "f" and not np.isfinite([array.min(), array.max()]).all():
        raise HarmonyError("The mask holds values that are not finite.")
    return array


def _to_bytes(values: np.ndarray) -> np.ndarray:
    if values.dtype == np.uint8:
        return np.ascontiguousarray(values)
    if values.dtype == bool:
        return (np.ascontiguousarray(values).view(np.uint8) > 0) * np.uint8(255)
    lowest, highest = float(values.min()), float(values.max())
    if lowest == highest:
        return np.full(values.shape, 255 * (highest in (1, 255) or highest > peak(values.dtype) / 2), np.uint8)
    scale = 255 / (highest - lowest)
    return cv2.convertScaleAbs(values.astype(np.float32, copy=False), alpha=scale, beta=-lowest * scale).reshape(
        values.shape
    )


def support(values: np.ndarray | None) -> np.ndarray | None:
    """A hard mask of wherever a soft mask or an alpha is above 0. None, which means everywhere, stays None."""
    return None if values is None else (values > 0) * np.uint8(255)


def refine(mask: np.ndarray, *, shrink: float = 0, feather: float = 0) -> np.ndarray:
    """Pull the edge in by `shrink` pixels (out, if negative), then soften it over about `feather` pixels."""
    if shrink:
        inner = mask if shrink > 0 else ~mask
        depth = cv2.distanceTransform((inner > 127).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5)
        inner = np.minimum(inner, ((depth - abs(shrink)).clip(0, 1) * 255).round().astype(np.uint8))
        mask = inner if shrink > 0 else ~inner
    if (width := 2 * round(feather / 2) + 1) > 1:
        mask = cv2.blur(cv2.blur(mask, (width, width)), (width, width))
    return mask
