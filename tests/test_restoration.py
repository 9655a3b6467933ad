"""Inpainting and enhancement."""

import cv2
import numpy as np
import pytest
from helpers import distance, psnr, scene

import harmony
from harmony import HarmonyError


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
