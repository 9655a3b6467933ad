"""What each axis of the default model's light code does to sRGB values in [0, 1].

Rendering calls these formulas with numpy arrays and training with tensors, so they use only what the two share. A code
is (..., 8), and a difference is one code less another.
"""

import math
from typing import Any

import numpy as np

AXES = ("exposure", "warmth", "tint", "contrast", "saturation", "shadows", "across", "down")
LUMA = (0.299, 0.587, 0.114)
# The log gains of red, green and blue along exposure, warmth and tint.
GAINS = ((1.0, 1.0, 1.0), (1.0, 0.0, -1.0), (0.6, -0.6, 0.6))
# What 1.0 on each axis is: a log gain, a log exponent or, for shadows, a lift.
_STEPS = (0.2, 0.06, 0.03, 0.12, 0.2, 0.04, 0.12, 0.12)
_IDENTITY = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))

Array = Any  # a numpy array or a tensor


def log_gains(code: Array) -> Array:
    """Exposure, warmth and tint as the log gains of red, green and blue: (..., 1, 3)."""
    return _amounts(code)[..., :3] @ _constant(GAINS, code)


def toned(rgb: Array, difference: Array) -> Array:
    """(..., N, 3) values under a change of contrast and shadows."""
    amounts = _amounts(difference)
    rgb = rgb * ((rgb.clip(min=0) + 0.03) / 0.5) ** (math.e ** amounts[..., 3:4].clip(-1.5, 1.5) - 1)
    return rgb + amounts[..., 5:6].clip(max=0.28) * math.e ** (-rgb / 0.3)  # a larger lift would fold the curve


def saturation_matrix(difference: Array) -> Array:
    """(..., 3, 3). It leaves greys as they are."""
    grey = _constant(LUMA, difference)
    return grey + math.e ** _amounts(difference)[..., 4:5] * (_constant(_IDENTITY, difference) - grey)


def log_ramp(xy: Array, extent: Array, difference: Array) -> Array:
    """The log gain, (..., N, 1), of `across` and `down` at (..., N, 2) points, over a centre and a half size."""
    return ((xy - extent[..., None, :2]) / extent[..., None, 2:]).clip(-1.5, 1.5) @ _amounts(difference)[..., 6:].mT


def _amounts(code: Array) -> Array:
    return (code * _constant(_STEPS, code))[..., None, :]


def _constant(values: tuple, like: Array) -> Array:
    return np.array(values, like.dtype) if isinstance(like, np.ndarray) else like.new_tensor(values)
