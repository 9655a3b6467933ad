"""Devices, starting the app, and the clone's scripts."""

import errno
import os
import shutil
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from helpers import ROOT

import harmony
from harmony import HarmonyError
from harmony.inference import devices
from harmony.ui import app
from harmony.weights import checkpoints


def test_only_training_takes_a_gpu_unasked_and_never_mps(monkeypatch):
    monkeypatch.delenv("HARMONY_DEVICE", raising=False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert devices.for_training().type == "cpu"
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert devices.choose().type == "cpu"
    monkeypatch.setenv("HARMONY_DEVICE", "meta")
    assert (devices.choose().type, devices.choose("cpu").type) == ("meta", "cpu")
    assert next(checkpoints.load_for("enhance", "enhance").parameters()).is_cpu
    monkeypatch.setattr(devices, "choose", torch.device)
    assert devices.for_training().type == "cuda"


def test_threads_take_turns_on_an_accelerator(image, mask, monkeypatch):
    network, inside, crowds = checkpoints.load("dht-small"), [], []
    model, lock = harmony.Model(network, "cpu"), devices.turn_on(torch.device("mps"))
    monkeypatch.setattr(devices, "turn_on", lambda device: lock)

    def linger(*_):
        inside.append(None)
        time.sleep(0.002)
        crowds.append(len(inside))
        inside.pop()

    network.illumination_decoder.register_forward_hook(linger)
    network.light_decoder.register_forward_hook(linger)
    jobs = [
        lambda: model.harmonize(image, mask, light={"z1": 1}),
        lambda: model.harmonize(image, mask, native=True),
        lambda: model.relight(image, like=image),
        lambda: model.light(image),
    ]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda job: job(), jobs * 4))
    assert set(crowds) == {1}


@pytest.fixture
def launch(monkeypatch):
    monkeypatch.setattr(app.signal, "signal", lambda *_: None)
    monkeypatch.setattr(app, "_tidy", lambda *_: None)
    monkeypatch.setenv("GRADIO_TEMP_DIR", "")  # so that it is put back
    return app.launch


def test_a_taken_port_is_reported(launch):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(HarmonyError, match="port is taken"):
        launch(port=taken.getsockname()[1])


def test_another_failure_to_start_gives_its_own_cause(launch, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(HarmonyError, match="0-65535"):
        launch(port=70000)
    monkeypatch.setattr(app, "build", full)
    with pytest.raises(HarmonyError, match=r"cannot run: .*No space left"):
        launch()


def test_start_installs_when_the_requirements_change_and_passes_on_its_arguments(tmp_path):
    """In a clone whose `pip` and `harmony` only say how they were called."""
    clone = tmp_path / "a clone"
    shutil.copytree(ROOT / "scripts", clone / "scripts")
    (clone / "pyproject.toml").touch()
    (clone / "pip.py").write_text("import sys; print('pip', *sys.argv[1:])")
    (clone / "harmony.py").write_text("import sys; print(sys.prefix != sys.base_prefix, *sys.argv[1:]); sys.exit(3)")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", clone / ".venv"], check=True)

    def start(requirements):
        (clone / "requirements.txt").write_text(requirements)
        arguments = [sys.executable, clone / "scripts/start", "--port", "1"]
        done = subprocess.run(arguments, capture_output=True, text=True, env=os.environ | {"PYTHONPATH": ""})
        assert done.returncode == 3, done.stderr
        return done.stdout.splitlines()

    installed = ["pip install -e .[video]", "True app --port 1"]
    assert (start("numpy"), start("numpy"), start("numpy>=2")) == (installed, installed[1:], installed)
