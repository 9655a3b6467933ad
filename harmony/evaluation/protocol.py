"""How a case is prepared and scored."""

import io
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from PIL import Image

from ..data.datasets import Case
from ..errors import HarmonyError
from ..imaging import files, masks
from ..inference.views import squeeze, squeeze_mask
from . import metrics

SIZE = 256


class Sample(NamedTuple):
    """sRGB uint8 pictures and a 0-255 mask, of one size."""

    image: np.ndarray
    mask: np.ndarray
    truth: np.ndarray | None


@dataclass(frozen=True)
class Protocol:
    size: Literal["256", "full"]
    ssim: Literal["standard", "authors"] = "standard"
    jpeg: bool = False

    def __str__(self) -> str:
        size = (
            "full size" if self.size == "full" else "256x256 as in the papers (bilinear; the untouched input bicubic)"
        )
        jpeg = "a" if self.jpeg else "no"
        return f"{size}, {self.ssim} SSIM constants, {jpeg} JPEG round trip, means of per-image values"

    def fitted(self, image: np.ndarray, method: Image.Resampling = Image.Resampling.BILINEAR) -> np.ndarray:
        return image if self.size == "full" else squeeze(image, SIZE, method)

    def prepare(self, case: Case) -> tuple[Sample, Sample]:
        """The sample as models get it, and as the untouched input is scored."""
        picture = files.read(case.image)
        image, truth = picture.srgb8(), files.read(case.truth).srgb8() if case.truth else None
        mask = masks.read(case.mask, picture) if case.mask else np.full(image.shape[:2], 255, np.uint8)
        mask = mask if self.size == "full" else squeeze_mask(mask, SIZE)
        if mask.max() < 128:
            raise HarmonyError(f"Its mask selects nothing at {mask.shape[1]}x{mask.shape[0]}.")
        first, second = (
            Sample(self.fitted(image, method), mask, None if truth is None else self.fitted(truth, method))
            for method in (Image.Resampling.BILINEAR, Image.Resampling.BICUBIC)
        )
        return first, second

    def score(self, result: np.ndarray, truth: np.ndarray, mask: np.ndarray, *, scaled: bool) -> dict[str, float]:
        """The six metrics and, if `scaled`, the PSNR once the result is brought to the truth's mean."""
        if self.jpeg:
            result, truth, mask = (_through_jpeg(x) for x in (result, truth, mask))
        scores = metrics.score(
            result, truth, mask > 127, metrics.AUTHORS if self.ssim == "authors" else metrics.STANDARD
        )
        if scaled:
            matched = (result * (truth.mean() / max(result.mean(), 1e-6))).clip(0, 255)
            scores["scaled PSNR"] = metrics.psnr(float(np.square(matched - truth).mean()))
        return scores


def _through_jpeg(image: np.ndarray) -> np.ndarray:
    data = io.BytesIO()
    Image.fromarray(image).save(data, "JPEG", quality=100)
    return np.asarray(Image.open(data))
