"""A finished analysis of one picture: the fast half, which renders it as often as needed."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from . import masks, placing
from .engine import Engine, Look
from .errors import HarmonyError, check_strength, finite
from .picture import Picture, bands, convert, resize
from .render import Edit, apply

Light = Mapping[str, float]
_TONES = ("exposure", "contrast", "saturation", "shadows", "across", "down")  # axes that give a grey no colour
NO_LIGHT = "This network has no light code, so it cannot read, move or transfer light."


class Decomposition(NamedTuple):
    """The model's estimates, as (H, W, 3) float32. Their product is the picture, in [0, 1]."""

    reflectance: np.ndarray
    illumination: np.ndarray


@dataclass(frozen=True, eq=False)
class Analysis:
    """Made by `Model.analyse`. It never changes, so every render starts from the original."""

    engine: Engine
    look: Look
    picture: Picture
    mask: np.ndarray | None  # 0-255, the part that changes; None is all of it
    deliver: Callable[[Picture], Any]  # gives a result the form that the picture came in
    grey: bool = False
    # For a placed cut-out: the layer and its scene, and which of the two changes. Editing before joining them leaves
    # no rim along a soft edge.
    layers: tuple[Picture, Picture] | None = None
    changing: int = 0

    def render(self, strength: float = 1.0, light: Light | None = None) -> Any:
        """The result. `light` offsets the target light by axis, and `strength` scales the whole change."""
        return self.deliver(self._applied(self._edit(light), check_strength(strength)))

    def detached(self) -> "Analysis":
        """The same analysis with its own copy of the picture and the mask, which their caller can then change."""
        return replace(self, picture=self.picture.copy(), mask=None if self.mask is None else self.mask.copy())

    def preview(self, longest: int = 1024) -> "Analysis":
        """The same analysis on an 8-bit sRGB copy of at most `longest` pixels a side. Keep it, and render it often."""
        picture = self.picture.preview(longest)
        mask = None if self.mask is None else resize(self.mask, picture.size)
        layers = (self.layers[0].preview(longest), self.layers[1].preview(longest)) if self.layers else None
        return replace(self, picture=picture, mask=mask, layers=layers)

    def isolate(self, strength: float = 1.0, light: Light | None = None) -> Picture:
        """The changed part alone, on transparency."""
        edit, strength = self._edit(light), check_strength(strength)
        if self.layers and self.changing == 0:
            return apply(self.layers[0], edit, masks.support(self.mask), strength)
        picture = apply(self.layers[1] if self.layers else self.picture, edit, masks.support(self.mask), strength)
        return picture if self.mask is None else placing.cut(picture, self.mask)

    def decompose(self, light: Light | None = None, strength: float = 1.0) -> Decomposition:
        """Split the result. The reflectance does not depend on `light` or `strength`."""
        if not self.engine.decomposes:
            raise HarmonyError("This network has one branch, and does not split reflectance from illumination.")
        edit, strength = self._edit(light), check_strength(strength)
        reflectance = self._unlit()
        plain = self._applied(self._edit(None), 1.0).pixels
        for rows in bands(reflectance):  # a floor, which keeps the quotient in bounds
            reflectance[rows] = np.maximum(reflectance[rows], np.maximum(convert(plain[rows], np.float32) / 4, 1 / 255))
        del plain
        illumination = convert(self._applied(edit, strength).pixels, np.float32)
        illumination /= reflectance
        # Rounding can carry the product of a white pixel one step past 1.
        return Decomposition(reflectance, np.nextafter(illumination, np.float32(0), out=illumination))

    def _unlit(self) -> np.ndarray:
        inside, outside = self.look.neutral()
        opaque = replace(self.picture, alpha=None)
        reflectance = apply(opaque, inside, dtype=np.float32).pixels
        if self.mask is not None:
            rest = apply(opaque, outside, dtype=np.float32).pixels
            for rows in bands(reflectance):
                reflectance[rows] += (rest[rows] - reflectance[rows]) * convert(~self.mask[rows], np.float32)[..., None]
        return reflectance

    def _applied(self, edit: Edit, strength: float) -> Picture:
        if self.layers is None:
            return apply(self.picture, edit, self.mask, strength)
        layers = list(self.layers)
        layers[self.changing] = apply(layers[self.changing], edit, masks.support(self.mask), strength)
        return placing.over(*layers)

    def _edit(self, light: Light | None) -> Edit:
        offset = offsets(self.engine.axes, light)
        edit = self.look.edit(offset)
        tinted = any(value and axis not in _TONES for axis, value in zip(self.engine.axes, offset, strict=True))
        return edit.colourless() if self.grey and not tinted else edit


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
