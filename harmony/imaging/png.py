"""The parts of PNG that Pillow lacks: 16-bit colour, the cICP chunk, and a fast encoder."""

import os
import struct
import zlib
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np
from isal import isal_zlib

from .arrays import bands
from .metadata import SOFTWARE

if TYPE_CHECKING:
    from .picture import Picture

_HEAD = 33  # bytes of the signature and the IHDR chunk
_UP = 2  # the number of a filter


def decode(path: Path) -> np.ndarray:
    """The values at their own depth, with a transparent colour made into alpha."""
    import imagecodecs

    return imagecodecs.png_decode(path.read_bytes())


def code_points(path: Path) -> tuple[int, int] | None:
    """The primaries and the transfer function in a cICP chunk."""
    with path.open("rb") as file:
        file.seek(_HEAD)
        while (head := file.read(8))[4:] not in (b"", b"IDAT"):
            if head == b"\0\0\0\4cICP":
                primaries, transfer, _, full_range = file.read(4)
                if not full_range:
                    raise ValueError("it has video's narrow range of levels, so export it at full range first")
                return primaries, transfer
            file.seek(int.from_bytes(head[:4]) + 4, os.SEEK_CUR)
    return None


def write(picture: "Picture", path: Path) -> None:
    """With ISA-L's deflate it is four times as fast as OpenCV's encoder, and the file is no larger."""
    picture = picture.astype(np.uint16) if picture.pixels.dtype.kind == "f" else picture
    depth, kind = 8 * picture.pixels.itemsize, 2 if picture.alpha is None else 6
    head = b"IHDR" + struct.pack(">II5B", *picture.size, depth, kind, 0, 0, 0)
    with path.open("wb") as file:
        file.write(b"\x89PNG\r\n\x1a\n")
        for chunk in chain([head], _chunks(picture), (b"IDAT" + x for x in _deflated(picture) if x), [b"IEND"]):
            file.writelines((struct.pack(">I", len(chunk) - 4), chunk, struct.pack(">I", isal_zlib.crc32(chunk))))


def _deflated(picture: "Picture") -> Iterator[bytes]:
    """Each row is stored as its difference from the one above."""
    deflate, above = isal_zlib.compressobj(1), np.zeros(1, np.uint8)
    for rows in bands(picture.pixels):
        band = picture.cropped((rows, slice(None)))
        values = band.pixels if band.alpha is None else cv2.merge([band.pixels, band.alpha])
        stored = np.ascontiguousarray(values, values.dtype.newbyteorder(">")).reshape(len(values), -1).view(np.uint8)
        lines = np.empty((len(stored), 1 + stored.shape[1]), np.uint8)
        lines[:, 0], lines[0, 1:], above = _UP, stored[0] - above, stored[-1]
        np.subtract(stored[1:], stored[:-1], out=lines[1:, 1:])
        yield deflate.compress(lines.data)
    yield deflate.flush()


def _chunks(picture: "Picture") -> Iterator[bytes]:
    """Each is its type followed by its data."""
    yield b"tEXtSoftware\0" + SOFTWARE.encode()
    if picture.profile:
        yield b"iCCPICC profile\0\0" + zlib.compress(picture.profile)
    if picture.dpi:
        yield b"pHYs" + struct.pack(">IIB", *(round(dots / 0.0254) for dots in picture.dpi), 1)
    if any(picture.credits):
        yield b"eXIf" + picture.credits.exif().removeprefix(b"Exif\0\0")
        yield b"iTXtXML:com.adobe.xmp" + bytes(5) + picture.credits.xmp()
        for key, text in zip(("Author", "Copyright", "Description", "Creation Time"), picture.credits, strict=True):
            if text:
                yield b"iTXt" + key.encode() + bytes(5) + text.encode()
