"""From a file or a Pillow image to its values. TIFF goes to tifffile, and all else to Pillow."""

import logging
import os
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image, ImageCms, IptcImagePlugin, PngImagePlugin, UnidentifiedImageError

from ..errors import HarmonyError, cause
from . import colour, png
from .arrays import bands
from .metadata import credits_in
from .raster import MAX_PIXELS, Header, Raster, check_single, check_size, upright, upright_size

HEIC = (".heic", ".heif")
VIDEO = (
    *(".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".wmv", ".mpg", ".mpeg", ".mts", ".m2ts", ".ts"),
    *(".3gp", ".ogv", ".mxf", ".flv"),
)
_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
# What decoders raise on a damaged file: each has its own.
_DAMAGE = (OSError, ValueError, SyntaxError, EOFError, RuntimeError, LookupError, TypeError, struct.error)

# Pillow warns from 89 MP and refuses from 179. Our own limit lies between, and is checked for every picture.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.TiffImagePlugin")  # on junk in EXIF
logging.getLogger("imagecodecs").addHandler(logging.NullHandler())
PngImagePlugin.MAX_TEXT_CHUNK = PngImagePlugin.MAX_TEXT_MEMORY  # 64 MB: Photoshop's XMP outgrows the usual 1 MB


def decode(source: Path | Image.Image) -> Raster:
    """A file's only picture, or the current frame of a Pillow image."""
    if isinstance(source, Image.Image):
        with naming(name_of(source)):
            check_size("The image", source.size)
            return _from_pillow(source, _values(source))
    with naming(str(source)):
        if _is_tiff(source):
            from . import tiff

            return tiff.decode(source)
        with opened(source) as image:
            deep = image.format == "PNG" and ";16" in str(image.tile)  # type: ignore[attr-defined]
            image.load()  # reports a truncated file, and finds a PNG's late metadata
            return _from_pillow(image, png.decode(source) if deep else _values(image))


def header(path: Path) -> Header:
    """What is known without decoding. A file that is no single picture within the limits is refused."""
    with naming(str(path)):
        if _is_tiff(path):
            from . import tiff

            return tiff.header(path)
        with opened(path) as image:
            tags = _tags(image)
            return Header(upright_size(image.size, tags.get("Orientation")), tags.get("Software"))


@contextmanager
def opened(path: Path) -> Iterator[Image.Image]:
    """A picture file in Pillow, with only its header read. A failure to decode it within the block names the file."""
    with naming(str(path)), Image.open(path, formats=_formats()) as image:
        check_size(str(path), image.size)
        if image.format != "MPO":  # a camera's JPEG, followed by a preview or a gain map
            check_single(str(path), getattr(image, "n_frames", 1), "frames")
        yield image


def name_of(source: Path | Image.Image) -> str:
    return str(source if isinstance(source, Path) else getattr(source, "filename", "") or "the image")


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Turn a failure to read a picture into a sentence that names it."""
    try:
        yield
    except HarmonyError:
        raise
    except Image.DecompressionBombError as error:
        raise HarmonyError(f"{name} is over the limit of {MAX_PIXELS // 10**6} megapixels.") from error
    except UnidentifiedImageError as error:
        if name.lower().endswith(VIDEO):
            raise HarmonyError(f"{name} is a video, but a picture is needed here.") from error
        if name.lower().endswith(HEIC) and "HEIF" not in _formats():
            raise HarmonyError(f"{name} is a HEIC file: run `pip install pillow-heif` to read it.") from error
        raise HarmonyError(f"{name} is damaged, or is not a JPEG, PNG, WebP, TIFF, AVIF or HEIC picture.") from error
    except ImageCms.PyCMSError as error:
        raise HarmonyError(f"{name} has a damaged colour profile.") from error
    except _DAMAGE as error:
        raise HarmonyError(f"Cannot read {name}: {cause(error)}.") from error


@cache
def _formats() -> list[str]:
    formats = ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "BMP", "GIF"]
    with suppress(ImportError):
        import pillow_heif

        pillow_heif.register_heif_opener()
        formats.append("HEIF")
    return formats


def _is_tiff(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) in _TIFF_SIGNATURES


def _values(image: Image.Image) -> np.ndarray:
    if image.mode == "CMYK":
        return colour.from_cmyk(np.asarray(image), image.info.get("icc_profile"))
    if image.mode[0] in "IF":  # deep grey
        values, clear = np.asarray(image), image.info.get("transparency")
        return values if clear is None else np.dstack([values, (values != clear) * np.uint16(65535)])
    mode = "RGBA" if image.has_transparency_data else "L" if image.mode in ("1", "L") else "RGB"
    values = np.empty((image.height, image.width, len(mode)), np.uint8)
    for rows in bands(values):  # whole, Pillow would copy it three times
        band = image.crop((0, rows.start, image.width, min(rows.stop, image.height)))
        values[rows] = np.atleast_3d(np.asarray(band if band.mode == mode else band.convert(mode)))
    return values[..., 0] if mode == "L" else values


def _from_pillow(image: Image.Image, values: np.ndarray) -> Raster:
    tags = _tags(image)
    credits = credits_in(tags, tags.get("xmp") or tags.get("XML:com.adobe.xmp"))
    return Raster(upright(values, tags.get("Orientation")), _profile(image), image.info.get("dpi"), credits)


def _tags(image: Image.Image) -> dict[Any, Any]:
    """Pillow's `info`, EXIF tags by name and IPTC records by number. Junk among them is passed over."""
    tags: dict[Any, Any] = dict(image.info)
    with suppress(*_DAMAGE):
        exif = Image.Image.getexif(image)  # a PNG's own method would decode the pixels
        tags |= {ExifTags.TAGS.get(code): value for code, value in exif.items()}
        dates = exif.get_ifd(ExifTags.IFD.Exif).items()
        tags = {ExifTags.TAGS.get(code): value for code, value in dates} | tags
    if "photoshop" in tags:
        with suppress(*_DAMAGE):
            tags |= IptcImagePlugin.getiptcinfo(image) or {}  # type: ignore[arg-type]
    return tags


def _profile(image: Image.Image) -> bytes | None:
    """The colour space, by each format's own order of precedence."""
    info, path = image.info, getattr(image, "filename", "")
    embedded = info.get("icc_profile") or None
    if image.format == "PNG" and os.path.isfile(path) and (codes := png.code_points(Path(path))):
        coded = colour.from_code_points(*codes)
        return embedded if colour.space_of(embedded) == "RGB" and colour.same(embedded, coded) else coded
    if embedded or "srgb" in info:
        return embedded
    if nclx := info.get("nclx_profile"):
        return colour.from_code_points(nclx["color_primaries"], nclx["transfer_characteristics"])
    if image.format == "AVIF" and os.path.isfile(path):
        with open(path, "rb") as file:  # Pillow does not pass this box on. It is in the header, before the pixels
            box = file.read(2**16).partition(b"colrnclx")[2]
        return colour.from_code_points(*struct.unpack_from(">HH", box)) if box else None
    return colour.from_gamma(info.get("gamma"), info.get("chromaticity"))
