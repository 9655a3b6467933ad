"""Cutting a subject out of a photograph."""

import os
from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from ..errors import HarmonyError
from ..imaging import files, masks
from ..imaging.arrays import convert
from ..imaging.picture import Picture
from ..inference import selection, subject
from ..scene import fringe, placing
from ..weights import checkpoints


class NoSubject(HarmonyError):
    pass


def cutout(image: files.Source, hint: masks.MaskSource | None = None, model: str | os.PathLike[str] = "subject") -> Any:
    """The main subject on transparency, at the image's size. With a rough mask as `hint`, the object that it means.

    An array gives an RGBA array of its type.
    """
    picture = files.read(image)
    if hint is None:
        mask = subject_of(picture, model)
    else:
        mask = snapped(picture, masks.read(hint, picture, needs_background=False))
    result = lift(picture, mask)
    return np.asarray(result) if isinstance(image, np.ndarray) else files.like(image, result)


def subject_of(picture: Picture, model: str | os.PathLike[str] = "subject") -> np.ndarray:
    """The main subject's 0-255 opacity."""
    mask = subject.find(checkpoints.load_for("cutout", model), picture)
    if not cv2.hasNonZero(mask):
        raise NoSubject("No subject stands out in this picture: paint a rough mask over the one that you mean.")
    return mask


def snapped(picture: Picture, hint: np.ndarray, embedding: Any = None) -> np.ndarray:
    """The 0-255 opacity of what a rough mask means. `embedding` is the picture's, if the caller has kept it."""
    mask = selection.under_mask(picture, embedding or selection.embed(picture), hint)
    if not cv2.hasNonZero(mask):
        raise HarmonyError("No object was found under the mask: paint over the whole of the one that you mean.")
    return mask


def lift(picture: Picture, mask: np.ndarray) -> Picture:
    """What a matte selects, on transparency and with no backdrop in its edge."""
    return placing.cut(replace(fringe.lifted(picture, mask), alpha=picture.alpha), mask)


def is_opaque(picture: Picture) -> bool:
    return picture.alpha is None or bool(convert(picture.alpha.min(keepdims=True), np.uint8) >= 250)


def prepared(picture: Picture, cut: bool) -> Picture:
    """A layer's picture, fit to be placed: cut out if it is opaque and may be `cut`, and with no fringe."""
    if not (cut and is_opaque(picture)):
        return fringe.cleaned(picture)
    try:
        return lift(picture, subject_of(picture))
    except NoSubject as error:
        raise HarmonyError(
            "The cut-out is opaque and no subject stands out in it: cut it out with a mask, "
            "or keep its rectangle with cut=False or --no-cut."
        ) from error
