"""Taking a file in, and telling what kind it is."""

from pathlib import Path
from typing import Any

import numpy as np
from starlette.responses import Response

from ..api import cutting
from ..imaging import files, masks
from ..imaging.arrays import convert
from ..imaging.picture import Picture
from .answers import answer
from .document import Shape, Stamp
from .messages import Fit
from .store import Store
from .work import Work

_SAMPLE = (256, 256)
_LABELS = 8  # a picture of so few colours is no photograph


def take(store: Store, path: Path, secret: str, *, as_mask: bool) -> dict[str, Any]:
    """Its id and size, and whether it looks like a mask or has transparency."""
    if as_mask:
        values = masks.interpret(path)
        key = store.add(path, size := (values.shape[1], values.shape[0]), secret)
        store.large.put(("mask", key), values)
        return {"id": key, "size": size, "masklike": True, "transparent": False}
    picture = files.read(path)
    key, sample = store.add(path, picture.size, secret), picture.decimated(_SAMPLE)
    if not (masklike := _is_mask(sample)):
        store.large.put(("picture", key), picture)
    return {"id": key, "size": picture.size, "masklike": masklike, "transparent": not cutting.is_opaque(picture)}


def _is_mask(sample: Picture) -> bool:
    """Whether it is a few flat colours, or mostly black and white with soft edges or JPEG's ringing between them."""
    pixels = convert(sample.pixels, np.uint8).astype(int)
    if sample.alpha is not None and not cutting.is_opaque(sample):
        seen = pixels[convert(sample.alpha, np.uint8) > 127]
        return len(np.unique(seen @ (65536, 256, 1))) <= 2
    if 1 < len(np.unique(pixels @ (65536, 256, 1))) <= _LABELS:
        return True
    grey = pixels[..., 1]
    dark, light = (grey < 32).mean(), (grey > 223).mean()
    return bool(np.ptp(pixels, axis=2).max() < 24 and 1 - dark - light < min(0.25, 1.5 * dark, 1.5 * light))


def fit(work: Work, asked: Fit) -> Response:
    """Refuses a mask that is not of its picture's shape, and tells whether it means the selected object."""
    key = work.document.picture
    masks.check_shape(work.uploads[asked.mask].size, work.uploads[key].size)
    if not asked.selected:
        return answer({"overlaps": False})
    shapes = Shape(marks=(Stamp(mask=asked.mask),)), work.document.item(asked.selected)
    new, old = (work.painted(key, shape) > 127 for shape in shapes)
    return answer({"overlaps": bool((new & old).sum() >= min(new.sum(), old.sum()) / 2)})
