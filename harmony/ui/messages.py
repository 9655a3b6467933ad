"""What the browser asks about a document."""

from typing import Annotated, Literal

from pydantic import Field

from .document import Amount, Document, Id, Message, Name

_Pixel = Annotated[int, Field(ge=0)]
_Side = Annotated[int, Field(gt=0, le=4096)]
_Share = Annotated[float, Field(ge=0, le=1)]
View = Literal["result", "before", "reflectance", "illumination"]


class Question(Message):
    document: Document
    selected: int = 0  # an object's id, or 0 for the whole picture

    @property
    def files(self) -> set[str]:
        return self.document.files


class Preview(Question):
    view: View = "result"
    have: Name = ""  # the frame that the browser holds, so that only what differs from it is sent


class Draft(Preview):
    matched: Amount | None = None  # while enhancement is moved, the amount that the objects stay matched to


class Detail(Preview):
    """A window of the full-size result, at the size that the screen shows it."""

    corner: tuple[_Pixel, _Pixel]
    extent: tuple[_Pixel, _Pixel]
    size: tuple[_Side, _Side]


class Export(Question):
    view: View | Literal["mask", "object"] = "result"
    format: Literal["png", "jpg", "tif", "webp", "psd", "cube"] = "png"


class Search(Question):
    """For what is at a point; with none, for the objects under the selected marks, or else the main subject."""

    point: tuple[_Share, _Share] | None = None
    erase: bool = False


class Figure(Question):
    figure: Name
    truth: Id | None = None

    @property
    def files(self) -> set[str]:
        return self.document.files | set(filter(None, [self.truth]))


class ModelChoice(Message):
    model: Name | None = None


class Fit(Question):
    mask: Id

    @property
    def files(self) -> set[str]:
        return self.document.files | {self.mask}
