"""Clips are harmonized, enhanced and composed as pictures are, and steadily."""

import tracemalloc

import cv2
import numpy as np
import pytest
from footage import SIZE, played, shot, written
from helpers import command, distance, saved, scene
from PIL import Image

import harmony
from harmony import HarmonyError, Layer, progress

DUSK = np.array([0.5, 0.38, 0.3])


def lossless(path, frames, **options):
    return written(path, frames, "ffv1", "yuv444p", **options)


def changes(before, after, masks):
    return np.array([(np.asarray(b, float) - a)[m > 0].mean(0) for a, b, m in zip(before, after, masks, strict=True)])


def test_a_shot_is_steady_and_follows_its_light(model, tmp_path):
    frames, masks = (np.array(x) for x in zip(*shot(48, size=(320, 192)), strict=True))
    lit = frames * np.where(np.arange(48)[:, None] < 28, 0.8, DUSK)[:, None, None]
    noise = np.random.default_rng(0).normal(0, 2, frames.shape[:3])[..., None]
    frames = (np.where(masks[..., None] > 0, frames, lit) + noise).clip(0, 255).astype(np.uint8)
    source, matte = written(tmp_path / "a.mkv", frames, "ffv1"), written(tmp_path / "matte.mp4", masks)
    model.harmonize(source, matte).save(tmp_path / "b.mp4")
    before = played(source).frames
    found = changes(before, played(tmp_path / "b.mp4").frames, masks)
    assert np.abs(np.diff(found[:28], axis=0)).max() <= 0.7 and np.abs(np.diff(found[31:], axis=0)).max() <= 0.7
    stills = changes(before[38::3], map(model.harmonize, before[38::3], masks[38::3]), masks[38::3])
    assert np.abs(found[42] - stills.mean(0)).max() < 2 + np.ptp(stills, axis=0).max()
    assert found[42].mean() < found[27].mean() - 3


def test_frames_with_nothing_or_everything_selected_are_no_error(model, tmp_path):
    frames, masks = (list(x) for x in zip(*shot(6), strict=True))
    source, nothing = lossless(tmp_path / "a.mkv", frames), 0 * masks[0]
    matte = lossless(tmp_path / "m.mkv", [nothing, masks[1], masks[2], ~nothing, nothing, masks[5]])
    before = model.relight(source, light={"warmth": 1}, strength=0)
    after = model.harmonize(source, matte, light={"exposure": -3})
    assert [distance(a, b) > 0 for a, b in zip(before, after, strict=True)] == [False, True, True, True, False, True]
    with pytest.raises(HarmonyError, match="The matte is empty"):
        model.harmonize(source, lossless(tmp_path / "empty.mkv", [nothing] * 6)).save(tmp_path / "b.mp4")
    assert not (tmp_path / "b.mp4").exists()


def test_a_clip_of_one_picture_gets_that_pictures_result(model, tmp_path):
    frame, mask = next(shot(1))
    like, cutout = scene("launch-pad"), np.dstack([frame, mask])
    place = {"at": (100, 50), "scale": 0.7, "shadow": harmony.Shadow(), "grain": 0}
    for picture, job in (
        (frame, lambda x: model.harmonize(x, mask, 0.8, True, {"across": 2}, keep_colour=0.3)),
        (frame, lambda x: model.relight(x, like)),
        (frame // 4, harmony.enhance),
        (frame // 2, lambda x: model.compose(x, cutout, **place)),
        (frame // 2, lambda x: model.compose(x, cutout, invert=True, **place)),
        (frame // 2, lambda x: model.compose(x, [Layer(cutout, **place), Layer(cutout, (40, 50), flip=True)])),
    ):
        source = written(tmp_path / "a.mov", [picture] * 3, "qtrle", "rgb24", tags={"color_range": 2})
        assert distance(list(job(source))[1], job(picture)) < 0.3 < distance(picture, job(picture))


@pytest.mark.parametrize(
    ("name", "codec", "pixels"), [("a.mov", "prores", "yuva444p10le"), ("a.webm", "libvpx-vp9", "yuva420p")]
)
def test_a_moving_cut_out_keeps_its_path_and_its_sound(model, tmp_path, name, codec, pixels):
    frames = [np.dstack([0 * frame + 200, mask * (n != 0)]) for n, (frame, mask) in enumerate(shot(8, step=6))]
    cutout = written(tmp_path / name, frames, codec, pixels, beep=("aac" if codec == "prores" else "libopus", 0, 0.1))
    still = np.full((120, 200, 3), 40, np.uint8)
    for background, count in ((still, 8), (written(tmp_path / "scene.mp4", [still] * 10), 10)):
        model.compose(background, cutout, at=(100, 110), anchor="foot", fit=0.2, strength=0).save(tmp_path / "b.mp4")
        result = played(tmp_path / "b.mp4")
        boxes = np.array([cv2.boundingRect((x[..., 1] > 120).view(np.uint8)) for x in result.frames])
        assert len(boxes) == count and not boxes[0].any() and not boxes[8:].any()
        assert boxes[1:8] == pytest.approx(np.array([(79 + 3 * n, 86, 24, 24) for n in range(7)]), abs=1.5)
        assert result.beep == pytest.approx(0.1, abs=0.008)


def test_a_looping_animation_lasts_as_long_as_its_background(model, tmp_path):
    images = [Image.fromarray(np.dstack(x)) for x in shot(2, step=50)]
    images[0].save(tmp_path / "a.webp", append_images=images[1:], duration=100, loop=0, lossless=True)
    background = written(tmp_path / "scene.mp4", [np.zeros((*SIZE[::-1], 3), np.uint8)] * 10)
    shown = [x.pixels[:, :60].any() for x in model.compose(background, tmp_path / "a.webp", strength=0)]
    assert shown == [True] * 3 + [False] * 3 + [True] * 3 + [False]


def test_memory_does_not_grow_with_length(model, tmp_path):
    peaks, pairs = [], list(shot(20))
    for repeats in (1, 4):
        source, matte = (written(tmp_path / f"{n}.mp4", x * repeats) for n, x in enumerate(zip(*pairs, strict=True)))
        tracemalloc.start()
        model.relight(source, light={"warmth": 1}, mask=matte).save(tmp_path / "b.mp4")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.3 * peaks[0]


@pytest.mark.parametrize("name", ["b.mp4", "b.gif"])
def test_an_interruption_leaves_the_old_file_and_no_other(model, tmp_path, name):
    def interrupt(_, share):
        if share > 0.5:
            raise KeyboardInterrupt

    source = written(tmp_path / "a.mp4", [frame for frame, _ in shot(8)])
    (tmp_path / name).write_text("old")
    with progress.listening(interrupt), pytest.raises(KeyboardInterrupt):
        model.relight(source, light={"warmth": 1}).save(tmp_path / name)
    assert {x.name for x in tmp_path.iterdir()} == {"a.mp4", name} and (tmp_path / name).read_text() == "old"


def test_the_commands_give_the_apis_frames(model, tmp_path, capsys):
    frames, masks = zip(*shot(4), strict=True)
    source, matte = lossless(tmp_path / "a.mkv", frames), lossless(tmp_path / "m.mkv", masks)
    for number, mask in enumerate(masks):
        saved(mask, tmp_path / f"masks/{number + 8}.png")
    for arguments, wanted in (
        (("harmonize", source, "--mask", tmp_path / "masks", "--invert"), model.harmonize(source, matte, invert=True)),
        (("relight", source, "--light", "tint=2", "--mask", matte), model.relight(source, None, {"tint": 2}, matte)),
        (("enhance", source, "--strength", 0.5), harmony.enhance(source, 0.5)),
        (
            ("compose", source, source, "--no-cut", "--scale", 0.5, "--light", "tint=2"),
            model.compose(source, source, scale=0.5, cut=False, light={"tint": 2}),
        ),
    ):
        assert command(*arguments, "-o", tmp_path / "b.mkv", "--lut", tmp_path / "b.cube") == 0
        assert np.array_equal(list(harmony.imaging.clips.read(tmp_path / "b.mkv")), list(wanted))
        wanted.edit.save(tmp_path / "wanted.cube")
        assert (tmp_path / "b.cube").read_bytes() == (tmp_path / "wanted.cube").read_bytes()
    assert "%|" in capsys.readouterr().err
    still = saved(0 * frames[0], tmp_path / "still.png")
    assert command("compose", still, source, "--mask", matte, "--strength", 0, "-o", tmp_path / "b.webp") == 0
    assert distance(list(harmony.imaging.clips.read(tmp_path / "b.webp"))[3], frames[3] * (masks[3][..., None] > 0)) < 1
    assert "give its matte with --mask" in command("compose", still, source, "-o", tmp_path / "b.mp4")
    assert "a clip's name must end in" in command("enhance", source, "-o", tmp_path / "b.png")
    assert "is one of the inputs" in command("harmonize", source, "--mask", matte, "-o", matte)
    assert "is a video" in command("inpaint", source, "--mask", still, "-o", tmp_path / "b.mp4")


def test_a_folder_of_clips_pairs_by_stem_and_replaces_only_results(tmp_path):
    frames, masks = zip(*shot(2), strict=True)
    for name in ("in/a.mov", "in/b.avi"):
        written(tmp_path / name, frames)
    written(tmp_path / "mattes/a.mp4", masks)
    for number, mask in enumerate(masks):
        saved(mask, tmp_path / f"mattes/b/{number}.png")
    run = "harmonize", tmp_path / "in", "--mask", tmp_path / "mattes", "-o", tmp_path / "out"
    assert command(*run) == command(*run) == 0
    assert {x.name for x in (tmp_path / "out").iterdir()} == {"a.mov", "b.mp4"}
    written(tmp_path / "out/b.mp4", frames)
    assert "did not write" in command(*run)


def test_a_folder_of_stills_pairs_with_a_folder_of_clips(tmp_path, capsys):
    frames = [frame for frame, _ in shot(2)]
    for stem in "abcd":
        saved(frames[0], tmp_path / f"scenes/{stem}.png")
    written(tmp_path / "objects/a.mov", frames)
    saved(frames[1], tmp_path / "objects/b.png")
    Image.fromarray(frames[0]).save(
        tmp_path / "objects/c.gif", save_all=True, append_images=[Image.fromarray(frames[1])]
    )
    command("compose", tmp_path / "scenes", tmp_path / "objects", "--no-cut", "--scale", 0.5, "-o", tmp_path / "out")
    assert {x.name for x in (tmp_path / "out").iterdir()} == {"a.mov", "b.png", "c.gif"}
    assert "has no picture named d" in capsys.readouterr().err


def test_a_mixed_folder_says_what_it_leaves_out(tmp_path, capsys):
    frames, folder = [frame for frame, _ in shot(2)], tmp_path / "in"
    video, _ = written(folder / "a.mov", frames), saved(frames[0], folder / "b.png")
    Image.fromarray(frames[0]).save(folder / "c.gif", save_all=True, append_images=[Image.fromarray(frames[1])])
    for extension, names, others in (
        ("png", {"b.png", "c.gif"}, "videos"),
        ("mp4", {"a.mp4", "c.mp4"}, "pictures"),
        ("gif", {"a.gif", "c.gif"}, "pictures"),
    ):
        assert command("enhance", folder, "-o", tmp_path / extension, "--format", extension) == 0
        assert {x.name for x in (tmp_path / extension).iterdir()} == names
        assert f"The {others} in {folder} are left out" in capsys.readouterr().err
    assert command("compose", video, folder, "--no-cut", "--scale", 0.5, "-o", tmp_path / "all") == 0
    assert {x.stem for x in (tmp_path / "all").iterdir()} == {"a", "b", "c"}
    assert "a clip's name must end in" in command("enhance", video, "-o", tmp_path / "avi", "--format", "avi")
