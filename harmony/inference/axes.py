"""What each axis of a light code does, measured on the bundled scenes and put into words."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .. import progress, resources
from ..edit.axes import AXES, LUMA
from ..edit.render import apply
from ..imaging import files
from ..imaging.picture import Picture

if TYPE_CHECKING:
    from .engine import Engine

_SCENES = ("portrait", "tulips", "lake")
_STEP = 2.0  # units along an axis
_SIZE = 48  # pixels a side that a change is measured on
_IDLE = 1.0  # levels a unit: at the end of its slider, a weaker axis is still hard to see
_WORDS = (  # for less and for more of each of `_patterns`
    ("darker", "brighter"),
    ("cooler", "warmer"),
    ("greener", "more magenta"),
    ("less contrast", "more contrast"),
    ("paler", "more vivid"),
    ("brighter on the left", "brighter on the right"),
    ("brighter at the top", "brighter at the bottom"),
    ("brighter in the middle", "darker in the middle"),
    ("warmer on the left", "warmer on the right"),
    ("warmer at the top", "warmer at the bottom"),
)


class Axis(NamedTuple):
    name: str  # as `light=` takes it
    does: str  # towards its positive end, as in "warmer, brighter on the left"
    effect: float  # how far one unit moves a picture: the root mean square, in levels of 255

    @property
    def idle(self) -> bool:
        """Whether it does next to nothing."""
        return self.effect < _IDLE

    @property
    def label(self) -> str:
        return self.name.capitalize() if self.name in AXES else f"{self.name}: {self.does}"


def measure(engine: "Engine") -> tuple[Axis, ...]:
    """An engine's axes, the strongest first. A slow network is moved one way, on one scene."""
    if not engine.axes:
        return ()
    names, steps = (_SCENES[:1], (_STEP,)) if engine.slow else (_SCENES, (-_STEP, _STEP))
    scenes = [files.read(resources.folder("examples") / f"scenes/{name}.jpg") for name in names]
    estimates = progress.each("Reading the examples", lambda scene: engine.relighting(scene, None, None), scenes)
    small = [Picture(scene.resized((_SIZE, _SIZE)).srgb8()).astype(np.float32) for scene in scenes]

    def measured(name: str) -> Axis:
        unit = np.array([axis == name for axis in engine.axes], np.float32)
        changes = [
            [(apply(x, found.edit(step * unit)).pixels - x.pixels) / step for step in steps]
            for x, found in zip(small, estimates, strict=True)
        ]
        return described(name, [x.pixels for x in small], np.array(changes))

    return tuple(sorted(progress.each("Trying the light's axes", measured, engine.axes), key=lambda x: -x.effect))


def described(name: str, pictures: list[np.ndarray], changes: np.ndarray) -> Axis:
    """From N square float pictures, and (N, trials, S, S, 3) changes that one unit made to them."""
    axis = Axis(name, "no visible effect", 255 * float(np.sqrt(np.square(changes).mean())))
    if axis.idle:
        return axis
    patterns = np.concatenate([_patterns(picture) for picture in pictures])
    patterns /= np.sqrt(np.square(patterns).mean(0)) + 1e-9
    amounts = 255 * np.linalg.lstsq(patterns, changes.mean(1).ravel(), rcond=1e-3)[0]
    least = max(0.4 * np.abs(amounts).max(), 0.2 * axis.effect)
    words = [_WORDS[n][int(amounts[n] > 0)] for n in np.argsort(-np.abs(amounts))[:3] if abs(amounts[n]) >= least]
    return axis._replace(does=", ".join(words) or "varies with the picture")


def _patterns(picture: np.ndarray) -> np.ndarray:
    """A column for each change that has words."""
    x, y = (ramp[..., None] for ramp in np.meshgrid(*[np.linspace(-1, 1, len(picture))] * 2))
    grey, warm = (picture @ LUMA)[..., None], picture * (1, 0, -1)
    tones, radius = np.log(picture + 0.03), x**2 + y**2
    contrast, vignette = (picture * (z - (z * picture).sum() / picture.sum()) for z in (tones, radius))
    tint, colour = picture * (1, -1, 1), picture - grey
    tint -= picture * np.dot((1, -1, 1), LUMA)
    patterns = (picture, warm, tint, contrast, colour, picture * x, picture * y, vignette, warm * x, warm * y)
    return np.stack([pattern.ravel() for pattern in patterns], 1)
