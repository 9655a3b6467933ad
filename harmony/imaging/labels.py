"""Telling a segmentation, whose values name objects, from a mask whose values say how much is selected."""

import cv2
import numpy as np

from .arrays import decimate

_FEW = 16  # values up to this are labels, however they lie
_DARK = 32  # of 255: too dark, or too near grey, for anyone to have painted it on purpose


def numbered(values: np.ndarray) -> np.ndarray | None:
    """Where the objects are, if (H, W) values number them."""
    lowest, highest = float(values.min()), float(values.max())
    scale = 255 if values.dtype.kind == "f" and highest <= 1 else 1
    sample, lowest, highest = decimate(values, (256, 256)) * scale, lowest * scale, highest * scale
    if values.dtype.kind == "f":
        if not 1 < highest < 2**24 or np.abs(sample - sample.round()).max() > 1e-3:
            return None
        sample, lowest, highest = sample.round(), round(lowest), round(highest)
    floor = max(lowest, 0)
    if highest <= floor + 1:
        return None
    white = 255 if highest <= 255 else 65535
    low = not white / 2 < highest <= white
    if not (low or (lowest == 0 and white == 255 and _fills_a_byte(sample, highest))):
        return None
    values = np.rint(values * scale) if values.dtype.kind == "f" else values
    return values > floor if highest <= _FEW or _is_hard(values, highest > _DARK) else None


def _fills_a_byte(sample: np.ndarray, highest: float) -> bool:
    """Whether bright values may be labels too: one of very many, or the 255 with which datasets outline a few."""
    counts = np.bincount(sample.astype(np.uint8).ravel(), minlength=256)
    if highest < 255:
        return bool(np.count_nonzero(counts) > highest / 2)
    return not counts[_DARK:255].any() and bool(counts[0] > counts[1:255].sum() > counts[255])


def from_colours(colours: np.ndarray) -> np.ndarray | None:
    """If (H, W, 3) uint8 values are not all grey: how much each pixel is selected, with every flat colour in full."""
    if np.ptp(np.stack(cv2.split(decimate(colours, (512, 512)))), 0).max() <= _DARK:
        return None
    distance: np.ndarray = np.zeros(colours.shape[:2], np.uint16)
    for channel, level in zip(cv2.split(colours), _background(colours), strict=True):
        distance += np.asarray(cv2.LUT(channel, np.abs(np.arange(256) - int(level)).astype(np.uint8)), np.uint16)
    if _is_hard(distance, True):
        return distance > distance.min() + _DARK // 2
    flat = cv2.morphologyEx(distance, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) == 0
    counts = np.ravel(cv2.calcHist([distance], [0], flat.view(np.uint8), [766], [0, 766]))
    spikes = (counts > np.convolve(counts, np.ones(33), "same") / 3) & (counts > counts[_DARK:].sum() / 200)
    spikes[: int(distance.min()) + 3 * _DARK // 2] = False
    if not spikes.any():
        return distance
    weakest = int(spikes.argmax())
    _, spread = cv2.meanStdDev(colours, mask=(flat & (distance >= weakest)).view(np.uint8))
    if spread.max() < 4:  # one label: a JPEG holds its brightness more finely than its colour
        return cv2.cvtColor(colours, cv2.COLOR_RGB2GRAY)
    return np.minimum(distance, np.uint16(weakest * 7 // 8))  # with room for a JPEG's noise


def _background(colours: np.ndarray) -> np.ndarray:
    """Black if there is any. Else the darker of two colours or, of more, the commonest along the border."""
    sample = decimate(colours, (128, 128))
    if (sample.max(2) < _DARK).mean() > 0.001:
        return np.zeros(3)
    flat = sample.reshape(-1, 3)
    if np.count_nonzero(np.unique(flat // _DARK, axis=0, return_counts=True)[1] > len(flat) / 200) <= 2:
        return flat[(flat @ [0.299, 0.587, 0.114]).argmin()]
    border = np.concatenate([sample[0], sample[-1], sample[:, 0], sample[:, -1]])
    found, counts = np.unique(border, axis=0, return_counts=True)
    return found[counts.argmax()]


def _is_hard(values: np.ndarray, leaps: bool) -> bool:
    """Whether values change at once, with no ramps. `leaps` rules out slow gradients and noise too."""
    counts = np.zeros(3)
    x, y, width, height = cv2.boundingRect((values != values.flat[0]).view(np.uint8))
    values = values[max(y - 2, 0) : y + height + 2, max(x - 2, 0) : x + width + 2]
    for lines in (values, values.T):
        steps = np.diff(lines[:: max(1, len(lines) // 256)].astype(np.float32))
        kinds = steps, steps[:, 1:] * steps[:, :-1] > 0, (steps != 0) & (np.abs(steps) <= 3)
        counts += [np.count_nonzero(kind) for kind in kinds]
    changes, ramps, small = counts.tolist()
    return ramps <= 0.05 * changes and not (leaps and small > 0.75 * changes)
