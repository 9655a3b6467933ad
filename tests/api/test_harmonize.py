"""The main job, through the API."""

import cv2
import numpy as np
import pytest
import torch
from helpers import EXAMPLES, distance, pixels, scene
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import harmony
from harmony import HarmonyError
from harmony.edit.render import apply
from harmony.inference import default_engine
from harmony.inference.views import to_array, to_tensor
from harmony.networks.default.light import Change

quick = settings(max_examples=30, derandomize=True, deadline=None, database=None)


@st.composite
def cases(draw):
    """A random picture of any type and layout, and a mask with both of its extremes."""
    rng = np.random.default_rng(draw(st.integers(0, 999)))
    height, width = draw(st.integers(2, 70)), draw(st.integers(2, 70))
    dtype = draw(st.sampled_from([np.uint8, np.uint16, np.float32, np.float64]))
    shape = (height, width, *draw(st.sampled_from([(), (1,), (3,), (4,)])))
    image = (rng.uniform(0.05, 1, shape) * (np.iinfo(dtype).max if dtype in (np.uint8, np.uint16) else 1)).astype(dtype)
    mask = rng.choice(np.array([0, 0, 255, 255, 128], np.uint8), (height, width))
    mask[0, 0], mask[-1, -1] = 0, 255
    return image, mask


@quick
@given(cases())
def test_the_background_is_unchanged_and_the_form_survives(model, case):
    image, mask = case
    kept = image.copy()
    result = model.harmonize(image, mask, light={"exposure": -2})
    assert (result.shape, result.dtype) == (image.shape, image.dtype)
    assert np.array_equal(result[mask == 0], image[mask == 0])
    assert not np.array_equal(result, image)
    assert np.array_equal(image, kept)


@quick
@given(cases())
def test_strength_zero_changes_nothing(model, case):
    assert np.array_equal(model.harmonize(*case, strength=0), case[0])


@quick
@given(cases())
def test_invert_is_the_inverted_mask(model, case):
    image, mask = case
    assert np.array_equal(model.harmonize(image, mask, invert=True), model.harmonize(image, 255 - mask))


@pytest.mark.parametrize("name", ["default", "dht-small", "intrinsic-small"])
def test_bundled_models_undo_a_wrong_light(name):
    real, layer = scene("portrait", 512), pixels(EXAMPLES / "cutouts/astronaut.png")[..., 3]
    mask = np.pad(layer > 127, ((512 - layer.shape[0], 0), (0, 512 - layer.shape[1])))
    model, before, after = harmony.load(name), 0, 0
    for own, scenes in (((0.55, 0.55, 0.6), 1), (1, (0.5, 0.52, 0.6)), ((0.7, 0.9, 1), 1)):
        truth = (real * np.array(scenes)).astype(np.uint8)
        composite = np.where(mask[..., None], real * np.array(own), truth).astype(np.uint8)
        before += np.square(composite - truth.astype(float)).mean()
        after += np.square(model.harmonize(composite, mask) - truth.astype(float)).mean()
    assert after < (0.4 if name == "default" else 0.7) * before


def test_strength_scales_the_change(model, image, mask):
    assert np.abs(model.harmonize(image, mask, 0.5) - (model.harmonize(image, mask) / 2 + image / 2)).max() <= 1


def test_a_soft_mask_blends_once(model, image, mask):
    soft = cv2.GaussianBlur(mask, (0, 0), 3)
    analysis = model.analyse(image, soft)
    whole, share = apply(harmony.read(image), analysis.edit()).pixels, soft[..., None] / 255
    assert np.abs(analysis.render() - (whole * share + image * (1 - share))).max() <= 1.01


@pytest.mark.parametrize("seam", [0, 1])
def test_the_fast_renderer_does_what_training_scores(model, image, mask, monkeypatch, seam):
    changes, to_edit = [], default_engine._to_edit
    monkeypatch.setattr(default_engine, "_to_edit", lambda change: changes.append(change) or to_edit(change))
    monkeypatch.setattr(model._engine, "_seam_share", lambda *_: seam)
    monkeypatch.setattr(default_engine, "_DOUBT", 0.01)
    square, region = cv2.resize(image, (128, 128)), cv2.resize(mask, (128, 128), interpolation=cv2.INTER_NEAREST)
    with model._engine.network.matcher.register_forward_hook(lambda _, inputs, output: changes.append(output)):
        rendered = model.harmonize(square, region)[region > 0]
    (change,), pixels = changes, to_tensor(square)[None]
    result = change.picture(pixels) if seam else change(pixels.flatten(2).mT).mT.view(pixels.shape)
    trained = to_array(result[0].clamp(0, 1)) * 255
    assert distance(rendered, trained[region > 0]) < 0.5 < distance(rendered, square[region > 0])


def test_a_mirrored_closer_view_is_mapped_back():
    code, ramp = torch.zeros(2, 8), torch.linspace(-0.875, 0.875, 8).expand(3, 8, 8)
    code[1, 6] = 2  # light from the right of the second view, which is the picture's right half, mirrored
    views = Change(
        0 * code, code, torch.ones(2, 4), torch.zeros(2, 9, 3), torch.zeros(2, 3, 3), torch.stack([0 * ramp, ramp])
    )
    mean = views.placed(torch.tensor([[0, 0, 1, 1], [0.5, 0, -0.5, 1]]), 4).mean()
    assert mean.target[0, 6] == -1 and mean.field[0, 0, 0, 2:].tolist() == pytest.approx([0.25, -0.25])


def test_any_size_gives_the_same_look_and_keeps_its_detail(model, image, mask):
    large, region = (x.repeat(12, 0).repeat(12, 1) for x in (image, mask))
    large[::2, ::2] ^= 4
    result = model.harmonize(large, region)
    assert distance(result[1::12, 1::12], model.harmonize(image, mask)) < 1.5
    assert (result[::12, ::12] != result[1::12, 1::12]).any(2)[mask > 0].mean() > 0.9


def test_paths_pillow_images_and_arrays_agree(model, image, mask, pair):
    expected = model.harmonize(image, mask)
    for inputs in (pair, map(str, pair), map(Image.open, pair)):
        result = model.harmonize(*inputs)
        assert isinstance(result, Image.Image) and np.array_equal(result, expected)
    assert np.array_equal(model.harmonize(image[:, ::-1].copy()[:, ::-1], np.asfortranarray(mask)), expected)


def test_a_grey_picture_stays_grey(model, image, mask):
    result = model.harmonize(image[..., [1, 1, 1]], mask)
    assert (result == result[..., :1]).all()


def test_extreme_shapes(model):
    assert model.relight(np.full((1, 1, 3), 100, np.uint8), light={"exposure": 2}).min() > 105
    for shape in ((50, 20000), (20000, 50)):
        image, mask = np.full((*shape, 3), 90, np.uint8), np.zeros(shape, bool)
        image[10:30, 10:30], mask[10:30, 10:30] = 200, True
        assert np.array_equal(model.harmonize(image, mask)[~mask], image[~mask])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"image": np.zeros((3, 128, 192), np.uint8)}, "channels last"),
        ({"image": np.full((128, 192, 3), 200.0)}, "from 0 to 1"),
        ({"image": np.full((128, 192, 3), np.nan)}, "from 0 to 1"),
        ({"image": np.zeros((128, 192, 3), int)}, "int64"),
        ({"image": [1, 2]}, "not list"),
        ({"mask": None}, "needs a mask"),
        ({"strength": float("nan")}, "strength must be a finite number"),
        ({"strength": -1}, "from 0 to 10"),
        ({"native": True}, "native is for the papers"),
    ],
)
def test_bad_input_gets_a_sentence(model, image, mask, change, message):
    with pytest.raises(HarmonyError, match=message):
        model.harmonize(**{"image": image, "mask": mask} | change)


def test_a_small_object_alone_on_transparency_takes_the_light_of_the_distant_scene(model):
    image, mask = np.zeros((400, 400, 4), np.uint8), np.zeros((400, 400), bool)
    image[10:26, 10:26, :3], mask[10:26, 10:26] = scene("portrait", 16), True
    image[mask, 3] = image[200:, :, 3] = 255
    results = []
    for gain in (0.3, 1):
        image[200:, :, :3] = cv2.resize(scene("meadow"), (400, 200)) * gain
        results.append(model.harmonize(image, mask)[mask, :3].mean())
    assert results[0] < 0.8 * results[1]


@pytest.mark.parametrize("dtype", ["f2", "f8", ">f4"])
def test_any_float_type_gives_the_same_result(model, image, mask, dtype):
    assert distance(model.harmonize((image / 255).astype(dtype), mask) * 255.0, model.harmonize(image, mask)) < 0.5


def test_a_grey_picture_takes_colour_only_from_a_colour_slider(model, image, mask):
    lighter, warmer = (model.harmonize(image[..., [1, 1, 1]], mask, light={axis: 1}) for axis in ("exposure", "warmth"))
    assert (lighter == lighter[..., :1]).all() and (warmer[..., 0] > warmer[..., 2]).any()


def test_the_result_does_not_jump_as_a_picture_fades(model, image, mask):
    results = [model.harmonize(np.dstack([image, np.full_like(mask, alpha)]), mask)[..., :3] for alpha in (127, 128)]
    assert distance(*results) < 0.1


def test_an_array_is_no_light(model, image, mask):
    with pytest.raises(harmony.HarmonyError, match="must map axis names"):
        model.harmonize(image, mask, light=np.zeros(8))
