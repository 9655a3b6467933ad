"""The app in its own process, and real Chromium to drive it. The tests use this too."""

import base64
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
_DROP = """([type, files]) => {
  const data = new DataTransfer();
  const bytes = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt());
  for (const [name, text] of files) data.items.add(new File([bytes(text)], name));
  const options = { bubbles: true, cancelable: true, dataTransfer: data, clipboardData: data };
  document.querySelector(".stage").dispatchEvent(new (type === "drop" ? DragEvent : ClipboardEvent)(type, options));
}"""


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def serve(*arguments: object, cwd: Path = ROOT, **variables: str) -> Iterator[tuple[str, subprocess.Popen]]:
    """Start `app.py`, or Python with other arguments, on a free port. Gives its address and its process."""
    port = int(variables.setdefault("GRADIO_SERVER_PORT", str(free_port())))
    environment = os.environ | variables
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


class Visitor:
    """The workspace, as a person uses it. Points are in shares of the picture."""

    def __init__(self, page: Any, address: str) -> None:
        self.page, self.root = page, page.locator("#harmony")
        self.canvas, self.message = self.root.locator(".stage > canvas"), self.root.locator(".notice p")
        page.goto(address)
        self.settle()

    def settle(self) -> None:
        """Wait until nothing is pending, and the canvas is drawn."""
        self.page.wait_for_function("document.querySelector('#harmony')?.ariaBusy === 'false'")
        self.page.evaluate("new Promise(requestAnimationFrame)")

    def look(self, expression: str) -> Any:
        """Evaluate JavaScript that names the page's `workspace`, `previews`, `viewport` or `handles`."""
        names = "{ workspace, previews, viewport, handles }"
        return self.page.evaluate(f"(({names}) => {expression})(document.querySelector('#harmony').gestures)")

    def open(self, role: str, *files: object) -> None:
        self.root.locator(f"input[name={role}]").set_input_files(files)
        self.settle()

    def drop(self, *paths: Path, event: str = "drop") -> None:
        files = [(path.name, base64.b64encode(path.read_bytes()).decode()) for path in paths]
        self.page.evaluate(_DROP, [event, files])
        self.settle()

    def button(self, name: str) -> Any:
        return self.root.get_by_role("button", name=name, exact=True)

    def press(self, *names: str) -> None:
        for name in names:
            self.button(name).click()
            self.settle()

    def unfold(self, name: str) -> None:
        self.root.locator("details:not([open]) > summary", has_text=name).evaluate_all("all => all[0]?.click()")

    def slider(self, label: str) -> Any:
        return self.root.get_by_role("slider", name=label).first

    def set(self, label: str, value: float) -> None:
        self.slider(label).fill(f"{value:g}")
        self.settle()

    def switch(self, label: str) -> None:
        self.root.get_by_role("checkbox", name=label).click()
        self.settle()

    def choose_model(self, name: str) -> None:
        self.unfold("Models")
        self.root.get_by_label("Model", exact=True).select_option(name)
        self.settle()

    def at(self, expression: str) -> tuple[float, float]:
        """Where a place on the canvas is on the page."""
        box, (x, y) = self.canvas.bounding_box(), self.look(expression)
        return box["x"] + x, box["y"] + y

    def point(self, x: float, y: float) -> tuple[float, float]:
        return self.at(f"viewport.toScreen([{x}, {y}])")

    def drag(self, *points: tuple[float, float], settle: bool = True) -> None:
        self.trace(*(self.point(*point) for point in points), settle=settle)

    def pull(self, handle: str, across: float, down: float) -> None:
        """Drag one of `handles` by some screen pixels."""
        x, y = self.at(f"handles.{handle}")
        self.trace((x, y), (x + across, y + down))

    def trace(self, *places: tuple[float, float], settle: bool = True) -> None:
        self.page.mouse.move(*places[0])
        self.page.mouse.down()
        for place in places[1:]:
            self.page.mouse.move(*place, steps=3)
        self.page.mouse.up()
        if settle:
            self.settle()

    def download(self, what: str = "Download") -> Any:
        """By the main button, or one of the menu's."""
        if what != "Download":
            self.button("More downloads").click()
        with self.page.expect_download() as download:
            self.button(what).click()
        return download.value
