"""Large holes get the picture's own texture."""

import cv2
import numpy as np
import pytest
from helpers import EXAMPLES, distance, psnr, scene

import harmony
from harmony.inference import texture


def disc(shape, radius, at=None):
    return cv2.circle(np.zeros(shape[:2], np.uint8), at or (shape[1] // 2, shape[0] // 2), radius, 1, -1) > 0


def detail(image, where):
    return np.abs(cv2.Laplacian(image, cv2.CV_32F))[where].mean()


def noisy(image, deviation=3):
    return (image + np.random.default_rng(0).normal(0, deviation, image.shape)).clip(0, 255).round().astype(np.uint8)


def wall(height, width, course):
    y, x = np.mgrid[:height, :width]
    mortar = (y % course < course / 6) | ((x + y // course % 2 * 1.5 * course) % (3 * course) < course / 6)
    return noisy(np.where(mortar[..., None], (200, 195, 185), (150, 70, 50))), mortar


@pytest.mark.parametrize(
    ("size", "course", "radius", "at"), [(400, 17, 50, None), (1100, 23, 170, None), (400, 18, 60, (399, 399))]
)
def test_courses_of_brick_line_up(size, course, radius, at):
    bricks, mortar = wall(size, size, course)
    hole = disc(bricks.shape, radius, at)
    found = harmony.inpaint(bricks, hole)[..., 1] > 130
    assert (found & mortar)[hole].sum() / (found | mortar)[hole].sum() > 0.8


@pytest.mark.parametrize(
    ("name", "at"),
    [("scenes/lake.jpg", (400, 420)), ("backgrounds/quay.jpg", (690, 620)), ("backgrounds/shore.jpg", (600, 130))],
)
def test_water_and_concrete_keep_their_detail(name, at):
    photo = harmony.read(EXAMPLES / name).pixels
    result, core = harmony.inpaint(photo, disc(photo.shape, 50, at)), disc(photo.shape, 45, at)
    assert 0.7 < detail(result, core) / detail(photo, core) < 1.3


def test_a_clear_sky_stays_clear_beside_other_things():
    sky = noisy(np.linspace((70, 120, 200), (190, 210, 235), 400)[:, None].repeat(500, 1), 2)
    sky[:, 130:175], sky[60:100, 330:400] = scene("portrait", 400)[:, 150:195], (200, 30, 30)
    hole = disc(sky.shape, 65)
    result = harmony.inpaint(sky, hole)
    assert np.abs(cv2.blur(result.astype(np.float32) - sky, (7, 7)))[hole].max() < 7
    assert 0.7 < detail(result, hole) / detail(sky, hole) < 1.3


def test_a_long_thin_hole_is_filled_sharply():
    bricks, hole = wall(120, 1200, 20)[0], np.zeros((120, 1200), np.uint8)
    hole = cv2.line(hole, (0, 40), (1199, 80), 1, 10) > 0
    assert psnr(harmony.inpaint(bricks, hole)[hole], bricks[hole]) > 22


def test_nothing_transparent_is_copied():
    bricks, hole = wall(300, 300, 17)[0], disc((300, 300), 35)
    alpha = np.full((300, 300, 1), 255, np.uint8)
    alpha[:, :125] = 0
    one, other = (harmony.inpaint(np.dstack([np.where(alpha, bricks, x), alpha]), hole) for x in np.uint8([0, 255]))
    hole &= alpha[..., 0] > 0
    assert np.array_equal(one[hole], other[hole]) and np.array_equal(one[..., 3:], alpha)
    assert detail(one[..., :3].copy(), hole) > 0.6 * detail(bricks, hole)


def test_a_soft_edge_blends_the_fill_with_the_original():
    photo, hole = scene("tulips"), disc((256, 256), 30)
    mask = np.where(disc((256, 256), 20), 255, hole * 102).astype(np.uint8)
    share = mask[..., None] / 255
    assert distance(harmony.inpaint(photo, mask), harmony.inpaint(photo, hole) * share + photo * (1 - share)) < 0.02


@pytest.mark.parametrize("shape", [(1, 300), (40, 41), (131, 67), (333, 500)])
def test_any_large_hole_is_filled_with_the_colours_round_it(shape):
    rng = np.random.default_rng(shape[0])
    photo = noisy(np.full((*shape, 3), 120))
    for share in (0.3, 0.9):
        field = cv2.resize(rng.random((4, 4)), shape[::-1], interpolation=cv2.INTER_CUBIC)
        hole = field < np.quantile(field, share)
        assert distance(harmony.inpaint(photo * ~hole[..., None], hole)[hole], 120) < 10


def test_the_number_of_patches_does_not_grow_with_a_holes_length(monkeypatch):
    pasted, paste = [], texture._paste
    monkeypatch.setattr(texture, "_paste", lambda *given: pasted.append(paste(*given)))
    hole = np.zeros((300, 4000), bool)
    hole[120:180] = True
    harmony.inpaint(wall(300, 4000, 20)[0], hole)
    assert 0 < len(pasted) < 250
