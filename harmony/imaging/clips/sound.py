"""Carrying a clip's sound over: as it is or, where the new container cannot hold it, encoded again."""

from collections.abc import Generator
from fractions import Fraction
from typing import Any

import av

from .footage import Sound
from .video import fraction, opened

# The codecs that players expect in each container. All others become the first.
_CODECS = {
    "mp4": ("aac", "mp3", "ac3", "eac3", "alac", "opus", "flac"),
    "mov": ("aac", "mp3", "ac3", "eac3", "alac", "pcm_s16le", "pcm_s16be", "pcm_s24le", "pcm_s24be", "pcm_f32le"),
    "webm": ("opus", "vorbis"),
}
_CODECS["matroska"] = tuple(dict.fromkeys(sum(_CODECS.values(), ())))
_BITS = 96_000  # a second, for each channel


class Tracks:
    """The audio streams of an output, which are filled in step with its frames."""

    def __init__(self, sound: Sound | None, container: Any, kind: str) -> None:
        self._container, self._packets = container, _packets(sound, container, kind)
        self._next = next(self._packets, None)  # which also adds the streams

    def copy(self, until: Fraction | None) -> None:
        """Up to a time in seconds, or to the end."""
        while (packet := self._next) is not None and (
            until is None or packet.pts * fraction(packet.time_base) <= until
        ):
            self._container.mux(packet)
            self._next = next(self._packets, None)

    def close(self) -> None:
        self._packets.close()


def _packets(sound: Sound | None, container: Any, kind: str) -> Generator[Any, None, None]:
    if sound is None:
        return
    with opened(sound.path) as source:
        # An iPhone's spatial track has no decoder, and comes beside a plain one.
        streams = [x for x in source.streams.audio if x.codec_context and x.codec_context.sample_rate]
        copied = {x.index for x in streams if x.codec_context.codec.canonical_name in _CODECS[kind]}
        targets = {x.index: _added(container, x, None if x.index in copied else _CODECS[kind][0]) for x in streams}
        ends = dict.fromkeys((x.index for x in targets.values()), Fraction(0))
        for packet in source.demux(streams) if streams else ():
            tick, target = fraction(packet.stream.time_base), targets[packet.stream.index]
            if packet.pts is not None:
                packet.pts = packet.dts = packet.pts + round(sound.shift / tick)
            if packet.stream.index not in copied:
                for frame in packet.decode():
                    start = ends[target.index] if frame.pts is None else frame.pts * tick
                    frame.pts, frame.time_base = round(start * frame.sample_rate), Fraction(1, frame.sample_rate)
                    ends[target.index] = start + Fraction(frame.samples, frame.sample_rate)
                    if ends[target.index] > 0:  # and not what an edit list leaves out
                        yield from target.encode(frame)
            elif packet.size and packet.pts is not None:
                packet.stream = target
                yield packet
        for index in targets.keys() - copied:
            yield from targets[index].encode(None)


def _added(container: Any, stream: Any, codec: str | None) -> Any:
    if codec is None:
        target = container.add_stream_from_template(stream)
    else:
        channels = len(stream.codec_context.layout.channels)
        layout = av.AudioLayout({1: "mono", 6: "5.1", 8: "7.1"}.get(channels, "stereo"))
        target = container.add_stream("libopus" if codec == "opus" else codec, 48_000)
        target.codec_context.layout, target.codec_context.bit_rate = layout, _BITS * len(layout.channels)
    target.disposition = stream.disposition
    target.metadata.update({key: value for key, value in stream.metadata.items() if key in ("language", "title")})
    return target
