"""Writing harms no other file, and passes on the credits and nothing private."""

import os
import shutil
import stat

import numpy as np
import pytest
from helpers import chunk, command, pixels, saved, seeded, with_chunks
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

import harmony
from harmony import Picture
from harmony.imaging import files
from harmony.imaging.metadata import Credits

SUFFIXES = ["png", "jpg", "webp", "tif", "avif"]
CREDITS = Credits("Zoë 山田", "© 2024 <Z & Y>", "A launch", "2024-05-17T09:30:00+02:00")


@pytest.fixture(params=["inodes", "no inodes"])
def file_system(request, monkeypatch):
    def without_inode(*arguments, real=os.stat, **options):
        status = real(*arguments, **options)
        return os.stat_result((status.st_mode, 0, *status[2:]), status.__reduce__()[1][1])

    if request.param == "no inodes":
        monkeypatch.setattr(os, "stat", without_inode)


@pytest.mark.parametrize(
    "spelling", ["new/../in.png", "a/b/../../in.png", "alias/in.png", "new/../alias/in.png", "new/.."]
)
def test_no_spelling_replaces_an_input(image, pair, tmp_path, file_system, spelling):
    (tmp_path / "alias").symlink_to(tmp_path)
    assert "is one of the inputs" in command("enhance", pair[0], "-o", f"{tmp_path}/{spelling}", "--overwrite")
    assert np.array_equal(pixels(pair[0]), image) and not (tmp_path / "new").exists()


def test_a_copy_of_an_input_may_be_replaced_by_name(model, image, mask, pair, tmp_path, file_system):
    (tmp_path / "copies").mkdir()
    copy = shutil.copy2(pair[0], tmp_path / "copies")
    assert command("harmonize", pair[0], "--mask", pair[1], "-o", copy) == 0
    assert np.array_equal(pixels(copy), model.harmonize(image, mask))


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_folder_run_replaces_only_its_own_results(image, tmp_path, suffix):
    for name in "ab":
        saved(image[:32, :32], tmp_path / f"in/{name}.png")
    theirs = saved(image, tmp_path / f"out/b.{suffix}")
    before, options = theirs.read_bytes(), ("-o", tmp_path / "out", "--format", suffix)
    for source in ("in", "in/b.png"):
        message = command("enhance", tmp_path / source, *options)
        assert str(theirs) in message and "--overwrite" in message
    assert list(theirs.parent.iterdir()) == [theirs] and theirs.read_bytes() == before
    assert command("enhance", tmp_path / "in", *options, "--overwrite") == 0 and files.size_of(theirs) == (32, 32)
    assert command("enhance", tmp_path / "in", *options) == 0


def test_a_slash_makes_a_folder(pair, tmp_path):
    assert command("enhance", pair[0], "-o", f"{tmp_path}/results.v2/") == 0
    assert files.size_of(tmp_path / "results.v2/in.png") == (192, 128)


@pytest.mark.parametrize(("suffix", "width"), [("webp", 16_384), ("avif", 32_769), ("jpg", 65_501)])
def test_too_wide_a_picture_is_refused_before_the_work(tmp_path, monkeypatch, suffix, width):
    wide = saved(np.zeros((2, width, 3), np.uint8), tmp_path / "wide.png")
    monkeypatch.setattr(harmony, "enhance", None, raising=False)
    assert f"at most {width - 1} pixels a side" in command("enhance", wide, "-o", tmp_path / f"out.{suffix}")


@pytest.mark.skipif(os.name == "nt", reason="Windows has no modes")
@pytest.mark.parametrize("mode", [0o600, 0o664, 0o400])
def test_a_replaced_file_keeps_its_mode(image, pair, mode):
    pair[0].chmod(mode)
    os.utime(pair[0], (0, 0))
    harmony.write(~image, pair[0])
    assert stat.S_IMODE(pair[0].stat().st_mode) == mode and pair[0].stat().st_mtime > 0
    with files.atomic(pair[0]) as temporary:
        assert stat.S_IMODE(temporary.stat().st_mode) == 0o600


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_credits_stay_and_private_metadata_goes(model, image, mask, tmp_path, suffix):
    tag, exif = ExifTags.Base, Image.Exif()
    exif.update({tag.Artist: CREDITS.author.encode(), tag.Copyright: CREDITS.copyright.encode()})
    exif[tag.ImageDescription] = CREDITS.description
    dates = {tag.DateTimeOriginal: "2024:05:17 09:30:00", tag.OffsetTimeOriginal: "+02:00"}
    exif[ExifTags.IFD.Exif] = dates | {tag.BodySerialNumber: "SECRET"}
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSMapDatum: "SECRET"}
    source, out = saved(image, tmp_path / "in.jpg", exif=exif, xmp=b"<a>SECRET</a>"), tmp_path / f"out.{suffix}"
    harmony.write(model.harmonize(source, mask), out)
    assert harmony.read(out).credits == CREDITS and b"SECRET" not in out.read_bytes()
    written = Image.open(out).getexif()
    assert written[tag.ImageDescription] == CREDITS.description
    assert dates.items() <= (dict(written) | written.get_ifd(ExifTags.IFD.Exif)).items()


def test_credits_are_found_in_xmp_iptc_and_png_text(image, tmp_path):
    assert harmony.read(saved(image, tmp_path / "a.jpg", xmp=CREDITS.xmp())).credits == CREDITS
    text = with_chunks(saved(image, tmp_path / "a.png"), chunk(b"tEXt", b"Author\0Zo\xeb"))
    record = b"Photoshop 3.0\0008BIM\4\4\0\0\0\0\0\x08\x1c\2\x50\0\3Zo\xeb"
    iptc = saved(image, tmp_path / "b.jpg", extra=b"\xff\xed" + (len(record) + 2).to_bytes(2) + record)
    assert harmony.read(text).credits == harmony.read(iptc).credits == Credits("Zoë")


@seeded
@given(
    texts=st.tuples(*[st.text("aZ9 é©山<&\"'\n", max_size=12).map(str.strip)] * 3),
    suffix=st.sampled_from(SUFFIXES),
    dtype=st.sampled_from([np.uint8, np.uint16]),
)
def test_credits_survive_a_round_trip(tmp_path_factory, texts, suffix, dtype):
    path = tmp_path_factory.mktemp("credits") / f"a.{suffix}"
    Picture(np.zeros((4, 4, 3), dtype), credits=Credits(*texts)).save(path)
    assert harmony.read(path).credits == Credits(*texts)
