"""The default model's light code: sliders, transfer and decomposition."""

import itertools

import numpy as np
import pytest
from helpers import distance, psnr, scene

from harmony import HarmonyError

SCENES = ["portrait", "tulips", "lake", "blossom"]


@pytest.mark.parametrize("name", SCENES)
def test_each_axis_is_visible_distinct_and_read_back(model, name):
    photo, changes = scene(name), {}
    for axis in model.axes:
        low, high = (model.relight(photo, light={axis: value}) for value in (-1.5, 1.5))
        assert distance(low, high) >= 4, axis
        assert model.light(low)[axis] < model.light(photo)[axis] < model.light(high)[axis], axis
        change = (high.astype(float) - low).ravel()
        changes[axis] = change / np.linalg.norm(change)
    for a, b in itertools.combinations(changes, 2):
        assert abs(changes[a] @ changes[b]) < 0.9, (a, b)


def test_the_axes_do_what_they_say(model):
    photo = scene("portrait")
    moved = {axis: model.relight(photo, light={axis: 1.5}).astype(float) for axis in model.axes}
    red, green, blue = (moved["warmth"] - photo).mean((0, 1))
    assert red > green > blue
    assert moved["exposure"].mean() > photo.mean() and moved["contrast"].std() > photo.std()
    assert np.ptp(moved["saturation"], 2).mean() > np.ptp(photo, 2).mean()
    assert (moved["across"] - photo)[:, :100].mean() < 0 < (moved["across"] - photo)[:, -100:].mean()
    assert (moved["down"] - photo)[:100].mean() < 0 < (moved["down"] - photo)[-100:].mean()


@pytest.mark.parametrize("value", [-3, 3])
def test_the_ends_of_the_range_neither_band_nor_fold(model, value):
    ramp = np.tile(np.arange(256, dtype=np.uint8)[:, None], (64, 1, 3))
    for axis in model.axes[:6]:
        steps = np.diff(model.relight(ramp, light={axis: value})[32].astype(int), axis=0)
        assert 0 <= steps.min() <= steps.max() <= 5, axis


def test_a_picture_given_its_own_light_is_unchanged(model):
    assert all(psnr(model.relight(scene(name), like=scene(name)), scene(name)) > 45 for name in SCENES)


def test_transfer_carries_a_known_light(model):
    left, right = np.array_split(scene("blossom"), 2, 1)
    source, truth = ((half * np.array([0.75, 0.6, 0.45])).astype(np.uint8) for half in (left, right))
    assert distance(model.relight(right, like=source), truth) < distance(right, truth) / 4


def test_a_lawn_at_noon_does_not_turn_a_portrait_green(model):
    lawn, portrait = scene("tulips", 500).copy(), scene("portrait")
    lawn[110:] = np.tile(lawn[-130:, :250], (3, 2, 1))  # leaves, under a pale sky
    lawn[:110] = np.linspace((170, 200, 240), (235, 240, 245), 110)[:, None]

    def greenness(picture):
        red, green, blue = picture.mean((0, 1))
        return green / ((red + blue) / 2)

    assert greenness(lawn) > 1.15
    assert greenness(model.relight(portrait, like=lawn)) < greenness(portrait) + 0.03


def test_transfer_inside_a_mask_with_a_strength(model, image, mask):
    full, half = (model.relight(image, like=scene("meadow"), mask=mask, strength=s) for s in (1, 0.5))
    assert np.array_equal(full[mask == 0], image[mask == 0]) and distance(full, image) > 1
    assert distance(half, full / 2 + image / 2) < 0.5
    assert model.light(image, mask)["exposure"] > model.light(image, 255 - mask)["exposure"]


def test_the_layers_multiply_to_the_result_and_light_moves_only_one(model, image, mask):
    plain = model.decompose(image, mask)
    for light in (None, {"exposure": 3, "shadows": 3}):
        layers = model.decompose(image, mask, light)
        product = layers.reflectance * layers.illumination
        assert 0 <= product.min() <= product.max() <= 1
        assert np.abs(product * 255 - model.harmonize(image, mask, light=light)).max() < 0.01
        assert np.array_equal(layers.reflectance, plain.reflectance)


def test_one_scene_under_two_lights_has_nearly_one_reflectance(model):
    lit = [(scene("portrait") * np.array(gains)).astype(np.uint8) for gains in ((0.9, 0.75, 0.55), (0.5, 0.58, 0.7))]

    def gap(a, b):
        return np.square(a / a.mean() - b / b.mean()).mean()

    assert gap(*(model.decompose(x).reflectance for x in lit)) < gap(*lit) / 4


def test_a_preview_renders_without_the_network(model, image, mask, monkeypatch):
    analysis = model.analyse(image, mask)
    monkeypatch.setattr(model._engine, "network", None)
    small = analysis.preview(96).render(light={"warmth": 1})
    assert small.shape == (64, 96, 3)
    assert abs(small.mean() - analysis.render(light={"warmth": 1}).mean()) < 1


@pytest.mark.parametrize(
    "light", [{"glow": 1}, {"warmth": float("inf")}, {"warmth": float("nan")}, {"warmth": "a"}, [1]]
)
def test_a_bad_light_lists_the_axes(model, image, light):
    with pytest.raises(HarmonyError, match="exposure, warmth, tint, contrast, saturation, shadows, across, down"):
        model.relight(image, light=light)


def test_the_reflectance_round_a_mask_loses_its_light_too(model, image, mask):
    dim = (image * np.array([0.5, 0.4, 0.3])).astype(np.uint8)
    assert model.decompose(dim, mask).reflectance[mask == 0].mean() > 1.3 * dim[mask == 0].mean() / 255
