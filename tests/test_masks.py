"""Every way of saving a mask selects the same region."""

import cv2
import numpy as np
import pytest
from helpers import saved
from PIL import Image

import harmony
from harmony import HarmonyError, masks


def levels(mask, low, high, dtype=np.uint8):
    return np.where(mask > 0, high, low).astype(dtype)


FORMS = {
    "0/1": lambda m: m // 255,
    "boolean": lambda m: m > 0,
    "float": lambda m: m / 255,
    "float to 255": lambda m: m.astype(np.float32),
    "int64": lambda m: m.astype(int) // 255,
    "16-bit": lambda m: m.astype(np.uint16) * 257,
    "16-bit 0/1": lambda m: m.astype(np.uint16) // 255,
    "rgb": lambda m: np.dstack([m] * 3),
    "red": lambda m: np.dstack([m, 0 * m, 0 * m]),
    "opaque rgba": lambda m: np.dstack([m, m, m, 0 * m + 255]),
    "alpha": lambda m: np.dstack([~m, ~m, ~m, m]),
    "grey and alpha": lambda m: np.dstack([0 * m, m]),
    "raised floor": lambda m: levels(m, 22, 255),
    "low peak": lambda m: levels(m, 0, 128),
}


@pytest.mark.parametrize("form", FORMS)
def test_forms(mask, tmp_path, form):
    array = FORMS[form](mask)
    assert np.array_equal(masks.interpret(array), mask)
    if array.dtype in (np.uint8, np.uint16, bool):
        assert np.array_equal(masks.interpret(saved(array, tmp_path / "mask.png")), mask)


def test_a_palette_is_read_by_its_colours(mask, tmp_path):
    image = Image.fromarray(1 - mask // 255)
    image.putpalette([255, 255, 255, 0, 0, 0])
    image.save(tmp_path / "mask.png")
    assert np.array_equal(masks.interpret(tmp_path / "mask.png"), mask)


@pytest.mark.parametrize("quality", [50, 75, 95])
@pytest.mark.parametrize(("low", "high"), [(0, 255), (22, 255), (16, 235)])
def test_jpeg_ringing_selects_nothing(mask, tmp_path, quality, low, high):
    assert np.array_equal(masks.interpret(saved(levels(mask, low, high), tmp_path / "mask.jpg", quality=quality)), mask)


def test_a_noisy_black_selects_nothing(mask):
    noise = np.random.default_rng(0).integers(7, size=mask.shape, dtype=np.uint8)
    assert np.array_equal(masks.interpret(np.maximum(mask, noise)), mask)


@pytest.mark.parametrize("spread", [0.5, 1, 3, 8])
def test_a_soft_edge_is_kept(mask, spread):
    soft = cv2.GaussianBlur(mask, (0, 0), spread)
    assert np.array_equal(masks.interpret(soft), soft)
    assert np.abs(masks.interpret((soft * 0.8 + 22).round().astype(np.uint8)).astype(int) - soft).max() <= 2


def test_gradients_and_flat_greys_between_blend():
    ramp = np.tile(np.arange(256, dtype=np.uint8), (8, 1))
    steps = np.repeat(np.array([[0, 0, 40, 128, 255]], np.uint8), 30, 1)
    assert all(np.array_equal(masks.interpret(x), x) for x in (ramp, steps))


@pytest.mark.parametrize("size", [(96, 64), (100, 67), (768, 512)])
def test_another_size_is_scaled(image, mask, size):
    read = masks.read(cv2.resize(mask, size, interpolation=cv2.INTER_AREA), harmony.read(image))
    assert ((read > 127) == (mask > 0)).mean() > 0.99


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.eye(128), "mask is 128x128 but the picture is 192x128"),
        (np.zeros((128, 192)), "empty"),
        (np.full((128, 192), 22, np.uint8), "empty"),
        (np.ones((128, 192), bool), "no background"),
        (np.ones((128, 192), np.uint8), "no background"),
        (np.full((128, 192), np.nan), "not finite"),
    ],
)
def test_refusals(model, image, array, message):
    with pytest.raises(HarmonyError, match=message):
        model.harmonize(image, array)


def test_shrink_and_feather():
    square = np.pad(np.full((40, 40), 255, np.uint8), 20)
    assert (masks.refine(square, shrink=5) > 0).sum() == 30 * 30
    assert (masks.refine(square, shrink=-5)[40] > 0).sum() == 50
    assert 6 <= ((masks.refine(square, feather=8)[40, :40] % 255) > 0).sum() <= 18


def test_a_faint_part_beside_a_white_one_blends(mask):
    faint = (cv2.GaussianBlur(mask, (0, 0), 1) * 0.3).astype(np.uint8)
    faint[:2, :2] = 255
    assert np.array_equal(masks.interpret(faint), faint)
