"""What the default model finds in a picture, as plain data, and the edits that its sliders make of that."""

from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np

from . import axes
from .edit import Edit
from .intrinsic import Lighting

GAIN_SIZE = 48  # cells a side in a gain that varies over the picture
_CENTRES = (np.arange(GAIN_SIZE, dtype=np.float32) + 0.5) * 2 / GAIN_SIZE - 1
POINTS = np.stack(np.meshgrid(_CENTRES, _CENTRES), 2).reshape(-1, 2)  # (x, y) from -1 to 1, row by row
_EXPOSURE = np.array([axis == "exposure" for axis in axes.AXES], np.float32)


@dataclass(frozen=True, eq=False)
class LightEstimate:
    """Codes are the network's own. All arrays are float32."""

    base: Edit  # what brings the region into the light below; its gains per channel are in its curves
    code: np.ndarray  # (8,)
    extent: np.ndarray  # (4,): the centre and half size of what `across` and `down` span, from -1 to 1
    centre: np.ndarray  # (8,): the code of the average photograph
    units: np.ndarray  # (8,): one step of each slider

    @property
    def settled(self) -> Self:
        return self

    def edit(self, offset: np.ndarray) -> Edit:
        """With the light offset, in steps of the sliders. Tone and saturation leave greys grey."""
        start = self.code * _EXPOSURE
        return self._moved(self.base, start, start + offset * self.units) if offset.any() else self.base

    def lighting(self) -> Lighting:
        """The colour of the code's light, against the average photograph's."""
        whole = replace(self, extent=np.array([0, 0, 1, 1], np.float32))
        toning = whole._moved(Edit(), self.code, np.concatenate([self.code[:3], self.centre[3:]]))
        return Lighting(axes.log_gains(self.code - self.centre)[0], toning=toning)

    def _moved(self, edit: Edit, source: np.ndarray, target: np.ndarray) -> Edit:
        """An edit, and after it the change from one code to another."""
        difference, (old, new) = target - source, (np.exp(axes.log_gains(code)) for code in (source, target))
        gain = edit.gain
        if difference[6:].any():
            ramp = np.exp(axes.log_ramp(POINTS, self.extent, difference)).reshape(GAIN_SIZE, GAIN_SIZE, 1)
            gain = cv2.resize(gain, (GAIN_SIZE, GAIN_SIZE)) * ramp
        matrix = new.T * axes.saturation_matrix(difference) @ (edit.matrix * old / old.T)
        return Edit(axes.toned(edit.curves / old, difference), matrix, gain)
