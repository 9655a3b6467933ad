"""The metadata that a result inherits. All else, such as location and serial numbers, is never read."""

import html
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple
from xml.etree import ElementTree

from PIL import ExifTags, Image

SOFTWARE = "Harmony (harmony-image)"  # marks the files that this package wrote
_LONGEST = 4000  # characters of a field: together they must fit a JPEG's segment of 64 KB
_RDF, _DC = "http://www.w3.org/1999/02/22-rdf-syntax-ns#", "http://purl.org/dc/elements/1.1/"
_EXIF, _PHOTOSHOP = "http://ns.adobe.com/exif/1.0/", "http://ns.adobe.com/photoshop/1.0/"
_DATE = re.compile(
    r"(\d{4})[:-]?(\d\d)[:-]?(\d\d)(?:[ T](\d\d):?(\d\d)(?::?(\d\d))?(?:\.\d+)?(Z|[+-]\d\d:?\d\d)?)?", re.ASCII
)
_LAYOUTS = ('{"shape"', "ImageJ=", "<?xml")  # how scientific TIFFs describe their own pages


class Credits(NamedTuple):
    """Who made a picture, what it shows, and when. What is unknown is empty."""

    author: str = ""
    copyright: str = ""
    description: str = ""
    captured: str = ""  # ISO 8601, as in 2024-05-17T09:30:00+02:00

    def tags(self) -> dict[int, str | bytes]:
        """As EXIF or TIFF tags, in UTF-8."""
        tag = ExifTags.Base
        values = {
            tag.Artist: self.author,
            tag.Copyright: self.copyright,
            tag.ImageDescription: self.description,
            tag.DateTimeOriginal: self.captured[:19].replace("-", ":").replace("T", " "),
            tag.OffsetTimeOriginal: self.captured[19:],
        }
        return {int(code): value if value.isascii() else value.encode() for code, value in values.items() if value}

    def exif(self, software: str = "") -> bytes:
        exif, tags = Image.Exif(), self.tags()
        if dates := {code: tags.pop(code) for code in list(tags) if code >= ExifTags.Base.DateTimeOriginal}:
            exif[ExifTags.IFD.Exif] = dates
        exif.update(tags | ({ExifTags.Base.Software: software} if software else {}))
        return exif.tobytes()

    def xmp(self) -> bytes:
        """As an XMP packet, or nothing if nothing is known."""
        alternative = '<dc:{0}><rdf:Alt><rdf:li xml:lang="x-default">{{}}</rdf:li></rdf:Alt></dc:{0}>'
        forms = (
            "<dc:creator><rdf:Seq><rdf:li>{}</rdf:li></rdf:Seq></dc:creator>",
            alternative.format("rights"),
            alternative.format("description"),
            "<exif:DateTimeOriginal>{}</exif:DateTimeOriginal>",
        )
        body = "".join(form.format(html.escape(text, False)) for form, text in zip(forms, self, strict=True) if text)
        packet = (
            f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="{_RDF}"><rdf:Description rdf:about="" '
            f'xmlns:dc="{_DC}" xmlns:exif="{_EXIF}">{body}</rdf:Description></rdf:RDF></x:xmpmeta>'
        )
        return packet.encode() if body else b""


def credits_in(tags: Mapping[Any, Any], xmp: bytes | str | None) -> Credits:
    """From an XMP packet, and from EXIF tags and PNG text by name and IPTC records by number."""
    properties = _properties(xmp)

    def first(*keys: Any) -> str:
        texts = (_text(properties.get(key) or tags.get(key)) for key in keys)
        return next((text for text in texts if text and not text.startswith(_LAYOUTS)), "")

    dates = (
        first("DateTimeOriginal") + first("OffsetTimeOriginal"),
        first(f"{{{_EXIF}}}DateTimeOriginal", f"{{{_PHOTOSHOP}}}DateCreated"),
        f"{first((2, 55))} {first((2, 60))}",
        first("Creation Time"),
    )
    return Credits(
        first(f"{{{_DC}}}creator", "Artist", (2, 80), "Author"),
        first(f"{{{_DC}}}rights", "Copyright", (2, 116)),
        first(f"{{{_DC}}}description", "ImageDescription", (2, 120), "Description"),
        next(filter(None, map(_iso, dates)), ""),
    )


def _properties(xmp: bytes | str | None) -> dict[str, Any]:
    found: dict[str, Any] = {}
    with suppress(ElementTree.ParseError, ValueError, LookupError):  # junk here is no reason to refuse the pixels
        root = ElementTree.fromstring((xmp.encode() if isinstance(xmp, str) else xmp or b"").strip(b"\0 \r\n"))
        for rdf in root.iter(f"{{{_RDF}}}RDF"):
            for description in rdf:
                found |= description.attrib
                for field in description:
                    items = [item.text for item in field.iter(f"{{{_RDF}}}li")]
                    found[field.tag] = (items if field.tag == f"{{{_DC}}}creator" else items[:1]) or field.text
    return found


def _text(value: Any) -> str:
    if isinstance(value, list | tuple):
        return "; ".join(filter(None, map(_text, value)))[:_LONGEST]
    text = value.decode("latin-1") if isinstance(value, bytes) else value if isinstance(value, str) else ""
    with suppress(UnicodeError):  # EXIF declares ASCII and holds UTF-8, which Pillow reads as Latin-1
        text = text.encode("latin-1").decode()
    return re.sub(r"[\0-\x08\x0b\x0c\x0e-\x1f]", " ", text[:_LONGEST]).strip()


def _iso(text: str) -> str:
    if not (match := _DATE.match(text)) or match[1] == "0000":
        return ""
    *parts, zone = match.groups("")
    zone = "+00:00" if zone == "Z" else zone and f"{zone[:3]}:{zone[-2:]}"
    return "{}-{}-{}T{}:{}:{}".format(*(part or "00" for part in parts)) + zone
