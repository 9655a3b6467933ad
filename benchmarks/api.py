"""Every feature through the API, on one thread."""

import tempfile
import tracemalloc
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import psutil
import torch

import harmony

from .baselines import HARMONIZERS
from .common import EXAMPLES, SIZES, ellipse, photo, seconds, table, watching_memory


def _features(size: tuple[int, int], folder: Path) -> dict[str, Callable[[], object]]:
    image, mask, hole, model = photo(size), ellipse(size), ellipse(size, 0.002), harmony.load(device="cpu")
    cutout, like = harmony.read(EXAMPLES / "cutouts/cup.png"), photo((640, 480), "lake")
    preview = model.analyse_light(image).preview(1024)
    features: dict[str, Callable[[], object]] = {
        "harmonize": partial(model.harmonize, image, mask),
        "harmonize, soft mask": partial(model.harmonize, image, cv2.blur(mask, (size[0] // 100,) * 2)),
        "harmonize, dht-small": partial(harmony.load("dht-small", "cpu").harmonize, image, mask),
        "compose": partial(model.compose, image, cutout, scale=0.4 * size[0] / cutout.size[0]),
        "relight": partial(model.relight, image, like),
        "decompose": partial(model.decompose, image, mask),
        "comparison figure": lambda: harmony.Figures({"default": model}, image, mask).draw("comparison"),
        "1024 px preview, whole picture": partial(preview.render, light={"warmth": 1}),
        "inpaint": partial(harmony.inpaint, image, hole),
        "enhance": partial(harmony.enhance, image // 4),
    }
    for suffix in ("jpg", "png"):
        features[f"write {suffix}"] = partial(harmony.write, image, folder / f"a.{suffix}")
        features[f"read {suffix}"] = partial(harmony.read, folder / f"a.{suffix}")
    if size[0] <= 4000:  # beyond this they need gigabytes
        features |= {name: partial(method, image, mask) for name, method in HARMONIZERS.items()}
    return features | {"OpenCV inpaint": partial(cv2.inpaint, image, hole, 3, cv2.INPAINT_NS)}


def _measure(function: Callable[[], object]) -> str:
    # Resident memory misses what the allocator reuses, and tracing misses Pillow and torch: the larger counts.
    tracemalloc.start()
    with watching_memory(psutil.Process()) as memory:
        function()
    extra = max(max(memory) - memory[0], tracemalloc.get_traced_memory()[1] / 1e6)
    tracemalloc.stop()
    return f"{seconds(function, 0.3) * 1000:.0f} ({extra:.0f})"


def run() -> None:
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    model = harmony.load(device="cpu")
    unit = seconds(partial(cv2.cvtColor, photo(SIZES["12 MP"]), cv2.COLOR_RGB2Lab))
    units = [seconds(partial(model.harmonize, photo(size), ellipse(size))) / unit for size in SIZES.values()]
    title = f"Harmonize, in units of one RGB2Lab conversion at 12 MP ({unit * 1000:.0f} ms)"
    table(title, list(SIZES), [[f"{value:.2f}" for value in units]])
    image, cutout = (
        photo(SIZES["12 MP"]),
        cv2.resize(np.asarray(harmony.read(EXAMPLES / "cutouts/cup.png")), (1000, 1000)),
    )
    others = {
        "compose, a 1 MP cut-out": partial(model.compose, image, cutout),
        "the same, scaled and turned": partial(model.compose, image, cutout, scale=0.9, rotate=5),
        "enhance": partial(harmony.enhance, image // 4),
    }
    table("Others at 12 MP, in the same units", list(others), [[f"{seconds(x) / unit:.2f}" for x in others.values()]])
    rows = defaultdict(list)
    for size in SIZES.values():
        with tempfile.TemporaryDirectory() as folder:
            for name, function in _features(size, Path(folder)).items():
                rows[name].append(_measure(function))
    cells = [[name, *row, *["-"] * (len(SIZES) - len(row))] for name, row in rows.items()]
    table("API, one thread: ms (extra MB)", ["", *SIZES], cells)
    sizes = {"10 MP": (3650, 2740), "100 MP": (11550, 8660)}
    row = [_measure(partial(model.harmonize, photo(size), ellipse(size))) for size in sizes.values()]
    table("Growth of harmonize: ms (extra MB)", list(sizes), [row])
