"""Loading is strict, and never runs a file's code."""

import os

import huggingface_hub
import numpy as np
import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

import harmony
from harmony import HarmonyError
from harmony.weights import checkpoints

DEFAULT = checkpoints.bundled()["default"]


def test_the_bundled_weights_are_small():
    sizes = {path.stem: path.stat().st_size for path in DEFAULT.parent.glob("*.safetensors")}
    assert set(sizes) == set(checkpoints.bundled())
    assert max(sizes.values()) < 10e6 and sum(sizes.values()) < 22e6


def test_a_round_trip(model, image, mask, tmp_path):
    checkpoints.save(checkpoints.load("default"), tmp_path / "copy.safetensors")
    assert np.array_equal(
        harmony.load(tmp_path / "copy.safetensors", "cpu").harmonize(image, mask), model.harmonize(image, mask)
    )


def test_a_repo_id_goes_to_the_hub_and_nothing_else_does(monkeypatch):
    asked = []
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", lambda *names, **_: asked.append(names) or DEFAULT)
    assert harmony.load("someone/harmony").axes == harmony.load().axes
    for name in ("defualt", "runs/best.safetensors", "a/b/c"):
        with pytest.raises(HarmonyError, match=f"There is no model {name}"):
            harmony.load(name)
    assert asked == [("someone/harmony", "model.safetensors")]


def test_a_mistyped_name_is_offered_the_models_of_its_job(image):
    with pytest.raises(HarmonyError, match="give default, dht-small, intrinsic-small, a file"):
        harmony.load("defualt")
    with pytest.raises(HarmonyError, match="give enhance, a file"):
        harmony.enhance(image, model="enhanse")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda w, m: w.pop("head.bias"), "head.bias is missing"),
        (lambda w, m: w.update(spare=torch.ones(1)), "spare is extra"),
        (lambda w, m: w.update({"head.bias": torch.ones(1)}), r"head.bias is \(1,\)"),
        (lambda w, m: w["head.bias"].fill_(torch.nan), "not finite"),
        (lambda w, m: m.pop("format_version"), "not a Harmony checkpoint"),
        (lambda w, m: m.update(format_version="99"), "upgrade Harmony"),
        (lambda w, m: m.update(config='{"architecture": "other"}'), "config"),
    ],
)
def test_wrong_weights_are_refused_by_name(tmp_path, damage, message):
    with safe_open(DEFAULT, "pt") as file:
        weights, metadata = {key: value.clone() for key, value in load_file(DEFAULT).items()}, file.metadata()
    damage(weights, metadata)
    save_file(weights, tmp_path / "bad.safetensors", metadata)
    with pytest.raises(HarmonyError, match=f"bad.safetensors.*{message}"):
        harmony.load(tmp_path / "bad.safetensors")


def test_damaged_and_foreign_files_are_refused_by_name(tmp_path):
    class Runs:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    (tmp_path / "cut.safetensors").write_bytes(DEFAULT.read_bytes()[:200_000])
    torch.save({"weights": Runs()}, tmp_path / "pickle.pth")
    torch.save({"fc.weight": torch.ones(1)}, tmp_path / "foreign.pth")
    torch.save({"transformer_enc.encoder.layers.0.norm1.bias": torch.ones(256)}, tmp_path / "partial.pth")
    for name in ("cut.safetensors", "pickle.pth", "foreign.pth", "partial.pth"):
        with pytest.raises(HarmonyError, match=name):
            harmony.load(tmp_path / name)
    assert not (tmp_path / "ran").exists()


def test_a_model_for_another_job_says_so(image):
    with pytest.raises(HarmonyError, match="trained to inpaint, not to harmonize"):
        harmony.load("inpaint")
    with pytest.raises(HarmonyError, match="trained to harmonize, not to enhance"):
        harmony.enhance(image, model="default")
