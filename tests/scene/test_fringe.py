"""Taking an old backdrop out of a soft edge."""

import tracemalloc

import cv2
import numpy as np
import pytest
from helpers import distance, scene

import harmony
from harmony import Picture
from harmony.scene import fringe

DARK = np.full((200, 200, 3), 20, np.uint8)
ALPHA = cv2.GaussianBlur(cv2.circle(np.zeros((200, 200), np.uint8), (100, 100), 60, 255, -1), (0, 0), 2)
EDGE = ALPHA % 255 > 0
TRUE = cv2.GaussianBlur(scene("portrait", 200), (0, 0), 5)


def shot(backdrop):
    share = ALPHA[..., None] / 255
    return (TRUE * share + np.array(backdrop) * (1 - share)).round().astype(np.uint8)


@pytest.mark.parametrize("backdrop", [(30, 200, 60), (255, 255, 255), (0, 0, 0)])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_the_backdrop_goes_and_nothing_else_changes(backdrop, dtype):
    dirty = Picture(shot(backdrop) * (ALPHA > 0)[..., None], ALPHA).astype(dtype)
    clean = fringe.cleaned(dirty)
    wanted, before, after = (harmony.compose(DARK, x)[0][EDGE] for x in (Picture(TRUE, ALPHA), dirty, clean))
    assert distance(after, wanted) < 0.3 * distance(before, wanted)
    assert np.array_equal(clean.pixels[~EDGE], dirty.pixels[~EDGE]) and np.array_equal(clean.alpha, dirty.alpha)


def test_a_model_cleans_at_any_strength_and_the_plain_paste_does_not(model):
    dirty, share = np.dstack([shot((30, 200, 60)), ALPHA]), ALPHA[..., None] / 255
    plain, wanted = harmony.compose(DARK, dirty)[0], TRUE * share + DARK * (1 - share)
    assert np.abs(plain - (dirty[..., :3] * share + DARK * (1 - share))).max() <= 1
    assert distance(model.compose(DARK, dirty, strength=0)[EDGE], wanted[EDGE]) < 0.3 * distance(
        plain[EDGE], wanted[EDGE]
    )


def test_a_clean_edge_is_left_alone():
    assert np.array_equal(fringe.cleaned(Picture(TRUE, ALPHA)).pixels, TRUE)


@pytest.mark.parametrize("colour", [(0, 0, 0), (255, 240, 120)], ids=["shadow", "glow"])
def test_a_shadow_or_a_glow_keeps_its_colour(colour):
    body = cv2.circle(np.zeros_like(ALPHA), (100, 100), 50, 255, -1, cv2.LINE_AA)
    halo = np.dstack([np.full_like(TRUE, colour), cv2.GaussianBlur(np.roll(body, 12, 0), (0, 0), 9) // 4 * 3])
    cutout = harmony.compose(halo, np.dstack([TRUE, body]))[0]
    assert (
        distance(harmony.compose(~DARK, fringe.cleaned(harmony.read(cutout)))[0], harmony.compose(~DARK, cutout)[0])
        < 0.1
    )


def test_what_transparency_hides_is_not_read():
    one = shot((30, 200, 60))
    other = np.where(ALPHA[..., None] > 0, one, 255).astype(np.uint8)
    assert np.array_equal(*(fringe.cleaned(Picture(x, ALPHA)).pixels[EDGE] for x in (one, other)))


def test_only_the_edge_is_held_in_floats():
    alpha = cv2.blur(cv2.circle(np.zeros((3000, 3000), np.uint8), (1500, 1500), 1400, 255, -1), (5, 5))
    dirty = Picture(np.dstack([alpha, ~alpha, alpha]), alpha)
    tracemalloc.start()
    clean = fringe.cleaned(dirty)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert clean.pixels[alpha > 0][:, 1].max() < 12 and peak < 2.2 * dirty.pixels.nbytes
