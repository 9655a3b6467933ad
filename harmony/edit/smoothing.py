"""One steady edit for each frame of a clip, from analyses of a few of them.

A model's answer wavers from frame to frame. So the light is measured apart from the model, in every frame. A frame's
edit is the mean of the analyses near it in time and in light, and may change only as fast as the light does.
"""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from .axes import LUMA
from .edit import Edit
from .render import Frame, preview

SCENE, SUBJECT = (256, 144), (64, 64)  # the sizes of a glance's pictures
_CELLS = 32, 18  # in which the scene is compared
_AHEAD = 12  # frames that are seen before one is rendered
_INTERVAL, MEMORY = 0.4, 1.5  # seconds: between analyses in steady light, and for which one counts
# Light is the log of mean colours. A subject's also changes as it turns, so it counts for less than the scene's.
_BLACK, _OWN = 40, 0.4
_HUE = 0.5  # and its hue for less than its brightness: compression makes chroma waver by a level
_ALIKE = 0.018  # the deviation within which two lights share their analyses
_NEW = 0.03  # a light this far from every recent one is analysed at once
_DRIFT = 0.2  # levels a frame by which the edit may change in steady light
# For a frame's change of light, and for its running mean: what noise or a pan may cause, and the further levels that
# each unit beyond that allows.
_LEAP, _TREND = (0.013, 1500), (0.0015, 450)
_CUT = 0.3  # how far the correlation of two frames falls at a cut
_RENEW = 0.25  # the change of light after which a shot's other measurements are stale


class Subject(NamedTuple):
    """A sample of what an edit changes."""

    pixels: np.ndarray  # uint8 sRGB
    weights: np.ndarray  # uint8
    box: tuple[float, float, float, float]  # its left, top, width and height, as shares of the picture

    @property
    def colour(self) -> np.ndarray:
        return np.log(np.add(cv2.mean(self.pixels, self.weights)[:3], _BLACK))

    @property
    def centre(self) -> np.ndarray:
        moments = cv2.moments(self.weights)
        middle = (np.array([moments["m10"], moments["m01"]]) / max(moments["m00"], 1) + 0.5) / self.weights.shape[::-1]
        return self.box[:2] + middle * self.box[2:]

    def under(self, edit: Edit) -> np.ndarray:
        """Its pixels under an edit, as float32."""
        width, height = self.weights.shape[::-1]
        left, top = round(self.box[0] * width / self.box[2]), round(self.box[1] * height / self.box[3])
        across, down = max(round(width / self.box[2]), left + width), max(round(height / self.box[3]), top + height)
        frame: Frame = left, top, across, down
        return preview(self.pixels, edit, frame)


class Glance(NamedTuple):
    """What is measured in every frame."""

    time: float
    scene: np.ndarray  # uint8 sRGB: the whole frame
    around: np.ndarray  # uint8: 255 where it shows the scene
    subject: Subject | None  # None while it is out of view
    source: Subject | None = None  # what the subject takes its light from, if that is not the scene


@dataclass(eq=False)
class _Moment:
    number: int
    time: float
    shot: int
    light: np.ndarray  # (6,): the scene's, and the subject's
    subject: Subject | None
    centre: np.ndarray
    found: Edit | None = None


class Smoother:
    """Show it each frame with `see`. Then, as far behind as `delayed` puts them, ask for each one's `edit`."""

    def __init__(self, memory: float = MEMORY) -> None:
        self.afresh = True  # whether the last edit was the first of a shot, or of a quite different light
        self._memory = memory
        self._waiting: deque[_Moment] = deque()
        self._analysed: deque[_Moment] = deque()
        self._seen: tuple[_Moment, np.ndarray, np.ndarray] | None = None  # with its cells, and which are scene
        self._given: tuple[Edit, _Moment] | None = None
        self._renewed: _Moment | None = None
        self._unlike, self._allowance, self._trend = 0.0, 0.0, np.zeros(6)

    def see(self, glance: Glance, analyse: Callable[[], Edit | None]) -> None:
        """`analyse` is called if this frame is needed. It gives None if the frame tells nothing."""
        moment = self._moment(glance)
        recent = (x for x in self._analysed if x.shot == moment.shot and moment.time - x.time < _INTERVAL - 1e-3)
        if glance.subject and all(_apart(moment, x) > _NEW for x in recent) and (found := analyse()):
            moment.found = found
            self._analysed.append(moment)
        self._waiting.append(moment)

    def edit(self) -> Edit | None:
        """For the oldest frame that has none yet. None if there is nothing to change, or nothing to go by."""
        now = self._waiting.popleft()
        while self._analysed and (
            self._analysed[0].shot < now.shot or self._analysed[0].time < now.time - self._memory
        ):
            self._analysed.popleft()
        given = self._given if self._given and self._given[1].shot == now.shot else None
        wanted = self._wanted(now) if now.subject else None
        if now.subject and given:
            held = _moved(given[0], now.centre - given[1].centre)
            wanted = self._towards(held, wanted or held, now.subject, now.light - given[1].light)
        self._given = (wanted, now) if wanted else None
        if wanted:
            last = self._renewed
            self.afresh = last is None or last.shot != now.shot or np.abs(now.light - last.light)[:3].max() > _RENEW
            self._renewed = now if self.afresh else last
        return wanted

    def _moment(self, glance: Glance) -> _Moment:
        own, centre = glance.source or glance.subject, glance.subject.centre if glance.subject else np.zeros(2)
        number, shot, light = 0, 0, np.zeros(6)
        cells, scene = _cells(glance.scene) + _BLACK, _cells(glance.around) > 250
        if self._seen:
            last, old, before = self._seen
            unlike = _unlike(old, cells, scene & before)
            number, shot, light = last.number + 1, last.shot + (unlike > _CUT + 2 * self._unlike), last.light.copy()
            light[:3] += _paled(_relit(old, cells, scene & before))
            self._unlike = unlike * (shot == last.shot or self._unlike < _CUT / 3)
        if own:
            light[3:] = _OWN * _paled(own.colour)
        self._seen = _Moment(number, glance.time, shot, light, glance.subject, centre), cells, scene
        return self._seen[0]

    def _wanted(self, now: _Moment) -> Edit | None:
        edits, weights = [], []
        for other in self._analysed:
            if other.shot == now.shot and other.found and other.subject:
                near = min(1 - (now.time - other.time) / self._memory, 1 - (other.number - now.number) / (_AHEAD + 1))
                area = other.subject.weights.mean() * math.prod(other.subject.box[2:])  # a sliver tells little
                edits.append(_moved(other.found, now.centre - other.centre))
                weights.append(near * area * math.exp(-((_apart(now, other) / _ALIKE) ** 2) / 2))
        return Edit.mean(edits, weights) if sum(weights) > 1e-12 else None

    def _towards(self, held: Edit, wanted: Edit, subject: Subject, change: np.ndarray) -> Edit:
        lasting = change.clip(-_LEAP[0], _LEAP[0]) / np.repeat([1, _OWN], 3)  # if it lasts, a subject's counts in full
        self._trend = 0.85 * self._trend + 0.15 * lasting
        leap, trend = (
            (np.abs(x).max() - least) * slope for x, (least, slope) in ((change, _LEAP), (self._trend, _TREND))
        )
        self._allowance = max(0.7 * self._allowance, leap, trend)
        gap = max(cv2.mean(cv2.absdiff(subject.under(held), subject.under(wanted)), subject.weights))
        share = (_DRIFT + self._allowance) / max(gap, 1e-6)
        return wanted if share >= 1 else Edit.mean([held, wanted], (1 - share, share))


def delayed[T](items: Iterable[T]) -> Iterator[T]:
    """The same items, each held back until a smoother has seen enough of those after it."""
    held: deque[T] = deque()
    for item in items:
        held.append(item)
        if len(held) > _AHEAD:
            yield held.popleft()
    while held:
        yield held.popleft()


def _apart(one: _Moment, other: _Moment) -> float:
    return float(np.abs(one.light - other.light).max())


def _paled(light: np.ndarray) -> np.ndarray:
    return _HUE * light + (1 - _HUE) * (light @ LUMA)


def _cells(values: np.ndarray) -> np.ndarray:
    return cv2.resize(values.astype(np.float32), _CELLS, interpolation=cv2.INTER_AREA)


def _relit(old: np.ndarray, new: np.ndarray, scene: np.ndarray) -> np.ndarray:
    """The change of light from one frame's cells to the next's, which movement must not be taken for.

    It is what most cells agree on once the camera's pan is fitted, and then whatever a cell has gained that was
    nowhere near it before.
    """
    if not scene.any():
        return np.zeros(3)
    logs = np.log(old * new) / 2
    change, slopes = np.log(new / old)[scene], np.stack([x[scene] for x in np.gradient(logs, axis=(0, 1))], 2)
    centred = [(x - x.mean(0)).reshape(change.size, -1) for x in (slopes, change)]
    pan = np.linalg.solve(centred[0].T @ centred[0] + 1e-3 * np.eye(2), centred[0].T @ centred[1])[:, 0]
    common = np.exp(np.median(change - slopes @ pan, 0)).astype(np.float32)
    old, near = old * common, np.ones((3, 3), np.uint8)
    explained = new.clip(cv2.erode(old, near), cv2.dilate(old, near))
    return np.log(common * new[scene].mean(0) / explained[scene].mean(0))


def _unlike(old: np.ndarray, new: np.ndarray, scene: np.ndarray) -> float:
    """1 less the correlation of two frames' cells, which a change of light leaves near 0."""
    used = scene if scene.mean() > 0.25 else np.ones_like(scene)
    a, b = (x[used] - x[used].mean(0) for x in (old, new))
    flat = 4  # a variance, under which there is no layout to compare
    return float(1 - ((a * b).mean() + flat) / (a.std() * b.std() + flat))


def _moved(edit: Edit, offset: np.ndarray) -> Edit:
    """An edit whose gain has gone along with its subject, by shares of the picture."""
    if edit.gain.size == 3 or not offset.any():
        return edit
    size = edit.gain.shape[1::-1]
    matrix = np.column_stack([np.eye(2), offset * size])
    return replace(edit, gain=cv2.warpAffine(edit.gain, matrix, size, borderMode=cv2.BORDER_REPLICATE))
