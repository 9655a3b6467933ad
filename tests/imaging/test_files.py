"""Pictures as people save them, and given back intact."""

import errno
import io
import struct
import sys

import cv2
import numpy as np
import pytest
import tifffile
from helpers import chunk, command, display_p3, distance, pixels, saved, seeded
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms

import harmony
from harmony import HarmonyError, Picture
from harmony.imaging import decoding, files

# How a camera stores an upright picture under each EXIF orientation.
STORED = {
    1: lambda a: a,
    2: lambda a: a[:, ::-1],
    3: lambda a: a[::-1, ::-1],
    4: lambda a: a[::-1],
    5: lambda a: a.swapaxes(0, 1),
    6: lambda a: np.rot90(a),
    7: lambda a: a[::-1, ::-1].swapaxes(0, 1),
    8: lambda a: np.rot90(a, -1),
}


def exif(orientation):
    tags = Image.Exif()
    tags[0x0112] = orientation
    return tags


@pytest.mark.parametrize("orientation", STORED)
def test_orientations(model, image, mask, tmp_path, orientation):
    stored, tags = STORED[orientation], exif(orientation)
    inputs = [saved(stored(x), tmp_path / f"{n}.png", exif=tags) for n, x in enumerate((image, mask))]
    assert command("harmonize", inputs[0], "--mask", inputs[1], "-o", tmp_path / "out.png") == 0
    assert np.array_equal(pixels(tmp_path / "out.png"), model.harmonize(image, mask))
    assert not Image.open(tmp_path / "out.png").getexif()
    assert np.array_equal(model.harmonize(*map(Image.open, inputs)), model.harmonize(image, mask))
    for suffix in ("jpg", "webp", "tif", "avif"):
        path = saved(stored(image), tmp_path / f"photo.{suffix}", exif=exif(orientation))
        assert distance(harmony.read(path), image) < 5 and files.size_of(path) == (192, 128), suffix


@pytest.mark.parametrize("orientation", STORED)
def test_orientations_in_16_bits(image, tmp_path, orientation):
    deep = image.astype(np.uint16) * 256 + 7
    stored = STORED[orientation](deep)
    tifffile.imwrite(tmp_path / "a.tif", stored, photometric="rgb", extratags=[(274, "H", 1, orientation)])
    png = cv2.imencode(".png", stored[..., ::-1])[1].tobytes()
    (tmp_path / "a.png").write_bytes(png[:33] + chunk(b"eXIf", exif(orientation).tobytes()[6:]) + png[33:])
    assert all(np.array_equal(harmony.read(tmp_path / name), deep) for name in ("a.tif", "a.png"))


@pytest.mark.parametrize("name", ["A.JPG", "a b.PNG", "写真.webp", "фото.TIFF", "a.avif"])
def test_formats_and_names(image, tmp_path, name):
    harmony.write(Picture(image, profile=display_p3()), tmp_path / name)
    back = harmony.read(tmp_path / name)
    assert distance(back, image) <= (2.5 if name in ("A.JPG", "a.avif") else 0)
    assert back.profile[128:] == display_p3()[128:]


def test_heic(image, tmp_path, monkeypatch):
    import pillow_heif

    pillow_heif.from_pillow(Image.fromarray(image)).save(tmp_path / "a.HEIC", quality=95)
    assert distance(harmony.read(tmp_path / "a.HEIC"), image) < 4
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    monkeypatch.setattr(decoding, "_formats", decoding._formats.__wrapped__)
    with pytest.raises(HarmonyError, match="pip install pillow-heif"):
        harmony.read(tmp_path / "a.HEIC")


@seeded
@given(
    size=st.tuples(st.integers(1, 40), st.integers(1, 40)),
    channels=st.sampled_from([3, 4]),
    dtype=st.sampled_from([np.uint8, np.uint16]),
    suffix=st.sampled_from(["png", "tif"]),
    profile=st.sampled_from([None, display_p3()]),
)
def test_size_type_and_profile_survive_a_round_trip(tmp_path_factory, size, channels, dtype, suffix, profile):
    array = np.random.default_rng(0).integers(np.iinfo(dtype).max, size=(*size, channels), dtype=dtype)
    plain, path = harmony.read(array), tmp_path_factory.mktemp("trip") / f"a.{suffix}"
    harmony.write(Picture(plain.pixels, plain.alpha, profile), path)
    back = harmony.read(path)
    assert np.array_equal(back, array) and back.pixels.dtype == dtype and back.profile == profile


@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_16_bits_stay_16_bits(model, image, mask, pair, tmp_path, suffix):
    deep = image.astype(np.uint16) * 256 + np.random.default_rng(0).integers(256, size=image.shape, dtype=np.uint16)
    cv2.imwrite(str(tmp_path / f"deep.{suffix}"), deep[..., ::-1])
    assert command("harmonize", tmp_path / f"deep.{suffix}", "--mask", pair[1], "-o", tmp_path / f"out.{suffix}") == 0
    result = cv2.imread(str(tmp_path / f"out.{suffix}"), cv2.IMREAD_UNCHANGED)[..., ::-1]
    assert np.array_equal(result[mask == 0], deep[mask == 0]) and len(np.unique(result[mask > 0])) > 2000
    assert distance(result / 257, model.harmonize(image, mask)) < 1


def test_a_wide_gamut_is_seen_as_srgb_and_kept(model, image, mask, tmp_path):
    profile, srgb = display_p3(), ImageCms.createProfile("sRGB")
    wide = np.array(ImageCms.profileToProfile(Image.fromarray(image), srgb, io.BytesIO(profile)))
    wide[0, 0] = wide[110, 40] = (0, 200, 0)  # greener than sRGB can show
    result = model.harmonize(saved(wide, tmp_path / "p3.png", icc_profile=profile), mask)
    assert result.info["icc_profile"] == profile
    assert np.array_equal(np.array(result)[mask == 0], wide[mask == 0])
    seen = np.array(ImageCms.profileToProfile(result, io.BytesIO(profile), srgb))
    assert distance(seen[mask > 0], model.harmonize(image, mask)[mask > 0]) < 1.5
    dimmed = np.array(model.relight(tmp_path / "p3.png", light={"exposure": -0.5}))
    assert dimmed[110, 40, 0] < 15  # clipped to sRGB, its red would be near 90


def test_grey_palette_and_cmyk_look_as_in_a_viewer(image, tmp_path):
    for mode, name in (
        ("L", "a.png"),
        ("LA", "b.png"),
        ("P", "c.png"),
        ("1", "d.png"),
        ("CMYK", "e.jpg"),
        ("CMYK", "f.tif"),
    ):
        Image.fromarray(image).convert(mode).save(tmp_path / name)
        assert np.array_equal(harmony.read(tmp_path / name).pixels, Image.open(tmp_path / name).convert("RGB"))
    deep = image[..., 1].astype(np.uint16) * 257
    assert np.array_equal(harmony.read(saved(deep, tmp_path / "deep.png")).pixels, deep[..., None].repeat(3, 2))


def test_a_grey_profile_is_applied(tmp_path):
    linear = b"curv" + bytes(4) + struct.pack(">IH", 1, 256) + bytes(2)
    header = bytearray(display_p3()[:128])
    header[:4], header[16:20] = struct.pack(">I", 144 + len(linear)), b"GRAY"
    profile = bytes(header) + struct.pack(">I4sII", 1, b"kTRC", 144, len(linear)) + linear
    picture = harmony.read(saved(np.full((4, 4), 128, np.uint8), tmp_path / "a.png", icc_profile=profile))
    assert abs(int(picture.pixels[0, 0, 0]) - 188) <= 1 and picture.profile is None


@pytest.mark.parametrize("name", ["default", "dht-small"])
def test_transparent_pixels_are_kept_and_count_for_nothing(image, mask, name):
    model, alpha = harmony.load(name), np.full(mask.shape, 255, np.uint8)
    alpha[:, 150:] = alpha[-20:] = 0
    inputs = [
        np.dstack([np.where(alpha[..., None], image, np.uint8(hidden)), alpha]) for hidden in ((255, 0, 255), (0, 0, 0))
    ]
    results = [model.harmonize(x, mask) for x in inputs]
    assert np.array_equal(results[0][alpha > 0], results[1][alpha > 0])
    assert np.array_equal(results[0][alpha == 0], inputs[0][alpha == 0]) and np.array_equal(results[0][..., 3], alpha)
    with pytest.raises(HarmonyError, match="empty"):
        model.harmonize(inputs[0], alpha == 0)


def test_jpeg_does_not_silently_drop_transparency(image, mask, tmp_path):
    with pytest.raises(HarmonyError, match="transparency"):
        harmony.write(np.dstack([image, mask]), tmp_path / "a.jpg")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif", "avif"])
def test_a_truncated_file_is_refused_by_name(image, tmp_path, suffix):
    path = saved(image, tmp_path / f"cut.{suffix}")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(HarmonyError, match=f"cut.{suffix}"):
        harmony.read(path)


def test_other_bad_files_are_refused_by_name(image, tmp_path):
    (tmp_path / "text.png").write_text("hello")
    saved(image, tmp_path / "profile.png", icc_profile=display_p3()[:60])
    for name in ("text.png", "missing.png", "profile.png"):
        with pytest.raises(HarmonyError, match=name):
            harmony.read(tmp_path / name)


@pytest.mark.parametrize(("side", "refused"), [(11_000, False), (12_000, True), (60_000, True)])
def test_the_pixel_limit_is_applied_from_the_header(tmp_path, side, refused):
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0))
    (tmp_path / "big.png").write_bytes(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", b""))
    if refused:
        with pytest.raises(HarmonyError, match="limit of 130 megapixels"):
            harmony.read(tmp_path / "big.png")
    else:
        assert files.size_of(tmp_path / "big.png") == (side, side)


def test_a_full_disk_leaves_the_old_file(image, tmp_path, monkeypatch):
    def fill(self, path, *_, **options):
        path.write_bytes(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    path = saved(image, tmp_path / "out.webp", lossless=True)
    monkeypatch.setattr(Image.Image, "save", fill)
    with pytest.raises(HarmonyError, match=r"Cannot write .*out\.webp: no space left on device\.$"):
        harmony.write(image // 2, path)
    assert list(tmp_path.iterdir()) == [path] and np.array_equal(pixels(path), image)


def test_an_unwritable_folder_gives_a_sentence(image, pair):
    with pytest.raises(HarmonyError, match="Cannot write"):
        harmony.write(image, pair[0] / "out.png")


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("suffix", ["png", "jpg", "tif"])
def test_the_resolution_is_kept(image, tmp_path, suffix, dtype):
    harmony.read(saved(image, tmp_path / "in.jpg", dpi=(300, 300))).astype(dtype).save(tmp_path / f"out.{suffix}")
    assert harmony.read(tmp_path / f"out.{suffix}").dpi == pytest.approx((300, 300), abs=0.01)


@pytest.mark.parametrize("channels", [3, 4])
def test_a_png_keeps_the_profile_of_a_real_program(image, mask, tmp_path, channels):
    for profile in (display_p3(), ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()):
        harmony.write(Picture(image, mask if channels == 4 else None, profile), tmp_path / "a.png")
        assert Image.open(tmp_path / "a.png").info["icc_profile"] == profile
