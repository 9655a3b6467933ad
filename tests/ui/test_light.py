"""The light panel, enhancement, the choice of model, and the papers' figures."""

import cv2
import numpy as np
import pytest
from helpers import EXAMPLES, distance, pixels, saved, scene
from playwright.sync_api import expect
from ui.looking import MEADOW, MINE, PORTRAIT, canvas, disagreement, got

import harmony
from harmony.api.analysis import VIEWS
from harmony.api.figures import TITLES, Figures
from harmony.edit.axes import AXES


def test_a_source_is_shown_applies_inside_a_mask_and_can_be_removed(app, model, image, mask):
    source = harmony.read(MEADOW).preview(1024)
    app.open("source", MEADOW)
    expect(app.root.locator(".source")).to_contain_text("meadow.jpg")
    assert app.root.locator(".source canvas").evaluate("c => c.getContext('2d').getImageData(9, 9, 1, 1).data[3]")
    assert np.array_equal(got(app), model.relight(image, source, mask=mask))
    app.press("Remove light source")
    assert np.array_equal(got(app), model.harmonize(image, mask))
    app.press("Delete")
    app.open("source", MEADOW)
    app.set("Warmth", -1)
    assert np.array_equal(got(app), model.relight(image, source, {"warmth": -1}))


@pytest.mark.parametrize("levels", [(0, 25), (225, 255)], ids=["dark", "bright"])
def test_every_slider_has_room_both_ways_and_the_strip_gives_what_it_shows(blank, tmp_path, levels):
    photo = np.interp(scene("portrait"), (0, 255), levels).astype(np.uint8)
    blank.drop(saved(photo, tmp_path / "photo.png"))
    for axis in AXES:
        assert blank.slider(axis).evaluate("s => [s.min, s.value, s.max]") == ["-3", "0", "3"]
    blank.set("Tint", 3)
    for name in ("Blue hour", "Haze"):
        thumbnail = canvas(blank, blank.button(name).locator("canvas"))
        blank.press(name)
        assert disagreement(thumbnail, got(blank)) < 1.5 < distance(got(blank), photo)


def test_enhancing_and_the_luts(app, model, image, mask, tmp_path):
    model.analyse(image, mask).edit().save(tmp_path / "look.cube")
    assert app.download("Colours (LUT)").path().read_bytes() == (tmp_path / "look.cube").read_bytes()
    app.open("picture", dark := EXAMPLES / "dark/cat.jpg")
    app.switch("Enhance")
    app.set("Brighten", 0.8)
    assert np.array_equal(got(app), harmony.enhance(dark, 0.8))
    app.set("Warmth", 3)
    table = np.loadtxt(app.download("Colours (LUT)").path(), skiprows=3)
    side = round(len(table) ** (1 / 3))
    red, green, blue = np.rint(pixels(dark) / 255 * (side - 1)).astype(int).transpose(2, 0, 1)
    mapped = 255 * table.reshape(side, side, side, 3)[blue, green, red]
    assert np.abs(mapped.mean((0, 1)) - got(app).mean((0, 1))).max() < 8


def test_the_views_and_the_line_on_each(app, model, image, mask):
    app.unfold("Models")
    expect(app.root.get_by_text("Light code: exposure")).to_be_visible()
    for view, line in VIEWS.items():
        expect(app.root.get_by_text(line)).to_be_visible()
        app.press(view.capitalize())
        assert np.array_equal(got(app), model.analyse(image, mask).view(view))


def test_another_model_has_its_measured_axes(app, image, mask):
    small = harmony.load("dht-small")
    axes = small.describe_axes()
    app.set("Warmth", 1)
    app.choose_model("dht-small")
    assert app.root.locator(".axes span:visible").all_inner_texts() == [x.label for x in axes if not x.idle]
    assert app.root.locator("details .axes span").all_text_contents() == [x.label for x in axes if x.idle]
    app.set(axes[0].label, 2)
    assert np.array_equal(got(app), small.harmonize(image, mask, light={axes[0].name: 2}))
    app.choose_model("mine.safetensors")
    expect(app.button("Take light from…")).to_be_hidden()
    assert np.array_equal(got(app), harmony.Model(MINE).harmonize(image, mask))


def test_the_figures_are_of_the_visitors_picture(app, model, image, mask, tmp_path):
    def figure():
        with app.page.expect_download() as download:
            app.root.get_by_role("link", name="Save figure").click()
        return pixels(download.value.path())

    app.unfold("Models")
    app.press("The papers' figures")
    assert np.array_equal(figure(), Figures({"default": model}, image, mask).draw("decomposition"))
    for title in TITLES.values():
        app.press(title)
        expect(app.root.get_by_role("img", name=title)).to_be_visible()
    plain = figure()
    app.open("truth", saved(cv2.blur(image, (3, 3)), tmp_path / "real.png"))
    assert figure().shape[1] > plain.shape[1]
    app.open("truth", PORTRAIT)
    expect(app.root.get_by_role("alert")).to_contain_text("The ground truth is 512x512")
