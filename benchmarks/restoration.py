"""Holes of many shapes, and dark and backlit photographs, at 12 MP on one thread.

`python -m benchmarks.restoration FOLDER` scores large holes in a folder of photographs instead.
"""

import sys
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch

import harmony
from harmony.evaluation import metrics
from harmony.imaging import files

from .common import SIZES, ellipse, photo, seconds, table


def _holes(size: tuple[int, int]) -> dict[str, np.ndarray]:
    (width, height), white = size, (255,)
    bar, wire, spots, fence = np.zeros((4, height, width), np.uint8)
    cv2.line(bar, (width // 2, 0), (width // 2, height), white, width // 20)
    cv2.line(wire, (0, 0), size, white, 12)
    for centre in np.random.default_rng(0).integers(size, size=(50, 2)).tolist():
        cv2.circle(spots, centre, 60, white, -1)
    fence[np.arange(height) % 200 < 6] = fence[:, np.arange(width) % 200 < 6] = 255
    shapes = {"a bar of 5%": bar, "50 holes, 5% in all": spots, "a 12 px wire, corner to corner": wire}
    return {"a hole of 5%": ellipse(size, 0.05), "a hole of 50%": ellipse(size, 0.5), **shapes, "a fence": fence}


def run() -> None:
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    image = photo(size := SIZES["12 MP"])
    rows = [[name, f"{seconds(partial(harmony.inpaint, image, hole)):.1f}"] for name, hole in _holes(size).items()]
    table("Inpaint at 12 MP", ["", "s"], rows)
    unit = seconds(partial(cv2.cvtColor, image, cv2.COLOR_RGB2Lab))
    noise = np.random.default_rng(0).integers(8, size=image.shape, dtype=np.uint8)
    photos = {"dark": image // 4, "dark and noisy": image // 8 + noise, "backlit": photo(size, "lake")}
    rows = [[name, f"{seconds(partial(harmony.enhance, x)) / unit:.1f}"] for name, x in photos.items()]
    table("Enhance at 12 MP", ["", "RGB2Lab conversions"], rows)


def _scores(path: Path, on_right: bool) -> list[float]:
    """For a disc a quarter as wide as the shorter side: its share of the true detail, its PSNR, and OpenCV's."""
    image = files.read(path).preview(768).pixels
    height, width = image.shape[:2]
    centre = width * (4 if on_right else 1) // 5, height * 3 // 4
    hole = cv2.circle(np.zeros((height, width), np.uint8), centre, min(height, width) // 8, (255,), -1)
    given, core = image * (hole == 0)[..., None], cv2.erode(hole, np.ones((9, 9), np.uint8)) > 0
    fills = harmony.inpaint(given, hole), cv2.inpaint(given, hole, 3, cv2.INPAINT_TELEA)
    ours, true = (np.abs(cv2.Laplacian(x, cv2.CV_32F))[core].mean() for x in (fills[0], image))
    return [
        ours / (true + 1e-6),
        *(metrics.psnr(np.square(x - image.astype(float))[hole > 0].mean() + 1) for x in fills),
    ]


if __name__ == "__main__":
    paths = sorted(path for folder in sys.argv[1:] for path in files.pictures_in(Path(folder)))
    scores = np.array([_scores(path, n % 2 == 1) for n, path in enumerate(paths)])
    figures = np.median(scores[:, 0]), *scores[:, 1:].mean(0)
    table("Large holes", ["detail", "PSNR", "OpenCV's PSNR"], [[f"{value:.2f}" for value in figures]])
