"""The one loop: every config learns, resumes, and gives the same on two processes."""

import csv
import subprocess
import sys

import numpy as np
import pytest
import torch
from helpers import ROOT, command, saved, scene
from PIL import Image

import harmony
from harmony import HarmonyError
from harmony.data.photos import read_labels
from harmony.training import config, loop, optimiser, records
from harmony.training.batches import batches
from harmony.training.tasks import task_for
from harmony.weights import checkpoints


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """Photographs with masks, triplets and paired exposures, in one folder."""
    root = tmp_path_factory.mktemp("data")
    for n, name in enumerate(("portrait", "tulips", "lake", "blossom")):
        photo, mask = scene(name, 64), np.pad(np.full((32, 32), 255, np.uint8), 16)
        parts = {"images": photo, "masks": mask, "high": photo, "low": photo // 3, "real_images": photo}
        for folder, array in (parts | {"composite_images": np.where(mask[..., None], photo // 2, photo)}).items():
            saved(array, root / folder / f"{n}.png")
    return root


def tiny(name, data, output, *more):
    """A bundled config's overrides for a run of seconds."""
    run = config.read(name)
    settings = [
        f"output={output}",
        "batch=4",
        "data.workers=0",
        "data.validation_samples=4",
        "pretrained=false",
        "device=cpu",
    ]
    settings += ["optimiser.warmup=0", "optimiser.average=0", "half=false"]
    settings += [f"data.{key}={data}" for key in ("photos", "pairs") if getattr(run.data, key)]
    settings += [f"data.triplets=['{data}']"] * bool(run.data.triplets) + ["init=default"] * bool(run.init)
    if run.model.architecture != "default":
        depths = [key for key, value in run.model if key.endswith(("layers", "blocks")) and value]
        settings += ["model.size=32", "model.width=16", *(f"model.{key}=1" for key in depths)]
    return [*settings, *more]


def log(output):
    with (output / "log.csv").open() as file:
        return [{key: float(value) for key, value in row.items()} for row in csv.DictReader(file)]


def same_weights(a, b, tolerance=0.0):
    first, second = (checkpoints.load(folder / "last.safetensors").state_dict() for folder in (a, b))
    return all(torch.allclose(first[key], second[key], atol=tolerance, rtol=0) for key in first)


@pytest.mark.parametrize("name", config.bundled())
def test_every_config_learns(name, data, tmp_path, monkeypatch):
    run = config.read(name, tiny(name, data, tmp_path, "steps=24", "validate_every=6", "optimiser.rate=3e-3"))
    task = type(loop.task_for(run, held_out=False))
    sample = task.__getitem__
    monkeypatch.setattr(task, "__getitem__", lambda self, index: sample(self, index % 4))  # one batch, over and over
    loop.train(run)
    rows = log(tmp_path)
    assert rows[-1]["loss"] < 0.95 * rows[0]["loss"]
    assert checkpoints.load(tmp_path / "best.safetensors").config == run.model


def test_the_command_writes_what_load_reads(data, image, mask, tmp_path):
    assert command("train", "default", *tiny("default", data, tmp_path, "steps=2", "optimiser.rate=1e-7")) == 0
    assert {path.name for path in tmp_path.iterdir()} == {
        *("best.safetensors", "last.safetensors", "state.pt", "config.json", "log.csv", "curve.png", "sheet.png")
    }
    trained = harmony.load(tmp_path / "best.safetensors").harmonize(image, mask)
    assert (
        np.abs(trained.astype(int) - harmony.load().harmonize(image, mask)).mean() < 3
    )  # it continued from the bundled


@pytest.mark.parametrize("name", ["default", "dht-small"])
def test_a_killed_run_resumes_to_the_same_weights(name, data, tmp_path, monkeypatch):
    whole, killed = (
        config.read(name, tiny(name, data, tmp_path / part, "steps=6", "validate_every=2")) for part in "ab"
    )
    loop.train(whole)
    steps, step = iter(range(5)), loop._step
    with monkeypatch.context() as patch, pytest.raises(StopIteration):
        patch.setattr(loop, "_step", lambda *arguments: (next(steps), step(*arguments))[1])
        loop.train(killed)
    assert records.read_state(killed.output)["step"] == 4
    loop.train(killed)
    assert same_weights(tmp_path / "a", tmp_path / "b")
    assert [row["step"] for row in log(tmp_path / "b")] == [2, 4, 6]


def test_a_run_of_format_1_still_resumes(data, tmp_path):
    (tmp_path / "state.pt").write_bytes((ROOT / "tests/formats/state-1.pt").read_bytes())
    loop.train(config.read("ht", tiny("ht", data, tmp_path, "steps=3", "model.width=8")))
    assert [row["step"] for row in log(tmp_path)] == [2, 3]
    assert (
        harmony.load(ROOT / "tests/formats/checkpoint-1.safetensors").config
        == checkpoints.load(tmp_path / "last.safetensors").config
    )


def test_another_run_is_never_overwritten(data, tmp_path):
    loop.train(config.read("ht", tiny("ht", data, tmp_path, "steps=1")))
    with pytest.raises(HarmonyError, match="holds a run of another"):
        loop.train(config.read("dht", tiny("dht", data, tmp_path, "steps=1")))


def test_two_processes_match_one(data, tmp_path):
    one, two = (tiny("ht-plus", data, tmp_path / part, "steps=4", "threads=1", "optimiser.rate=1e-3") for part in "ab")
    launcher = [
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--rdzv-backend=c10d",
        "--rdzv-endpoint=127.0.0.1:0",
    ]
    subprocess.run([sys.executable, "-m", "harmony", "train", "ht-plus", *one], check=True)
    subprocess.run(
        [sys.executable, *launcher, "--local-addr=127.0.0.1", "-m", "harmony", "train", "ht-plus", *two],
        check=True,
        timeout=300,
    )
    assert same_weights(tmp_path / "a", tmp_path / "b", 2e-4)
    assert log(tmp_path / "a")[0]["error"] == pytest.approx(log(tmp_path / "b")[0]["error"], rel=1e-4)


@pytest.mark.parametrize("key", ["stpes", "model.widht", "data.mix.moddy", "optimiser.lr", "loss.l2"])
def test_a_misspelt_key_is_named(key, data, tmp_path):
    assert f"{key} is not a known key" in command("train", "dht-small", *tiny("dht-small", data, tmp_path, f"{key}=1"))


def test_a_config_saved_on_windows_extends_a_bundled_one(tmp_path):
    (tmp_path / "mine.toml").write_bytes('\ufeffextends = "dht"\r\n[model]\r\nwidth = 64\r\n'.encode())
    run = config.read(tmp_path / "mine.toml")
    assert (run.model.architecture, run.model.width, run.epochs, run.output.name) == ("dht", 64, 60, "mine")


@pytest.mark.parametrize(
    ("name", "epoch", "share"),
    [
        ("ht", 30, 1),
        ("ht", 31, 30 / 31),
        ("intrinsic", 100, 1 / 51),
        ("enhance-fivek", 40, 1),
        ("enhance-fivek", 41, 0.1),
    ],
)
def test_the_papers_schedules(name, epoch, share):
    run = config.read(name)
    assert optimiser.rate_share(run.optimiser, 7 * epoch - 1, 7 * run.epochs, run.epochs) == pytest.approx(share)


def test_label_maps_and_plain_masks(mask, tmp_path):
    labels = mask // 255 * np.where(np.arange(192) < 40, 1, 2).astype(np.uint8)
    assert np.array_equal(read_labels(saved(labels * 20, tmp_path / "labels.png")), labels)
    assert np.array_equal(read_labels(saved(mask, tmp_path / "mask.jpg")), mask // 255)
    inverted = Image.fromarray(1 - mask // 255)
    inverted.putpalette([255, 255, 255, 0, 0, 0])
    inverted.save(tmp_path / "palette.png")
    assert np.array_equal(read_labels(tmp_path / "palette.png"), mask // 255)


def test_overrides_mean_what_they_say():
    run = config.read("default", ["epochs=3", "data.photos=2024", "data.triplets=iHarmony4", "output=2027-01-02"])
    assert (run.steps, run.epochs) == (None, 3)
    assert [str(x) for x in (run.data.photos, *run.data.triplets, run.output)] == ["2024", "iHarmony4", "2027-01-02"]
    assert config.read("default", ['data.photos=""']).data.photos is None


def test_closer_fills_the_samples_with_their_objects(tmp_path):
    for stem in ("portrait", "tulips"):
        saved(scene(stem, 96), tmp_path / f"{stem}.png")
    shares = {}
    for closer in ("true", "false"):
        run = config.read("dht-small", [f"data.photos={tmp_path}", "data.relit=0", f"model.closer={closer}"])
        batch = next(batches(task_for(run, held_out=False), range(32), 32, torch.device("cpu")))
        shares[closer] = batch["mask"].mean((1, 2, 3)).median()
        assert ((batch["image"] - batch["real"]).abs() * (1 - batch["mask"])).mean() < 0.015
    assert shares["true"] > 1.5 * shares["false"]


@pytest.mark.parametrize("name", ["dht-small", "intrinsic-small"])
def test_a_relit_sample_takes_its_light_from_its_source(name, tmp_path):
    for stem in ("portrait", "tulips"):
        saved(scene(stem, 96), tmp_path / f"{stem}.png")
    task = task_for(config.read(name, [f"data.photos={tmp_path}", "data.relit=0.5"]), held_out=False)
    batch, network = next(batches(task, range(8), 8, torch.device("cpu"))), checkpoints.load(name)
    batch["source"].requires_grad_()
    task.losses(network, batch)["rec"].backward()
    assert 0 < batch["relit"].sum() < 8 and torch.equal(batch["source"].grad.flatten(1).any(1), batch["relit"])
