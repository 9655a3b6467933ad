"""What the default model makes of an object from another photograph."""

import cv2
import numpy as np
import pytest
from helpers import EXAMPLES, command, distance, pixels, saved, scene

import harmony
from harmony.api.analysis import ALREADY_RIGHT

CUP = pixels(EXAMPLES / "cutouts/cup.png")
PLACE = {"at": (250, 190), "scale": 200 / CUP.shape[1]}


def dim(name):
    return (scene(name, 512) * np.array([0.42, 0.46, 0.55])).astype(np.uint8)


def shift(result, plain, mask):
    return (result[mask == 255].astype(float) - plain[mask == 255]).mean(0)


@pytest.mark.parametrize("name", ["meadow", "blossom", "lake"])
@pytest.mark.parametrize("beyond", [0, 0.003, 0.01, 0.02])
def test_a_painted_mask_or_a_jpeg_gives_the_change_of_a_placed_cutout(model, name, beyond):
    plain, mask = harmony.compose(dim(name), CUP, **PLACE)
    placed = shift(model.compose(dim(name), CUP, **PLACE, wrap=0, grain=0, focus=0), plain, mask)
    flat = cv2.imdecode(cv2.imencode(".jpg", plain, [cv2.IMWRITE_JPEG_QUALITY, 90])[1], cv2.IMREAD_COLOR)
    painted = cv2.dilate(mask, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * round(512 * beyond) + 1,) * 2))
    assert placed.max() < -15
    assert shift(model.harmonize(flat, painted), flat, mask) == pytest.approx(placed, abs=-0.25 * placed.min())


def test_a_nudge_does_not_change_the_colour(model):
    shifts = []
    for at in ((250, 190), (254, 187)):
        place = PLACE | {"at": at}
        shifts.append(shift(model.compose(dim("meadow"), CUP, **place), *harmony.compose(dim("meadow"), CUP, **place)))
    assert shifts[0] == pytest.approx(shifts[1], abs=0.5)


@pytest.mark.parametrize("colour", [(70, 130, 40), (165, 80, 55)], ids=["grass", "brick"])
def test_a_backdrops_colour_is_not_taken_for_light(model, colour):
    photo = scene("tulips", 512)
    backdrop = (photo.mean(2, keepdims=True) / photo.mean() * colour).clip(0, 255).astype(np.uint8)
    backdrop[:70] = np.linspace((150, 190, 240), (240, 245, 250), 70)[:, None]
    plain, mask = harmony.compose(backdrop, CUP, **PLACE)
    change = shift(model.compose(backdrop, CUP, **PLACE), plain, mask)
    assert np.ptp(change) < 10 and np.abs(change).max() < 12


def test_a_dusk_with_lamps_darkens_an_object_and_a_noon_photograph(model):
    dusk, noon = scene("launch-pad", 512), scene("tulips")
    plain, mask = harmony.compose(dusk, CUP, **PLACE)
    assert model.compose(dusk, CUP, **PLACE)[mask == 255].mean() < 0.93 * plain[mask == 255].mean()
    assert model.relight(noon, like=dusk).mean() < 0.85 * noon.mean()


@pytest.mark.parametrize("invert", [False, True])
def test_a_sky_swap_leaves_the_sky_smooth_and_not_green(model, invert):
    picture = scene("tulips", 400)
    picture[:110] = np.linspace((30, 40, 95), (170, 110, 90), 110)[:, None]
    land = np.zeros(picture.shape[:2], bool)
    land[110:] = True
    result = model.harmonize(picture, land, invert=invert).astype(int)
    red, green, blue = result[:110, 200].T
    assert np.abs(np.diff(result[:110, 200], axis=0)).max() <= 4 and (green < np.maximum(red, blue)).all()
    assert invert or result[land].mean() < 0.85 * picture[land].mean()


def test_a_skyline_is_not_read_as_a_seam(model, monkeypatch):
    monkeypatch.setattr("harmony.inference.seam_reading.gather", lambda *_: pytest.fail("The seam was read."))
    picture, land = scene("tulips", 400), np.tri(400, 400, -100, bool) | (np.arange(400) > 200)[:, None]
    picture[~land] = 20, 25, 60
    assert model.harmonize(picture, land)[land].mean() < 0.8 * picture[land].mean()


def test_an_analysis_does_not_go_back_to_the_callers_picture(model):
    plain, mask = harmony.compose(dim("meadow"), CUP, **PLACE)
    wanted, analysis = model.harmonize(plain, mask, light={"contrast": 2}), model.analyse(plain, mask)
    plain[:], mask[:] = 255, 0
    assert np.array_equal(analysis.render(light={"contrast": 2}), wanted)


def test_a_region_that_is_right_is_said_to_be(model, tmp_path, capsys):
    real = scene("tulips")
    mask = cv2.circle(np.zeros(real.shape[:2], np.uint8), (120, 100), 50, 255, -1)
    for picture, right in ((real, True), (np.where(mask[..., None], real // 2, real), False)):
        analysis = model.analyse(picture, mask)
        moved = np.square(analysis.render()[mask > 0] - picture[mask > 0].astype(float)).mean() ** 0.5
        assert analysis.already_right == right and analysis.change == pytest.approx(moved, rel=0.1, abs=0.3)
        files = saved(picture, tmp_path / "a.png"), "--mask", saved(mask, tmp_path / "m.png")
        assert command("harmonize", *files, "-o", tmp_path / "out.png") == 0
        assert (f"a.png: {ALREADY_RIGHT}" in capsys.readouterr().err) == right


def test_the_commands_keep_colour(model, image, mask, pair, tmp_path):
    out, background = tmp_path / "out.png", saved(dim("meadow"), tmp_path / "scene.png")
    assert command("harmonize", pair[0], "--mask", pair[1], "--keep-colour", 1, "-o", out) == 0
    assert np.array_equal(pixels(out), model.harmonize(image, mask, keep_colour=1))
    assert (
        command("compose", background, EXAMPLES / "cutouts/cup.png", "--scale", 0.4, "--keep-colour", 1, "-o", out) == 0
    )
    kept, free = (model.compose(dim("meadow"), CUP, scale=0.4, keep_colour=k) for k in (1, 0))
    assert distance(pixels(out), kept) == 0 < distance(kept, free)
