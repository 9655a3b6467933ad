"""All that a clip holds survives, or it is refused by name."""

import sys

import av
import numpy as np
import pytest
from footage import BT709, SIZE, played, shot, written
from helpers import distance, saved
from PIL import Image, ImageSequence

import harmony
from harmony import HarmonyError
from harmony.imaging import clips
from harmony.imaging.clips import mattes
from harmony.imaging.raster import upright

LIGHT = {"exposure": -3, "warmth": 4, "saturation": 2}
FRAMES, MASKS = (list(x) for x in zip(*shot(12), strict=True))


def corner(picture):
    mask = np.zeros(picture.shape[:2], np.uint8)
    mask[9:61, 7:70] = 255
    return mask


@pytest.mark.parametrize(
    ("source", "target", "options"),
    [
        ("a.mp4", "b.mp4", {"beep": ("aac", 0, 0.2)}),
        ("a.mp4", "b.mp4", {"beep": ("aac", 0.15, 0.3), "times": [0, 1, 2, 5, 6, 7, 11, 12, 13, 14, 20, 21]}),
        ("a.mp4", "b.webm", {"beep": ("aac", 0, 0.3), "times": range(3, 15)}),
        ("a.mov", "b.mp4", {"beep": ("pcm_s16le", 0, 0.1), "turn": -90}),
        ("a.ts", "b.mkv", {"beep": ("mp2", 50, 50.2), "times": range(1500, 1512)}),
        ("a.mp4", "b.mov", {"turn": 180, "tags": BT709 | {"color_range": 2}}),
        ("a.mp4", "b.mp4", {"turn": 90, "tags": {"colorspace": 6, "color_primaries": 6, "color_trc": 6}}),
        ("a.mp4", "b.mp4", {"pixels": "yuv420p10le"}),
        ("a.mov", "b.mov", {"codec": "prores", "pixels": "yuv422p10le"}),
    ],
)
def test_frames_times_sound_and_tags_survive(model, tmp_path, source, target, options):
    before = played(source := written(tmp_path / source, FRAMES, **options))
    mask = corner(before.frames[0])
    harmony.write(model.relight(source, light=LIGHT, mask=mask), tmp_path / target)
    after, wanted = played(tmp_path / target), model.relight(before.frames[5].copy(), light=LIGHT, mask=mask)
    assert after.times == pytest.approx(before.times, abs=1e-3) and after.facts == before.facts
    assert after.beep == pytest.approx(before.beep, abs=0.008)
    for region in (np.s_[12:58, 10:66], np.s_[64:, :]):
        assert np.abs((after.frames[5] - wanted.astype(float))[region].mean((0, 1))).max() < 1.5
    assert distance(after.frames[5], wanted) < 3.5 < distance(wanted[mask > 0], before.frames[5][mask > 0]) / 3


@pytest.mark.parametrize(("size", "matrix"), [((1280, 720), 1), ((640, 480), 5)])
def test_an_untagged_clip_is_read_as_players_read_it(model, tmp_path, size, matrix):
    red = np.full((*size[::-1], 3), (200, 60, 40), np.uint8)
    result = model.relight(written(tmp_path / "a.mp4", [red], tags={}, matrix=matrix), light=LIGHT)
    result.save(tmp_path / "b.mp4")
    after = played(tmp_path / "b.mp4", matrix)
    assert distance(after.frames[0], model.relight(red, light=LIGHT)) < 1.5 and after.facts["colorspace"] == 2


@pytest.mark.parametrize(("size", "turn"), [(SIZE, 0), ((159, 97), 90), ((159, 97), 180), ((159, 97), -90)])
def test_values_outside_the_matte_stay_as_they_are_stored(model, tmp_path, size, turn):
    noise = np.random.default_rng(0).integers(256, size=(2, *size[::-1], 3), dtype=np.uint8)
    source = written(tmp_path / "a.mkv", noise, "ffv1", turn=turn)
    mask = corner(played(source).frames[0])
    model.relight(source, light=LIGHT, mask=mask).save(tmp_path / "b.mkv")
    old, new = (list(clips.read(x).frames())[1].planes for x in (source, tmp_path / "b.mkv"))
    stored = np.rot90(mask, -turn // 90) > 0
    touched = np.pad(stored, [(0, side % 2) for side in stored.shape]).reshape(len(old[1]), 2, -1, 2).any((1, 3))
    for before, after, region in zip(old, new, (stored, touched, touched), strict=True):
        assert np.array_equal(before[~region], after[~region]) and (before != after)[region].mean() > 0.7


def test_an_odd_size_is_kept(model, tmp_path):
    source = written(tmp_path / "a.webm", [x[:95, :159] for x in FRAMES[:2]], "libvpx-vp9")
    model.relight(source, light=LIGHT).save(tmp_path / "b.mp4")
    assert played(tmp_path / "b.mp4").frames.shape == (2, 95, 159, 3)


def test_frames_that_an_edit_list_hides_do_not_count(tmp_path):
    footage = clips.read(written(tmp_path / "a.mp4", FRAMES, times=range(-4, 8)))
    assert footage.count == len(list(footage)) == 8


@pytest.mark.parametrize(("transfer", "name"), [(16, "PQ"), (18, "HLG")])
def test_hdr_is_refused_by_name(tmp_path, transfer, name):
    source = written(tmp_path / "a.mp4", FRAMES[:1], pixels="yuv420p10le", tags=BT709 | {"color_trc": transfer})
    with pytest.raises(HarmonyError, match=rf"a\.mp4: it is HDR \({name}\)"):
        harmony.enhance(source)


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "mov"])
def test_a_file_that_is_cut_short_is_refused(tmp_path, suffix):
    source = written(tmp_path / f"a.{suffix}", FRAMES * 4)
    source.write_bytes(source.read_bytes()[: source.stat().st_size * 2 // 3])
    with pytest.raises(HarmonyError, match="cut short"):
        harmony.enhance(source)


def test_a_playlist_is_no_video(tmp_path):
    written(tmp_path / "other.mp4", FRAMES)
    (tmp_path / "a.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    with pytest.raises(HarmonyError, match=r"a\.mp4"):
        clips.read(tmp_path / "a.mp4")


def test_without_the_extra_a_video_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(HarmonyError, match=r"needs the extra `video`.*pip install"):
        harmony.enhance("a.mp4")


@pytest.mark.parametrize("suffix", ["mov", "webm", "mkv", "webp"])
def test_transparency_is_kept_or_its_loss_refused(model, tmp_path, suffix):
    source = written(tmp_path / "a.webm", map(np.dstack, shot(3)), "libvpx-vp9", "yuva420p")
    (result := model.relight(source, light=LIGHT)).save(tmp_path / f"b.{suffix}")
    assert distance(list(clips.read(tmp_path / f"b.{suffix}"))[2].astype(np.uint8).alpha, MASKS[2]) < 1
    with pytest.raises(HarmonyError, match="would lose the clip's transparency"):
        result.save(tmp_path / "b.mp4")


@pytest.mark.parametrize(("suffix", "loop"), [("gif", {"loop": 2}), ("gif", {}), ("webp", {"loop": 3})])
def test_an_animation_keeps_every_frame_and_delay(model, tmp_path, suffix, loop):
    images, delays = [Image.fromarray(x) for x in FRAMES[:4]], [40, 200, 30, 70]
    images[0].save(source := tmp_path / f"a.{suffix}", append_images=images[1:], duration=delays, **loop)
    model.relight(source, light=LIGHT, mask=MASKS[0]).save(tmp_path / f"b.{suffix}")
    with Image.open(source) as before, Image.open(tmp_path / f"b.{suffix}") as after:
        assert after.info.get("loop") == loop.get("loop")
        for old, new, delay in zip(ImageSequence.Iterator(before), ImageSequence.Iterator(after), delays, strict=True):
            wanted = model.relight(np.array(old.convert("RGB")), light=LIGHT, mask=MASKS[0])
            assert distance(new.convert("RGB"), wanted) < (2 if suffix == "gif" else 0.2)
            assert new.info["duration"] == delay
    assert clips.is_ours(tmp_path / f"b.{suffix}") and not clips.is_ours(source)


def test_a_transparent_gif_leaves_no_trail(model, tmp_path):
    images = [Image.fromarray(np.dstack(x)) for x in shot(3, step=9)]
    images[0].save(tmp_path / "a.gif", append_images=images[1:], disposal=2, duration=50)
    model.relight(tmp_path / "a.gif", light=LIGHT).save(tmp_path / "b.gif")
    with av.open(tmp_path / "b.gif") as container:
        for frame, image in zip(container.decode(video=0), images, strict=True):
            assert np.array_equal(frame.to_ndarray(format="rgba")[..., 3], np.array(image)[..., 3])


@pytest.mark.parametrize("kind", ["limited", "full", "mistagged", "alpha", "red", "small", "turned", "folder"])
def test_every_kind_of_matte_selects_the_same(tmp_path, kind):
    masks = [x * (n not in (kind == "red", 7)) for n, x in enumerate(MASKS)]
    noisy = [(x + np.random.default_rng(0).normal(0, 1.5, x.shape)).clip(0, 255).astype(np.uint8) for x in masks]
    matte = tmp_path / "matte.mov"
    if kind == "folder":
        for number, mask in enumerate(masks):
            saved(mask, (matte := tmp_path / "masks") / f"frame{number + 1}.png")
    elif kind == "alpha":
        written(matte, map(np.dstack, zip(FRAMES, masks, strict=True)), "prores", "yuva444p10le")
    else:
        frames = {
            "mistagged": [(16 + x * (219 / 255)).astype(np.uint8) for x in noisy],
            "red": [np.dstack([x, 0 * x, 0 * x]) for x in masks],
            "small": [x[::2, ::2] for x in noisy],
            "turned": [upright(x, 6) for x in noisy],
        }.get(kind, noisy)
        written(matte, frames, tags={"color_range": 1 + (kind in ("full", "mistagged"))}, turn=90 * (kind == "turned"))
    pairs = mattes.paired(clips.read(written(tmp_path / "a.mp4", FRAMES)), matte)
    for (_, found), wanted in zip(pairs(), masks, strict=True):
        assert distance(found, wanted) < (3 if kind in ("red", "small") else 0.1) and found.max() == wanted.max()


def test_a_matte_of_another_length_or_shape_is_refused_before_the_work(model, tmp_path):
    source = written(tmp_path / "a.mp4", FRAMES)
    saved(MASKS[0], tmp_path / "one/1.png")
    for matte, message in (
        (written(tmp_path / "short.mp4", MASKS[1:]), "has 11 frames, but .* has 12"),
        (written(tmp_path / "square.mp4", [x[:, :96] for x in MASKS]), "is 96x96 but .* is 160x96"),
        (tmp_path / "one", "has 1 masks"),
        (MASKS[0][:, :96], "another aspect ratio"),
        (np.full_like(MASKS[0], 255), "leaves no background"),
    ):
        with pytest.raises(HarmonyError, match=message):
            model.harmonize(source, matte)
