"""Masks for training photographs that have none."""

from pathlib import Path

from tqdm import tqdm

from ..data.photos import Photos
from ..errors import HarmonyError
from ..imaging import files
from ..inference import subject
from ..inference.matting import SMALL
from ..weights import checkpoints
from .config import Run


def require_masks(photos: Photos | None) -> None:
    """Refuse photographs without a mask, in a task that would take them to have no subject."""
    if photos and (missing := _unmasked(photos)):
        raise HarmonyError(f"{missing[0]} has no mask: give it one, black if it has no subject, or add --make-masks.")


def make_masks(run: Run) -> int:
    """Write the subject's mask for each photograph that has none, black if it has no subject. Returns how many."""
    if run.data.photos is None:
        raise HarmonyError("Masks are made for the photographs in data.photos: set that.")
    sides = [Photos(run.data.photos, held_out=side, share=run.data.held_out) for side in (False, True)]
    wanted = {path.stem: path for side in sides for path in _unmasked(side)}
    network = checkpoints.load_for("cutout", "subject")
    for stem, path in tqdm(wanted.items(), "making masks", unit="photo"):
        files.write(subject.find(network, files.read(path).preview(SMALL)), sides[0].mask_folder / f"{stem}.png")
    return len(wanted)


def _unmasked(photos: Photos) -> list[Path]:
    return [path for path in photos.images if path.stem not in photos.masks]
