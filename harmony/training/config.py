"""A training run's settings, read from TOML."""

import tomllib
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    TypeAdapter,
    ValidationError,
)

from ..data.relighting import Examples
from ..data.synthesis import Mix
from ..errors import HarmonyError
from ..networks import Config
from ..settings import Settings

_BUNDLED = Path(__file__).parent / "configs"
Folder = Annotated[Path, BeforeValidator(lambda value: str(value) if isinstance(value, int | float | date) else value)]
# "" unsets it, as TOML has no null.
MaybeFolder = Annotated[Folder | None, BeforeValidator(lambda value: None if value == "" else value)]
Folders = Annotated[
    tuple[Folder, ...],
    BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value] * (value != "")),
]


class Data(Settings):
    photos: MaybeFolder = None  # images/ and, for harmonization, masks/
    triplets: Folders = ()  # iHarmony4 or HVIDIT
    timelapses: MaybeFolder = None  # a folder of frames for each fixed camera
    label_scenes: bool = False  # download a model that tells the matcher a dusk from a dark backdrop
    pairs: MaybeFolder = None  # low/ and high/, for enhancement
    paired_share: float = Field(default=0.3, ge=0, le=1)  # of the samples, when there are photos as well
    relit: float = Field(default=0.0, ge=0, le=1)  # of a paper network's samples, which teach it light transfer
    crop_pairs: bool = False
    holes: Literal["brush", "paper"] = "brush"
    held_out: float = Field(default=0.03, gt=0, lt=1)
    validation_samples: PositiveInt = 512
    workers: NonNegativeInt = 0
    mix: Mix = Mix()
    examples: Examples = Examples()

    def folders(self) -> dict[str, list[Path]]:
        """The folders that are set, by key."""
        given = {"data.photos": (self.photos,), "data.triplets": self.triplets, "data.pairs": (self.pairs,)}
        given["data.timelapses"] = (self.timelapses,)
        return {key: paths for key, values in given.items() if (paths := [path for path in values if path])}


class Optimiser(Settings):
    kind: Literal["adam", "muon"] = "muon"
    rate: PositiveFloat = 1e-3
    betas: tuple[float, float] = (0.9, 0.99)
    weight_decay: NonNegativeFloat = 0.0
    clip: PositiveFloat | None = None
    warmup: NonNegativeInt = 0  # steps
    schedule: Literal["linear", "step"] = "linear"  # after the hold: down towards zero, or to a tenth at once
    hold: float = Field(default=0.5, ge=0, le=1)  # the share of the run at the full rate
    average: float = Field(
        default=0.0, ge=0, lt=1
    )  # the decay of a moving average of the weights, which is what is saved


class Run(Settings):
    stage: Literal["light", "main", "gate", "matcher"] = "main"  # the part of the default network that learns
    model: Config
    data: Data = Data()
    optimiser: Optimiser = Optimiser()
    loss: dict[str, NonNegativeFloat]
    output: Folder
    init: str | None = None  # continue from a bundled name, a file or a Hub repo id
    pretrained: bool = True  # give the perceptual and style losses their ImageNet weights
    only: str = ""  # train just the weights whose names start with this
    steps: PositiveInt | None = None
    epochs: PositiveInt | None = None
    batch: PositiveInt = 32  # over all devices
    validate_every: PositiveInt = 500
    seed: NonNegativeInt = 0
    device: str | None = None
    threads: PositiveInt | None = None
    bfloat16: bool = False
    half: bool = False  # store the weights in 16 bits
    based_on: str | None = None  # the bundled config that it began from


class Request(NamedTuple):
    """A command's settings, by who chose them."""

    name: str
    based_on: str | None  # the bundled config that it names, or that the user's file extends
    inherited: dict[str, Any]  # from that config
    asked: dict[str, Any]  # in the user's own files and overrides

    def output(self) -> Path:
        try:
            return TypeAdapter(Folder).validate_python(self._settings()["output"])
        except ValidationError as error:
            raise HarmonyError(f"In the config {self.name}, output must be a folder's path.") from error

    def run(self, source: str | None = None) -> Run:
        return validated(self._settings() | {"based_on": self.based_on}, source or f"config {self.name}")

    def _settings(self) -> dict[str, Any]:
        return {"output": f"runs/{Path(self.name).stem}"} | merge(self.inherited, self.asked)


def bundled() -> dict[str, Path]:
    """The configs that come with the package, by name."""
    return {path.stem: path for path in sorted(_BUNDLED.rglob("*.toml"))}


def read(name: str | Path, overrides: Sequence[str] = ()) -> Run:
    """A bundled config or a file, with KEY=VALUE overrides such as `data.photos=my/folder`."""
    return request(name, overrides).run()


def request(name: str | Path, overrides: Sequence[str] = ()) -> Request:
    based_on, inherited, asked = None, dict[str, Any](), dict[str, Any]()
    for path, settings in _chain(_locate(str(name), Path()), ()):
        if path.resolve().is_relative_to(_BUNDLED.resolve()):
            based_on, inherited = path.stem, merge(inherited, settings)
        else:
            asked = merge(asked, settings)
    for override in overrides:
        key, equals, text = override.partition("=")
        if not equals:
            raise HarmonyError(f"A setting is written KEY=VALUE, as in steps=1000, not {override}.")
        try:
            value = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            value = text  # a bare word or a path
        for part in reversed(key.strip().split(".")):
            value = {part: value}
        asked = merge(asked, value)
    return Request(str(name), based_on, inherited, asked)


def validated(settings: dict[str, Any], source: str) -> Run:
    try:
        run = Run.model_validate(settings)
    except ValidationError as error:
        problem = min(error.errors(), key=lambda e: e["type"] != "extra_forbidden")
        path = [str(part) for part in problem["loc"]]
        key = ".".join(path[:1] + path[2:] if path[:1] == ["model"] else path)  # without the architecture's tag
        cause = "is not a known key" if problem["type"] == "extra_forbidden" else f"is wrong: {problem['msg'].lower()}"
        raise HarmonyError(f"In the {source}, {key} {cause}.") from error
    if run.steps is None and run.epochs is None:
        raise HarmonyError(f"The {source} must give steps or epochs.")
    return run


def _locate(name: str, beside: Path) -> Path:
    if (beside / name).is_file():
        return beside / name
    if name in bundled():
        return bundled()[name]
    raise HarmonyError(f"There is no config {name}: give a TOML file or one of {', '.join(bundled())}.")


def _chain(path: Path, children: tuple[Path, ...]) -> list[tuple[Path, dict[str, Any]]]:
    """A file with its settings, after the configs that it extends."""
    if path.resolve() in children:
        raise HarmonyError(f"The config {path} extends itself.")
    try:
        settings = tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise HarmonyError(f"Cannot read the config {path} as UTF-8 TOML: {error}.") from error
    if "extends" not in settings:
        return [(path, settings)]
    parent = _locate(str(settings.pop("extends")), path.parent)
    return [*_chain(parent, (*children, path.resolve())), (path, settings)]


def merge(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Settings under changes to them, table by table."""
    nested = {k: merge(base[k], v) for k, v in changes.items() if isinstance(v, dict) and isinstance(base.get(k), dict)}
    if changes.get("epochs"):  # an inherited `steps` would win over it
        base = {key: value for key, value in base.items() if key != "steps"}
    return base | changes | nested
