"""Finding the true edge of a pasted region, reading across it, and the composites that teach both."""

import cv2
import numpy as np
import pytest
from helpers import distance, saved, scene

import harmony
from harmony.data.cutouts import crisp
from harmony.data.photos import Photos, roughen
from harmony.data.synthesis import Mix, Triplet, synthesize
from harmony.imaging.picture import Picture
from harmony.inference import seam
from harmony.training import config
from harmony.training.harmonize_task import DefaultTask
from harmony.weights import checkpoints


@pytest.fixture
def pasted():
    """A photograph, a disc of it, and the photograph with that disc darker."""
    real = scene("tulips")
    disc = cv2.circle(np.zeros(real.shape[:2], np.uint8), (120, 100), 50, 255, -1)
    return real, disc, np.where(disc[..., None], real * 0.55, real).astype(np.uint8)


def resized(mask, reach):
    kernel = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * abs(reach) + 1,) * 2)
    return (cv2.dilate if reach > 0 else cv2.erode)(mask, kernel)


def enlarged(real, disc, times):
    """The `pasted` case, made again at a larger size."""
    real, disc = (cv2.resize(x, None, fx=times, fy=times, interpolation=cv2.INTER_CUBIC) for x in (real, disc))
    disc = (disc > 127) * np.uint8(255)
    return real, disc, np.where(disc[..., None], real * 0.55, real).astype(np.uint8)


def on_the_seam(found, true_mask):
    """The share of the strips' lines whose middle step is the one from outside the region to inside."""
    x, y = found.crossings[:, :, 6:8].astype(int)
    return np.mean((true_mask[y, x] > 0).transpose(0, 2, 1) == (False, True), (0, 1)).min()


@pytest.mark.parametrize(("times", "reach"), [(1, -4), (1, -3), (1, 2), (1, 4), (3, -9), (3, 9)])
def test_a_fat_or_thin_mask_is_moved_onto_the_edge(pasted, times, reach):
    _, disc, composite = enlarged(*pasted[:2], times)
    rough = resized(disc, reach)
    found = seam.locate(Picture(composite), rough, 90)
    assert (found.mask != disc).sum() < 0.25 * (rough != disc).sum()
    assert on_the_seam(found, disc) > 0.75


@pytest.mark.parametrize("reach", [-9, 9])
def test_the_seam_of_a_lobed_shape_is_found_from_a_fat_or_thin_mask(reach):
    real, angles = scene("tulips", 768), np.linspace(0, 2 * np.pi, 400)
    points = 300 + (150 + 25 * np.sin(12 * angles)) * np.stack([np.cos(angles), np.sin(angles)])
    shape = cv2.fillPoly(np.zeros(real.shape[:2], np.uint8), [points.T.astype(np.int32)], 255)
    composite = Picture(np.where(shape[..., None], real * 0.8, real).astype(np.uint8))
    assert on_the_seam(seam.locate(composite, resized(shape, reach), 90), shape) > 0.87


def test_the_seam_is_followed_where_a_mask_is_off_by_varying_amounts(pasted):
    _, disc, composite = enlarged(*pasted[:2], 3)
    shifted = np.roll(disc, (5, 7), (0, 1))
    found = seam.locate(Picture(composite), shifted, 90)
    assert on_the_seam(found, disc) > 0.8
    assert found.mask is shifted


def test_a_mask_that_fits_or_has_no_edge_is_left_alone(pasted):
    real, disc, composite = pasted
    for image, mask in ((composite, disc), (0 * real, disc), (real, 0 * disc), (real, disc | 255)):
        assert seam.locate(Picture(image), mask, 20).mask is mask


@pytest.mark.parametrize("times", [1, 9])
def test_strips_run_from_outside_to_inside_round_holes_too_and_are_never_blurred(pasted, times):
    ring = cv2.circle(pasted[1].copy(), (120, 100), 25, 0, -1)
    ring = (cv2.resize(ring, None, fx=times, fy=times) > 127) * np.uint8(255)
    found = seam.locate(Picture(np.dstack([ring] * 3)), ring, 60)
    strips = seam.strips(found.picture, found.crossings)
    assert strips.shape == (60, 16, 4, 3) and set(np.unique(strips)) == {0, 255}
    assert (strips[:, 7] == 255).all()
    assert strips[:, :7].mean() < 5 and strips[:, 8:].mean() > 250


def test_the_pictures_border_is_no_seam():
    mask, white = np.zeros((40, 60), np.uint8), Picture(np.full((40, 60, 3), 255, np.uint8))
    mask[:, :30] = 255
    assert set(seam.locate(white, mask, 20).crossings[0, :, 7, 0]) == {29}
    assert not seam.strips(white, seam.locate(white, mask | 255, 20).crossings).any()


@pytest.mark.parametrize("times", [1, 4, 8])
@pytest.mark.parametrize("reach", [0, -3, 3])
def test_a_change_that_only_the_seam_shows_is_undone(model, pasted, reach, times):
    real, disc, composite = enlarged(*pasted[:2], times)
    inside = resized(disc, -3 * times) > 0
    result = model.harmonize(composite, resized(disc, reach * times))
    assert distance(result[inside], real[inside]) < 0.25 * distance(composite[inside], real[inside])


def test_a_part_of_an_untouched_photograph_stays_as_it_is(model, pasted):
    real, disc, _ = pasted
    assert distance(model.harmonize(real, disc)[disc > 0], real[disc > 0]) < 3


def test_a_moved_object_leaves_nothing_of_itself_behind(tmp_path, monkeypatch):
    monkeypatch.setattr("harmony.data.synthesis.magnified", lambda rng, *images: images)  # no grain
    mask = cv2.circle(np.zeros((90, 120), np.uint8), (60, 45), 15, 255, -1)
    for name in "ab":
        saved(np.where(mask[..., None], (200, 0, 0), (0, 0, 200)).astype(np.uint8), tmp_path / f"images/{name}.png")
        saved(mask, tmp_path / f"masks/{name}.png")
    photos = Photos(tmp_path, held_out=False, share=0.5)
    mix = Mix(moved=1, moody=0, scenery=0, inverted=0, rough=0)
    for seed in range(20):
        made = synthesize(np.random.default_rng(seed), photos, mix)
        assert made.moved
        assert (made.real[resized(made.mask, 4) == 0] == (0, 0, 200)).all()
        assert np.median(made.real[made.mask > 127], 0) == pytest.approx((200, 0, 0), abs=10)


@pytest.mark.parametrize("zoom", [1, 4])
def test_a_roughened_mask_stays_within_reach_of_its_seam(pasted, zoom):
    _, disc, composite = pasted
    for seed in range(20):
        rough = roughen(np.random.default_rng(seed), disc, zoom)
        assert on_the_seam(seam.locate(Picture(composite), rough, 90, zoom), disc) > 0.5


def test_training_shows_the_network_what_inference_does(pasted, tmp_path):
    real, disc, composite = pasted
    rough, network, shown = resized(disc, 3), checkpoints.load("default"), []
    network.register_forward_pre_hook(lambda _, inputs: shown.extend(inputs))
    harmony.Model(network, "cpu").harmonize(composite, rough)
    for name in "ab":
        saved(real, tmp_path / f"{name}.png")
    run = config.read("default", [f"data.photos={tmp_path}", f"model.strips={2 * network.config.strips}"])
    sample = DefaultTask(run, held_out=True).encode(np.random.default_rng(0), Triplet(composite, rough, real, disc))
    sample["strips"] = sample["strips"][::2]  # the others are the second view's
    for name, views in zip(("image", "foreground", "background", "strips"), shown, strict=True):
        np.testing.assert_allclose(views[0].numpy(), sample[name].numpy(), atol=1e-6, err_msg=name)


def test_a_crisp_edge_has_less_spill_and_the_rest_is_untouched(pasted):
    disc = pasted[1]
    sharp = np.where(disc[..., None], (200, 40, 0), (0, 40, 200)).astype(np.uint8)
    spilt = cv2.GaussianBlur(sharp, (3, 3), 0)
    cleaned = crisp(np.random.default_rng(0), spilt, disc)
    assert distance(cleaned, sharp) < 0.6 * distance(spilt, sharp)
    far = resized(disc, 2) == resized(disc, -2)
    assert (cleaned[far] == spilt[far]).all()


@pytest.mark.parametrize("row", range(100, 104))
def test_a_hairline_is_not_lost_in_a_large_picture(row):
    mask = np.zeros((300, 4000), np.uint8)
    mask[row, 500:3500] = 255
    assert seam.locate(Picture(np.dstack([mask] * 3)), mask, 20).mask.any()
