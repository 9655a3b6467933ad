"""TIFF, through tifffile."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np
import tifffile
from PIL import ExifTags
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from . import colour
from .arrays import bands, convert, peak
from .metadata import SOFTWARE, credits_in
from .raster import MAX_PIXELS, Header, Raster, check_single, check_size, upright, upright_size

if TYPE_CHECKING:
    from .picture import Picture

_CHANNELS = {
    **dict.fromkeys((PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.PALETTE), 1),
    **dict.fromkeys((PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR, PHOTOMETRIC.CIELAB, PHOTOMETRIC.ICCLAB), 3),
    PHOTOMETRIC.SEPARATED: 4,
}
_MAX_BYTES = 16 * MAX_PIXELS  # of all channels, saved selections included

logging.getLogger("tifffile").addHandler(logging.NullHandler())  # it remarks on odd tags; what matters is raised


def header(path: Path) -> Header:
    with _only_page(path) as page:
        return Header(upright_size((page.imagewidth, page.imagelength), _orientation(page)), page.software)


def decode(path: Path) -> Raster:
    with _only_page(path) as page:
        ends = (start + length for start, length in zip(page.dataoffsets, page.databytecounts, strict=True))
        if max(ends) > page.parent.filehandle.size:
            raise EOFError("the file is truncated")
        planes = page.asarray(squeeze=False)[:, 0]  # (separate samples, H, W, interleaved samples)
        samples = np.moveaxis(planes[..., 0], 0, 2) if len(planes) > 1 else planes[0]
        parts = [_shown(samples[rows], page) for rows in bands(samples)]
        del planes, samples
        values = np.concatenate(parts)
        del parts
        tags = {tag.name: tag.value for tag in page.tags}
        dpi = page.get_resolution(tifffile.RESUNIT.INCH) if page.resolutionunit > 1 else None
        exif = tags["ExifTag"] if isinstance(tags.get("ExifTag"), dict) else {}
        credits = credits_in(tags | exif, tags.get("XMP"))
        return Raster(upright(values, _orientation(page)), page.iccprofile, dpi, credits)


def write(picture: "Picture", path: Path) -> None:
    floats = picture.pixels.dtype.kind == "f"
    tags: list[Any] = [(code, "s", 0, text, True) for code, text in picture.credits.tags().items()]
    if xmp := picture.credits.xmp():
        tags.append((ExifTags.Base.XMLPacket, "B", len(xmp), xmp, True))
    tifffile.imwrite(
        path,
        np.asarray(picture.astype(np.float32) if floats else picture),
        photometric="rgb",
        planarconfig="contig",
        extrasamples=None if picture.alpha is None else ["unassalpha"],
        compression="zlib",
        compressionargs={"level": 1},
        predictor=not floats,
        iccprofile=picture.profile,
        resolution=picture.dpi,
        software=SOFTWARE,
        metadata=None,
        extratags=tags,
    )


@contextmanager
def _only_page(path: Path) -> Iterator[Any]:
    """The file's one picture. Thumbnails and the levels of a pyramid do not count."""
    with tifffile.TiffFile(path) as file:
        if not file.pages:
            raise EOFError("the file is truncated")
        pages: list[Any] = [page.aspage() for page in file.pages]
        pages = [page for page in pages if not (page.is_reduced or page.is_mask)]
        if not pages:
            raise ValueError("it holds only a preview, as a camera's raw file does, so develop it first")
        page = pages[0]
        check_single(str(path), len(pages) * page.imagedepth, "pages")
        if page.photometric not in _CHANNELS or page.dtype is None or page.dtype.kind not in "buif":
            raise ValueError("it is not grey, palette, RGB, CMYK or Lab in whole numbers or floats")
        check_size(str(path), (page.imagewidth, page.imagelength), page.dtype)
        if page.nbytes > _MAX_BYTES:
            raise ValueError(f"its {page.samplesperpixel} channels are over the limit of {_MAX_BYTES / 1e9:.0f} GB")
        yield page


def _orientation(page: Any) -> Any:
    return page.tags.valueof(ExifTags.Base.Orientation)


def _shown(samples: np.ndarray, page: Any) -> np.ndarray:
    """Some rows as grey or RGB, followed by straight alpha if there is any. Saved selections are left out."""
    count = _CHANNELS[page.photometric]
    colours = samples[..., :count] if page.photometric == PHOTOMETRIC.PALETTE else _widened(samples[..., :count], page)
    # OpenCV writes alpha without saying what it is.
    extras = page.extrasamples or (EXTRASAMPLE.UNASSALPHA,) * (samples.shape[2] == count + 1)
    index = next((n for n, kind in enumerate(extras) if kind != EXTRASAMPLE.UNSPECIFIED), None)
    if index is None:
        return _as_rgb(colours, page)
    alpha = _widened(samples[..., count + index, None], page)
    if extras[index] == EXTRASAMPLE.ASSOCALPHA:
        straight = convert(colours, np.float32) / np.maximum(convert(alpha, np.float32), 1e-9) * (alpha > 0)
        colours = convert(straight.clip(0, 1), colours.dtype)
    colours = _as_rgb(colours, page)
    return np.dstack([colours, convert(alpha, colours.dtype)])


def _widened(values: np.ndarray, page: Any) -> np.ndarray:
    """Depths such as 1, 4 or 12 bits, stretched to fill their type."""
    values = values.astype(np.uint8) if values.dtype == bool else values
    if values.dtype.kind != "u" or page.bitspersample not in range(8 * values.itemsize):
        return values
    return (values * (peak(values.dtype) / (2**page.bitspersample - 1))).round().astype(values.dtype)


def _as_rgb(colours: np.ndarray, page: Any) -> np.ndarray:
    match page.photometric:
        case PHOTOMETRIC.MINISWHITE:
            return colours.dtype.type(1 if colours.dtype.kind == "f" else np.iinfo(colours.dtype).max) - colours
        case PHOTOMETRIC.PALETTE:
            palette = page.colormap.T >> (8 if page.colormap.max() > 255 else 0)
            return palette.astype(np.uint8).take(colours[..., 0], 0)
        case PHOTOMETRIC.SEPARATED:
            return colour.from_cmyk(colours if colours.itemsize == 1 else convert(colours, np.uint16), page.iccprofile)
        case PHOTOMETRIC.YCBCR if page.compression not in (COMPRESSION.JPEG, COMPRESSION.OJPEG):  # those give RGB
            return cv2.cvtColor(colours[..., [0, 2, 1]], cv2.COLOR_YCrCb2RGB)
        case PHOTOMETRIC.CIELAB:  # a and b are signed
            return colour.from_lab(colours ^ np.array([0, 1, 1], colours.dtype) << (8 * colours.itemsize - 1))
        case PHOTOMETRIC.ICCLAB:
            return colour.from_lab(colours)
    return colours
