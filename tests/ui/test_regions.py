"""Masks, and what is done inside them. Each flow runs in real Chromium, and is judged by what is downloaded."""

import cv2
import numpy as np
import pytest
from helpers import EXAMPLES, distance, saved, scene
from PIL import Image
from playwright.sync_api import expect
from ui.looking import box_of, floor, got, got_mask, names

import harmony
from harmony.imaging.masks import Exact


def test_the_download_is_the_apis_result(app, model, image, mask):
    assert app.download().suggested_filename == "in-result.png"
    assert np.array_equal(got(app), result := model.harmonize(image, mask))
    assert np.array_equal(got_mask(app), mask)
    assert np.array_equal(got(app, "Object alone"), np.dstack([result, mask]) * (mask > 0)[..., None])
    app.set("Keep colour", 1)
    assert np.array_equal(got(app), model.harmonize(image, mask, keep_colour=1))
    app.root.get_by_text("Keep colour").dblclick()
    app.root.get_by_role("spinbutton", name="Strength").fill("0.5")
    app.set("Warmth", 1.5)
    app.switch("Invert")
    assert np.array_equal(got(app), model.harmonize(image, mask, 0.5, True, {"warmth": 1.5}))
    assert np.array_equal(got(app, "Object alone"), np.dstack([image, mask]) * (mask > 0)[..., None])
    app.press("Reset light", "More downloads", "JPEG")
    jpeg = Image.open(app.download().path())
    assert jpeg.format == "JPEG" and distance(jpeg, model.harmonize(image, mask, 0.5, True)) < 2


def test_painting_erasing_and_clearing(app, model, image, mask):
    app.press("Brush")
    app.drag((0.7, 0.3), (0.9, 0.3))
    painted = got_mask(app)
    assert (painted[35:42, 135:172] == 255).all() and np.array_equal(painted[:, :120], mask[:, :120])
    assert np.array_equal(got(app), model.harmonize(image, Exact(painted)))
    app.press("Eraser")
    app.drag((0.8, 0.2), (0.8, 0.4))
    assert got_mask(app)[38, 153] == 0
    app.press("Clear")
    assert np.array_equal(got(app), image)
    app.press("Brush")
    app.set("Size", 20)
    app.set("Softness", 1)
    app.drag((0.8, 0.8))
    painted = got_mask(app)
    assert painted[102, 153] > 240 and 40 < painted[102, 163] < 220 and painted[20, 150] == 0


def test_each_object_has_its_own_settings(app, model, image, mask):
    app.set("Strength", 0.5)
    app.press("New region", "Brush")
    app.drag((0.7, 0.3), (0.9, 0.3))
    assert names(app) == ["Region 2", "mask", "Whole picture"]
    expect(app.slider("Strength")).to_have_value("1")
    app.switch("Harmonize")
    app.set("Exposure", 2)
    first, second = model.harmonize(image, mask, 0.5), got_mask(app)
    both = np.where(second[..., None], model.relight(image, light={"exposure": 2}, mask=Exact(second)), first)
    assert np.array_equal(got(app), both)
    app.press("Show Region 2")
    assert np.array_equal(got(app), first)
    app.press("Move")
    y, x = np.unravel_index(cv2.distanceTransform(mask, cv2.DIST_L2, 3)[:110].argmax(), (110, 192))
    app.drag((x / 192, y / 128))
    expect(app.slider("Strength")).to_have_value("0.5")
    app.press("Delete")
    assert np.array_equal(got(app), image)


def test_a_regions_edge_and_shadow(blank, tmp_path):
    block = cv2.rectangle(np.zeros((400, 600), np.uint8), (250, 100), (349, 299), 255, -1)
    blank.drop(floor(tmp_path), saved(block, tmp_path / "block.png"))
    blank.switch("Harmonize")
    blank.set("Shadow", 1)
    result = got(blank)
    assert (result[block > 0] == 190).all() and result[300:304, 260:340].mean() < 170
    blank.unfold("Edge")
    blank.set("Shrink", 5)
    assert box_of(got_mask(blank)) == (260, 110, 80, 180)
    blank.set("Feather", 5)
    assert len(np.unique(got_mask(blank))) > 15


def test_the_word_that_nothing_needs_changing(blank, model, tmp_path):
    real = np.full((128, 192, 3), 128, np.uint8) + scene("tulips")[:128, :192] // 16
    disc = cv2.circle(np.zeros(real.shape[:2], np.uint8), (90, 60), 30, 255, -1)
    assert model.analyse(real, disc).already_right
    blank.drop(saved(real, tmp_path / "real.png"), saved(disc, tmp_path / "disc.png"))
    expect(blank.root.locator(".note")).to_contain_text("already matches")
    blank.set("Warmth", 1)
    expect(blank.root.locator(".note")).to_be_hidden()


@pytest.mark.parametrize("way", ["stroke", "mask", "region"])
def test_what_is_removed_leaves_no_outline(blank, tmp_path, way):
    ground = np.full((300, 400, 3), (90, 130, 80), np.uint8)
    tight = cv2.circle(np.zeros((300, 400), np.uint8), (200, 150), 20, 255, -1)
    share = cv2.GaussianBlur(tight, (0, 0), 1)[..., None] / 255
    blank.drop(saved((ground + share * ((255, 0, 255) - ground)).astype(np.uint8), tmp_path / "thing.png"))
    if way != "region":
        blank.press("Remove")
    if way == "stroke":
        blank.set("Size", 10)
        blank.drag((0.5, 0.5))
    else:
        blank.drop(saved(tight, tmp_path / "tight.png"))
    if way == "region":
        blank.press("Remove from picture")
    assert np.abs(got(blank) - ground.astype(int)).max() < 12 and names(blank) == ["Whole picture"]


def test_a_removal_is_the_librarys_fill(blank):
    blank.press("Stray leaves")
    assert np.array_equal(got(blank), harmony.inpaint(EXAMPLES / "scenes/lake.jpg", Exact(got_mask(blank))))
