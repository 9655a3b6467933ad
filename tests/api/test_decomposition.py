"""Reflectance and illumination, on a picture whose own are known."""

import cv2
import numpy as np
import pytest
from helpers import distance, scene

import harmony
from harmony.edit.intrinsic import Illumination, Lighting

PAINTS = np.array([[[9, 9, 9], [8, 2, 2], [3, 7, 3]], [[2, 3, 8], [8, 7, 2], [9, 9, 9]]]) / 10
ALBEDO = PAINTS.repeat(150, 0).repeat(150, 1)
X, Y = np.meshgrid(np.arange(450), np.arange(300))
SHADING = 0.7 + 0.25 * np.sin(X / 40) * np.cos(Y / 55)
WARM = np.array([1, 0.87, 0.72])
CHART = (ALBEDO * SHADING[..., None] * WARM).astype(np.float32)


def patches(values):
    return values.reshape(2, 150, 3, 150, 3).swapaxes(1, 2).reshape(6, -1, 3)


def unevenness(values):
    return np.log(patches(values)).std(1).mean()


def hue(values):
    return values / values.sum(-1, keepdims=True)


@pytest.mark.parametrize("name", ["default", "dht-small", "intrinsic-small"])
def test_paints_go_to_the_reflectance_and_shading_and_cast_to_the_illumination(name):
    reflectance, illumination = harmony.load(name).decompose(CHART)
    assert unevenness(reflectance) < unevenness(CHART) / 2.5
    assert np.abs(hue(patches(reflectance).mean(1)) - hue(PAINTS.reshape(6, 3))).max() < 0.025
    assert np.abs(hue(illumination) - hue(WARM)).max() < 0.025
    assert np.corrcoef(illumination[..., 1].ravel(), SHADING.ravel())[0, 1] > 0.8


def test_a_networks_false_tint_is_not_believed():
    neutral = harmony.read((ALBEDO * SHADING[..., None]).astype(np.float32))
    assert Illumination.of(neutral, Lighting(np.array([-0.5, 0.4, -0.3]))).colour.min() > 0.99


def test_an_edge_gets_no_halo_and_texture_stays_in_the_reflectance(model):
    grain = np.random.default_rng(0).normal(1, 0.05, (900, 1200, 1))
    picture = (np.where(np.arange(1200)[:, None] < 601, 0.15, (0.6, 0.7, 0.8)) * grain).clip(0, 1)
    reflectance, illumination = model.decompose(picture)
    across = reflectance.mean((0, 2))
    assert all(side.max() < 1.1 * side.min() for side in (across[:601], across[601:]))
    assert np.log(illumination[:, 20:560, 1]).std(0).mean() < 0.005 < 0.045 < np.log(reflectance[:, 100, 1]).std()


def test_black_has_the_light_round_it_and_grey_stays_grey(model):
    grey = cv2.cvtColor(scene("lake"), cv2.COLOR_RGB2GRAY)
    grey[40, 200] = 0
    reflectance, illumination = model.decompose(grey)
    assert illumination[40, 200] == pytest.approx(illumination[40, 203], rel=0.2)
    assert np.ptp(reflectance, 2).max() < 1e-4 and reflectance.max() <= 1


@pytest.mark.parametrize("shape", [(1, 1), (1, 700), (701, 3), (33, 47)])
@pytest.mark.parametrize("level", [0, 90, 255])
def test_any_flat_picture_is_split(model, shape, level):
    reflectance, illumination = model.decompose(np.full((*shape, 3), level, np.uint8))
    assert np.abs(reflectance * illumination * 255 - level).max() < 0.01 and np.ptp(illumination) < 0.01


def test_hidden_colours_do_not_count(model):
    one = np.dstack([scene("tulips"), np.full(scene("tulips").shape[:2], 255, np.uint8)])
    one[:, :90, 3] = 0
    other = one.copy()
    other[:, :90, :3] = (0, 255, 0)
    assert np.array_equal(*(model.decompose(x).illumination[:, 90:] for x in (one, other)))


def test_the_views_show_the_layers_alike_at_any_size(model, mask):
    image = scene("launch-pad", 600)
    analysis = model.analyse(image, cv2.resize(mask, image.shape[1::-1]))
    reflectance, illumination = analysis.decompose()
    assert distance(analysis.view("reflectance"), reflectance * 255) < 0.5
    assert distance(analysis.view("illumination"), (0.7 * illumination).clip(0, 1) * 255) < 0.5
    small = analysis.preview(300).view("illumination")
    assert distance(small, analysis.view("illumination").resized(small.size)) < 3
    dim, plain = (analysis.view("illumination", light={"exposure": x}).pixels[analysis.mask > 0] for x in (-2, 0))
    assert dim.mean() < 0.8 * plain.mean()
