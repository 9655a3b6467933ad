"""An edit follows the light, and not a model's wavering."""

import cv2
import numpy as np
import pytest
from helpers import scene

from harmony import Edit
from harmony.edit.smoothing import SCENE, Glance, Smoother, Subject, delayed

GREY = Subject(np.full((8, 8, 3), 128, np.uint8), np.full((8, 8), 255, np.uint8), (0.4, 0.4, 0.2, 0.2))
LAKE, MEADOW = (cv2.resize(scene(name), (SCENE[0] + 200, SCENE[1] + 20)) for name in ("lake", "meadow"))


def followed(lights, scenes=None, answers=None, noise=0.0):
    """The grey's level in each frame of a shaky pan, under a model whose answer is the light, and how often it ran."""
    smoother, rng, calls = Smoother(), np.random.default_rng(0), []

    def analyse(number):
        calls.append(number)
        return Edit(Edit().curves * np.float32(np.mean((answers or lights)[number]) + rng.normal(0, noise)))

    def seen():
        for n, light in enumerate(lights):
            shift = np.float32([[1, 0, -n], [0, 1, -10 + 4 * np.sin(n / 4)]])
            view = cv2.warpAffine(scenes[n] if scenes else LAKE, shift, SCENE) * np.reshape(light, (-1, 1, 1))
            glance = Glance(n / 30, cv2.convertScaleAbs(view), np.full(SCENE[::-1], 255, np.uint8), GREY)
            yield smoother.see(glance, lambda n=n: analyse(n))

    return np.array([GREY.under(smoother.edit()).mean() for _ in delayed(seen())]), len(calls)


def test_steady_light_gives_a_steady_edit_from_few_analyses():
    levels, calls = followed([1] * 120, noise=0.1)
    assert np.abs(np.diff(levels)).max() < 0.4 and abs(levels[60:].mean() - 128) < 6 and calls <= 15


@pytest.mark.parametrize("frames", [1, 15, 60])
@pytest.mark.parametrize("end", [0.5, 0.9])
def test_a_change_of_light_is_followed_within_half_a_second(frames, end):
    lights = np.interp(np.arange(110), (29, 29 + frames), (1, end))
    levels, _ = followed(list(lights))
    assert (levels[15:] <= 128 * lights[:-15] + 1).all() and (levels[:-15] >= 128 * lights[15:] - 1).all()


def test_a_subject_that_slowly_darkens_is_kept_as_bright():
    smoother, greys = Smoother(), np.interp(np.arange(100), (20, 80), (128, 90))
    subjects = [GREY._replace(pixels=np.full((8, 8, 3), round(grey), np.uint8)) for grey in greys]

    def seen():
        for n, subject in enumerate(subjects):
            glance = Glance(n / 30, LAKE[:144, :256], np.full(SCENE[::-1], 255, np.uint8), subject)
            smoother.see(glance, lambda n=n: Edit(Edit().curves * np.float32(128 / greys[n])))
            yield subject

    errors = [subject.under(smoother.edit()).mean() - 128 for subject in delayed(seen())]
    assert np.abs(errors).max() < 128 * (greys[65] / greys[80] - 1) / 2  # a quarter of a second


def test_a_change_in_the_sky_alone_is_followed():
    dusk = np.where(np.arange(SCENE[1]) < 50, 0.5, 1)
    levels, _ = followed([1] * 20 + [dusk] * 20)
    assert levels[25] == pytest.approx(128 * dusk.mean(), abs=1)


def test_a_flash_is_followed_and_leaves_no_trace():
    lights = [0.5] * 23 + [0.9] + [0.5] * 20
    assert followed(lights)[0] == pytest.approx(128 * np.array(lights), abs=0.5)


def test_a_cut_starts_afresh_even_in_the_same_light():
    other = cv2.convertScaleAbs(MEADOW * (LAKE.mean((0, 1)) / MEADOW.mean((0, 1))))
    answers = [1.0] * 23 + [0.7] * 20
    assert followed([1] * 43, [LAKE] * 23 + [other] * 20, answers)[0] == pytest.approx(128 * np.array(answers), abs=0.1)
