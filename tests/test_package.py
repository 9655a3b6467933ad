"""Installed outside the checkout, everything works offline."""

import os
import shutil
import subprocess
import sys

import httpx
import numpy as np
from helpers import ROOT, pixels

from benchmarks.browser import serve


def test_a_wheel_holds_all_that_it_needs(model, image, mask, pair, tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    clutter = shutil.ignore_patterns(".*", "runs", "data", "build", "*.egg-info")
    shutil.copytree(ROOT, source, ignore=lambda folder, names: clutter(folder, names) if folder == str(ROOT) else ())
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", site, source], check=True
    )
    shutil.rmtree(source)
    environment = {"PYTHONPATH": str(site), "HF_HUB_OFFLINE": "1"}

    def run(*arguments):
        options = {
            "cwd": tmp_path,
            "env": os.environ | environment,
            "check": True,
            "capture_output": True,
            "text": True,
        }
        return subprocess.run([sys.executable, *arguments], **options).stdout

    script = "import harmony.training.config as c, harmony.weights.checkpoints as w;"
    script += "print(w.locate('default'), c.bundled()['dht'])"
    assert run("-c", script).count(str(site)) == 2
    run(shutil.which("harmony", path=site / "bin"), "harmonize", pair[0], "--mask", pair[1], "-o", "out.png")
    assert np.array_equal(pixels(tmp_path / "out.png"), model.harmonize(image, mask))
    with serve("-m", "harmony", "app", cwd=tmp_path, **environment) as (url, _):
        for path in ("/", "/harmony/static/main.js", "/harmony/examples/scenes/lake.jpg"):
            assert httpx.get(url + path, timeout=60).status_code == 200
