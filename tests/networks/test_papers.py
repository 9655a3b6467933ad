"""The papers' networks, losses and metrics, against the authors' own outputs."""

import csv
import json
import zlib

import numpy as np
import pytest
import torch
from helpers import PARITY, distance, pixels
from pydantic import TypeAdapter

import harmony
from harmony import progress
from harmony.evaluation import metrics
from harmony.inference.views import to_tensor
from harmony.networks import Config, build
from harmony.training import config
from harmony.training.losses import intrinsic_terms
from harmony.weights import checkpoints

LAYOUTS = sorted(path.stem for path in PARITY.glob("*.npz"))
INPUTS = [to_tensor(pixels(PARITY / name))[None] for name in ("composite.png", "mask.png")]


def authors_checkpoint(name, folder):
    weights = {}
    with (PARITY / f"{name}.keys.tsv").open() as file:
        for row in csv.DictReader(file, delimiter="\t"):
            noise = np.random.RandomState(zlib.crc32(row["key"].encode())).standard_normal(
                [int(n) for n in row["shape"].split("x")]
            )
            weights[row["key"]] = torch.from_numpy(float(row["mean"]) + float(row["std"]) * noise).float()
    torch.save(weights, folder / "latest_net_G.pth")
    return folder / "latest_net_G.pth"


def test_there_are_nine_layouts():
    assert len(LAYOUTS) == 9


@pytest.mark.parametrize("name", LAYOUTS)
@torch.no_grad()
def test_parity(name, tmp_path):
    path = authors_checkpoint(name, tmp_path)
    network = checkpoints.load(path)
    path.unlink()
    state = network.encode(*INPUTS)
    output = network.decode(state)
    pictures = {"raw": output.image, "reflectance": output.reflectance, "illumination": output.illumination}
    ours = {key: value[..., ::4, ::4] for key, value in pictures.items() if value is not None}
    ours |= {"raw_corner": output.image[..., -16:, -16:], "light_fg": state.get("own")}
    ours |= dict.fromkeys(("light", "light_bg"), state.get("light"))
    for key, expected in np.load(PARITY / f"{name}.npz").items():
        np.testing.assert_allclose(ours[key][0], expected, atol=1e-4, rtol=0, err_msg=key)
    reference = json.loads((PARITY / "losses.json").read_text())
    if name == reference["model"]:
        real = to_tensor(pixels(PARITY / "real.png"))[None]
        terms = intrinsic_terms(output, real) | {"rec": (output.image - real).abs().mean()}
        assert {key: float(value) for key, value in terms.items()} == pytest.approx(reference["terms"], rel=1e-5)
        assert config.read("intrinsic").loss == reference["weights"]


def test_an_authors_checkpoint_gives_its_native_picture_and_reports_progress(tmp_path):
    model, shares = harmony.load(authors_checkpoint("ht_plus_v2", tmp_path), "cpu"), []
    image, mask = pixels(PARITY / "composite.png"), pixels(PARITY / "mask.png")
    with progress.listening(lambda what, share: shares.append(share)):
        native = model.harmonize(image, mask, native=True)
    raw = np.load(PARITY / "ht_plus_v2.npz")["raw"].transpose(1, 2, 0).clip(0, 1) * 255
    assert np.abs(native[::4, ::4] - np.where(mask[::4, ::4, None], raw, image[::4, ::4])).max() < 0.6
    assert shares == sorted(shares) and len(shares) == 9
    assert model.axes == ()
    with pytest.raises(harmony.HarmonyError, match="no light code"):
        model.relight(image, light={"z1": 1})


@pytest.mark.parametrize(
    ("name", "overrides", "count"),
    [
        ("ed-unet", [], 54_410_627),
        ("ed-cnn", [], 8_789_443),
        ("ht", [], 6_446_275),
        ("ht-heads-layers", ["model.heads=4", "model.layers=12"], 1_702_339 + 527_104 * 12),
        ("ht-decoder", [], 3_284_163 + 790_784 * 3),
        ("ht", ["model.decoder_kernel=3"], 6_446_275 - 655_360),
        ("ht-plus", [], 4_772_867),
        ("dhc", [], 19_890_254),
        ("dht", [], 26_515_654),
        ("dht-2022", [], 21_771_718),
        ("intrinsic-base", [], 12_854_150),
        ("intrinsic-lighting", [], 27_770_446),
        ("intrinsic-guiding", [], 18_859_686),
        ("intrinsic", [], 40_863_086),
        ("intrinsic-2022", [], 33_775_982),
        ("enhance-fivek", [], 26_512_518),
        ("inpaint-paris", ["model.embedding=patch", "model.layers=6"], 3_191_555),
    ],
)
def test_parameter_counts(name, overrides, count):
    with torch.device("meta"):
        assert sum(weight.numel() for weight in build(config.read(name, overrides).model).parameters()) == count


@pytest.mark.parametrize("embedding", ["fc", "conv", "mlp", "cnn"])
@pytest.mark.parametrize("stride", [2, 4, 8])
def test_the_stride_sets_the_token_count(embedding, stride):
    settings = {"architecture": "ht", "embedding": embedding, "stride": stride, "size": 32, "width": 16, "layers": 1}
    network, counts = build(TypeAdapter(Config).validate_python(settings)), []
    network.transformer.register_forward_hook(lambda module, inputs, tokens: counts.append(tokens.shape[1]))
    assert network(torch.rand(1, 3, 32, 32), torch.ones(1, 1, 32, 32)).image.shape == (1, 3, 32, 32)
    assert counts == [(32 // stride) ** 2]


@pytest.mark.parametrize("case", json.loads((PARITY / "metrics.json").read_text()))
def test_metrics(case):
    result, real, mask = (pixels(PARITY / case[key]) for key in ("result", "real", "mask"))
    for constants, suffix in ((metrics.AUTHORS, ""), (metrics.STANDARD, "_standard")):
        for name, value in metrics.score(result, real, mask > 127, constants).items():
            if "SSIM" in name:
                assert value == pytest.approx(case[name.lower() + suffix], abs=1e-4)
            else:
                assert value == pytest.approx(case[name.lower()], rel=1e-5)


@pytest.mark.parametrize("name", ["dht-small", "intrinsic-small"])
class TestBundled:
    def test_a_mask_on_every_patch_gives_a_picture(self, name, image):
        mask = np.full(image.shape[:2], 255, np.uint8)
        mask[:, :2] = 0
        result = harmony.load(name).harmonize(image / 255, mask)
        assert np.isfinite(result).all() and result.std() > 0.02

    def test_the_edit_is_carried_with_the_originals_detail(self, name, image, mask):
        model = harmony.load(name)
        large, region = (x.repeat(4, 0).repeat(4, 1) for x in (image, mask))
        stripes = np.where(np.arange(large.shape[1]) % 2, 6, -6)[:, None]
        result = model.harmonize((large.clip(6, 249) + stripes).astype(np.uint8), region).astype(float)
        assert 0.3 * 12 < (result[:, 1::2] - result[:, ::2])[region[:, ::2] > 0].mean() < 2 * 12
        native = model.harmonize(image, mask, native=True)
        assert native.shape == (model.config.size, model.config.size, 3)

    def test_a_small_object_is_seen_as_closely_as_a_large_one(self, name, image, mask):
        model, dim = harmony.load(name), np.where(mask[..., None] > 127, image // 2, image)
        ((top, bottom), (left, right)) = margins = (500, 100), (40, 700)
        tight, wide = (np.pad(dim, (*x, (0, 0)), "reflect") for x in (((90, 90), (40, 90)), margins))
        near = model.harmonize(tight, np.pad(mask, ((90, 90), (40, 90))))[90:-90, 40:-90]
        far = model.harmonize(wide, np.pad(mask, margins))[top:-bottom, left:-right]
        assert distance(near[mask > 127], far[mask > 127]) < 1.5 < 8 < distance(near[mask > 127], dim[mask > 127])

    def test_a_slider_starts_from_the_result(self, name, image, mask):
        analysis = harmony.load(name).analyse(image, mask)
        assert distance(analysis.render(light={"z1": 1e-4}), analysis.render()) < 0.02

    @pytest.mark.parametrize("shape", [(1, 2), (2, 900), (701, 3), (1500, 1500)])
    def test_one_pixel_of_any_picture_is_harmonized(self, name, shape):
        picture, speck = np.full((*shape, 3), 0.6, np.float32), np.zeros(shape, np.uint8)
        picture[-1, -1], speck[-1, -1] = 0.3, 255
        result = harmony.load(name).harmonize(picture, speck)
        assert np.array_equal(result[speck == 0], picture[speck == 0]) and 0.1 < result[-1, -1].mean() < 0.9

    def test_light(self, name, image, mask):
        model = harmony.load(name)
        assert list(model.light(image)) == [f"z{n}" for n in range(1, 9)]
        assert np.array_equal(model.relight(image, like=image), image)
        assert max(distance(model.relight(image, light={axis: 2}), image) for axis in model.axes) > 2
        plain, moved = model.decompose(image, mask), model.decompose(image, mask, {"z1": 2})
        assert np.array_equal(plain.reflectance, moved.reflectance)
        assert (
            distance(moved.reflectance * moved.illumination * 255, model.harmonize(image, mask, light={"z1": 2})) < 0.01
        )

    def test_a_slider_does_not_rerun_the_encoder(self, name, image, mask, monkeypatch):
        model = harmony.load(name)
        analysis = model.analyse(image, mask)
        monkeypatch.setattr(model._engine.network, "encode", None)
        assert distance(analysis.render(light={"z1": 3}), analysis.render()) > 0
