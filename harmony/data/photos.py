"""Folders of photographs with masks, and the regions that are cut from them."""

import zlib
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np
from cachetools import LRUCache, cached
from numpy.random import Generator

from ..errors import HarmonyError
from ..imaging import files, masks
from ..imaging import labels as labelling

_MOST_LABELS = 200
_CACHED_BYTES = 6 * 2**30


class Photos:
    """`root/images/*` with `root/masks/*` of the same stems. A photograph with no mask gets regions of its own."""

    def __init__(self, root: Path, *, held_out: bool, share: float, longest: int = 384) -> None:
        self.longest = longest
        folder, self.mask_folder = _inside(root, "images"), _inside(root, "masks")
        folder = folder if folder.is_dir() else root
        images = files.pictures_in(folder)
        if not images:
            raise HarmonyError(f"{folder} holds no pictures: data.photos takes a folder of them, or one with images/.")
        kept = held_out_names((path.stem for path in images), share)
        self.images = [path for path in images if (path.stem in kept) == held_out]
        self.masks = {p.stem: p for p in files.pictures_in(self.mask_folder)} if self.mask_folder.is_dir() else {}

    def __len__(self) -> int:
        return len(self.images)

    def __getitem__(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        """An sRGB uint8 picture and its label map, in which 0 is no object."""
        path = self.images[index]
        return _load(path, self.masks.get(path.stem), self.longest)

    def pick(self, rng: Generator, *, small: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """A random crop of a random photograph and of its labels, flipped half of the time.

        `small` takes the one of four photographs whose objects are smallest, and crops less.
        """
        drawn = [self[int(index)] for index in rng.integers(len(self), size=4 if small else 1)]
        image, labels = min(drawn, key=lambda pair: cv2.countNonZero(pair[1]) / pair[1].size)
        window = crop(rng, image.shape, 0.85 if small else 0.65)
        image, labels = flipped(rng, [image[window], labels[window]])
        return image, labels


class Enlarged(Photos):
    """The same photographs with the soft edges of larger ones, and masks whose outlines are smooth at that size."""

    def pick(self, rng: Generator, *, small: bool = False) -> tuple[np.ndarray, np.ndarray]:
        image, labels = super().pick(rng, small=small)
        scale = max(1.0, rng.uniform(380, 560) / max(labels.shape))
        image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)
        return image, cv2.medianBlur(cv2.resize(labels, image.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT), 5)


def _inside(root: Path, name: str) -> Path:
    """A subfolder, whatever its capitals: a dataset from Windows or macOS then means the same on Linux."""
    return max((path for path in root.glob("*") if path.name.lower() == name), default=root / name)


@cached(LRUCache(_CACHED_BYTES, lambda pair: pair[0].nbytes + pair[1].nbytes))
def _load(image_path: Path, mask_path: Path | None, longest: int) -> tuple[np.ndarray, np.ndarray]:
    image = files.read(image_path).preview(longest).srgb8()
    size = image.shape[1::-1]
    if mask_path is None:
        return image, np.zeros(image.shape[:2], np.uint8)
    labels = read_labels(mask_path)
    if not masks.same_shape(labels.shape[1::-1], size):
        raise HarmonyError(f"{mask_path} has another aspect ratio than {image_path}.")
    return image, cv2.resize(labels, size, interpolation=cv2.INTER_NEAREST_EXACT)


def read_labels(path: Path) -> np.ndarray:
    """A mask as a map in which 0 is no object, and its labels or colours are 1, 2 and so on."""
    values = files.values_of(path)
    if values.ndim == 2 and labelling.numbered(values) is not None:
        values = np.where(values == 255, 0, values.clip(0))  # 255 is "ignore" in segmentation sets
    elif values.ndim == 3 and values.dtype == np.uint8 and values.shape[2] > 2 and np.ptp(values[..., :3], 2).any():
        values = (values[..., :3] @ np.array([1 << 16, 1 << 8, 1])) * (masks.interpret(path) > 127)
    else:
        values = masks.interpret(path) > 127
    found = np.unique(values[values > 0])
    numbers = np.searchsorted(found, values) + 1 if len(found) <= _MOST_LABELS else 1  # more are a JPEG's noise
    return (numbers * (values > 0)).astype(np.uint8)


def flipped(rng: Generator, arrays: list[np.ndarray]) -> list[np.ndarray]:
    """Copies of the arrays, all mirrored half of the time."""
    return [cv2.flip(array, 1) for array in arrays] if rng.random() < 0.5 else [array.copy() for array in arrays]


def held_out_names(names: Iterable[str], share: float) -> set[str]:
    """The names kept for validation: at least one, and never all. Adding names moves almost none across the split."""
    ordered = sorted(set(names), key=lambda name: zlib.crc32(name.encode(errors="replace")))
    if len(ordered) < 2:
        raise HarmonyError(f"Training needs at least two different pictures, but the data has {len(ordered)}.")
    return set(ordered[: min(max(1, round(len(ordered) * share)), len(ordered) - 1)])


def crop(rng: Generator, shape: tuple[int, ...], least: float) -> tuple[slice, slice]:
    """A random window that keeps at least the share `least` of each side."""
    sides = [max(1, round(n * min(1.0, rng.uniform(least, 1.15)))) for n in shape[:2]]
    top, left = (int(rng.integers(n - side + 1)) for n, side in zip(shape[:2], sides, strict=True))
    return slice(top, top + sides[0]), slice(left, left + sides[1])


def magnified(rng: Generator, *images: np.ndarray) -> list[np.ndarray]:
    """Small pictures, all given the same soft edges and grain, as a large one's own pixels have."""
    grain = np.frombuffer(rng.bytes(images[0].size), np.uint8).reshape(images[0].shape)
    sigma, amount = rng.uniform(0.4, 1.2), rng.uniform(0, 0.2) ** 2
    return [cv2.addWeighted(cv2.GaussianBlur(x, (5, 5), sigma), 1, grain, amount, -127.5 * amount) for x in images]


def choose_region(rng: Generator, image: np.ndarray, labels: np.ndarray, scenery: float) -> np.ndarray:
    """A 0/255 region to paste: a labelled object or, with probability `scenery`, a sky, a wall or any patch."""
    if labels.any() and rng.random() >= scenery:
        region = (labels == rng.integers(1, int(labels.max()) + 1)).astype(np.uint8) * 255
        if _usable(region):
            return region
    if rng.random() < 0.5:  # the rest are patches that follow no edge
        for _ in range(3):
            if _usable(region := _segment(rng, image)):
                return region
    return _blob(rng, labels.shape, rng.uniform(0.3, 0.7, 2), rng.uniform(0.12, 0.3))


def _usable(region: np.ndarray) -> bool:
    return 0.005 < cv2.countNonZero(region) / region.size < 0.85


def _blob(rng: Generator, shape: tuple[int, ...], centre: np.ndarray, radius: float) -> np.ndarray:
    angles = np.linspace(0, 2 * np.pi, 9, endpoint=False)
    corners = centre + radius * rng.uniform(0.5, 1.4, (9, 1)) * np.stack([np.cos(angles), np.sin(angles)], 1)
    return cv2.fillPoly(np.zeros(shape, np.uint8), [(corners * shape[::-1]).astype(np.int32)], (255,))


def _segment(rng: Generator, image: np.ndarray) -> np.ndarray:
    """The area of like colour round a random point: from the top edge (a sky), anywhere, or kept small."""
    height, width = image.shape[:2]
    small = cv2.blur(cv2.resize(image, (96, 96), interpolation=cv2.INTER_LINEAR), (2, 2))
    kind, point = rng.random(), rng.uniform(0, 1, 2)
    if kind < 0.3:
        point[1] *= 0.1
    filled, tolerance = np.zeros((98, 98), np.uint8), (rng.uniform(25, 65),) * 3
    flags = cv2.FLOODFILL_FIXED_RANGE | cv2.FLOODFILL_MASK_ONLY | 4 | 255 << 8
    cv2.floodFill(small, filled, (int(point[0] * 96), int(point[1] * 96)), (0,), tolerance, tolerance, flags)
    region: np.ndarray = cv2.morphologyEx(filled[1:-1, 1:-1], cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))
    if kind > 0.55:
        region &= _blob(rng, region.shape, point, rng.uniform(0.08, 0.3))
    return cv2.threshold(cv2.resize(region, (width, height)), 127, 255, cv2.THRESH_BINARY)[1]


def roughen(rng: Generator, region: np.ndarray, zoom: float = 1.0) -> np.ndarray:
    """The region as someone might paint it: grown, shrunk, wavering, cut to a polygon or feathered.

    It strays no farther than `seam.locate` looks at the same `zoom`: a seam that is missed would teach a network to
    recolour regions that have none.
    """
    kind, reach = rng.random(), max(1, round(max(region.shape) * zoom * rng.uniform(0.003, 0.014)))
    if kind < 0.33:
        level = cv2.resize(rng.integers(1, 254, (9, 9), np.uint8), region.shape[::-1])
        rough = cv2.compare(cv2.blur(region, (2 * reach + 3,) * 2), level, cv2.CMP_GT)
    elif kind < 0.83:
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * reach + 1,) * 2)
        rough = (cv2.dilate if kind < 0.53 else cv2.erode)(region, disc)
    else:
        outlines, _ = cv2.findContours(region, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
        rough = cv2.fillPoly(np.zeros_like(region), [cv2.approxPolyDP(o, 1.5 * reach, True) for o in outlines], (255,))
    if not _usable(rough & region):
        return region
    return cv2.blur(rough, (2 * reach + 1,) * 2) if rng.random() < 0.2 else rough
