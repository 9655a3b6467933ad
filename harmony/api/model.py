"""A harmonization model, whichever network is behind it."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..edit.edit import Edit
from ..errors import HarmonyError, check_keep_colour, check_strength
from ..imaging import clips, files, masks
from ..imaging.files import Source
from ..imaging.masks import MaskSource
from ..imaging.picture import Picture
from ..inference.axes import Axis
from ..inference.engine import Estimate
from ..inference.engines import engine_for
from ..networks import Network
from ..scene.composite import Composite, Part
from ..scene.effects import Effects
from ..scene.layers import PlacedLayer, Scene
from ..scene.placing import Anchor
from ..scene.shadow import Choice
from ..weights import checkpoints
from . import clip_layers, cutting
from .analysis import NO_LIGHT, Analysis, Decomposition, Light, offsets
from .clips import Clip, masked
from .layer import Cutouts, Layer, layers_of


def load(name: str | os.PathLike[str] = "default", device: str | None = None) -> "Model":
    """A model by bundled name, from a file (ours, or the authors' `.pth`), or from a Hub repo id."""
    return Model(checkpoints.load(name, "harmonize"), device)


class Model:
    """It keeps nothing of any picture, so threads can share it.

    An image or mask is a path, a Pillow image or a numpy array (RGB; uint8, uint16, or floats from 0 to 1). Results
    have the image's size and form. In a mask, white is foreground. `harmonize`, `compose` and `relight` also take the
    path of a video or an animation, and then give a `Clip`.
    """

    def __init__(self, network: Network, device: str | None = None) -> None:
        self.config = network.config
        self._engine = engine_for(network, device)

    @property
    def axes(self) -> tuple[str, ...]:
        """The names of the light's axes. Empty if the network has no light code."""
        return self._engine.axes

    @property
    def decomposes(self) -> bool:
        return self._engine.decomposes

    @property
    def slow(self) -> bool:
        """Whether one run of the network takes seconds on a CPU, as the papers' full-size ones do."""
        return self._engine.slow

    def describe_axes(self) -> tuple[Axis, ...]:
        """What each axis does, the strongest first. It is measured on first use."""
        return self._engine.described_axes

    def harmonize(
        self,
        image: Source,
        mask: MaskSource,
        strength: float = 1.0,
        invert: bool = False,
        light: Light | None = None,
        native: bool = False,
        keep_colour: float = 0.0,
        *,
        snap: bool = False,
    ) -> Any:
        """Make what the mask selects look lit by the rest, or with `invert` the other way round.

        `keep_colour`, from 0 to 1, holds back the change of hue and saturation.
        `snap` first fits a roughly painted mask to the object under it.
        `native` gives a paper network's own picture, in 8-bit sRGB at its own size, as the papers score it.
        """
        if mask is None:
            raise HarmonyError("Harmonizing needs a mask that selects the pasted object.")
        if clips.is_clip(image):
            if native or snap:
                raise HarmonyError(f"{'native' if native else 'snap'} is for pictures, not for clips.")
            return self._in_clip(image, mask, invert, self._checked(strength, light, keep_colour))
        if not native:
            return self._harmonizing(image, mask, invert, snap).render(strength, light, keep_colour)
        if strength != 1 or light or keep_colour:
            raise HarmonyError("A network's native picture takes no strength, no light and no keep_colour.")
        picture = files.read(image)
        result = self._engine.native(picture, _selected(mask, picture, invert, snap))
        return result.pixels if isinstance(image, np.ndarray) else files.like(image, result)

    def compose(
        self,
        background: Source,
        cutout: Cutouts,
        at: tuple[float, float] | None = None,
        scale: float = 1.0,
        rotate: float = 0,
        flip: bool = False,
        strength: float = 1.0,
        invert: bool = False,
        light: Light | None = None,
        keep_colour: float = 0.0,
        *,
        fit: float | None = None,
        anchor: Anchor | None = None,
        cut: bool = True,
        shadow: Choice = None,
        shadow_strength: float = 1.0,
        shading: float = 1.0,
        wrap: float = 1.0,
        grain: float = 1.0,
        focus: float = 1.0,
        layered: bool = False,
    ) -> Any:
        """Place a cut-out, or a list of `Layer`s from back to front, and harmonize each against the background.

        An opaque one is cut out first, unless `cut` is False, and a soft edge loses its old backdrop's colour.
        `layered` gives a `Composite`, which can be saved as a PSD file.
        """
        place = {"at": at, "scale": scale, "rotate": rotate, "flip": flip, "fit": fit, "anchor": anchor, "cut": cut}
        effects = vars(Effects(shadow, shadow_strength, shading, wrap, grain, focus))
        layers = layers_of(cutout, **place, **effects, strength=strength, light=light, keep_colour=keep_colour)
        if invert and len(layers) > 1:
            raise HarmonyError("The background can take the light of one layer, not of several.")
        if any(map(clips.is_clip, (background, *(layer.cutout for layer in layers)))):
            if layered:
                raise HarmonyError("layered is for pictures, not for clips.")
            looks = {x: self._checked(x.strength, x.light, x.keep_colour) for x in layers}
            return clip_layers.composed(
                background,
                layers,
                invert,
                lambda scene, placed, x: self._composing(scene, placed, invert).edit(*looks[x]),
            )
        picture = files.read(background)
        parts: list[Part] = []
        for layer in layers:
            analysis = self._placing(picture, layer, invert)
            parts += analysis.composite(analysis.edit(layer.strength, layer.light, layer.keep_colour)).parts
        composite = Composite(picture.copy() if layered else picture, tuple(parts))
        return composite if layered else files.like(background, composite.flat())

    def light(self, image: Source, mask: MaskSource | None = None) -> dict[str, float]:
        """The light code of a picture, or of the region that a mask selects."""
        self._needs_light()
        picture = files.read(image)
        return dict(zip(self.axes, self._engine.light(picture, _region(mask, picture)).tolist(), strict=True))

    def relight(
        self,
        image: Source,
        like: Source | None = None,
        light: Light | None = None,
        mask: MaskSource | None = None,
        strength: float = 1.0,
    ) -> Any:
        """Give a picture, or a region, the light of `like`, offset by `light`. Either may be left out."""
        self._needs_light()
        if not clips.is_clip(image):
            return self._relighting(image, like, mask).render(strength, light)
        source, look = None if like is None else files.read(like), self._checked(strength, light, 0)

        def analyse(picture: Picture, region: np.ndarray | None) -> Edit:
            return self._relighting(picture, source, None if region is None else masks.Exact(region)).edit(*look)

        return masked(image, mask, analyse)

    def decompose(self, image: Source, mask: MaskSource | None = None, light: Light | None = None) -> Decomposition:
        """Reflectance and illumination of the harmonized picture or, with no mask, of the picture itself."""
        analysis = self._relighting(image, None, None) if mask is None else self._harmonizing(image, mask, False)
        return analysis.decompose(light)

    def analyse(
        self, image: Source, mask: MaskSource | None = None, invert: bool = False, *, snap: bool = False
    ) -> Analysis:
        """The slow half of `harmonize`. With no mask, the picture keeps its own light until that is offset."""
        return self.analyse_light(image) if mask is None else self._harmonizing(image, mask, invert, snap).detached()

    def analyse_light(self, image: Source, like: Source | None = None, mask: MaskSource | None = None) -> Analysis:
        """The slow half of `relight`."""
        if like is not None:
            self._needs_light()
        return self._relighting(image, like, mask).detached()

    def analyse_lights(self, image: Source, likes: Sequence[Source]) -> list[Analysis]:
        """`analyse_light` towards each of several pictures. A paper's network encodes the image only once."""
        self._needs_light()
        picture = files.read(image).copy()
        region = _region(None, picture)
        estimates = self._engine.transferring(picture, region, [files.read(like) for like in likes])
        return [self._analysis(image, x, Scene(picture, (PlacedLayer(region),)), False) for x in estimates]

    def analyse_layer(self, background: Source, layer: Layer | PlacedLayer, invert: bool = False) -> Analysis:
        """The slow half of `compose`, for one layer. Its strength, light and keep_colour are left to `render`."""
        picture = files.read(background)
        analysis = (
            self._placing(picture, layer, invert)
            if isinstance(layer, Layer)
            else self._composing(picture, layer, invert)
        )
        return replace(analysis, deliver=files.form_of(background)).detached()

    def _checked(self, strength: float, light: Light | None, keep_colour: float) -> tuple[float, Light, float]:
        """The arguments of an edit that is made later."""
        offsets(self.axes, light)
        return check_strength(strength), dict(light or {}), check_keep_colour(keep_colour)

    def _in_clip(self, clip: Source, matte: MaskSource, invert: bool, look: tuple[float, Light, float]) -> Clip:
        def analyse(picture: Picture, region: np.ndarray) -> Edit:
            return self._harmonizing(picture, masks.Exact(region), False).edit(*look)

        return masked(clip, matte, analyse, invert=invert, needs_background=True)

    def _placing(self, picture: Picture, layer: Layer, invert: bool) -> Analysis:
        return replace(self._composing(picture, layer.prepared().placed(picture), invert), effects=layer.effects)

    def _composing(self, picture: Picture, cutout: PlacedLayer, invert: bool) -> Analysis:
        assert cutout.picture is not None
        if cutout.picture.size == picture.size and np.all(cutout.mask == 255):
            raise HarmonyError("The cut-out covers the whole background: cut the object out of it, or scale it down.")
        layers = (PlacedLayer(masks.support(picture.alpha)), cutout) if invert else (cutout,)
        estimate, grey = self._engine.composing(picture, cutout, invert), picture.is_grey() and cutout.picture.is_grey()
        return self._analysis(picture, estimate, Scene(picture, layers), grey)

    def _harmonizing(self, image: Source, mask: MaskSource, invert: bool, snap: bool = False) -> Analysis:
        picture = files.read(image)
        region = _selected(mask, picture, invert, snap)
        estimate = self._engine.harmonizing(picture, region)
        return self._analysis(image, estimate, Scene(picture, (PlacedLayer(region),)), picture.is_grey())

    def _relighting(self, image: Source, like: Source | None, mask: MaskSource | None) -> Analysis:
        picture = files.read(image)
        region = _region(mask, picture)
        estimate = self._engine.relighting(picture, region, None if like is None else files.read(like))
        return self._analysis(image, estimate, Scene(picture, (PlacedLayer(region),)), False)

    def _analysis(self, image: Source, estimate: Estimate, scene: Scene, grey: bool) -> Analysis:
        return Analysis(estimate, scene, files.form_of(image), self.axes, self.decomposes, grey)

    def _needs_light(self) -> None:
        if not self.axes:
            raise HarmonyError(NO_LIGHT)


def _selected(mask: MaskSource, picture: Picture, invert: bool, snap: bool) -> np.ndarray:
    if snap:
        mask = masks.Exact(cutting.snapped(picture, masks.read(mask, picture, needs_background=False)))
    return masks.read(mask, picture, invert=invert)


def _region(mask: MaskSource | None, picture: Picture) -> np.ndarray | None:
    if mask is None:
        return masks.support(picture.alpha)
    return masks.read(mask, picture, needs_background=False)
