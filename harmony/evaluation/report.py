"""Per-image scores as a summary, a JSON file and a CSV file."""

import csv
import json
from pathlib import Path
from statistics import fmean
from typing import Any

from ..imaging import files
from . import metrics

Row = dict[str, Any]
_ABOUT = ("model", "image", "subset", "share")
_SIZES = {"foreground 0-5%": (0, 0.05), "foreground 5-15%": (0.05, 0.15), "foreground 15-100%": (0.15, 1.01)}


def write(rows: list[Row], protocol: str, output: Path, *, by_size: bool) -> str:
    """Write scores.json and scores.csv, and return the summary as a table."""
    groups = {
        subset: [row for row in rows if row["subset"] == subset] for subset in sorted({row["subset"] for row in rows})
    }
    if by_size:
        groups |= {name: [row for row in rows if low <= row["share"] < high] for name, (low, high) in _SIZES.items()}
    models = list(dict.fromkeys(row["model"] for row in rows))
    summary = {
        name: {model: _means([row for row in group if row["model"] == model]) for model in models}
        for name, group in (groups | {"all": rows}).items()
        if group
    }
    with files.atomic(output / "scores.json") as temporary:
        temporary.write_text(json.dumps({"protocol": protocol, "scores": summary}, indent=2))
    with files.atomic(output / "scores.csv") as temporary, temporary.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows({key: _cell(value) for key, value in row.items()} for row in rows)
    return f"Protocol: {protocol}\n\n{_table(summary)}\n\nWrote scores.json, scores.csv and sheet.jpg to {output}."


def _means(rows: list[Row]) -> dict[str, float]:
    means = {key: fmean(row[key] for row in rows) for key in rows[0] if key not in _ABOUT}
    dataset_level = {"dataset PSNR": metrics.psnr(means["MSE"]), "dataset fPSNR": metrics.psnr(means["fMSE"])}
    return {"images": len(rows)} | means | dataset_level


def _cell(value: Any) -> Any:
    """A spreadsheet would run a name that starts like a formula."""
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value


def _table(summary: dict[str, dict[str, dict[str, float]]]) -> str:
    lines = [["", "", *next(iter(summary["all"].values()))]]
    for group, models in summary.items():
        for number, (model, scores) in enumerate(models.items()):
            cells = [
                f"{value:.{0 if key == 'images' else 4 if 'SSIM' in key else 2}f}" for key, value in scores.items()
            ]
            lines.append(["" if number else group, model, *cells])
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    aligned = (
        (cell.rjust(widths[n]) if n > 1 else cell.ljust(widths[n]) for n, cell in enumerate(line)) for line in lines
    )
    return "\n".join("  ".join(line) for line in aligned)
