"""Reading a photograph's sky, sun and shade from a thumbnail."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from ..edit.axes import LUMA
from ..imaging.filters import ramp
from ..imaging.picture import Picture
from .shadow import Shadow

_SIDE = 160
_SQUARE = np.ones((3, 3), np.uint8)
_BLUER = np.array([-1, 0, 1], np.float32)
_SKYLIGHT = np.array([0.06, 0, -0.12])  # under a blue sky; edges of paint dilute it in what is read
# Under cloud and in rooms, more of the light comes from overhead than an even sky would give.
SOFT = Shadow(direction=90, length=0, opacity=0.3, softness=20, contact=2.2)


@dataclass(frozen=True, eq=False)
class Daylight:
    """Places are (x, y) in shares of the picture's width and height."""

    rgb: np.ndarray  # float32 sRGB

    @staticmethod
    def of(picture: Picture) -> "Daylight":
        return Daylight(picture.preview(_SIDE).pixels.astype(np.float32) / 255)

    def shadow(self, foot: np.ndarray) -> Shadow:
        """The light on an object at a place. The less can be told of the sun, the closer this is to `SOFT`."""
        if self.sun is not None:  # in view, so it is low and behind the object
            away = np.array([1.5 * (foot[0] - self.sun[0]), -0.4])
            length = np.hypot(*away) * np.interp(foot[1] - self.sun[1], (0.2, 0.8), (2, 1.2))
            return Shadow(math.degrees(math.atan2(away[1], away[0])), length, 0.6, 4, SOFT.contact)
        sure = self.hardness * self._sunlit(foot)
        if sure < 0.2:
            return SOFT
        side = self.side * sure
        away = np.array([-0.75 * side, -0.1 * abs(side)])  # with no side to tell, it is noon
        softness = np.interp(sure, (0, 0.7), (SOFT.softness, np.interp(abs(side), (0, 0.7), (6, 1.5))))
        opacity = np.interp(sure, (0, 1), (SOFT.opacity, 0.72))
        return Shadow(math.degrees(math.atan2(away[1], away[0])), np.hypot(*away), opacity, softness, SOFT.contact)

    def is_sky(self, place: np.ndarray) -> bool:
        x, y = self._cell(place)
        if self._blue[y, x]:  # high up, blue is sky even among clouds or branches
            return bool(self.sky[y, x] or place[1] < 0.3)
        return bool(self.sky[y, x] and place[1] < 0.6)  # low down, what is pale and smooth is more often a table

    @cached_property
    def sky(self) -> np.ndarray:
        """What is smooth, joined to the top, and either ends at a skyline or is a graded blue. A plain wall counts."""
        rough = cv2.morphologyEx(cv2.blur(self.rgb, (2, 2)), cv2.MORPH_GRADIENT, _SQUARE)
        roughness = np.maximum.reduce(cv2.split(rough)) / (self._luma + 0.25)
        count, labels = cv2.connectedComponents((roughness < 0.055).view(np.uint8), connectivity=4)
        height, width = labels.shape
        top, bottom = (np.bincount(row, minlength=count) for row in (labels[min(2, height - 1)], labels[-1]))
        sky = np.zeros(labels.shape, bool)
        for label in 1 + np.flatnonzero(top[1:] > 0.04 * width):
            region = labels == label
            if bottom[label] < 0.1 * width or (self._blue[region].mean() > 0.8 and self._luma[region].std() > 0.01):
                sky |= region
        # Clouds and birds are holes in it.
        airy = self._blue | ((self._luma > 0.6) & (np.abs(self.rgb @ _BLUER) < 0.15))
        below = np.maximum.accumulate(sky[::-1], 0)[::-1]
        return sky | (below & airy)

    @cached_property
    def sun(self) -> np.ndarray | None:
        """Where a low sun is in view: the brightest spot, in a wide, warm glow, above darker land."""
        luma = cv2.GaussianBlur(self._luma, (0, 0), 1)
        height, width = luma.shape
        upper = luma[: max(1, int(0.65 * height))]
        peak = upper.max()
        core = (upper > peak - 0.04).view(np.uint8)
        _, labels, statistics, centres = cv2.connectedComponentsWithStats(core)
        label = 1 + statistics[1:, cv2.CC_STAT_AREA].argmax()
        area = statistics[label, cv2.CC_STAT_AREA]
        if peak < 0.8 or area > 0.04 * luma.size or area < 0.6 * core.sum() or luma.size < 1000:
            return None
        away = cv2.distanceTransform((labels != label).view(np.uint8), cv2.DIST_L2, 3)
        rings = [(away > near) & (away <= far) for near, far in ((0, 3), (3, 8), (8, 20))]
        if not all(ring.any() for ring in rings):
            return None
        glow = [np.quantile(upper[ring], 0.7) / peak for ring in rings]
        warmth = -(self.rgb[: len(upper)][rings[1]] @ _BLUER).mean()
        land = np.median(luma[int(0.7 * height) :])
        place = (centres[label] + 0.5) / (width, height)
        burnt = peak > 0.98 and self.sky.mean() > 0.3  # in an open sky, white needs little colour to be the sun
        fades = glow[1] > 0.62 and 0.4 < glow[2] < glow[1] - 0.03
        return place if fades and warmth > (0.05 if burnt else 0.16) and land < 0.32 and place[1] > 0.06 else None

    @cached_property
    def hardness(self) -> float:
        """From 0 to 1, how sure it is that the sun is out."""
        return max(self._fine_day(), self._blue_shadows())

    def _blue_shadows(self) -> float:
        """How common strong edges are that are warm on their bright side and sky blue on the other."""
        lit, shaded = self._edges
        red, green, blue = (lit - shaded).T
        strong = (green > 0.55) & (lit[:, 1] > -0.9)
        count = (strong & (shaded @ _BLUER > 0.15) & (lit @ _BLUER < 0.03) & (red > green) & (green > blue)).sum()
        common = ramp(count / self._luma.size, 0.004, 0.009) * ramp(count / (strong.sum() + 1), 0.07, 0.15)
        return float(common * ramp(np.median(self._luma), 0.28, 0.38))  # lamps at dusk make such edges too

    def _fine_day(self) -> float:
        """A blue day sky, over land that has bright parts."""
        land = ~self.sky
        land[: len(land) // 2] = False
        if not (land.any() and self._clear.any()):
            return 0.0
        blueness, lit = self.rgb @ _BLUER, np.quantile(self._luma[land], 0.9)
        clear = ramp(self._clear.mean(), 0.01, 0.04) * ramp(np.quantile(blueness[self._clear], 0.75), 0.14, 0.2)
        skylit = ramp(np.median(blueness[land & (self._luma >= lit)]), 0.05, 0.12)  # as at dusk
        return float(clear * ramp(lit, 0.35, 0.5) * (1 - skylit))

    @cached_property
    def side(self) -> float:
        """From -1 for a sun on the left to 1 on the right, and 0 if unsure. A clear sky pales towards the sun."""
        y, x = np.nonzero(self._clear)
        if len(x) < 0.08 * self._clear.size or x.std() < 0.2 * self.rgb.shape[1]:
            return 0.0
        across, down = x / self.rgb.shape[1] - 0.5, y / len(self.rgb)
        terms = np.column_stack([across, across**2, down, down**2, np.ones(len(x))])  # the squares take up a vignette
        paleness, weights = self._luma[y, x], np.ones(len(x))
        for _ in range(4):  # clouds and twigs count for less each time
            fitted = np.linalg.lstsq(terms * weights[:, None], paleness * weights)[0]
            weights = 1 / np.hypot(1, (paleness - terms @ fitted) / 0.015)
        slant = 0.05 * abs(fitted[2] + 2 * fitted[3] * down.mean())  # what a camera that is not level would show
        return float(np.sign(fitted[0]) * ramp(abs(fitted[0]) - slant, 0.03, 0.07))

    @cached_property
    def shade(self) -> np.ndarray:
        """The powers to which a shadow's darkening is raised in red, green and blue.

        They are read across the edges on the ground that could be a shadow's: much darker, and of much the same hue.
        """
        lit, shaded = self._edges
        steps = lit - shaded
        red, _, blue = (steps / steps[:, 1:2] - 1).T
        likely = (np.abs(red - blue) < 0.9) & (np.abs(red + 0.6 * blue) < 0.2)
        found = np.array([np.median(red[likely]), 0, np.median(blue[likely])]) if likely.any() else np.zeros(3)
        found = found * ramp(likely.sum(), 0, 100) + self.hardness * _SKYLIGHT
        return (1 + found.clip(-0.35, 0.25)).astype(np.float32)

    def _sunlit(self, place: np.ndarray) -> float:
        """0 where the ground is far darker than the land's lit parts, and so is in shade already."""
        x, y = self._cell(place)
        here = np.median(self._luma[max(y - 2, 0) : y + 3, max(x - 4, 0) : x + 5])
        return float(ramp(here / (np.quantile(self._luma[len(self.rgb) // 2 :], 0.75) + 1e-3), 0.35, 0.6))

    def _cell(self, place: np.ndarray) -> list[int]:
        size = np.array(self.rgb.shape[1::-1])
        return (place * size).clip(0, size - 1).astype(int).tolist()

    @cached_property
    def _edges(self) -> tuple[np.ndarray, np.ndarray]:
        """(N, 3) each: the log colours on the bright and the dark side of edges on the land."""
        logs = np.log(self.rgb + np.float32(0.02))
        logs[self.sky | (self.rgb[..., 1] > 0.97) | (self._luma < 0.04)] = np.nan
        logs, pairs = logs[len(logs) // 3 :], []
        for one, other in ((logs[3:], logs[:-3]), (logs[:, 3:], logs[:, :-3])):
            for lit, shaded in ((one, other), (other, one)):
                edge = lit[..., 1] - shaded[..., 1] > 0.25
                pairs.append((lit[edge], shaded[edge]))
        return np.vstack([lit for lit, _ in pairs]), np.vstack([shaded for _, shaded in pairs])

    @cached_property
    def _luma(self) -> np.ndarray:
        return self.rgb @ np.array(LUMA, np.float32)

    @cached_property
    def _blue(self) -> np.ndarray:
        red, green, blue = cv2.split(self.rgb)
        return (blue > red + 0.09) & (blue > green - 0.01) & (green > red - 0.03)

    @cached_property
    def _clear(self) -> np.ndarray:
        return self.sky & self._blue & (self.rgb[..., 2] > 0.55)
