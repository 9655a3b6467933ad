"""Inputs, clocks and tables that the benchmarks share."""

import statistics
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import cv2
import numpy as np
import psutil

import harmony
from harmony import resources

SIZES = {"256x256": (256, 256), "1080p": (1920, 1080), "12 MP": (4000, 3000), "48 MP": (8000, 6000)}
EXAMPLES = resources.folder("examples")


def photo(size: tuple[int, int], name: str = "meadow") -> np.ndarray:
    """An example at any size, with a sensor's grain so that it compresses as a photograph does."""
    image = cv2.resize(harmony.read(EXAMPLES / f"scenes/{name}.jpg").pixels, size, interpolation=cv2.INTER_CUBIC)
    grain = np.random.default_rng(0).integers(6, size=(512, 512, 1), dtype=np.uint8).repeat(3, 2)
    return cv2.add(image, np.tile(grain, (size[1] // 512 + 1, size[0] // 512 + 1, 1))[: size[1], : size[0]])


def ellipse(size: tuple[int, int], share: float = 0.3) -> np.ndarray:
    """A mask that covers a share of the picture."""
    axes = [round(side * (share / np.pi) ** 0.5) for side in size]
    return cv2.ellipse(np.zeros(size[::-1], np.uint8), (size[0] // 2, size[1] // 2), axes, 0, 0, 360, (255,), -1)


def write_inputs(folder: Path, size: tuple[int, int]) -> dict[str, Path]:
    """A photo, a dark one, a 30% mask and a small hole, as files."""
    image = photo(size)
    arrays = {"photo.jpg": image, "dark.jpg": image // 4, "mask.png": ellipse(size), "hole.png": ellipse(size, 0.002)}
    for name, array in arrays.items():
        cv2.imwrite(str(folder / name), array[..., ::-1] if array.ndim == 3 else array)
    return {Path(name).stem: folder / name for name in arrays}


def seconds(function: Callable[[], object], budget: float = 0.6) -> float:
    """The median time of as many calls as fit the budget, after one that warms up."""
    function()
    times: list[float] = []
    while sum(times) < budget:
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


@contextmanager
def watching_memory(process: psutil.Process, interval: float = 0.002) -> Iterator[list[float]]:
    """A list that fills with a process's resident megabytes while the block runs."""
    samples, done = [process.memory_info().rss / 1e6], threading.Event()

    def watch() -> None:
        with suppress(psutil.Error):
            while not done.wait(interval):
                samples.append(process.memory_info().rss / 1e6)

    (thread := threading.Thread(target=watch)).start()
    try:
        yield samples
    finally:
        done.set()
        thread.join()


def table(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    print(f"\n## {title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(row)} |", flush=True)
