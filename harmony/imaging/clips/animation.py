"""Animated GIF and WebP. Pillow would hold every frame to write one, so its single frames are joined here."""

import io
import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from PIL import ExifTags, GifImagePlugin, Image

from ...errors import HarmonyError
from ..arrays import convert
from ..decoding import naming
from ..metadata import SOFTWARE, Credits
from ..picture import Picture
from ..raster import check_size
from ..writing import OPTIONS, atomic
from .footage import Footage, Frame, RgbFrame

SUFFIXES = (".gif", ".webp")
_SIDES = {".gif": 65_535, ".webp": 16_383}
_CLEAR = 255  # the index of a GIF's transparent colour
_MILLISECOND = Fraction(1, 1000)


def moves(path: str | os.PathLike[str]) -> bool:
    """Whether a file has several frames. What is wrong with one that cannot be read is left for its reader to say."""
    with suppress(HarmonyError), _opened(Path(path)) as image:
        return image.is_animated
    return False


def read(path: Path) -> Footage:
    with _opened(path) as image:
        check_size(str(path), image.size)
        loop = image.info.get("loop")
        if image.format == "GIF":  # which counts the repeats
            loop = 1 if loop is None else loop and loop + 1
        size, count = image.size, image.n_frames
    frames = partial(_frames, path)
    return Footage(str(path), size, count, 1 / next(frames()).duration, _MILLISECOND, frames, loop=loop)


def is_ours(path: Path) -> bool:
    with _opened(path) as image:
        return image.info.get("comment") == SOFTWARE.encode() or image.getexif().get(ExifTags.Base.Software) == SOFTWARE


def write(footage: Footage, path: Path) -> None:
    suffix = path.suffix.lower()
    footage.check_square("an animation")
    if max(footage.size) > _SIDES[suffix]:
        raise HarmonyError(f"{path.name} can hold at most {_SIDES[suffix]} pixels a side.")
    if suffix == ".gif" and footage.rate > 50 and footage.loop is None:
        raise HarmonyError(f"GIF holds at most 50 frames a second, and {footage.name} has more: save it as .webp.")
    with atomic(path) as temporary, temporary.open("wb") as file:
        (_write_gif if suffix == ".gif" else _write_webp)(footage, file)


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    with naming(str(path)), Image.open(path, formats=["GIF", "WEBP"]) as image:
        yield image


def _frames(path: Path) -> Iterator[Frame]:
    with _opened(path) as image:
        time, clear, profile = Fraction(0), image.has_transparency_data, image.info.get("icc_profile") or None
        for number in range(image.n_frames):
            image.seek(number)
            pixels = np.array(image.convert("RGB"))
            alpha = np.array(image.convert("RGBA").getchannel("A")) if clear else None
            delay = round(image.info.get("duration", 0))
            duration = (delay if delay > 10 else 100) * _MILLISECOND  # as browsers play it
            yield RgbFrame(time, duration, Picture(pixels, alpha, profile))
            time += duration


def _timed(footage: Footage, rate: int) -> Iterator[tuple[Picture, int]]:
    """Each picture and how long it shows, in whole parts of a second, so that no rounding adds up."""
    frames = footage.watched("Rendering")
    last = next(frames)
    shown = round(last.time * rate)
    for frame in frames:
        delay = max(round(frame.time * rate) - shown, rate // 100 + 1)
        yield last.picture(), delay
        last, shown = frame, shown + delay
    yield last.picture(), max(round((last.time + last.duration) * rate) - shown, rate // 100 + 1)


def _write_gif(footage: Footage, file: BinaryIO) -> None:
    """A frame of an opaque clip holds only the pixels that changed, so what stands still cannot shimmer."""
    file.write(b"GIF89a" + struct.pack("<HH3B", *footage.size, 0xF0, 0, 0) + bytes(6))
    if footage.loop != 1:
        file.write(b"!\xff\x0bNETSCAPE2.0\x03\x01" + struct.pack("<HB", max((footage.loop or 0) - 1, 0), 0))
    file.write(b"!\xfe" + bytes([len(SOFTWARE)]) + SOFTWARE.encode() + b"\0")
    before = None
    for picture, delay in _timed(footage, 100):
        pixels, options = picture.srgb8(), dict[str, Any](transparency=_CLEAR, disposal=1)
        if picture.alpha is not None:
            drawn, options["disposal"] = convert(picture.alpha, np.uint8) > 127, 2
        elif before is not None:
            drawn = (pixels != before).any(2)
        else:
            drawn, options = np.ones(pixels.shape[:2], bool), {"disposal": 1}
        image, before = _indexed(pixels, drawn, 256 - ("transparency" in options)), pixels
        file.writelines(
            parts := GifImagePlugin.getdata(image, duration=10 * delay, include_color_table=True, **options)
        )
        parts.clear()  # Pillow's list lives until the next collection of garbage
    file.write(b";")


def _indexed(pixels: np.ndarray, drawn: np.ndarray, colours: int) -> Image.Image:
    indices, palette = np.full(drawn.shape, _CLEAR, np.uint8), []
    if drawn.any():
        few = Image.fromarray(pixels[drawn][None]).quantize(colours, Image.Quantize.MEDIANCUT)
        indices[drawn], palette = np.asarray(few)[0], few.getpalette() or []
    image = Image.fromarray(indices)
    image.putpalette(bytes(palette).ljust(768, b"\0"))
    return image


def _write_webp(footage: Footage, file: BinaryIO) -> None:
    extent = b"".join((side - 1).to_bytes(3, "little") for side in footage.size)
    for number, (picture, delay) in enumerate(_timed(footage, 1000)):
        if not number:
            flags = 0x0A | 0x10 * (picture.alpha is not None) | 0x20 * bool(picture.profile)  # moves, and has EXIF
            file.write(b"RIFF\0\0\0\0WEBP" + _chunk(b"VP8X", bytes([flags, 0, 0, 0]) + extent))
            file.write(_chunk(b"ICCP", picture.profile) if picture.profile else b"")
            file.write(_chunk(b"ANIM", struct.pack("<IH", 0, min(footage.loop or 0, 65_535))))
        Image.fromarray(np.asarray(picture.astype(np.uint8))).save(still := io.BytesIO(), "WebP", **OPTIONS["WebP"])
        place = bytes(6) + extent + delay.to_bytes(3, "little") + b"\2"  # it replaces the frame before
        file.write(_chunk(b"ANMF", place + still.getvalue()[12:]))
    file.write(_chunk(b"EXIF", Credits().exif(SOFTWARE).removeprefix(b"Exif\0\0")))
    if (length := file.tell() - 8) >= 2**32:
        raise ValueError("a WebP file holds at most 4 GB")
    file.seek(4)
    file.write(struct.pack("<I", length))


def _chunk(name: bytes, data: bytes) -> bytes:
    return name + struct.pack("<I", len(data)) + data + bytes(len(data) % 2)
