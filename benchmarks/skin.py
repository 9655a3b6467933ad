"""What harmonizing does to skin where no change is called for: `python -m benchmarks.skin PEOPLE [--model NAME]`.

PEOPLE holds images/ and masks/ of standing people. Each is cut out and put back in their own photograph.
"""

import argparse
from pathlib import Path

import cv2
import numpy as np

import harmony
from harmony.imaging import files, masks

from .common import table

_BANDS = (0, 40, 50, 60, 70, 100)  # of L*
_LEAST = 80  # pixels of skin


def face(image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The pixels of skin's hues at the height of a standing person's face. Their lightness plays no part."""
    _, top, _, height = cv2.boundingRect(mask)
    rows = np.abs((np.arange(len(mask)) - top) / height - 0.095) < 0.035
    core = cv2.erode(mask, np.ones((height // 30 + 1,) * 2, np.uint8)) > 127
    _, chroma, hue = colour(image).transpose(2, 0, 1)
    return core & rows[:, None] & (chroma > 10) & (hue > 25) & (hue < 75)


def colour(pixels: np.ndarray) -> np.ndarray:
    """(H, W, 3) sRGB as CIE lightness, chroma and hue in degrees."""
    lightness, a, b = cv2.split(cv2.cvtColor(pixels.astype(np.float32) / 255, cv2.COLOR_RGB2Lab))
    return np.dstack([lightness, np.hypot(a, b), np.degrees(np.arctan2(b, a))])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("people", type=Path)
    parser.add_argument("--model", default="default")
    options = parser.parse_args()
    model, found = harmony.load(options.model), []
    regions = {path.stem: path for path in files.pictures_in(options.people / "masks")}
    for path in files.pictures_in(options.people / "images"):
        picture = files.read(path)
        image, mask = picture.srgb8(), masks.interpret(regions[path.stem])
        if mask.any() and (skin := face(image, mask)).sum() >= _LEAST:
            result = model.compose(image, np.dstack([image, mask]))
            before, after = (colour(x[skin].mean(0)[None, None])[0, 0] for x in (image, result))
            found.append([before[0], *(after - before)])
    people = np.array(found)
    bands, rows = np.digitize(people[:, 0], _BANDS), []
    for band in np.unique(bands):
        changes = people[bands == band, 1:]
        cells = [f"{x.mean():+.1f} ± {x.std():.1f}" for x in changes.T]
        rows.append([f"{_BANDS[band - 1]} to {_BANDS[band]}", str(len(changes)), *cells])
    table("Change to skin: mean ± standard deviation", ["Skin's L*", "People", "L*", "Chroma", "Hue (degrees)"], rows)


if __name__ == "__main__":
    main()
