"""Several layers on one background."""

import tracemalloc

import cv2
import numpy as np
import pytest
from helpers import EXAMPLES, distance, pixels, scene

import harmony
from harmony import HarmonyError, Layer

CUP = cv2.resize(pixels(EXAMPLES / "cutouts/cup.png"), (90, 70), interpolation=cv2.INTER_AREA)
BACK = {"at": (100, 90), "rotate": 15, "light": {"exposure": -3, "across": 2}}
FRONT = {"at": (140, 100), "flip": True, "strength": 0.5, "keep_colour": 1}


def test_each_layer_is_harmonized_against_the_background_and_the_last_is_on_top(model):
    background = scene("launch-pad")
    both = model.compose(background, [Layer(CUP, **BACK), Layer(CUP, **FRONT)])
    back, front = (model.compose(background, CUP, **options) for options in (BACK, FRONT))
    under, over = (harmony.compose(background, Layer(CUP, **options))[1] for options in (BACK, FRONT))
    assert (np.minimum(under, over) == 255).any()
    assert np.array_equal(both[over == 255], front[over == 255]) and np.array_equal(both[over == 0], back[over == 0])
    assert np.array_equal(
        harmony.compose(background, [Layer(CUP, **BACK), Layer(CUP, **FRONT)])[1], np.maximum(under, over)
    )


@pytest.mark.parametrize("invert", [False, True])
def test_a_layers_analysis_gives_its_composite_its_preview_and_its_mask(model, invert):
    background, light = scene("meadow", 700), {"across": 3, "exposure": -2}
    place = {"at": (301, 203), "scale": 3, "wrap": 0, "grain": 0, "focus": 0}
    layer = Layer(CUP, **place)
    analysis, (_, mask) = model.analyse_layer(background, layer, invert), harmony.compose(background, layer)
    result = analysis.render(light=light)
    assert np.array_equal(result, model.compose(background, CUP, **place, invert=invert, light=light))
    assert np.array_equal(analysis.picture.pixels, analysis.render(0))
    assert np.array_equal(analysis.mask, ~mask if invert else mask)
    assert np.array_equal(result[analysis.mask == 0], analysis.picture.pixels[analysis.mask == 0])
    small = analysis.preview(233).render(light=light)
    assert distance(small, cv2.resize(result, small.shape[1::-1], interpolation=cv2.INTER_AREA)) < 0.6


def test_memory_follows_the_objects_and_not_their_number_times_the_background(model):
    background = cv2.resize(scene("meadow"), (4000, 3000))
    tracemalloc.start()
    model.compose(background, [Layer(CUP, at=(300 * n, 900)) for n in range(1, 6)])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.25 * background.nbytes


@pytest.mark.parametrize(
    ("cutouts", "options", "message"),
    [
        ([], {}, "one harmony.Layer or more"),
        ([CUP], {}, "one harmony.Layer or more"),
        ([Layer(CUP)], {"scale": 2}, "its own scale"),
        ([Layer(CUP), Layer(CUP)], {"invert": True}, "one layer"),
    ],
)
def test_refusals(model, cutouts, options, message):
    with pytest.raises(HarmonyError, match=message):
        model.compose(scene("meadow"), cutouts, **options)


def test_inverting_gives_the_background_the_light_of_the_cutout_and_spares_what_is_clear(model):
    background = np.dstack([scene("tulips"), np.full(scene("tulips").shape[:2], 255, np.uint8)])
    background[:10, :, 3] = 0
    dim = (CUP * np.array([0.3, 0.3, 0.3, 1])).astype(np.uint8)
    bright, dark = (model.compose(background, x, scale=1.5, invert=True, light={"warmth": 1}) for x in (CUP, dim))
    assert dark[10:40, :, :3].mean() < 0.9 * bright[10:40, :, :3].mean()
    assert np.array_equal(dark[:10], background[:10])


def test_a_grey_cutout_on_a_grey_background_stays_grey(model):
    result = model.compose(scene("launch-pad")[..., [2, 2, 2]] // 2, CUP[..., [1, 1, 1, 3]], wrap=0, grain=0)
    assert not np.ptp(result, 2).any()
