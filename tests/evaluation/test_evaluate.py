"""`harmony evaluate`, on small datasets whose scores are known."""

import csv
import json

import numpy as np
import pytest
from helpers import command, saved, scene

from harmony.data import datasets

# subset, the real picture's stem, the foreground's side in a 64x64 picture, and its error in levels
CASES = [
    ("HCOCO", "c1", 8, 10),
    ("HCOCO", "c2", 32, 20),
    ("Hday2night", "d1-2012_05", 20, 30),
    ("HVIDIT", "v3", 32, 40),
]


def write_dataset(root, flat=False):
    for subset, stem, side, error in CASES:
        folder, mask, real = (
            root if flat else root / subset,
            np.zeros((64, 64), np.uint8),
            np.full((64, 64, 3), 100, np.uint8),
        )
        mask[:side, :side] = 1
        saved(real, folder / f"real_images/{stem}.jpg")
        saved(np.dstack([mask * 255] * 3), folder / f"masks/{stem}_1.png")
        for variant, split in ((1, "test"), (2, "train")):
            saved(real + mask[..., None] * error, folder / f"composite_images/{stem}_1_{variant}.png")
            for name in (subset, "newIHD") if flat else (subset,):
                with (folder / f"{name}_{split}.txt").open("a", newline="") as file:
                    file.write(f"{stem}_1_{variant}.png\r\n\r\n")
    return root


def evaluate(dataset, output, *options):
    assert command("evaluate", dataset, "-o", output, *options) == 0
    return json.loads((output / "scores.json").read_text())


@pytest.mark.parametrize("flat", [False, True])
def test_both_layouts(tmp_path, flat, capsys):
    report = evaluate(write_dataset(tmp_path / "data", flat), tmp_path / "out", "--size", "full")
    scores = {group: models["composite"] for group, models in report["scores"].items()}
    assert {group: score["fMSE"] for group, score in scores.items()} == {
        "HCOCO": 250,
        "Hday2night": 900,
        "HVIDIT": 1600,
        "foreground 0-5%": 100,
        "foreground 5-15%": 900,
        "foreground 15-100%": 1000,
        "all": 750,
    }
    assert scores["all"]["dataset fPSNR"] == pytest.approx(10 * np.log10(255**2 / 750))
    assert scores["all"]["fPSNR"] == pytest.approx(np.mean([20 * np.log10(255 / case[3]) for case in CASES]))
    assert "full size" in report["protocol"] and report["protocol"] in capsys.readouterr().out
    assert "default" in report["scores"]["all"] and (tmp_path / "out/sheet.jpg").exists()


def test_the_top_level_list_serves_when_subsets_have_none(tmp_path):
    root = write_dataset(tmp_path)
    for path in root.glob("*/*.txt"):
        path.unlink()
    (root / "IHD_test.txt").write_text("\ufeffHCOCO/composite_images/c2_1_1.png\n", "utf-8")
    assert [case.image.name for case in datasets.composites(root / "IHD_test.txt")] == ["c2_1_1.png"]
    assert [case.image.name for case in datasets.composites(root / "HCOCO")] == ["c2_1_1.png"]


def test_models_and_other_tools_side_by_side(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for _, stem, _, _ in CASES:
        saved(np.full((256, 256, 3), 103, np.uint8), tmp_path / f"=tool/{stem}_1_1.png")
    options = ["--model", "default", "--model", "dht-small", "--results", "=tool", "--ssim", "authors", "--jpeg"]
    report = evaluate(write_dataset(tmp_path / "data"), tmp_path / "out", *options)
    assert list(report["scores"]["all"]) == ["composite", "default", "dht-small", "=tool"]
    assert report["scores"]["all"]["=tool"]["MSE"] == 9
    assert "256x256" in report["protocol"] and "authors" in report["protocol"]
    with (tmp_path / "out/scores.csv").open() as file:
        names = [row["model"] for row in csv.DictReader(file)]
    assert len(names) == 16 and names[3] == "'=tool"


def test_the_authors_results_are_found_among_their_scripts_other_files(tmp_path):
    for _, stem, _, _ in CASES:
        for ending, level in (("_comp", 0), ("_harmonized", 104), ("_mask", 255), ("_real", 100), ("", 50)):
            saved(np.full((256, 256, 3), level, np.uint8), tmp_path / f"theirs/{stem}_1_1{ending}.jpg")
    report = evaluate(write_dataset(tmp_path / "data"), tmp_path / "out", "--results", tmp_path / "theirs")
    assert report["scores"]["all"][str(tmp_path / "theirs")]["MSE"] == 16


def test_problems_are_named_before_the_run(tmp_path):
    root = write_dataset(tmp_path / "data")
    (root / "HCOCO/masks/c1_1.png").unlink()
    saved(np.zeros((10, 20, 3), np.uint8), root / "HVIDIT/real_images/v3.jpg")
    (tmp_path / "tool").mkdir()
    error = command("evaluate", root, "-o", tmp_path / "out", "--results", tmp_path / "tool")
    assert "c1_1.png is missing" in error and "v3.jpg is 20x10" in error and "no result for c2_1_1.png" in error
    assert not (tmp_path / "out").exists()


def test_no_ground_truth_gives_the_sheet_alone(image, mask, tmp_path):
    saved(image, tmp_path / "real/composite_images/my_photo.jpg")
    saved(mask, tmp_path / "real/masks/my_photo.png")
    assert command("evaluate", tmp_path / "real", "-o", tmp_path / "out") == 0
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["sheet.jpg"]


def test_inpainting_and_enhancement(image, tmp_path):
    saved(image, tmp_path / "holes/images/a.png")
    saved(np.pad(np.full((8, 8), 255, np.uint8), ((20, 100), (120, 64))), tmp_path / "holes/masks/a.png")
    assert evaluate(tmp_path / "holes", tmp_path / "out")["scores"]["all"]["inpaint"]["fPSNR"] > 28
    bright = scene("portrait", 128)
    saved(bright, tmp_path / "dark/high/a.png")
    saved(bright // 4, tmp_path / "dark/low/a.png")
    scores = evaluate(tmp_path / "dark", tmp_path / "out")["scores"]["all"]
    assert scores["enhance"]["PSNR"] > scores["input"]["PSNR"] + 8 and scores["input"]["scaled PSNR"] > 40
