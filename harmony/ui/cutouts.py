"""An object that comes from a file of its own: cut out of it, placed, and finished."""

import math
from collections.abc import Hashable
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..api import cutting
from ..api.analysis import Analysis
from ..edit.edit import Edit
from ..errors import HarmonyError
from ..imaging import masks
from ..imaging.arrays import bounds, convert, within
from ..imaging.picture import Picture
from ..scene import placing
from ..scene.composite import Part
from ..scene.layers import PlacedLayer, Scene
from ..scene.outline import is_severed
from ..scene.site import Site
from . import painting
from .document import Placement, Stamp
from .subjects import Object

_PLACES = (0.5, 0.27, 0.73, 0.15, 0.85)  # across the picture, for a new object
_MOST = np.array([0.4, 0.58])  # of the picture's width and height, that a new object takes
_BUST = np.array([0.7, 0.8])  # the same for one that has no foot, and so rises from the lower edge
_BASELINE = 0.92


class Cut(NamedTuple):
    """An object on transparency. Boxes are (2, 2): a top left and a bottom right, in shares of its file."""

    picture: Picture
    frame: np.ndarray  # of the picture
    box: np.ndarray  # of what can be seen in it


class Cutout(Object):
    @cached_property
    def cut(self) -> Cut:
        cache = self.work.store.costly if self.work.full else self.work.store.small
        return cache.kept(("cut", self.settings.file, self.settings.drawn), self._cut)

    @cached_property
    def placement(self) -> Placement:
        return self.settings.placement or self.small._first_placement()

    @cached_property
    def shape_key(self) -> Hashable:
        return self.work.document.picture, self.settings.file, self.settings.drawn, self.placement

    @cached_property
    def caster(self) -> PlacedLayer:
        return self.work.kept(("placed", self.shape_key), lambda: self.placed_on(self.work.ground).trimmed())

    @cached_property
    def layer(self) -> PlacedLayer:
        if not any(self.settings.edge):
            return self.caster
        return self.work.kept(("edged", self.shape_key, self.settings.edge), lambda: self.edged(self.caster))

    @property
    def grade(self) -> Part | None:
        if not (self.settings.invert and self.edit):
            return None
        return Part(PlacedLayer(masks.support(self.work.ground.alpha)), self.edit)

    @property
    def part(self) -> Part:
        item = self.settings
        key = "finished", self.edit_key, item.edge, item.sun, item.shading, item.wrap, item.grain, item.focus
        return Part(self.layer if item.invert else self.work.kept(key, self._finished), shade=self.shade)

    def analyse(self) -> Analysis:
        ground = self.work.ground
        if self.matches_scene:
            return self.work.model.analyse_layer(ground, self.caster, self.settings.invert)
        mask = self.caster.coverage(ground.size)
        assert mask is not None
        return self.analyse_light(Scene(ground, (self.caster,)).render(), mask)

    def describe(self) -> dict[str, Any]:
        try:
            facts = {"box": self.cut.box.tolist(), "placement": self.placement.model_dump(), "aspect": self._aspect}
        except HarmonyError as error:
            return {"id": self.settings.id, "outline": [], "note": str(error)}
        return super().describe() | facts

    def placed_on(self, scene: Picture, margin: tuple[int, int] = (0, 0)) -> PlacedLayer:
        """On the ground, or on a scene that is larger by a margin all round."""
        where, cut, size = self.placement, self.cut, self.work.size
        extent, angle = self._extent, math.radians(where.rotate)
        turn = np.array([[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]])
        middle = turn @ ((cut.frame.mean(0) - 0.5) * extent * (-1 if where.flip else 1, 1))
        x, y = np.multiply((where.x, where.y), size) + middle + margin
        picture, scale = cut.picture, float(np.ptp(cut.frame[:, 0]) * extent[0] / cut.picture.size[0])
        if scale < 1 and not self.work.full:  # shrunk once, not at each drag
            smaller = within(picture.size, scale * max(picture.size))
            key = "shrunk", self.settings.file, self.settings.drawn, smaller
            picture, scale = self.work.kept(key, lambda: cut.picture.resized(smaller)), 1
        try:
            return placing.place(scene, picture, (x, y), scale, where.rotate, where.flip, None, "frame")
        except placing.OutOfView as error:
            raise HarmonyError("This object is outside the picture: drag it back.") from error

    def edged(self, layer: PlacedLayer) -> PlacedLayer:
        assert layer.mask is not None
        assert layer.picture is not None
        mask = painting.inwards(layer.mask, self.settings, (np.ptp(self.cut.box, axis=0) * self._extent).max())
        return replace(
            layer, mask=mask, picture=replace(layer.picture, alpha=convert(mask, layer.picture.pixels.dtype))
        )

    @property
    def _aspect(self) -> float:
        width, height = self.work.uploads[self.settings.file or ""].size
        return height / width

    @property
    def _extent(self) -> np.ndarray:
        """The width and height of its file, in the picture's pixels."""
        return self.placement.width * self.work.size[0] * np.array([1, self._aspect])

    def _finished(self) -> PlacedLayer:
        site, work = self.site, self.work
        if work.full or any(self.settings.edge):
            outline = site.outline.scaled(np.divide(work.size, work.small.size)) if work.full else site.outline
            site = Site(work.ground, replace(self.layer, outline=outline), daylight=work.daylight)
        return site.finished(self.edit or Edit(strength=self.settings.strength), self.settings.effects)

    def _cut(self) -> Cut:
        item, key = self.settings, self.settings.file or ""
        picture = cutting.prepared(self.work.picture(key), cut=False)
        if item.marks != (Stamp(mask=None),):
            picture = cutting.lift(picture, self.work.painted(key, item))
        x, y, width, height = (
            (0, 0, *picture.size) if picture.alpha is None else bounds(convert(picture.alpha, np.uint8))
        )
        if not width:
            raise HarmonyError("Nothing is cut out yet: choose Edit cut-out, and select the object.")
        # Clear rows are kept below it, since an object that runs into its frame is taken for a bust.
        part = picture.cropped(np.s_[y : y + height + height // 50 + 1, x : x + width]).copy()
        rows, columns = placing.visible(part)
        frame, box = np.array([[(0, 0), part.size], [(columns.start, rows.start), (columns.stop, rows.stop)]])
        return Cut(part, (frame + np.array([x, y])) / picture.size, (box + np.array([x, y])) / picture.size)

    def _first_placement(self) -> Placement:
        """Standing low in the picture, as far from the other cut-outs as may be."""
        (picture, _, box), (width, height) = self.cut, self.work.size
        bust = picture.alpha is not None and is_severed(picture.alpha)
        extent = np.array([1, self._aspect * width / height])
        extent *= ((_BUST if bust else _MOST) / (np.ptp(box, axis=0) * extent)).min()
        others = [item.placement.x for item in self.work.document.objects if item.placement]
        half = np.ptp(box[:, 0]) * extent[0] / 2
        x = max(np.clip(_PLACES, half, 1 - half), key=lambda x: min([0.22, *(abs(x - other) for other in others)]))
        middle = (x, 1.003 if bust else _BASELINE) - (np.array([box[:, 0].mean(), box[1, 1]]) - 0.5) * extent
        x, y = middle.clip(-200, 200).tolist()
        return Placement(x=x, y=y, width=min(extent[0], 400))
