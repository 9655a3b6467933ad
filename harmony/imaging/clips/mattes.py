"""A mask for each frame of a clip: from a video, a folder of masks, or one still mask."""

import os
import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import repeat, zip_longest
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ...errors import HarmonyError
from .. import files, masks
from ..arrays import convert
from ..picture import Picture
from ..raster import upright
from . import is_clip, read
from .footage import Footage, Frame, RgbFrame

_NOISE = 6  # levels round black and white that are compression's, and no part of a soft edge
_TINT = 16  # levels of chroma: more than that, and a matte is painted in colours

Matted = Callable[[], Iterator[tuple[Frame, Any]]]


def paired(
    footage: Footage, source: masks.MaskSource | None, *, invert: bool = False, needs_background: bool = False
) -> Matted:
    """What gives each frame with its 0-255 mask, which may be empty, or with None if there is no source.

    A source of another length or shape is refused now.
    """
    if source is None:
        return lambda: zip(footage.frames(), repeat(None))
    if is_clip(source):
        matte = read(source)
        _check(footage, matte.name, matte.count, "frames", [matte.size])
        each: Callable[[], Iterator[np.ndarray]] = partial(_from_clip, matte)
    elif isinstance(source, str | os.PathLike) and os.path.isdir(source):
        paths = sorted(files.pictures_in(Path(source)), key=_numbered)
        _check(footage, str(source), len(paths), "masks", map(files.size_of, paths))
        each = partial(map, masks.interpret, paths)
    else:
        opaque = Picture(footage.first().picture().pixels)
        still = masks.read(source, opaque, invert=invert, needs_background=needs_background)
        return lambda: zip(footage.frames(), repeat(still))

    def pairs() -> Iterator[tuple[Frame, np.ndarray]]:
        for frame, mask in zip_longest(footage.frames(), each()):
            if frame is None or mask is None:
                raise HarmonyError(f"{footage.name} and its matte differ in length: some frames cannot be decoded.")
            mask = masks.fitted(mask, footage.size)
            yield frame, ~mask if invert else mask

    return pairs


def _check(footage: Footage, name: str, count: int, parts: str, sizes: Any) -> None:
    if count != footage.count:
        raise HarmonyError(f"The matte {name} has {count} {parts}, but {footage.name} has {footage.count} frames.")
    for size in sizes:
        if not masks.same_shape(size, footage.size):
            own, wanted = ("x".join(map(str, x)) for x in (size, footage.size))
            raise HarmonyError(f"The matte {name} is {own} but {footage.name} is {wanted}: another aspect ratio.")


def _numbered(path: Path) -> list[Any]:
    """An order in which 2.png comes before 10.png."""
    return [int(part) if n % 2 else part for n, part in enumerate(re.split(r"([0-9]+)", path.stem.casefold()))]


def _from_clip(matte: Footage) -> Iterator[np.ndarray]:
    """Levels are set once, so that an empty frame's noise is not taken for a faint mask, and a fade stays one."""
    table = None
    for frame in matte.frames():
        grey, alpha = _brightness(frame)
        if alpha is not None and alpha.min() < 230:
            yield convert(alpha, np.uint8)
        elif grey is None:
            yield masks.interpret(frame.picture())
        else:
            table = _levels(grey) if table is None else table
            yield cv2.LUT(grey, table)


def _brightness(frame: Any) -> tuple[np.ndarray | None, np.ndarray | None]:
    """A frame's stored grey levels, unless it is in colour, and its alpha, both as bytes."""
    if isinstance(frame, RgbFrame):
        picture = frame.whole.astype(np.uint8)
        red, green, blue = cv2.split(picture.pixels)
        tinted = max(cv2.norm(red, green, cv2.NORM_INF), cv2.norm(blue, green, cv2.NORM_INF)) > 2 * _TINT
        return None if tinted else green, picture.alpha
    scale, turn = 2.0 ** (8 - frame.bits), frame.coding.orientation
    luma, u, v, *alpha = (x if scale == 1 else cv2.convertScaleAbs(x, alpha=scale) for x in frame.planes)
    tinted = any(abs(level - 128) > _TINT for x in (u, v) for level in cv2.minMaxLoc(x[::4])[:2])
    return None if tinted else upright(luma, turn), upright(alpha[0], turn) if alpha else None


def _levels(grey: np.ndarray) -> np.ndarray:
    """A matte's range is often wrongly tagged, so its own black or white decides."""
    counts = np.bincount(grey[::4, ::4].ravel(), minlength=256)
    limited = counts[12:21].sum() + counts[231:240].sum() > counts[:5].sum() + counts[251:].sum()
    black, white = (16, 235) if limited else (0, 255)
    return np.interp(np.arange(256), (black + _NOISE, white - _NOISE), (0, 255)).round().astype(np.uint8)
