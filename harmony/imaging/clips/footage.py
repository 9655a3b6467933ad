"""A clip as a stream of frames, with all that is needed to write it again."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from ... import progress
from ...errors import HarmonyError
from ..arrays import Window, bounds
from ..picture import Picture


@dataclass(frozen=True, eq=False)
class Frame(ABC):
    """One picture of a clip. Sizes, windows and masks are upright, however it is stored."""

    time: Fraction  # seconds
    duration: Fraction

    @abstractmethod
    def picture(self, window: Window | None = None) -> Picture:
        """All of it to be looked at, or a window from `around` to be `painted`. The pixels may be shared."""

    @abstractmethod
    def sample(self, size: tuple[int, int], window: Window | None = None) -> Picture:
        """The same at a small size, at a cost that does not depend on its own."""

    @abstractmethod
    def painted(self, window: Window, picture: Picture, changed: np.ndarray | None) -> "Frame":
        """With new pixels in a window. Where `changed` is 0 they are the old ones, and the stored values stay."""

    def around(self, mask: np.ndarray) -> Window:
        """A window that holds a mask."""
        left, top, width, height = bounds(mask)
        return np.s_[top : top + height, left : left + width]


@dataclass(frozen=True, eq=False)
class RgbFrame(Frame):
    whole: Picture

    def picture(self, window: Window | None = None) -> Picture:
        return self.whole.cropped(window) if window else self.whole

    def sample(self, size: tuple[int, int], window: Window | None = None) -> Picture:
        return sampled(self.picture(window), size)

    def painted(self, window: Window, picture: Picture, changed: np.ndarray | None) -> Frame:
        whole = self.whole.copy()
        whole.pixels[window] = picture.pixels
        if whole.alpha is not None:
            whole.alpha[window] = picture.alpha
        return replace(self, whole=whole)


def sampled(picture: Picture, size: tuple[int, int]) -> Picture:
    alpha = None if picture.alpha is None else cv2.resize(picture.alpha, size)
    return replace(picture, pixels=cv2.resize(picture.pixels, size), alpha=alpha)


class Sound(NamedTuple):
    """The audio tracks of a file."""

    path: Path
    shift: Fraction  # seconds to add to their times
    borrowed: bool = False  # from another clip, so that they are cut off where this one ends


@dataclass(frozen=True, eq=False)
class Footage:
    name: str
    size: tuple[int, int]  # upright (width, height)
    count: int  # of frames
    rate: Fraction  # frames a second, as a rule: each has its own time
    tick: Fraction  # every time is a whole number of these
    frames: Callable[[], Iterator[Frame]]  # from the start, on each call
    codec: str = ""
    aspect: Fraction = Fraction(1)  # of a stored pixel
    sound: Sound | None = None
    loop: int | None = None  # how often an animation plays, with 0 for ever. None for a video

    def __iter__(self) -> Iterator[Picture]:
        return (frame.picture() for frame in self.frames())

    def first(self) -> Frame:
        return next(self.frames())

    def watched(self, what: str) -> Iterator[Frame]:
        """The frames, with their progress reported."""
        report = progress.current()
        for done, frame in enumerate(self.frames(), 1):
            yield frame
            report(what, min(done / self.count, 1))

    def check_square(self, purpose: str) -> None:
        if abs(self.aspect - 1) > 0.02:
            raise HarmonyError(f"{self.name} is anamorphic, but {purpose} needs square pixels: export it with them.")
