"""The examples, as documents that name bundled files by their paths."""

from typing import Any, NamedTuple

from .document import Item, Placement, Shape, Whole

REGION = Item().model_dump()
CUTOUT = Item(shadow_strength=1).model_dump()
BLANK = {"removals": [], "whole": Whole().model_dump(), "objects": []}


class Example(NamedTuple):
    name: str
    document: dict[str, Any]
    divider: float | None = None  # where to compare it, as a share of its width


def _placed(name: str, scene: str, cutout: str, x: float, y: float, width: float) -> Example:
    item: dict[str, Any] = {"name": name, "file": f"cutouts/{cutout}", "marks": [{"mask": None}]}
    item |= {"placement": Placement(x=x, y=y, width=width).model_dump()}
    return Example(name, BLANK | {"picture": f"{scene}.jpg", "objects": [CUTOUT | item]})


def _masked(name: str, stem: str, divider: float) -> Example:
    item = REGION | {"name": "Pasted object", "marks": [{"mask": f"masks/{stem}.png"}]}
    return Example(name, BLANK | {"picture": f"composites/{stem}.jpg", "objects": [item]}, divider)


def _whole(name: str, picture: str, divider: float | None = 0.5, **settings: object) -> Example:
    return Example(name, BLANK | {"picture": f"{picture}.jpg", "whole": Whole().model_dump() | settings}, divider)


_LEAVES = Shape().model_dump() | {"marks": [{"mask": "masks/lake.png"}]}
EXAMPLES = {
    "Place a cut-out": [
        _placed("Sneaker", "backgrounds/quay", "sneaker.webp", 0.28, 0.83, 0.31),
        _placed("Bear", "backgrounds/shore", "bear.webp", 0.8, 0.77, 0.29),
        _placed("Robot", "backgrounds/sunset", "robot.webp", 0.77, 0.52, 0.18),
        _placed("Astronaut", "scenes/launch-pad", "astronaut.png", 0.25, 0.66, 0.5),
    ],
    "Harmonize a composite": [
        _masked("Meadow", "meadow", 0.76),
        _masked("Blossom", "blossom", 0.43),
        _masked("Launch pad", "launch-pad", 0.21),
    ],
    "Relight": [
        _whole("Portrait", "scenes/portrait", None),
        _whole("Tulips at dusk", "scenes/tulips", source="scenes/launch-pad.jpg"),
        _whole("Lake at sunset", "scenes/lake", source="scenes/meadow.jpg"),
    ],
    "Repair": [
        Example("Stray leaves", BLANK | {"picture": "scenes/lake.jpg", "removals": [_LEAVES]}, 0.665),
        _whole("Dark coffee", "dark/coffee", enhance=1),
        _whole("Dim cat", "dark/cat", enhance=1),
    ],
}
