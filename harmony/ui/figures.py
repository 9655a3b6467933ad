"""The papers' figures, on the visitor's own picture."""

from dataclasses import replace

from starlette.responses import Response

from ..api.figures import Figures, check_figure
from ..errors import HarmonyError
from ..imaging import files
from ..imaging.masks import Exact
from . import exports
from .answers import answer, encoded
from .messages import Figure
from .rendering import Rendering
from .work import Work


def draw(work: Work, asked: Figure) -> Response:
    """Of the picture before any change, under the selected object's mask or else all of theirs."""
    document, names = work.document, work.models.names("harmonize")
    check_figure(asked.figure)
    rendering = Rendering(replace(work, document=document.model_copy(update={"removals": ()})))
    if not rendering.present:
        raise HarmonyError("A figure needs an object: select one in the picture, or place a cut-out.")
    lit = [document.whole, *document.objects]
    sources = [work.small.picture(key) for key in dict.fromkeys(each.source for each in lit) if key][:4]
    shown = names if asked.figure == "comparison" else [document.model or names[0]]
    figures = Figures(
        {name: work.models.model(name) for name in shown},
        rendering.view("before"),
        Exact(exports.mask(rendering, asked.selected)),
        sources,
        work.picture(asked.truth) if asked.truth else None,
    )
    return answer({}, [encoded(files.read(figures.draw(asked.figure)), lossless=True)])
