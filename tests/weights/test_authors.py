"""The authors' files under their other options. The keys are those of `tests/parity`, at a sixteenth of the width."""

import csv
import re

import numpy as np
import pytest
import torch
from helpers import PARITY, distance

import harmony
from harmony.weights import checkpoints

NARROW = {32: 2, 64: 4, 128: 8, 256: 16, 512: 32, 768: 48, 1024: 64}


def layout(name, depths=(), shapes=()):
    """Zeros. `depths` has the new length of each stack by its keys' prefix, and `shapes` has new shapes by key."""
    weights = {}
    with (PARITY / f"{name}.keys.tsv").open() as file:
        for row in csv.DictReader(file, delimiter="\t"):
            weights[row["key"]] = torch.zeros([NARROW.get(int(n), int(n)) for n in row["shape"].split("x")])
    for prefix, depth in dict(depths).items():
        stack = {key: weights.pop(key) for key in list(weights) if key.startswith(prefix)}
        first = {key.removeprefix(f"{prefix}0"): x for key, x in stack.items() if key.startswith(f"{prefix}0.")}
        weights |= {f"{prefix}{n}{key}": x.clone() for n in range(depth) for key, x in first.items()}
    return weights | {key: torch.zeros(shape) for key, shape in dict(shapes).items()}


def stored(weights, folder):
    torch.save(weights, folder / "latest_net_G.pth")
    return folder / "latest_net_G.pth"


def flat_ht_plus(folder, channels, layers, value):
    """An HT+ whose tanh is one value everywhere."""
    shapes = {"patch_to_embedding.1.weight": (16, 16 * channels)}
    weights = layout("ht_plus_v2", {"transformer_enc.encoder.layers.": layers}, shapes)
    return stored(weights | {"dec.0.bias": torch.full((3,), value).atanh()}, folder)


@pytest.mark.parametrize(
    ("name", "depths", "shapes", "expected"),
    [
        ("ht_v1", {"transformer_enc.encoder.layers.": 12}, {}, {"layers": 12}),
        (
            "ht_plus_v2",
            {"transformer_enc.encoder.layers.": 6},
            {"patch_to_embedding.1.weight": (16, 256), "dec.0.weight": (16, 3, 8, 8)},
            {"layers": 6, "stride": 8, "job": "harmonize", "output": "tanh"},
        ),
        (
            "dht_v1",
            {
                "reflectance_transformer_enc.encoder.layers.": 3,
                "light_generator.transformer_enc.encoder.layers.": 2,
                "light_generator.transformer_dec.decoder.layers.": 11,
                "illumination_render.decoder.layers.": 6,
            },
            {"light_generator.light_embed.weight": (9, 16)},
            {"layers": 3, "light_encoder_layers": 2, "light_decoder_layers": 11, "illumination_layers": 6},
        ),
        (
            "intrinsic_v1",
            {"reflectance_enc.model.3.model.": 2, "lightingRes.resblocks.": 2, "ifm.model.4.model.": 3}
            | {"reflectanceRec.resblocks.": 1, "illuminationRec.resblocks.": 1},
            {},
            {"res_blocks": 2, "guide_res_blocks": 3, "guiding_blocks": 1},
        ),
    ],
)
def test_sizes_are_read_from_the_keys(name, depths, shapes, expected, tmp_path):
    config = harmony.load(stored(layout(name, depths, shapes), tmp_path)).config
    assert config.width == 16 and {key: getattr(config, key) for key in expected} == expected


def test_a_lost_layer_or_a_strange_shape_is_named(tmp_path):
    weights = {key: x for key, x in layout("ht_v1").items() if not re.search(r"layers\.4\.", key)}
    with pytest.raises(harmony.HarmonyError, match=r"layers\.4\..* is missing"):
        harmony.load(stored(weights, tmp_path))
    for shape in ((16,), (16, 3, 5, 5), (16, 3, 4, 4)):
        with pytest.raises(harmony.HarmonyError, match="does not fit its network"):
            harmony.load(stored(layout("ht_plus_v2", shapes={"dec.0.weight": shape}), tmp_path))


def test_their_enhancement_checkpoint_enhances(tmp_path):
    path = flat_ht_plus(tmp_path, 3, 1, 0.6)
    assert distance(harmony.enhance(np.full((40, 60, 3), 60, np.uint8), model=path), 0.6 * 255) < 3
    with pytest.raises(harmony.HarmonyError, match="trained to enhance"):
        harmony.load(path)


def test_their_inpainting_checkpoint_is_told_from_a_harmonizing_one(tmp_path):
    path, image = flat_ht_plus(tmp_path, 4, 1, -0.6), np.full((64, 64, 3), 51, np.uint8)
    hole = np.pad(np.full((8, 8), 255, np.uint8), 28)
    assert (checkpoints.load(path).config.job, checkpoints.load(path).config.output) == ("inpaint", "unit")
    assert distance(harmony.inpaint(image + hole[..., None] // 2, hole, path), image) < 0.05
    with pytest.raises(harmony.HarmonyError, match="trained to inpaint"):
        harmony.load(path)
    with pytest.raises(harmony.HarmonyError, match="trained to harmonize"):
        checkpoints.load(flat_ht_plus(tmp_path, 4, 9, 0.0), "inpaint")
