"""The one exception that users are meant to see."""

import math
from typing import Any


class HarmonyError(ValueError):
    """Bad input or a bad file. The message is one sentence that names the cause."""


def cause(error: Exception) -> str:
    """A library's or the system's complaint, fit to end a sentence."""
    text = (getattr(error, "strerror", None) or str(error).strip() or type(error).__name__).splitlines()[0].rstrip(".")
    return text[:1].lower() + text[1:]


def finite(name: str, value: Any, least: float = -math.inf, most: float = math.inf) -> float:
    """A user's number as a float."""
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not (math.isfinite(number) and least <= number <= most):
        bounds = f" from {least:g} to {most:g}" if math.isfinite(most) else ""
        raise HarmonyError(f"{name} must be a finite number{bounds}, not {value!r}.")
    return number


def check_strength(value: Any) -> float:
    return finite("strength", value, 0, 10)


def check_keep_colour(value: Any) -> float:
    return finite("keep_colour", value, 0, 1)
