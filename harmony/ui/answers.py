"""An answer for the canvas: a line of JSON, and after it some pictures."""

import json
import secrets
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from starlette.responses import Response

from ..imaging.arrays import bounds
from ..imaging.picture import Picture
from .cache import Cache

_JPEG = (cv2.IMWRITE_JPEG_QUALITY, 93, cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444)
_BLOCK = 8  # JPEG's, so that a patch has the pixels that a whole frame would


def answer(facts: dict[str, Any], pictures: Sequence[bytes] = ()) -> Response:
    head = json.dumps(facts | {"lengths": [len(data) for data in pictures]}, separators=(",", ":"))
    return Response(b"".join([head.encode(), b"\n", *pictures]), media_type="application/octet-stream")


def encoded(picture: Picture, *, lossless: bool = False) -> bytes:
    """An 8-bit sRGB picture as a JPEG if that may be, or else a PNG."""
    pixels = cv2.cvtColor(picture.pixels, cv2.COLOR_RGB2BGR)
    if picture.alpha is not None and picture.alpha.min() < 255:
        return cv2.imencode(".png", cv2.merge([pixels, picture.alpha]))[1].tobytes()
    return (cv2.imencode(".png", pixels) if lossless else cv2.imencode(".jpg", pixels, _JPEG))[1].tobytes()


def frame(cache: Cache, picture: Picture, have: str, facts: dict[str, Any], *, lossless: bool = False) -> Response:
    """Only the rectangle in which a picture differs from the frame that the browser has, if that is still known."""
    left, top, right, bottom = _difference(cache.pop(("frame", have)), picture)
    cache.put(("frame", token := secrets.token_hex(16)), picture)
    patch = [encoded(picture.cropped(np.s_[top:bottom, left:right]), lossless=lossless)] if right > left else []
    return answer(facts | {"token": token, "frame": picture.size, "at": (left, top)}, patch)


def _difference(old: Picture | None, new: Picture) -> tuple[int, int, int, int]:
    if old is None or old.size != new.size or (old.alpha is None) != (new.alpha is None):
        return 0, 0, *new.size
    changed = cv2.absdiff(old.pixels, new.pixels)
    if new.alpha is not None:
        changed[old.alpha != new.alpha] = 1
    x, y, width, height = bounds(changed.reshape(len(changed), -1))
    if not width:
        return 0, 0, 0, 0
    return x // 3 // _BLOCK * _BLOCK, y // _BLOCK * _BLOCK, (x + width + 2) // 3, y + height
