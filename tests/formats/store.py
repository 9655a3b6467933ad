"""Store what a release writes: `PYTHONPATH=RELEASE python tests/formats/store.py tests/formats/runs-VERSION.tar.xz`.

An archive holds its data, a tiny run of each architecture and job, their commands, and what their models made of one
picture. It is never made again: a new release adds its own.
"""

import contextlib
import json
import sys
import tarfile
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

import harmony
from harmony import cli

_COMMON = "steps=2 batch=2 validate_every=1 optimiser.warmup=0 optimiser.rate=2e-2 data.validation_samples=2"
_DEFAULT = "data.photos=data model.size=64 model.width=4 model.layers=1 model.strips=8 model.reader_width=4"
_LONGER = "steps=8 validate_every=8 optimiser.rate=6e-2"  # until it visibly changes a picture
_PAPER = "data.workers=0 model.size=16 model.width=8"
_TRIPLETS = f"data.triplets=data {_PAPER}"
COMMANDS = {
    "default-light": f"{_DEFAULT} optimiser.average=0",
    "default": f"{_DEFAULT} optimiser.average=0 init=runs/default-light/best.safetensors {_LONGER}",
    "ed-unet": _TRIPLETS,
    "ht": f"{_TRIPLETS} model.layers=1 output=elsewhere",
    "dht-small": f"data.photos=data {_PAPER} model.width=16 model.layers=1 model.illumination_layers=1",
    "dhc": f"{_TRIPLETS} model.res_blocks=1",
    "intrinsic": f"{_TRIPLETS} model.res_blocks=1 model.guiding_blocks=1 model.guide_res_blocks=1",
    "inpaint": f"data.photos=data {_PAPER}",
    "enhance": f"data.photos=data data.pairs=data {_PAPER}",
}


def folder(name: str) -> Path:
    return Path("elsewhere" if name == "ht" else f"runs/{name}")


def outputs(name: str) -> dict[str, np.ndarray]:
    """What a run's best weights make of the first composite."""
    path = folder(name) / "best.safetensors"
    image, mask = (np.array(Image.open(f"data/{part}/0.png")) for part in ("composite_images", "masks"))
    if name == "inpaint":
        return {"inpainted": harmony.inpaint(image, mask, model=path)}
    if name == "enhance":
        return {"enhanced": harmony.enhance(image // 3, model=path)}
    model = harmony.load(path, "cpu")
    made = {"harmonized": model.harmonize(image, mask)}
    if model.config.architecture == "default":
        return made | {"relit": model.relight(image, like=image // 2)}
    return made | {"native": model.harmonize(image, mask, native=True)}


def _write_data(examples: Path) -> None:
    mask = np.pad(np.full((20, 20), 255, np.uint8), 14)
    for n, name in enumerate(("portrait", "tulips", "lake")):
        photo = np.array(Image.open(examples / f"scenes/{name}.jpg").resize((48, 48)))
        parts = dict.fromkeys(("images", "real_images", "high"), photo) | {"masks": mask, "low": photo // 3}
        for part, array in (parts | {"composite_images": np.where(mask[..., None], photo // 2, photo)}).items():
            Path("data", part).mkdir(parents=True, exist_ok=True)
            Image.fromarray(array).save(f"data/{part}/{n}.png")


def _anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
    if member.name.endswith(("curve.png", "sheet.png", "last.safetensors")):
        return None
    return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)


if __name__ == "__main__":
    target, examples = Path(sys.argv[1]).resolve(), Path(__file__).resolve().parents[2] / "examples"
    with tempfile.TemporaryDirectory() as temporary, contextlib.chdir(temporary):
        _write_data(examples)
        commands = {name: f"{_COMMON} {settings}".split() for name, settings in COMMANDS.items()}
        for name, settings in commands.items():
            cli.train(name, settings)
            np.savez(folder(name) / "outputs.npz", **outputs(name))
        Path("commands.json").write_text(json.dumps(commands, indent=2))
        with tarfile.open(target, "x:xz", preset=9) as archive:
            archive.add(".", filter=_anonymous)
