"""Finding the sky in a photograph, by rule. It would rather miss one than take a wall for one."""

import cv2
import numpy as np

_SIZE = 128


def sky_of(image: np.ndarray, labels: np.ndarray) -> np.ndarray | None:
    """A 0/255 mask of the smooth area above a skyline that crosses the whole picture, if there is one.

    Behind a labelled object such an area is mostly a backdrop, so there the object must be small and the area blue.
    """
    if cv2.countNonZero(labels) > 0.2 * labels.size:
        return None
    small = cv2.resize(image, (_SIZE, _SIZE), interpolation=cv2.INTER_AREA).astype(np.float32)
    edges = cv2.morphologyEx(np.log(small + 40), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)).max(2)
    edges[:3] = 0  # a frame
    edges[-1] = 1
    skyline = cv2.medianBlur((edges > 0.2).argmax(0).astype(np.uint8)[None], 5)[0]
    sky = np.arange(_SIZE)[:, None] < skyline
    if not (0.13 < sky.mean() < 0.7 and np.quantile(skyline, 0.97) < 0.8 * _SIZE and np.mean(skyline > 6) > 0.7):
        return None
    (red, green, blue), land = small[sky].mean(0), np.median(small[~sky], 0)
    if green > max(red, blue) + 3 or blue < 1.1 * land[2] or np.median(edges[~sky]) < 2.5 * np.median(edges[sky]):
        return None
    if labels.any() and (blue < max(130, red + 4) or sky.mean() > 0.55):
        return None
    return cv2.threshold(cv2.resize(sky * np.uint8(255), image.shape[1::-1]), 127, 255, cv2.THRESH_BINARY)[1]
