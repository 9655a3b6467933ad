"""Classical ways to harmonize, to set beside ours."""

from collections.abc import Callable

import cv2
import numpy as np


def reinhard(image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Give the foreground the background's mean and spread in Lab."""
    lab = cv2.cvtColor(image, cv2.COLOR_RGB2Lab)
    (own, own_spread), (mean, spread) = (cv2.meanStdDev(lab, mask=region) for region in (mask, ~mask))
    gain = spread / np.maximum(own_spread, 1e-3)
    matched = cv2.transform(lab, np.hstack([np.eye(3) * gain, mean - gain * own]))
    return cv2.copyTo(cv2.cvtColor(matched, cv2.COLOR_Lab2RGB), mask, image.copy())


def color_matcher(image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The color-matcher package's Monge-Kantorovich transfer, from the background to the foreground."""
    from color_matcher import ColorMatcher

    inside, result = mask > 127, image.copy()
    matched = ColorMatcher().transfer(image[inside][None].astype(float), image[~inside][None].astype(float), "mkl")
    result[inside] = np.real(matched).reshape(-1, 3).clip(0, 255).round()
    return result


HARMONIZERS: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "Reinhard with OpenCV": reinhard,
    "color-matcher (MKL)": color_matcher,
}
