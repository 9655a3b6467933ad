"""The figures of the papers' supplements, for any picture and any model."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np
from PIL import Image

from .. import progress, resources
from ..errors import HarmonyError
from ..imaging import files, masks
from ..imaging.arrays import Window, bounds, resize, within
from ..imaging.picture import Picture
from ..imaging.plates import Panel, Row, plate
from .analysis import VIEWS, Analysis

if TYPE_CHECKING:
    from .model import Model

TITLES = {
    "decomposition": "Reflectance and illumination",
    "inverted": "The inverted mask",
    "sweep": "A sweep along each light axis",
    "transfer": "Light transfer",
    "comparison": "Models side by side",
}
OF_ONE_MODEL = ("sweep", "transfer")  # the other figures hold every model
_SOURCES = ("scenes/meadow.jpg", "scenes/launch-pad.jpg", "backgrounds/shore.jpg", "backgrounds/sunset.jpg")
_PANEL = 400  # pixels, on a picture's longer side
_KEPT = 2 * _PANEL
_WORST = 64  # levels: the top of the scale of differences


class _Shown(NamedTuple):
    """What is kept of a full-size picture."""

    whole: Picture
    detail: Picture
    scores: str


class Figures:
    """The figures of one picture and its mask, for models by the names to print.

    `sources` are the pictures whose light is transferred, by default bundled ones, and `truth` is the real picture to
    score against. Figures share what they can, so draw them all from one of these. Progress goes to `harmony.progress`.
    """

    def __init__(
        self,
        models: Mapping[str, "Model"],
        image: files.Source,
        mask: masks.MaskSource,
        sources: Sequence[files.Source] = (),
        truth: files.Source | None = None,
    ) -> None:
        if not isinstance(models, Mapping) or not models:
            raise HarmonyError('Figures need one or more models by name, as in {"default": harmony.load()}.')
        if not isinstance(sources, list | tuple):
            raise HarmonyError("sources must be a list of pictures.")
        self._models, self._picture = dict(models), files.read(image)
        self._mask = masks.read(mask, self._picture)
        self._given = [files.read(source).preview(_KEPT) for source in sources]
        self._truth = None if truth is None else files.read(truth)
        if self._truth is not None and self._truth.size != self._picture.size:
            sizes = ("x".join(map(str, x.size)) for x in (self._truth, self._picture))
            raise HarmonyError("The ground truth is {} but the picture is {}.".format(*sizes))
        width, height = self._picture.size
        self._size = within((width * _PANEL, height * _PANEL), _PANEL)
        self._results: dict[str, tuple[Analysis, _Shown]] = {}

    def draw(self, figure: str, model: str | None = None) -> Image.Image:
        """One of `TITLES`, for the named model. With none: for all or, where a figure holds only one, the first."""
        check_figure(figure)
        if model is not None and model not in self._models:
            raise HarmonyError(f"There is no model {model!r} here; the models are {', '.join(self._models)}.")
        names = list(self._models) if model is None else [model]
        names = names[:1] if figure in OF_ONE_MODEL else names
        progress.each("Harmonizing", self._harmonize, [name for name in names if name not in self._results])
        columns, rows, caption = getattr(self, f"_{figure}")(*names)
        title = TITLES[figure] + (f": {names[0]}" if len(names) == 1 and figure != "comparison" else "")
        return plate(columns, rows, self._size, title, caption)

    def _decomposition(self, *names: str) -> tuple[list[str], list[Row], str]:
        def row(name: str) -> Row:
            analysis, result = self._results[name]
            views = [Panel(analysis.view(x) if analysis.decomposes else "None: it has one branch") for x in VIEWS]
            panels = [Panel(self._input.whole, self._input.scores), Panel(self._small_mask), *views]
            return Row(name * (len(names) > 1), [*panels, Panel(result.whole, result.scores)])

        caption = " ".join(VIEWS.values()) + " Both are estimates, which Harmony smooths and finishes."
        if not any(self._models[name].decomposes for name in names):
            caption = "A network with one branch makes its result directly, and does not split it."
        columns = ["Input", "Mask", "Reflectance", "Illumination", "Result"]
        return columns, progress.each("Decomposing", row, names), caption

    def _inverted(self, *names: str) -> tuple[list[str], list[Row], str]:
        def row(name: str) -> Row:
            inverted = self._models[name].analyse(self._picture, masks.Exact(self._mask), invert=True).preview(_KEPT)
            pictures = [self._input.whole, self._small_mask, self._results[name][1].whole]
            pictures += [Picture(~self._small_mask.pixels), inverted.render()]
            return Row(name * (len(names) > 1), [Panel(picture) for picture in pictures])

        caption = "White in a mask is what changes. Under the inverted mask, the background takes the object's light."
        columns = ["Input", "Mask", "Result", "Inverted mask", "Its result"]
        return columns, progress.each("Inverting the mask", row, names), caption

    def _sweep(self, name: str) -> tuple[list[str], list[Row], str]:
        model, (analysis, result) = self._models[name], self._results[name]
        if not model.axes:
            strengths = (0, 0.5, 1, 1.5, 2)
            row = Row("", [Panel(analysis.render(strength)) for strength in strengths])
            caption = "This network has no light code. All that can be swept is the strength of its change."
            return [f"Strength {strength:g}" for strength in strengths], [row], caption
        axes, steps = model.describe_axes(), (-3, 0, 3) if model.slow else (-3, -1.5, 0, 1.5, 3)
        shown = [axis for axis in axes if not axis.idle] or [axes[0]]
        lit = model.analyse_light(result.whole)
        moves = [{axis.name: step} for axis, step in product(shown, steps)]
        panels = iter(progress.each("Sweeping", lambda light: Panel(lit.render(light=light)), moves))
        rows = [Row(axis.label, [next(panels) for _ in steps]) for axis in shown]
        caption = "The whole result, with its light code moved along one axis. The strongest axis comes first."
        if idle := sorted(axis.name for axis in axes if axis not in shown):
            caption += f" Left out, as doing next to nothing: {', '.join(idle)}."
        return [f"{step:+g}" if step else "0" for step in steps], rows, caption

    def _transfer(self, name: str) -> tuple[list[str], list[Row], str]:
        model, folder = self._models[name], resources.folder("examples")
        sources = self._given or [files.read(folder / path).preview(_KEPT) for path in _SOURCES]
        targets = [self._results[name][1].whole, *sources[: 0 if model.slow else 2]]

        def row(target: Picture) -> Row:
            if model.axes:
                lit = [analysis.render() for analysis in model.analyse_lights(target, sources)]
            else:
                lit = progress.each("Transferring", lambda source: _beside(model, target, source), sources)
            return Row("Target", [Panel(picture) for picture in (target, *lit)])

        rows = [Row("", [Panel(None), *map(Panel, sources)]), *progress.each("Transferring", row, targets)]
        caption = "Each target, on the left, in the light of each source, at the top."
        if not model.axes:
            caption += " This network has no light code, so the target is set beside the source and harmonized with it."
        return ["", *(f"Source {n + 1}" for n in range(len(sources)))], rows, caption

    def _comparison(self, *names: str) -> tuple[list[str], list[Row], str]:
        columns, shown = ["Input", *names], [self._input, *(self._results[name][1] for name in names)]
        reference, heading = self._input, "Change"
        caption = "The last row is the difference from the input"
        if self._truth is not None:
            reference, heading = self._shown(self._truth)._replace(scores=""), "Error"
            columns, shown = [*columns, "Ground truth"], [*shown, reference]
            caption = "Scores are at full size, and fMSE is inside the mask. The last row is the error"
        differences = [Panel(self._small_mask, "The mask") if x is reference else _heat(x, reference) for x in shown]
        rows = [Row("Picture", [Panel(x.whole, x.scores) for x in shown])]
        if self._mask[self._window].shape != self._mask.shape:
            rows.append(Row("Detail", [Panel(x.detail) for x in shown]))
        return columns, [*rows, Row(heading, differences)], f"{caption}: black is none, and yellow {_WORST} levels."

    def _harmonize(self, name: str) -> None:
        analysis = self._models[name].analyse(self._picture, masks.Exact(self._mask))
        self._results[name] = analysis.preview(_KEPT), self._shown(analysis.render())

    def _shown(self, picture: Picture) -> _Shown:
        scores = "" if self._truth is None else _scores(picture.srgb8(), self._truth.srgb8(), self._mask)
        return _Shown(picture.preview(_KEPT), picture.cropped(self._window).preview(_KEPT), scores)

    @cached_property
    def _input(self) -> _Shown:
        return self._shown(self._picture)

    @cached_property
    def _small_mask(self) -> Picture:
        return files.read(resize(self._mask, self._input.whole.size))

    @cached_property
    def _window(self) -> Window:
        """Round the object, in the picture's shape. It is the whole picture where it would magnify little."""
        box, size = np.array(bounds(self._mask)), np.array(self._picture.size)
        share = max(1.25 * (box[2:] / size).max(), 1 / 8)
        extent = np.ceil(size * (share if share < 0.75 else 1)).astype(int)
        (left, top), (width, height) = (box[:2] + (box[2:] - extent) // 2).clip(0, size - extent), extent
        return np.s_[top : top + height, left : left + width]


def check_figure(figure: str) -> str:
    if figure not in TITLES:
        raise HarmonyError(f"There is no figure {figure!r}; the figures are {', '.join(TITLES)}.")
    return figure


def _beside(model: "Model", target: Picture, source: Picture) -> Picture:
    """A target, harmonized as the right half of a picture whose left half is the source."""
    width = target.size[0]
    halves = [np.asarray(half.to_pillow().convert("RGBA")) for half in (source.resized(target.size), target)]
    mask = np.zeros((target.size[1], 2 * width), np.uint8)
    mask[:, width:] = 255
    return files.read(model.harmonize(np.hstack(halves), masks.Exact(mask))[:, width:])


def _scores(result: np.ndarray, truth: np.ndarray, mask: np.ndarray) -> str:
    inside = (mask > mask.max() // 2).view(np.uint8)
    mse = cv2.norm(result, truth, cv2.NORM_L2SQR) / result.size
    fmse = cv2.norm(result, truth, cv2.NORM_L2SQR, inside) / (3 * cv2.countNonZero(inside))
    return f"MSE {mse:.1f}   fMSE {fmse:.1f}   PSNR {min(cv2.PSNR(result, truth), 100):.2f}"


def _heat(one: _Shown, other: _Shown) -> Panel:
    difference = np.sqrt(np.square(cv2.absdiff(one.whole.pixels, other.whole.pixels), dtype=np.float32).mean(2))
    heat = cv2.applyColorMap(cv2.convertScaleAbs(difference, alpha=255 / _WORST), cv2.COLORMAP_INFERNO)
    return Panel(Picture(cv2.cvtColor(heat, cv2.COLOR_BGR2RGB)))
