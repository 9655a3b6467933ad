"""Placed cut-outs, their handles and their sun."""

import numpy as np
import pytest
from helpers import distance, pixels, saved
from PIL import Image
from playwright.sync_api import expect
from psd_tools import PSDImage
from ui.looking import CUP, PORTRAIT, ROBOT, box_of, canvas, floor, got, got_mask, names


@pytest.fixture
def placed(blank, tmp_path):
    blank.drop(floor(tmp_path), ROBOT)
    return blank


def middle(app):
    return app.at("handles.box.middle")


def test_dragging_scaling_turning_and_flipping(blank, model):
    blank.drop(PORTRAIT, CUP)
    before = blank.look("workspace.item.placement")
    blank.drag((before["x"], before["y"]), (0.6, 0.5))
    blank.pull("box.corners[2]", -20, -20)
    blank.pull("box.turn", 0, -40)
    blank.press("Flip")
    where = blank.look("workspace.item.placement")
    assert (where["x"], where["y"]) == pytest.approx((0.6, 0.5), abs=0.01)
    assert where["width"] < 0.9 * before["width"] and where["rotate"] > 10
    place = (where["x"] * 512, where["y"] * 512), where["width"] * 512 / Image.open(CUP).width, where["rotate"], True
    assert distance(got(blank), model.compose(PORTRAIT, CUP, *place, anchor="frame", shadow="auto")) < 1
    alone = got(blank, "Object alone")
    assert np.array_equal(alone[alone[..., 3] == 255][:, :3], got(blank)[alone[..., 3] == 255])
    blank.switch("Invert")
    assert distance(got(blank, "Object alone")[..., 3], alone[..., 3]) < 0.5


def test_a_dragged_cutout_follows_the_pointer_without_the_server(placed):
    placed.page.route("**/harmony/preview*", lambda route: None)
    x, y = middle(placed)
    placed.page.mouse.move(x, y)
    placed.page.mouse.down()
    placed.page.mouse.move(x + 200, y - 30, steps=4)
    placed.page.evaluate("new Promise(requestAnimationFrame)")
    across, down = map(int, placed.look("handles.box.middle"))
    seen = canvas(placed).astype(int)
    assert np.abs(seen[down - 40 : down + 40, across - 20 : across + 20] - 190).mean() > 20
    assert np.abs(seen[down - 40 : down + 40, across - 220 : across - 180] - 190).mean() < 3


def test_a_small_cutout_moves_when_it_is_dragged(placed):
    placed.canvas.focus()
    for _ in range(60):
        placed.page.keyboard.press("[")
    placed.settle()
    x, y, width, height = box_of(got_mask(placed))
    across, down = middle(placed)
    placed.trace((across + 4, down + 6), (across + 104, down + 6))
    moved = box_of(got_mask(placed))
    assert height < 16 and moved[1:] == pytest.approx((y, width, height), abs=1) and moved[0] > x + 50


def test_editing_its_edge_leaves_it_in_place(placed):
    before = got_mask(placed)
    x, y, width, height = box_of(before)
    placed.press("Edit cut-out")
    placed.set("Size", 25)
    placed.drag((0, 0.1), (1, 0.1))
    placed.press("Done")
    after = got_mask(placed)
    assert box_of(after)[1] > y + 0.15 * height
    assert distance(after[y + height // 2 :], before[y + height // 2 :]) < 0.5
    placed.press("Eraser")  # in place, on the picture
    placed.set("Size", 6)
    placed.drag((0, (y + 0.6 * height) / 400), (1, (y + 0.6 * height) / 400))
    rows = got_mask(placed)[:, x : x + width].max(1)
    assert rows[y + int(0.6 * height)] == 0 and rows[y + int(0.8 * height)] == 255


def test_feather_goes_by_the_cutouts_own_size(blank, tmp_path):
    square = np.zeros((200, 200, 4), np.uint8)
    square[20:180, 20:180] = np.random.default_rng(0).integers(200, 256, (160, 160, 4)) | (0, 0, 0, 255)
    blank.drop(floor(tmp_path, (1000, 700)), saved(square, tmp_path / "square.png"))
    blank.unfold("Edge")
    shares = []
    for _ in range(2):
        blank.set("Feather", 0)
        x, y, width, height = box_of(got_mask(blank))
        blank.set("Feather", 8)
        row = got_mask(blank)[y + height // 2]
        shares.append(((row > 5) & (row < 250)).sum() / width)
        assert np.average(np.arange(1000), weights=row) == pytest.approx(x + width / 2, abs=1.5)
        blank.pull("box.corners[0]", 70, 70)
    assert width < 250 and shares[0] == pytest.approx(shares[1], rel=0.15) and 0.15 < shares[0] < 0.35


def test_the_sun_is_a_handle_and_the_layers_stay_apart(placed):
    outside = got_mask(placed) == 0
    assert got(placed)[outside].min() < 150

    def leftwards():
        loss = (190 - got(placed).mean(2)) * outside
        return loss[:, :300].sum() / loss.sum()

    placed.pull("sun.at", 120, 0)
    assert leftwards() > 0.6
    placed.unfold("Sun")
    placed.set("Direction", 0)
    assert leftwards() < 0.4
    placed.press("Whole picture")
    placed.set("Warmth", 2)
    document, result = PSDImage.open(placed.download("Layers (PSD)").path()), got(placed)
    assert [layer.name for layer in document] == ["Background", "Shadow 1", "Object 1"]
    assert distance(document.topil(), result) < 0.5
    placed.press("Reset light", "robot")
    placed.set("Shadow", 0)
    assert (got(placed)[outside] == 190).all()
    placed.unfold("Effects")
    lit = got(placed)
    placed.set("Side light", 0)
    assert distance(got(placed)[~outside], lit[~outside]) > 1


def test_a_second_cutout_is_a_new_object(placed):
    robot = got(placed, "Object alone")
    placed.drop(CUP)
    assert names(placed) == ["cup", "robot", "Whole picture"]
    placed.trace(middle(placed), placed.point(0.5, 0.6))
    solid = (robot[..., 3] == 255) & (got_mask(placed) == 255)
    assert solid.any() and distance(got(placed)[solid], robot[solid][:, :3]) > 10
    placed.press("Send backward")
    assert np.array_equal(got(placed)[solid], robot[solid][:, :3])
    placed.press("Duplicate")
    assert names(placed) == ["cup", "robot", "cup", "Whole picture"]


def test_offline_a_photo_is_cut_out_with_the_brush_or_opened_instead(placed, tmp_path):
    photo = saved(pixels(PORTRAIT)[:200, :300], tmp_path / "photo.png")
    placed.drop(photo)
    expect(placed.message).to_contain_text("must download its model")
    placed.press("Open it instead")
    assert np.array_equal(got(placed), pixels(photo))
    placed.press("Undo")
    placed.drop(photo)
    placed.drag((0.3, 0.5))
    placed.press("Done")
    assert names(placed) == ["photo", "robot", "Whole picture"]
    assert box_of(got_mask(placed))[3] == pytest.approx(0.58 * 400, abs=20)
