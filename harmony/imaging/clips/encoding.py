"""Writing a video file, with the timing, the colour tags and the rotation of the frames that it is given."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np

from ...errors import HarmonyError
from .. import colour
from ..arrays import convert, everything
from ..metadata import SOFTWARE
from ..picture import Picture
from ..writing import atomic
from . import CONTAINERS
from .footage import Footage, Frame
from .sound import Tracks
from .yuv import FULL, LIMITED, Coding, YuvFrame

# Coarse chroma and B-frames make a mean colour flicker by a level, with no edit at all. So chroma is finer than usual,
# and the only B-frames are the source's own.
_OPTIONS = {
    "libx264": {"preset": "veryfast", "crf": "18", "chromaoffset": "-6"},
    "libx265": {"preset": "veryfast", "crf": "16", "x265-params": "log-level=none:bframes=0:cbqpoffs=-3:crqpoffs=-3"},
    "libvpx-vp9": {"crf": "18", "b": "0", "cpu-used": "4", "row-mt": "1"},
}
_MUXING = {"mp4": {"movflags": "+faststart"}, "mov": {"movflags": "+faststart"}}


class _Format(NamedTuple):
    codec: str
    pixels: str  # FFmpeg's name for their layout
    mirrors: bool = False  # whether each frame is of the type that it was, I, P or B


def write(footage: Footage, path: Path) -> None:
    kind, frames = CONTAINERS[path.suffix.lower()], footage.watched("Rendering")
    first = next(frames)
    form = _format(footage, first, kind, path)
    planar = _planar(chain([first], frames), form, path)
    with atomic(path) as temporary, av.open(str(temporary), "w", kind, options=_MUXING.get(kind)) as container:
        container.metadata["comment"] = SOFTWARE
        stream = _stream(container, footage, start := next(planar), form)
        durations: dict[int, int] = {}

        def encode(frame: av.VideoFrame | None) -> None:
            for packet in stream.encode(frame):
                packet.duration = durations.pop(packet.pts, 0)
                container.mux(packet)

        with closing(Tracks(footage.sound, container, kind)) as tracks:
            for frame in chain([start], planar):
                stored = frame.stored
                stored.time_base, stored.pts = footage.tick, round(frame.time / footage.tick)
                stored.pict_type = stored.pict_type if form.mirrors else 0
                durations[stored.pts] = stored.duration = round(frame.duration / footage.tick)
                for name, value in frame.coding.tags.items():
                    setattr(stored, name, value)
                encode(stored)
                tracks.copy(frame.time)
            encode(None)
            tracks.copy(frame.time + frame.duration if footage.sound and footage.sound.borrowed else None)


def _format(footage: Footage, frame: Frame, kind: str, path: Path) -> _Format:
    """What keeps the clip's depth, chroma and transparency, as far as the container allows."""
    picture = frame.picture()
    deep, clear = picture.pixels.dtype != np.uint8, picture.alpha is not None
    own = frame.stored.format.name if isinstance(frame, YuvFrame) else ""
    if kind == "mov" and (clear or footage.codec == "prores"):
        return _Format("prores", "yuva444p10le" if clear else "yuv444p10le" if "444" in own else "yuv422p10le")
    if kind == "matroska" and (clear or footage.codec == "ffv1"):
        return _Format("ffv1", own.replace("yuvj", "yuv") or f"yuv{'a' * clear}444p{'16le' * deep}")
    if kind == "webm":
        if deep:
            raise HarmonyError(f"{path.name} would lose the clip's 10 bits or more: save it as .mp4 or .mov instead.")
        return _Format("libvpx-vp9", "yuva420p" if clear else "yuv420p")
    odd = footage.size[0] % 2 or footage.size[1] % 2  # which these codecs cannot subsample
    chroma = "444" if odd or "444" in own else "422" if "422" in own else "420"
    if deep:
        return _Format("libx265", f"yuv{chroma}p10le")
    return _Format("libx264", f"yuv{chroma}p", bool(own) and footage.codec in ("h264", "hevc", "mpeg2video", "mpeg4"))


def _planar(frames: Iterator[Frame], form: _Format, path: Path) -> Iterator[YuvFrame]:
    for frame in frames:
        if "yuva" not in form.pixels and _is_transparent(frame):
            raise HarmonyError(f"{path.name} would lose the clip's transparency: save it as .mov or .webm instead.")
        yield _converted(frame, form) if isinstance(frame, YuvFrame) else _from_rgb(frame, form)


def _is_transparent(frame: Frame) -> bool:
    if isinstance(frame, YuvFrame):
        return any(alpha.min() >> (frame.bits - 8) < 255 for alpha in frame.planes[3:])
    alpha = frame.picture().alpha
    return alpha is not None and convert(alpha.min(keepdims=True), np.uint8).item() < 255


def _converted(frame: YuvFrame, form: _Format) -> YuvFrame:
    own = wanted = frame.coding.color_range
    if form.codec == "prores" and own == FULL:  # it has no such range
        wanted = LIMITED
    stored = frame.stored
    if stored.format.name != form.pixels or own != wanted:
        stored = stored.reformat(format=form.pixels, src_color_range=own, dst_color_range=wanted)
    return replace(frame, stored=stored, coding=replace(frame.coding, color_range=wanted))


def _from_rgb(frame: Frame, form: _Format) -> YuvFrame:
    picture = frame.picture()
    result = YuvFrame(frame.time, frame.duration, av.VideoFrame(*picture.size, form.pixels), Coding())
    srgb = Picture(colour.transform(picture.pixels, picture.profile, None), picture.alpha)
    result.painted(everything(picture.size), srgb.astype(np.uint8 if result.bits == 8 else np.uint16), None)
    return result


def _stream(container: Any, footage: Footage, frame: YuvFrame, form: _Format) -> Any:
    options = dict(_OPTIONS.get(form.codec, {}))
    if form.codec == "libx264":
        options["bf"] = "3" if form.mirrors else "0"
    if form.codec == "prores":
        options["profile"] = "4" if "444" in form.pixels else "3"  # 4444, or 422 HQ
    if frame.stored.interlaced_frame and form.codec in ("libx264", "prores"):
        options["flags"] = "+ildct+ilme"
    stream = container.add_stream(form.codec, footage.rate, options)
    context = stream.codec_context
    context.width, context.height, context.pix_fmt = frame.stored.width, frame.stored.height, form.pixels
    context.time_base = stream.time_base = footage.tick
    context.thread_type, context.thread_count = "AUTO", 0
    if form.codec in ("libvpx-vp9", "ffv1"):  # Matroska holds their pixels' shape, where `av` cannot set it
        footage.check_square("this format")
    elif footage.aspect != 1:
        context.sample_aspect_ratio = footage.aspect
    if form.codec == "libx265" and container.format.name != "matroska":
        context.codec_tag = "hvc1"  # the only one that Apple's players open
    for name, value in frame.coding.tags.items():
        setattr(context, name, value)
    if frame.coding.display:
        stream.set_display_matrix(frame.coding.display)
    return stream
