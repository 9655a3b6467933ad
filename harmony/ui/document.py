"""The work as the browser keeps it: all that a picture is rendered from. The server has no other state of a visitor."""

import hashlib
from functools import cached_property
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from ..errors import HarmonyError
from ..scene.daylight import SOFT
from ..scene.effects import AMOUNTS, Effects
from ..scene.shadow import Shadow

Id = Annotated[str, Field(pattern="^[0-9a-f]{40}$")]  # of a file
Share = Annotated[float, Field(ge=-4, le=5)]  # of a picture's width or height
Amount = Annotated[float, Field(ge=0, le=2)]
Name = Annotated[str, Field(max_length=300)]
MAX_OBJECTS = 24


class Message(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Stroke(Message):
    points: tuple[tuple[Share, Share], ...] = Field(min_length=1, max_length=10_000)
    size: float = Field(gt=0, le=1)  # the brush's diameter, as a share of the longer side
    softness: float = Field(default=0, ge=0, le=1)
    erase: bool = False


class Stamp(Message):
    """A whole mask: a file's or, with none, one that selects everything."""

    mask: Id | None
    erase: bool = False
    found: bool = False  # on the small copy, so its edge is looked at again at full size


class Shape(Message):
    """Marks on a picture, and their edge in per cent of their own longer side."""

    marks: tuple[Stroke | Stamp, ...] = Field(default=(), max_length=2000)
    feather: float = Field(default=0, ge=0, le=10)
    shrink: float = Field(default=0, ge=-10, le=10)

    @cached_property
    def drawn(self) -> bytes:
        """Stands for the marks in a cache's key."""
        return hashlib.blake2b(self.model_dump_json(include={"marks"}).encode()).digest()

    @property
    def edge(self) -> tuple[float, float]:
        return self.shrink, self.feather

    @property
    def masks(self) -> set[str]:
        return {mark.mask for mark in self.marks if isinstance(mark, Stamp) and mark.mask}


class Lit(Message):
    strength: Amount = 1
    keep_colour: float = Field(default=0, ge=0, le=1)
    light: tuple[Annotated[float, Field(ge=-3, le=3)], ...] = Field(default=(0,) * 8, max_length=8)  # offsets, by axis
    source: Id | None = None  # the picture whose light it takes


class Whole(Lit):
    enhance: Amount = 0


class Placement(Message):
    """Of a cut-out's whole file, so that a change to what is cut out of it moves nothing."""

    x: float = Field(ge=-200, le=200)  # its middle, in shares of the picture
    y: float = Field(ge=-200, le=200)
    width: float = Field(gt=0, le=400)
    rotate: float = 0
    flip: bool = False


class Sun(Message):
    direction: float = Field(ge=0, le=360)
    length: float = Field(ge=0, le=3)
    opacity: float = Field(ge=0, le=1)
    softness: float = Field(ge=0, le=20)


class Item(Shape, Lit):
    """A region of the picture or, with a file, a cut-out. Its marks are then on that file."""

    id: int = Field(default=1, gt=0)
    name: Name = ""
    file: Id | None = None
    placement: Placement | None = None  # with none, the server finds one
    hidden: bool = False
    harmonize: bool = True
    invert: bool = False
    sun: Sun | None = None  # with none, it is read from the scene
    shadow_strength: Amount = 0
    shading: Amount = 1
    wrap: Amount = 1
    grain: Amount = 1
    focus: Amount = 1

    @property
    def effects(self) -> Effects:
        sun = self.sun and Shadow(**self.sun.model_dump(), contact=SOFT.contact)
        return Effects(sun or "auto", **{name: getattr(self, name) for name in AMOUNTS})


class Document(Message):
    picture: Id
    removals: tuple[Shape, ...] = Field(default=(), max_length=500)  # filled one after another
    whole: Whole = Whole()
    objects: tuple[Item, ...] = Field(default=(), max_length=MAX_OBJECTS)  # from back to front
    model: Name | None = None
    inpaint_model: Name | None = None
    enhance_model: Name | None = None

    @property
    def files(self) -> set[str]:
        named = [self.picture, self.whole.source, *(key for item in self.objects for key in (item.file, item.source))]
        return set(filter(None, named)).union(*(shape.masks for shape in (*self.removals, *self.objects)))

    def item(self, number: int) -> Item:
        for item in self.objects:
            if item.id == number:
                return item
        raise HarmonyError("Select an object first.")

    def changed(self, number: int, **settings: object) -> "Document":
        """With other settings for an object or, for 0, the whole picture."""
        if not number:
            return self.model_copy(update={"whole": self.whole.model_copy(update=settings)})
        objects = tuple(item.model_copy(update=settings) if item.id == number else item for item in self.objects)
        return self.model_copy(update={"objects": objects})
