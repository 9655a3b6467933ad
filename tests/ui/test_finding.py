"""Finding objects in the app, with the models of the Hub."""

import cv2
import numpy as np
import pytest
from helpers import EXAMPLES, distance, overlap, pixels, saved
from playwright.sync_api import expect
from ui.looking import ROBOT, box_of, floor, got, got_mask, names, visiting

import harmony
from benchmarks.browser import serve


@pytest.fixture(scope="module")
def online(hub):
    with serve() as (url, _):
        yield url


@pytest.fixture
def blank(desktop, online):
    with visiting(desktop, online) as visitor:
        yield visitor


def test_a_dropped_photo_is_cut_out_placed_lit_and_given_a_shadow(blank, tmp_path):
    photo, truth = harmony.compose(np.full((1000, 1600, 3), 240, np.uint8), ROBOT, at=(1100, 600), fit=0.6)
    blank.drop(saved(np.full((400, 600, 3), (190, 130, 80), np.uint8), tmp_path / "scene.png"))
    blank.drop(saved(photo, tmp_path / "photo.png"))
    expect(blank.button("Open it instead")).to_be_visible()
    result, alpha = got(blank), got_mask(blank)
    (x, y, width, height), (left, top, wide, high) = box_of(alpha), box_of(truth)
    assert (x + width / 2, y + height, height) == pytest.approx((300, 0.92 * 400, 0.58 * 400), abs=4)
    placed = cv2.resize(alpha[y : y + height, x : x + width], (wide, high))
    assert overlap(placed, truth[top:, left:][:high, :wide]) > 0.9
    assert result[alpha == 0][:, 0].min() < 150
    blank.switch("Harmonize")
    assert distance(got(blank)[alpha == 255], result[alpha == 255]) > 1


def test_a_click_counts_at_once_a_part_can_go_and_a_thing_can_be_removed(blank, tmp_path):
    photo, truth = harmony.compose(pixels(floor(tmp_path)), EXAMPLES / "cutouts/bear.webp", fit=0.8)
    hat = (photo[..., 2] > photo[..., 0].astype(int) + 30) & (truth > 127)
    rows, columns = np.nonzero(hat[: box_of(truth)[1] + 70])
    blank.drop(saved(photo, tmp_path / "bear.png"))
    blank.press("Select")
    blank.drag((0.61, 0.56), settle=False)
    whole = got_mask(blank)
    assert overlap(whole, truth) > 0.9
    blank.page.keyboard.down("Shift")
    blank.drag((columns.mean() / 600, rows.mean() / 400))
    blank.page.keyboard.up("Shift")
    rest, body = got_mask(blank), rows.max() + 12
    assert rest[: int(rows.mean())].max() < 10 and overlap(rest[body:], whole[body:]) > 0.98
    blank.press("Undo", "Subtract")
    blank.drag((columns.mean() / 600, rows.mean() / 400))
    assert np.array_equal(got_mask(blank), rest)
    blank.press("Delete", "Remove", "Click on")
    blank.drag((0.61, 0.56))
    left, rim = np.abs(got(blank) - 190.0), cv2.morphologyEx(truth, cv2.MORPH_GRADIENT, np.ones((5, 5))) > 0
    assert left[rim].max() < 16 and left[truth > 127].mean() < 8


def test_a_click_counts_when_the_cutout_is_placed_at_once(blank, tmp_path):
    photo = harmony.compose(np.full((400, 600, 3), 240, np.uint8), ROBOT, fit=0.8)[0]
    blank.drop(floor(tmp_path), saved(photo, tmp_path / "robot.png"))
    found = got_mask(blank)
    blank.press("Edit cut-out", "Clear")
    blank.drag((0.5, 0.45), settle=False)
    blank.button("Done").click()
    assert overlap(got_mask(blank), found) > 0.85 and names(blank) == ["robot", "Whole picture"]


def test_a_rough_mask_snaps_and_the_subject_is_found(blank, tmp_path):
    truth = pixels(EXAMPLES / "masks/meadow.png")
    rough = cv2.dilate((truth > 127) * np.uint8(255), np.ones((41, 41), np.uint8))
    blank.drop(EXAMPLES / "composites/meadow.jpg", saved(rough, tmp_path / "rough.png"))
    blank.press("Select", "Snap to object")
    assert overlap(got_mask(blank), truth) > 0.93 > overlap(rough, truth)
    blank.press("Undo")
    assert np.array_equal(got_mask(blank), rough)
    blank.open("picture", EXAMPLES / "composites/blossom.jpg")
    blank.press("Select", "Find subject")
    assert overlap(got_mask(blank), pixels(EXAMPLES / "masks/blossom.png")) > 0.8
