"""Cutting a subject out, with the models of the Hub."""

import os
import subprocess
import sys

import cv2
import numpy as np
import pytest
from helpers import EXAMPLES, command, display_p3, distance, overlap, pixels, saved, scene

import harmony
from harmony import HarmonyError, Layer, Picture
from harmony.inference import matting, subject

pytestmark = pytest.mark.usefixtures("hub")
CUP, ASTRONAUT = EXAMPLES / "cutouts/cup.png", EXAMPLES / "cutouts/astronaut.png"
SWEEP = np.linspace(235, 250, 300).astype(np.uint8)[:, None, None].repeat(400, 1).repeat(3, 2)


@pytest.fixture(scope="module")
def shot():
    """A photograph of a cup, and its mask."""
    return harmony.compose(SWEEP, CUP, at=(240, 170), fit=0.55)


def test_the_subject_comes_back_alone_and_lettering_does_not(shot):
    photo = cv2.putText(shot[0].copy(), "SALE 50%", (10, 40), 0, 1.1, (200, 20, 20), 2)
    result = harmony.cutout(photo)
    solid = result[..., 3] == 255
    assert overlap(result[..., 3], shot[1]) > 0.95 and not result[:50].any()
    assert np.array_equal(result[solid, :3], photo[solid])


def test_a_passer_by_at_the_side_is_left_out_but_a_companion_is_not():
    logits = np.full((100, 100), -5, np.float32)
    logits[10:90, 40:60] = logits[50:70, :8] = logits[70:90, 70:78] = 5
    assert subject._decided(logits)[60:81:20, [4, 50, 74]].tolist() == [[0, 255, 0], [0, 255, 255]]


def test_a_deep_picture_keeps_its_depth_and_profile_and_a_grey_array_gains_alpha(shot):
    result = harmony.cutout(Picture(shot[0], profile=display_p3()).astype(np.uint16))
    assert (result.alpha.dtype, result.alpha.max(), result.profile) == (np.uint16, 65535, display_p3())
    assert harmony.cutout(shot[0][..., 1]).shape == (300, 400, 4)


def test_a_picture_with_no_subject_gets_a_sentence(model):
    with pytest.raises(HarmonyError, match="No subject stands out"):
        harmony.cutout(SWEEP)
    with pytest.raises(HarmonyError, match="cut=False or --no-cut"):
        model.compose(scene("lake"), SWEEP, scale=0.2)


def test_a_hint_picks_its_object_and_a_snapped_mask_leaves_no_halo(model):
    photo, _ = harmony.compose(scene("meadow", 400), ASTRONAUT, at=(110, 150), fit=0.7)
    photo, truth = harmony.compose(photo, CUP, at=(310, 180), fit=0.3)
    hint = cv2.dilate(truth, np.ones((21, 21), np.uint8))
    assert overlap(harmony.cutout(photo, hint)[..., 3], truth) > 0.93
    change = cv2.absdiff(model.harmonize(photo, hint, light={"exposure": -3}, snap=True), photo).max(2)
    halo = hint > cv2.dilate(truth, np.ones((5, 5), np.uint8))
    assert change[halo].mean() < 0.02 * change[truth == 255].mean()


@pytest.mark.parametrize("side", [400, 1500], ids=["one pass", "tiles"])
def test_strands_get_their_own_opacity(side):
    rng, large = np.random.default_rng(0), 2 * side
    alpha = cv2.circle(np.zeros((large, large), np.uint8), (side, side), side * 2 // 3, 255, -1)
    for angle in rng.uniform(0, 2 * np.pi, 500):
        ends = [side + side * r * np.array([np.cos(a), np.sin(a)]) for r, a in ((0.6, angle), (0.72, angle + 0.05))]
        cv2.line(alpha, *(end.astype(int).tolist() for end in ends), 255, 1 + side // 1000, cv2.LINE_AA)
    alpha = cv2.resize(alpha, (side, side), interpolation=cv2.INTER_AREA)
    photo = harmony.compose(
        np.full((side, side, 3), 225, np.uint8), Picture(np.full((side, side, 3), 70, np.uint8), alpha)
    )[0]
    hard = (cv2.blur(alpha, (5, 5)) > 127) * np.uint8(255)
    assert distance(matting.matte(Picture(photo), hard), alpha) < 0.5 * distance(hard, alpha)


def test_an_opaque_cutout_is_cut_out_first(model, shot):
    background, options = scene("lake"), {"at": (100, 90), "scale": 0.4}
    result = model.compose(background, shot[0], **options)
    assert distance(result, model.compose(background, harmony.cutout(shot[0]), **options)) < 0.05
    kept = model.compose(background, [Layer(shot[0], **options, strength=0, cut=False)])
    assert np.array_equal(kept, harmony.compose(background, shot[0], **options)[0]) and distance(kept, result) > 5


def test_the_commands(model, shot, tmp_path, capsys):
    photo, lake = saved(shot[0], tmp_path / "in/cup.png"), saved(scene("lake"), tmp_path / "lake.png")
    saved(SWEEP, tmp_path / "in/empty.png")
    assert command("cutout", tmp_path / "in", "-o", tmp_path / "out") == 1
    assert "empty.png: No subject" in capsys.readouterr().err
    assert overlap(pixels(tmp_path / "out/cup.png")[..., 3], shot[1]) > 0.95
    for flags in ([], ["--no-cut"]):
        assert command("compose", lake, photo, "--fit", 0.5, *flags, "-o", tmp_path / "a.png") == 0
        assert np.array_equal(pixels(tmp_path / "a.png"), model.compose(lake, photo, fit=0.5, cut=not flags))


def test_training_makes_only_the_masks_that_are_missing(shot, tmp_path):
    for name, photo in (("cup", shot[0]), ("empty", SWEEP), ("mine", shot[0])):
        saved(photo, tmp_path / f"{name}.png")
    mine = saved(~shot[1], tmp_path / "masks/mine.png").read_bytes()
    run = (
        "train",
        "matte",
        f"data.photos={tmp_path}",
        f"output={tmp_path / 'run'}",
        "steps=1",
        "data.validation_samples=2",
    )
    assert "add --make-masks" in command(*run)
    assert command(*run, "--make-masks") == 0
    assert overlap(harmony.read(tmp_path / "masks/cup.png").pixels[..., 0], shot[1]) > 0.95
    assert not pixels(tmp_path / "masks/empty.png").any() and (tmp_path / "masks/mine.png").read_bytes() == mine


def test_offline_one_sentence_says_what_to_do(tmp_path):
    arguments = [sys.executable, "-m", "harmony", "cutout", EXAMPLES / "scenes/portrait.jpg", "-o", tmp_path / "a.png"]
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    done = subprocess.run(arguments, env=offline, capture_output=True, text=True)
    assert done.returncode == 1 and "connect to the internet" in done.stderr and "Traceback" not in done.stderr
