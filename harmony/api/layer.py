"""A cut-out as a user describes it, and the plain paste."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from PIL import Image

from ..errors import HarmonyError
from ..imaging import files
from ..imaging.picture import Picture
from ..scene import placing
from ..scene.composite import Composite
from ..scene.effects import AMOUNTS, Effects
from ..scene.layers import PlacedLayer
from ..scene.placing import Anchor
from ..scene.shadow import Choice
from ..scene.site import Site
from . import cutting
from .analysis import Light


@dataclass(frozen=True, eq=False)
class Layer:
    """A cut-out, its place, and how it is harmonized.

    It is mirrored if `flip`, scaled, and then turned anticlockwise by `rotate` degrees. `fit` first makes what is
    visible of it that share of the background's height. `at` is where its `anchor` goes, in pixels from the top left:
    the "centre" of what is visible, its "foot", or the middle of its "frame". By default a centre goes to the middle
    and a foot near the bottom, and a cut-out of the background's own size stays where it is.
    A model cuts the subject out of an opaque picture, unless `cut` is False.

    `shadow` is None, a `Shadow`, or "auto" to read one from the scene. For `shadow_strength`, `shading` (light from the
    side of that same sun), `wrap`, `grain` and `focus`, 0 is none and 1 is what the scene calls for.
    """

    cutout: files.Source
    at: tuple[float, float] | None = None
    scale: float = 1.0
    rotate: float = 0
    flip: bool = False
    strength: float = 1.0
    light: Light | None = None
    keep_colour: float = 0.0
    fit: float | None = None
    anchor: Anchor | None = None
    cut: bool = True
    shadow: Choice = None
    shadow_strength: float = 1.0
    shading: float = 1.0
    wrap: float = 1.0
    grain: float = 1.0
    focus: float = 1.0

    @property
    def effects(self) -> Effects:
        return Effects(self.shadow, **{name: getattr(self, name) for name in AMOUNTS})

    def prepared(self) -> "Layer":
        """As a model places it: cut out if need be, and with no fringe."""
        return replace(self, cutout=cutting.prepared(files.read(self.cutout), self.cut))

    def placed(self, background: Picture) -> PlacedLayer:
        where = self.at, self.scale, self.rotate, self.flip, self.fit, self.anchor
        return placing.place(background, files.read(self.cutout), *where)


Cutouts = files.Source | Layer | Sequence[Layer]


def layers_of(cutouts: Cutouts, **options: Any) -> Sequence[Layer]:
    """Layers as they are, or one made of a picture and the options beside it."""
    if not isinstance(cutouts, Layer | list | tuple):
        return [Layer(cutouts, **options)]  # type: ignore[arg-type]
    layers = [cutouts] if isinstance(cutouts, Layer) else cutouts
    if not layers or not all(isinstance(layer, Layer) for layer in layers):
        raise HarmonyError("A list of cut-outs must hold one harmony.Layer or more, and nothing else.")
    for name, value in options.items():
        if not np.array_equal(value, getattr(Layer, name)):
            raise HarmonyError(f"Each Layer has its own {name}: give it there.")
    return layers


def compose(
    background: files.Source,
    cutout: Cutouts,
    at: tuple[float, float] | None = None,
    scale: float = 1.0,
    rotate: float = 0,
    flip: bool = False,
    *,
    fit: float | None = None,
    anchor: Anchor | None = None,
    shadow: Choice = None,
) -> tuple[Any, Any]:
    """Paste a cut-out, placed as a `Layer` is, or some layers. Nothing is cut out, cleaned or harmonized.

    It casts a shadow only if it is given one. Returns the composite and the mask of all that was pasted, in the
    background's form.
    """
    picture = files.read(background)
    layers = layers_of(cutout, at=at, scale=scale, rotate=rotate, flip=flip, fit=fit, anchor=anchor, shadow=shadow)
    parts = tuple(Site(picture, layer.placed(picture).trimmed()).part(None, layer.effects) for layer in layers)
    result, mask = Composite(picture, parts).flat(), np.zeros(picture.size[::-1], np.uint8)
    for placed, _, _ in parts:
        np.maximum(mask[placed.window], placed.mask, out=mask[placed.window])  # type: ignore[arg-type]
    return files.like(background, result), mask if isinstance(background, np.ndarray) else Image.fromarray(mask)
