"""A 1080p clip through each command, beside ffmpeg's plain transcode. It needs `ffmpeg` on the path."""

import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import psutil

import harmony

from .common import ellipse, photo, table, watching_memory

_SIZE, _FRAMES = (1920, 1080), 150
_PLAIN = ("-c:v", "libx264", "-preset", "veryfast", "-crf", "18")
_BT709 = ("-colorspace", "bt709", "-color_primaries", "bt709", "-color_trc", "bt709")


def _ffmpeg(*arguments: object, frames: Iterable[np.ndarray] = ()) -> str:
    command = ["ffmpeg", "-y", "-nostats", *map(str, arguments)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdin is not None
        process.stdin.writelines(frame.tobytes() for frame in frames)
        log = process.communicate()[1].decode()
    if process.returncode:
        raise RuntimeError(log)
    return log


def _write_inputs(folder: Path, count: int) -> tuple[Path, Path]:
    """A pan over a photograph, with a moving piece of another that covers 30% of it, and that one's soft matte."""
    (width, height), paths = _SIZE, (folder / "clip.mp4", folder / "matte.mp4")
    wide, piece, mask = photo((width + 2 * count, height)), photo(_SIZE, "tulips"), cv2.blur(ellipse(_SIZE), (5, 5))
    shifts, share = [round(120 * np.sin(n / 25)) for n in range(count)], mask / np.float32(255)

    def frame(number: int) -> np.ndarray:
        own, weights = (np.roll(x, shifts[number], 1) for x in (piece, share))
        return cv2.blendLinear(own, wide[:, 2 * number : 2 * number + width], weights, 1 - weights)

    makers = map(frame, range(count)), (np.roll(mask, shift, 1) for shift in shifts)
    for path, layout, frames in zip(paths, ("rgb24", "gray"), makers, strict=True):
        raw = "-f", "rawvideo", "-pix_fmt", layout, "-s", f"{width}x{height}", "-r", "30000/1001", "-i", "-"
        _ffmpeg(*raw, "-vf", "scale=out_color_matrix=bt709,format=yuv420p", *_BT709, *_PLAIN, path, frames=frames)
    return paths


def _cost(function: Callable[[], object]) -> tuple[float, float, float]:
    """Seconds, the same of CPU time, and extra megabytes."""
    process = psutil.Process()
    start, used = time.perf_counter(), sum(process.cpu_times()[:4])
    with watching_memory(process, 0.05) as memory:
        function()
    return time.perf_counter() - start, sum(process.cpu_times()[:4]) - used, max(memory) - memory[0]


def _psnr(result: Path, source: Path) -> str:
    """Over a strip that the matte never reaches."""
    graph = "[0]crop=200:ih:0:0[a];[1]crop=200:ih:0:0[b];[a][b]psnr"
    return re.findall(r"average:(\S+?\.\d)", _ffmpeg("-i", result, "-i", source, "-lavfi", graph, "-f", "null", "-"))[0]


def run(count: int = _FRAMES, only: int | None = None) -> None:
    model, cutout = harmony.load(device="cpu"), np.dstack([photo((600, 600), "tulips"), ellipse((600, 600), 0.7)])
    model.harmonize(photo(_SIZE), ellipse(_SIZE))
    with tempfile.TemporaryDirectory() as name:
        (clip, matte), out = _write_inputs(Path(name), count), Path(name, "out.mp4")
        jobs: dict[str, Callable[[], object]] = {
            "ffmpeg": partial(_ffmpeg, "-i", clip, *_PLAIN, out),
            "harmonize": lambda: model.harmonize(clip, matte).save(out),
            "compose": lambda: model.compose(clip, cutout).save(out),
            "relight": lambda: model.relight(clip, light={"warmth": 1}).save(out),
            "enhance": lambda: harmony.enhance(clip).save(out),
        }
        rows, plain = [], 0.0
        for number, (label, job) in enumerate([*jobs.items()][:only]):
            taken, used, memory = _cost(job)
            plain = plain or taken
            figures = f"{count / taken:.0f}", f"{taken / plain:.2f}", f"{1000 * used / count:.0f}"
            sizes = f"{memory:.0f}" if number else "-", f"{out.stat().st_size / 1e6:.1f}"
            rows.append([label, *figures, *sizes, _psnr(out, clip) if number < 3 else "-"])
    header = ["", "frames a second", "times ffmpeg's", "CPU ms a frame", "extra MB", "file MB", "PSNR outside, dB"]
    table(f"A 1080p clip of {count} frames, start-up aside", header, rows)
