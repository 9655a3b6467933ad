"""The matcher's examples."""

import cv2
import numpy as np
import pytest
from helpers import command, saved, scene

from harmony import Picture
from harmony.data import lights
from harmony.data.relighting import Example
from harmony.data.scene_kinds import DAY, NIGHT, UNKNOWN
from harmony.data.skies import sky_of
from harmony.data.view_bank import ViewBank
from harmony.inference.regions import colours_of, quantiles, region_view
from harmony.training import config
from harmony.training.matcher_task import MatcherTask
from harmony.weights import checkpoints


@pytest.fixture
def disc():
    return cv2.circle(np.zeros(scene("tulips").shape[:2], np.uint8), (120, 100), 50, 255, -1)


def test_nothing_across_the_edge_reaches_a_view(disc):
    photo = scene("tulips")
    for mask in (disc, ~disc):
        one, other = (region_view(Picture(x), mask) for x in (photo, np.where(mask[..., None], photo, ~photo)))
        seen = one.weights > 1e-3
        assert np.abs(one.image - other.image).max() < 0.01
        assert np.abs(one.pixels.astype(int) - other.pixels)[seen].max() <= 1


def test_relighting_a_cached_view_shows_what_a_relit_photograph_would(disc, tmp_path):
    """Any difference would give the light away, and be learned in place of it."""
    photo, light = scene("tulips"), lights.gains(np.log([0.4, 0.5, 0.6]))
    for name in "ab":
        saved(photo, tmp_path / f"{name}.png")
    task = MatcherTask(config.read("default", [f"data.photos={tmp_path}"]), held_out=True)
    task.prepare(checkpoints.load("default"))
    rng = np.random.default_rng(0)
    own, other = task.bank.view(rng, photo, disc), task.bank.view(rng, photo, ~disc)
    task.bank.flush()
    trained = task.encode(rng, Example(own, other, own.pixels, light(other.pixels), own.pixels))["colours"][1].numpy()
    shown = region_view(Picture(light(photo)), ~disc)
    colours, weights = colours_of(shown.pixels, shown.weights)
    patches = np.tile(cv2.resize(weights, (8, 8), interpolation=cv2.INTER_AREA).ravel(), 2)
    assert np.abs(trained - colours)[np.r_[weights.ravel(), patches, np.ones(16)] > 0.1].max() < 1.5 / 255


def test_matching_quantiles_recovers_a_change():
    photo, weights = scene("portrait", 64), np.ones((64, 64), np.float32)
    changed = (200 * (photo / 255) ** np.array([1.2, 1.4, 1.6])).astype(np.uint8)
    found = lights.matching(quantiles(photo, weights), quantiles(changed, weights))
    assert np.abs(found(photo).astype(int) - changed).mean() < 2


def falling_on(picture, kind=UNKNOWN):
    view = ViewBank(None, bfloat16=False, labelled=False).view(np.random.default_rng(0), picture, kind=kind)
    return np.exp(lights.falling_on(view))


def test_the_rule_finds_dusk_and_leaves_daylight():
    assert falling_on(scene("launch-pad")).max() < 0.85
    assert falling_on(scene("blossom")) == pytest.approx(1, abs=0.08)


def test_a_dark_scene_is_dim_if_it_is_a_night_or_has_nothing_bright():
    dim = scene("tulips") // 3
    backdrop = cv2.circle(dim.copy(), (100, 100), 25, (240, 240, 240), -1)
    assert falling_on(backdrop, DAY).mean() > 0.75 > 0.6 > falling_on(dim, DAY).mean()
    assert falling_on(backdrop, NIGHT).mean() < 0.5


def test_a_cameras_own_sky_is_what_lights_its_land(tmp_path):
    photo = scene("tulips")
    photo[:70] = np.linspace((120, 170, 240), (220, 230, 250), 70)[:, None]
    bank = ViewBank(checkpoints.load("default").backbone, bfloat16=False, labelled=False)
    bank.add_timelapse(np.random.default_rng(0), [saved(photo // n, tmp_path / f"{n}.png") for n in (1, 6)])
    lapse = next(lapse for lapse in bank.lapses if lapse.skyline)
    assert lapse.frames[0].other.quantiles[3, 2] > 230 and [land.kind for land, _ in lapse.frames] == [DAY, NIGHT]


def test_a_skyline_is_found_and_a_flower_bed_has_none():
    photo = scene("tulips")
    labels = np.zeros(photo.shape[:2], np.uint8)
    assert sky_of(photo[::-1].copy(), labels) is None
    photo[:70] = np.linspace((120, 170, 240), (220, 230, 250), 70)[:, None]
    sky = sky_of(photo, labels)
    assert sky[:64].all() and not sky[76:].any()


def test_time_lapses_are_learned_from_and_checked(tmp_path):
    for name in ("portrait", "tulips"):
        saved(scene(name, 64), tmp_path / f"photos/{name}.png")
        for n in (1, 3):
            saved(scene(name, 64) // n, tmp_path / f"cameras/{name}/{n}.png")
    settings = [f"data.photos={tmp_path}/photos", "steps=2", "batch=4", "data.validation_samples=4"]
    settings += [f"output={tmp_path}/run", "data.examples.timelapse=1"]
    assert "two or more folders" in command("train", "default", *settings, f"data.timelapses={tmp_path}/photos")
    assert command("train", "default", *settings, f"data.timelapses={tmp_path}/cameras") == 0
    assert "cameras" in checkpoints.notes(tmp_path / "run/best.safetensors")["lineage"]["data"]


def test_what_is_transparent_does_not_count_in_a_view(disc):
    view = region_view(Picture(np.full((*disc.shape, 3), 200, np.uint8), disc), None)
    assert quantiles(view.pixels, view.weights).min() > 198
