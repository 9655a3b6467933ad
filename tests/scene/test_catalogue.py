"""A cut-out's size and place go by what is visible in it."""

import cv2
import numpy as np
import pytest
from helpers import command, pixels, saved

import harmony
from harmony import HarmonyError

BACKGROUND = np.full((200, 300, 3), 200, np.uint8)


def product(width, height, left=7, top=40):
    """A block, off the centre of a larger frame."""
    frame = np.zeros((top + height + 5, left + width + 60, 4), np.uint8)
    frame[top : top + height, left : left + width] = (40, 60, 90, 255)
    return frame


def box(cutout, **options):
    x, y, width, height = cv2.boundingRect((harmony.compose(BACKGROUND, cutout, **options)[1] > 127).view(np.uint8))
    return x + width / 2, y + height, height


@pytest.mark.parametrize("turn", [{}, {"flip": True}, {"rotate": 90}, {"rotate": 30, "flip": True}])
@pytest.mark.parametrize("size", [(20, 30), (500, 700), (90, 60)])
def test_fit_and_foot(size, turn):
    assert box(product(*size), at=(140, 170), fit=0.5, anchor="foot", **turn) == pytest.approx((140, 170, 100), abs=2)


def test_the_centre_is_that_of_what_is_visible():
    assert box(product(20, 30), at=(100, 50)) == (100, 65, 30)
    assert box(product(20, 30)) == (150, 115, 30)
    assert box(product(20, 30), anchor="foot") == (150, 180, 30)


def test_the_frame_can_be_the_anchor_and_is_for_a_layer_of_the_backgrounds_size():
    assert box(product(21, 31), at=(44, 38), anchor="frame") == (17.5, 71, 31)
    assert box(product(233, 155)) == (123.5, 195, 155)


@pytest.mark.parametrize("options", [{}, {"fit": 0.4}, {"fit": 0.6, "anchor": "foot", "at": (90, 150)}])
def test_a_stray_pixel_changes_nothing(options):
    stray = product(50, 80)
    stray[0, -1, 3] = 1
    one, other = (harmony.compose(BACKGROUND, x, **options)[0] for x in (product(50, 80), stray))
    assert cv2.absdiff(one, other).max() <= 1


@pytest.mark.parametrize(("options", "message"), [({"fit": 0}, "fit must"), ({"anchor": "top"}, "anchor must")])
def test_refusals(options, message):
    with pytest.raises(HarmonyError, match=message):
        box(product(20, 30), **options)


def test_one_command_puts_a_folder_on_one_baseline(tmp_path):
    for n, size in enumerate([(20, 30), (300, 500), (90, 70)]):
        saved(product(*size, top=30 * n), tmp_path / f"in/{n}.png")
    options = "--fit", 0.5, "--anchor", "foot", "--at", "150,170", "--strength", 0, "-o", tmp_path / "out"
    assert command("compose", saved(BACKGROUND, tmp_path / "sweep.png"), tmp_path / "in", *options) == 0
    for n in range(3):
        rows = np.flatnonzero((pixels(tmp_path / f"out/{n}.png")[..., 0] < 120).any(1))
        assert (rows[0], rows[-1] + 1) == pytest.approx((70, 170), abs=1)
