"""Layout, contrast, the keyboard and fingers."""

import numpy as np
import pytest
from playwright.sync_api import expect
from ui.looking import CUP, MEADOW, box_of, got, got_mask, visiting

from harmony.edit.axes import AXES

_CONTRASTS = """root => {
  const numbers = (colour) => colour.match(/[\\d.]+/g).map(Number);
  const linear = (level) => (level <= 10 ? level / 3294 : ((level / 255 + 0.055) / 1.055) ** 2.4);
  const light = ([r, g, b]) => 0.2126 * linear(r) + 0.7152 * linear(g) + 0.0722 * linear(b) + 0.05;
  const behind = (node) => {
    const colour = numbers(getComputedStyle(node).backgroundColor);
    return colour[3] === 0 ? behind(node.parentElement) : colour;
  };
  const written = (node) => node.type === "number" || [...node.childNodes].some((x) => x.data?.trim());
  return [...root.querySelectorAll("*")].filter((node) => written(node) && node.checkVisibility()).map((node) => {
    const ratio = light(numbers(getComputedStyle(node).color)) / light(behind(node));
    return [Math.max(ratio, 1 / ratio), node.textContent];
  });
}"""


@pytest.fixture
def phone(browser, address):
    size = {"width": 360, "height": 700}
    with (
        browser.new_context(viewport=size, has_touch=True, is_mobile=True) as context,
        visiting(context, address) as app,
    ):
        yield app


def test_the_main_controls_are_on_the_first_screen(blank):
    buttons = map(blank.button, ("Brush", "Open mask", "Take light from…"))
    switches = (blank.root.get_by_role("checkbox", name=name) for name in ("Harmonize", "Invert"))
    controls = [*buttons, *switches, *map(blank.slider, ("Strength", *AXES))]
    for step in (lambda: None, lambda: blank.drop(MEADOW), lambda: blank.drop(CUP)):
        step()
        for control in controls:
            expect(control).to_be_in_viewport(ratio=1)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_meets_wcag_aa_and_sliders_line_up(blank, tmp_path, scheme):
    blank.page.emulate_media(color_scheme=scheme)
    ratios = blank.root.evaluate(_CONTRASTS)
    (bad := tmp_path / "bad.png").touch()
    blank.drop(MEADOW, CUP, bad)
    for section in ("Sun", "Edge", "Effects", "Models"):
        blank.unfold(section)
    tracks = blank.root.locator(".panel [type=range]:visible").all()
    assert len(tracks) > 20 and len({(x["x"], x["width"]) for x in (track.bounding_box() for track in tracks)}) == 1
    for name in ("More downloads", "Help"):
        blank.press(name)
        ratios += blank.root.evaluate(_CONTRASTS)
    assert len(ratios) > 100 and min(ratios)[0] >= 4.5, min(ratios)


def test_help_leads_to_the_endpoints(blank):
    blank.press("Help", "Use via API")
    expect(blank.page.get_by_text("/compose").first).to_be_visible()


def test_space_and_undo_work_after_using_a_control(app):
    plain = got(app)
    for control in (app.slider("Warmth"), app.root.get_by_role("checkbox", name="Invert"), app.button("Haze")):
        control.click(position={"x": 8, "y": 8})
        app.settle()
        steps, start = app.look("workspace.history.now"), app.point(0.5, 0.5)
        app.page.keyboard.down("Space")
        app.trace(start, (start[0] + 40, start[1]))
        app.page.keyboard.up("Space")
        assert app.point(0.5, 0.5)[0] > start[0] + 25 and app.look("workspace.history.now") == steps
        control.focus()
        app.page.keyboard.press("Control+z")
        assert np.array_equal(got(app), plain)


def test_the_keyboard_alone_paints_and_places(blank, pair):
    blank.drop(pair[0])
    blank.canvas.focus()
    for key in ("b", "Enter", *["ArrowLeft"] * 6, "Enter"):
        blank.page.keyboard.press(key)
    painted = got_mask(blank)
    assert painted[64, 96] == painted[64, 80] == 255 and painted[64, 110] == 0
    blank.drop(CUP)
    x, y, width, _ = box_of(got_mask(blank))
    blank.canvas.focus()
    for key in (*["ArrowUp"] * 5, *"]]]"):
        blank.page.keyboard.press(key)
    moved = box_of(got_mask(blank))
    assert moved[0] < x and moved[1] < y - 12 and moved[2] > 1.1 * width
    blank.page.keyboard.press("Tab")
    blank.button("Compare").press("Space")
    expect(blank.button("Compare")).to_have_attribute("aria-pressed", "true")


def test_on_a_phone_the_picture_stays_in_view_and_nothing_needs_shift(phone):
    phone.press("Sneaker")
    assert phone.root.evaluate("root => root.scrollWidth <= innerWidth")
    for label in ("Down", "Strength"):
        phone.slider(label).tap(position={"x": 20, "y": 10})
        expect(phone.canvas).to_be_in_viewport(ratio=1)
        stage = phone.canvas.bounding_box()
        assert phone.slider(label).bounding_box()["y"] >= stage["y"] + stage["height"] > 300
    phone.press("Turn right", "Turn right", "Undo", "Redo")
    assert phone.look("workspace.item.placement.rotate") == -10
    phone.press("Select", "Subtract", "Brush")
    phone.page.touchscreen.tap(*phone.point(0.5, 0.2))
    assert got_mask(phone)[160, 400] == 255
    phone.press("Eraser")
    phone.page.touchscreen.tap(*phone.point(0.53, 0.2))
    assert got_mask(phone)[160, 410] == 0


def test_two_fingers_zoom_and_leave_no_stroke(phone):
    phone.press("Portrait", "Brush")
    touch, (x, y) = phone.page.context.new_cdp_session(phone.page), phone.point(0.5, 0.5)
    for kind, reach in (("touchStart", 30), ("touchMove", 45), ("touchMove", 60), ("touchEnd", 0)):
        points = [{"x": x + side * reach, "y": y, "id": side + 1} for side in (-1, 1) if reach]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    phone.settle()
    assert phone.look("[viewport.zoom, workspace.document.objects.length]") == [pytest.approx(2, abs=0.1), 0]
    phone.press("Fit")
    assert phone.look("viewport.zoom") == 1
