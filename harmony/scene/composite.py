"""A finished scene whose layers are still apart."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..edit.edit import Edit
from ..imaging import psd
from ..imaging.picture import Picture
from .layers import PlacedLayer
from .shade import Shade


class Part(NamedTuple):
    """A finished cut-out and its shadow, or a region of the background and its edit."""

    layer: PlacedLayer
    edit: Edit | None = None
    shade: Shade | None = None


@dataclass(frozen=True, eq=False)
class Composite:
    """Shadows lie on the background, under every object. Where two meet, the darker alone counts."""

    background: Picture
    parts: tuple[Part, ...]  # from back to front

    def flat(self) -> Picture:
        canvas = self._ground()
        for window, pixels in [x for part in self.parts if part.shade for x in part.shade.darkened(canvas)]:
            np.minimum(canvas.pixels[window], pixels, out=canvas.pixels[window])
        for part in self.parts:
            if part.layer.picture is not None:
                part.layer.draw(canvas, None)
        return canvas

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it, all or nothing: in layers if the name ends in `.psd`, and otherwise flat."""
        if psd.is_named(Path(path)):
            psd.write(self._sheets(), self.flat(), Path(path))
        else:
            self.flat().save(path)

    def _ground(self) -> Picture:
        canvas = self.background.copy()
        for part in self.parts:
            if part.layer.picture is None:
                part.layer.draw(canvas, part.edit)
        return canvas

    def _sheets(self) -> list[psd.Sheet]:
        ground = psd.storable(self._ground())
        shadows, objects, before = [], [], ground
        for number, (layer, _, shade) in enumerate((x for x in self.parts if x.layer.picture or x.shade), 1):
            if layer.picture:
                objects.append(psd.Sheet(f"Object {number}", layer.picture, layer.left, layer.top))
            if shade is None:
                continue
            after = before.copy()
            for window, pixels in shade.darkened(ground):
                np.minimum(after.pixels[window], pixels, out=after.pixels[window])
            if found := shade.multiplier(before, after):
                picture = replace(ground, pixels=found[0], alpha=None)
                shadows.append(psd.Sheet(f"Shadow {number}", picture, *found[1:], multiplies=True))
            before = after
        return [psd.Sheet("Background", ground), *shadows, *objects]
