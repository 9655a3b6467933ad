"""A finished analysis of one picture: the fast half, which renders it as often as needed."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import cv2
import numpy as np

from ..edit import lut
from ..edit.edit import Edit
from ..edit.render import apply
from ..errors import HarmonyError, check_keep_colour, check_strength, finite
from ..imaging import masks
from ..imaging.arrays import bands, convert, decimate, within
from ..imaging.picture import Picture
from ..inference.engine import Estimate
from ..scene import placing
from ..scene.composite import Composite, Part
from ..scene.effects import NONE, Effects
from ..scene.layers import PlacedLayer, Scene
from ..scene.site import Site
from .layer import Light

NO_LIGHT = "This network has no light code, so it cannot read, move or transfer light."
ALREADY_RIGHT = "The light already matches the scene, so next to nothing is changed."
VIEWS = {
    "reflectance": "Reflectance is the surfaces' own colours, with the light's colour and its soft shading taken out.",
    "illumination": "Illumination is the light that falls on them: its colour, and where it is strong or weak.",
}
_TONES = ("exposure", "contrast", "saturation", "shadows", "across", "down")  # axes that give a grey no colour
_UNSEEN = 3.0  # levels: a smaller change to an object is hard to see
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
        x, y, across, down = (0, 0, width, height) if layer.mask is None else cv2.boundingRect(layer.mask)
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

    def having(self, effects: Effects) -> "Analysis":
        """The same analysis with other effects. What was measured of the scene is shared."""
        other = replace(self, effects=effects)
        vars(other).update(_site=self._site, change=self.change)
        return other

    def detached(self) -> "Analysis":
        """The same analysis with its own copy of the picture and the mask, which their caller can then change."""
        layers = (x if x.mask is None else replace(x, mask=x.mask.copy()) for x in self.scene.layers)
        return replace(self, scene=Scene(self.scene.background.copy(), tuple(layers)))

    def preview(self, longest: int = 1024) -> "Analysis":
        """The same analysis on an 8-bit sRGB copy of at most `longest` pixels a side. Keep it, and render it often."""
        return replace(self, scene=self.scene.preview(longest))

    def isolate(self, strength: float = 1.0, light: Light | None = None, keep_colour: float = 0.0) -> Picture:
        """The changed part alone, on transparency."""
        edit, layer, background = self.edit(strength, light, keep_colour), self.scene.layers[0], self.scene.background
        if layer.picture is not None:
            alone = self._site.finished(edit, self.effects).reframed(0, 0, background.size).picture
            assert alone is not None
            return alone
        picture = Scene(background, (PlacedLayer(masks.support(self.mask)),)).render([edit])
        return picture if self.mask is None else placing.cut(picture, self.mask)

    def decompose(self, light: Light | None = None, strength: float = 1.0, keep_colour: float = 0.0) -> Decomposition:
        """Split the result. The reflectance does not depend on the arguments."""
        if not self.decomposes:
            raise HarmonyError("This network has one branch, and does not split reflectance from illumination.")
        edit = self.edit(strength, light, keep_colour)
        reflectance = self._unlit()
        plain = self._rendered(self.edit()).pixels
        for rows in bands(reflectance):  # a floor, which keeps the quotient in bounds
            reflectance[rows] = np.maximum(reflectance[rows], np.maximum(convert(plain[rows], np.float32) / 4, 1 / 255))
        del plain
        illumination = convert(self._rendered(edit).pixels, np.float32)
        illumination /= reflectance
        # Rounding can carry the product of a white pixel one step past 1.
        return Decomposition(reflectance, np.nextafter(illumination, np.float32(0), out=illumination))

    def view(self, name: str, strength: float = 1.0, light: Light | None = None, keep_colour: float = 0.0) -> Picture:
        """One of `VIEWS` as a picture to show."""
        if name not in VIEWS:
            raise HarmonyError(f"There is no view {name!r}; the views are {', '.join(VIEWS)}.")
        shown, illumination = self.decompose(light, strength, keep_colour)
        for rows in bands(shown) if name == "illumination" else ():
            shown[rows] = 0.6 * (shown[rows] * illumination[rows] + 0.04) / (shown[rows] + 0.04)
        return replace(self.picture, pixels=convert(shown.clip(0, 1, out=shown), self.picture.pixels.dtype))

    def _unlit(self) -> np.ndarray:
        inside, outside = self.estimate.neutral()
        opaque = replace(self.picture, alpha=None)
        reflectance = apply(opaque, inside, dtype=np.float32).pixels
        if self.mask is not None:
            rest = apply(opaque, outside, dtype=np.float32).pixels
            for rows in bands(reflectance):
                reflectance[rows] += (rest[rows] - reflectance[rows]) * convert(~self.mask[rows], np.float32)[..., None]
        return reflectance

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
