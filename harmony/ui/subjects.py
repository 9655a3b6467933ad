"""What is in the workspace's list. Each thing is analysed once, on the small copy, whatever size it is rendered at."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from dataclasses import asdict, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ..api.analysis import ALREADY_RIGHT, Analysis
from ..edit.edit import Edit
from ..errors import HarmonyError
from ..imaging import masks
from ..imaging.picture import Picture
from ..scene.composite import Part
from ..scene.layers import PlacedLayer
from ..scene.shade import Shade
from ..scene.site import Site
from . import painting
from .document import Item, Lit
from .work import Work


class Subject(ABC):
    """Something whose light can be changed."""

    def __init__(self, work: Work, settings: Lit) -> None:
        self.work, self.settings = work, settings

    @property
    def small(self) -> Self:
        return self._small if self.work.full else self

    @cached_property
    def _small(self) -> Self:
        return type(self)(self.work.small, self.settings)

    @property
    def analysis(self) -> Analysis:
        return self.work.small.kept(("analysis", self.analysis_key), self.small.analyse)

    @cached_property
    def analysis_key(self) -> Hashable:
        return self.work.ground_key, self.work.document.model, self.settings.source, self.identity

    @property
    def light(self) -> dict[str, float]:
        return dict(zip(self.work.model.axes, self.settings.light, strict=False))

    @property
    def like(self) -> Picture | None:
        source = self.settings.source
        return self.work.small.picture(source) if source and self.work.model.axes else None

    @property
    def is_changed(self) -> bool:
        return bool(self.settings.source or any(self.settings.light))

    @cached_property
    def edit_key(self) -> Hashable:
        return self.analysis_key, self.settings.strength, self.settings.light, self.settings.keep_colour

    @cached_property
    def edit(self) -> Edit | None:
        if not self.is_changed:
            return None
        strength, keep_colour = self.settings.strength, self.settings.keep_colour
        return self.work.small.kept(
            ("edit", self.edit_key), lambda: self.analysis.edit(strength, self.light, keep_colour)
        )

    @property
    @abstractmethod
    def identity(self) -> Hashable:
        """All of its own that its analysis follows from."""

    @abstractmethod
    def analyse(self) -> Analysis: ...


class WholePicture(Subject):
    @property
    def identity(self) -> Hashable:
        return None

    def analyse(self) -> Analysis:
        return self.work.model.analyse_light(self.work.ground, self.like)


class Object(Subject):
    settings: Item

    @property
    @abstractmethod
    def shape_key(self) -> Hashable:
        """All that its place and its outline follow from, before the edge."""

    @property
    @abstractmethod
    def layer(self) -> PlacedLayer:
        """As it is, with its edge."""

    @property
    @abstractmethod
    def caster(self) -> PlacedLayer:
        """What casts its shadow."""

    @property
    @abstractmethod
    def grade(self) -> Part | None:
        """What it changes of the ground."""

    @property
    @abstractmethod
    def part(self) -> Part:
        """What it puts on the ground."""

    @property
    def identity(self) -> Hashable:
        return self.shape_key, self.settings.harmonize, self.settings.invert

    @property
    def trace_key(self) -> Hashable:
        """All that its grade and its shadow follow from."""
        item = self.settings
        graded = item.invert or not item.file
        return (
            self.work.ground_key,
            self.shape_key,
            item.sun,
            item.shadow_strength,
            graded and (self.edit_key, item.edge),
        )

    @property
    def matches_scene(self) -> bool:
        return self.settings.harmonize and self.like is None

    @property
    def is_changed(self) -> bool:
        return self.settings.harmonize or super().is_changed

    @cached_property
    def problem(self) -> str | None:
        """Why it is left out of the picture, if it is."""
        try:
            _ = self.small.layer, self.analysis
        except HarmonyError as error:
            return str(error)
        return None

    @property
    def site(self) -> Site:
        """On the small copy."""
        work = self.work.small
        return work.kept(
            ("site", work.ground_key, self.shape_key),
            lambda: Site(work.ground, self.small.caster, daylight=work.daylight),
        )

    @cached_property
    def shade(self) -> Shade | None:
        item, work = self.settings, self.work
        if not item.shadow_strength:
            return None
        key = "shade", work.ground_key, self.shape_key, item.sun, item.shadow_strength
        shade = work.small.kept(key, lambda: self.site.shade(item.effects))
        return shade and shade.scaled(np.divide(work.size, work.small.size))

    def analyse_light(self, picture: Picture, mask: np.ndarray) -> Analysis:
        """Towards its source's light, or else its own, inside its mask."""
        return self.work.model.analyse_light(picture, self.like, masks.Exact(~mask if self.settings.invert else mask))

    def describe(self) -> dict[str, Any]:
        """What the canvas needs to know of it. Places are in shares of the picture."""
        item, size = self.settings, self.work.size
        facts: dict[str, Any] = {"id": item.id, "outline": [], "note": self.problem if item.marks else None}
        if item.hidden:
            return facts
        try:
            key = "outline", self.work.document.picture, self.shape_key, item.edge
            facts["outline"] = self.work.kept(key, lambda: painting.traced(self.layer, size))
        except HarmonyError:
            return facts
        if item.file or item.shadow_strength:
            sun, outline = self.site.sun(item.effects), self.site.outline
            assert sun is not None
            facts["sun"] = {name: value for name, value in asdict(sun).items() if name != "contact"}
            facts["sun"] |= {"direction": sun.direction % 360, "length": min(sun.length, 3)}
            facts |= {"foot": (outline.foot / size).tolist(), "height": float(outline.extent[1] / size[1])}
        untouched = not (self.problem or any(item.light) or self.shade)
        if untouched and self.matches_scene and self.analysis.already_right:
            facts["note"] = ALREADY_RIGHT
        return facts


class Region(Object):
    """A part of the picture."""

    @property
    def shape_key(self) -> Hashable:
        return self.settings.drawn

    @cached_property
    def layer(self) -> PlacedLayer:
        def make() -> PlacedLayer:
            layer = painting.region(self._mask, self.settings)
            if not (self.work.full or np.any(layer.mask)):
                raise HarmonyError("Nothing is selected: paint over the object, or click it.")
            return layer

        return self.work.kept(("region", self.work.document.picture, self.shape_key, self.settings.edge), make)

    @property
    def caster(self) -> PlacedLayer:
        plain = painting.region(self._mask, Item())
        return replace(plain, picture=replace(self.work.ground.cropped(plain.window), alpha=plain.mask))

    @property
    def grade(self) -> Part | None:
        mask = self.layer.coverage(self.work.size) if self.settings.invert else None
        return Part(self.layer if mask is None else PlacedLayer(~mask), self.edit) if self.edit else None

    @property
    def part(self) -> Part:
        return Part(self.layer, shade=self.shade and replace(self.shade, spared=self.layer))

    def analyse(self) -> Analysis:
        if self.matches_scene:
            return self.work.model.analyse(self.work.ground, masks.Exact(self._mask), self.settings.invert)
        return self.analyse_light(self.work.ground, self._mask)

    @property
    def _mask(self) -> np.ndarray:
        return self.work.painted(self.work.document.picture, self.settings)
