"""An edit is plain data."""

import pickle
import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest
from helpers import distance, scene

import harmony
from harmony import Edit, HarmonyError, Picture
from harmony.edit.render import apply

LIGHT = {"exposure": -2, "warmth": 2, "across": 1, "contrast": 1}


@pytest.fixture
def analysis(model, image, mask):
    return model.analyse(image, mask)


@pytest.mark.parametrize("name", ["default", "dht-small"])
def test_a_stored_edit_gives_the_same_pixels(name, image, mask, tmp_path):
    analysis = harmony.load(name).analyse(image, mask)
    options = {"strength": 0.7, "light": {analysis.axes[1]: 1}, "keep_colour": 0.3}
    analysis.edit(**options).save(tmp_path / "look.npz")
    stored = Edit.load(tmp_path / "look.npz")
    assert stored == analysis.edit(**options) != analysis.edit()
    assert np.array_equal(analysis.apply(stored), analysis.render(**options))


def test_an_edit_of_a_window_is_placed_where_the_window_is():
    ramps = np.stack(np.meshgrid(np.linspace(0.5, 1.5, 64), np.linspace(1.4, 0.6, 64)), 2)[..., [0, 1, 0]]
    edit, window = Edit(gain=ramps.astype(np.float32)), np.s_[200:290, 70:330]
    picture = Picture(np.full((400, 700, 3), 120, np.uint8))
    whole = apply(picture, edit.placed(window, picture.size)).pixels
    assert distance(whole[window], apply(picture.cropped(window), edit).pixels) < 0.3
    assert whole[0, 0].tolist() == [60, 168, 60]


def test_a_file_that_is_no_edit_is_named(tmp_path):
    (tmp_path / "text.npz").write_text("no")
    np.savez(tmp_path / "other.npz", curves=np.ones(3))
    replace(Edit(), matrix=np.ones((2, 2))).save(tmp_path / "misshapen.npz")
    for name in ("text.npz", "other.npz", "misshapen.npz", "missing.npz"):
        with pytest.raises(HarmonyError, match=name):
            Edit.load(tmp_path / name)
    with pytest.raises(HarmonyError, match=r"must end in \.npz"):
        Edit().save(tmp_path / "look.png")


def test_the_mean_of_two_edits_lies_between_them(analysis, mask):
    edits = [analysis.edit(light={"exposure": -4, "across": 0.5}), analysis.edit(light={"exposure": -1})]
    first, second = (analysis.apply(edit)[mask > 0].astype(float) for edit in edits)
    mean = analysis.apply(Edit.mean(edits, (1, 3)))[mask > 0]
    assert distance(mean, (first + 3 * second) / 4) < 0.15 * distance(first, second)
    assert Edit.mean(edits, (0, 1)).matrix == pytest.approx(edits[1].matrix)


def test_what_the_default_model_finds_needs_no_torch(analysis, tmp_path):
    (tmp_path / "found").write_bytes(pickle.dumps(analysis.estimate))
    script = (
        "import pickle, sys, numpy, harmony.scene.placing, harmony.imaging.masks;"
        "edit = pickle.load(open(sys.argv[1], 'rb')).edit(numpy.ones(8, 'f')); assert 'torch' not in sys.modules;"
        "edit.save(sys.argv[2])"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path / "found", tmp_path / "edit.npz"], check=True)
    assert Edit.load(tmp_path / "edit.npz") == analysis.edit(light=dict.fromkeys(analysis.axes, 1))


def test_a_part_of_a_picture_gets_its_part_of_the_gain(analysis, image):
    edit, window = analysis.edit(light={"across": 3, "down": -3}), np.s_[30:90, 50:120]
    part = apply(Picture(image[window]), edit, frame=(50, 30, 192, 128))
    assert np.array_equal(part.pixels, apply(Picture(image), edit).pixels[window])


@pytest.mark.parametrize("exposure", [-4, 3])
def test_keep_colour_changes_brightness_alone(model, exposure):
    photo, mask = scene("tulips") / np.float32(255), np.zeros(scene("tulips").shape[:2], bool)
    mask[40:150, 40:200] = True
    light = {"exposure": exposure, "warmth": 3, "saturation": -2, "contrast": 1}
    free, half, kept = (model.harmonize(photo, mask, light=light, keep_colour=k) for k in (0, 0.5, 1))
    before, changed, held = (cv2.cvtColor(x, cv2.COLOR_RGB2HSV)[mask] for x in (photo, free, kept))
    vivid = (before[:, 1] > 0.1) & (before[:, 2] > 0.05)
    assert np.abs(held[vivid, 1] - before[vivid, 1]).max() < 1e-3 < np.abs(changed[:, 1] - before[:, 1]).mean() / 20
    assert np.abs((held[vivid, 0] - before[vivid, 0] + 180) % 360 - 180).max() < 0.1
    assert np.sign(kept[mask].mean() - photo[mask].mean()) == np.sign(exposure)
    assert distance(half, (free + kept) / 2) < 1e-5


def test_keep_colour_has_bounds(model, image, mask):
    with pytest.raises(HarmonyError, match="keep_colour must be a finite number from 0 to 1"):
        model.harmonize(image, mask, keep_colour=2)


@pytest.mark.parametrize("axis", ["saturation", "contrast", "shadows", "exposure"])
@pytest.mark.parametrize("name", ["tulips", "blossom", "launch-pad"])
def test_sliders_of_tone_leave_greys_grey(model, name, axis):
    photo = scene(name)
    photo[:4] = np.linspace(0, 255, photo.shape[1])[:, None]
    assert np.ptp(model.relight(photo, light={axis: 3})[:4], 2).max() <= 1


def test_a_kept_colour_does_not_clip():
    orange = Picture(np.full((2, 2, 3), (240, 120, 40), np.uint8))
    result = apply(orange, Edit(matrix=2 * np.eye(3, dtype=np.float32), keep_colour=1)).pixels[0, 0]
    assert result == pytest.approx((255, 127.5, 42.5), abs=1)


def test_the_greatest_lift_of_the_shadows_does_not_fold(model):
    ramp = np.tile(np.arange(256, dtype=np.uint8)[:, None], (8, 1, 3))
    assert np.diff(model.relight(ramp, light={"shadows": 20})[4].astype(int), axis=0).min() >= 0
