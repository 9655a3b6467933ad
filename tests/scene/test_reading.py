"""What is measured in a scene: its sun, its shade, its noise and its focus."""

import cv2
import numpy as np
import pytest
from helpers import scene

from harmony import Picture
from harmony.scene import focus, grain
from harmony.scene.daylight import SOFT, Daylight
from harmony.scene.outline import is_severed

FOOT = np.array([0.5, 0.85])


def outdoors(left, right, land):
    """A sky that runs from one colour to another, over land."""
    picture = np.linspace(left, right, 240)[None].repeat(160, 0)
    picture[80:] = land
    return picture.astype(np.uint8)


def light(picture, foot=FOOT):
    return Daylight.of(Picture(picture)).shadow(foot)


def test_shadows_fall_away_from_the_pale_side_of_a_clear_sky():
    picture = outdoors((160, 200, 245), (90, 150, 230), (190, 175, 150))
    right, left = light(picture), light(picture[:, ::-1].copy())
    assert right.offset[0] > 0.5 and left.offset[0] < -0.5
    assert right.opacity > 0.6 and right.softness < 3


def test_a_sun_with_no_side_is_overhead():
    shadow = light(outdoors((110, 160, 235), (110, 160, 235), (190, 175, 150)))
    assert shadow.length == 0 and shadow.opacity > 0.6


def test_a_sun_in_view_throws_shadows_towards_the_camera():
    away = np.hypot(*(np.mgrid[:160, :240] - np.array([60, 170])[:, None, None]))[..., None]
    picture = ((200, 110, 60) + np.exp(-away / 25) * (55, 145, 170)).astype(np.uint8)
    picture[80:] = (60, 40, 30)
    across, down = light(picture, np.array([0.3, 0.85])).offset
    assert across < -0.3 and down > 0.2


@pytest.mark.parametrize(
    "picture",
    [
        outdoors((225, 225, 228), (200, 200, 205), (120, 130, 100)),
        outdoors((40, 60, 120), (20, 30, 90), (25, 25, 30)),
        np.full((90, 120, 3), 255, np.uint8),
        np.zeros((1, 1, 3), np.uint8),
    ],
    ids=["overcast", "dusk", "white", "a pixel"],
)
def test_with_no_sun_to_tell_the_light_is_soft(picture):
    assert light(picture) == SOFT


def test_ground_that_is_in_shade_gets_no_second_sun():
    picture = outdoors((160, 200, 245), (90, 150, 230), (190, 175, 150))
    picture[120:150, 90:150] = (50, 52, 60)
    assert light(picture) == SOFT


def test_the_sky_is_told_from_the_land_and_from_a_studio():
    lake = Daylight.of(Picture(scene("lake")))
    assert lake.is_sky(np.array([0.7, 0.25])) and not lake.is_sky(np.array([0.3, 0.9]))
    for colour in (240, (90, 150, 230)):
        assert not Daylight.of(Picture(np.full((90, 120, 3), colour, np.uint8))).is_sky(FOOT)


def test_a_bust_is_told_from_what_was_cropped_tightly():
    bust = cv2.ellipse(np.zeros((200, 200), np.uint8), (100, 210), (95, 90), 0, 0, 360, 255, -1)
    bust = cv2.circle(bust, (100, 70), 55, 255, -1)
    ball = cv2.circle(np.zeros((201, 201), np.uint8), (100, 100), 100, 255, -1)
    assert is_severed(bust)
    assert not any(map(is_severed, (ball, np.full((200, 120), 255, np.uint8), np.pad(bust, 4))))


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("sigma", [3, 10])
def test_noise_is_remade_at_its_size_and_in_its_colours(sigma, channels):
    clean = scene("tulips", 500) // 2 + 60
    noisy = (clean + np.random.default_rng(1).normal(0, sigma, (500, 500, channels))).round().astype(np.uint8)
    tile = grain.tile(grain.measure(Picture(noisy))) * 255
    assert tile.std() == pytest.approx(sigma, rel=0.15)
    assert (np.corrcoef(tile[..., 0].ravel(), tile[..., 2].ravel())[0, 1] > 0.8) == (channels == 1)


@pytest.mark.parametrize("sigma", [1.5, 3, 6])
def test_blur_is_read_through_noise(sigma):
    squares = np.kron(np.random.default_rng(0).integers(40, 215, (8, 8, 1)), np.ones((60, 60, 3)))
    soft = cv2.GaussianBlur(squares, (0, 0), sigma) + np.random.default_rng(1).normal(0, 4, squares.shape)
    assert focus.measure(Picture(soft.round().astype(np.uint8))) == pytest.approx(sigma, rel=0.15)


def test_a_picture_with_no_edge_tells_no_focus():
    assert focus.measure(Picture(np.full((200, 200, 3), 90, np.uint8))) is None
