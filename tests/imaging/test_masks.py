"""Every way of saving a mask selects the same region."""

import cv2
import numpy as np
import pytest
import tifffile
from helpers import AWKWARD, pixels, saved, seeded
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import harmony
from harmony import HarmonyError
from harmony.imaging import masks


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


@pytest.mark.parametrize("path", sorted(AWKWARD.glob("mask-*")), ids=lambda path: path.name)
def test_samples(path):
    picture = harmony.read(AWKWARD / "right-picture.png")
    assert np.array_equal(masks.read(path, picture), pixels(AWKWARD / "right-mask.png"))


def segmentation(count, seed=0):
    """Objects numbered from 1 to at most `count`, in blocks of 8 pixels, with a margin of background."""
    blocks = np.random.default_rng(seed).permutation(np.arange(400) % (count + 1)).reshape(20, 20)
    return np.pad(blocks, 3).repeat(8, 0).repeat(8, 1)


COLOURS = np.array(
    [(0, 0, 0), (128, 0, 0), (0, 255, 0), (0, 0, 128), (255, 255, 255), (64, 0, 0), (128,) * 3], np.uint8
)
LABELS = {
    "bytes": lambda x: x.astype(np.uint8),
    "class ids": lambda x: (x * 15).astype(np.uint8),
    "16-bit": lambda x: (x * 1000).astype(np.uint16),
    "32-bit": lambda x: (x * 26001).astype(np.int32) * 3,
    "floats": lambda x: x.astype(np.float32),
    "floats over 255": lambda x: (x / 255).astype(np.float32),
    "red channel": lambda x: np.dstack([x, 0 * x, 0 * x]).astype(np.uint8),
    "colours": lambda x: COLOURS[x],
    "colours on white": lambda x: ~COLOURS[np.where(x == 4, 1, x)],
    "colours on transparency": lambda x: np.dstack([COLOURS[x], (x > 0) * np.uint8(255)]),
}


@pytest.mark.parametrize("form", LABELS)
@seeded
@given(count=st.integers(2, 6), seed=st.integers(0, 99))
def test_every_label_is_selected_however_it_is_stored(tmp_path_factory, form, count, seed):
    numbers, path = segmentation(count, seed), tmp_path_factory.getbasetemp() / "labels.tif"
    tifffile.imwrite(path, array := LABELS[form](numbers))
    assert all(np.array_equal(masks.interpret(source), (numbers > 0) * 255) for source in (array, path))


def test_many_labels_and_outlined_ones():
    many, outlined = segmentation(200).astype(np.uint8), (segmentation(1) * 15).astype(np.uint8)
    outlined[cv2.dilate(outlined, np.ones((3, 3))) > outlined] = 255
    assert all(np.array_equal(masks.interpret(x), (x > 0) * 255) for x in (many, outlined))


def test_a_red_mask_in_a_jpeg_has_no_ringing(mask, tmp_path):
    assert np.array_equal(masks.interpret(saved(FORMS["red"](mask), tmp_path / "a.jpg", quality=95)) > 127, mask > 0)


def test_coloured_labels_with_soft_edges_or_jpeg(tmp_path):
    drawn = np.zeros((128, 192, 3), np.uint8)
    drawn[20:100, 20:90], drawn[20:100, 110:170] = (128, 0, 0), (0, 255, 0)
    for source in (cv2.GaussianBlur(drawn, (0, 0), 1.5), saved(drawn, tmp_path / "a.jpg", quality=90)):
        read = masks.interpret(source)
        assert read[28:92, 28:82].min() == read[28:92, 118:162].min() == 255 and not read[:12].any()
        assert ((read > 127) == drawn.any(2)).mean() > 0.96


@pytest.mark.parametrize("grey", [40, 64, 127, 128, 200])
def test_a_painted_grey_blends_however_it_is_stored(grey):
    painted = np.array([0, grey, 255], np.uint8)[segmentation(2)]
    for form in ("float", "float to 255", "16-bit", "rgb", "opaque rgba", "alpha"):
        assert np.array_equal(masks.interpret(FORMS[form](painted)), painted), form


def test_a_faint_soft_mask_is_no_segmentation(mask):
    soft = cv2.GaussianBlur(mask, (0, 0), 3)
    for faint in ((soft * 0.4).round().astype(np.uint8), np.dstack([soft, 0 * soft, 0 * soft])):
        assert np.abs(masks.interpret(faint).astype(int) - soft).max() <= 3


@pytest.mark.parametrize("clear", [np.s_[0, 0], np.s_[:2], np.s_[:, -40:]])
@pytest.mark.parametrize("hidden", [0, 255])
def test_transparency_does_not_hide_a_drawn_mask(mask, clear, hidden):
    for drawn in (mask, cv2.GaussianBlur(mask, (0, 0), 2)):
        rgba = FORMS["opaque rgba"](drawn)
        rgba[clear] = (hidden, hidden, hidden, 0)
        assert np.array_equal(masks.interpret(rgba), drawn * (rgba[..., 3] > 0))


def test_a_cutout_selects_its_outline(image, mask):
    stripes = np.indices(mask.shape)[1] // 8 % 2 * 255
    box = np.pad(np.full((60, 100), 255, np.uint8), ((34, 34), (46, 46)))
    for colours, alpha in ((image, mask), (stripes.astype(np.uint8), mask), (image, box), (image, ~box)):
        assert np.array_equal(masks.interpret(np.dstack([colours, alpha])), alpha)


@pytest.mark.parametrize("size", [(190, 130), (194, 126), (192, 127)])
def test_a_mask_that_is_two_pixels_off_keeps_its_edge(image, mask, size):
    read = masks.read(np.pad(mask, (0, 2), "edge")[: size[1], : size[0]], harmony.read(image))
    assert read.shape == mask.shape and np.array_equal(read[:126, :190], mask[:126, :190])
