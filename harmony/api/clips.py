"""Editing a clip: a few frames are analysed, and every frame is rendered under an edit that is smoothed over time."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ..edit.edit import Edit
from ..edit.render import apply
from ..edit.smoothing import MEMORY, SCENE, SUBJECT, Glance, Smoother, Subject, delayed
from ..errors import HarmonyError
from ..imaging import clips
from ..imaging.arrays import Window, convert, everything
from ..imaging.clips import mattes
from ..imaging.clips.footage import Footage, Frame
from ..imaging.masks import MaskSource
from ..imaging.picture import Picture
from ..inference import devices, enhancement

_LOCAL_MEMORY = 0.8  # seconds for which an analysis counts, if its gain follows what is in the picture


class Tally:
    """What one pass over a clip found: the mean of its edits or, if there was none, the reason."""

    def __init__(self) -> None:
        self.mean: Edit | None = None
        self.start("")

    def start(self, reason: str) -> None:
        self.finished, self._count, self._reason = False, 0, reason

    def attempt(self, analyse: Callable[[], Edit]) -> Edit | None:
        """A frame that cannot be analysed, as when its object fills it, goes by its neighbours."""
        try:
            with devices.shared_by(os.cpu_count() or 1):  # the other cores are encoding
                return analyse()
        except HarmonyError as error:
            self._reason = str(error)
            return None

    def add(self, edit: Edit) -> None:
        self.mean = Edit.mean([self.mean or edit, edit], (self._count, 1))
        self._count += 1

    def finish(self) -> None:
        if not self._count:
            raise HarmonyError(self._reason)
        self.finished = True


@dataclass(frozen=True, eq=False)
class Clip(Footage):
    """An edited video or animation. The work is done as it is saved, or iterated over for a `Picture` of each frame."""

    tally: Tally = field(default_factory=Tally, repr=False)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it, all or nothing, in the format of the path's extension."""
        clips.save(self, Path(path))

    @property
    def edit(self) -> Edit:
        """The mean of its frames' edits, or of its last layer's. That takes a pass over it, if none was made yet."""
        for _ in () if self.tally.finished else self.frames():
            pass
        assert self.tally.mean is not None
        return self.tally.mean

    @staticmethod
    def of(footage: Footage, frames: Callable[[Tally], Iterator[Frame]]) -> "Clip":
        tally = Tally()
        return replace(Clip(**vars(footage)), frames=partial(frames, tally), tally=tally)


def edited(
    footage: Footage,
    matted: mattes.Matted,
    analyse: Callable[[Picture, Any], Edit],
    render: Callable[..., Picture] = apply,
    memory: float = MEMORY,
) -> Clip:
    """A clip whose frames change where their masks say. `analyse` finds the edit for one picture and its mask."""

    def seen(smoother: Smoother, tally: Tally) -> Iterator[tuple[Frame, Any, Window]]:
        for frame, mask in matted():
            window = everything(footage.size) if mask is None else frame.around(mask)
            smoother.see(_glance(frame, mask, window), partial(tally.attempt, partial(found, frame, mask)))
            yield frame, mask, window

    def found(frame: Frame, mask: np.ndarray | None) -> Edit:
        return analyse(frame.picture(), mask)

    def frames(tally: Tally) -> Iterator[Frame]:
        smoother = Smoother(memory)
        tally.start(f"The matte is empty: it selects no visible part of any frame of {footage.name}.")
        for frame, mask, window in delayed(seen(smoother, tally)):
            if edit := smoother.edit():
                tally.add(edit)
            if edit and edit.strength:
                left, top, part = window[1].start, window[0].start, None if mask is None else mask[window]
                picture = render(frame.picture(window), edit, part, frame=(left, top, *footage.size))
                frame = frame.painted(window, picture, part)
            yield frame
        tally.finish()

    return Clip.of(footage, frames)


def masked(source: Any, mask: MaskSource | None, analyse: Callable[[Picture, Any], Edit], **options: bool) -> Clip:
    """`edited`, for a file and its matte."""
    footage = clips.read(source)
    return edited(footage, mattes.paired(footage, mask, **options), analyse)


def enhanced(source: Any, network: Any, strength: float) -> Clip:
    def analyse(picture: Picture, _: None) -> Edit:
        return replace(enhancement.estimate(network, picture).edit, strength=strength)

    def render(picture: Picture, edit: Edit, *_: object, **__: object) -> Picture:
        small = picture.decimated(SUBJECT)
        before, after = (x.srgb8().mean() for x in (small, apply(small, replace(edit, strength=1))))
        return enhancement.Enhancement(edit, float(after / (before + 0.25)) - 1).render(picture, strength)

    footage = clips.read(source)
    return edited(footage, mattes.paired(footage, None), analyse, render, _LOCAL_MEMORY)


def scene_of(frame: Frame) -> tuple[np.ndarray, np.ndarray]:
    """A frame's sample for a glance, and how opaque that is."""
    small = frame.sample(SCENE)
    return small.srgb8(), _opacity(small)


def subject_of(sample: Picture, mask: np.ndarray | None, window: Window, size: tuple[int, int]) -> Subject | None:
    """From a sample of a window, and that window's own mask. None if nothing of it can be seen."""
    weights = _opacity(sample) if mask is None else cv2.min(_opacity(sample), cv2.resize(mask, sample.size))
    (rows, columns), (width, height) = window, size
    box = (
        columns.start / width,
        rows.start / height,
        (columns.stop - columns.start) / width,
        (rows.stop - rows.start) / height,
    )
    return Subject(sample.srgb8(), weights, box) if weights.any() else None


def _glance(frame: Frame, mask: Any, window: Window) -> Glance:
    scene, around = scene_of(frame)
    if mask is None:
        whole = Subject(cv2.resize(scene, SUBJECT), cv2.resize(around, SUBJECT), (0, 0, 1, 1))
        return Glance(float(frame.time), scene, around, whole if whole.weights.any() else None)
    subject = None
    if mask[window].size:
        subject = subject_of(frame.sample(SUBJECT, window), mask[window], window, mask.shape[::-1])
    return Glance(float(frame.time), scene, around * (cv2.resize(mask, SCENE) < 8), subject)


def _opacity(picture: Picture) -> np.ndarray:
    return np.full(picture.size[::-1], 255, np.uint8) if picture.alpha is None else convert(picture.alpha, np.uint8)
