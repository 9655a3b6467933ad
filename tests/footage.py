"""Small clips for tests, written and read by `av` alone."""

from fractions import Fraction
from typing import NamedTuple

import av
import cv2
import numpy as np
from helpers import scene

SIZE = 160, 96
NTSC = Fraction(30000, 1001)
BT709 = {"colorspace": 1, "color_range": 1, "color_primaries": 1, "color_trc": 1}
_EXACT = av.video.reformatter.Interpolation.ACCURATE_RND | av.video.reformatter.Interpolation.FULL_CHR_H_INT | 2


def shot(count, name="lake", size=SIZE, step=1):
    """A pan, over which a disc cut from another photograph moves: each frame, and its mask."""
    wide, thing = cv2.resize(scene(name), (size[0] + count, size[1])), cv2.resize(scene("tulips"), size)
    for number in range(count):
        mask = cv2.circle(np.zeros(size[::-1], np.uint8), (size[0] // 3, size[1] // 2), size[1] // 4, 255, -1)
        mask, moved = (np.roll(x, step * number, 1) for x in (mask, thing))
        yield np.where(mask[..., None] > 0, moved, wide[:, number : number + size[0]]), mask


def written(path, frames, codec="libx264", pixels="yuv420p", tags=BT709, times=None, turn=0, beep=None, matrix=None):
    """`times` count frames. A `beep` is an audio codec, its track's start, and the time at which it sounds."""
    frames = [np.dstack([x] * 3) if x.ndim == 2 else x for x in frames]
    path.parent.mkdir(exist_ok=True)
    with av.open(path, "w", options={"movflags": "+faststart"} if path.suffix == ".mp4" else {}) as container:
        options = {"libx264": {"crf": "8", "preset": "veryfast"}, "libvpx-vp9": {"crf": "8", "cpu-used": "8"}}
        stream = container.add_stream(codec, NTSC, options.get(codec))
        context = stream.codec_context
        context.height, context.width, context.pix_fmt = *frames[0].shape[:2], pixels
        for name, value in tags.items():
            setattr(context, name, value)
        if turn:
            stream.set_display_rotation(turn)
        if beep:
            sound, clock = container.add_stream(beep[0], 48000, layout="mono"), beep[1] + np.arange(24000) / 48000
            samples = np.sin(6000 * clock) * (np.abs(clock - beep[2] - 0.02) < 0.02)
            audio = av.AudioFrame.from_ndarray(samples[None].astype(np.float32), "flt", "mono")
            audio.sample_rate, audio.time_base, audio.pts = 48000, Fraction(1, 48000), round(48000 * beep[1])
            container.mux([*sound.encode(audio), *sound.encode(None)])
        for number, values in zip(times or range(len(frames)), frames, strict=True):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(values), "rgba" if values.shape[2] > 3 else "rgb24")
            colours = {
                "dst_colorspace": matrix or tags.get("colorspace", 5),
                "dst_color_range": tags.get("color_range", 1),
            }
            frame = frame.reformat(format=pixels, interpolation=_EXACT, **colours)
            frame.pts, frame.time_base = number, 1 / NTSC
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


class Played(NamedTuple):
    frames: np.ndarray  # RGB, upright
    times: list[float]
    facts: dict
    beep: float | None  # seconds after the first frame


def played(path, matrix=None):
    with av.open(path) as container:
        frames, heard = list(container.decode(video=0)), bool(container.streams.audio)
        facts = {name: getattr(frames[0], name) for name in (*BT709, "rotation", "width", "height")}
        facts["bits"] = frames[0].format.components[0].bits
    colours = {"src_colorspace": matrix, "src_color_range": facts["color_range"], "interpolation": _EXACT}
    pictures = [np.rot90(x.to_ndarray(format="rgb24", **colours), x.rotation // 90) for x in frames]
    times = [x.time - frames[0].time for x in frames]
    return Played(np.array(pictures), times, facts, _beep(path) - frames[0].time if heard else None)


def _beep(path):
    with av.open(path) as container:
        for frame in container.decode(audio=0):
            samples = np.abs(frame.to_ndarray()[0].astype(float))
            if (loud := samples > (0.4 if "flt" in frame.format.name else 13000)).any():
                return frame.time + loud.argmax() / frame.sample_rate
    raise AssertionError("it is silent")
