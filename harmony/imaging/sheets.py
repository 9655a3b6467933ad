"""Contact sheets and curves, drawn with Pillow."""

from collections.abc import Mapping, Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

_COLOURS = ("#2563eb", "#dc2626", "#16a34a", "#9333ea")


def contact_sheet(titles: Sequence[str], rows: Sequence[Sequence[np.ndarray]], cell: int = 256) -> Image.Image:
    """Rows of uint8 pictures under one title for each column."""
    tiles = [[ImageOps.contain(Image.fromarray(picture), (cell, cell)) for picture in row] for row in rows]
    heights = [max(tile.height for tile in row) + 4 for row in tiles]
    sheet = Image.new("RGB", ((cell + 4) * len(titles), 24 + sum(heights)), "white")
    for column, title in enumerate(titles):
        ImageDraw.Draw(sheet).text(
            (column * (cell + 4) + 2, 4), title[-cell // 7 :], "black", ImageFont.load_default(14)
        )
    for number, row in enumerate(tiles):
        for column, tile in enumerate(row):
            sheet.paste(tile, (column * (cell + 4), 24 + sum(heights[:number])))
    return sheet


def curves(steps: Sequence[float], series: Mapping[str, Sequence[float]]) -> Image.Image:
    """One panel for each series, against the training step."""
    width, height, font = 720, 240, ImageFont.load_default(13)
    sheet = Image.new("RGB", (width, height * len(series)), "white")
    draw = ImageDraw.Draw(sheet)
    for panel, (name, values) in enumerate(series.items()):
        top, bottom = panel * height + 28, (panel + 1) * height - 26
        xs = np.interp(steps, [0, max(steps)], [70, width - 20])
        ys = np.interp(values, [min(values), max(values) + 1e-12], [bottom, top])
        draw.rectangle((70, top, width - 20, bottom), outline="#bbbbbb")
        draw.line(list(zip(xs, ys, strict=True)), _COLOURS[panel % len(_COLOURS)], 2)
        for x, y in zip(xs, ys, strict=True):
            draw.circle((x, y), 2, _COLOURS[panel % len(_COLOURS)])
        draw.text((70, top - 20), name, "black", font)
        draw.text((64, top), f"{max(values):.4g}", "black", font, "rm")
        draw.text((64, bottom), f"{min(values):.4g}", "black", font, "rm")
        draw.text((width - 20, bottom + 5), f"step {max(steps):.0f}", "black", font, "ra")
    return sheet
