"""The app in its own process, and real Chromium to drive it. The tests use this too."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parent.parent
TITLES = {
    "harmonize": "Harmonize",
    "place": "Place a cut-out",
    "light": "Light",
    "inpaint": "Inpaint",
    "enhance": "Enhance",
}


@contextmanager
def serve(*arguments: object, cwd: Path = ROOT, **variables: str) -> Iterator[tuple[str, subprocess.Popen]]:
    """Start `app.py`, or Python with other arguments, on a free port. Gives its address and its process."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    environment = os.environ | {"GRADIO_SERVER_PORT": str(port)} | variables
    process = subprocess.Popen(
        [sys.executable, *map(str, arguments or ["app.py"])], cwd=cwd, env=environment, stdout=subprocess.DEVNULL
    )
    try:
        deadline = time.monotonic() + 180
        while True:
            assert process.poll() is None and time.monotonic() < deadline, "the app did not start"
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.05)
        yield f"http://127.0.0.1:{port}", process
    finally:
        process.terminate()
        process.wait(30)


@contextmanager
def chromium() -> Iterator[Any]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-quic"])
        yield browser
        browser.close()


class Tab:
    """One tab of the page, as a visitor uses it."""

    def __init__(self, page: Any, name: str) -> None:
        self.page, self.name = page, name
        page.locator(".harmony").first.wait_for(state="attached")
        if not page.get_by_role("tab", name=TITLES[name]).is_visible():  # on a phone, the last tabs are in a menu
            page.locator(".overflow-menu > button").click()
            page.locator(".overflow-dropdown").get_by_text(TITLES[name]).click()
        else:
            page.get_by_role("tab", name=TITLES[name]).click()
        self.root, self.panel = page.locator(f"#canvas-{name} .harmony"), page.locator(f"#panel-{name}")
        self.canvas, self.message = self.root.locator(".harmony-stage canvas"), self.root.get_by_role("status")
        self.settle()

    def settle(self) -> None:
        """Wait until no request is left. A control's change takes a frame or two to reach the canvas."""
        for _ in range(2):
            self.page.wait_for_timeout(80)
            self.page.locator(f"#canvas-{self.name} .harmony[aria-busy=false]").wait_for()

    def open(self, slot: str, path: object) -> None:
        self.root.locator(f"input[name={slot}]").set_input_files(path)
        self.settle()

    def press(self, name: str) -> None:
        self.root.or_(self.panel).get_by_role("button", name=name, exact=True).click()
        self.settle()

    def number(self, label: str) -> Any:
        return self.panel.get_by_label(f"number input for {label}")

    def set(self, label: str, value: float) -> None:
        self.number(label).fill(str(value))
        self.settle()

    def choose_model(self, name: str) -> None:
        self.panel.get_by_label("Model").click()
        self.page.get_by_role("option", name=name).click()
        self.settle()

    def point(self, x: float, y: float) -> tuple[float, float]:
        """Where a point, given in shares of the picture, is on the screen."""
        self.canvas.scroll_into_view_if_needed()
        box = self.canvas.bounding_box()
        across, down = self.page.evaluate(f"harmonyEditors.{self.name}.stage.toScreen([{x}, {y}])")
        return box["x"] + across, box["y"] + down

    def drag(self, *points: tuple[float, float], settle: bool = True) -> None:
        self.page.mouse.move(*self.point(*points[0]))
        self.page.mouse.down()
        for point in points[1:]:
            self.page.mouse.move(*self.point(*point), steps=4)
        self.page.mouse.up()
        if settle:
            self.settle()

    def download(self, what: str = "result") -> Any:
        with self.page.expect_download() as download:
            self.panel.get_by_role("button", name=f"Download {what}").click()
        return download.value
