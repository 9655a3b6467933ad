"""An object at its place: what is measured there, once, and the effects that follow from it."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from ..edit.axes import LUMA
from ..edit.edit import Edit
from ..imaging.arrays import convert, within
from ..imaging.colour import to_linear
from ..imaging.filters import Field, blurred, ramp
from ..imaging.picture import Picture
from . import casting, focus, grain, shading
from .composite import Part
from .daylight import Daylight
from .effects import MOST, Effects
from .finish import Finish, Wrap
from .layers import PlacedLayer
from .outline import Outline
from .shade import Shade
from .shadow import Shadow

_WRAP_WIDTH = 0.005  # of the object's size
_WRAP = 0.4
_SHARP = (0.85, 1.05)  # pixels of blur: a photograph under the first is sharp, and one over the second is matched
_BACKDROP = 0.004  # of the scene's longer side: blur beyond this sets a subject off, and is not the subject's own


@dataclass(frozen=True, eq=False)
class Site:
    background: Picture
    layer: PlacedLayer  # a cut-out
    settled: "Site | None" = None  # in a clip, an earlier frame whose sun, noise and focus hold, so that none wavers
    moment: int = 0  # and this frame's number, by which the grain moves
    daylight: Daylight | None = None  # the background's, if it has been read already

    def part(self, edit: Edit | None, effects: Effects) -> Part:
        """The object and its shadow. With no edit, the object's own pixels stay as they are."""
        return Part(self.finished(edit, effects) if edit else self.layer, shade=self.shade(effects))

    def finished(self, edit: Edit, effects: Effects) -> PlacedLayer:
        """The object under its edit and its effects, which the edit's strength scales."""
        layer = self.layer.edited(edit, self.background.size)
        assert layer.picture is not None
        side, wrap, noise, soft = (
            min(edit.strength * x, MOST) for x in (effects.shading, effects.wrap, effects.grain, effects.focus)
        )
        sun, gains, tile, held = side and self.sun(effects), None, None, self._held
        if sun and sun.opacity:
            gains = shading.gains(self.outline, sun, side * held._daylight.shade**0.4)
        blur = soft and soft * held._blur
        if noise and grain.missing(held._noise, np.zeros(1)).any():
            lack = grain.missing(held._noise, grain.measure(layer.picture) * math.exp(-2 * blur**2))
            lack[:, 1:] *= not self._surroundings.is_grey()
            tile = grain.tile(lack * noise, self.moment) if lack.any() else None
        width = max(_WRAP_WIDTH * math.sqrt(self.outline.extent.prod()), 0.7) if wrap else 0
        return Finish(gains, blur, Wrap(self._behind, width, _WRAP * wrap) if wrap else None, tile).applied(layer)

    @property
    def _held(self) -> "Site":
        return self.settled or self

    def sun(self, effects: Effects) -> Shadow | None:
        """The one that the effects give, or that the scene shows."""
        return self._held._found if isinstance(effects.shadow, str) else effects.shadow

    def shade(self, effects: Effects) -> Shade | None:
        sun = self.sun(effects)
        if not (sun and effects.shadow_strength) or (effects.shadow == "auto" and not self._stands):
            return None
        cast = casting.cast(self.outline, sun, self.background.size, self._brightness)
        return cast and Shade.of(cast, self.outline, effects.shadow_strength * self._held._daylight.shade)

    @cached_property
    def outline(self) -> Outline:
        assert self.layer.mask is not None
        return self.layer.outline or Outline.of(self.layer.mask, (self.layer.left, self.layer.top))

    @cached_property
    def _brightness(self) -> float:
        """The object's mean, in linear light."""
        assert self.layer.picture is not None
        small = self.layer.picture.preview(32)
        assert small.alpha is not None
        return float(np.average(to_linear(small.pixels / 255) @ LUMA, weights=small.alpha + 1e-6))

    @cached_property
    def _daylight(self) -> Daylight:
        return self.daylight or Daylight.of(self.background)

    @cached_property
    def _found(self) -> Shadow:
        return self._daylight.shadow(self.outline.foot / self.background.size)

    @cached_property
    def _stands(self) -> bool:
        foot = self.outline.foot / self.background.size
        return not (self.outline.severed or foot[1] >= 1 or self._held._daylight.is_sky(foot))

    @cached_property
    def _around(self) -> np.ndarray:
        """The top left and the bottom right of the object and a margin round it, within the scene."""
        assert self.layer.mask is not None
        size, corner = np.array(self.layer.mask.shape[::-1]), np.array([self.layer.left, self.layer.top])
        margin = max(size.max() // 3, 96)
        return np.clip([corner - margin, corner + size + margin], 0, self.background.size)

    @cached_property
    def _surroundings(self) -> Picture:
        (left, top), (right, bottom) = self._around
        return self.background.cropped(np.s_[top:bottom, left:right])

    @cached_property
    def _behind(self) -> Field:
        small = self._surroundings.resized(within(self._surroundings.size, 96))
        seen = np.ones(small.size[::-1], np.float32) if small.alpha is None else convert(small.alpha, np.float32)
        light = blurred(convert(small.pixels, np.float32) * seen[..., None], 1, border=cv2.BORDER_REPLICATE)
        return Field(light, self._around[0], np.divide(self._surroundings.size, small.size))

    @cached_property
    def _noise(self) -> np.ndarray:
        return grain.measure(self._surroundings)

    @property
    def _blur_underfoot(self) -> float:
        """The ground that it stands on is as far from the camera as it is. Infinite if that tells nothing."""
        (x, y), reach = self.outline.foot.astype(int), max(max(self.background.size) // 10, 48)
        ground = self.background.cropped(np.s_[max(y - reach, 0) : y + reach, max(x - reach, 0) : x + reach])
        found = focus.measure(ground) if self._stands and min(ground.size) >= reach else None
        return math.inf if found is None else found

    @cached_property
    def _blur(self) -> float:
        """The deviation of the blur that the object lacks."""
        assert self.layer.picture is not None
        scene = focus.measure(self._surroundings)
        if scene is None or scene <= _SHARP[0]:
            return 0.0
        # A large object is what the camera would have focused on, and clouds are soft in the sharpest picture.
        span = (self.outline.extent / self.background.size).max()
        subject = ramp(span, 0.25, 0.4) if self._stands else 1
        if subject:
            sharpest = min(focus.measure(self.background) or 0, self._blur_underfoot)
            scene -= subject * max(scene - sharpest, 0)
        most = max(_BACKDROP * max(self.background.size), float(np.interp(span, (0.5, 0.65), (4.5, 1.5))))
        share = float(ramp(scene, *_SHARP) * ramp(scene, 1.4 * most, most))
        return share and share * math.sqrt(max(scene**2 - (focus.measure(self.layer.picture) or 0) ** 2, 0))
