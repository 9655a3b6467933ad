"""Inpainting and enhancement."""

import cv2
import numpy as np
import pytest
from helpers import distance, psnr, scene

import harmony
from harmony import HarmonyError
from harmony.weights import checkpoints


def strokes(shape, width=9):
    mask = np.zeros(shape[:2], np.uint8)
    cv2.polylines(mask, [np.array([(30, 40), (120, 90), (200, 60), (220, 200)])], False, 255, width)
    return cv2.circle(mask, (60, 190), width, 255, -1)


def test_inpainting_beats_opencv():
    gains = []
    for photo in map(scene, ("portrait", "tulips", "lake", "blossom")):
        hole = strokes(photo.shape)
        ours, theirs = harmony.inpaint(photo, hole), cv2.inpaint(photo, hole, 3, cv2.INPAINT_NS)
        gains.append(psnr(ours[hole > 0], photo[hole > 0]) - psnr(theirs[hole > 0], photo[hole > 0]))
    assert np.mean(gains) > 0.5


@pytest.mark.parametrize(
    ("zoom", "width", "dtype"), [(1, 9, np.uint8), (1, 60, np.uint16), (9, 5, np.uint8), (1, 3, np.float32)]
)
def test_nothing_under_the_mask_matters_and_nothing_outside_changes(zoom, width, dtype):
    photo = harmony.read(scene("portrait").repeat(zoom, 0).repeat(zoom, 1)).astype(dtype).pixels
    hole = strokes((256, 256), width).repeat(zoom, 0).repeat(zoom, 1) > 0
    result = harmony.inpaint(photo, hole)
    assert np.array_equal(harmony.inpaint(photo * ~hole[..., None], hole), result)
    assert np.array_equal(result[~hole], photo[~hole]) and result.dtype == dtype


def test_a_small_hole_in_a_large_photo_is_filled_sharply():
    photo, hole = np.full((3000, 4000, 3), 40, np.uint8), np.zeros((3000, 4000), bool)
    photo[:, 2000:], hole[1500:1508, 1990:2010] = 200, True
    row = harmony.inpaint(photo, hole)[1504, :, 1]
    assert row[1996] < 70 and row[2003] > 170


@pytest.mark.parametrize("shape", [(1, 2), (3, 500), (400, 400)])
def test_a_hole_may_be_nearly_everything(shape):
    hole = np.ones(shape, bool)
    hole[0, 0] = False
    assert distance(harmony.inpaint(np.full((*shape, 3), 90, np.uint8), hole), 90) < 25


@pytest.mark.parametrize(("value", "message"), [(0, "empty"), (255, "whole picture")])
def test_a_useless_hole_is_refused(image, value, message):
    with pytest.raises(HarmonyError, match=message):
        harmony.inpaint(image, np.full(image.shape[:2], value, np.uint8))


@pytest.mark.parametrize("name", ["portrait", "tulips", "blossom"])
def test_enhancement(name):
    photo = scene(name)
    assert psnr(harmony.enhance(photo), photo) > 25
    for gain in (0.6, 0.2):
        dark = (photo * gain).round().astype(np.uint8)
        result = harmony.enhance(dark)
        assert psnr(result, photo) > psnr(dark, photo) + 4
        assert (result == 255).all(2).mean() < 0.03


def test_enhancement_has_a_strength_and_keeps_the_form():
    dark = scene("portrait") // 2
    assert np.array_equal(harmony.enhance(dark // 4, 0), dark // 4)
    assert distance(harmony.enhance(dark, 0.5), harmony.enhance(dark) / 2 + dark / 2) < 1.5
    for array in (dark[..., 1] // 4, dark.astype(np.uint16) * 64, dark / 1020, dark[:1, :1]):
        result = harmony.enhance(array)
        assert (result.shape, result.dtype) == (array.shape, array.dtype) and result.mean() > array.mean()


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_hidden_colours_do_not_sway_enhancement(dtype):
    rng = np.random.default_rng(0)
    dark = (scene("portrait") / 8 + rng.normal(0, 1.5, (256, 256, 3))).clip(0, 255).astype(np.uint8)
    visible = np.ones((256, 256, 1), bool)
    visible[40:220, 30:230] = visible[::9] = False
    for shown in (dark, dark[..., :1].repeat(3, 2)):
        inputs = [
            np.asarray(
                harmony.read(np.dstack([np.where(visible, shown, hidden), visible * np.uint8(255)])).astype(dtype)
            )
            for hidden in (shown, rng.integers(256, size=dark.shape, dtype=np.uint8))
        ]
        one, other = map(harmony.enhance, inputs)
        assert np.array_equal(one * visible, other * visible) and (one * visible).mean() > (inputs[0] * visible).mean()
        assert np.array_equal(other * ~visible, inputs[1] * ~visible)


def test_thousands_of_specks_share_few_runs_of_the_network():
    photo, rng = cv2.resize(scene("portrait"), (1500, 1000)), np.random.default_rng(0)
    hole = np.zeros((1000, 1500), np.uint8)
    hole[rng.integers(1000, size=3000), rng.integers(1500, size=3000)] = 1
    hole, runs = cv2.dilate(hole, np.ones((3, 3))) > 0, []
    with checkpoints.load_for("inpaint", "inpaint").register_forward_hook(lambda *_: runs.append(1)):
        result = harmony.inpaint(photo * ~hole[..., None], hole)
    assert 0 < len(runs) <= 100
    assert np.array_equal(result[~hole], photo[~hole]) and psnr(result[hole], photo[hole]) > 38
