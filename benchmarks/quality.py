"""What `harmony evaluate` does not score: `python -m benchmarks.quality DATASET... [--pairs FOLDER] [--model NAME]`."""

import argparse
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

import harmony
from harmony.data import datasets
from harmony.imaging import files, masks

from .baselines import HARMONIZERS
from .common import table


def _error(a: np.ndarray, b: np.ndarray, mask: np.ndarray | None = None) -> float:
    squared = np.square(a.astype(float) - b)
    return float(squared.mean() if mask is None else squared[mask > 127].mean())


def _wavering(mask: np.ndarray) -> np.ndarray:
    """The mask as a hand might paint it: its edge wanders up to 1% of the longer side in and out."""
    outside, inside = (cv2.distanceTransform(x, cv2.DIST_L2, 5) for x in (~mask, mask))
    drift = cv2.resize(
        np.random.default_rng(0).uniform(-1, 1, (12, 12)), mask.shape[::-1], interpolation=cv2.INTER_CUBIC
    )
    return (outside - inside < drift.clip(-1, 1) * max(mask.shape) / 100) * np.uint8(255)


def harmonization(model: harmony.Model, case: datasets.Case) -> dict[str, float]:
    """Foreground MSE at the files' own size."""
    assert case.mask and case.truth
    picture, real = files.read(case.image), files.read(case.truth).pixels
    image, mask = picture.pixels, (masks.read(case.mask, picture) > 127) * np.uint8(255)
    result = model.harmonize(image, mask)
    scores = {"untouched": _error(image, real, mask), "ours": _error(result, real, mask)}
    scores |= {name: _error(method(image, mask), real, mask) for name, method in HARMONIZERS.items()}
    scores["change to the real picture"] = _error(model.harmonize(real, mask), real, mask)
    scores["change on harmonizing again"] = _error(model.harmonize(result, mask), result, mask)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * round(max(mask.shape) / 100) + 1,) * 2)
    shrunk, grown = cv2.erode(mask, disc), cv2.dilate(mask, disc)
    if shrunk.any() and not grown.all():
        regions = {"exact": mask, "shrunk by 1%": shrunk, "grown by 1%": grown, "wavering by 1%": _wavering(mask)}
        for name, region in regions.items():
            scores[f"inside the shrunk region, mask {name}"] = _error(model.harmonize(image, region), real, shrunk)
    return scores


def transfer(model: harmony.Model, path: Path) -> dict[str, float]:
    """A case of source/, target/ and truth/: one scene, whose target must be given the source's light."""
    source, target, truth = (
        files.read(path.parent.with_name(part) / path.name).pixels for part in ("source", "target", "truth")
    )
    layers = [model.decompose(picture).reflectance for picture in (target, truth)]
    return {
        "untouched": _error(target, truth),
        "transferred": _error(model.relight(target, like=source), truth),
        "target and truth, relative to their means (x1000)": 1000
        * _error(target / target.mean(), truth / truth.mean()),
        "their reflectances, likewise": 1000 * _error(layers[0] / layers[0].mean(), layers[1] / layers[1].mean()),
    }


def _report(title: str, cases: list[dict[str, float]]) -> None:
    columns = defaultdict(list)
    for case in cases:
        for name, value in case.items():
            columns[name].append(value)
    table(title, ["", "mean"], [[name, f"{np.mean(values):.1f}"] for name, values in columns.items()])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="*", type=Path)
    parser.add_argument("--pairs", type=Path)
    parser.add_argument("--model", default="default")
    options = parser.parse_args()
    model = harmony.load(options.model)
    for dataset in options.datasets:
        _report(f"{dataset.name}: fMSE", [harmonization(model, case) for case in datasets.composites(dataset)])
    if options.pairs:
        _report(
            f"{options.pairs.name}: MSE",
            [transfer(model, path) for path in files.pictures_in(options.pairs / "source")],
        )


if __name__ == "__main__":
    main()
