"""A finished analysis of one picture: the fast half, which renders it as often as needed."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..edit import lut
from ..edit.edit import Edit
from ..edit.intrinsic import Illumination
from ..edit.render import apply, windows
from ..errors import HarmonyError, check_keep_colour, check_strength, finite
from ..imaging.arrays import bounds, convert, decimate, within
from ..imaging.picture import Picture
from ..inference.engine import Estimate
from ..scene.composite import Composite, Part
from ..scene.effects import NONE, Effects
from ..scene.layers import Scene
from ..scene.site import Site

Light = Mapping[str, float]

NO_LIGHT = "This network has no light code, so it cannot read, move or transfer light."
ALREADY_RIGHT = "The light already matches the scene, so next to nothing is changed."
VIEWS = {
    "reflectance": "Reflectance is the surfaces' own colours, with the light's colour and its soft shading taken out.",
    "illumination": "Illumination is the light that falls on them: its colour, and where it is strong or weak.",
}
_TONES = ("exposure", "contrast", "saturation", "shadows", "across", "down")  # axes that give a grey no colour
_UNSEEN = 3.0  # levels: a smaller change to an object is hard to see
_BLACK = 1e-5  # under half a 16-bit level. It stands for 0, so that black has an illumination too
_DIMMED = 0.7
_SAMPLE = 96  # pixels a side that the change is measured on


class Decomposition(NamedTuple):
    """The model's estimates, as (H, W, 3) float32. Their product is the picture, in [0, 1]."""

    reflectance: np.ndarray
    illumination: np.ndarray


@dataclass(frozen=True, eq=False)
class Analysis:
    """Made by `Model.analyse`. It never changes, so every render starts from the original."""

    estimate: Estimate
    scene: Scene  # its first layer is what changes. A cut-out lies over it if the background is to change instead
    deliver: Callable[[Picture], Any]  # gives a result the form that the picture came in
    axes: tuple[str, ...]
    decomposes: bool
    grey: bool = False
    effects: Effects = NONE  # of its cut-out, if it has one

    @cached_property
    def picture(self) -> Picture:
        """Before any change."""
        return self.scene.background if self.scene.layers[-1].picture is None else self.scene.render()

    @cached_property
    def mask(self) -> np.ndarray | None:
        """0-255, the part that changes. None is all of it."""
        mask = self.scene.layers[-1].coverage(self.scene.background.size)
        return mask if mask is None or len(self.scene.layers) == 1 else ~mask

    @cached_property
    def change(self) -> float:
        """How far the model moves the region: the root mean square, in levels of 255."""
        layer, (width, height) = self.scene.layers[0], self.scene.background.size
        x, y, across, down = (0, 0, width, height) if layer.mask is None else bounds(layer.mask)
        if not across:  # a speck, lost in a preview
            return 0.0
        window, size = np.s_[y : y + down, x : x + across], within((across, down), _SAMPLE)
        before = Picture((layer.picture or self.scene.background).cropped(window).decimated(size).srgb8())
        scale = np.tile(np.divide(size, (across, down)), 2)
        left, top, wide, high = (scale * (layer.left + x, layer.top + y, width, height)).astype(int).tolist()
        after = apply(before, self.edit(), frame=(left, top, max(wide, left + size[0]), max(high, top + size[1])))
        weights = None if layer.mask is None else decimate(layer.mask[window], size) + 1e-6
        return float(np.average(np.square(after.pixels - before.pixels.astype(float)).mean(2), weights=weights) ** 0.5)

    @property
    def already_right(self) -> bool:
        """Whether the model finds next to nothing to change."""
        return self.change < _UNSEEN

    def edit(self, strength: float = 1.0, light: Light | None = None, keep_colour: float = 0.0) -> Edit:
        """The change as plain data. `light` offsets the target light by axis, and `strength` scales all of it.

        `keep_colour`, from 0 to 1, holds back the change of hue and saturation.
        """
        offset = offsets(self.axes, light)
        edit = replace(
            self.estimate.edit(offset), strength=check_strength(strength), keep_colour=check_keep_colour(keep_colour)
        )
        if edit.gain.size > 3:
            layer = self.scene.layers[0]
            edit = replace(edit, region=lut.region_of(layer.mask, (layer.left, layer.top, *self.scene.background.size)))
        tinted = any(value and axis not in _TONES for axis, value in zip(self.axes, offset, strict=True))
        return edit.colourless() if self.grey and not tinted else edit

    def render(self, strength: float = 1.0, light: Light | None = None, keep_colour: float = 0.0) -> Any:
        """The picture under that `edit`."""
        return self.apply(self.edit(strength, light, keep_colour))

    def apply(self, edit: Edit) -> Any:
        """The picture under any edit: one that was stored, or the mean of several."""
        return self.deliver(self._rendered(edit))

    def composite(self, edit: Edit) -> Composite:
        """The picture under an edit, with its layers still apart."""
        layers = self.scene.layers
        parts = [self._site.part(edit, self.effects) if layers[0].picture else Part(layers[0], edit)]
        if len(layers) > 1:
            parts.append(self._site.part(None, self.effects))
        return Composite(self.scene.background, tuple(parts))

    def detached(self) -> "Analysis":
        """The same analysis with its own copy of the picture and the mask, which their caller can then change."""
        layers = (x if x.mask is None else replace(x, mask=x.mask.copy()) for x in self.scene.layers)
        return replace(self, estimate=self.estimate.settled, scene=Scene(self.scene.background.copy(), tuple(layers)))

    def preview(self, longest: int = 1024) -> "Analysis":
        """The same analysis on an 8-bit sRGB copy of at most `longest` pixels a side. Keep it, and render it often."""
        return replace(self, scene=self.scene.preview(longest))

    def decompose(self, light: Light | None = None, strength: float = 1.0, keep_colour: float = 0.0) -> Decomposition:
        """Split the result. The reflectance does not depend on the arguments."""
        shape = self.scene.background.pixels.shape
        reflectance, illumination = np.empty(shape, np.float32), np.empty(shape, np.float32)
        for rows, plain, lit, result in self._lit(self.edit(strength, light, keep_colour)):
            np.divide(plain.clip(_BLACK), lit, out=reflectance[rows]).clip(max=1, out=reflectance[rows])
            # Rounding could carry the product of a white pixel one step past 1.
            np.divide(result.clip(_BLACK, 1 - 1e-6), reflectance[rows], out=illumination[rows])
        return Decomposition(reflectance, illumination)

    def view(self, name: str, strength: float = 1.0, light: Light | None = None, keep_colour: float = 0.0) -> Picture:
        """One of `VIEWS` as a picture to show. Illumination is dimmed, so that it has room above white."""
        if name not in VIEWS:
            raise HarmonyError(f"There is no view {name!r}; the views are {', '.join(VIEWS)}.")
        pixels = np.empty_like(self.scene.background.pixels)
        for rows, plain, lit, result in self._lit(self.edit(strength, light, keep_colour)):
            # What the arguments do to a black pixel's light means nothing, so that quotient is steadied.
            shown = plain / lit if name == "reflectance" else _DIMMED * lit * (result + 0.02) / (plain + 0.02)
            pixels[rows] = convert(shown.clip(0, 1), pixels.dtype)
        return replace(self.picture, pixels=pixels)

    def _lit(self, edit: Edit) -> Iterator[tuple[slice, np.ndarray, np.ndarray, np.ndarray]]:
        """A few rows at a time, in floats: the model's own result, its illumination, and the result under an edit."""
        if not self.decomposes:
            raise HarmonyError("This network has one branch, and does not split reflectance from illumination.")
        plain = self._rendered(self.edit())
        result = plain if edit == self.edit() else self._rendered(edit)
        illumination = Illumination.of(plain, self.estimate.lighting())
        for rows, _ in windows(plain.size, None):
            own, edited = (convert(x.pixels[rows], np.float32) for x in (plain, result))
            yield rows, own, illumination.over(own, rows.start), edited

    @cached_property
    def _site(self) -> Site:
        return Site(self.scene.background, self.scene.layers[-1].trimmed())

    def _rendered(self, edit: Edit) -> Picture:
        return self.composite(edit).flat()


def offsets(axes: tuple[str, ...], light: Light | None) -> np.ndarray:
    """A user's mapping as one number for each axis."""
    offset = np.zeros(len(axes), np.float32)
    if light is None:
        return offset
    listed = f"the axes are {', '.join(axes)}"
    if not isinstance(light, Mapping):
        raise HarmonyError(f"light must map axis names to numbers; {listed}." if axes else NO_LIGHT)
    for axis, value in light.items():
        if axis not in axes:
            raise HarmonyError(f"There is no light axis {axis!r}; {listed}." if axes else NO_LIGHT)
        try:
            offset[axes.index(axis)] = finite(axis, value, -20, 20)
        except HarmonyError as error:
            raise HarmonyError(f"{str(error)[:-1]}; {listed}.") from None
    return offset
