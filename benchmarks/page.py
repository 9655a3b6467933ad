"""The app in Chromium. Times are taken in the page, from the visitor's event to the frame after the new pixels."""

import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import psutil

from .browser import Tab, chromium, serve
from .common import EXAMPLES, SIZES, table, watching_memory, write_inputs

_CLOCK = """(type) => {
  window.taken = new Promise((done) => document.addEventListener(type, ({ timeStamp }) => {
    const drawn = ({ detail }) => detail && requestAnimationFrame(() => done(performance.now() - timeStamp));
    document.addEventListener("harmony-result", drawn);
  }, { once: true, capture: true }));
}"""


def _timed(tab: Tab, event: str, action: Callable[[], object]) -> float:
    tab.page.evaluate(_CLOCK, event)
    action()
    taken = tab.page.evaluate("window.taken")
    tab.settle()
    return taken


def drop(tab: Tab, **slots: Path) -> float:
    return _timed(
        tab, "input", lambda: [tab.root.locator(f"input[name={k}]").set_input_files(v) for k, v in slots.items()]
    )


def _slide(tab: Tab, label: str) -> float:
    slider = tab.panel.get_by_label(f"range slider for {label}")
    return statistics.median(_timed(tab, "keydown", partial(slider.press, "ArrowLeft")) for _ in range(5))


def drag(tab: Tab) -> float:
    drags = [partial(tab.drag, (x, 0.5), (x + 0.03, 0.55), settle=False) for x in (0.45, 0.5, 0.55)]
    return statistics.median(_timed(tab, "pointerup", drag) for drag in drags)


def _export(tab: Tab) -> float:
    start = time.perf_counter()
    tab.download().path()
    return (time.perf_counter() - start) * 1000


def _visit(page: Any, made: dict[str, Path]) -> dict[str, float]:
    tab = Tab(page, "harmonize")
    times = {"harmonize: drop to preview": drop(tab, picture=made["photo"], mask=made["mask"])}
    times |= {
        "harmonize: slider": _slide(tab, "Warmth"),
        "harmonize: PNG export": _export(tab),
        "harmonize: stroke": drag(tab),
    }
    tab = Tab(page, "place")
    drop(tab, picture=made["photo"], second=EXAMPLES / "cutouts/cup.png")
    times |= {"place: drag": drag(tab), "place: slider": _slide(tab, "Warmth")}
    tab = Tab(page, "light")
    drop(tab, picture=made["photo"])
    times["light: slider"] = _slide(tab, "Warmth")
    tab = Tab(page, "inpaint")
    tab.open("picture", made["photo"])
    times["inpaint: stroke"] = drag(tab)
    tab = Tab(page, "enhance")
    return times | {
        "enhance: drop to preview": drop(tab, picture=made["dark"]),
        "enhance: slider": _slide(tab, "Strength"),
    }


def run() -> None:
    rows = defaultdict(list)
    with chromium() as browser, tempfile.TemporaryDirectory() as folder:
        page, start = browser.new_page(viewport={"width": 1440, "height": 900}), time.perf_counter()
        with serve() as (url, server):
            page.goto(url)
            page.locator(".harmony-empty").first.wait_for()
            ready = time.perf_counter() - start
            for size in SIZES.values():
                made = write_inputs(Path(folder), size)
                page.goto(url)
                with watching_memory(psutil.Process(server.pid), 0.05) as memory:
                    times = _visit(page, made)
                for name, value in (times | {"server's peak MB": max(memory)}).items():
                    rows[name].append(f"{value:.0f}")
    table(
        f"App: ms. The page was ready {ready:.1f} s after the command",
        ["", *SIZES],
        [[k, *row] for k, row in rows.items()],
    )
