"""The repository is a Space as it stands, on CPU Basic and on ZeroGPU."""

import re
import sys
from types import SimpleNamespace

from helpers import ROOT
from packaging.requirements import Requirement

from harmony.ui import app
from harmony.ui.catalogue import Catalogue


def test_the_header_and_the_requirements_suit_zerogpu():
    header = dict(re.findall(r'^(\w+): "?(.*?)"?$', (ROOT / "README.md").read_text("utf-8").split("---")[1], re.M))
    space = {"python_version": header["python_version"], "sys_platform": "linux"}
    lines = (line.partition("#")[0].strip() for line in (ROOT / "requirements.txt").read_text("utf-8").splitlines())
    wanted = [each for each in map(Requirement, filter(None, lines)) if not each.marker or each.marker.evaluate(space)]

    def admits(name, version):
        return all(version in each.specifier for each in wanted if each.name == name)

    assert header["python_version"] == "3.12" and admits("gradio", header["sdk_version"])
    assert [admits("torch", version) for version in ("2.7.1", "2.11.0", "2.12.0")] == [False, True, False]


def test_zerogpu_finds_a_gpu_function_bound_to_an_event(monkeypatch, tmp_path):
    marked = []
    monkeypatch.setenv("SPACES_ZERO_GPU", "true")
    monkeypatch.setitem(sys.modules, "spaces", SimpleNamespace(GPU=lambda job: marked.append(job) or job))
    page = app.build(Catalogue(), tmp_path)
    assert len(marked) == 1 and marked[0] in [event.fn for event in page.fns.values()]
