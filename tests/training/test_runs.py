"""A command gives the model that it asks for, or says why it cannot."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import command, saved, scene

from harmony.training import config, lineage, loop, records
from harmony.weights import checkpoints

RUN = Path("runs/dht-small")
QUICK = ("data.photos=mine", "steps=2", "batch=2", "data.validation_samples=2", "device=cpu")
MASK = np.pad(np.full((32, 32), 255, np.uint8), 16)


@pytest.fixture(autouse=True)
def photos(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("portrait", "tulips", "lake"):
        for part in ("images", "composite_images", "real_images", "low", "high"):
            saved(scene(name, 200)[:64, :64], tmp_path / f"mine/{part}/{name}.png")
        saved(MASK, tmp_path / f"mine/masks/{name}.png")


def train(*settings, name="dht-small"):
    return command("train", name, *QUICK, *settings)


def contents(folder=RUN):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def origin(folder):
    return checkpoints.notes(Path(folder, "best.safetensors"))["lineage"]


@pytest.mark.parametrize(
    "setting",
    [
        'init=""',
        "init=intrinsic-small",
        "data.photos=theirs",
        "data.triplets=mine",
        "data.mix.rough=0.9",
        "model.width=32",
        "model.architecture=unet",
        "seed=1",
        "only=embed",
        "optimiser.kind=adam",
    ],
)
def test_another_request_is_refused_by_its_key(setting):
    assert train("init=dht-small") == 0
    before = contents()
    assert f"holds a run of another {setting.partition('=')[0]}," in train("steps=4", setting)
    assert contents() == before


def test_a_run_resumes_from_its_own_settings():
    assert train("init=dht-small", "optimiser.rate=1e-5", "seed=3") == 0
    RUN.rename("moved")
    assert command("train", "dht-small", "steps=3", "output=moved", f"data.photos={Path('mine').resolve()}") == 0
    stored = records.read_settings(Path("moved"))
    assert (stored["init"], stored["optimiser"]["rate"], stored["seed"], stored["batch"]) == ("dht-small", 1e-5, 3, 2)
    assert records.read_state(Path("moved"))["step"] == 3 and not RUN.exists()


def test_another_config_is_asked_for_in_full():
    assert train() == 0
    assert "holds a run of another model." in train("steps=3", f"output={RUN}", name="intrinsic-small")


@pytest.mark.parametrize("extends", [True, False])
def test_a_users_file_is_a_request(extends):
    rest = 'extends = "dht-small"' if extends else config.bundled()["dht-small"].read_text()
    Path("own.toml").write_text(f'init = "dht-small"\n{rest}')
    assert train(name="own.toml") == train("steps=3", name="own.toml") == 0
    Path("own.toml").write_text(f'init = ""\n{rest}' if extends else rest)
    assert "another init" in train("steps=4", name="own.toml")


def test_old_weights_are_not_passed_off_as_new():
    assert train() == 0
    before = contents()
    assert train("threads=1") == 0
    assert "changing optimiser.rate would do nothing" in train("optimiser.rate=1e-5")
    assert "changing steps would do nothing" in train("steps=1")
    assert contents() == before
    Path("mine/images/lake.png").unlink()
    assert "changing data would do nothing" in train()
    assert train("steps=3") == 0
    (RUN / "best.safetensors").unlink()
    assert "its best weights are gone" in train("steps=3")
    (RUN / "state.pt").unlink()
    assert "holds weights but no state.pt" in train()


@pytest.mark.parametrize("name", ["lake.png", "new.png"])
def test_other_pictures_in_the_same_folder_are_other_data(name):
    assert train() == 0
    saved(scene("blossom", 200)[:64, :64], Path("mine/images", name))
    assert f"{name} is new or has changed" in train("steps=3")


def test_other_weights_in_the_same_file_are_another_init():
    assert train("output=first") == train("init=first/last.safetensors") == 0
    assert train("output=first", "steps=3") == 0
    assert "init is no longer the file" in train("init=./first/last.safetensors", "steps=3")
    assert train("steps=3") == 0


@pytest.mark.parametrize(("stored", "new", "step"), [(9e5, 8e5, 3), (1e-9, 2e-9, 2)])
def test_the_best_is_judged_by_the_present_validation(stored, new, step, monkeypatch):
    assert train() == 0
    errors, validate = iter([stored, new]), loop._validate
    monkeypatch.setattr(loop, "_validate", lambda *arguments: (next(errors), *validate(*arguments)[1:]))
    assert train("steps=3") == 0
    assert checkpoints.notes(RUN / "best.safetensors")["step"] == step


def test_a_checkpoint_records_its_descent_and_terms():
    shutil.copy(checkpoints.bundled()["dht-small"], "renamed.safetensors")
    checkpoints.save(checkpoints.load("dht-small"), Path("foreign.safetensors"))
    for output, init in {
        "scratch": "",
        "own": "scratch/best.safetensors",
        "child": Path("renamed.safetensors").resolve(),
        "grandchild": "child/best.safetensors",
        "unknown": "foreign.safetensors",
    }.items():
        assert train(f"output={output}", f"init='{init}'") == 0
    assert train("output=grandchild", "steps=3") == 0
    assert origin("scratch") == {"ancestors": [], "data": ["mine"], "terms": lineage.OF_THE_DATA}
    assert [origin(name)["terms"] for name in ("own", "child", "grandchild", "unknown")] == [
        *(lineage.OF_THE_DATA, lineage.NON_COMMERCIAL, lineage.NON_COMMERCIAL, lineage.UNKNOWN)
    ]
    assert [each["name"] for each in origin("grandchild")["ancestors"]] == ["renamed.safetensors", "best.safetensors"]


@pytest.mark.parametrize(
    ("path", "content", "message"),
    [
        ("masks/lake_mask.png", MASK, "lake_mask.png matches no photograph"),
        ("masks/lake.npy", b"", "lake.npy is among the masks, but is not a picture"),
        ("masks/lake.bmp", MASK, "lake.bmp shares its stem"),
        ("masks/lake.png", MASK[:20], "lake.png has another aspect ratio"),
        ("real_images/lake.png", MASK[:20], "lake.png has another aspect ratio"),
        ("images/notes.jpg", b"no picture", "notes.jpg is damaged"),
    ],
)
def test_unfit_data_is_named_before_the_work(path, content, message):
    Path("mine", path).write_bytes(content) if isinstance(content, bytes) else saved(content, Path("mine", path))
    assert message in train("data.triplets=mine")
    assert not RUN.exists()


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("data.pairs=mine", "would ignore data.pairs"),
        ("data.photos=.", "holds no pictures"),
        ("data.photos=nowhere", "Cannot read the folder nowhere"),
        ("output=mine/images/lake.png", "Cannot write"),
        ("output=[1]", "output must be a folder"),
    ],
)
def test_an_unfit_folder_is_named(setting, message):
    assert message in train(setting)


def test_capitals_in_folder_names_hide_no_masks():
    Path("mine/masks").rename("mine/Masks")
    photos = loop.task_for(config.read("dht-small", QUICK), held_out=False).photos
    assert np.array_equal(photos[0][1], MASK // 255)


@pytest.mark.parametrize("workers", [0, 1])
def test_a_fault_inside_a_file_is_one_line_that_names_it(workers):
    saved(MASK * 0, Path("mine/masks/lake.png"))
    message = train('data.photos=""', "data.triplets=mine", f"data.workers={workers}")
    assert "lake.png" in message and "is empty" in message and "\n" not in message
    path = Path("mine/images/tulips.png")
    path.write_bytes(path.read_bytes()[:2000])
    message = train("batch=8", f"data.workers={workers}", f"data.photos={path.parent.resolve()}")
    assert "tulips.png" in message and "\n" not in message


@pytest.mark.skipif(sys.platform != "linux", reason="other systems cannot fork")
def test_workers_share_the_task_rather_than_get_a_copy():
    task = loop.task_for(config.read("dht-small", [*QUICK, "data.workers=1"]), held_out=False)
    task.uncopyable = lambda: None
    (batch,) = loop.batches(task, range(2), 2, torch.device("cpu"))
    assert torch.equal(batch["image"][1], task[1]["image"])


@pytest.mark.parametrize("text", ["{", "[1]", json.dumps({"based_on": "dht-small"})])
def test_damaged_settings_are_named(text):
    assert train() == 0
    (RUN / "config.json").write_text(text)
    assert str(RUN) in train("steps=3")


def test_the_average_forgets_faster_at_first():
    network = torch.nn.Linear(1, 1, bias=False).requires_grad_(False)
    network.weight.fill_(1)
    averaged = loop._moving_average(network, 0.2, 0)
    network.weight.zero_()
    for kept in np.cumprod([1 / 10, 2 / 11, 0.2, 0.2]):
        averaged.update_parameters(network)
        assert float(averaged.module.weight) == pytest.approx(kept, rel=1e-5)
