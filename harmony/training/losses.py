"""Loss terms. Pictures are square, (B, 3, H, W) in [0, 1]."""

import math

import torch
from torch import Tensor
from torch.nn import functional as F

from ..networks.default.mobilenet import MobileNet
from ..networks.papers.paper import Output


def root_error(squared: Tensor, floor: float = 12) -> Tensor:
    """The mean root of (B,) mean squared errors, so that a few hopeless samples do not drown the rest.

    Errors well under `floor` levels count as squares.
    """
    return (squared + (floor / 255) ** 2).sqrt().mean()


def masked_error(result: Tensor, truth: Tensor, weights: Tensor) -> Tensor:
    """Each picture's mean squared error under (B, 1, H, W) weights: (B,)."""
    return ((result - truth).square().mean(1, keepdim=True) * weights).sum((1, 2, 3)) / (weights.sum((1, 2, 3)) + 1e-6)


def clip_softly(values: Tensor) -> Tensor:
    """Clip to [0, 1] as rendering does, but leave a slope so that an overshoot can still be learned away."""
    return values.clamp(0, 1) * 0.9 + values * 0.1


def intrinsic_terms(output: Output, real: Tensor) -> dict[str, Tensor]:
    """The Intrinsic paper's terms beside reconstruction, as far as the network has the parts for them."""
    terms: dict[str, Tensor] = {}
    if output.reflectance is not None and output.illumination is not None:
        edges = [(_edges(output.reflectance, d) - _edges(real, d)).abs().mean() for d in (2, 3)]
        bends = [output.illumination.diff(dim=a).diff(dim=b).abs().mean() for a in (2, 3) for b in (2, 3)]
        terms |= {
            "RH": torch.stack(edges).sum(),
            "IH": F.mse_loss(output.illumination, real),
            "IS": torch.stack(bends).sum(),
        }
    if output.guide is not None:
        grey = (real[..., ::8, ::8] * real.new_tensor([0.2989, 0.587, 0.114])[:, None, None]).sum(1, keepdim=True)
        terms["IF"] = (1 - ssim(output.guide.float().mean(1, keepdim=True), grey, luminance=False)) / 2
    return terms


def shading_of(real: Tensor) -> Tensor:
    """An illumination by rule: the blurred envelope of a picture's brightness, in the cast of its highlights."""
    envelope = F.max_pool2d(real.amax(1, keepdim=True), real.shape[-1] // 16)
    smooth = F.avg_pool2d(envelope, 3, 1, 1, count_include_pad=False)
    bright = real.pow(6).mean((2, 3), keepdim=True).pow(1 / 6) + 0.05
    cast = (bright / bright.amax(1, keepdim=True)).sqrt()
    return F.interpolate(0.05 + 0.92 * smooth**0.8, real.shape[2:], mode="bilinear") * cast


def _edges(image: Tensor, dim: int) -> Tensor:
    total = image.sum(1, keepdim=True)
    return total.diff(dim=dim, prepend=torch.zeros_like(total.narrow(dim, 0, 1))).abs()


def ssim(a: Tensor, b: Tensor, *, luminance: bool = True) -> Tensor:
    """Mean SSIM, differentiable: an 11x11 Gaussian of deviation 1.5, with zero padding."""
    with torch.autocast(a.device.type, enabled=False):
        # Blurring as a product with a banded matrix is much faster than a depthwise convolution at small sizes.
        steps = torch.arange(a.shape[-1], device=a.device)
        distance = steps[:, None] - steps
        blur = (
            (-distance.square() / 4.5).exp() * (distance.abs() <= 5) / sum(math.exp(-n * n / 4.5) for n in range(-5, 6))
        )
        mean_a, mean_b, squares, product = blur @ torch.stack([a, b, a * a + b * b, a * b]) @ blur
        cross, own = mean_a * mean_b, mean_a.square() + mean_b.square()
        similar = (2 * (product - cross) + 0.03**2) / (squares - own + 0.03**2)
        return (similar * (2 * cross + 0.01**2) / (own + 0.01**2) if luminance else similar).mean()


def colour_error(result: Tensor, truth: Tensor) -> Tensor:
    """The inpainting recipe's penalty on the angle between colours, seen from black and from white."""
    cosine = torch.minimum(F.cosine_similarity(result, truth), F.cosine_similarity(1 - result, 1 - truth))
    return 1 - (cosine.clamp_min(0) + 1e-4).pow(0.4).mean()


def feature_terms(backbone: MobileNet, result: Tensor, truth: Tensor) -> dict[str, Tensor]:
    """The perceptual and style terms."""

    def gram(x: Tensor) -> Tensor:
        return x.flatten(2) @ x.flatten(2).mT / x[0].numel()

    pairs = list(zip(backbone.early(result), backbone.early(truth), strict=True))
    return {
        "perceptual": torch.stack([F.l1_loss(a, b) for a, b in pairs]).sum(),
        "style": torch.stack([F.l1_loss(gram(a), gram(b)) for a, b in pairs]).sum(),
    }
