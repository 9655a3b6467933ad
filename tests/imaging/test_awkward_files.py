"""Valid files of unusual kinds show the right picture, or are refused with the cause."""

import io
import struct
import zlib

import cv2
import imagecodecs
import numpy as np
import pillow_heif
import pytest
import tifffile
from helpers import AWKWARD, chunk, command, display_p3, distance, pixels, saved, seeded, with_chunks
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms

import harmony
from harmony import HarmonyError
from harmony.imaging import colour, files
from harmony.imaging.arrays import convert

RIGHT = pixels(AWKWARD / "right-picture.png")


@pytest.mark.parametrize(
    "path", [*sorted(AWKWARD.glob("png-*")), *sorted(AWKWARD.glob("tiff-*"))], ids=lambda p: p.name
)
def test_samples(path):
    picture = harmony.read(path)
    expected = Image.fromarray(RIGHT).convert("L" if "grey" in path.name else "RGB").convert("RGB")
    assert distance(picture.srgb8(), expected) <= (0.5 if "p3" in path.name else 0)
    assert files.size_of(path) == (96, 64)
    assert (picture.alpha is not None) == any(word in path.name for word in ("alpha", "rgba", "premultiplied"))
    if "premultiplied" in path.name:
        assert distance(picture.alpha, 32768) <= 257


@pytest.mark.parametrize("name", ["orientation-6-grey", "orientation-7-rgba", "big-endian-bigtiff"])
def test_a_tiff_that_pillow_opened_is_the_same(name):
    path = AWKWARD / f"tiff-{name}.tif"
    assert np.array_equal(harmony.read(Image.open(path)), harmony.read(path))


@seeded
@given(
    dtype=st.sampled_from([np.uint8, np.uint16, np.uint32, np.float32, np.float64]),
    photometric=st.sampled_from(["rgb", "minisblack", "miniswhite", "separated"]),
    extras=st.sampled_from([(), ("unassalpha",), ("assocalpha",), ("unspecified",), ("unspecified", "unassalpha")]),
    planar=st.booleans(),
    options=st.sampled_from([{}, {"compression": "lzw"}, {"tile": (16, 16)}, {"byteorder": ">", "bigtiff": True}]),
)
def test_a_tiff_shows_the_same_however_it_is_stored(tmp_path_factory, dtype, photometric, extras, planar, options):
    shown = (RIGHT if photometric in ("rgb", "separated") else RIGHT[..., :1]) / 255
    stored = {"miniswhite": 1 - shown, "separated": np.dstack([1 - shown, 0 * shown[..., 0]])}.get(photometric, shown)
    planes = [np.full((64, 96), 0.2 if kind == "unspecified" else 0.8) for kind in extras]
    stored = np.dstack([stored * (0.8 if "assocalpha" in extras else 1), *planes])
    stored = (stored if np.dtype(dtype).kind == "f" else (stored * np.iinfo(dtype).max).round()).astype(dtype)
    layout = {"planarconfig": "separate" if planar else "contig", "extrasamples": extras} if stored.shape[2] > 1 else {}
    path = tmp_path_factory.mktemp("tiff") / "a.tif"
    stored = (np.moveaxis(stored, 2, 0) if planar else stored).squeeze()
    tifffile.imwrite(path, stored, photometric=photometric, **layout, **options)
    picture = harmony.read(path).astype(np.uint8)
    assert np.abs(picture.pixels - shown * 255).max() < 1.1
    assert (picture.alpha == 204).all() if extras and extras[-1] != "unspecified" else picture.alpha is None


@pytest.mark.parametrize(
    ("mode", "compression"),
    [
        *((mode, "raw") for mode in ("1", "P", "LA", "YCbCr", "LAB")),
        *((mode, "jpeg") for mode in ("RGB", "YCbCr", "CMYK", "L")),
        ("1", "group4"),
        ("RGBA", "packbits"),
    ],
)
def test_tiffs_that_pillow_writes(tmp_path, mode, compression):
    image = Image.fromarray(RIGHT).convert(mode)
    image.save(tmp_path / "a.tif", compression=compression)
    allowed = 4 if compression == "jpeg" else 1 if mode in ("LAB", "YCbCr") else 0
    assert distance(harmony.read(tmp_path / "a.tif").pixels, image.convert("RGB")) <= allowed


def test_a_tiff_of_12_bits_fills_16(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.array([[0, 4095]] * 2, np.uint16), bitspersample=12)
    assert harmony.read(tmp_path / "a.tif").pixels[0, :, 0].tolist() == [0, 65535]


def test_floats_survive_in_a_tiff_and_their_range_is_checked(tmp_path):
    floats = np.random.default_rng(0).random((5, 7, 4), np.float32)
    harmony.write(floats, tmp_path / "a.tif")
    assert np.array_equal(harmony.read(tmp_path / "a.tif"), floats)
    tifffile.imwrite(tmp_path / "bright.tif", floats * 9, photometric="rgb")
    with pytest.raises(HarmonyError, match=r"bright\.tif must run from 0 to 1"):
        harmony.read(tmp_path / "bright.tif")


@pytest.mark.parametrize("bits", [2, 8, 16])
def test_a_grey_pngs_transparent_colour(tmp_path, bits):
    row = {2: b"\x1b", 8: bytes(range(4)), 16: struct.pack(">4H", *range(4))}[bits]
    parts = (b"IHDR", struct.pack(">IIBBBBB", 4, 1, bits, 0, 0, 0, 0)), (b"tRNS", b"\0\1")
    parts += (b"IDAT", zlib.compress(b"\0" + row)), (b"IEND", b"")
    (tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(chunk(*part) for part in parts))
    for source in (tmp_path / "a.png", Image.open(tmp_path / "a.png")):
        assert (harmony.read(source).alpha > 0).tolist() == [[True, False, True, True]]


def test_a_16_bit_grey_png_with_alpha_keeps_its_depth(tmp_path):
    values = np.random.default_rng(0).integers(65536, size=(4, 5, 2), dtype=np.uint16)
    (tmp_path / "a.png").write_bytes(imagecodecs.png_encode(values))
    assert np.array_equal(harmony.read(tmp_path / "a.png"), values[..., [0, 0, 0, 1]])


@pytest.mark.parametrize("suffix", ["png", "jpg", "webp"])
@pytest.mark.parametrize("exif", [b"junk", b"II*\0\xff\xff\0\0", b"MM\0*\0\0\0\x08\xff\xff\x01\x12"])
def test_junk_metadata_blocks_nothing(tmp_path, suffix, exif):
    path = saved(RIGHT, tmp_path / f"a.{suffix}", exif=b"Exif\0\0" + exif, xmp=b"<broken")
    assert np.array_equal(harmony.read(path), harmony.read(saved(RIGHT, tmp_path / f"clean.{suffix}")))


@pytest.mark.parametrize("suffix", ["png", "jpg", "tif"])
@pytest.mark.parametrize("padding", [3, 2_000_000])
def test_a_padded_profile_is_kept(tmp_path, suffix, padding):
    harmony.write(saved(RIGHT, tmp_path / f"a.{suffix}", icc_profile=display_p3() + bytes(padding)), tmp_path / "b.png")
    assert Image.open(tmp_path / "b.png").info["icc_profile"] == display_p3()


def test_gamma_and_chromaticities(tmp_path):
    def read(*chunks):
        return harmony.read(with_chunks(saved(np.full((2, 2), 128, np.uint8), tmp_path / "a.png"), *chunks))

    linear, usual = (chunk(b"gAMA", struct.pack(">I", value)) for value in (100_000, 45_455))
    assert distance(read(linear).srgb8(), 188) <= 1
    assert read(usual).profile is None and read(linear, chunk(b"sRGB", b"\0")).profile is None
    p3 = chunk(b"cHRM", struct.pack(">8I", 31270, 32900, 68000, 32000, 26500, 69000, 15000, 6000))
    assert colour.same(read(p3).profile, display_p3())
    assert read(chunk(b"cICP", bytes([1, 13, 0, 1])), linear).profile is None
    with pytest.raises(HarmonyError, match=r"a\.png: it is HDR \(PQ\)"):
        read(chunk(b"cICP", bytes([9, 16, 0, 1])))


def test_display_p3_by_code_points_is_read_and_written(tmp_path):
    pillow_heif.from_pillow(Image.fromarray(RIGHT)).save(
        tmp_path / "a.heic", color_primaries=12, transfer_characteristics=13
    )
    avif = saved(RIGHT, tmp_path / "a.avif")
    assert harmony.read(avif).profile is None
    avif.write_bytes(avif.read_bytes().replace(b"nclx\0\1", b"nclx\0\x0c"))
    for source in (tmp_path / "a.heic", avif, Image.open(AWKWARD / "png-p3-by-cicp.png")):
        harmony.write(source, tmp_path / "out.png")
        written = io.BytesIO(Image.open(tmp_path / "out.png").info["icc_profile"])
        red = ImageCms.profileToProfile(Image.new("RGB", (1, 1), "red"), ImageCms.createProfile("sRGB"), written)
        assert distance(red, (234, 51, 35)) <= 1


@pytest.mark.parametrize("suffix", ["gif", "webp", "png", "avif", "tif"])
def test_several_frames_are_refused(tmp_path, suffix):
    path = saved(RIGHT, tmp_path / f"a.{suffix}", save_all=True, append_images=[Image.fromarray(~RIGHT)])
    with pytest.raises(HarmonyError, match=rf"a\.{suffix} holds 2 (frames|pages)"):
        harmony.read(path)


def test_a_preview_is_no_second_frame(tmp_path):
    camera = saved(RIGHT, tmp_path / "a.jpg", format="MPO", save_all=True, append_images=[Image.new("RGB", (8, 8))])
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        file.write(RIGHT[::4, ::4], subfiletype=1)
        file.write(RIGHT)
    assert distance(harmony.read(camera), RIGHT) < 4 and np.array_equal(harmony.read(tmp_path / "a.tif"), RIGHT)


def test_a_video_is_called_one(pair, tmp_path):
    (tmp_path / "clip.MP4").write_bytes(b"\0\0\0\x18ftypmp42\0\0\0\0mp42isom" + bytes(64))
    assert "is a video" in command("inpaint", tmp_path / "clip.MP4", "--mask", pair[1], "-o", tmp_path / "out.mp4")


def test_a_damaged_tiff_gives_a_picture_or_a_sentence(tmp_path):
    rng, path, refused = np.random.default_rng(0), tmp_path / "a.tif", 0
    harmony.write(cv2.resize(convert(RIGHT, np.uint16), (12, 8)), path)
    whole = np.frombuffer(path.read_bytes(), np.uint8)
    for _ in range(300):
        damaged = whole.copy()
        damaged[rng.integers(4, 260, size=2)] = rng.integers(20, size=2)
        path.write_bytes(damaged.tobytes())
        try:
            assert harmony.read(path).pixels.shape[2] == 3
        except HarmonyError as error:
            assert "a.tif" in str(error)
            refused += 1
    assert refused > 30


@pytest.mark.parametrize("suffix", ["jpg", "tif"])
def test_a_cmyk_profile_is_applied(tmp_path, suffix):
    c, m, y, k = np.indices((2,) * 4).reshape(4, -1)
    lab = np.stack([240 - 50 * (c + m) - 10 * y - 120 * k, 128 + 40 * (m - c), 128 + 50 * y - 30 * c], 1)
    identity, ramp = struct.pack(">9i", *(np.eye(3, dtype=int).ravel() << 16)), bytes(range(256))
    table = b"mft1" + bytes([0, 0, 0, 0, 4, 3, 2, 0]) + identity + ramp * 4 + lab.astype(np.uint8).tobytes() + ramp * 3
    header = struct.pack(">I4xI", 144 + len(table), 0x2100000) + b"prtrCMYKLab " + display_p3()[24:128]
    profile = header + struct.pack(">I4sII", 1, b"A2B0", 144, len(table)) + table
    path = tmp_path / f"a.{suffix}"
    Image.fromarray(RIGHT).convert("CMYK").save(path, icc_profile=profile)
    shown = ImageCms.profileToProfile(Image.open(path), io.BytesIO(profile), ImageCms.createProfile("sRGB"), 0, "RGB")
    assert distance(harmony.read(path), shown) < 1 and distance(shown, RIGHT) > 10
