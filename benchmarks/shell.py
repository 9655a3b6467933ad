"""Every command, from a cold start to the written file."""

import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import psutil

from .common import EXAMPLES, SIZES, table, watching_memory, write_inputs


def _command(*arguments: object) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    start, quiet = time.perf_counter(), subprocess.DEVNULL
    process = psutil.Popen([sys.executable, "-m", "harmony", *map(str, arguments)], stdout=quiet, stderr=quiet)
    with watching_memory(process, 0.02) as memory:
        if process.wait():
            raise RuntimeError(f"harmony {arguments[0]} failed")
    return time.perf_counter() - start, max(memory)


def run() -> None:
    rows = defaultdict(list)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for size in SIZES.values():
            made = write_inputs(folder, size)
            for command, *arguments in (
                ("harmonize", made["photo"], "--mask", made["mask"]),
                ("compose", made["photo"], EXAMPLES / "cutouts/cup.png", "--scale", size[0] / 1000),
                ("relight", made["photo"], "--light", "warmth=1"),
                ("inpaint", made["photo"], "--mask", made["hole"]),
                ("enhance", made["dark"]),
            ):
                rows[str(command)].append(
                    "{:.1f} ({:.0f})".format(*_command(command, *arguments, "-o", folder / "out.jpg"))
                )
        table("CLI, cold, JPEG to JPEG: s (peak MB)", ["", *SIZES], [[name, *row] for name, row in rows.items()])
        others = [["`--help`", f"{min(_command('--help')[0] for _ in range(3)):.2f} s"]]
        images, masks = _dataset(folder / "large", SIZES["12 MP"], 24)
        for kind in ("jpg", "png"):
            taken, _ = _command("harmonize", images, "--mask", masks, "-o", folder / "out", "--format", kind)
            others.append([f"a folder of 24 JPEGs of 12 MP, to {kind}", f"{24 / taken:.1f} a second"])
        taken, _ = _command("evaluate", _dataset(folder / "small", (640, 480), 100)[0].parent, "-o", folder / "out")
        others.append(["`evaluate`, 100 pictures of 640x480 at 256x256", f"{100 / taken:.0f} a second"])
        shutil.copytree(folder / "small/real_images", folder / "small/images")
        settings = [
            "init=default",
            "steps=40",
            "batch=32",
            "threads=1",
            "data.validation_samples=1",
            f"output={folder / 'run'}",
        ]
        _command("train", "default", *settings, f"data.photos={folder / 'small'}")
        taken = float((folder / "run/log.csv").read_text().splitlines()[-1].split(",")[1])
        others.append(["`train default`, one thread", f"{40 * 32 / taken:.0f} samples a second"])
        table("Other commands", ["", ""], others)


def _dataset(root: Path, size: tuple[int, int], count: int) -> tuple[Path, Path]:
    root.mkdir()
    made = write_inputs(root, size)
    for part, source in (("composite_images", made["photo"]), ("real_images", made["photo"]), ("masks", made["mask"])):
        (root / part).mkdir()
        for number in range(count):
            (root / part / f"{number}{source.suffix}").hardlink_to(source)
    return root / "composite_images", root / "masks"
