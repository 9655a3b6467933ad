"""A harmonization model, whichever network is behind it."""

import os
from dataclasses import replace
from typing import Any

import numpy as np

from . import checkpoints, devices, files, masks, placing
from .analysis import NO_LIGHT, Analysis, Decomposition, Light
from .default_engine import DefaultEngine
from .engine import Engine
from .errors import HarmonyError
from .files import Source
from .masks import MaskSource
from .models import Network, PaperNetwork
from .paper_engine import PaperEngine
from .picture import Picture


def load(name: str | os.PathLike[str] = "default", device: str | None = None) -> "Model":
    """A model by bundled name, from a file (ours, or the authors' `.pth`), or from a Hub repo id."""
    return Model(checkpoints.load(name, "harmonize"), device)


class Model:
    """It keeps nothing of any picture, so threads can share it.

    An image or mask is a path, a Pillow image or a numpy array (RGB; uint8, uint16, or floats from 0 to 1). Results
    have the image's size and form. In a mask, white is foreground.
    """

    def __init__(self, network: Network, device: str | None = None) -> None:
        self.config = network.config
        chosen = devices.choose(device)
        self._engine: Engine = (
            PaperEngine(network, chosen) if isinstance(network, PaperNetwork) else DefaultEngine(network, chosen)
        )

    @property
    def axes(self) -> tuple[str, ...]:
        """The names of the light's axes. Empty if the network has no light code."""
        return self._engine.axes

    @property
    def decomposes(self) -> bool:
        return self._engine.decomposes

    def harmonize(
        self,
        image: Source,
        mask: MaskSource,
        strength: float = 1.0,
        invert: bool = False,
        light: Light | None = None,
        native: bool = False,
    ) -> Any:
        """Make what the mask selects look lit by the rest, or with `invert` the other way round.

        `native` gives a paper network's own picture, in 8-bit sRGB at its own size, as the papers score it.
        """
        if mask is None:
            raise HarmonyError("Harmonizing needs a mask that selects the pasted object.")
        if not native:
            return self._harmonizing(image, mask, invert).render(strength, light)
        if strength != 1 or light:
            raise HarmonyError("A network's native picture takes no strength and no light.")
        picture = files.read(image)
        result = self._engine.native(picture, masks.read(mask, picture, invert=invert))
        return result.pixels if isinstance(image, np.ndarray) else files.like(image, result)

    def compose(
        self,
        background: Source,
        cutout: Source,
        at: tuple[float, float] | None = None,
        scale: float = 1.0,
        rotate: float = 0,
        flip: bool = False,
        strength: float = 1.0,
        invert: bool = False,
        light: Light | None = None,
    ) -> Any:
        """Place a cut-out as `harmony.compose` does, and harmonize it before its soft edge meets the background."""
        scene = files.read(background)
        layer = placing.place(scene, files.read(cutout), at, scale, rotate, flip)
        return files.like(background, self.analyse_layers(layer, scene, invert).render(strength, light))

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
        return self._relighting(image, like, mask).render(strength, light)

    def decompose(self, image: Source, mask: MaskSource | None = None, light: Light | None = None) -> Decomposition:
        """Reflectance and illumination of the harmonized picture or, with no mask, of the picture itself."""
        analysis = self._relighting(image, None, None) if mask is None else self._harmonizing(image, mask, False)
        return analysis.decompose(light)

    def analyse(self, image: Source, mask: MaskSource | None = None, invert: bool = False) -> Analysis:
        """The slow half of `harmonize`. With no mask, the picture keeps its own light until that is offset."""
        return self.analyse_light(image) if mask is None else self._harmonizing(image, mask, invert).detached()

    def analyse_light(self, image: Source, like: Source | None = None, mask: MaskSource | None = None) -> Analysis:
        """The slow half of `relight`."""
        if like is not None:
            self._needs_light()
        return self._relighting(image, like, mask).detached()

    def analyse_layers(self, layer: Picture, scene: Picture, invert: bool = False) -> Analysis:
        """The slow half of `compose`, for a layer that `placing.place` made."""
        mask = placing.coverage(layer)
        if mask.min() == 255:
            raise HarmonyError("The cut-out covers the whole background: cut the object out of it, or scale it down.")
        analysis = self._harmonizing(placing.over(layer, scene), masks.Exact(mask), invert, pasted=True)
        return replace(analysis, layers=(layer, scene), changing=int(invert))

    def _harmonizing(self, image: Source, mask: MaskSource, invert: bool, *, pasted: bool = False) -> Analysis:
        picture = files.read(image)
        region = masks.read(mask, picture, invert=invert)
        look = self._engine.harmonizing(picture, region, pasted=pasted)
        return Analysis(self._engine, look, picture, region, files.form_of(image), picture.is_grey())

    def _relighting(self, image: Source, like: Source | None, mask: MaskSource | None) -> Analysis:
        picture = files.read(image)
        region = _region(mask, picture)
        look = self._engine.relighting(picture, region, None if like is None else files.read(like))
        return Analysis(self._engine, look, picture, region, files.form_of(image))

    def _needs_light(self) -> None:
        if not self.axes:
            raise HarmonyError(NO_LIGHT)


def _region(mask: MaskSource | None, picture: Picture) -> np.ndarray | None:
    if mask is None:
        return masks.support(picture.alpha)
    return masks.read(mask, picture, needs_background=False)
