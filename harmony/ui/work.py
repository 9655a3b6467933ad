"""One request's pictures, masks and analysis: from the proxies for a preview, or from the originals for an export."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import TypeVar

import numpy as np

from ..api.analysis import ALREADY_RIGHT, Analysis
from ..imaging import files, masks
from ..imaging.arrays import bands, convert, resize, within
from ..imaging.picture import Picture
from ..inference import matting
from ..scene.composite import Composite
from ..scene.effects import AMOUNTS
from . import painting
from .catalogue import Catalogue
from .document import Document, Stamp, Stroke
from .store import PROXY, Store

THUMBNAIL = 240
T = TypeVar("T")
# What a render can change without a new analysis.
_CHEAP = {"strength": 1, "keep_colour": 0, "light": (), "view": "result", "format": "png", "thumbnail": False}
_CHEAP |= dict.fromkeys(("sun", "direction", "length", "opacity", "softness", *AMOUNTS))


@dataclass(frozen=True)
class Work:
    document: Document
    store: Store
    models: Catalogue
    full: bool = False
    notes: list[str] = field(default_factory=list)  # for the visitor, about what was rendered

    def picture(self, key: str) -> Picture:
        upload = self.store.get(key)
        return files.read(upload.path) if self.full else upload.proxy

    def kept(self, name: str, megabytes: int, make: Callable[[], T]) -> T:
        """A preview's slow half is kept, so that sliders only render."""
        return (
            make()
            if self.full
            else self.store.derived((name, self.document.model_copy(update=_CHEAP)), megabytes, make)
        )

    def painted(self, key: str) -> np.ndarray:
        """The document's marks on one of its pictures, as a 0-255 mask."""
        upload, marks = self.store.get(key), self.document.marks
        size = upload.size if self.full else upload.proxy.size
        picture = cache(partial(self.picture, key))

        def make() -> np.ndarray:
            mask = np.zeros(size[::-1], np.uint8)
            for mark in marks:
                if isinstance(mark, Stroke):
                    painting.paint(mask, mark)
                else:
                    painting.combine(mask, self._stamp(mark, size, picture), mark.erase)
            return mask

        return make() if self.full else self.store.derived(("mask", key, marks), 2, make)

    def _stamp(self, stamp: Stamp, size: tuple[int, int], picture: Callable[[], Picture]) -> np.ndarray:
        upload = self.store.get(stamp.mask)
        if self.full and stamp.found:
            return matting.enlarged(picture(), resize(upload.proxy.pixels[..., 0].copy(), within(size, PROXY)))
        return masks.fitted(masks.interpret(upload.path) if self.full else upload.proxy.pixels[..., 0].copy(), size)

    def refined(self, mask: np.ndarray, *, inwards: bool = False) -> np.ndarray:
        """A mask with the document's edge. `inwards` keeps it within the old one, for a cut-out that ends there."""
        shrink, feather = (value * max(mask.shape) / 100 for value in (self.document.shrink, self.document.feather))
        if not inwards:
            return masks.refine(mask, shrink=shrink, feather=feather)
        return np.minimum(mask, masks.refine(mask, shrink=max(shrink, 0) + feather, feather=feather))

    def layers(self, analysis: Analysis) -> Composite:
        """The result with its layers apart."""
        document = self.document
        edit = analysis.edit(document.strength, self._light(analysis), document.keep_colour)
        return analysis.having(document.effects).composite(edit)

    def _light(self, analysis: Analysis) -> dict[str, float]:
        return dict(zip(analysis.axes, self.document.light, strict=False))

    def show(self, analyse: Callable[[], Analysis]) -> Picture:
        """The view that the document asks for."""
        document, analysis = self.document, self.kept("analysis", 24, analyse)
        if document.thumbnail:
            analysis = self.kept("thumbnail", 24, lambda: self.kept("analysis", 24, analyse).preview(THUMBNAIL))
        if document.tab == "place":
            analysis = analysis.having(document.effects)
        light = self._light(analysis)
        match document.view:
            case "before":
                return analysis.picture
            case "mask" if analysis.mask is not None:
                return files.read(analysis.mask)
            case "object":
                return analysis.isolate(document.strength, light, document.keep_colour)
            case "reflectance" | "illumination":
                shown, illumination = analysis.decompose(light, document.strength, document.keep_colour)
                # In black pixels the quotient means nothing, so it is steadied for display. Neutral light is grey.
                for rows in bands(shown) if document.view == "illumination" else ():
                    shown[rows] = 0.6 * (shown[rows] * illumination[rows] + 0.04) / (shown[rows] + 0.04)
                pixels = convert(shown.clip(0, 1, out=shown), analysis.picture.pixels.dtype)
                return replace(analysis.picture, pixels=pixels)
        if (
            document.tab != "light"
            and not any(document.light)
            and analysis.already_right
            and not analysis.effects.shadow
        ):
            self.notes.append(ALREADY_RIGHT)
        return analysis.render(document.strength, light, document.keep_colour)
