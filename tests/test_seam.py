"""Finding the true edge of a pasted region, reading across it, and the composites that teach both."""

import cv2
import numpy as np
import pytest
from helpers import distance, saved, scene

from harmony import seam
from harmony.training.photos import Photos
from harmony.training.synthesis import Mix, synthesize


@pytest.fixture
def pasted():
    """A photograph, a disc of it, and the photograph with that disc darker."""
    real = scene("tulips")
    disc = cv2.circle(np.zeros(real.shape[:2], np.uint8), (120, 100), 50, 255, -1)
    return real, disc, np.where(disc[..., None], real * 0.55, real).astype(np.uint8)


def resized(mask, reach):
    kernel = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * abs(reach) + 1,) * 2)
    return (cv2.dilate if reach > 0 else cv2.erode)(mask, kernel)


@pytest.mark.parametrize("reach", [-5, -3, 2, 4])
def test_a_fat_or_thin_mask_is_moved_onto_the_edge(pasted, reach):
    _, disc, composite = pasted
    rough = resized(disc, reach)
    assert (seam.snapped(composite, rough) != disc).sum() < 0.25 * (rough != disc).sum()


def test_a_mask_that_fits_or_has_no_edge_is_left_alone(pasted):
    real, disc, composite = pasted
    for image, mask in ((composite, disc), (0 * real, disc), (real, 0 * disc), (real, disc | 255)):
        assert seam.snapped(image, mask) is mask


def test_strips_run_from_outside_to_inside_round_holes_too(pasted):
    ring = cv2.circle(pasted[1].copy(), (120, 100), 25, 0, -1)
    strips = seam.strips(ring, seam.crossings(ring, 60))
    assert strips.shape == (60, 16, 4)
    assert (strips[:, 7] == 255).all()
    assert strips[:, :7].mean() < 5 and strips[:, 8:].mean() > 250


def test_the_pictures_border_is_no_seam():
    mask = np.zeros((40, 60), np.uint8)
    mask[:, :30] = 255
    assert set(seam.crossings(mask, 20)[:, 7, 0, 0]) == {29}
    assert not seam.strips(mask | 255, seam.crossings(mask | 255, 20)).any()


@pytest.mark.parametrize("reach", [0, -3, 3])
def test_a_change_that_only_the_seam_shows_is_undone(model, pasted, reach):
    real, disc, composite = pasted
    inside = resized(disc, -3) > 0
    result = model.harmonize(composite, resized(disc, reach))
    assert distance(result[inside], real[inside]) < 0.25 * distance(composite[inside], real[inside])


def test_a_part_of_an_untouched_photograph_stays_as_it_is(model, pasted):
    real, disc, _ = pasted
    assert distance(model.harmonize(real, disc)[disc > 0], real[disc > 0]) < 3


def test_a_moved_object_leaves_nothing_of_itself_behind(tmp_path):
    mask = cv2.circle(np.zeros((90, 120), np.uint8), (60, 45), 15, 255, -1)
    for name in "ab":
        saved(np.where(mask[..., None], (200, 0, 0), (0, 0, 200)).astype(np.uint8), tmp_path / f"images/{name}.png")
        saved(mask, tmp_path / f"masks/{name}.png")
    photos, mix = Photos(tmp_path, held_out=False, share=0.5), Mix(moved=1, moody=0, scenery=0, inverted=0, rough=0)
    for seed in range(20):
        made = synthesize(np.random.default_rng(seed), photos, mix)
        assert made.moved
        assert (made.real[resized(made.mask, 4) == 0] == (0, 0, 200)).all()
        assert np.median(made.real[made.mask > 127], 0) == pytest.approx((200, 0, 0), abs=10)
