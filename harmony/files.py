"""The one reader and the one writer of pictures."""

import io
import os
import secrets
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageCms, ImageOps, UnidentifiedImageError

from .errors import HarmonyError
from .picture import SRGB, Picture, convert, gamut_of

Source = str | os.PathLike[str] | Image.Image | np.ndarray | Picture

MAX_PIXELS = 130_000_000
_HEIC = (".heic", ".heif")
_JPEG = {"format": "JPEG", "quality": 95, "subsampling": 0}
_TIFF = {"format": "TIFF", "compression": "tiff_adobe_deflate"}
_WRITERS: dict[str, dict[str, Any]] = {
    ".png": {"format": "PNG", "compress_level": 1},
    ".jpg": _JPEG,
    ".jpeg": _JPEG,
    ".webp": {"format": "WEBP", "lossless": True, "exact": True, "method": 1, "quality": 20},
    ".tif": _TIFF,
    ".tiff": _TIFF,
    ".avif": {"format": "AVIF", "quality": 90, "subsampling": "4:4:4"},
}
SUFFIXES = (*_WRITERS, *_HEIC, ".jfif", ".bmp", ".gif")

# Pillow warns from 89 MP and refuses from 179. Our own limit lies between, and is checked for every picture.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


def pictures_in(folder: Path) -> list[Path]:
    """The picture files directly in a folder, without hidden ones, in order of name."""
    try:
        return sorted(p for p in folder.iterdir() if p.suffix.lower() in SUFFIXES and not p.name.startswith("."))
    except OSError as error:
        raise HarmonyError(f"Cannot read the folder {folder}: {_cause(error)}.") from error


def read(source: Source) -> Picture:
    """A file, a Pillow image or an array as a `Picture`."""
    if isinstance(source, Picture):
        return source
    if isinstance(source, np.ndarray):
        return _from_array(source)
    if isinstance(source, Image.Image):
        with _decoding(getattr(source, "filename", "") or "the image"):
            _check_size("The image", source.size)
            return _from_pillow(ImageOps.exif_transpose(source))
    if not isinstance(source, str | os.PathLike):
        raise HarmonyError(f"A picture must be a path, a Pillow image or a numpy array, not {type(source).__name__}.")
    with opened(Path(source)) as image:
        if _has_16_bit_colour(image):
            return _from_16_bit_colour(Path(source), image)
        ImageOps.exif_transpose(image, in_place=True)
        return _from_pillow(image)


def size_of(path: Path) -> tuple[int, int]:
    """A file's upright (width, height), from its header alone."""
    with opened(path) as image:
        turned = image.format != "TIFF" and Image.Image.getexif(image).get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
        return (image.height, image.width) if turned else image.size


def like(source: Source, result: Picture) -> Any:
    """A result in the form that its source came in.

    An array gives an array of the same shape and type, and a file or a Pillow image gives a Pillow image. Pillow
    cannot hold 16-bit colour, so that stays a `Picture`.
    """
    if isinstance(source, np.ndarray):
        if source.ndim == 3 and source.shape[2] > 2:
            return np.asarray(result)
        grey = convert(result.pixels, np.float32) @ np.array([0.299, 0.587, 0.114], np.float32)
        neutral = (result.pixels == result.pixels[..., :1]).all(2)
        grey = np.where(neutral, result.pixels[..., 0], convert(grey, source.dtype))
        return (grey if result.alpha is None else np.dstack([grey, result.alpha])).reshape(source.shape)
    return result if isinstance(source, Picture) or result.pixels.dtype != np.uint8 else result.to_pillow()


def write(source: Source, path: str | os.PathLike[str]) -> None:
    """Save a picture, all or nothing, in the format of the path's extension, with its profile, depth and alpha."""
    path, picture = Path(path), read(source)
    options = writer_for(path)
    if options is _JPEG and picture.alpha is not None:
        if convert(picture.alpha, np.uint8).min() < 255:
            raise HarmonyError(f"{path.name} would lose the picture's transparency: save it as PNG instead.")
        picture = Picture(picture.pixels, None, picture.profile, picture.dpi)
    with atomic(path) as temporary:
        deep = picture.pixels.dtype != np.uint8
        if options["format"] == "PNG" and (deep or picture.dpi in (None, (72, 72))):  # 72 means no resolution
            _write_png(picture.astype(np.uint16) if deep else picture, temporary)
        elif options is _TIFF and deep:
            import tifffile

            array = np.asarray(picture.astype(np.uint16))
            tifffile.imwrite(temporary, array, photometric="rgb", iccprofile=picture.profile, resolution=picture.dpi)
        else:
            image = picture.to_pillow()
            image.save(temporary, **options, **{str(key): value for key, value in image.info.items()})


def writer_for(path: Path) -> dict[str, Any]:
    """Pillow's options for a path's extension."""
    if path.suffix.lower() not in _WRITERS:
        raise HarmonyError(f"Cannot write {path.name}: its name must end in one of {', '.join(_WRITERS)}.")
    return _WRITERS[path.suffix.lower()]


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """A temporary path to write to, which takes the place of `path` only if the block finishes."""
    temporary = path.parent / f".{secrets.token_hex(8)}.part"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield temporary
        temporary.replace(path)
    except HarmonyError:
        raise
    except (OSError, ValueError) as error:  # ValueError: a size that the format cannot hold
        raise HarmonyError(f"Cannot write {path}: {_cause(error)}.") from error
    finally:
        with suppress(OSError):
            temporary.unlink()


@contextmanager
def opened(path: Path) -> Iterator[Image.Image]:
    """A picture file with only its header read. A failure to decode it within the block names the file."""
    with _decoding(str(path)), Image.open(path, formats=_formats()) as image:
        _check_size(str(path), image.size)
        yield image


@cache
def _formats() -> list[str]:
    formats = ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "BMP", "GIF"]
    with suppress(ImportError):
        import pillow_heif

        pillow_heif.register_heif_opener()
        formats.append("HEIF")
    return formats


@contextmanager
def _decoding(name: str) -> Iterator[None]:
    try:
        yield
    except HarmonyError:
        raise
    except Image.DecompressionBombError as error:
        raise HarmonyError(f"{name} is over the limit of {MAX_PIXELS // 10**6} megapixels.") from error
    except UnidentifiedImageError as error:
        if name.lower().endswith(_HEIC) and "HEIF" not in _formats():
            raise HarmonyError(f"{name} is a HEIC file: run `pip install pillow-heif` to read it.") from error
        raise HarmonyError(f"{name} is damaged, or is not a JPEG, PNG, WebP, TIFF, AVIF or HEIC picture.") from error
    except ImageCms.PyCMSError as error:
        raise HarmonyError(f"{name} has a damaged colour profile.") from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:  # each decoder has its own
        raise HarmonyError(f"Cannot read {name}: {_cause(error)}.") from error


def _cause(error: Exception) -> str:
    text = (getattr(error, "strerror", None) or str(error) or type(error).__name__).splitlines()[0].rstrip(".")
    return text[0].lower() + text[1:]


def _check_size(name: str, size: tuple[int, ...]) -> None:
    if size[0] * size[1] > MAX_PIXELS:
        raise HarmonyError(f"{name} is {size[0]}x{size[1]}, over the limit of {MAX_PIXELS // 10**6} megapixels.")


def _from_array(array: np.ndarray, profile: bytes | None = None, dpi: Any = None) -> Picture:
    if array.ndim not in (2, 3) or array.size == 0 or (array.ndim == 3 and array.shape[2] > 4):
        raise HarmonyError(f"An image array must be (height, width) with up to 4 channels last, not {array.shape}.")
    _check_size("The image", array.shape[1::-1])
    array = array.astype(array.dtype.newbyteorder("="), copy=False)
    if array.dtype.kind == "f":
        if not -0.01 <= array.min() <= array.max() <= 1.01:
            raise HarmonyError(f"A float image must run from 0 to 1, not from {array.min():g} to {array.max():g}.")
    elif array.dtype not in (np.uint8, np.uint16):
        raise HarmonyError(f"An image array must be uint8, uint16 or float, not {array.dtype}.")
    array = np.atleast_3d(array)
    alpha = np.ascontiguousarray(array[..., -1]) if array.shape[2] in (2, 4) else None
    pixels = np.ascontiguousarray(array[..., :3]) if array.shape[2] > 2 else np.repeat(array[..., :1], 3, 2)
    if profile and profile[16:20] == b"GRAY":  # only its tone curve matters
        ramp = Image.fromarray(np.arange(256, dtype=np.uint8)[None])
        curve = np.asarray(_to_srgb(ramp, profile))[0, :, 1] / 255
        levels = np.interp(np.linspace(0, 255, 65536), np.arange(256), curve)
        pixels = convert(levels, pixels.dtype)[convert(pixels, np.uint16)]
    if profile and profile[16:20] != b"RGB ":
        profile = None
    gamut_of(profile)  # refuses a damaged profile while the file's name is at hand
    return Picture(pixels, alpha, profile, (float(dpi[0]), float(dpi[1])) if dpi and min(dpi) > 1 else None)


def _to_srgb(image: Image.Image, profile: bytes) -> Any:
    return ImageCms.profileToProfile(image, io.BytesIO(profile), SRGB, outputMode="RGB")


def _from_pillow(image: Image.Image) -> Picture:
    profile, dpi = image.info.get("icc_profile") or None, image.info.get("dpi")
    if image.mode[0] in "IF":  # deep greyscale
        values = np.asarray(image)
        return _from_array(values if image.mode == "F" else values.clip(0, 65535).astype(np.uint16), profile, dpi)
    if image.mode == "CMYK" and profile and profile[16:20] == b"CMYK":
        image = _to_srgb(image, profile)
    mode = "RGBA" if image.has_transparency_data else "RGB"
    return _from_array(np.asarray(image if image.mode == mode else image.convert(mode)), profile, dpi)


def _has_16_bit_colour(image: Any) -> bool:
    return image.mode in ("RGB", "RGBA") and (
        (image.format == "PNG" and ";16" in image.tile[0].args)
        or (image.format == "TIFF" and 16 in image.tag_v2.get(ExifTags.Base.BitsPerSample, ()))
    )


def _from_16_bit_colour(path: Path, image: Image.Image) -> Picture:
    image.load()  # reports a truncated file, and finds a PNG's late metadata
    array = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)
    if array is None:
        raise OSError("its 16-bit layout is not supported")
    array = cv2.cvtColor(array, cv2.COLOR_BGRA2RGBA if array.shape[2] == 4 else cv2.COLOR_BGR2RGB)
    orientation = (
        image.getexif().get(ExifTags.Base.Orientation, 1) if image.format == "PNG" else 1
    )  # TIFF comes upright
    array = array.swapaxes(0, 1) if orientation in (5, 6, 7, 8) else array
    array = array[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]
    return _from_array(array, image.info.get("icc_profile"), image.info.get("dpi"))


def _write_png(picture: Picture, path: Path) -> None:
    """OpenCV holds 16-bit colour and is twice as fast as Pillow, but writes no resolution."""
    array = cv2.cvtColor(np.asarray(picture), cv2.COLOR_RGB2BGR if picture.alpha is None else cv2.COLOR_RGBA2BGRA)
    profiles = [np.frombuffer(picture.profile, np.uint8)] if picture.profile else []
    encoded, data = cv2.imencodeWithMetadata(".png", array, [cv2.IMAGE_METADATA_ICCP] * len(profiles), profiles)
    if not encoded:
        raise OSError("the picture cannot be encoded as PNG")
    path.write_bytes(data.tobytes())
