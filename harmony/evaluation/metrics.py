"""The papers' metrics. Pictures are on a scale of 0 to 255."""

import math

import cv2
import numpy as np

STANDARD = ((0.01 * 255) ** 2, (0.03 * 255) ** 2)
AUTHORS = (0.01**2, 0.03**2)  # the authors use the constants for a scale of 0 to 1 on values up to 255
NAMES = ("MSE", "fMSE", "PSNR", "fPSNR", "SSIM", "fSSIM")


def psnr(mse: float) -> float:
    """In dB. A perfect result counts as 100, so that means stay finite."""
    return min(100.0, 10 * math.log10(255**2 / mse)) if mse else 100.0


def ssim_map(a: np.ndarray, b: np.ndarray, constants: tuple[float, float]) -> np.ndarray:
    """SSIM at each pixel of two (H, W) pictures: an 11x11 Gaussian of deviation 1.5, with zero padding."""

    def mean(x: np.ndarray) -> np.ndarray:
        return cv2.GaussianBlur(x, (11, 11), 1.5, borderType=cv2.BORDER_CONSTANT)

    a, b = a.astype(np.float64), b.astype(np.float64)
    mean_a, mean_b = mean(a), mean(b)
    product, squares = mean_a * mean_b, mean_a**2 + mean_b**2
    luminance = (2 * product + constants[0]) / (squares + constants[0])
    return luminance * (2 * (mean(a * b) - product) + constants[1]) / (mean(a * a + b * b) - squares + constants[1])


def score(
    result: np.ndarray, truth: np.ndarray, mask: np.ndarray, constants: tuple[float, float] = STANDARD
) -> dict[str, float]:
    """All six metrics of (H, W, 3) pictures. Those that start with f count only the boolean (H, W) mask."""
    squared = sum(np.square(result[..., c].astype(np.float64) - truth[..., c]) for c in range(3)) / 3
    similar = sum(ssim_map(result[..., c], truth[..., c], constants) for c in range(3)) / 3
    mse, fmse, ssim, fssim = (float(np.mean(x, where=w)) for x in (squared, similar) for w in (np.True_, mask))
    return dict(zip(NAMES, (mse, fmse, psnr(mse), psnr(fmse), ssim, fssim), strict=True))
