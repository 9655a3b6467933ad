"""Reading a video file."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any

import av
import numpy as np

from ...errors import HarmonyError
from ..decoding import naming
from ..metadata import SOFTWARE
from ..picture import Picture
from ..raster import upright
from .footage import Footage, Frame, RgbFrame, Sound
from .yuv import FULL, UNSPECIFIED, Coding, YuvFrame

MAX_PIXELS = 8192 * 4320
# Playlists are left out: they name other files.
_DEMUXERS = "mov,matroska,avi,asf,mpeg,mpegts,mpegvideo,ogg,mxf,flv"
_UNTIMED = ("avi", "asf")  # they store when a frame is decoded, and not when it is shown
_ALPHA_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}  # FFmpeg's own pass over WebM's alpha
# EXIF's orientation, by the signs of a display matrix's top left corner.
_TURNS = {(-1, 0, 0, 1): 2, (-1, 0, 0, -1): 3, (1, 0, 0, -1): 4, (0, 1, 1, 0): 5, (0, 1, -1, 0): 6}
_TURNS |= {(0, -1, -1, 0): 7, (0, -1, 1, 0): 8}
_SLACK = 0.25  # seconds by which a whole file may end before its header says


def read(path: Path) -> Footage:
    with opened(path) as container:
        stream = _pictures(container, path)
        if (pixels := stream.codec_context.width * stream.codec_context.height) > MAX_PIXELS:
            raise HarmonyError(f"{path} has frames of {pixels / 1e6:.0f} megapixels, over the limit of 8K.")
        count = _count(container, stream, path)
        shift = -Fraction(max(container.start_time or 0, 0), av.time_base)  # a broadcast's clock starts anywhere
        tick, rate = fraction(stream.time_base), _rate(stream)
        shift = round(shift / tick) * tick
        codec, aspect = stream.codec_context.codec.canonical_name, fraction(stream.sample_aspect_ratio) or Fraction(1)
        sound = Sound(path, shift) if container.streams.audio else None
    frames = partial(_frames, path, shift, rate)
    if (first := next(frames(), None)) is None:
        raise HarmonyError(f"{path} holds no frame that can be decoded.")
    with naming(str(path)):
        return Footage(str(path), first.picture().size, count, rate, tick, frames, codec, aspect, sound)


def is_ours(path: Path) -> bool:
    with opened(path) as container:
        return _metadata(container, "comment") == SOFTWARE


@contextmanager
def opened(path: Path) -> Iterator[Any]:
    """A failure to read it within the block names the file."""
    with naming(str(path)):
        try:
            with av.open(str(path.absolute()), container_options={"format_whitelist": _DEMUXERS}) as container:
                yield container
        except (OSError, MemoryError):
            raise
        except av.FFmpegError as error:
            raise HarmonyError(f"{path} is damaged or cut short, or is not a video that FFmpeg can decode.") from error


def fraction(rational: Any) -> Fraction:
    """One of FFmpeg's ratios, which is 0 if it is unknown."""
    return Fraction(rational.numerator, rational.denominator) if rational else Fraction(0)


def _metadata(holder: Any, key: str) -> str | None:
    return holder.metadata.get(key) or holder.metadata.get(key.upper())


def _pictures(container: Any, path: Path) -> Any:
    streams = [x for x in container.streams.video if not x.disposition & av.stream.Disposition.attached_pic]
    if not (streams and streams[0].codec_context):
        raise HarmonyError(f"{path} holds no video that FFmpeg can decode.")
    return streams[0]


def _rate(stream: Any) -> Fraction:
    """The nominal one, unless that is only the grid on which a variable rate's frames lie."""
    nominal, mean = fraction(stream.guessed_rate), fraction(stream.average_rate)
    return (mean if mean and not 0 < nominal < 1.5 * mean else nominal) or Fraction(25)


def _count(container: Any, stream: Any, path: Path) -> int:
    """The frames that are shown, from the packets alone."""
    count, end, whole, start = 0, 0.0, True, None
    for packet in container.demux():
        if packet.size:
            if packet.stream.index == stream.index:  # a recording may begin with frames whose key frame it lacks
                start = (packet.pts or 0) if start is None and packet.is_keyframe else start
                count += start is not None and (packet.pts is None or packet.pts >= start) and not packet.is_discard
            whole &= not packet.is_corrupt
            end = max(end, ((packet.pts or packet.dts or 0) + (packet.duration or 0)) * float(packet.time_base))
    promised = (container.duration or 0) / av.time_base + min(container.start_time or 0, 0) / av.time_base
    if not (count and whole and promised - end < max(_SLACK, 2 * end / count)):
        raise HarmonyError(f"{path} is damaged or cut short.")
    return count


def _frames(path: Path, shift: Fraction, rate: Fraction) -> Iterator[Frame]:
    with opened(path) as container:
        stream = _pictures(container, path)
        tick, untimed = fraction(stream.time_base), container.format.name in _UNTIMED
        coding, layout, time, duration = None, None, None, Fraction(0)
        for stored in _decoded(container, stream):
            coding = coding or _coding(stored, stream.codec_context)
            layout = layout or (stored.width, stored.height, stored.format.name)
            if stored.is_corrupt or layout != (stored.width, stored.height, stored.format.name):
                fault = "is damaged" if stored.is_corrupt else "changes its size or its pixel format"
                raise HarmonyError(f"{path} {fault} at {float(time or 0):.1f} s.")
            stamp = stored.dts if untimed else stored.pts
            own = None if stamp is None else stamp * tick + shift
            time = own if own is not None and (time is None or own > time) else (time or 0) + duration
            duration = (stored.duration or max(round(1 / rate / tick), 1)) * tick
            yield _frame(time, duration, stored, coding)


def _decoded(container: Any, stream: Any) -> Iterator[av.VideoFrame]:
    decoder = stream.codec_context
    if _metadata(stream, "alpha_mode") == "1" and decoder.name in _ALPHA_DECODERS:
        decoder = av.CodecContext.create(_ALPHA_DECODERS[decoder.name], "r")
    decoder.thread_type = "AUTO"
    for packet in container.demux(stream):
        if packet.size:
            yield from decoder.decode(packet)
    yield from decoder.decode(None)


def _coding(frame: Any, header: Any) -> Coding:
    """The stream's tags, or else the container's. Like players, it takes untagged HD for BT.709, and SD for BT.601."""
    tags: dict[str, Any] = {
        name: getattr(header if getattr(frame, name) == UNSPECIFIED else frame, name)
        for name in ("colorspace", "color_primaries", "color_trc")
    }
    tags["color_range"] = FULL if frame.format.name.startswith("yuvj") else frame.color_range or header.color_range
    if (side := frame.side_data.get("DISPLAYMATRIX")) is not None:
        matrix = np.frombuffer(side, np.int32)
        corner = matrix[[0, 1, 3, 4]] / np.abs(matrix[[0, 1, 3, 4]]).max(initial=1)
        tags |= {"display": tuple(matrix.tolist()), "orientation": _TURNS.get(tuple(corner.round().tolist()), 1)}
    width, height = sorted((frame.width, frame.height), reverse=True)
    return Coding(**tags, guess=1 if width >= 1280 or height > 576 else 6)


def _frame(time: Fraction, duration: Fraction, stored: Any, coding: Coding) -> Frame:
    form = stored.format
    deep, clear = form.components[0].bits > 8, form.has_palette or any(x.is_alpha for x in form.components)
    if form.is_rgb or form.has_palette or len(form.components) < 3:
        name = (("rgb24", "rgba"), ("rgb48le", "rgba64le"))[deep][clear]
        values = upright(stored.to_ndarray(format=name, src_color_range=coding.color_range), coding.orientation)
        alpha = np.ascontiguousarray(values[..., 3]) if clear else None
        return RgbFrame(time, duration, Picture(np.ascontiguousarray(values[..., :3]), alpha, coding.profile))
    if not form.name.startswith("yuv") or form.is_big_endian:  # packed, as from a capture card
        stored = stored.reformat(format=f"yuv{'a' * clear}444p{'16le' * deep}")
    return YuvFrame(time, duration, stored, coding)
