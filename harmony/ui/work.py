"""One request's files and masks, and the ground that its objects stand on: as small copies, or at full size."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial

import numpy as np

import harmony

from ..imaging import files, masks
from ..imaging.arrays import Window, bounds, resize, within
from ..imaging.picture import Picture
from ..inference import enhancement, matting
from ..scene.daylight import Daylight
from ..weights import checkpoints
from . import painting
from .catalogue import Catalogue
from .document import Document, Shape, Stamp, Stroke
from .store import Store, Upload

SMALL = matting.SMALL  # the longer side of the copies that are analysed, and that follow a slider


class Heavy(Exception):
    """The work needs an original's pixels, and so must wait its turn among such work."""


@dataclass(frozen=True, eq=False)
class Work:
    document: Document
    uploads: dict[str, Upload]
    store: Store
    models: Catalogue
    full: bool = False
    heavy: bool = False

    @property
    def small(self) -> "Work":
        return self._small if self.full else self

    @cached_property
    def _small(self) -> "Work":
        return replace(self, full=False)

    @property
    def model(self) -> harmony.Model:
        return self.models.model(self.document.model)

    @property
    def size(self) -> tuple[int, int]:
        return self.size_of(self.document.picture)

    def size_of(self, key: str) -> tuple[int, int]:
        return self.uploads[key].size if self.full else within(self.uploads[key].size, SMALL)

    def kept[T](self, key: Hashable, make: Callable[[], T]) -> T:
        """Something at this work's size. The key must name all that it follows from."""
        return (self.store.large if self.full else self.store.small).kept(key, make)

    def picture(self, key: str) -> Picture:
        if not self.full:
            return self.kept(("picture", key), lambda: self._large().picture(key).preview(SMALL))
        return self.kept(("picture", key), partial(files.read, self.uploads[key].path))

    def painted(self, key: str, shape: Shape) -> np.ndarray:
        """A shape's marks on a picture, as a 0-255 mask."""

        def make() -> np.ndarray:
            mask, picture = np.zeros(self.size_of(key)[::-1], np.uint8), cache(partial(self.picture, key))
            for mark in shape.marks:
                if isinstance(mark, Stroke):
                    painting.paint(mask, mark)
                else:
                    painting.combine(mask, self._stamp(key, mark, picture), mark.erase)
            return mask

        return make() if self.full else self.kept(("painted", key, shape.drawn), make)

    @cached_property
    def ground(self) -> Picture:
        """The picture with things removed from it, and enhanced."""
        amount = self.document.whole.enhance
        if not amount:
            return self._cleaned()
        return self.kept(("ground", self.ground_key), lambda: self.enhancement.render(self._cleaned(), amount))

    @cached_property
    def ground_key(self) -> Hashable:
        return self._cleaned_key, self.document.enhance_model, self.document.whole.enhance

    @property
    def enhancement(self) -> enhancement.Enhancement:
        small, source = self.small, self.models.source("enhance", self.document.enhance_model)
        return small.kept(
            ("enhancement", self._cleaned_key, source),
            lambda: enhancement.estimate(checkpoints.load_for("enhance", source), small._cleaned()),
        )

    @property
    def daylight(self) -> Daylight:
        return self.small.kept(("daylight", self.ground_key), lambda: Daylight.of(self.small.ground))

    def hole(self, shape: Shape) -> np.ndarray:
        return painting.hole(self.painted(self.document.picture, shape), shape)

    def _large(self) -> "Work":
        if not self.heavy:
            raise Heavy
        return replace(self, full=True)

    def _stamp(self, key: str, stamp: Stamp, picture: Callable[[], Picture]) -> np.ndarray:
        size = self.size_of(key)
        if stamp.mask is None:
            return np.full(size[::-1], 255, np.uint8)
        if not self.full:
            return self.kept(("stamp", key, stamp.mask), lambda: resize(self._large()._mask(key, stamp), size))
        if not stamp.found:
            return self._mask(key, stamp)
        small = self.small._stamp(key, stamp, picture)
        return self.store.costly.kept(("matte", key, stamp.mask), lambda: matting.enlarged(picture(), small))

    def _mask(self, key: str, stamp: Stamp) -> np.ndarray:
        """A mask file at its picture's size or, if it was found on the small copy, at that one's."""
        assert stamp.mask is not None
        values = self.kept(("mask", stamp.mask), partial(masks.interpret, self.uploads[stamp.mask].path))
        return values if stamp.found else masks.fitted(values, self.size_of(key))

    @cached_property
    def _cleaned_key(self) -> tuple[Hashable, ...]:
        document = self.document
        return document.picture, *((shape.drawn, shape.edge, document.inpaint_model) for shape in document.removals)

    def _cleaned(self) -> Picture:
        """Holes are only ever filled at full size, since a small copy would get another texture."""
        document, key = self.document, self._cleaned_key
        if not document.removals:
            return self.picture(document.picture)
        if not self.full:
            return self.kept(key, lambda: self._large()._cleaned().preview(SMALL))

        def make() -> Picture:
            picture = self.picture(document.picture).copy()
            for count, shape in enumerate(document.removals, 2):
                window, pixels = self.store.costly.kept(key[:count], partial(self._fill, picture, shape))
                picture.pixels[window] = pixels
            return picture

        return self.kept(key, make)

    def _fill(self, picture: Picture, shape: Shape) -> tuple[Window, np.ndarray]:
        hole, model = self.hole(shape), self.models.source("inpaint", self.document.inpaint_model)
        x, y, width, height = bounds(hole)
        window = np.s_[y : y + height, x : x + width]
        return window, (harmony.inpaint(picture, masks.Exact(hole), model) if width else picture).pixels[window].copy()
