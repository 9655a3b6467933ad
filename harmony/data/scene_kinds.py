"""What kind of scene a photograph shows, which decides whether its darkness is its light's or only its backdrop's.

SigLIP (Zhai et al., 2023) matches it with phrases, so these labels are a model's.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from ..imaging.arrays import resize
from ..weights import hub

_SIZE, _WORDS = 224, 64  # pixels a side and tokens, as SigLIP takes them


class Kind(NamedTuple):
    """How a scene's look bears on an object in it."""

    lit: float  # the scene's brightness, from 0 to 1, at which the object is as bright as by day
    dimming: float  # the power with which the object follows it down from there
    cast: float  # the share of the scene's colour that is its light's


NIGHT, DAY, UNKNOWN = Kind(0.85, 0.62, 0.55), Kind(0.45, 0.3, 0.18), Kind(0.49, 0.65, 0.25)
_PHRASES = {
    NIGHT: (
        *("a landscape at night", "a starry night sky", "northern lights", "a city street at night"),
        *("a campfire at night", "a moonlit scene"),
    ),
    Kind(0.72, 0.68, 0.55): (
        "a landscape at dusk",
        "a blue hour photo",
        "a house at twilight",
        "a dark stormy landscape",
    ),
    Kind(0.75, 0.62, 0.55): ("a sunset", "a landscape in golden evening light"),
    Kind(0.55, 0.6, 0.5): ("a dim room lit by warm lamps", "a room in yellow tungsten light", "a cave lit by lamps"),
    Kind(0.55, 0.7, 0.45): ("a bright room in daylight", "a real estate photo of a room"),
    Kind(0.5, 0.45, 0.3): ("a dark moody forest", "a gloomy overcast landscape"),
    DAY: (
        *("a landscape on a sunny day", "a landscape on a cloudy day", "a house in daylight", "a street in daylight"),
        *("an aerial photo", "a forest by day"),
    ),
    Kind(0.45, 0.15, 0.1): (
        *("a close-up of a flower", "a portrait of an animal", "a portrait of a person", "a product photo"),
        *("a subject on a black background", "a close-up of leaves", "a texture", "a wall", "the surface of water"),
    ),
}


@torch.no_grad()
def kind_of(image: np.ndarray) -> Kind:
    """For an sRGB uint8 picture: the mean of the kinds, weighed by how well their phrases fit it."""
    model = hub.captioner()[0]
    pixels = torch.tensor(resize(image, (_SIZE, _SIZE))).permute(2, 0, 1)[None] / 127.5 - 1
    seen = F.normalize(model.vision_model(pixels).pooler_output.float())
    chances = (seen @ _phrases().mT * model.logit_scale.exp()).float().softmax(1)[0].numpy()
    return Kind(*(chances @ [kind for kind, phrases in _PHRASES.items() for _ in phrases]).tolist())


@cache
def _phrases() -> Tensor:
    model, tokenizer = hub.captioner()
    tokenizer.enable_padding(length=_WORDS, pad_id=1)
    tokens = [tokenizer.encode(phrase).ids for phrases in _PHRASES.values() for phrase in phrases]
    return F.normalize(model.text_model(torch.tensor(tokens)).pooler_output.float())
