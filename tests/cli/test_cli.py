"""The commands give the API's pixels, and lose nothing."""

import subprocess
import sys

import numpy as np
import pytest
from helpers import EXAMPLES, command, pixels, saved

import harmony
from harmony.cli import batch
from harmony.inference import devices


def test_each_command_gives_the_apis_pixels(model, image, mask, pair, tmp_path):
    source, cutout, like = pair[0], EXAMPLES / "cutouts/cup.png", EXAMPLES / "scenes/meadow.jpg"
    runs = [
        (["harmonize", "--mask", pair[1]], model.harmonize(image, mask)),
        (
            [
                "harmonize",
                "--mask",
                pair[1],
                "--invert",
                "--strength",
                0.5,
                "--light",
                "warmth=1",
                "--light",
                "tint=-1",
            ],
            model.harmonize(image, mask, 0.5, True, {"warmth": 1, "tint": -1}),
        ),
        (["harmonize", "--mask", pair[1], "--model", "dht-small"], harmony.load("dht-small").harmonize(image, mask)),
        (
            ["compose", cutout, "--at", "-5,60", "--scale", 0.2, "--rotate", -30, "--flip"],
            model.compose(image, cutout, (-5, 60), 0.2, -30, True),
        ),
        (["compose", source, "--mask", pair[1], "--flip"], model.compose(image, np.dstack([image, mask]), flip=True)),
        (["relight", "--like", like, "--mask", pair[1]], model.relight(image, like, mask=mask)),
        (["inpaint", "--mask", pair[1]], harmony.inpaint(image, mask)),
        (["enhance", "--strength", 0.7], harmony.enhance(image, 0.7)),
    ]
    for (name, *options), expected in runs:
        assert command(name, source, *options, "-o", tmp_path / "out.png") == 0
        assert np.array_equal(pixels(tmp_path / "out.png"), expected), name


def test_a_batch_goes_on_past_bad_files_and_shares_no_output(model, image, mask, tmp_path, capsys):
    for name, array in (("a.png", image), ("a.webp", image // 2), ("a_png.png", image // 3), ("lonely.png", image)):
        saved(array, tmp_path / "in" / name, lossless=True)
    (tmp_path / "in/broken.jpg").write_text("no")
    (tmp_path / "in/._a.png").write_text("a resource fork")
    for name in ("a.PNG", "a_png.png", "broken.png"):
        saved(mask, tmp_path / "masks" / name)
    assert command("harmonize", tmp_path / "in", "--mask", tmp_path / "masks", "-o", tmp_path / "out") == 1
    expected = {"a_png_png.png": image, "a_webp.png": image // 2, "a_png.png": image // 3}
    assert {path.name for path in (tmp_path / "out").iterdir()} == set(expected)
    with devices.shared_by(min(batch._WORKERS, 5)):  # torch's sums depend on its number of threads
        for name, x in expected.items():
            assert np.array_equal(pixels(tmp_path / "out" / name), model.harmonize(x, mask))
    errors = capsys.readouterr().err
    assert "broken.jpg is damaged" in errors and "no picture named lonely" in errors and "2 of 5" in errors


def test_an_output_never_replaces_an_input(image, mask, pair, tmp_path):
    (tmp_path / "link.png").symlink_to(pair[0])
    for output in (*pair, tmp_path / "link.png", tmp_path):
        assert "is one of the inputs" in command("harmonize", pair[0], "--mask", pair[1], "-o", output)
    assert command("enhance", tmp_path, "-o", tmp_path) == 1
    assert np.array_equal(pixels(pair[0]), image) and np.array_equal(pixels(pair[1]), mask)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--light", "warm=1"], "the axes are"),
        (["--light", "warmth"], "finite"),
        (["-o", "out.xyz"], "must end in"),
        (["--model", "x"], "no model"),
    ],
)
def test_bad_options(pair, tmp_path, options, message):
    assert message in command("harmonize", pair[0], "--mask", pair[1], "-o", tmp_path / "out.png", *options)
    assert not (tmp_path / "out.png").exists()


def test_an_error_is_one_line_with_no_traceback(pair, tmp_path):
    arguments = [
        sys.executable,
        "-m",
        "harmony",
        "harmonize",
        "gone.png",
        "--mask",
        pair[1],
        "-o",
        tmp_path / "out.png",
    ]
    run = subprocess.run(arguments, capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (1, "Error: Cannot read gone.png: no such file or directory.\n")


def test_imports_stay_light():
    script = """
import sys, harmony.cli
assert not {"torch", "numpy"} & set(sys.modules)
harmony.load()
assert not {"gradio", "transformers"} & set(sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_an_output_with_no_extension_is_a_folder(pair, tmp_path):
    assert command("harmonize", pair[0], "--mask", pair[1], "-o", f"{tmp_path}/new/") == 0
    assert [path.name for path in (tmp_path / "new").iterdir()] == [f"{pair[0].stem}.png"]
