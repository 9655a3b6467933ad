"""The arguments and options that commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

MODEL_HELP = "A bundled name, a checkpoint file or a Hub repo id."
Image = Annotated[Path, Argument(help="A picture, or a folder of them.")]
Footage = Annotated[Path, Argument(help="A picture, a video or an animation, or a folder of them.")]
Matte = Annotated[
    Path,
    Option(
        help="White selects. A file, or a folder of masks with the pictures' stems. "
        "For a clip: a matte video, a folder with a mask for each frame, or one still mask."
    ),
]
Mask = Annotated[Path, Option(help="White selects. A file, or a folder of masks with the pictures' stems.")]
Output = Annotated[
    str, Option("--output", "-o", metavar="PATH", help="A file, whose extension picks the format, or a folder.")
]
Model = Annotated[str, Option(help=MODEL_HELP)]
Strength = Annotated[float, Option(help="Scales the change: 0 is none.")]
KeepColour = Annotated[float, Option(help="Holds back the change of hue and saturation: 1 changes brightness alone.")]
Invert = Annotated[bool, Option("--invert", help="Adapt the background to the subject instead.")]
Light = Annotated[
    list[str] | None, Option(metavar="AXIS=VALUE", help="Offset the light, as in warmth=0.5. Repeatable.")
]
Shadow = Annotated[
    str | None,
    Option(
        metavar="auto|KEY=VALUE,...",
        help="Cast a shadow: read from the scene, or by direction, length, opacity, softness and contact.",
    ),
]
Lut = Annotated[
    Path | None,
    Option(metavar="PATH", help="Also save the colour change as a .cube LUT. For a folder of inputs, a folder."),
]
Format = Annotated[str, Option("--format", help="The extension of files written into a folder.")]
Overwrite = Annotated[bool, Option("--overwrite", help="In a folder, also replace files that Harmony did not write.")]
