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
    background, layer, light = scene("meadow", 700), Layer(CUP, at=(301, 203), scale=3), {"across": 3, "exposure": -2}
    analysis, (plain, mask) = model.analyse_layer(background, layer, invert), harmony.compose(background, layer)
    result = analysis.render(light=light)
    assert np.array_equal(result, model.compose(background, CUP, at=layer.at, scale=3, invert=invert, light=light))
    assert np.array_equal(analysis.picture.pixels, plain) and np.array_equal(analysis.mask, ~mask if invert else mask)
    assert np.array_equal(result[analysis.mask == 0], plain[analysis.mask == 0])
    small = analysis.preview(233).render(light=light)
    assert distance(small, cv2.resize(result, small.shape[1::-1], interpolation=cv2.INTER_AREA)) < 0.6
    alone, whole = analysis.isolate(light=light), analysis.mask == 255
    assert np.array_equal(alone.alpha, analysis.mask) and np.array_equal(alone.pixels[whole], result[whole])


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
