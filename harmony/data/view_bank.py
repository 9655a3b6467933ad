"""Views of many regions with the frozen backbone's features, which are computed once. Only colours are relit later."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch
from numpy.random import Generator
from tqdm import tqdm

from ..imaging import files
from ..imaging.arrays import resize
from ..imaging.picture import Picture
from ..inference.regions import DETAIL, quantiles, region_view, window_of
from ..networks.default.mobilenet import MobileNet
from . import recolour
from .pastes import compressed, emptied, painted
from .photos import Photos, crop, flipped
from .scene_kinds import DAY, NIGHT, UNKNOWN, Kind, kind_of
from .skies import sky_of

_MOST_PHOTOS = 20_000  # each takes about 0.4 MB
_BATCH = 16
_PICKS = 64
_FRAME = 448  # the longer side at which a time-lapse is used


@dataclass(eq=False)
class View:
    """A `RegionView` whose image has been through the backbone."""

    pixels: np.ndarray
    weights: np.ndarray  # uint8
    place: np.ndarray
    quantiles: np.ndarray
    picks: np.ndarray  # flat indices of the pixels that are scored
    strays: np.ndarray | None  # where a rough mask took in pixels of the other region
    kind: Kind = UNKNOWN
    features: np.ndarray = field(init=False)  # float16: the fine ones, and then the coarse


class Pair(NamedTuple):
    own: View
    other: View


class Lapse(NamedTuple):
    """Two parts of a fixed camera's view, in each of its frames."""

    frames: list[Pair]
    days: np.ndarray  # the frames that are not of the night
    skyline: bool  # the parts are the land and the sky, not two sides


class ViewBank:
    def __init__(self, backbone: MobileNet, *, bfloat16: bool, labelled: bool) -> None:
        """`labelled` has a model from the Hub say what kind of scene each photograph without a mask shows."""
        self.backbone, self.bfloat16, self.labelled = backbone, bfloat16, labelled
        self.objects: list[Pair] = []  # each with the rest of its photograph
        self.backdrops: list[Pair] = []  # the same, but the rest is whole: its hole is smoothed over
        self.halves: list[Pair] = []
        self.lands: list[Pair] = []  # each with its sky
        self.scenes: list[View] = []  # photographs that have no mask, whole or with a hole for an object
        self.wholes: list[View] = []
        self.lapses: list[Lapse] = []
        self._waiting: list[tuple[View, np.ndarray]] = []

    def add_photos(self, rng: Generator, photos: Photos) -> None:
        """Several crops of each, and more of those without a mask, which show the light of whole scenes."""
        for index in tqdm(rng.permutation(len(photos))[:_MOST_PHOTOS], "viewing", unit="photo", delay=2, leave=False):
            image, labels = photos[int(index)]
            masked = bool(labels.any())
            with torch.autocast("cpu", torch.bfloat16, self.bfloat16):
                kind = kind_of(image) if self.labelled and not masked else UNKNOWN
            rare = 1 + (kind.lit > 0.6)  # dusks and nights
            for crops in _crops(rng, [image, labels], 3 if masked else 7 * rare, 0.6):
                if masked:
                    self._add_object(rng, *crops)
                else:
                    self._add_scene(rng, crops[0], photos.pick(rng)[1], kind)
            for (part,) in _crops(rng, [image], 1 if masked else 4, 0.75):
                sides = _halves(part, rng.uniform(0.38, 0.62), int(rng.random() < 0.85))
                self.halves.append(Pair(*(self.view(rng, side) for side in sides)))
                if not masked or not self.wholes or rng.random() < 0.25:
                    self.wholes.append(self.view(rng, part, kind=kind))
            if (sky := sky_of(image, labels)) is not None:
                for part, region in _crops(rng, [image, sky], 6 * rare, 0.7):
                    if 0.08 < region.mean() / 255 < 0.8:
                        self.lands.append(Pair(self.view(rng, part, ~region), self.view(rng, part, region)))
        self.flush()

    def add_timelapse(self, rng: Generator, paths: list[Path]) -> None:
        """One camera's frames, split in many ways."""
        first = files.read(paths[0]).preview(_FRAME)
        frames = [files.read(path).resized(first.size).srgb8() for path in paths]
        sky = _sky_in(frames)
        for n in range(24):
            (rows, columns), step = crop(rng, first.pixels.shape, 0.6), rng.choice([1, -1])
            skyline, share = sky is not None and n % 2 == 1, rng.uniform(0.38, 0.62)
            window = np.s_[0 if skyline else rows.start : rows.stop, columns]
            parts = [np.ascontiguousarray(frame[window][:, ::step]) for frame in frames]
            if sky is not None and skyline:
                top = np.ascontiguousarray(sky[window][:, ::step])
                pairs = [Pair(self.view(rng, part, ~top), self.view(rng, part, top)) for part in parts]
            else:
                pairs = [Pair(*(self.view(rng, side) for side in _halves(part, share, 1))) for part in parts]
            medians = np.array([np.median(pair.other.quantiles) for pair in pairs])
            by_day = medians >= 0.45 * medians.max()
            for pair, day in zip(pairs, by_day, strict=True):
                pair.own.kind = DAY if day else NIGHT
            self.lapses.append(Lapse(pairs, np.flatnonzero(by_day), skyline))
        self.flush()

    def view(
        self,
        rng: Generator,
        image: np.ndarray,
        mask: np.ndarray | None = None,
        exact: np.ndarray | None = None,
        kind: Kind = UNKNOWN,
    ) -> View:
        """A view that has its features after the next `flush`. `exact` is the region that a rough `mask` meant."""
        seen, pixels, weights, place = region_view(Picture(image), mask)
        if rng.random() < 0.55:  # features that always showed the light as shot would give a later change away
            graded = (recolour.mood(rng) if rng.random() < 0.6 else recolour.retouch(rng, 0.7))(image)
            seen = region_view(Picture(compressed(rng, graded) if rng.random() < 0.4 else graded), mask).image
        strays, chances = None, weights.astype(float)
        if exact is not None and exact is not mask:
            strays = (resize(exact[window_of(mask)], (DETAIL, DETAIL)) < 64).view(np.uint8)
            chances *= 1.001 - strays
        picks = rng.choice(chances.size, _PICKS, p=chances.ravel() / chances.sum())
        view = View(
            pixels, cv2.convertScaleAbs(weights, alpha=255), place, quantiles(pixels, weights), picks, strays, kind
        )
        self._waiting.append((view, seen))
        if len(self._waiting) == _BATCH:
            self.flush()
        return view

    @torch.no_grad()
    def flush(self) -> None:
        if not self._waiting:
            return
        (views, images), self._waiting = zip(*self._waiting, strict=True), []
        device = next(self.backbone.parameters()).device
        with torch.autocast(device.type, torch.bfloat16, self.bfloat16):
            features = self.backbone(torch.from_numpy(np.stack(images)).to(device).permute(0, 3, 1, 2))
        rows = torch.cat([x.flatten(2).mT.flatten(1) for x in features], 1).half().cpu().numpy()
        for view, row in zip(views, rows, strict=True):
            view.features = row

    def _add_object(self, rng: Generator, image: np.ndarray, labels: np.ndarray) -> None:
        region = (labels == rng.integers(1, max(int(labels.max()), 1) + 1)) * np.uint8(255)
        mask = painted(rng, region) if rng.random() < 0.35 else region
        if 0.006 < region.mean() / 255 < 0.8 and not mask.all():
            rest = None if mask is region else ~region
            self.objects.append(pair := Pair(self.view(rng, image, mask, region), self.view(rng, image, ~mask, rest)))
            if mask is region:
                self.backdrops.append(Pair(pair.own, self.view(rng, emptied(rng, image, region))))

    def _add_scene(self, rng: Generator, image: np.ndarray, labels: np.ndarray, kind: Kind) -> None:
        hole: np.ndarray = np.zeros(image.shape[:2], np.uint8)
        height, width = (np.array(hole.shape) * rng.uniform(0.3, 0.9)).astype(int) + 1
        top, left = int((len(hole) - height) * rng.uniform(0.3, 1)), rng.integers(hole.shape[1] - width + 1)
        outline = labels == 1 if labels.any() else np.pad(np.ones((3, 2), bool), 1)
        hole[top : top + height, left : left + width] = resize(outline * np.uint8(255), (width, height))
        self.scenes += [self.view(rng, image, ~hole, kind=kind), self.view(rng, image, kind=kind)]


def _sky_in(frames: list[np.ndarray]) -> np.ndarray | None:
    """A fixed camera's sky, found in the mean of its brighter frames, where clouds and traffic cancel."""
    day = np.mean(sorted(frames, key=np.mean)[len(frames) // 2 :], 0).astype(np.uint8)
    for rows in (len(day), len(day) // 2 + 1):  # a narrow sky is found in the upper half
        if (sky := sky_of(day[:rows], np.zeros(day[:rows].shape[:2], np.uint8))) is not None:
            return np.pad(sky, ((0, len(day) - len(sky)), (0, 0)))
    return None


def _crops(rng: Generator, arrays: list[np.ndarray], count: int, least: float) -> Iterator[list[np.ndarray]]:
    for _ in range(count):
        window = crop(rng, arrays[0].shape, least)
        yield flipped(rng, [array[window] for array in arrays])


def _halves(image: np.ndarray, share: float, axis: int) -> list[np.ndarray]:
    cut = round(image.shape[axis] * share)
    return [np.ascontiguousarray(x) if x.size else image for x in np.split(image, [cut], axis)]
