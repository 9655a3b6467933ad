"""What the browser sends: all that a picture is rendered from. The server keeps no other state of a visitor."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from ..scene.daylight import SOFT
from ..scene.effects import AMOUNTS, Effects
from ..scene.shadow import Shadow

Id = Annotated[str, Field(max_length=64)]
Share = Annotated[float, Field(ge=-4, le=5)]  # of the picture's width or height


class Message(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Stroke(Message):
    points: tuple[tuple[Share, Share], ...] = Field(min_length=1, max_length=10_000)
    size: float = Field(gt=0, le=1)  # the brush's diameter, as a share of the longer side
    softness: float = Field(default=0, ge=0, le=1)
    erase: bool = False


class Stamp(Message):
    """A whole mask that was uploaded, or found by the server."""

    mask: Id
    erase: bool = False
    found: bool = False  # on the small copy, so an export looks at its edge again


Marks = Annotated[tuple[Stroke | Stamp, ...], Field(max_length=2000)]


class Placement(Message):
    x: Share = 0.5
    y: Share = 0.5
    width: float = Field(default=0.4, gt=0, le=8)  # the cut-out's, as a share of the background's
    rotate: float = 0
    flip: bool = False


class Document(Message):
    tab: Literal["harmonize", "place", "light", "inpaint", "enhance"]
    picture: Id
    second: Id | None = None  # the cut-out, or the picture whose light is taken
    marks: Marks = ()
    placement: Placement = Placement()
    model: str | None = Field(default=None, max_length=300)
    invert: bool = False
    feather: float = Field(default=0, ge=0, le=5)  # per cent of the longer side
    shrink: float = Field(default=0, ge=-5, le=5)
    strength: float = Field(default=1, ge=0, le=2)
    keep_colour: float = Field(default=0, ge=0, le=1)
    light: tuple[Annotated[float, Field(ge=-6, le=6)], ...] = Field(default=(), max_length=8)  # offsets, axis by axis
    sun: Literal["auto", "manual"] = "auto"
    direction: float = Shadow.direction
    length: float = Shadow.length
    opacity: float = Shadow.opacity
    softness: float = Shadow.softness
    shadow_strength: float = 1
    shading: float = 1
    wrap: float = 1
    grain: float = 1
    focus: float = 1
    view: Literal["result", "before", "reflectance", "illumination", "mask", "object", "cutout"] = "result"
    format: Literal["png", "jpg", "psd"] = "png"
    thumbnail: bool = False

    @property
    def effects(self) -> Effects:
        shadow = Shadow(self.direction, self.length, self.opacity, self.softness, SOFT.contact)
        return Effects("auto" if self.sun == "auto" else shadow, **{name: getattr(self, name) for name in AMOUNTS})


class Click(Message):
    picture: Id
    x: float = Field(ge=0, le=1)
    y: float = Field(ge=0, le=1)


class Search(Message):
    """For the objects under some marks or, with none, for the main subject."""

    picture: Id
    marks: Marks = ()
