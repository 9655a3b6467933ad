"""What the app's tests share: visits, and the pixels of the screen and of downloads."""

import base64
import io
from contextlib import contextmanager

import cv2
import numpy as np
from helpers import EXAMPLES, distance, pixels, saved

from benchmarks.browser import Visitor
from harmony.networks import HTConfig, build

MINE = build(HTConfig(size=32, width=16, layers=1)).eval()
PORTRAIT, MEADOW = EXAMPLES / "scenes/portrait.jpg", EXAMPLES / "scenes/meadow.jpg"
CUP, ROBOT = EXAMPLES / "cutouts/cup.png", EXAMPLES / "cutouts/robot.webp"


@contextmanager
def visiting(context, address):
    """A first visit, which must raise no error and ask no other server."""
    page, faults = context.new_page(), []
    origin = "/".join(address.split("/")[:3])
    context.new_cdp_session(page).send("Storage.clearDataForOrigin", {"origin": origin, "storageTypes": "indexeddb"})
    page.set_default_timeout(120_000)
    page.on("pageerror", faults.append)
    page.on("request", lambda asked: asked.url.startswith((origin, "blob:", "data:")) or faults.append(asked.url))
    try:
        yield Visitor(page, address)
    finally:
        page.close()
    assert not faults


def got(app, what="Download"):
    return pixels(app.download(what).path())


def got_mask(app):
    return got(app, "Mask")[..., 0]


def box_of(mask):
    return cv2.boundingRect((mask > 127).view(np.uint8))


def decoded(url):
    return pixels(io.BytesIO(base64.b64decode(url.partition(",")[2])))[..., :3]


def canvas(app, node=None):
    return decoded((node or app.canvas).evaluate("canvas => canvas.toDataURL()"))


def screen(app):
    """The picture on the canvas, with no handles over it."""
    app.press("Pan")
    left, top, width, height = app.look("viewport.frame")
    return canvas(app)[top : top + height, left : left + width]


def disagreement(shown, picture):
    """In levels, at the smaller of their sizes."""
    size = min(shown.shape[1::-1], picture.shape[1::-1])
    return distance(*(cv2.resize(x[..., :3], size, interpolation=cv2.INTER_AREA) for x in (shown, picture)))


def floor(folder, size=(600, 400)):
    return saved(np.full((*size[::-1], 3), 190, np.uint8), folder / "floor.png")


def names(app):
    return app.root.locator(".objects .name").all_inner_texts()
