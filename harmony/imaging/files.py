"""The one reader and the one writer of pictures, in every form that a caller may use."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image

from ..errors import HarmonyError, cause
from . import clips, colour, decoding, writing
from .arrays import bands, convert
from .clips.footage import Footage
from .decoding import opened
from .picture import Picture
from .raster import Raster, check_size
from .writing import atomic

__all__ = ["Source", "atomic", "form_of", "like", "opened", "pictures_in", "read", "size_of", "values_of", "write"]

Source = str | os.PathLike[str] | Image.Image | np.ndarray | Picture

SUFFIXES = (*writing.FORMATS, *decoding.HEIC, ".jfif", ".bmp", ".gif")


def pictures_in(folder: Path, suffixes: tuple[str, ...] = SUFFIXES) -> list[Path]:
    """The picture files directly in a folder, without hidden ones, in order of name."""
    try:
        return sorted(p for p in folder.iterdir() if p.suffix.lower() in suffixes and not p.name.startswith("."))
    except OSError as error:
        raise HarmonyError(f"Cannot read the folder {folder}: {cause(error)}.") from error


def read(source: Source) -> Picture:
    """A file, a Pillow image or an array as a `Picture`."""
    if isinstance(source, Picture):
        return source
    if isinstance(source, np.ndarray):
        return _picture(Raster(source), "A float image")
    encoded = _encoded(source)
    raster, name = decoding.decode(encoded), decoding.name_of(encoded)
    raster = raster._replace(values=_shades(raster.values))
    with decoding.naming(name):
        return _picture(raster, f"The floats in {name}")


def values_of(source: Source) -> np.ndarray:
    """The upright numbers that a source holds, of whatever type and range, and with no colour management."""
    return np.asarray(source) if isinstance(source, np.ndarray | Picture) else decoding.decode(_encoded(source)).values


def size_of(path: Path) -> tuple[int, int]:
    """A file's upright (width, height), from its header alone."""
    return decoding.header(path).size


def write(source: Source | Footage, path: str | os.PathLike[str]) -> None:
    """Save a picture or a clip, all or nothing, in the format of the path's extension, with its colours and alpha."""
    if isinstance(source, Footage):
        clips.save(source, Path(path))
    else:
        writing.save(read(source), Path(path))


def like(source: Source, result: Picture) -> Any:
    """A result in the form that its source came in."""
    return form_of(source)(result)


def form_of(source: Source) -> Callable[[Picture], Any]:
    """What gives results of any size their source's form. It keeps no hold on the source.

    An array gives an array with the same channels, and a file or a Pillow image gives a Pillow image. Pillow cannot
    hold deeper colour than 8 bits, so that stays a `Picture`.
    """
    if isinstance(source, np.ndarray):
        return np.asarray if source.shape[2:] > (2,) else partial(_grey_array, source.shape[2:])
    if isinstance(source, Picture):
        return lambda result: result
    return lambda result: result.to_pillow() if result.pixels.dtype == np.uint8 else result


def _grey_array(channels: tuple[int, ...], result: Picture) -> np.ndarray:
    grey = result.pixels[..., 0].copy()
    for rows in bands(grey):
        pixels = result.pixels[rows]
        brightness = convert(pixels, np.float32) @ np.array([0.299, 0.587, 0.114], np.float32)
        np.copyto(grey[rows], convert(brightness, grey.dtype), where=(pixels != pixels[..., :1]).any(2))
    return (grey if result.alpha is None else np.dstack([grey, result.alpha])).reshape(*grey.shape, *channels)


def _encoded(source: Source) -> Path | Image.Image:
    if not isinstance(source, str | os.PathLike | Image.Image):
        raise HarmonyError(f"A picture must be a path, a Pillow image or a numpy array, not {type(source).__name__}.")
    return source if isinstance(source, Image.Image) else Path(source)


def _shades(values: np.ndarray) -> np.ndarray:
    """A file's signed or 32-bit integers as uint16. Pillow's mode I stores 16-bit levels in 32 bits."""
    if values.dtype.kind == "f" or (values.dtype.kind == "u" and values.itemsize <= 2):
        return values
    if values.itemsize > 2 and values.max() <= 65535:
        return values.clip(0).astype(np.uint16)
    return convert(values, np.uint16)


def _picture(raster: Raster, floats: str) -> Picture:
    array, profile, dpi, credits = raster
    if array.ndim not in (2, 3) or array.size == 0 or (array.ndim == 3 and array.shape[2] > 4):
        raise HarmonyError(f"An image array must be (height, width) with up to 4 channels last, not {array.shape}.")
    check_size("The image", array.shape[1::-1], array.dtype)
    array = array.astype(array.dtype.newbyteorder("="), copy=False)
    if array.dtype.kind == "f":
        if not -0.01 <= array.min() <= array.max() <= 1.01:
            raise HarmonyError(f"{floats} must run from 0 to 1, not from {array.min():g} to {array.max():g}.")
    elif array.dtype not in (np.uint8, np.uint16):
        raise HarmonyError(f"An image array must be uint8, uint16 or float, not {array.dtype}.")
    array = np.atleast_3d(array)
    alpha = np.ascontiguousarray(array[..., -1]) if array.shape[2] in (2, 4) else None
    pixels = array[..., : 3 if array.shape[2] > 2 else 1]
    if array.shape[2] == 4 and array.dtype.kind == "u":
        pixels = cv2.cvtColor(array, cv2.COLOR_RGBA2RGB)  # ten times as fast as numpy's copy
    if profile and colour.space_of(profile) == "GRAY":  # only its tone curve matters
        pixels = convert(colour.grey_curve(profile), pixels.dtype)[convert(pixels, np.uint16)]
    pixels = np.ascontiguousarray(pixels) if pixels.shape[2] == 3 else np.repeat(pixels, 3, 2)
    profile = colour.unpadded(profile) if profile and colour.space_of(profile) == "RGB" else None
    colour.same(profile, None)  # refuses a damaged profile while the file's name is at hand
    dpi = (float(dpi[0]), float(dpi[1])) if dpi and all(1 < dots < 1e7 for dots in dpi) else None
    return Picture(pixels, alpha, profile, dpi, credits)
