"""A figure as a paper prints it: a grid of pictures with headings, and a caption."""

import math
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont, ImageOps

from .picture import Picture

_MARGIN, _GAP, _SIDE, _NARROWEST = 28, 8, 200, 180  # pixels
_HEADING, _NOTE = 22, 19  # font sizes
_INK, _SOFT_INK, _RULE, _BLANK = "#111111", "#444444", "#c8c8c8", "#f1f1f1"


class Panel(NamedTuple):
    shows: Picture | str | None  # words stand in for a picture that does not exist, and None leaves a gap
    note: str = ""  # under it


class Row(NamedTuple):
    heading: str
    panels: Sequence[Panel]


def plate(columns: Sequence[str], rows: Sequence[Row], size: tuple[int, int], title: str, caption: str) -> Image.Image:
    """Pictures are scaled and cropped to (width, height). Words wrap, and none is cut off."""
    longest = math.ceil(max(ImageFont.load_default(_HEADING).getlength(row.heading) for row in rows))
    width, side = max(size[0], _NARROWEST), min(longest + 2 * _GAP, _SIDE) if longest else 0
    lefts = [_MARGIN + side + n * (width + _GAP) for n in range(len(columns) + 1)]
    across = lefts[-1] - _GAP - _MARGIN
    heads = [_text(column, _HEADING, width, _INK, "center") for column in columns]
    bands = [
        [(head, left, max(x.height for x in heads) - head.height) for head, left in zip(heads, lefts, strict=False)]
    ]
    for row in rows:
        heading = _text(row.heading, _HEADING, max(side - 2 * _GAP, 1), _INK, "right")
        bands.append([(heading, _MARGIN, max(0, size[1] - heading.height) // 2)] if row.heading else [])
        for (shows, note), left in zip(row.panels, lefts, strict=False):
            if shows is not None:
                bands[-1].append((_tile(shows, size), left + (width - size[0]) // 2, 0))
            if note:
                bands[-1].append((_text(note, _NOTE, width, _SOFT_INK, "center"), left, size[1] + _GAP // 2))
    bands.append([(_text(title, _HEADING, across, _INK, "left"), _MARGIN, 2 * _GAP)])
    bands.append([(_text(caption, _NOTE, across, _SOFT_INK, "left"), _MARGIN, 0)])
    tops = list(accumulate((max(y + x.height for x, _, y in band) + _GAP for band in bands), initial=_MARGIN))
    sheet = Image.new("RGB", (across + 2 * _MARGIN, tops[-1] - _GAP + _MARGIN), "white")
    for band, top in zip(bands, tops, strict=False):
        for part, x, y in band:
            sheet.paste(part, (x, top + y))
    return sheet


def _tile(shows: Picture | str, size: tuple[int, int]) -> Image.Image:
    tile = Image.new("RGB", size, _BLANK)
    if isinstance(shows, str):
        words = _text(shows, _NOTE, max(size[0] - 2 * _GAP, 1), _SOFT_INK, "center", _BLANK)
        tile.paste(words, (_GAP, (size[1] - words.height) // 2))
    else:
        picture = ImageOps.fit(shows.preview(4 * max(size)).to_pillow().convert("RGBA"), size, Image.Resampling.LANCZOS)
        tile.paste(picture, mask=picture)
    ImageDraw.Draw(tile).rectangle((0, 0, size[0] - 1, size[1] - 1), outline=_RULE)
    return tile


def _text(text: str, points: int, width: int, ink: str, align: str, paper: str = "white") -> Image.Image:
    font, pitch = ImageFont.load_default(points), round(1.3 * points)
    lines = []
    for rest in text.splitlines():
        while len(rest) > 1 and font.getlength(rest) > width:
            fits = max(1, int(len(rest) * width / font.getlength(rest)))
            while fits > 1 and font.getlength(rest[:fits]) > width:
                fits -= 1
            end = space if (space := rest.rfind(" ", 0, fits + 1)) > 0 else fits
            lines.append(rest[:end])
            rest = rest[end:].lstrip()
        lines.append(rest)
    block = Image.new("RGB", (width, pitch * len(lines)), paper)
    x, anchor = {"left": (0, "la"), "center": (width / 2, "ma"), "right": (width, "ra")}[align]
    for number, line in enumerate(lines):
        ImageDraw.Draw(block).text((x, number * pitch), line, ink, font, anchor)
    return block
