"""`python -m benchmarks.before_after` remakes the README's picture: plain pastes above, and results below."""

from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

import harmony

from .common import EXAMPLES

_SIDE, _GAP = 440, 6
# The background, the cut-out, its foot, its height, its shadow, and the left, top and side of the square that is shown.
_CASES: list[tuple[str, str, tuple[int, int], float, Any, tuple[int, int, int]]] = [
    ("shore", "bear", (725, 870), 0.4, harmony.Shadow(172, 1.1, 0.88, 1, 2), (200, 200, 700)),
    ("quay", "sneaker", (225, 760), 0.25, "auto", (20, 330, 470)),
    ("sunset", "robot", (920, 578), 0.4, "auto", (540, 140, 560)),
]


def _panel(image: Image.Image, square: tuple[int, int, int], label: str) -> np.ndarray:
    left, top, side = square
    panel = image.resize((_SIDE, _SIDE), Image.Resampling.LANCZOS, (left, top, left + side, top + side))
    ImageDraw.Draw(panel).text((10, 8), label, "white", ImageFont.load_default(20), stroke_width=2, stroke_fill="black")
    return np.pad(np.asarray(panel), ((0, _GAP), (0, _GAP), (0, 0)), constant_values=255)


def main() -> None:
    model, columns = harmony.load(), []
    for scene, cutout, foot, height, shadow, square in _CASES:
        background, path = EXAMPLES / f"backgrounds/{scene}.jpg", EXAMPLES / f"cutouts/{cutout}.webp"
        plain = harmony.compose(background, path, foot, fit=height, anchor="foot")[0]
        result = model.compose(background, path, foot, fit=height, anchor="foot", shadow=shadow)
        label = "Harmony, on auto" if shadow == "auto" else "Harmony, given the sun"
        columns.append(np.vstack([_panel(plain, square, "Pasted"), _panel(result, square, label)]))
    sheet = Image.fromarray(np.hstack(columns)[:-_GAP, :-_GAP])
    sheet.save(Path(__file__).parent.parent / "docs/images/before-after.jpg", quality=80, optimize=True)


if __name__ == "__main__":
    main()
