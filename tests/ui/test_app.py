"""Each flow in real Chromium, judged by the pixels that are downloaded."""

import io

import cv2
import numpy as np
import pytest
from helpers import EXAMPLES, display_p3, distance, pixels, saved, scene
from PIL import Image
from playwright.sync_api import expect
from psd_tools import PSDImage

import harmony
from benchmarks.browser import Tab, chromium, serve
from harmony.imaging.masks import Exact
from harmony.networks import HTConfig, build
from harmony.weights import checkpoints

expect.set_options(timeout=20_000)
PORTRAIT, CUP = EXAMPLES / "scenes/portrait.jpg", EXAMPLES / "cutouts/cup.png"

MINE = build(HTConfig(size=32, width=16, layers=1)).eval()


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    """An offline app, with a user's model that has no light code."""
    folder = tmp_path_factory.mktemp("app")
    checkpoints.save(MINE, folder / "mine.safetensors")
    with serve(
        "-m", "harmony", "app", "--model", folder / "mine.safetensors", HF_HUB_OFFLINE="1", HF_HOME=str(folder)
    ) as (url, _):
        yield url


@pytest.fixture
def page(browser, address):
    context = browser.new_context(viewport={"width": 1400, "height": 900}, has_touch=True)
    page, faults = context.new_page(), []
    page.on("pageerror", faults.append)
    page.on(
        "request", lambda request: request.url.startswith((address, "blob:", "data:")) or faults.append(request.url)
    )
    page.goto(address)
    yield page
    context.close()
    assert not faults


@pytest.fixture
def tab(page, pair):
    """The first tab, with a picture and its mask open."""
    tab = Tab(page, "harmonize")
    tab.open("picture", pair[0])
    tab.open("mask", pair[1])
    return tab


def got(tab, what="result"):
    return pixels(tab.download(what).path())


def shown(tab, x, y):
    """The colour on the screen at a point of the picture."""
    across, down = tab.point(x, y)
    return pixels(io.BytesIO(tab.page.screenshot(clip={"x": across, "y": down, "width": 1, "height": 1})))[0, 0, :3]


def test_the_download_is_the_apis_result(tab, model, image, mask):
    assert tab.download().suggested_filename == "in-result.png"
    assert np.array_equal(got(tab), model.harmonize(image, mask))
    assert np.array_equal(got(tab, "mask")[..., 0], mask)
    assert np.array_equal(got(tab, "object"), np.dstack([model.harmonize(image, mask), mask]) * (mask > 0)[..., None])
    tab.set("Strength", 0.5)
    tab.set("Warmth", 1.5)
    tab.panel.get_by_label("Invert").check()
    tab.settle()
    assert np.array_equal(got(tab), model.harmonize(image, mask, 0.5, True, {"warmth": 1.5}))
    tab.press("Reset light")
    expect(tab.number("Warmth")).to_have_value("0")
    tab.panel.get_by_label("JPEG").check()
    jpeg = Image.open(tab.download().path())
    assert jpeg.format == "JPEG" and distance(jpeg, model.harmonize(image, mask, 0.5, True)) < 2


def test_a_large_turned_wide_gamut_photo_comes_back_whole(page, model, image, mask, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    photo = saved(np.rot90(image.repeat(10, 0).repeat(10, 1)), tmp_path / "a.jpg", exif=exif, icc_profile=display_p3())
    region = saved(mask.repeat(10, 0).repeat(10, 1), tmp_path / "mask.png")
    tab = Tab(page, "harmonize")
    tab.open("picture", photo)
    tab.open("mask", region)
    result = Image.open(tab.download().path())
    assert result.info["icc_profile"] == display_p3() and np.array_equal(result, model.harmonize(photo, region))


def test_the_preview_ends_on_the_sliders_last_value_and_the_divider_compares(tab, model, image, mask):
    box = tab.panel.get_by_label("range slider for Exposure").bounding_box()
    tab.page.mouse.move(box["x"] + box["width"] - 2, box["y"] + box["height"] / 2)
    tab.page.mouse.down()
    tab.page.mouse.move(box["x"] - 20, box["y"] + box["height"] / 2, steps=30)
    tab.page.mouse.up()
    tab.press("Compare")
    roughness = cv2.morphologyEx(image, cv2.MORPH_GRADIENT, np.ones((3, 3))).sum(2) + 999 * (image[..., 0] < 180)
    y, x = np.unravel_index(np.where(mask, roughness, 9999)[:, 10:].argmin(), (128, 182)) + np.array([0, 10])
    at = ((x + 0.5) / 192, (y + 0.5) / 128)
    tab.drag((0.5, 0.5), (0.02, 0.5))
    assert distance(shown(tab, *at), model.harmonize(image, mask, light={"exposure": -3})[y, x]) < 6
    tab.drag((0.02, 0.5), (0.9, 0.5))
    assert distance(shown(tab, *at), image[y, x]) < 6


def test_painting_erasing_undo_and_clear(tab, model, image, mask):
    tab.drag((0.7, 0.3), (0.9, 0.3))
    painted = got(tab, "mask")[..., 0]
    assert (painted[35:42, 135:172] == 255).all() and np.array_equal(painted[:, :120], mask[:, :120])
    assert np.array_equal(got(tab), model.harmonize(image, Exact(painted)))
    tab.press("Eraser")
    tab.drag((0.8, 0.2), (0.8, 0.4))
    assert got(tab, "mask")[38, 153, 0] == 0
    tab.page.keyboard.press("Tab")
    for button, expected in (("Undo", painted), ("Undo", mask), ("Redo", painted)):
        tab.press(button)
        assert np.array_equal(got(tab, "mask")[..., 0], expected)
    tab.press("Clear")
    expect(tab.message).to_contain_text("Paint over the pasted object")
    tab.page.keyboard.press("b")
    tab.canvas.press("Control+z")
    assert np.array_equal(got(tab, "mask")[..., 0], painted)


def test_zoom_softness_touch_and_keyboard(page, pair):
    tab = Tab(page, "harmonize")
    tab.open("picture", pair[0])
    page.touchscreen.tap(*tab.point(0.1, 0.2))
    tab.canvas.focus()
    for key in ("Enter", *["ArrowLeft"] * 6, "Enter"):
        page.keyboard.press(key)
    page.mouse.move(*tab.point(0.8, 0.8))
    before = tab.point(0.9, 0.8)[0] - tab.point(0.8, 0.8)[0]
    tab.press("Zoom in (+)")
    tab.press("Pan")
    tab.drag((0.7, 0.7), (0.5, 0.5))
    assert tab.point(0.9, 0.8)[0] - tab.point(0.8, 0.8)[0] == pytest.approx(1.4 * before)
    tab.press("Brush")
    tab.root.get_by_label("Size").fill("0.2")
    tab.root.get_by_label("Softness").fill("1")
    tab.drag((0.8, 0.8))
    painted = got(tab, "mask")[..., 0]
    assert painted[25, 19] == painted[64, 96] == painted[64, 84] == 255 and painted[102, 153] > 240
    assert 40 < painted[102, 163] < 220 and painted[20, 150] == 0


def test_feather_shrink_and_the_layers(tab, model, image, mask):
    tab.panel.get_by_label("Reflectance").check()
    tab.settle()
    assert distance(got(tab), model.decompose(image, mask).reflectance * 255) < 0.5
    tab.panel.get_by_label("Illumination").check()
    tab.settle()
    assert got(tab)[mask == 0].std(0).max() < 30
    tab.panel.get_by_role("button", name="Edge").click()
    tab.set("Shrink", 2)
    assert 0.5 < got(tab, "mask").mean() / mask.mean() < 0.9
    tab.set("Feather", 3)
    assert len(np.unique(got(tab, "mask"))) > 50


def test_the_choice_of_model(tab, image, mask):
    tab.choose_model("dht-small")
    tab.set("z1", 2)
    assert np.array_equal(got(tab), harmony.load("dht-small").harmonize(image, mask, light={"z1": 2}))
    tab.choose_model("mine.safetensors")
    expect(tab.number("Exposure")).to_be_hidden()
    assert np.array_equal(got(tab), harmony.Model(MINE).harmonize(image, mask))


def test_keep_colour_and_the_word_that_nothing_needs_changing(tab, model, image, mask, tmp_path):
    tab.set("Keep colour", 1)
    assert np.array_equal(got(tab), model.harmonize(image, mask, keep_colour=1))
    expect(tab.message).to_be_empty()
    real = scene("tulips")
    tab.open("picture", saved(real, tmp_path / "real.png"))
    tab.open("mask", saved(cv2.circle(np.zeros(real.shape[:2], np.uint8), (120, 100), 50, 255, -1), tmp_path / "m.png"))
    expect(tab.message).to_contain_text("already matches")
    tab.set("Warmth", 1)
    expect(tab.message).to_be_empty()


def test_errors_are_sentences_and_the_work_survives(tab, model, image, mask, tmp_path):
    tab.open("picture", {"name": "<b>bad.png", "mimeType": "image/png", "buffer": b"no"})
    expect(tab.message).to_contain_text("<b>bad.png is damaged")
    tab.open("mask", saved(mask[:50, :50], tmp_path / "square.png"))
    expect(tab.message).to_contain_text("50x50 but the picture is 192x128")
    tab.press("Click object")
    tab.drag((0.2, 0.7))
    expect(tab.message).to_contain_text("must download its model")
    assert np.array_equal(got(tab), model.harmonize(image, mask))
    tab.page.evaluate("harmonyEditors.harmonize.picture.id = 'gone'")
    tab.set("Strength", 0.5)
    expect(tab.message).to_contain_text("has expired")


@pytest.mark.parametrize("event", ["drop", "paste"])
def test_dropping_and_pasting(page, pair, event):
    tab = Tab(page, "enhance")
    script = """(node, [bytes, type]) => {
        const data = new DataTransfer();
        data.items.add(new File([new Uint8Array(bytes)], "a.png"));
        const options = { bubbles: true, dataTransfer: data, clipboardData: data };
        node.dispatchEvent(type === "drop" ? new DragEvent(type, options) : new ClipboardEvent(type, options));
    }"""
    tab.canvas.evaluate(script, [list(pair[0].read_bytes()), event])
    tab.set("Strength", 0.8)
    assert np.array_equal(got(tab), harmony.enhance(pair[0], 0.8))


def test_placing_a_cutout(page, model):
    tab = Tab(page, "place")
    tab.open("picture", PORTRAIT)
    tab.open("second", CUP)
    tab.drag((0.5, 0.5), (0.6, 0.7))
    for handle, by in ((2, (-30, -30)), (4, (-60, 0))):
        box = tab.canvas.bounding_box()
        x, y = page.evaluate(f"harmonyEditors.place.stage.handles()[{handle}]")
        page.mouse.move(box["x"] + x, box["y"] + y)
        page.mouse.down()
        page.mouse.move(box["x"] + x + by[0], box["y"] + y + by[1], steps=3)
        page.mouse.up()
    tab.press("Flip")
    where = page.evaluate("harmonyEditors.place.placement")
    assert (
        (where["x"], where["y"]) == pytest.approx((0.6, 0.7), abs=0.01)
        and where["width"] < 0.45
        and where["rotate"] > 10
    )
    placed = (where["x"] * 512, where["y"] * 512), where["width"] * 512 / Image.open(CUP).width, where["rotate"], True
    assert np.array_equal(got(tab), model.compose(PORTRAIT, CUP, *placed, shadow="auto"))
    assert np.array_equal(got(tab, "object")[..., 3], harmony.compose(PORTRAIT, CUP, *placed)[1])


def test_the_sun_by_hand_and_the_layers(page, tmp_path):
    tab, floor = Tab(page, "place"), saved(np.full((400, 600, 3), 190, np.uint8), tmp_path / "floor.png")
    tab.open("picture", floor)
    tab.open("second", CUP)
    automatic, outside = got(tab), got(tab, "mask")[..., 0] == 0
    assert automatic[outside].min() < 150
    tab.panel.get_by_label("By hand").check()
    tab.set("Direction", 180)
    result = got(tab)
    assert result[:, :300][outside[:, :300]].mean() < result[:, 300:][outside[:, 300:]].mean() - 1
    document = PSDImage.open(tab.download("layers").path())
    assert [layer.name for layer in document] == ["Background", "Shadow 1", "Object 1"]
    assert np.array_equal(document.topil(), result)
    tab.number("Shadow").first.fill("0")
    tab.settle()
    assert (got(tab)[outside] == 190).all()


def test_cutting_out_of_a_plain_photo(page, tmp_path):
    tab = Tab(page, "place")
    tab.open("picture", PORTRAIT)
    tab.open("second", saved(np.full((100, 200, 3), (20, 60, 220), np.uint8), tmp_path / "blue.png"))
    tab.drag((0.3, 0.5))
    tab.press("Place it")
    red, _, blue, alpha = got(tab, "object").transpose(2, 0, 1)
    assert alpha[256, 256] == 255 and alpha[140, 140] == 0 and blue[256, 256] > red[256, 256]


def test_light_sliders_transfer_and_strip(page, model):
    tab, source = Tab(page, "light"), EXAMPLES / "scenes/meadow.jpg"
    tab.open("picture", PORTRAIT)
    assert np.array_equal(got(tab), pixels(PORTRAIT))
    tab.open("second", source)
    code = float(tab.number("Warmth").input_value())
    assert code == pytest.approx(min(3, model.light(source)["warmth"]), abs=0.06)
    assert np.array_equal(got(tab), model.relight(PORTRAIT, like=source))
    tab.set("Warmth", round(code - 1, 2))
    assert np.array_equal(got(tab), model.relight(PORTRAIT, like=source, light={"warmth": -1}))
    tab.press("Own light")
    tab.press("Blue hour")
    assert got(tab)[..., 0].mean() < 0.8 * scene("portrait")[..., 0].mean()


def test_inpainting(page, pair, image):
    tab = Tab(page, "inpaint")
    tab.open("picture", pair[0])
    tab.drag((0.5, 0.3), (0.5, 0.6))
    hole = got(tab, "mask")[..., 0]
    assert np.array_equal(got(tab), harmony.inpaint(image, Exact(hole))) and distance(got(tab), image) > 0


@pytest.mark.parametrize("name", ["harmonize", "place", "light", "inpaint", "enhance"])
def test_every_example_gives_a_result(page, name):
    tab = Tab(page, name)
    for example in tab.root.locator(".harmony-examples button").all():
        example.click()
        tab.settle()
        assert got(tab).std() > 10
        expect(tab.message).to_be_empty()


def test_clicking_an_object_selects_it(browser, hub):
    with serve() as (url, _), browser.new_context() as context:
        page = context.new_page()
        page.set_default_timeout(600_000)
        page.goto(url)
        tab = Tab(page, "harmonize")
        tab.open("picture", EXAMPLES / "composites/launch-pad.jpg")
        tab.press("Click object")
        tab.drag((0.15, 0.75))
        found, truth = got(tab, "mask")[..., 0] > 127, pixels(EXAMPLES / "masks/launch-pad.png") > 127
    assert (found & truth).sum() > 0.5 * (found | truth).sum()
