"""Patches of edges whose opacity is known, and the guesses at them that the matting network must correct."""

import cv2
import numpy as np
from numpy.random import Generator

from ..data.photos import Photos
from ..imaging.arrays import convert, resize
from .staging import sweep

_FINER = 3  # shapes and strands are drawn this many times larger, and averaged down
Patch = tuple[np.ndarray, np.ndarray]  # float32 from 0 to 1: colours and opacity


def photographed(rng: Generator, photos: Photos, side: int) -> Patch:
    """An edge as its photograph and its mask show it."""
    image, mask, point = _edge_point(rng, photos)
    frame = _frame(rng, point, 2 ** rng.uniform(-0.2, 0.9), side)
    return _taken(image, frame, side), _taken(cv2.GaussianBlur(mask, (3, 3), 0.5), frame, side)


def composed(rng: Generator, photos: Photos, side: int) -> Patch:
    """One photograph's surface over another's or a sweep, in a subject's outline: crisp, hairy, defocused or moving."""
    _, mask, point = _edge_point(rng, photos)
    large, zoom = side * _FINER, _FINER * 2 ** rng.uniform(0, 2.2)
    shape = (_taken(cv2.blur(mask, (3, 3)), _frame(rng, point, zoom, large), large) > 0.5) * np.uint8(255)
    front = _surface(rng, photos, side, inside=True)
    if rng.random() < 0.55:
        body = resize(shape, (side, side)).astype(np.float32)[..., None] / 255
        plain = cv2.blur(front, (15, 15))
        front = plain + (front - plain) * np.maximum(body, rng.uniform(0, 0.5))
        streaks = resize(_add_strands(rng, shape), (side, side)).astype(np.float32)[..., None] / 255
        front = front + streaks * rng.uniform(-0.12, 0.3) * (front + 0.15)
    if rng.random() < 0.3:
        back = sweep(rng, rng.choice([rng.uniform(0, 255), 250]), side) / 255 + rng.normal(0, 0.25, 3) * rng.integers(2)
    else:
        back = cv2.blur(_surface(rng, photos, side, inside=False), (int(rng.choice([1, 1, 3, 9])),) * 2)
    if rng.random() < 0.12:  # nearly the colour of its backdrop
        front = (front - front.mean((0, 1))) * rng.uniform(0.1, 0.7) + back.mean((0, 1)) + rng.normal(0, 0.06)
    alpha = convert(resize(shape, (side, side)), np.float32)
    if rng.random() < 0.25:  # its shadow
        shadow = cv2.blur(np.roll(alpha, rng.integers(-6, 7, 2).tolist(), (0, 1)), (int(rng.integers(3, 16)),) * 2)
        back = back * (1 - rng.uniform(0.1, 0.7) * shadow[..., None])
    layer = _blurred(rng, np.dstack([front.clip(0, 1) * alpha[..., None], alpha]).astype(np.float32))
    image = layer[..., :3] + back.clip(0, 1).astype(np.float32) * (1 - layer[..., 3:])
    return _recorded(rng, image), layer[..., 3].clip(0, 1)


def selected(rng: Generator, alpha: np.ndarray) -> np.ndarray:
    """As a selection would have it: hard, rounded and off by some pixels."""
    error = rng.choice([0, 1, 2, 3.5], p=[0.2, 0.3, 0.3, 0.2])
    width = 1 + 2 * round(error * rng.uniform(0.5, 2))
    guess = cv2.blur(_wavered(rng, alpha, error), (width, width)) > 0.5 + rng.uniform(-0.1, 0.1) * error
    return guess.astype(np.float32)


def enlarged(rng: Generator, alpha: np.ndarray) -> np.ndarray:
    """As a matte of a smaller copy would have it: blurred, and a little wrong."""
    small = round(len(alpha) / rng.uniform(1.2, 3.2))
    guess = resize(_wavered(rng, alpha, rng.uniform(0, 1.1) ** 2), (small, small))
    if rng.random() < 0.5:
        guess = cv2.GaussianBlur(guess, (5, 5), rng.uniform(0.4, 1.3))
    doubt = resize(rng.normal(0, rng.uniform(0, 0.7), (6, 6)).astype(np.float32), (small, small))
    return resize((guess + doubt * guess * (1 - guess)).clip(0, 1), alpha.shape[::-1])


def _wavered(rng: Generator, alpha: np.ndarray, pixels: float) -> np.ndarray:
    shifts = resize(rng.normal(0, pixels, (4, 4, 2)).astype(np.float32), alpha.shape[::-1])
    return cv2.remap(alpha, shifts, None, cv2.INTER_LINEAR | cv2.WARP_RELATIVE_MAP, None, cv2.BORDER_REPLICATE)  # type: ignore[call-overload]


def _edge_point(rng: Generator, photos: Photos) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A photograph, its mask, and a point on the mask's edge, or a corner if it has none."""
    image, labels = photos[int(rng.integers(len(photos)))]
    mask = cv2.compare(labels, np.zeros_like(labels), cv2.CMP_GT)
    return image, mask, _point_of(rng, cv2.morphologyEx(mask, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)))


def _point_of(rng: Generator, region: np.ndarray) -> np.ndarray:
    points = cv2.findNonZero(region)
    return np.zeros(2) if points is None else points[rng.integers(len(points))].ravel()


def _frame(rng: Generator, point: np.ndarray, zoom: float, side: int) -> np.ndarray:
    """The map from a patch, turned and perhaps mirrored, to the place round a point."""
    angle = rng.uniform(0, 2 * np.pi)
    linear = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]) * (int(rng.choice([1, -1])), 1)
    return np.column_stack([linear / zoom, point - linear @ rng.uniform(0.25, 0.75, 2) * side / zoom])


def _taken(values: np.ndarray, frame: np.ndarray, side: int) -> np.ndarray:
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return convert(cv2.warpAffine(values, frame, (side, side), None, flags, cv2.BORDER_REFLECT), np.float32)


def _surface(rng: Generator, photos: Photos, side: int, *, inside: bool) -> np.ndarray:
    """A patch of a subject, or of what surrounds one."""
    image, labels = photos[int(rng.integers(len(photos)))]
    region = ((labels[::8, ::8] > 0) == inside).view(np.uint8)
    point = 8 * _point_of(rng, cv2.erode(region, np.ones((3, 3), np.uint8)) if inside else region)
    return _taken(image, _frame(rng, point, 2 ** rng.uniform(-0.2, 2), side), side)


def _add_strands(rng: Generator, shape: np.ndarray) -> np.ndarray:
    """Grow fur or hair on a shape, in place. Returns some of the strands, which catch the light."""
    streaks = np.zeros_like(shape)
    smooth = cv2.blur(shape[::4, ::4].astype(np.float32), (7, 7))
    slopes = np.gradient(smooth)
    roots = np.argwhere((smooth > 100) & (smooth < 220))
    if not len(roots):
        return streaks
    lean, length = rng.normal(0, 0.8), _FINER * 2 ** rng.uniform(1.5, 5)
    for thickness in (1, 1, rng.choice([1, 2, 3, 5])):
        count = 1 + int(min(len(roots), 400) * 2 ** rng.uniform(-5.5, -0.3) / thickness**2)
        rows, columns = roots[rng.integers(len(roots), size=count)].T
        outward = np.arctan2(-slopes[0][rows, columns], -slopes[1][rows, columns])
        bends = rng.normal(0, rng.uniform(0.02, 0.25), (count, 1)) + rng.normal(0, rng.uniform(0, 0.3), (count, 7))
        angles = (outward + lean + rng.normal(0, rng.uniform(0.1, 0.7), count))[:, None] + bends.cumsum(1)
        steps = np.stack([np.cos(angles), np.sin(angles)], 2) * length / 6 * rng.uniform(0.3, 1.3, (count, 1, 1))
        starts = 4 * (np.stack([columns, rows], 1) + rng.random((count, 2)))
        lines = list((starts[:, None] + steps.cumsum(1) - 2 * steps[:, :1]).astype(np.int32))
        strands = cv2.polylines(np.zeros_like(shape), lines, False, (int(rng.uniform(170, 256)),), int(thickness))
        np.maximum(shape, strands, out=shape)
        cv2.polylines(streaks, lines[::3], False, (255,), int(thickness))
    return streaks


def _blurred(rng: Generator, layer: np.ndarray) -> np.ndarray:
    kind = rng.random()
    if kind < 0.08:
        reach = rng.integers(-8, 9, 2)
        path = cv2.line(np.zeros((17, 17), np.float32), (8 - reach).tolist(), (8 + reach).tolist(), (1,))
        return cv2.filter2D(layer, -1, path / path.sum())
    return cv2.GaussianBlur(layer, (0, 0), 2 ** rng.uniform(-1.3, 0.4 if kind < 0.5 else 1.6)) if kind < 0.62 else layer


def _recorded(rng: Generator, image: np.ndarray) -> np.ndarray:
    """With a camera's grain, and perhaps saved as a JPEG."""
    grain = rng.standard_normal((*image.shape[:2], 1), np.float32) * rng.uniform(0, 0.15) ** 2
    shot = convert(image + grain, np.uint8)
    if rng.random() < 0.4:
        saved = cv2.imencode(".jpg", shot, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(70, 98))])[1]
        shot = np.asarray(cv2.imdecode(saved, cv2.IMREAD_COLOR))
    return convert(shot, np.float32)
