"""The download is the preview."""

import cv2
import numpy as np
from helpers import EXAMPLES, distance, pixels, saved
from playwright.sync_api import expect
from ui.looking import CUP, MEADOW, ROBOT, canvas, decoded, disagreement, got, screen

from benchmarks.common import SIZES, ellipse, photo


def test_at_12_mp_the_screen_is_the_download_and_zoom_shows_its_pixels(blank, tmp_path):
    picture, mask = photo(SIZES["12 MP"]), ellipse(SIZES["12 MP"], 0.1)
    picture[mask > 0] = picture[mask > 0] * (0.6, 0.8, 1)
    blank.open("picture", saved(picture, tmp_path / "a.jpg"), saved(mask, tmp_path / "mask.png"), CUP, ROBOT)
    blank.press("Remove")
    blank.set("Size", 2)
    blank.drag((0.1, 0.1), (0.12, 0.1))
    blank.press("Whole picture")
    blank.set("Across", 1)
    blank.press("More downloads", "TIFF")
    result = got(blank)
    assert disagreement(screen(blank), result) < 0.5 < distance(result, picture)
    quick = decoded(blank.look("previews.result.small.canvas.toDataURL()"))  # what follows a slider, as a JPEG
    assert disagreement(cv2.resize(quick, (256, 192), interpolation=cv2.INTER_AREA), result) < 1
    blank.press("Real pixels")
    left, top, *size = blank.look("viewport.frame")
    seen = canvas(blank)
    assert size == [4000, 3000] and np.array_equal(seen, result[-top:, -left:][: len(seen), : seen.shape[1]])


def test_a_slider_ends_on_its_last_value_and_the_divider_compares(blank, model):
    blank.drop(MEADOW)
    box = blank.slider("Exposure").bounding_box()
    blank.trace(*((box["x"] + box["width"] * share, box["y"] + 12) for share in (0.9, 0.7, 0.5, 0.3, -0.2)))
    dark = np.array(model.relight(MEADOW, light={"exposure": -3}))
    assert disagreement(screen(blank), dark) < 1
    blank.press("Compare")
    blank.drag((0.5, 0.5), (0.3, 0.5))
    seen = screen(blank)
    before, after = (cv2.resize(x, seen.shape[1::-1], interpolation=cv2.INTER_AREA) for x in (pixels(MEADOW), dark))
    x = int(0.3 * seen.shape[1])
    assert distance(seen[50:, : x - 20], before[50:, : x - 20]) < 1
    assert distance(seen[50:, x + 20 :], after[50:, x + 20 :]) < 1


def test_a_download_waits_for_what_is_pending(blank, model, pair, image, mask):
    blank.drop(pair[0])
    held = []
    blank.page.route("**/harmony/open*", lambda route: held.append(route), times=1)
    with blank.page.expect_request("**/harmony/open*"):
        blank.root.locator("input[name=mask]").set_input_files(pair[1])
    with blank.page.expect_download() as download:
        blank.button("Download").click()
        blank.page.wait_for_timeout(300)
        held[0].continue_()
    assert np.array_equal(pixels(download.value.path()), model.harmonize(image, mask))


def test_after_a_failed_request_the_screen_and_the_download_agree(blank):
    blank.drop(MEADOW)
    blank.set("Exposure", -1)
    blank.page.route("**/harmony/preview*", lambda route: route.fulfill(status=500))
    blank.set("Exposure", 3)
    expect(blank.message).to_contain_text("The server failed")
    first = got(blank)
    assert disagreement(screen(blank), first) < 1
    blank.page.unroute("**/harmony/preview*")
    second = got(blank)
    assert disagreement(screen(blank), second) < 1 and second.mean() > first.mean() + 20
    expect(blank.message).to_be_hidden()


def test_objects_follow_an_enhanced_scene_on_the_screen_too(blank):
    dark = EXAMPLES / "dark/coffee.jpg"
    blank.drop(dark, ROBOT)
    dim = got(blank, "Object alone")
    blank.press("Whole picture")
    blank.switch("Enhance")
    blank.press("Real pixels")
    assert disagreement(screen(blank), got(blank)) < 1
    blank.press("robot")
    assert got(blank, "Object alone")[dim[..., 3] == 255].mean() > dim[dim[..., 3] == 255].mean() + 2


def test_transparency_shows_as_squares_and_stays(blank):
    blank.drop(CUP)
    blank.set("Exposure", -2)
    assert np.array_equal(got(blank)[..., 3], pixels(CUP)[..., 3])
    assert set(screen(blank)[:20, :20].ravel()) == {0x3A, 0x4A}
