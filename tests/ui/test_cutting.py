"""Finding objects in the app, in real Chromium and with the models of the Hub."""

import cv2
import numpy as np
import pytest
from helpers import EXAMPLES, overlap, pixels, saved

import harmony
from benchmarks.browser import Tab, chromium, serve

CUP = EXAMPLES / "cutouts/cup.png"


@pytest.fixture(scope="module")
def page(hub):
    with serve() as (url, _), chromium() as browser:
        page = browser.new_page(viewport={"width": 1400, "height": 900})
        page.set_default_timeout(120_000)
        page.goto(url)
        yield page


def test_a_dropped_photo_is_cut_out_and_starts_wholly_in_view(page, tmp_path):
    photo, truth = harmony.compose(np.full((1000, 1600, 3), 240, np.uint8), CUP, at=(1100, 600), fit=0.4)
    tab = Tab(page, "place")
    tab.open("picture", EXAMPLES / "scenes/lake.jpg")
    tab.open("second", saved(photo, tmp_path / "photo.png"))
    alpha = pixels(tab.download("object").path())[..., 3]
    (x, y, width, height), (down, across) = cv2.boundingRect((alpha > 127).view(np.uint8)), alpha.shape
    assert (x + width / 2, y + height / 2) == pytest.approx((across / 2, down / 2), abs=3)
    assert max(width / across / 0.5, height / down / 0.6) == pytest.approx(1, abs=0.03)
    left, top, wide, high = cv2.boundingRect(truth)
    assert (
        overlap(cv2.resize(alpha[y : y + height, x : x + width], (wide, high)), truth[top:, left:][:high, :wide]) > 0.93
    )


def test_a_rough_mask_snaps_and_that_can_be_undone(page, tmp_path):
    truth = pixels(EXAMPLES / "masks/meadow.png")
    rough = cv2.dilate((truth > 127) * np.uint8(255), np.ones((41, 41), np.uint8))
    tab = Tab(page, "harmonize")
    tab.open("picture", EXAMPLES / "composites/meadow.jpg")
    tab.open("mask", saved(rough, tmp_path / "rough.png"))
    tab.press("Snap to object")
    assert overlap(pixels(tab.download("mask").path())[..., 0], truth) > 0.93 > overlap(rough, truth)
    tab.press("Undo")
    assert np.array_equal(pixels(tab.download("mask").path())[..., 0], rough)
