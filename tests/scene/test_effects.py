"""Shadows, side light, wrap, grain and focus, and their layers, as a user calls them."""

import cv2
import numpy as np
import pytest
from helpers import EXAMPLES, command, display_p3, pixels, saved, scene
from psd_tools import PSDImage
from psd_tools.constants import Resource

import harmony
from harmony import HarmonyError, Layer, Picture, Shadow
from harmony.imaging.arrays import convert
from harmony.imaging.colour import to_linear

FLOOR = np.full((300, 400, 3), 188, np.uint8)
OFF = {"shading": 0, "wrap": 0, "grain": 0, "focus": 0}
SUN = Shadow(direction=340, length=1, opacity=0.6, softness=0, contact=0)


def shape(alpha, colour=128):
    return np.dstack([np.full((*alpha.shape, 3), colour, np.uint8), alpha])


BALL = shape(cv2.circle(np.zeros((91, 91), np.uint8), (45, 45), 40, 255, -1, cv2.LINE_AA))
POST = shape(np.pad(np.full((100, 16), 255, np.uint8), 2))


def light_left(result, floor=FLOOR):
    return to_linear(result[..., 1] / 255) / to_linear(floor[..., 1] / 255)


def paste(cutout, shadow, floor=FLOOR, at=(150, 200)):
    return harmony.compose(floor, cutout, at, anchor="foot", shadow=shadow)


@pytest.mark.parametrize("direction", [0, 30, 150, 200, 270, 330])
def test_the_top_falls_where_it_is_told(direction):
    result, mask = paste(POST, Shadow(direction, 0.8, 0.6, 0, 0))
    points = np.argwhere((light_left(result) < 0.7) & (mask == 0))[:, ::-1] - (150, 200)
    wanted = 80 * np.array([np.cos(np.radians(direction)), -np.sin(np.radians(direction))])
    assert np.hypot(*(points[np.hypot(*points.T).argmax()] - wanted)) < 12


@pytest.mark.parametrize("level", [40, 188, 255])
def test_it_darkens_in_linear_light(level):
    floor = np.full_like(FLOOR, level)
    result, mask = paste(BALL, SUN, floor)
    assert light_left(result, floor)[mask == 0].min() == pytest.approx(0.4, abs=0.02)


def test_it_is_sharp_at_the_foot_and_blurs_with_distance():
    left = light_left(paste(POST, Shadow(270, 0.9, 0.6, 3, 0))[0])
    near, far = (np.abs(np.diff(left[row])).max() for row in (206, 275))
    assert near > 2 * far > 0


def test_it_starts_at_a_far_foot_too():
    table = np.zeros((110, 130), np.uint8)
    table[5:30, 5:125] = table[5:105, 5:15] = table[5:105, 115:125] = table[5:93, 60:70] = 255
    left = light_left(paste(shape(table), Shadow(270, 0.5, 0.6, 0, 0))[0])
    assert max(left[202, 95], left[202, 205], left[190, 150]) < 0.6 and left[203, 125] == 1


def test_a_ball_hides_as_much_sky_as_geometry_says():
    left = light_left(paste(BALL, Shadow(opacity=0))[0])
    for away in (45, 60, 80):
        assert 1 - left[190, 150 + away] == pytest.approx((40 / np.hypot(40, away)) ** 3, rel=0.35)


def test_what_is_out_of_view_casts_a_shadow_too():
    whole = paste(POST, SUN)[0]
    cropped = paste(POST, SUN, FLOOR[170:], (150, 30))[0]
    assert np.abs(whole[170:].astype(int) - cropped).mean() < 0.1


def test_two_shadows_do_not_double_up():
    layers = [Layer(BALL, (x, 200), anchor="foot", shadow=SUN) for x in (120, 150)]
    both, mask = harmony.compose(FLOOR, layers)
    one, other = (harmony.compose(FLOOR, layer)[0] for layer in layers)
    assert ((one < 150) & (other < 150))[mask == 0].any()
    assert np.array_equal(both[mask == 0], np.minimum(one, other)[mask == 0])


@pytest.mark.parametrize("shade", [(110, 120, 140), (132, 120, 108)], ids=["blue", "warm"])
def test_it_takes_the_colour_of_the_scenes_shade(shade):
    floor = FLOOR.copy()
    floor[260:285, 20:380] = shade
    red, _, blue = paste(BALL, SUN, floor)[0][205, 200].astype(int)
    assert (blue - red) / (shade[2] - shade[0]) > 0.4


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_outside_the_object_and_its_shadow_nothing_changes(model, dtype):
    soft = cv2.GaussianBlur(scene("tulips", 400), (0, 0), 2) + np.random.default_rng(0).normal(0, 5, (400, 400, 3))
    floor = convert((soft / 255).clip(0, 1), dtype)
    mask = harmony.compose(floor, BALL)[1]
    assert np.array_equal(model.compose(floor, BALL)[mask == 0], floor[mask == 0])
    result = model.compose(floor, BALL, shadow=Shadow())
    assert np.array_equal(result[:120], floor[:120]) and np.array_equal(result[:, :10], floor[:, :10])
    assert (result <= floor)[mask == 0].all() and (result < floor)[mask == 0].any()


def test_auto_grounds_only_what_stands():
    def casts(floor, cutout, **place):
        result, mask = harmony.compose(floor, cutout, shadow="auto", **place)
        return (result != floor)[mask == 0].any()

    assert casts(FLOOR, BALL) and casts(FLOOR, POST[2:-2])
    assert not casts(FLOOR, EXAMPLES / "cutouts/astronaut.png", fit=0.5)
    assert not casts(FLOOR, BALL, at=(200, 290))
    assert not casts(scene("lake"), BALL, at=(180, 50), scale=0.4)


@pytest.mark.parametrize(("direction", "sign"), [(0, 1), (180, -1)])
def test_the_side_away_from_the_shadow_is_lit(model, direction, sign):
    lit, flat = (model.compose(FLOOR, BALL, shadow=Shadow(direction, 1.5, 0.7), shading=x).astype(int) for x in (1, 0))
    assert sign * (lit[150, 172, 1] - lit[150, 228, 1]) > 25
    assert abs(flat[150, 172, 1] - flat[150, 228, 1]) <= 1


def test_only_a_brighter_background_wraps_and_only_the_edge(model):
    floor = np.full_like(FLOOR, 20)
    floor[:, :200] = 250
    card = shape(np.pad(np.full((240, 240), 255, np.uint8), 2))
    wrapped, plain = (model.analyse_layer(floor, Layer(card, wrap=x)).apply(harmony.Edit()).astype(int) for x in (1, 0))
    added = (wrapped - plain)[150, :, 1]
    assert added[75:90].max() > 5 and not added[95:].any()


@pytest.mark.parametrize(("blur", "noise"), [(1.5, 3), (3, 8)])
def test_grain_and_focus_match_the_scene(model, blur, noise):
    sharp = np.kron(np.random.default_rng(0).integers(60, 200, (10, 10, 1)), np.ones((50, 50, 3)))
    floor = cv2.GaussianBlur(sharp, (0, 0), blur) + np.random.default_rng(1).normal(0, noise, sharp.shape)
    floor = floor.round().astype(np.uint8)
    card = shape(np.pad(np.full((160, 160), 255, np.uint8), 4), 80)
    card[:, 84:, :3] = 170
    result = model.compose(floor, card)
    assert np.array_equal(result, model.compose(floor, card))
    assert result[190:310, 190:235].std((0, 1)) == pytest.approx([noise] * 3, rel=0.25)
    step = result[190:310, 230:270].mean((0, 2))
    assert np.ptp(step) / np.diff(step).max() / (2 * np.pi) ** 0.5 == pytest.approx(blur, rel=0.25)


def test_a_clean_sharp_scene_adds_neither(model):
    floor = scene("launch-pad", 640)
    assert np.array_equal(model.compose(floor, BALL), model.compose(floor, BALL, grain=0, focus=0))


def test_strength_scales_all_but_the_shadow(model):
    floor = (FLOOR + np.random.default_rng(0).normal(0, 6, FLOOR.shape)).astype(np.uint8)
    plain = harmony.compose(floor, POST, shadow=SUN)[0]
    assert np.array_equal(model.compose(floor, POST, shadow=SUN, strength=0), plain)
    assert np.array_equal(
        model.compose(floor, POST, shadow=SUN, shadow_strength=0, **OFF), model.compose(floor, POST, **OFF)
    )


def test_a_clear_margin_changes_nothing(model):
    floor = cv2.GaussianBlur(scene("tulips", 400), (0, 0), 2)
    layers = (Layer(x, (200, 250), shadow="auto") for x in (BALL, np.pad(BALL, ((90, 90), (90, 90), (0, 0)))))
    assert np.array_equal(*(model.analyse_layer(floor, layer).apply(harmony.Edit()) for layer in layers))


def test_a_preview_has_the_same_shadow(model):
    analysis = model.analyse_layer(FLOOR, Layer(BALL, shadow=Shadow(200)))
    small = cv2.resize(analysis.render(), (200, 150), interpolation=cv2.INTER_AREA)
    assert np.abs(analysis.preview(200).render().astype(int) - small).mean() < 0.4


@pytest.mark.parametrize("size", [(1, 1), (1, 60), (60, 1), (3, 3), (900, 700)])
@pytest.mark.parametrize("shadow", ["auto", Shadow(90, 10, 1, 45, 4), Shadow(0, 0, 1, 0, 1)])
def test_any_shape_under_any_sun(model, size, shadow):
    result = model.compose(FLOOR, shape(np.full(size, 200, np.uint8)), (30, 280), rotate=5, shadow=shadow)
    assert result.shape == FLOOR.shape and (result != FLOOR).any()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: Shadow(opacity=2), "opacity"),
        (lambda model: Shadow(length="long"), "length"),
        (lambda model: harmony.compose(FLOOR, BALL, shadow=True), "shadow must be"),
        (lambda model: model.compose(FLOOR, BALL, grain=-1), "grain"),
        (lambda model: model.compose(FLOOR, [Layer(BALL)], shadow="auto"), "its own shadow"),
    ],
)
def test_refusals(model, call, message):
    with pytest.raises(HarmonyError, match=message):
        call(model)


LAYERS = [Layer(BALL, (x, 150), shadow=Shadow(340, 1)) for x in (70, 130)]


def test_a_psd_flattens_to_the_result(model, tmp_path):
    floor = scene("tulips")
    model.compose(floor, LAYERS, layered=True).save(tmp_path / "a.psd")
    document = PSDImage.open(tmp_path / "a.psd")
    assert [(layer.name, layer.blend_mode.name) for layer in document] == [
        ("Background", "NORMAL"),
        ("Shadow 1", "MULTIPLY"),
        ("Shadow 2", "MULTIPLY"),
        ("Object 1", "NORMAL"),
        ("Object 2", "NORMAL"),
    ]
    result, canvas = model.compose(floor, LAYERS), np.zeros(floor.shape)
    for layer in document:
        below, rgba = canvas[layer.top : layer.bottom, layer.left : layer.right], layer.numpy()
        below += (rgba[..., :3] * (below if "Shadow" in layer.name else 1) - below) * rgba[..., 3:]
    assert np.abs(np.rint(canvas * 255) - result).max() <= 1
    assert np.array_equal(pixels(tmp_path / "a.psd"), result)


def test_a_psd_keeps_depth_profile_and_transparency(model, tmp_path):
    deep = np.random.default_rng(0).integers(30000, 31000, (256, 256, 3), np.uint16)
    floor = Picture(deep, np.tril(np.full((256, 256), 65535, np.uint16)), display_p3(), (300, 300))
    model.compose(floor, LAYERS, layered=True).save(tmp_path / "a.psd")
    document = PSDImage.open(tmp_path / "a.psd")
    assert document.image_resources.get_data(Resource.ICC_PROFILE) == floor.profile
    assert np.array_equal(convert(document[0].numpy(), np.uint16), np.asarray(floor))
    assert document[1].clipping


def test_the_command_casts_shadows_and_writes_layers(model, tmp_path):
    inputs = "compose", saved(FLOOR, tmp_path / "floor.png"), saved(BALL, tmp_path / "ball.png")
    for text, shadow, name in (("auto", "auto", "a.png"), ("direction=200, length=1", Shadow(200, 1), "a.psd")):
        assert command(*inputs, "--shadow", text, "--wrap", 2, "-o", tmp_path / name) == 0
        assert np.array_equal(pixels(tmp_path / name), model.compose(FLOOR, BALL, shadow=shadow, wrap=2))
    assert "KEY=VALUE" in command(*inputs, "--shadow", "angle=3", "-o", tmp_path / "b.png")
    assert "must end in" in command("enhance", inputs[1], "-o", tmp_path / "b.psd")


def test_a_folder_of_psds_never_replaces_a_retouched_one(tmp_path):
    inputs = "compose", saved(FLOOR, tmp_path / "floor.png"), saved(BALL, tmp_path / "in/ball.png").parent
    assert command(*inputs, "--format", "psd", "-o", tmp_path / "out") == 0
    assert "--overwrite" in command(*inputs, "--format", "psd", "-o", tmp_path / "out")


def test_a_large_object_on_sharp_ground_stays_sharp_before_a_soft_backdrop(model):
    squares = (np.indices((600, 800)) // 40).sum(0) % 2
    ground = np.float32(np.where(np.arange(600)[:, None] < 440, 40 + 180 * squares, 110 + 40 * squares))
    ground[:440] = cv2.GaussianBlur(ground[:440], (0, 0), 2.5)
    ground = np.dstack([ground.round().astype(np.uint8)] * 3)
    place = {"at": (400, 560), "anchor": "foot", "fit": 0.5}
    assert np.array_equal(model.compose(ground, BALL, **place), model.compose(ground, BALL, **place, focus=0))


def test_a_main_subject_stays_sharp_before_a_soft_backdrop(model):
    clouds = cv2.GaussianBlur(scene("tulips", 480), (0, 0), 3.5)
    assert np.array_equal(model.compose(clouds, BALL, fit=0.7), model.compose(clouds, BALL, fit=0.7, focus=0))
