"""A video frame in its own planes. Only what is changed goes through RGB, so all else keeps its values."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import cv2
import numpy as np

from .. import colour
from ..arrays import Window, peak
from ..picture import Picture
from ..raster import upright, upright_size
from .footage import Frame

UNSPECIFIED, LIMITED, FULL = 2, 1, 2  # the first is a colour tag, and the others are ranges
# The shares of red and blue in luma, for the matrices of ITU-T H.273.
_WEIGHTS = {1: (0.2126, 0.0722), 4: (0.3, 0.11), 5: (0.299, 0.114), 6: (0.299, 0.114), 7: (0.212, 0.087)}
_WEIGHTS[9] = (0.2627, 0.0593)
_WIDE = (9, 11, 12)  # primaries. Players show those of SD as they do sRGB's
_NO_DISPLAY_CURVE = (8, 9, 10, 16, 17, 18)  # linear, log and HDR. Players show all others as sRGB
_BLOCK = 4  # pixels: no chroma sample covers more


@dataclass(frozen=True)
class Coding:
    """How a video's values stand for colours. The first four are its tags, as `av` names them."""

    colorspace: int = 1
    color_range: int = LIMITED
    color_primaries: int = 1
    color_trc: int = 1
    guess: int = 1  # the matrix, where the tag does not say
    orientation: int = 1  # as in EXIF
    display: tuple[int, ...] | None = None  # the same as a display matrix

    @property
    def tags(self) -> dict[str, int]:
        return {name: getattr(self, name) for name in ("colorspace", "color_range", "color_primaries", "color_trc")}

    @cached_property
    def profile(self) -> bytes | None:
        primaries, transfer = self.color_primaries, self.color_trc
        return colour.from_code_points(
            primaries if primaries in _WIDE else 1, transfer if transfer in _NO_DISPLAY_CURVE else 1
        )

    @lru_cache(16)  # noqa: B019 (a coding is small)
    def matrices(self, bits: int) -> tuple[np.ndarray, np.ndarray]:
        """(3, 4) each: from stored values to RGB at 8 or 16 bits, and back."""
        matrix = self.guess if self.colorspace in (0, UNSPECIFIED, 3) else self.colorspace
        if matrix not in _WEIGHTS:
            raise ValueError(f"its colour matrix (CICP {matrix}) is not supported, so export it as Rec. 709 first")
        (red, blue), unit = _WEIGHTS[matrix], 2 ** (bits - 8)
        luma = np.array([red, 1 - red - blue, blue])
        rows = np.array([luma, ((0, 0, 1) - luma) / (2 - 2 * blue), ((1, 0, 0) - luma) / (2 - 2 * red)])
        full = self.color_range == FULL
        rows *= (2**bits - 1 if full else np.array([[219], [224], [224]]) * unit) / (255 if bits == 8 else 65535)
        back = np.column_stack([rows, np.array([0 if full else 16, 128, 128]) * unit])
        return np.linalg.inv(np.vstack([back, (0, 0, 0, 1)]))[:3], back


@dataclass(frozen=True, eq=False)
class YuvFrame(Frame):
    stored: Any  # one of `av`'s, planar
    coding: Coding

    @property
    def bits(self) -> int:
        return self.stored.format.components[0].bits

    @property
    def planes(self) -> list[np.ndarray]:
        """Views of luma, the two chromas and, if there is one, alpha."""
        dtype = np.uint8 if self.bits == 8 else np.uint16
        return [np.frombuffer(x, dtype).reshape(x.height, -1)[:, : x.width] for x in self.stored.planes]

    def picture(self, window: Window | None = None) -> Picture:
        luma, *chroma = (parts := self._parts(window))[:3]
        (across, down), (height, width) = self._subsampling, luma.shape
        if across * down > 1:  # for `painted`, which averages it again, chroma is repeated: that blurs nothing
            flags = cv2.INTER_LINEAR if window is None else cv2.INTER_NEAREST
            chroma = [cv2.resize(x, None, fx=across, fy=down, interpolation=flags)[:height, :width] for x in chroma]
        return self._picture([luma, *chroma, *parts[3:]])

    def sample(self, size: tuple[int, int], window: Window | None = None) -> Picture:
        return self._picture([cv2.resize(x, upright_size(size, self.coding.orientation)) for x in self._parts(window)])

    def painted(self, window: Window, picture: Picture, changed: np.ndarray | None) -> Frame:
        """In place."""
        self.stored.make_writable()  # the decoder predicts later frames from this one
        back = {6: 8, 8: 6}.get(self.coding.orientation, self.coding.orientation)
        parts, changed = self._parts(window), None if changed is None else upright(changed, back)
        luma, *chroma = cv2.split(cv2.transform(upright(picture.pixels, back), self.coding.matrices(self.bits)[1]))
        coarse = None if changed is None else self._averaged(cv2.threshold(changed, 0, 255, cv2.THRESH_BINARY)[1])
        for new, mask, part in zip(
            (luma, *map(self._averaged, chroma)), (changed, coarse, coarse), parts, strict=False
        ):
            cv2.copyTo(new if self.bits == 8 else np.minimum(new, 2**self.bits - 1), mask, part)  # type: ignore[arg-type]
        if picture.alpha is not None and parts[3:]:
            parts[3][:] = _scaled(upright(picture.alpha, back), (2**self.bits - 1) / peak(picture.alpha.dtype))
        return self

    def around(self, mask: np.ndarray) -> Window:
        """It holds whole chroma samples."""
        size = self.stored.height, self.stored.width
        rows, columns = (
            slice(x.start // _BLOCK * _BLOCK, min(-(-x.stop // _BLOCK) * _BLOCK, side))
            for x, side in zip(self._stored(super().around(mask)), size, strict=True)
        )
        return self._mirrored((columns, rows) if self.coding.orientation > 4 else (rows, columns))

    @property
    def _subsampling(self) -> tuple[int, int]:
        form = self.stored.format
        return _BLOCK // form.chroma_width(_BLOCK), _BLOCK // form.chroma_height(_BLOCK)

    def _mirrored(self, window: Window) -> Window:
        turn = self.coding.orientation
        width, height = upright_size((self.stored.width, self.stored.height), turn)
        rows, columns = window
        return (
            slice(height - rows.stop, height - rows.start) if turn in (3, 4, 7, 8) else rows,
            slice(width - columns.stop, width - columns.start) if turn in (2, 3, 6, 7) else columns,
        )

    def _stored(self, window: Window) -> Window:
        rows, columns = self._mirrored(window)
        return (columns, rows) if self.coding.orientation > 4 else (rows, columns)

    def _parts(self, window: Window | None) -> list[np.ndarray]:
        if window is None:
            return self.planes
        fine = self._stored(window)
        coarse = tuple(slice(x.start // n, -(-x.stop // n)) for x, n in zip(fine, self._subsampling[::-1], strict=True))
        return [plane[coarse if number in (1, 2) else fine] for number, plane in enumerate(self.planes)]

    def _averaged(self, values: np.ndarray) -> np.ndarray:
        """Over each chroma sample."""
        (across, down), (height, width) = self._subsampling, values.shape
        if height % down or width % across:
            values = cv2.copyMakeBorder(values, 0, -height % down, 0, -width % across, cv2.BORDER_REPLICATE)
        return cv2.resize(values, None, fx=1 / across, fy=1 / down, interpolation=cv2.INTER_AREA)

    def _picture(self, planes: list[np.ndarray]) -> Picture:
        pixels, turn = cv2.transform(cv2.merge(planes[:3]), self.coding.matrices(self.bits)[0]), self.coding.orientation
        alpha = upright(_scaled(planes[3], peak(pixels.dtype) / (2**self.bits - 1)), turn) if planes[3:] else None
        return Picture(upright(pixels, turn), alpha, self.coding.profile)


def _scaled(values: np.ndarray, factor: float) -> np.ndarray:
    return cv2.addWeighted(values, factor, values, 0, 0)
