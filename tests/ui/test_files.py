"""Opening files, and the errors that they can give."""

import cv2
import numpy as np
import pytest
from helpers import AWKWARD, EXAMPLES, display_p3, pixels, saved
from PIL import Image
from playwright.sync_api import expect
from ui.looking import MEADOW, PORTRAIT, got, got_mask, names

import harmony
from harmony.ui import intake
from harmony.ui.examples import EXAMPLES as GROUPS
from harmony.ui.store import Store


@pytest.mark.parametrize("event", ["drop", "paste"])
def test_a_mask_that_lands_on_a_picture_becomes_its_mask(blank, pair, mask, event):
    for path in pair:
        blank.drop(path, event=event)
    assert np.array_equal(got_mask(blank), mask)


def test_a_mask_replaces_the_region_that_it_covers_and_no_other(blank, pair, model, image, mask, tmp_path):
    blank.drop(pair[0], saved(cv2.dilate(mask, np.ones((9, 9))), tmp_path / "rough.png"))
    blank.open("mask", pair[1])
    assert np.array_equal(got(blank), model.harmonize(image, mask))
    blank.open("mask", saved(cv2.circle(np.zeros_like(mask), (160, 30), 15, 255, -1), tmp_path / "other.png"))
    assert names(blank) == ["other", "rough", "Whole picture"]


def test_masks_are_told_from_photographs(tmp_path):
    def is_mask(source):
        (path := tmp_path / "copy").write_bytes(source.read_bytes())
        return intake.take(store, path, "", as_mask=False)["masklike"]

    store, grey = Store(tmp_path), Image.open(PORTRAIT).convert("L")
    jpeg = saved(pixels(EXAMPLES / "masks/meadow.png"), tmp_path / "mask.jpg", quality=60)
    product = harmony.compose(np.full((900, 900, 3), 255, np.uint8), np.array(grey), fit=0.4)[0]
    photos = [saved(np.array(grey), tmp_path / "grey.png"), saved(product, tmp_path / "product.png")]
    photos += [path for folder in ("scenes", "dark", "cutouts") for path in (EXAMPLES / folder).iterdir()]
    assert [x.name for x in [jpeg, *(EXAMPLES / "masks").iterdir(), *AWKWARD.glob("*mask*")] if not is_mask(x)] == []
    assert [x.name for x in photos if is_mask(x)] == []


def test_an_error_is_shown_beside_a_good_file_and_clears_with_the_next(blank, pair, image, mask, tmp_path):
    (bad := tmp_path / "<b>bad.png").write_bytes(b"no")
    blank.drop(bad, pair[0])
    expect(blank.message).to_contain_text("<b>bad.png is damaged")
    blank.open("mask", saved(mask[:50, :50], tmp_path / "square.png"))
    expect(blank.message).to_contain_text("square.png: The mask is 50x50 but the picture is 192x128")
    blank.press("Select")
    blank.drag((0.2, 0.7))
    expect(blank.message).to_contain_text("must download its model")
    assert np.array_equal(got(blank), image)
    blank.open("picture", bad)
    blank.open("mask", pair[1])
    expect(blank.message).to_be_hidden()


def test_another_picture_starts_afresh(app):
    app.set("Strength", 0.3)
    app.press("Whole picture")
    app.open("source", MEADOW)
    app.set("Exposure", 2)
    app.switch("Enhance")
    app.open("picture", PORTRAIT)
    assert np.array_equal(got(app), pixels(PORTRAIT)) and names(app) == ["Whole picture"]
    expect(app.slider("Exposure")).to_have_value("0")
    expect(app.slider("Strength")).to_have_value("1")
    expect(app.root.locator(".source")).to_be_hidden()


def test_a_large_turned_wide_gamut_photo_comes_back_whole(blank, image, mask, tmp_path):
    exif, region = Image.Exif(), mask.repeat(10, 0).repeat(10, 1)
    exif[0x0112] = 6
    photo = saved(np.rot90(image.repeat(10, 0).repeat(10, 1)), tmp_path / "a.jpg", exif=exif, icc_profile=display_p3())
    blank.drop(saved(region, tmp_path / "mask.png"), photo)
    blank.set("Exposure", 2)
    result, original = Image.open(blank.download().path()), harmony.read(photo).pixels
    changed = (np.array(result) != original).any(2)
    assert result.info["icc_profile"] == display_p3()
    assert not changed[region == 0].any() and changed[region > 0].mean() > 0.9


def test_every_example_gives_a_result(blank):
    for example in (example for group in GROUPS.values() for example in group):
        blank.press(example.name)
        expect(blank.message).to_be_hidden()
        changed = not np.array_equal(got(blank), pixels(EXAMPLES / example.document["picture"]))
        assert changed == (example.name != "Portrait")
        blank.button("New").click()
