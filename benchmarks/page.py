"""The app in Chromium. Times are taken in the page, from the visitor's event until the canvas has the new pixels."""

import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

import psutil

from .browser import Visitor, chromium, serve
from .common import EXAMPLES, SIZES, table, watching_memory, write_inputs

_CLOCK = """([type, done]) => {
  const { workspace, previews } = document.querySelector("#harmony").gestures;
  const isDone = new Function("workspace", "previews", "before", `return ${done}`);
  window.taken = new Promise((resolve) => addEventListener(type, ({ timeStamp }) => {
    const before = workspace.document;
    const drawn = () => isDone(workspace, previews, before) && resolve(performance.now() - timeStamp);
    addEventListener("harmony-drawn", drawn);
  }, { once: true, capture: true }));
}"""
_CHANGED = "workspace.document !== before && !workspace.queued && previews.current"


def _timed(app: Visitor, event: str, action: Callable[[], object], done: str = _CHANGED) -> float:
    app.page.evaluate(_CLOCK, [event, done])
    action()
    taken = app.page.evaluate("window.taken")
    app.settle()
    return taken


def _drop(app: Visitor, *paths: Path) -> float:
    pick = partial(app.root.locator("input[name=picture]").set_input_files, paths)
    return statistics.median(_timed(app, "input", pick) for _ in range(3))


def _slide(app: Visitor, label: str) -> float:
    return statistics.median(_timed(app, "keydown", partial(app.slider(label).press, "ArrowLeft")) for _ in range(7))


def _drag(app: Visitor, handle: str) -> tuple[float, float]:
    """From a step of a drag to its pixels, and from letting go in mid-move to the server's."""
    mouse, steps, ends = app.page.mouse, [], []
    for way in (1, -1, 1, -1, 1):
        x, y = app.at(f"handles.{handle}")
        mouse.move(x, y)
        mouse.down()
        app.page.evaluate(_CLOCK, ["pointermove", f"previews.sprite || {_CHANGED}"])
        mouse.move(x + 17 * way, y - 4)
        steps.append(app.page.evaluate("window.taken"))
        app.page.evaluate(_CLOCK, ["pointerup", "previews.current"])
        mouse.move(x + 30 * way, y - 5)
        mouse.up()
        ends.append(app.page.evaluate("window.taken"))
        app.settle()
    return statistics.median(steps), statistics.median(ends)


def _stroke(app: Visitor, tool: str) -> float:
    app.press(tool)
    strokes = [partial(app.drag, (x, 0.2), (x + 0.03, 0.22), settle=False) for x in (0.1, 0.2, 0.3)]
    return statistics.median(_timed(app, "pointerup", stroke) for stroke in strokes)


def _export(app: Visitor) -> float:
    start = time.perf_counter()
    app.download().path()
    return (time.perf_counter() - start) * 1000


def _visit(app: Visitor, made: dict[str, Path]) -> dict[str, float]:
    """The three objects are a region of 30% of the picture, and two cut-outs of 58% of its height."""
    times = {
        "drop a photo": _drop(app, made["photo"]),
        "drop it with its mask": _drop(app, made["photo"], made["mask"]),
    }
    app.open("object", EXAMPLES / "cutouts/bear.webp", EXAMPLES / "cutouts/robot.webp")
    times["slider of a cut-out"] = _slide(app, "Warmth")
    times["drag a cut-out"], times["let go of it"] = _drag(app, "box.middle")
    times["drag the sun"] = _drag(app, "sun.at")[0]
    app.press("mask")
    times |= {"slider of a region": _slide(app, "Warmth"), "brush stroke": _stroke(app, "Brush")}
    app.press("Whole picture")
    times |= {"slider of the whole picture": _slide(app, "Warmth"), "PNG download": _export(app)}
    app.switch("Enhance")
    return times | {"enhancement slider": _slide(app, "Brighten"), "removal stroke": _stroke(app, "Remove")}


def run() -> None:
    rows = defaultdict(list)
    with chromium() as browser, tempfile.TemporaryDirectory() as folder:
        page, start = browser.new_page(viewport={"width": 1440, "height": 900}), time.perf_counter()
        page.set_default_timeout(300_000)
        with serve() as (url, server):
            app = Visitor(page, url)
            ready = time.perf_counter() - start
            for size in SIZES.values():
                made = write_inputs(Path(folder), size)
                with watching_memory(psutil.Process(server.pid), 0.05) as memory:
                    times = _visit(app, made)
                for name, value in (times | {"server's peak MB": max(memory)}).items():
                    rows[name].append(f"{value:.0f}")
    title = f"App, with three objects: ms. The page was ready {ready:.1f} s after the command"
    table(title, ["", *SIZES], [[name, *row] for name, row in rows.items()])
