"""The authors' own checkpoints: bare state dicts, whose layout is recognised from their keys."""

import math
import re
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from ..errors import HarmonyError
from ..networks import Config
from ..networks.papers.disentangled import DHTConfig
from ..networks.papers.encoder_decoder import HT, HTConfig
from ..networks.papers.intrinsic import IntrinsicConfig
from ..settings import Job

Weights = dict[str, Tensor]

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


def read(path: Path, job: Job | None = None) -> tuple[Config, Weights]:
    """The config of a `.pth` file's network, and its weights under our names. `job` settles a doubt."""
    try:
        weights = torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:  # torch.load has no error type of its own
        raise HarmonyError(f"{path} is damaged, or holds more than plain weights.") from error
    if not isinstance(weights, dict) or not all(
        isinstance(k, str) and isinstance(v, Tensor) for k, v in weights.items()
    ):
        raise HarmonyError(f"{path} is not a state dict of one of the papers' networks.")
    try:
        found = _recognised(_renamed(weights, _SHARED), job)
    except KeyError as error:
        raise HarmonyError(f"{path} does not fit its network: {error.args[0]} is missing.") from error
    except (ValueError, RuntimeError) as error:  # from a config's checks, or from shapes
        raise HarmonyError(
            f"{path} does not fit its network: its layers or their sizes are not the papers'."
        ) from error
    if found is None:
        raise HarmonyError(f"{path} does not have the layout of HT, HT+, D-HT or an Intrinsic network.")
    return found


def _recognised(weights: Weights, job: Job | None) -> tuple[Config, Weights] | None:
    if _has(weights, "reflectance_enc.") and _has(weights, "illumination_enc."):
        return _intrinsic(weights := _renamed(weights, _INTRINSIC)), weights
    # The Transformer paper's decoders start with a layer that has no weights, so their indices run one higher.
    weights = {re.sub(_DECODER, lambda m: f"{m[1]}.{int(m[2]) - 1}", key): value for key, value in weights.items()}
    if _has(weights, "light_generator."):
        return _dht(weights := _renamed(weights, _DHT)), weights
    if _has(weights, "patch_to_embedding."):
        return _ht_plus(weights := _renamed(weights, _HT), job), weights
    if _has(weights, "transformer_enc."):
        weights = _renamed(weights, _HT)
        sizes = _sizes(weights, "embed", "reconstruct")
        return HTConfig(**sizes, layers=_depth(weights, "transformer.layers")), weights
    return None


def _intrinsic(weights: Weights) -> IntrinsicConfig:
    return IntrinsicConfig(
        **_sizes(weights, "reflectance_encoder", "reflectance_decoder"),
        lighting=_has(weights, "light."),
        res_blocks=_depth(weights, "reflectance_encoder.3"),
        guiding_blocks=_depth(weights, "reflectance_guiding"),
        guide_res_blocks=_depth(weights, "guide.4"),
    )


def _dht(weights: Weights) -> DHTConfig:
    tokens, _ = weights["light_embed.weight"].shape
    _, inputs = weights["light_patches.1.weight"].shape
    sizes = _sizes(weights, "embed", "illumination_decoder")
    sizes["light_patch"] = math.isqrt(inputs // 3)
    return DHTConfig(
        **sizes,
        layers=_depth(weights, "transformer.layers"),
        light_encoder_layers=_depth(weights, "light_encoder.layers"),
        light_decoder_layers=_depth(weights, "light_decoder.layers"),
        illumination_layers=_depth(weights, "illumination.layers"),
        light_tokens=tokens,
    )


def _ht_plus(weights: Weights, job: Job | None) -> HTConfig:
    """HT+ enhances if it takes no mask. Its harmonizing and inpainting forms have the same keys.

    The inpainting one maps its tanh to [0, 1], so it answers black with -1, which no harmonizing one has learned to.
    """
    _, inputs = weights["embed.1.weight"].shape
    width, _, stride, _ = weights["reconstruct.0.weight"].shape
    sizes: dict[str, Any] = {"width": width, "stride": stride, "layers": _depth(weights, "transformer.layers")}
    config = HTConfig(**sizes, embedding="patch", job="enhance" if inputs == 3 * stride**2 else "harmonize")
    network = HT(config)
    network.load_state_dict(weights, strict=False)  # what is missing is named when it is loaded for use
    with torch.inference_mode():
        rescales = bool(network(torch.zeros(1, 3, 32, 32), torch.ones(1, 1, 32, 32)).image.mean() < -0.4)
    if config.job == "harmonize" and (rescales or (job == "inpaint" and config.layers != HTConfig().layers)):
        return config.model_copy(update={"job": "inpaint", "output": "unit"})
    return config.model_copy(update={"output": "unit"}) if rescales else config


def _sizes(weights: Weights, encoder: str, decoder: str) -> dict[str, Any]:
    """What an Enc and a Dec tell of their network. One that takes no mask enhances."""
    _, channels, _, _ = weights[f"{encoder}.0.conv.weight"].shape
    _, width, kernel, _ = weights[f"{decoder}.1.conv.weight"].shape
    return {"job": "enhance" if channels == 3 else "harmonize", "width": width, "decoder_kernel": kernel}


def _has(weights: Weights, prefix: str) -> bool:
    return any(key.startswith(prefix) for key in weights)


def _depth(weights: Weights, stack: str) -> int:
    return len({found[1] for key in weights if (found := re.match(rf"{re.escape(stack)}\.(\d+)\.", key))})


def _renamed(weights: Weights, rules: list[tuple[str, str]]) -> Weights:
    for pattern, replacement in rules:
        weights = {re.sub(pattern, replacement, key): value for key, value in weights.items()}
    return weights
