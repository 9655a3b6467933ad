"""Placing a cut-out."""

import cv2
import numpy as np
import pytest
from helpers import display_p3, scene

import harmony
from harmony import HarmonyError, Picture

BACKGROUND = np.full((100, 160, 3), 200, np.uint8)


@pytest.fixture
def cutout():
    return np.dstack(
        [np.random.default_rng(0).integers(256, size=(21, 30, 3), dtype=np.uint8), np.full((21, 30), 255, np.uint8)]
    )


@pytest.mark.parametrize(
    ("options", "turned"), [({}, lambda a: a), ({"flip": True}, np.fliplr), ({"rotate": 90}, np.rot90)]
)
def test_a_plain_paste_is_exact(cutout, options, turned):
    composite, mask = harmony.compose(BACKGROUND, cutout, at=(50, 40), **options)
    expected = turned(cutout[..., :3])
    x, y, width, height = cv2.boundingRect(mask)
    assert abs(x + width / 2 - 50) <= 0.5 and abs(y + height / 2 - 40) <= 0.5
    assert np.array_equal(composite[y : y + height, x : x + width], expected)
    assert (composite[mask == 0] == 200).all()


@pytest.mark.parametrize("scale", [0.4, 1, 2.5])
def test_resampling_leaves_no_dark_rim(scale):
    disc = cv2.circle(
        np.zeros((40, 40, 4), np.uint8), (20, 20), 14, (200, 200, 200, 255), -1
    )  # black where transparent
    composite, mask = harmony.compose(BACKGROUND, disc, scale=scale, rotate=20)
    assert np.abs(composite.astype(int) - 200).max() <= 1
    assert mask.sum() / 255 == pytest.approx((disc[..., 3] > 0).sum() * scale**2, rel=0.05)


def test_a_soft_edge_gets_no_halo(model):
    alpha = cv2.GaussianBlur(cv2.circle(np.zeros((80, 80), np.uint8), (40, 40), 22, 255, -1), (0, 0), 4)
    cutout, night = np.dstack([np.full((80, 80, 3), 230, np.uint8), alpha]), np.full((100, 160, 3), 20, np.uint8)
    row = model.compose(night, cutout, light={"exposure": -6})[50, :70, 1].astype(int)
    assert np.diff(row).min() >= -1 and row[-1] < 150


def test_the_one_call_agrees_with_the_two_inside_the_object(cutout):
    """For a network that reads the flat composite. The default model reads a cut-out's background whole."""
    model, background = harmony.load("dht-small"), scene("meadow")
    composite, mask = harmony.compose(background, cutout, scale=2, rotate=10)
    for invert in (False, True):
        ours, theirs = (
            model.compose(background, cutout, scale=2, rotate=10, invert=invert, cut=False, wrap=0, grain=0, focus=0),
            model.harmonize(composite, mask, invert=invert),
        )
        assert np.array_equal(ours[mask % 255 == 0], theirs[mask % 255 == 0])


def test_a_cutout_takes_the_backgrounds_depth_and_colour_space():
    background = Picture(BACKGROUND.astype(np.uint16) * 257, profile=display_p3())
    composite, _ = harmony.compose(background, np.full((10, 10, 3), (255, 0, 0), np.uint8))
    assert composite.profile == background.profile
    assert np.abs(composite.pixels[50, 80] / 257 - (234, 51, 35)).max() < 2


def test_a_cutout_may_hang_over_the_edge(cutout):
    assert (harmony.compose(BACKGROUND, cutout, at=(0, 50))[1] > 0).sum() == 15 * 21


@pytest.mark.parametrize(
    ("options", "message"),
    [({"at": (900, 0)}, "lands"), ({"scale": 0}, "above 0"), ({"rotate": float("nan")}, "finite"), ({"at": 3}, "pair")],
)
def test_refusals(cutout, options, message):
    with pytest.raises(HarmonyError, match=message):
        harmony.compose(BACKGROUND, cutout, **options)


def test_a_cutout_that_hides_the_background_is_named(model, cutout):
    with pytest.raises(HarmonyError, match="cut-out covers the whole background"):
        model.compose(BACKGROUND, cutout, scale=10, cut=False)
