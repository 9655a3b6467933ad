import struct
import sys
import zlib
from functools import cache
from pathlib import Path
from unittest.mock import patch

import numpy as np
from hypothesis import settings
from PIL import Image, ImageCms

from harmony import cli
from harmony.evaluation import metrics

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"
AWKWARD = ROOT / "tests/awkward"
PARITY = ROOT / "tests/parity"
seeded = settings(max_examples=30, derandomize=True, deadline=None, database=None)


def saved(array, path, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(array).save(path, **options)
    return path


def chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def with_chunks(path, *chunks):
    """A PNG file, with chunks added after its header."""
    data = path.read_bytes()
    path.write_bytes(data[:33] + b"".join(chunks) + data[33:])
    return path


def pixels(path):
    return np.array(Image.open(path))


def scene(name, longest=256):
    image = Image.open(EXAMPLES / f"scenes/{name}.jpg")
    image.thumbnail((longest, longest))
    return np.array(image)


def distance(a, b):
    return np.abs(np.asarray(a, float) - np.asarray(b, float)).mean()


def overlap(a, b):
    """Two 0-255 masks' intersection over their union."""
    return ((a > 127) & (b > 127)).sum() / ((a > 127) | (b > 127)).sum()


def psnr(a, b):
    return metrics.psnr(np.square(np.asarray(a, float) - np.asarray(b, float)).mean())


def command(*arguments):
    """Run the CLI in this process. Returns its exit status: 0, 1, or the error's sentence."""
    with patch.object(sys, "argv", ["harmony", *map(str, arguments)]):
        try:
            cli.main()
        except SystemExit as end:
            return end.code
    return 0


@cache
def display_p3():
    """An ICC profile: sRGB's, with Display P3's primaries."""
    profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    primaries = {
        b"rXYZ": (0.5151, 0.2412, -0.0011),
        b"gXYZ": (0.292, 0.6922, 0.0419),
        b"bXYZ": (0.1571, 0.0666, 0.7841),
    }
    for tag, xyz in primaries.items():
        (offset,) = struct.unpack_from(">I", profile, profile.index(tag) + 4)
        struct.pack_into(">3i", profile, offset + 8, *(round(value * 65536) for value in xyz))
    return bytes(profile)
