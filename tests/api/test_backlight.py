"""Enhancement lifts what stands against the light, and nothing that is merely dark."""

import cv2
import numpy as np
import pytest
from helpers import EXAMPLES, distance, scene

import harmony
from harmony import Edit
from harmony.inference import backlight


def before_sky(exposure, name="astronaut.png"):
    """A cut-out at the foot of a bright sky, and its opacity."""
    cutout = harmony.read(EXAMPLES / "cutouts" / name).preview(300)
    sky = np.linspace((170, 200, 240), (240, 240, 235), 330)[:, None].repeat(400, 1).round().astype(np.uint8)
    dimmed = np.dstack([(cutout.pixels * exposure).round().astype(np.uint8), cutout.alpha])
    return harmony.compose(sky, dimmed, at=(200, 335 - cutout.size[1] / 2))


@pytest.mark.parametrize("name", ["astronaut.png", "bear.webp"])
def test_a_backlit_subject_is_lifted_and_the_sky_stays(name):
    photo, mask = before_sky(0.3, name)
    result = harmony.enhance(photo)
    assert result[mask == 255].mean() > 1.5 * photo[mask == 255].mean()
    change = result.astype(float) - photo
    assert np.abs(change[mask == 0]).mean() < 4 and result[mask == 0].max() < 250
    outside = cv2.distanceTransform((mask == 0).view(np.uint8), cv2.DIST_L2, 3)
    for row in range(60, 300, 40):  # no halo: beside the subject, the sky changes as it does far from it
        near, far = (change[row][(outside[row] > 0) & x] for x in (outside[row] < 8, outside[row] > 25))
        assert not len(near) or distance(near.mean(0), far.mean(0)) < 2


def test_a_real_backlit_cliff_is_lifted():
    photo = scene("lake")
    result, cliff, sky = harmony.enhance(photo), np.s_[150:, :80], np.s_[30:110, 120:]
    assert result[cliff].mean() > 1.5 * photo[cliff].mean() and distance(result[sky], photo[sky]) < 3


def test_what_is_dark_in_good_light_is_not_taken_for_backlit():
    portrait, mask = before_sky(1)
    suit = portrait.copy()
    suit[170:][mask[170:] > 127] //= 6
    on_black = np.where(mask[..., None] > 127, portrait, np.uint8(12))
    black_fur = np.full((330, 400, 3), 215, np.uint8)
    bear = harmony.read(EXAMPLES / "cutouts/bear.webp").preview(240)
    black_fur = harmony.compose(black_fur, np.dstack([bear.pixels[..., [1, 1, 1]] // 3, bear.alpha]))[0]
    for photo in (portrait, suit, on_black, black_fur):
        small = cv2.resize(photo / np.float32(255), (backlight.SIZE,) * 2, interpolation=cv2.INTER_AREA)
        edit = backlight.lifted(Edit(), small, np.ones(small.shape[:2], np.float32))
        assert np.abs(edit.curves - Edit().curves).max() < 3 / 255


def test_the_lift_comes_in_gradually():
    lifts = []
    for exposure in np.linspace(0.3, 1, 71):
        photo, mask = before_sky(exposure)
        lifts.append((harmony.enhance(photo).astype(float) - photo)[mask == 255].mean())
    assert lifts[0] > lifts[-1] + 20 and np.abs(np.diff(lifts)).max() < 4
