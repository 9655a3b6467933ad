"""The authors' own checkpoints: bare state dicts, whose layout is recognised from their keys."""

import re
from pathlib import Path

import torch
from torch import Tensor

from ..errors import HarmonyError
from ..networks import Config
from ..networks.papers.disentangled import DHTConfig
from ..networks.papers.encoder_decoder import HTConfig
from ..networks.papers.intrinsic import IntrinsicConfig

# Their names -> ours, applied in order. First what all layouts share, then each family's.
_SHARED = [(r"^module\.", ""), (r"\.(encoder|decoder)\.(layers|norm)\.", r".\2."), (r"\.model(?=\.\d)", "")]
_DECODER = r"(^dec|_dec)\.(\d)(?=\.(conv|norm)\.)"
_HT = [
    (r"^enc\.", "embed."),
    (r"^patch_to_embedding\.", "embed."),
    (r"^transformer_enc", "transformer"),
    (r"^dec\.", "reconstruct."),
]
_DHT = [
    (r"^reflectance_enc\.", "embed."),
    (r"^reflectance_transformer_enc", "transformer"),
    (r"^light_generator\.patch_embedding\.0", "light_patches.1"),
    (r"^light_generator\.transformer_(enc|dec)", r"light_\1oder"),
    (r"^light_generator\.", ""),
    (r"^illumination_render", "illumination"),
    (r"_dec\.", "_decoder."),
]
_INTRINSIC = [
    (r"_(enc|dec)\.", r"_\1oder."),
    (r"^lighting\.light_mlp\.fc", "light.head"),
    (r"^lighting\.", "light.encoder."),
    (r"^lightingRes\.resblocks", "lighting"),
    (r"light_mlp\.fc", "light"),
    (r"rgb_model\.", ""),
    (r"^ifm", "guide"),
    (r"Rec\.resblocks\.(\d+)\.harmonyRecConv", r"_guiding.\1"),
]


def read(path: Path) -> tuple[Config, dict[str, Tensor]]:
    """The config of a `.pth` file's network, and its weights under our names."""
    try:
        weights = torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:  # torch.load has no error type of its own
        raise HarmonyError(f"{path} is damaged, or holds more than plain weights.") from error
    if not isinstance(weights, dict) or not all(
        isinstance(k, str) and isinstance(v, Tensor) for k, v in weights.items()
    ):
        raise HarmonyError(f"{path} is not a state dict of one of the papers' networks.")
    weights = _renamed(weights, _SHARED)

    def has(prefix: str) -> bool:
        return any(key.startswith(prefix) for key in weights)

    if has("reflectance_enc.") and has("illumination_enc."):
        guiding_blocks, guide_res_blocks = 2 * has("ifm."), 6 * has("ifm.4.")
        config = IntrinsicConfig(
            lighting=has("lighting."), guiding_blocks=guiding_blocks, guide_res_blocks=guide_res_blocks
        )
        return config, _renamed(weights, _INTRINSIC)
    # The Transformer paper's decoders start with a layer that has no weights, so their indices run one higher.
    weights = {re.sub(_DECODER, lambda m: f"{m[1]}.{int(m[2]) - 1}", key): value for key, value in weights.items()}
    if has("light_generator."):
        return DHTConfig(light_encoder_layers=9 * has("light_generator.transformer_enc.")), _renamed(weights, _DHT)
    if has("transformer_enc."):
        return HTConfig(embedding="patch" if has("patch_to_embedding.") else "encoder"), _renamed(weights, _HT)
    raise HarmonyError(f"{path} does not have the layout of HT, HT+, D-HT or an Intrinsic network.")


def _renamed(weights: dict[str, Tensor], rules: list[tuple[str, str]]) -> dict[str, Tensor]:
    for pattern, replacement in rules:
        weights = {re.sub(pattern, replacement, key): value for key, value in weights.items()}
    return weights
