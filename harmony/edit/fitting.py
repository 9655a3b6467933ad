"""Carrying what a network did to a small picture over to the original, by fitting an edit to its before and after."""

from dataclasses import replace

import cv2
import numpy as np

from .edit import Edit
from .render import LEVELS

_KNOTS = 7
_FAINT = np.float32(1e-6)  # the weight of a pixel that has none


def fit_edit(before: np.ndarray, after: np.ndarray, weights: np.ndarray) -> Edit:
    """The edit that best turns one square float32 (S, S, 3) picture into another, where the (S, S) weights say.

    Curves and a matrix take the most, and a smooth gain the rest. So a network's blur and grain are not carried over.
    """
    before, after, weights = _softened(before, after, weights)
    colours, reached = _fit_colours(before, after, weights)
    reached = np.where(weights[..., None] > 2 * _FAINT, reached, after.clip(0))  # far outside, the gain is 1
    spread = max(2.0, len(before) / 48)
    gain = (_smooth(after.clip(0), weights, spread) + 0.02) / (_smooth(reached, weights, spread) + 0.02)
    return replace(colours, gain=gain.clip(0.25, 4))


def fit_colours(before: np.ndarray, after: np.ndarray, weights: np.ndarray) -> Edit:
    """The same without the gain, so that it holds outside the pictures too. A quarter of the pixels is enough."""
    return _fit_colours(*(x[::2, ::2] for x in _softened(before, after, weights)))[0]


def _softened(before: np.ndarray, after: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    weights = weights + _FAINT
    return _smooth(before, weights, 0.7), _smooth(after, weights, 0.7), weights


def _fit_colours(before: np.ndarray, after: np.ndarray, weights: np.ndarray) -> tuple[Edit, np.ndarray]:
    """Curves and a matrix, and the picture that they reach."""
    share = (weights / weights.sum()).ravel()
    start, goal = before.reshape(-1, 3), after.reshape(-1, 3)
    curves = np.stack([_fit_curve(start[:, c], goal[:, c], share) for c in range(3)], 1)
    curved = np.stack([np.interp(start[:, c], LEVELS, curves[:, c]) for c in range(3)], 1)
    weighted = curved.T * share
    matrix = np.eye(3) + np.linalg.solve(weighted @ curved + 2e-4 * np.eye(3), weighted @ (goal - curved)).T
    reached = (curved @ matrix.T).clip(0).reshape(before.shape).astype(np.float32)
    return Edit(curves.astype(np.float32), matrix.astype(np.float32)), reached


def _smooth(image: np.ndarray, weights: np.ndarray, spread: float) -> np.ndarray:
    blurred = cv2.GaussianBlur(np.dstack([image * weights[..., None], weights]), (0, 0), spread)
    return blurred[..., :3] / blurred[..., 3:]


def _fit_curve(start: np.ndarray, goal: np.ndarray, share: np.ndarray) -> np.ndarray:
    """A rising, gently bent curve at LEVELS."""
    top = max(float(start[share > share.max() / 10].max()), 0.02)
    knots = np.linspace(0, top, _KNOTS)
    basis = np.maximum(1 - np.abs(np.minimum(start, top)[:, None] - knots) / knots[1], 0)
    weighted = basis.T * share
    # Where the picture has no values, the curve falls back on a plain gain.
    plain = knots * (goal @ share + 1e-3) / (start @ share + 1e-3)
    bend = np.diff(np.eye(_KNOTS), 2, axis=0)
    penalty = 5e-3 * bend.T @ bend + 1e-3 * np.eye(_KNOTS)
    values = plain + np.linalg.solve(weighted @ basis + penalty, weighted @ (goal - basis @ plain))
    if top < 1:  # the original has highlights that the small copy lacks: keep darkening them, or lead them to white
        knots, values = np.append(knots, 1), np.append(values, min(1, values[-1] / top))
    least = 0.1 * min(1.0, plain[-1] / top) * knots  # never flat, which would erase detail
    return np.interp(LEVELS, knots, np.maximum.accumulate(values - least) + least)
