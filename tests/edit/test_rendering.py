"""Rendering keeps a picture's precision, is independent of its caller, and needs memory in proportion."""

import tracemalloc

import cv2
import numpy as np
import pytest
from helpers import display_p3, distance, seeded
from hypothesis import given
from hypothesis import strategies as st

import harmony
from harmony import HarmonyError, Picture
from harmony.imaging import colour
from harmony.scene import placing

ADOBE = colour.from_gamma(1 / 2.2, (0.3127, 0.329, 0.64, 0.33, 0.21, 0.71, 0.15, 0.06))


@seeded
@given(
    dtype=st.sampled_from([np.uint8, np.uint16, np.float32]),
    profile=st.sampled_from([None, display_p3(), ADOBE]),
    at=st.tuples(st.integers(0, 47), st.integers(0, 31)),
    rotate=st.integers(0, 359),
)
def test_the_background_is_exact(model, dtype, profile, at, rotate):
    rng = np.random.default_rng(rotate)
    scene = Picture(rng.random((32, 48, 3)), rng.uniform(0.5, 1, (32, 48)), profile).astype(dtype)
    placed = (scene, rng.random((9, 12, 4)), at, 1.3, rotate)
    composite, mask = harmony.compose(*placed)
    outside = np.asarray(mask) == 0
    for result in (
        composite,
        model.compose(*placed),
        model.harmonize(scene, ~outside),
        harmony.inpaint(scene, ~outside),
    ):
        assert np.array_equal(np.asarray(result)[outside], np.asarray(scene)[outside]) and result.profile == profile


@pytest.mark.parametrize("profile", [display_p3(), ADOBE], ids=["P3", "Adobe"])
def test_a_deep_wide_gamut_ramp_stays_smooth(model, profile):
    ramp = np.tile((np.linspace(20000, 30000, 2000)[:, None] * (1, 0.9, 0.8)).astype(np.uint16), (8, 1, 1))
    row = model.relight(Picture(ramp, profile=profile), light={"exposure": -2}).pixels[4].astype(int)
    assert np.diff(row, axis=0).min() >= -3 and np.diff(row, axis=0).max() < 16 and distance(row, ramp[4]) > 1000


def test_a_cutout_keeps_its_depth_and_gamut():
    cutout = np.random.default_rng(0).integers(65536, size=(8, 8, 3), dtype=np.uint16)
    cutout[0, 0] = (20000, 50000, 20000)  # Display P3 and Adobe RGB hold it, and sRGB does not
    same, other = (
        harmony.compose(Picture(np.zeros_like(cutout), profile=profile), Picture(cutout, profile=display_p3()))[
            0
        ].pixels
        for profile in (colour.from_code_points(12, 13), ADOBE)
    )
    assert np.array_equal(same, cutout)
    assert distance(colour.transform(other, ADOBE, display_p3())[0, 0], cutout[0, 0]) < 20


@pytest.mark.parametrize(("scale", "rotate"), [(0.7, 33), (1, 90), (2.6, -20)])
def test_tiles_leave_no_seams(image, mask, monkeypatch, scale, rotate):
    arguments = (image, np.dstack([~image, mask // 2 + 100]), None, scale, rotate, True)
    whole = harmony.compose(*arguments)[0]
    monkeypatch.setattr(placing, "_TILE", 17)
    assert cv2.absdiff(harmony.compose(*arguments)[0], whole).max() <= 255 / 32  # OpenCV 4 warps in 32nds


@pytest.mark.parametrize("channels", [(), (1,), (2,)])
@pytest.mark.parametrize("white", [np.uint8(1), np.uint16(257)])
def test_a_grey_array_has_a_preview(model, image, mask, channels, white):
    grey = (image[..., : max(channels, default=1)] * white).reshape(*mask.shape, *channels)
    small = model.analyse(grey, mask).preview(96).render()
    assert (small.shape, small.dtype) == ((64, 96, *channels), np.uint8)


def test_an_analysis_shares_no_memory_with_its_caller(model, image, mask):
    picture = Picture(image, np.full_like(mask, 255))
    analyses = model.analyse(image, mask), model.analyse_light(picture, mask=mask)
    before = [np.array(analysis.render()) for analysis in analyses]
    image[:] = mask[:] = picture.alpha[:] = analyses[1].render().alpha[:] = 0
    assert all(np.array_equal(one.render(), other) for one, other in zip(analyses, before, strict=True))


@pytest.mark.parametrize("call", ["compose", "decompose"])
def test_memory_per_pixel_fits_8_gb_at_the_limit(model, image, mask, call):
    large, region = (cv2.resize(x, (3000, 2000)) for x in (image.astype(np.uint16) * 257, mask))
    tracemalloc.start()
    model.compose(large, large, scale=0.95, rotate=5, cut=False) if call == "compose" else model.decompose(
        large, region
    )
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (peak + large.nbytes) / region.size * 130e6 < 7e9


def test_wide_floats_have_a_lower_limit():
    with pytest.raises(HarmonyError, match="limit of 65 megapixels for 32-bit floats"):
        harmony.read(np.broadcast_to(np.float32(0), (9000, 9000, 3)))


def test_strength_scales_the_change_under_a_soft_mask(model, image, mask):
    analysis = model.analyse(image, cv2.GaussianBlur(mask, (0, 0), 4))
    full, half = (analysis.render(strength, {"exposure": -4}) for strength in (1, 0.5))
    assert np.abs(half - (full / 2 + image / 2)).max() <= 1 < np.abs(full.astype(int) - image).max() / 20


def test_a_half_clear_cutout_on_a_half_clear_background():
    below, above = (np.full((8, 8, 4), colour, np.uint8) for colour in ((0, 0, 240, 128), (240, 0, 0, 128)))
    assert harmony.compose(below, above)[0][4, 4] == pytest.approx((160, 0, 80, 192), abs=1)
