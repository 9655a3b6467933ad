"""The papers' figures, and the words for a light's axes."""

import subprocess
import sys

import numpy as np
import pytest
import torch
from helpers import ROOT, command, distance, pixels, saved, scene

import harmony
from harmony import Figures, HarmonyError, progress
from harmony.api import figures as module
from harmony.evaluation import metrics
from harmony.inference.axes import described
from harmony.networks import build
from harmony.networks.papers.encoder_decoder import HTConfig
from harmony.networks.papers.intrinsic import IntrinsicConfig
from harmony.weights import checkpoints

TINY = {"size": 16, "width": 16}


def untrained(config):
    torch.manual_seed(0)
    return build(config).eval()


@pytest.fixture
def drawn(monkeypatch):
    """Makes `draw` give its columns, rows and caption in place of the picture."""
    monkeypatch.setattr(module, "plate", lambda columns, rows, size, title, caption: (columns, rows, caption))


def test_the_default_axes_are_measured_to_do_what_their_names_say(model):
    axes = model.describe_axes()
    assert [axis.effect for axis in axes] == sorted((axis.effect for axis in axes), reverse=True)
    assert sorted(axis.label.lower() for axis in axes) == sorted(model.axes) and not any(x.idle for x in axes)
    does = {axis.name: axis.does for axis in axes}
    assert (does["exposure"], does["warmth"], does["tint"]) == ("brighter", "warmer", "more magenta")
    assert (does["across"], does["down"]) == ("brighter on the right", "brighter at the bottom")
    assert does["saturation"] == "more vivid" and "more contrast" in does["contrast"]


def test_a_known_change_gets_its_words():
    picture = scene("portrait", 48)[:48, :48] / 255
    change = picture * (0.08 * np.array([1, 0, -1]) - 0.09 * np.linspace(-1, 1, 48)[:, None])
    assert described("z3", [picture], change[None, None]).label == "z3: warmer, brighter on the left"
    faint = described("z4", [picture], change[None, None] / 100)
    assert faint.idle and faint.label == "z4: no visible effect"


def test_an_axis_that_reaches_nothing_is_idle_and_left_out(drawn, image, mask):
    model = harmony.load()
    model._engine.units[2:] /= 100
    assert [axis.name for axis in model.describe_axes() if not axis.idle] == ["exposure", "warmth"]
    _, rows, caption = Figures({"one": model}, image, mask).draw("sweep")
    assert [row.heading for row in rows] == ["Exposure", "Warmth"] and "across, contrast, down" in caption


def test_the_panels_are_the_apis_results(drawn, model, image, mask):
    truth, source = (image * 0.8).astype(np.uint8), scene("meadow")
    figures, result = Figures({"ours": model}, image, mask, [source], truth), model.harmonize(image, mask)
    shown = {name: figures.draw(name)[1] for name in module.TITLES}
    assert np.array_equal(shown["decomposition"][0].panels[4].shows, result)
    assert np.array_equal(shown["inverted"][0].panels[4].shows, model.harmonize(image, mask, invert=True))
    assert np.array_equal(shown["transfer"][1].panels[1].shows, model.relight(result, like=source))
    warmth = next(row for row in shown["sweep"] if row.heading == "Warmth")
    assert np.array_equal(warmth.panels[0].shows, model.relight(result, light={"warmth": -3}))
    scores = metrics.score(result, truth, mask > 127)
    assert shown["comparison"][0].panels[1].note == "MSE {MSE:.1f}   fMSE {fMSE:.1f}   PSNR {PSNR:.2f}".format(**scores)


def test_a_network_with_one_branch_has_every_figure(drawn, image, mask):
    model = harmony.Model(untrained(HTConfig(**TINY, layers=1, output="residual")))
    figures = Figures({"HT": model}, image, mask, [scene("meadow")])
    assert model.describe_axes() == ()
    assert "one branch" in figures.draw("decomposition")[1][0].panels[2].shows
    assert np.array_equal(figures.draw("sweep")[1][0].panels[4].shows, model.harmonize(image, mask, strength=2))
    target, lit = (np.asarray(panel.shows)[..., :3] for panel in figures.draw("transfer")[1][1].panels)
    assert distance(target, lit) > 0


def test_a_slow_network_runs_no_more_often_than_the_docs_say(drawn, image, mask):
    network, runs = untrained(IntrinsicConfig(**TINY, res_blocks=1, guiding_blocks=0)), []
    network.reflectance_decoder.register_forward_hook(lambda *_: runs.append("whole"))
    network.illumination_decoder.register_forward_hook(lambda *_: runs.append("branch"))
    model = harmony.Model(network)
    model._engine.slow = True
    figures, counts, reports = Figures({"slow": model}, image, mask), {}, []
    for name in ("comparison", "decomposition", "inverted", "transfer", "sweep"):
        runs.clear()
        with progress.listening(lambda what, share: reports.append((what, share))):
            figures.draw(name)
        counts[name] = runs.count("whole"), runs.count("branch") - runs.count("whole")
    swept = max(1, sum(not axis.idle for axis in model.describe_axes()))
    assert list(counts.values()) == [(1, 0), (0, 0), (1, 0), (1, 4), (2, 8 + 2 * swept)]
    shares = [share for what, share in reports if what.startswith("Sweeping")]
    assert shares == sorted(shares) and shares[0] == 0 and 0.6 < shares[-1] < 1


@pytest.mark.parametrize("shape", [(8, 8, 3), (900, 12, 4), (12, 900, 1)])
def test_any_shape_of_picture_is_drawn(model, shape):
    image, mask = np.random.default_rng(0).integers(1, 65536, shape, np.uint16), np.zeros(shape[:2], bool)
    mask[2:5, 2:5] = True
    figures = Figures({"a-very-long-name-" * 5: model}, image, mask, truth=image)
    assert all(np.asarray(figures.draw(name)).std() > 5 for name in ("decomposition", "comparison"))


def test_mistakes_are_named(model, image, mask):
    with pytest.raises(HarmonyError, match="ground truth is 192x100 but the picture is 192x128"):
        Figures({"a": model}, image, mask, truth=image[:100])
    with pytest.raises(HarmonyError, match="models by name"):
        Figures(model, image, mask)
    with pytest.raises(HarmonyError, match="the figures are decomposition, inverted"):
        Figures({"a": model}, image, mask).draw("grid")
    with pytest.raises(HarmonyError, match="the models are a"):
        Figures({"a": model}, image, mask).draw("sweep", "b")


def test_the_command_writes_them_all_and_replaces_only_its_own(pair, tmp_path):
    paths = [tmp_path / name / "net.safetensors" for name in ("HT", "ht+")]
    for path in paths:
        checkpoints.save(untrained(HTConfig(**TINY, layers=1)), path)
    arguments = ["figures", pair[0], "--mask", pair[1], "-o", tmp_path / "out", "--like", pair[0], "--format", "jpg"]
    assert command(*arguments, "--model", paths[0], "--model", paths[1], "--truth", pair[0]) == 0
    names = sorted(path.stem.removesuffix("-ht-net-safetensors") for path in (tmp_path / "out").iterdir())
    assert names == ["comparison", "decomposition", "inverted", "sweep-1", "sweep-2", "transfer-1", "transfer-2"]
    assert command(*arguments, "--only", "inverted") == 0
    own = saved(np.zeros((4, 4), np.uint8), tmp_path / "out/inverted.jpg")
    assert "--overwrite" in command(*arguments) and pixels(own).shape == (4, 4)
    assert "one of the inputs" in command(*arguments, "--like", own, "--overwrite")


def test_the_command_writes_one_figure_to_a_named_file(pair, tmp_path):
    arguments = "figures", pair[0], "--mask", pair[1], "-o", tmp_path / "one.jpg"
    assert "can hold one figure" in command(*arguments) and not (tmp_path / "one.jpg").exists()
    assert command(*arguments, "--only", "inverted") == 0 and pixels(tmp_path / "one.jpg").ndim == 3
    assert "one of the inputs" in command(*arguments[:-1], pair[0], "--only", "inverted")


def test_the_figures_need_no_torch():
    script = "import sys, harmony.api.figures; assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True)
