"""The matcher's examples: two cached views under changes of light, and what the first should become."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from pydantic import Field, NonNegativeFloat

from ..settings import Settings
from . import lights, recolour
from .recolour import Mapping
from .view_bank import Lapse, Pair, View, ViewBank

_STOCK = 4096  # changes of each kind, which are drawn in advance
_MOOD = 1.45  # a whole picture takes more of a scene's light than an object that must stay legible in it
_SAME = Mapping()


class Examples(Settings):
    """How often each kind of the matcher's examples is made. Those that remain after the first four are objects."""

    timelapse: float = Field(default=0.04, ge=0, le=1)  # two real frames of one camera
    transfer: float = Field(default=0.26, ge=0, le=1)  # one picture takes the light of another
    sky: float = Field(default=0.1, ge=0, le=1)  # the land under another sky, or the sky over it
    scene: float = Field(default=0.17, ge=0, le=1)  # an object in a photograph that has no mask
    moody: float = Field(default=0.25, ge=0, le=1)  # the scene is given a light of its own
    stranger: float = Field(default=0.3, ge=0, le=1)  # an object is shown with another's scene
    inverted: float = Field(default=0.07, ge=0, le=1)  # the scene is what must change
    object_spread: NonNegativeFloat = 1.1  # scales how far an object's own light may be off


class Example(NamedTuple):
    own: View
    other: View
    before: np.ndarray  # the first view's pixels, as the network is given them
    scene: np.ndarray  # the second's
    truth: np.ndarray
    transfer: bool = False


class Relighting:
    def __init__(self, bank: ViewBank, mix: Examples, seed: int) -> None:
        self.bank, self.mix = bank, mix
        sides, skylines = ([lapse for lapse in bank.lapses if lapse.skyline == side] for side in (False, True))

        def stock[T](draw: Callable[[Generator], T]) -> Callable[[Generator], T]:
            kept = cache(lambda n: draw(np.random.default_rng([seed, n])))
            return lambda rng: kept(int(rng.random() * _STOCK))

        self._mood = stock(lights.of_a_scene)
        self._dusk = stock(lights.of_a_dusk)
        self._ordinary = stock(lambda rng: lights.of_an_object(rng, mix.object_spread))
        self._any = stock(lambda rng: recolour.any_light(rng).mapping())
        self._day, self._hour = (stock(partial(_of_a_day, lapses=lapses)) for lapses in (sides, skylines or sides))
        self._falling_on = cache(lights.falling_on)

    def example(self, rng: Generator) -> Example:
        """Of a kind that the data has. Halves of photographs stand in for objects where there are none."""
        bank, mix = self.bank, self.mix
        kinds = (
            (mix.timelapse, bank.lapses, self._timelapse),
            (mix.transfer, bank.halves, self._transfer),
            (mix.sky, bank.lands, self._sky),
            (mix.scene, bank.scenes, self._in_a_scene),
        )
        draw = rng.random()
        for share, data, make in kinds:
            if data and (draw := draw - share) < 0:
                return make(rng)
        return self._object(rng)

    def _object(self, rng: Generator) -> Example:
        pairs = (self.bank.backdrops if rng.random() < 0.45 else None) or self.bank.objects or self.bank.halves
        own, other = _pick(rng, pairs)
        if rng.random() < self.mix.inverted:
            before = self._mood(rng) if rng.random() < 0.3 else self._own_light(rng)
            return _pasted(other, own, before, self._scene_light(rng) if rng.random() < 0.4 else _SAME)
        if rng.random() < self.mix.stranger:
            other = max((_pick(rng, pairs).other for _ in range(1 if rng.random() < 0.6 else 5)), key=_colourfulness)
        return _pasted(own, other, self._own_light(rng), self._scene_light(rng))

    def _in_a_scene(self, rng: Generator) -> Example:
        own, scene = _pick(rng, self.bank.objects or self.bank.halves).own, self._telling(rng, self.bank.scenes)
        if self.bank.lapses and rng.random() < 0.06:  # streets at night, which few photographs show
            scene = _pick(rng, _pick(rng, self.bank.lapses).frames).own
        natural = self._falling_on(scene, mood=False)
        if natural.mean() > -0.15 and rng.random() < 0.15:
            with_lamps, light = self._dusk(rng)
            return _pasted(own, scene, self._own_light(rng), light)._replace(scene=with_lamps(scene.pixels))
        light = _SAME if natural.mean() < -0.25 and rng.random() < 0.8 else self._scene_light(rng)
        return _pasted(own, scene, self._own_light(rng), light, lights.gains(natural))

    def _sky(self, rng: Generator) -> Example:
        """Skies are mostly swapped for dramatic ones, so these are darker and more often relit than other scenes."""
        (land, sky), stranger = self._dramatic(rng), self._dramatic(rng).own
        before, light = self._own_light(rng), self._mood(rng) if rng.random() < 0.3 else _SAME
        kind = rng.random()
        if kind < 0.17:
            return _pasted(sky, land, before, light)
        if kind < 0.42:  # another land takes after the one that lay under this sky
            return _pasted(stranger, sky, before, light, lights.towards_a_stranger(rng, stranger, land))
        if kind < 0.6:
            before = lights.towards_a_stranger(rng, land, stranger)
        elif kind < 0.92:  # each of the two is in the light of an hour of its own
            land, sky = max((_pick(rng, self.bank.lands) for _ in range(2)), key=lambda pair: pair.own.quantiles.sum())
            (before, _), (below, above) = (self._hour(rng) if rng.random() < 0.7 else (_SAME, _SAME) for _ in range(2))
            return _pasted(land, sky, before, below)._replace(scene=above(sky.pixels))
        return _pasted(land, sky, before, light)

    def _dramatic(self, rng: Generator) -> Pair:
        drawn = [_pick(rng, self.bank.lands) for _ in range(4 if rng.random() < 0.35 else 1)]
        return min(drawn, key=lambda pair: pair.other.quantiles.sum())

    def _transfer(self, rng: Generator) -> Example:
        kind = rng.random()
        if kind < 0.4:  # two places
            own, other = _pick(rng, self.bank.wholes), self._telling(rng, self.bank.wholes, mood=True)
            before = self._any(rng) if rng.random() < 0.3 else _SAME
            shown = light = self._mood(rng) if rng.random() < 0.25 else _SAME
            if rng.random() < 0.12:
                shown, light = self._dusk(rng)
            natural = lights.gains(_MOOD * self._falling_on(other, mood=True) - 0.7 * self._falling_on(own, mood=True))
            return Example(own, other, before(own.pixels), shown(other.pixels), light(natural(own.pixels)), True)
        own, other = _pick(rng, self.bank.halves)[:: 1 if rng.random() < 0.5 else -1]
        if kind < 0.54:
            before, (here, there) = self._day(rng)[0] if rng.random() < 0.7 else _SAME, self._day(rng)
        else:
            before, here = (self._mood(rng) if rng.random() < 0.1 else self._any(rng) for _ in range(2))
            there = here
        return Example(own, other, before(own.pixels), there(other.pixels), here(own.pixels), True)

    def _timelapse(self, rng: Generator) -> Example:
        frames, days, skyline = _pick(rng, self.bank.lapses)
        side, camera = int(not skyline and rng.random() < 0.5), self._ordinary(rng)
        then, now = (frames[_pick(rng, days)] if rng.random() < 0.65 else _pick(rng, frames) for _ in range(2))
        own, other = then[side], now[1 - side]
        truth = lights.matching(own.quantiles, now[side].quantiles)(own.pixels)  # shadows move, so pixels do not pair
        return Example(own, other, camera(own.pixels), camera(other.pixels), camera(truth), not skyline)

    def _telling(self, rng: Generator, scenes: list[View], *, mood: bool = False) -> View:
        """Often one in dim light, where the most must change, or one that only looks dark or of a strong colour."""
        drawn, kind = [_pick(rng, scenes) for _ in range(4)], rng.random()
        if kind < 0.4:
            return min(drawn, key=lambda scene: self._falling_on(scene, mood=mood).sum())
        if kind < 0.53:
            return min(drawn, key=lambda scene: scene.quantiles.sum() * (0.2 + scene.kind.dimming))
        return max(drawn, key=_colourfulness) if kind < 0.75 else drawn[0]

    def _own_light(self, rng: Generator) -> Mapping:
        draw = rng.random()
        return self._mood(rng) if draw < 0.04 else self._ordinary(rng) if draw < 0.86 else _SAME

    def _scene_light(self, rng: Generator) -> Mapping:
        if rng.random() >= self.mix.moody:
            return _SAME
        return self._day(rng)[0] if rng.random() < 0.08 else self._mood(rng)


def _of_a_day(rng: Generator, lapses: list[Lapse]) -> list[Mapping]:
    return lights.of_a_day(rng, _pick(rng, lapses)) if lapses else [lights.of_a_scene(rng)] * 2


def _pasted(own: View, other: View, before: Mapping, light: Mapping, natural: Mapping = _SAME) -> Example:
    """One view in the light `before`, in another that has `light`. What strays across a rough mask has the other's."""
    given, scene, truth = before(own.pixels), light(other.pixels), light(natural(own.pixels))
    if own.strays is not None:
        given = cv2.copyTo(truth, own.strays, given.copy())
    if other.strays is not None:
        scene = cv2.copyTo(before(other.pixels), other.strays, scene.copy())
    return Example(own, other, given, scene, truth)


def _colourfulness(view: View) -> float:
    red, green, blue = view.quantiles[len(view.quantiles) // 2].tolist()
    return (max(red, green) - min(red, green, blue)) / (max(red, green, blue) + 20)  # blue is more often the light


def _pick[T](rng: Generator, items: Sequence[T] | np.ndarray) -> T:
    return items[int(rng.random() * len(items))]
