"""Downloads: the same rendering as on the canvas, at full size."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from ..edit import lut
from ..edit.edit import Edit
from ..errors import HarmonyError
from ..imaging import files, psd, writing
from ..imaging.picture import Picture
from ..scene import placing
from .messages import Export
from .rendering import Rendering
from .work import Work


def save(work: Work, asked: Export, path: Path) -> None:
    rendering = Rendering(work)
    if asked.format == "cube":
        path.write_bytes(lut.cube(*_edits(rendering, asked.selected)))
    elif asked.format == "psd":
        psd.check_size(work.size)
        rendering.layers().save(path)
    else:
        writing.format_for(path, work.size)
        _picture(rendering, asked).save(path)


def _picture(rendering: Rendering, asked: Export) -> Picture:
    if asked.view == "mask":
        return files.read(mask(rendering, asked.selected))
    if asked.view != "object":
        return rendering.view(asked.view, asked.selected)
    subject = rendering.object(asked.selected)
    if subject.layer.picture is None:
        return placing.cut(rendering.flat(), mask(rendering, asked.selected))
    picture = rendering.alone(subject).reframed(0, 0, rendering.work.size).picture
    assert picture is not None
    return picture


def mask(rendering: Rendering, selected: int) -> np.ndarray:
    """An object's or, for the whole picture, that of every object and of all that was removed."""
    work = rendering.work
    result = np.zeros(work.size[::-1], np.uint8)
    for each in [rendering.object(selected)] if selected else rendering.present:
        result[each.layer.window] = np.maximum(result[each.layer.window], np.asarray(each.layer.mask))
    for shape in () if selected else work.document.removals:
        np.maximum(result, work.hole(shape), out=result)
    return result


def _edits(rendering: Rendering, selected: int) -> list[Edit]:
    """What changes a subject's colours, in order."""
    work, edits = rendering.work, [rendering.subject(selected).edit]
    if not selected and (amount := work.document.whole.enhance):
        edits.insert(0, replace(work.enhancement.edit, strength=amount))
    if not any(edits):
        raise HarmonyError("Nothing changes these colours yet: select an object, or move the light.")
    return list(filter(None, edits))
