"""A LUT gives a video editor the colours that we give."""

from dataclasses import replace

import av
import numpy as np
import pytest
from helpers import EXAMPLES, command, distance, pixels, saved

from harmony import Edit, Layer, Picture
from harmony.edit.render import apply


def through_lut3d(image, path):
    """By ffmpeg's own filter."""
    frame, graph = av.VideoFrame.from_ndarray(image, "rgb24"), av.filter.Graph()
    source = graph.add_buffer(width=frame.width, height=frame.height, format="rgb24", time_base=1)
    graph.link_nodes(source, graph.add("lut3d", file=str(path)), graph.add("buffersink")).configure()
    graph.push(frame)
    return graph.pull().to_ndarray(format="rgb24")


@pytest.mark.parametrize("options", [{}, {"strength": 0.6, "keep_colour": 0.5}])
def test_ffmpeg_gives_our_pixels(model, image, tmp_path, options):
    analysis = model.analyse_light(image, like=EXAMPLES / "backgrounds/sunset.jpg")
    edit = analysis.edit(light={"warmth": 3, "saturation": 2, "contrast": 2}, **options)
    edit.save(tmp_path / "look.cube")
    assert distance(through_lut3d(image, tmp_path / "look.cube"), analysis.apply(edit)) < 0.7
    assert distance(image, analysis.apply(edit)) > 3


def test_a_steep_curve_gets_a_finer_table(image, tmp_path):
    edit, dark = Edit(Edit().curves ** 0.5), image // 6 + 3
    edit.save(tmp_path / "look.cube")
    assert distance(through_lut3d(dark, tmp_path / "look.cube"), apply(Picture(dark), edit).pixels) < 0.8


def test_a_gain_that_varies_is_taken_where_the_object_is(model, image, tmp_path):
    patch, mask = np.full((20, 20, 4), (90, 90, 90, 255), np.uint8), np.zeros(image.shape[:2], np.uint8)
    mask[50:70, 160:180] = 255
    for analysis in (model.analyse(image, mask), model.analyse_layer(image, Layer(patch, (170, 60), cut=False))):
        ramp = np.linspace(0.5, 1.5, 48, dtype=np.float32)[:, None] * np.ones((48, 1, 3), np.float32)
        edit = replace(Edit(gain=ramp), region=analysis.edit(light={"across": 1}).region)
        edit.save(tmp_path / "look.npz")
        Edit.load(tmp_path / "look.npz").save(tmp_path / "look.cube")
        assert through_lut3d(patch[..., :3].copy(), tmp_path / "look.cube").mean() == pytest.approx(90 * 1.39, abs=1.5)


def test_the_commands_save_one(image, pair, tmp_path):
    table, relight = tmp_path / "look.cube", ("relight", "--light", "warmth=3")
    assert command(*relight, pair[0], "-o", tmp_path / "out.png", "--lut", table) == 0
    assert distance(through_lut3d(image, table), pixels(tmp_path / "out.png")) < 0.7
    for name, *rest in (
        ("harmonize", "--mask", pair[1]),
        ("compose", EXAMPLES / "cutouts/cup.png", "--fit", 0.5),
        ("enhance",),
    ):
        table.unlink()
        assert command(name, pair[0], *rest, "-o", tmp_path / "out.png", "--lut", table) == 0
        assert "LUT_3D_SIZE" in table.read_text()
    assert "must end in .cube" in command(*relight, pair[0], "-o", tmp_path / "no.png", "--lut", tmp_path / "look.txt")
    assert not (tmp_path / "no.png").exists()


def test_a_folder_gets_one_for_each_and_loses_no_other(image, tmp_path):
    saved(image, tmp_path / "in/a.png")
    run = "relight", tmp_path / "in", "--light", "warmth=3", "-o", tmp_path / "out", "--lut"
    assert "must be a folder" in command(*run, tmp_path / "look.cube")
    assert command(*run, tmp_path / "luts") == command(*run, tmp_path / "luts") == 0
    (tmp_path / "luts/a.cube").write_text("a colourist's own")
    assert "did not write" in command(*run, tmp_path / "luts")
