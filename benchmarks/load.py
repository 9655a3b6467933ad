"""Starts the app on loopback, and runs eight visitors with 12 MP photos for 3 minutes: `python -m benchmarks.load`."""

import io
import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import cv2
import httpx
import numpy as np
import psutil
from PIL import Image

from .browser import serve
from .common import SIZES, ellipse, photo, table, watching_memory

VISITORS, SECONDS, LIMIT_MB = 8, 180, 4000
_ASKED: dict[str, dict[str, object]] = {
    "preview": {},
    "detail": {"corner": (0, 0), "extent": SIZES["12 MP"], "size": (1000, 750)},
    "export": {"format": "jpg"},
}


def _facts(response: httpx.Response) -> dict[str, str]:
    return json.loads(response.raise_for_status().content)


def _visit(url: str, deadline: float, visitor: int) -> int:
    """Open a photo, move a slider and export, over and over. Every answer must show this visitor's own colour."""
    image, colour = photo(SIZES["12 MP"]), (20 + 30 * visitor, 240 - 30 * visitor, 128)
    image[:400, :400] = colour
    picture = cv2.imencode(".jpg", image[..., ::-1])[1].tobytes()
    mask, answers = cv2.imencode(".png", ellipse(SIZES["12 MP"]))[1].tobytes(), 0
    del image
    with httpx.Client(base_url=f"{url}/harmony/", headers={"x-harmony": "1"}, timeout=120) as client:
        while time.monotonic() < deadline:
            key, stamp = (_facts(client.post("open", content=data))["id"] for data in (picture, mask))
            for step, address in enumerate(["preview"] * 10 + ["detail", "export"]):
                region = {"marks": [{"mask": stamp}], "light": [min(step, 9) / 10]}
                asked = {"document": {"picture": key, "objects": [region]}} | _ASKED[address]
                data = client.post(address, json=asked).raise_for_status().content
                result = Image.open(io.BytesIO(data if address == "export" else data.partition(b"\n")[2]))
                result.draft("RGB", (100, 100))
                if np.abs(np.array(result.getpixel((4, 4))) - colour).max() > 6:
                    raise RuntimeError(f"Visitor {visitor} was given someone else's picture.")
                answers += 1
    return answers


def run() -> None:
    with (
        serve() as (url, server),
        watching_memory(psutil.Process(server.pid), 0.1) as memory,
        ThreadPoolExecutor(VISITORS) as pool,
    ):
        answers = sum(pool.map(partial(_visit, url, time.monotonic() + SECONDS), range(VISITORS)))
    peaks = [f"{part.max():.0f}" for part in np.array_split(np.array(memory), 6)]
    title = f"{answers} previews and exports, no errors or mix-ups. The server's peak MB in each sixth of the run"
    table(title, list("123456"), [peaks])
    if max(memory) > LIMIT_MB:
        sys.exit(f"Memory passed {LIMIT_MB} MB.")


if __name__ == "__main__":
    run()
