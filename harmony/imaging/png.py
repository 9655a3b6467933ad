"""The parts of PNG that Pillow lacks: 16-bit colour, the cICP chunk, and a fast encoder."""

import os
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from .metadata import SOFTWARE

if TYPE_CHECKING:
    from .picture import Picture

_HEAD = 33  # bytes of the signature and the IHDR chunk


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
    """OpenCV holds 16-bit colour and is twice as fast as Pillow."""
    picture = picture.astype(np.uint16) if picture.pixels.dtype.kind == "f" else picture
    array = cv2.cvtColor(np.asarray(picture), cv2.COLOR_RGB2BGR if picture.alpha is None else cv2.COLOR_RGBA2BGRA)
    encoded, data = cv2.imencode(".png", array)
    if not encoded:
        raise OSError("the picture cannot be encoded as PNG")
    with path.open("wb") as file:
        file.write(data.data[:_HEAD])
        for chunk in _chunks(picture):
            file.write(struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)))
        file.write(data.data[_HEAD:])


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
