"""The papers' networks behind the public interface."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, wraps
from itertools import product
from typing import Concatenate, Self

import numpy as np
import torch
from torch import Tensor, nn

from .. import progress, resources
from ..edit.edit import Edit
from ..edit.fitting import fit_colours, fit_edit
from ..edit.intrinsic import Lighting
from ..edit.render import apply
from ..imaging import files
from ..imaging.arrays import Window, convert, decimate, thin
from ..imaging.picture import Picture
from ..networks.papers.intrinsic import CODE, GuidingBlock, LightingBlock
from ..networks.papers.layers import ConvBlock, Layer
from ..networks.papers.paper import Output, PaperNetwork, State
from . import devices
from .engine import Engine, Estimate
from .views import context, corners, squeeze, squeeze_mask, to_array, to_tensor

# The lights under which the bundled examples set the axes' scale: gains of red, green and blue, and an exponent.
_LIGHTS = (
    (1, 1, 1, 1),
    (0.55, 0.55, 0.55, 1),
    (1.1, 0.95, 0.7, 1),
    (0.6, 0.75, 1, 1.2),
    (1, 0.9, 1, 0.65),
    (0.9, 1, 0.85, 1.5),
)
_MARGIN = 0.15  # round the object in a close-up, as a share of its size
_SLOW = 1e11  # pixels times parameters. The papers' smallest network has three times as many


def _in_turn[**P, R](method: Callable[Concatenate["PaperEngine", P], R]) -> Callable[Concatenate["PaperEngine", P], R]:
    @wraps(method)
    def waiting(engine: "PaperEngine", /, *arguments: P.args, **options: P.kwargs) -> R:
        with devices.turn_on(engine.device):
            return method(engine, *arguments, **options)

    return waiting


class PaperEngine(Engine):
    def __init__(self, network: PaperNetwork, device: torch.device) -> None:
        with devices.turn_on(device):
            self.network, self.device = network.requires_grad_(False).to(device), device
        self.size = network.config.size
        self.axes = tuple(f"z{n + 1}" for n in range(CODE * network.has_light))
        self.decomposes = hasattr(network, "illumination_decoder")
        self.slow = self.size**2 * sum(weight.numel() for weight in network.parameters()) > _SLOW
        blocks = [m for m in network.modules() if isinstance(m, ConvBlock | Layer | LightingBlock | GuidingBlock)]
        self._blocks, self._thread = len(blocks), threading.local()
        for block in blocks:
            block.register_forward_hook(self._tick)

    @_in_turn
    def harmonizing(self, picture: Picture, mask: np.ndarray) -> Estimate:
        if self.network.config.closer:
            return self._close_up(picture, mask)
        return self.estimate_for(*self._inputs(picture, mask))

    @_in_turn
    def estimate_for(self, image: Tensor, region: Tensor) -> "_DecoderEstimate":
        """What the network makes of one view, as the papers use it."""
        state = self._encode(image, region)
        return self._estimate(state, self.network.decode(state), image, region)

    def relighting(self, picture: Picture, mask: np.ndarray | None, like: Picture | None) -> Estimate:
        return self.transferring(picture, mask, [like])[0]

    @_in_turn
    def transferring(
        self, picture: Picture, mask: np.ndarray | None, likes: Sequence[Picture | None]
    ) -> list[Estimate]:
        """An edit runs from the network's picture under the own light, so that its flaws of reconstruction cancel."""
        image, region = self._inputs(picture, None)
        state = self._encode(image, torch.full_like(region, self.network.relight_mask))
        if self.network.relight_mask and self.axes:
            state["light"] = self._read(picture, None)
        own = self.network.decode(state)

        def towards(like: Picture | None) -> Estimate:
            if like is None:
                return self._estimate(state, own, own.image, region)
            lit = state | {"light": self._read(like, None)}
            return self._estimate(lit, self.network.decode(lit), own.image, region)

        return [towards(like) for like in likes]

    @_in_turn
    def light(self, picture: Picture, mask: np.ndarray | None) -> np.ndarray:
        centre, basis = self._scale
        return (basis @ (self._read(picture, mask).flatten() - centre) / basis.square().sum(1)).cpu().numpy()

    @_in_turn
    def native(self, picture: Picture, mask: np.ndarray) -> Picture:
        image, region = self._inputs(picture, mask)
        result = self.network.decode(self._encode(image, region)).image
        return Picture(convert(to_array(torch.lerp(image, result, region)[0]), np.uint8))

    @_in_turn
    def relit(self, state: State, offset: np.ndarray) -> Tensor:
        """The network's picture with its light code moved along the axes."""
        step = torch.from_numpy(offset).to(self.device) @ self._scale[1]
        self._thread.done = self._blocks // 2
        return self.network.decode(state | {"light": state["light"] + step.view_as(state["light"])}).image.cpu()

    def _close_up(self, picture: Picture, mask: np.ndarray) -> Estimate:
        """The object fills the view. Its corners show the edge larger still, and each has a say in the colours."""
        window = context(picture, mask, _MARGIN, most=np.inf)
        near = picture.cropped(window).preview(6 * self.size)
        part = decimate(mask[window], near.size)
        views = [(near, mask[window]), *((near.cropped(corner), part[corner]) for corner in corners(part))]
        images, regions = map(torch.cat, zip(*(self._inputs(*view) for view in views), strict=True))
        state = self._encode(images, regions)
        results = self.network.decode(state).image.clamp(0, 1)
        (before, after, region), *others = (
            (to_array(image), to_array(result), to_array(weights)[..., 0])
            for image, result, weights in zip(images, results, regions, strict=True)
        )
        opinions = [after, *(apply(Picture(before), fit_colours(*other)).pixels for other in others)]
        agreed = np.mean(opinions, 0)
        first = {name: tensor[:1].clone() for name, tensor in state.items()}
        estimate = _DecoderEstimate(self, first, before, region, fit_edit(before, agreed, region), None, agreed - after)
        small = picture.resized((self.size, self.size))
        return _CloseEstimate(estimate, window, picture.size, self._inputs(small, thin(mask, small.size)))

    def _estimate(self, state: State, output: Output, before: Tensor, region: Tensor) -> "_DecoderEstimate":
        start, weights = to_array(before[0].clamp(0, 1)), to_array(region[0])[..., 0]
        plain = Edit() if output.image is before else fit_edit(start, to_array(output.image[0].clamp(0, 1)), weights)
        illumination = None if output.illumination is None else to_array(output.illumination[0])
        return _DecoderEstimate(self, state, start, weights, plain, illumination)

    def _inputs(self, picture: Picture, mask: np.ndarray | None) -> tuple[Tensor, Tensor]:
        """As in the papers: Pillow's bilinear filter, and a hard mask. Transparent pixels get the mean colour."""
        picture = picture.preview(2048) if picture.alpha is not None or max(picture.size) > 6144 else picture
        pixels = picture.srgb8()
        if picture.alpha is not None:
            visible = convert(picture.alpha, np.float32)[..., None]
            mean = (pixels * visible).sum((0, 1)) / (visible.sum() + 1e-6)
            pixels = (pixels * visible + mean * (1 - visible)).round().astype(np.uint8)
        image = to_tensor(squeeze(pixels, self.size))
        region = torch.ones_like(image[:1]) if mask is None else to_tensor(squeeze_mask(mask, self.size))
        if mask is not None and not region.any():  # too small for nearest neighbour to hit
            rows, columns = np.nonzero(mask)
            region[0, rows * self.size // mask.shape[0], columns * self.size // mask.shape[1]] = 1
        return image[None].to(self.device), region[None].to(self.device)

    def _encode(self, image: Tensor, region: Tensor) -> State:
        self._thread.done = 0
        return self.network.encode(image, region)

    def _read(self, picture: Picture, mask: np.ndarray | None) -> Tensor:
        image, region = self._inputs(picture, mask)
        self._thread.done = 0
        return self.network.read_light(image, 1 - region)

    def _tick(self, *_: nn.Module | Tensor | tuple) -> None:
        self._thread.done = getattr(self._thread, "done", 0) + 1
        progress.current()("Running the network", min(self._thread.done / self._blocks, 0.99))

    @cached_property
    def _scale(self) -> tuple[Tensor, Tensor]:
        """The codes' mean, (D,), and a standard deviation along each axis, (8, D), on the examples in varied light.

        A code of 8 numbers is its own axes. A longer one gets its principal directions, each pointing to the brighter.
        """
        scenes = [
            self._inputs(files.read(path), None)[0]
            for path in files.pictures_in(resources.folder("examples") / "scenes")
        ]
        lit = [
            (x * x.new_tensor(light[:3])[:, None, None]).clamp(0, 1) ** light[3]
            for x, light in product(scenes, _LIGHTS)
        ]
        report = progress.current()
        codes: list[Tensor] = []
        with progress.listening(lambda *_: report("Measuring the light's axes", len(codes) / len(lit))):
            for image in lit:
                codes.append(self.network.read_light(image, torch.zeros_like(image[:, :1])).flatten().cpu())
        centre = torch.stack(codes).mean(0)
        centred = torch.stack(codes) - centre
        directions = torch.eye(CODE)
        if len(centre) > CODE:
            directions = torch.linalg.svd(centred, full_matrices=False).Vh[:CODE]
            brighter = directions @ centred.T @ torch.tensor([float(image.mean()) for image in lit])
            directions = directions * torch.where(brighter < 0, -1, 1)[:, None]
        spread = (centred @ directions.T).std(0).clamp_min(1e-8)
        return centre.to(self.device), (directions * spread[:, None]).to(self.device)


@dataclass(frozen=True, eq=False)
class _DecoderEstimate:
    """A paper network's light is learned, so a slider must run its decoder again."""

    engine: PaperEngine
    state: State
    before: np.ndarray  # (size, size, 3)
    region: np.ndarray  # (size, size)
    plain: Edit
    illumination: np.ndarray | None
    correction: np.ndarray | float = 0.0  # what other views add to the network's picture

    @property
    def settled(self) -> Self:
        return self

    def edit(self, offset: np.ndarray) -> Edit:
        if not offset.any():
            return self.plain
        after = to_array(self.engine.relit(self.state, offset)[0].clamp(0, 1)) + self.correction
        return fit_edit(self.before, after.clip(0, 1), self.region)

    def lighting(self) -> Lighting:
        assert self.illumination is not None
        light = self.illumination + 0.04 * self.illumination.mean() + 1e-6
        return Lighting(np.log(light.mean((0, 1))), np.log(light).mean(2))


@dataclass(frozen=True, eq=False)
class _CloseEstimate:
    """An estimate of one window of a picture."""

    near: _DecoderEstimate
    window: Window
    size: tuple[int, int]
    whole: tuple[Tensor, Tensor]  # the network's inputs for all of the picture, which only a decomposition needs

    @property
    def settled(self) -> Self:
        return self

    def edit(self, offset: np.ndarray) -> Edit:
        return self.near.edit(offset).placed(self.window, self.size)

    def lighting(self) -> Lighting:
        return self.near.engine.estimate_for(*self.whole).lighting()
