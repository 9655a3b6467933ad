"""Composing where the background is a clip, or a cut-out is, or both."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import count, repeat
from typing import Any

import cv2
import numpy as np

from ..edit.edit import Edit
from ..edit.smoothing import SUBJECT, Glance, Smoother, Subject, delayed
from ..errors import HarmonyError
from ..imaging import clips, files, masks
from ..imaging.arrays import convert, everything
from ..imaging.clips import mattes
from ..imaging.clips.footage import Footage, Frame, RgbFrame, sampled
from ..imaging.picture import Picture
from ..scene import fringe, placing
from ..scene.composite import Composite, Part
from ..scene.layers import PlacedLayer
from ..scene.site import Site
from . import cutting
from .clips import Clip, Tally, scene_of, subject_of
from .layer import Layer

Analyse = Callable[[Picture, PlacedLayer, Layer], Edit]
# It starts a pass, and gives what finds the cut-out that shows over each of the background's frames in turn.
Track = Callable[[], Callable[[Frame], PlacedLayer | None]]


def composed(background: Any, layers: Sequence[Layer], invert: bool, analyse: Analyse) -> Clip:
    """The background gives the timing if it moves, and otherwise the longest cut-out does."""
    moving = {layer: clips.read(layer.cutout) for layer in layers if clips.is_clip(layer.cutout)}
    footage = clips.read(background) if clips.is_clip(background) else _still(background, list(moving.values()))
    for each in (footage, *moving.values()):
        each.check_square("composing")
    first = footage.first()
    scene = first.picture()
    tracks = [_moving(x, moving[x], scene, first.time) if x in moving else _fixed(x, scene) for x in layers]
    for each in moving.values():
        if each.sound and not footage.sound:
            shift = each.sound.shift + first.time - each.first().time
            footage = replace(footage, sound=each.sound._replace(shift=shift, borrowed=True))

    def seen(smoothers: list[Smoother], tally: Tally) -> Iterator[tuple[Frame, list[PlacedLayer | None]]]:
        finders = [track() for track in tracks]
        for frame in footage.frames():
            placed, (small, around) = [find(frame) for find in finders], scene_of(frame)
            for layer, cutout, smoother in zip(layers, placed, smoothers, strict=True):
                own = _subject(cutout, footage.size) if cutout else None
                glance = Glance(float(frame.time), small, around, own)
                if invert:
                    glance = glance._replace(subject=Subject(small, around, (0, 0, 1, 1)), source=own)
                smoother.see(glance, partial(found, tally, frame, cutout, layer))
            yield frame, placed

    def found(tally: Tally, frame: Frame, cutout: PlacedLayer | None, layer: Layer) -> Edit | None:
        return tally.attempt(lambda: analyse(frame.picture(), cutout, layer)) if cutout else None

    def frames(tally: Tally) -> Iterator[Frame]:
        smoothers, settled = [Smoother() for _ in layers], dict[Layer, Site]()
        tally.start(f"No visible part of the cut-out lands on the {scene.size[0]}x{scene.size[1]} background.")
        for number, (frame, placed) in enumerate(delayed(seen(smoothers, tally))):
            before, parts = frame.picture(everything(footage.size)), []
            for layer, cutout, smoother in zip(layers, placed, smoothers, strict=True):
                if (edit := smoother.edit()) and layer is layers[-1]:
                    tally.add(edit)
                if edit and invert:
                    parts.append(Part(PlacedLayer(masks.support(before.alpha)), edit))
                if cutout:
                    if (edit and smoother.afresh) or layer not in settled:
                        settled[layer] = Site(before, cutout)
                    site = Site(before, cutout, settled[layer], number)
                    parts.append(site.part(None if invert else edit, layer.effects))
            yield _with(frame, before, Composite(before, tuple(parts)).flat())
        tally.finish()

    return Clip.of(footage, frames)


def cut(source: Any, mask: masks.MaskSource) -> Footage:
    """What a matte selects in a clip, on transparency."""
    footage = clips.read(source)
    matted = mattes.paired(footage, mask)

    def frames() -> Iterator[Frame]:
        return (RgbFrame(x.time, x.duration, placing.cut(x.picture(), own)) for x, own in matted())

    return replace(footage, frames=frames)


def _still(background: files.Source, cutouts: list[Footage]) -> Footage:
    """A picture as a clip, with the timing of the longest of some others."""
    picture, lead = files.read(background), max(cutouts, key=lambda x: x.count / x.rate)
    picture = picture.astype(np.uint16) if picture.pixels.dtype.kind == "f" else picture

    def frames() -> Iterator[Frame]:
        return (RgbFrame(frame.time, frame.duration, picture) for frame in lead.frames())

    return replace(lead, size=picture.size, frames=frames)


def _fixed(layer: Layer, scene: Picture) -> Track:
    placed = layer.prepared().placed(scene).trimmed()
    return lambda: lambda _: placed


def _moving(layer: Layer, cutout: Footage, scene: Picture, start: Fraction) -> Track:
    """Its place is set once, by all that is ever visible of it, so that it moves just as it does in its own clip."""
    stays = layer.anchor == "frame" or (not layer.anchor and layer.at is None and cutout.size == scene.size)
    ever, clear = np.zeros(cutout.size[::-1], np.uint8), False
    for frame in cutout.watched("Finding the cut-out"):
        picture = frame.picture()
        clear |= not cutting.is_opaque(picture)
        ever = np.maximum(ever, np.uint8(255) if picture.alpha is None else convert(picture.alpha, np.uint8))
        if picture.alpha is None or (clear and stays and layer.fit is None):
            break
    if layer.cut and not clear:
        raise HarmonyError(
            f"{cutout.name} has no transparency, and a clip's subject is not cut out for you: "
            "give its matte with --mask, or keep its rectangle with cut=False or --no-cut."
        )
    where = layer.at, layer.scale, layer.rotate, layer.flip, layer.fit, layer.anchor
    centre, scale = placing.position(scene.size, Picture(picture.pixels, ever), *where)
    pinned = replace(layer, at=tuple(centre), scale=scale, fit=None, anchor="frame")

    def place(frame: Frame) -> PlacedLayer | None:
        try:
            return replace(pinned, cutout=fringe.cleaned(frame.picture())).placed(scene).trimmed()
        except placing.OutOfView:
            return None

    return lambda: _Player(cutout, start, place).over


class _Player:
    """A cut-out's frames on the background's clock. After its last it is gone, unless it is an animation that loops."""

    def __init__(self, cutout: Footage, start: Fraction, place: Callable[[Frame], PlacedLayer | None]) -> None:
        self._place, self._frames = place, self._timed(cutout, start)
        self._next, self._until = next(self._frames, None), start
        self._shown: PlacedLayer | None = None

    def over(self, frame: Frame) -> PlacedLayer | None:
        due, now = None, frame.time + min(frame.duration / 4, Fraction(1, 250))  # times are often rounded to 1 ms
        while self._next and self._next[0] <= now:
            (time, due), self._next = self._next, next(self._frames, None)
            self._until = time + due.duration
        if due:
            self._shown = self._place(due)
        return self._shown if self._next or now < self._until else None

    @staticmethod
    def _timed(cutout: Footage, start: Fraction) -> Iterator[tuple[Fraction, Frame]]:
        for _ in count() if cutout.loop == 0 else repeat(None, cutout.loop or 1):
            shift = None
            for frame in cutout.frames():
                shift = start - frame.time if shift is None else shift
                yield frame.time + shift, frame
                start = frame.time + shift + frame.duration


def _subject(cutout: PlacedLayer, size: tuple[int, int]) -> Subject | None:
    assert cutout.picture is not None
    return subject_of(sampled(cutout.picture, SUBJECT), None, cutout.window, size)


def _with(frame: Frame, before: Picture, after: Picture) -> Frame:
    changed = cv2.bitwise_not(cv2.inRange(cv2.absdiff(before.pixels, after.pixels), np.zeros(3), np.zeros(3)))
    if before.alpha is not None:
        changed[before.alpha != after.alpha] = 255
    window = frame.around(changed)
    return frame.painted(window, after.cropped(window), changed[window]) if changed[window].size else frame
