"""Composites made on the fly: a photograph is the answer, and one region of it is given another light."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from pydantic import Field

from ..settings import Settings
from . import recolour
from .cutouts import crisp, matte, move
from .pastes import blended, compressed
from .photos import Photos, choose_region, magnified, roughen


class Mix(Settings):
    """How often each kind of composite is made."""

    moody: float = Field(default=0.48, ge=0, le=1)  # the whole scene is relit first
    matched: float = Field(default=0.55, ge=0, le=1)  # a recoloured region takes after another object
    untouched: float = Field(default=0.16, ge=0, le=1)  # the region is already right
    harmonized: float = Field(default=0.035, ge=0, le=1)  # it was wrong, and has been put right
    scenery: float = Field(default=0.18, ge=0, le=1)  # the region is a sky, a wall or any patch
    small: float = Field(default=0.25, ge=0, le=1)  # the photograph is chosen for its small objects
    inverted: float = Field(default=0.06, ge=0, le=1)  # the background is what must change
    moved: float = Field(default=0.33, ge=0, le=1)  # an object is cut out and put elsewhere, so its edge tells nothing
    large: float = Field(default=0.28, ge=0, le=1)  # pixel by pixel, the photograph looks like a large one
    crisp: float = Field(default=0.1, ge=0, le=1)  # an object that stays in its place has a clean edge
    rough: float = Field(default=0.6, ge=0, le=1)  # the mask misses the true edge


class Triplet(NamedTuple):
    """sRGB uint8 pictures and 0-255 masks of one size."""

    composite: np.ndarray
    mask: np.ndarray  # as the network is given it
    real: np.ndarray
    scored: np.ndarray  # the pixels that are in the mask and were truly pasted
    moved: bool = False  # whether the object is a cut-out rather than recoloured in its place
    zoom: float = 1.0  # how many times wider a picture it stands for

    def each(self, change: Callable[[np.ndarray], np.ndarray]) -> "Triplet":
        """With all four arrays changed alike."""
        composite, mask, real, scored = map(change, self[:4])
        return self._replace(composite=composite, mask=mask, real=real, scored=scored)


def synthesize(rng: Generator, photos: Photos, mix: Mix) -> Triplet:
    """A training composite. It is made at the photograph's size, so that shrinking it leaves no unnatural edge."""
    photo, labels = photos.pick(rng, small=rng.random() < mix.small)
    region = choose_region(rng, photo, labels, mix.scenery)
    large = rng.random() < mix.large
    photo, region, moved = move(rng, photo, region) if rng.random() < mix.moved else (photo, region, False)
    if large and not moved:
        (photo,) = magnified(rng, photo)
    if not moved and rng.random() < mix.crisp:
        photo = crisp(rng, photo, region)
    if rng.random() < mix.inverted:
        region = ~region
    moody = rng.random() < mix.moody
    real = recolour.mood(rng)(photo) if moody else photo
    if rng.random() < mix.untouched:
        pasted = real
    elif moody and rng.random() < 0.78:  # what users bring: a well-lit cut-out in a scene with a light of its own
        pasted = recolour.retouch(rng, 0.45, punch=rng.uniform(0, 1))(photo) if rng.random() < 0.7 else photo
    elif rng.random() < mix.matched:
        own = _sample(rng, real, region)
        pasted = recolour.match(rng, real, own, _reference(rng, photos, own))
    else:
        pasted = (recolour.retouch(rng, rng.uniform(0.8, 1.8)) if rng.random() < 0.8 else recolour.mood(rng))(photo)
    if pasted is not real and rng.random() < 0.15:
        pasted = recolour.shade(rng, pasted, 0.2)
    soft = not moved and rng.random() < 0.4
    composite = blended(pasted, real, cv2.GaussianBlur(region, (3, 3), rng.uniform(0.4, 0.9)) if soft else region)
    if moved and (large or rng.random() < 0.25):  # a skilful paste, whose edge is as soft as any in the scene
        composite, real = magnified(rng, composite, real)
    elif rng.random() < (0.6 if moved else 0.08):
        alpha, composite, real = matte(rng, region, [composite, real])
        region = alpha if rng.random() < 0.4 else region
    if rng.random() < 0.3:
        composite = compressed(rng, composite)
    zoom = rng.uniform(1.5, 4) if large else 1.0
    mask = roughen(rng, region, zoom) if rng.random() < mix.rough else region
    if not moved and rng.random() < mix.harmonized:  # which leaves a rim wherever the mask misses the pasted pixels
        composite = blended(cv2.add(composite, real.astype(np.int16) - pasted, dtype=cv2.CV_8U), composite, mask)
    return Triplet(composite, mask, real, np.minimum(mask, region), moved, zoom)


def synthesize_unseen(rng: Generator, photos: Photos) -> Triplet:
    """A validation composite, edited with tools that training never uses: it shows what carries over."""
    photo, labels = photos.pick(rng)
    region = choose_region(rng, photo, labels, 0.1)
    photo, region, moved = move(rng, photo, region) if rng.random() < 0.5 else (photo, region, False)
    if rng.random() < 0.35:
        pasted, real = photo, recolour.unseen(rng, photo, dimmer=True)
    else:
        pasted, real = recolour.unseen(rng, photo), photo
    return Triplet(blended(pasted, real, region), region, real, region, moved)


def sample_positions(rng: Generator, region: np.ndarray, count: int) -> np.ndarray:
    """Flat indices of random pixels of a 0-255 region, or of the whole picture if the region is empty."""
    inside = np.flatnonzero(region > 127)
    return inside[rng.integers(len(inside), size=count)] if len(inside) else rng.integers(region.size, size=count)


def _sample(rng: Generator, image: np.ndarray, region: np.ndarray) -> np.ndarray:
    return image.reshape(-1, 3)[sample_positions(rng, region, 256)]


def _reference(rng: Generator, photos: Photos, own: np.ndarray) -> np.ndarray:
    """Pixels of another object. Of a few, the nearest in hue is taken, as an object of the same kind would be."""

    def hue(pixels: np.ndarray) -> np.ndarray:
        mean = pixels.mean(0) + 20
        return mean / mean.sum()

    candidates = []
    for index in rng.integers(len(photos), size=rng.integers(1, 7)):
        image, labels = photos[int(index)]
        candidates.append(_sample(rng, image, (labels == 1) * np.uint8(255)))
    own_hue = hue(own)
    return min(candidates, key=lambda pixels: np.abs(hue(pixels) - own_hue).sum())
