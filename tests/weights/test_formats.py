"""What a release stored opens, whole, and resumes in every later one. `formats/store.py` made the archives."""

import json
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pytest
import torch
from formats.store import COMMANDS, folder, outputs
from helpers import ROOT, command
from safetensors.torch import load_file

from harmony.training import config, lineage
from harmony.weights import checkpoints


@pytest.fixture(scope="module", params=sorted((ROOT / "tests/formats").glob("runs-*.tar.xz")), ids=lambda p: p.name)
def release(request, tmp_path_factory):
    root = tmp_path_factory.mktemp("release")
    with tarfile.open(request.param) as archive:
        archive.extractall(root, filter="data")
    return root


@pytest.fixture
def commands(release, tmp_path, monkeypatch):
    """The commands that made the runs, in a copy of their folder, after every bundled config has become another."""
    monkeypatch.chdir(shutil.copytree(release, tmp_path / "work"))
    later = tmp_path / "configs"
    later.mkdir()
    for name in config.bundled():
        (later / f"{name}.toml").write_text(
            'steps = 9\nseed = 5\ninit = "later"\nmodel.architecture = "unet"\ndata.pairs = "later"\nloss.rec = 1'
        )
    monkeypatch.setattr(config, "_BUNDLED", later)
    return json.loads(Path("commands.json").read_text())


def state(name):
    return torch.load(folder(name) / "state.pt", weights_only=True)


@pytest.mark.parametrize("name", COMMANDS)
def test_a_checkpoint_opens_whole_and_gives_its_pictures(name, commands):
    path = folder(name) / "best.safetensors"
    stored = {key: value.float() for key, value in load_file(path).items()}
    torch.testing.assert_close(dict(checkpoints.load(path).state_dict()), stored, rtol=0, atol=0)
    made = outputs(name)
    with np.load(folder(name) / "outputs.npz") as expected:
        assert set(made) == set(expected)
        for key, picture in made.items():
            np.testing.assert_allclose(picture.astype(int), expected[key], atol=1, err_msg=key)


@pytest.mark.parametrize("name", COMMANDS)
def test_a_run_resumes_with_its_own_command(name, commands):
    before, settings = state(name), json.loads((folder(name) / "config.json").read_text())
    assert command("train", name, *commands[name]) == 0
    for step in (before["step"] + 1, before["step"] + 2):  # from the stored state, and then from this release's
        assert command("train", name, *commands[name], f"steps={step}", "optimiser.rate=1e-9") == 0
    after = state(name)
    assert after["step"] == step and after["log"][:-2] == before["log"]
    network, average, adam = after["parts"][:3]
    torch.testing.assert_close(network, before["parts"][0], rtol=0, atol=1e-6)
    decays = [min(settings["optimiser"]["average"], n / (n + 9)) for n in (step - 1, step)]
    expected = {key: torch.lerp(network[key], old, np.prod(decays)) for key, old in before["parts"][1].items()}
    torch.testing.assert_close(dict(average), expected, rtol=0, atol=1e-6)
    assert {int(each["step"]) for each in adam["state"].values()} == {step}
    resumed = json.loads((folder(name) / "config.json").read_text())
    assert all(resumed[key] == settings[key] for key in ("init", "seed", "loss", "batch", "stage"))


def test_a_stored_run_is_not_taken_for_another(commands):
    assert "another model.embedding" in command("train", "ht-plus", *commands["ht"], "steps=3")
    assert "another init" in command("train", "default", *commands["default"], "init=default", "steps=9")


@pytest.mark.parametrize(("init", "terms"), [("default", lineage.NON_COMMERCIAL), ("", lineage.UNKNOWN)])
def test_a_run_without_a_lineage_is_not_declared_free(init, terms, commands):
    path = folder("default") / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"init": init}))
    assert command("train", "default", *(x for x in commands["default"] if not x.startswith("init=")), "steps=9") == 0
    assert checkpoints.notes(folder("default") / "last.safetensors")["lineage"]["terms"] == terms
