"""A document as pixels: the ground, its regions, the shadows, the cut-outs, and last the whole picture's light."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from ..edit.render import apply_in_place
from ..errors import HarmonyError
from ..imaging import masks
from ..imaging.arrays import Window
from ..imaging.picture import Picture
from ..imaging.raster import MAX_PIXELS
from ..scene.composite import Composite, Part
from ..scene.layers import PlacedLayer, Scene
from .cutouts import Cutout
from .messages import View
from .subjects import Object, Region, Subject, WholePicture
from .work import Work

_ALL = np.s_[0:, 0:]


class Rendering:
    def __init__(self, work: Work, matched: float | None = None) -> None:
        """For a draft, the objects are `matched` to another amount of enhancement, whose analyses are at hand."""
        self.work, self.whole = work, WholePicture(work, work.document.whole)
        if matched is not None:
            work = replace(work, document=work.document.changed(0, enhance=matched))
        self.objects: list[Object] = [(Cutout if item.file else Region)(work, item) for item in work.document.objects]

    @cached_property
    def present(self) -> list[Object]:
        _ = self.work.model, self.work.small.ground  # their failure is no one object's
        present = [each for each in self.objects if not (each.settings.hidden or each.problem)]
        covered = sum(np.asarray(each.small.layer.mask).size for each in present) / np.prod(self.work.small.size)
        if covered * np.prod(self.work.size) > 3 * MAX_PIXELS:
            raise HarmonyError(f"The objects cover over {3 * MAX_PIXELS // 10**6} megapixels together: hide some.")
        return present

    def subject(self, number: int) -> Subject:
        return self.object(number) if number else self.whole

    def object(self, number: int) -> Object:
        """One that is in the picture."""
        item = self.work.document.item(number)
        found = next(each for each in self.objects if each.settings is item)
        if found not in self.present:
            raise HarmonyError(found.problem or "This object is hidden.")
        return found

    def view(self, name: View, selected: int = 0, window: Window = _ALL) -> Picture:
        """A window of the result, of what it was made from, or of one of the selected subject's estimates."""
        if name == "result":
            return self.flat(window)
        if name != "before":
            return self._estimate(name, selected).cropped(window)
        pasted = tuple(each.layer for each in self.present if isinstance(each, Cutout))
        return Scene(self.work.picture(self.work.document.picture), pasted).render().cropped(window)

    def flat(self, window: Window = _ALL, without: Object | None = None) -> Picture:
        composite = self.composite(without)
        picture = (composite if without or self.work.full else self._on_kept_ground(composite)).flat().cropped(window)
        if edit := self.whole.edit:
            frame = window[1].start, window[0].start, *self.work.size
            apply_in_place(picture, edit, masks.support(picture.alpha), frame)
        return picture

    def composite(self, without: Object | None = None) -> Composite:
        """Before the whole picture's light. What is inverted comes last, and takes the other objects with it."""
        grades = [each.grade for each in sorted(self.present, key=lambda each: each.settings.invert)]
        parts = [self._part(each) for each in self.present if each is not without]
        return Composite(self.work.ground, (*filter(None, grades), *parts))

    def layers(self) -> Composite:
        """With the whole picture's light in each layer."""
        composite, edit = self.composite(), self.whole.edit
        if edit is None:
            return composite
        parts = [part._replace(layer=self.lit(part.layer)) if part.layer.picture else part for part in composite.parts]
        return replace(composite, parts=(*parts, Part(PlacedLayer(masks.support(self.work.ground.alpha)), edit)))

    def alone(self, cutout: Object) -> PlacedLayer:
        """A cut-out as it is in the result."""
        return self.lit(self._part(cutout).layer)

    def lit(self, layer: PlacedLayer) -> PlacedLayer:
        return layer.edited(self.whole.edit, self.work.size) if self.whole.edit else layer

    def _on_kept_ground(self, composite: Composite) -> Composite:
        """The same picture, with its regions and shadows drawn already, since most sliders leave those alone."""
        under = tuple(part._replace(layer=replace(part.layer, picture=None)) for part in composite.parts)
        key = "shaded", self.work.ground_key, *(each.trace_key for each in self.present)
        ground = self.work.kept(key, Composite(composite.background, under).flat)
        return Composite(ground, tuple(Part(part.layer) for part in composite.parts if part.layer.picture))

    def _part(self, subject: Object) -> Part:
        part = subject.part
        for other in self.present if part.layer.picture else ():
            if other is not subject and other.settings.invert and other.edit:
                part = part._replace(layer=part.layer.edited(other.edit, self.work.size))
        return part

    def _estimate(self, name: str, selected: int) -> Picture:
        """The subject's analysis, laid over all the rest."""
        subject = next((each for each in self.present if each.settings.id == selected), self.whole)
        rest = self.work.document.changed(selected, hidden=True) if subject is not self.whole else self.work.document
        ground = Rendering(replace(self.work, document=rest)).composite().flat()
        analysis, settings = subject.analysis, subject.settings
        layers: tuple[PlacedLayer, ...] = (PlacedLayer(masks.support(ground.alpha)),)
        if isinstance(subject, Cutout):
            layers = (*layers, subject.layer) if subject.settings.invert else (subject.layer,)
            analysis = replace(analysis, effects=subject.settings.effects)
        elif isinstance(subject, Region):
            mask = subject.layer.over(np.s_[0 : ground.size[1], 0 : ground.size[0]])
            layers = (PlacedLayer(~mask if subject.settings.invert else mask),)
        analysis = replace(analysis, scene=Scene(ground, layers))
        return analysis.view(name, settings.strength, subject.light, settings.keep_colour)
