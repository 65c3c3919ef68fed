"""Reads a video's file through PyAV. FFmpeg is given the one open file, and may open no other."""

import bisect
import contextlib
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import av
import numpy as np

MAX_SIDE = 8192

# Playlists, lists of files and patterns of names are formats to FFmpeg too, and are left out.
_FORMATS = (
    "mov,matroska,avi,asf,flv,mpeg,mpegts,mpegvideo,ogg,mxf,dv,nut,ivf,gif,h264,hevc,yuv4mpegpipe"
)
_OPTIONS = {"format_whitelist": _FORMATS, "protocol_whitelist": "none"}
# These store when each frame is shown, as an AVI without B-frames does, so a frame is known after a
# seek. Others are read from the start, and their frames are counted.
_SEEKABLE = ("mov", "matroska")
_FRAMES_WORTH_A_SEEK = 16
_MISSING_SECONDS = 0.25  # A whole file may end this long before the duration that it states.


class Container:
    """The first stream of pictures in a file. Opening it reads the packets, and decodes one frame.

    Attributes:
        times: float64 [frames]: when each frame is shown, in seconds from the first.
        is_seekable: Whether a late frame can be read without decoding all before it.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        with self._opened() as (container, stream):
            if not 0 < max(stream.width, stream.height) <= MAX_SIDE:  # 0 is past `max_pixels`.
                size = f"{stream.width:,} by {stream.height:,} pixels" * bool(stream.width)
                raise ValueError(
                    f"{path} is {size or 'damaged or too large'}, and the limit is {MAX_SIDE:,} "
                    "pixels a side. Save it smaller."
                )
            self.is_seekable = container.format.name.startswith(_SEEKABLE) or (
                container.format.name == "avi" and not stream.codec_context.has_b_frames
            )
            is_cut = self._index(container, stream)
        with self._opened() as (container, stream):
            first = next(_decoded(container, stream), None)
            if first is None or not len(self.times):
                raise ValueError(f"{path} holds no frame that can be decoded. Copy it again.")
            self._size = {"width": first.width, "height": first.height}
            matrix = first.side_data.get("DISPLAYMATRIX")
            self._turn = np.eye(2) if matrix is None else np.frombuffer(matrix, "i4")[[0, 1, 3, 4]]
        if is_cut:
            message = f"{path} is cut short. Its first {len(self.times):,} frames are read."
            warnings.warn(message, stacklevel=1)

    def read(self, numbers: Iterable[int]) -> Iterator[tuple[int, np.ndarray]]:
        """Each of these frames, in rising order, with its upright pixels, unless it is lost."""
        with self._opened() as (container, stream):
            stream.thread_type = "AUTO"
            frames, at, frame = self._numbered(container, stream), -1, None
            converter, lost = av.video.reformatter.VideoReformatter(), []
            for number in numbers:
                key = self._keys[max(bisect.bisect(self._keys, number) - 1, 0)]
                if self.is_seekable and key > at + _FRAMES_WORTH_A_SEEK:
                    container.seek(int(self._stamps[key]), stream=stream)
                    frames = self._numbered(container, stream)
                while at < number:
                    at, frame = next(frames, (len(self.times), None))
                if frame is not None and at == number:
                    rgb = converter.reformat(frame, format="rgb24", **self._size)
                    yield number, self._upright(rgb.to_ndarray())
                else:
                    lost.append(number)
        if lost:
            message = f"{self._path} is damaged: frames such as {lost[0]:,} cannot be decoded."
            warnings.warn(message, stacklevel=1)

    @contextlib.contextmanager
    def _opened(self) -> Iterator[tuple[Any, Any]]:
        with self._path.open("rb") as file:
            try:
                container = av.open(
                    file,
                    container_options=_OPTIONS,
                    options={"max_pixels": str(MAX_SIDE**2)},
                    metadata_errors="ignore",
                )
            except (av.FFmpegError, OSError) as error:
                file.seek(4)
                raise ValueError(
                    f"{self._path} is cut short or damaged, and has lost the index without which "
                    "no frame of an MP4 can be read. Copy it again."
                    if file.read(4) == b"ftyp"
                    else f"{self._path} is not a video that can be read. Save it as MP4."
                ) from error
            with container:
                cover = av.stream.Disposition.attached_pic
                streams = [s for s in container.streams.video if not s.disposition & cover]
                if not streams or streams[0].codec_context is None:
                    raise ValueError(f"{self._path} has no picture in it. Name a video.")
                yield container, streams[0]

    def _index(self, container: Any, stream: Any) -> bool:
        """Finds the frames' times and the keyframes, and says whether the file is cut short."""
        stamps, keys, count, end, is_cut = [], [], 0, 0.0, False
        for packet in _packets(container):
            stamp = packet.dts if packet.pts is None else packet.pts
            if stamp is not None:
                end = max(end, float((stamp + (packet.duration or 0)) * packet.time_base))
            if packet.stream.index == stream.index and packet.size:
                count, is_cut = count + 1, packet.is_corrupt
                if packet.is_keyframe:
                    keys.append(stamp or 0)
                if keys and not (packet.is_discard or packet.is_corrupt):
                    stamps.append(np.nan if stamp is None else stamp)
        self._stamps = np.sort(stamps)
        if self.is_seekable:  # What is shown before the first keyframe cannot be decoded.
            self._stamps = self._stamps[self._stamps >= min(keys, default=0)]
        self._keys = np.searchsorted(self._stamps, sorted(keys)).tolist()
        self.times = (self._stamps - self._stamps[:1]) * float(stream.time_base)
        if not (np.diff(self.times, prepend=-1) > 0).all():
            self.is_seekable = False
            self.times = np.arange(len(self.times)) / float(stream.guessed_rate or 25)
        stated = (container.duration or 0) / av.time_base
        if container.format.name.startswith("mov"):
            is_cut |= count < len(stream.index_entries)
        elif container.format.name == "avi":
            stated = float(stream.frames * stream.time_base)
        return is_cut or end < stated - _MISSING_SECONDS - np.diff(self.times).max(initial=0)

    def _numbered(self, container: Any, stream: Any) -> Iterator[tuple[int, Any]]:
        for count, frame in enumerate(_decoded(container, stream)):
            if not self.is_seekable:
                yield count, frame
            elif frame.pts is not None:
                yield int(np.searchsorted(self._stamps, frame.pts, "right")) - 1, frame

    def _upright(self, pixels: np.ndarray) -> np.ndarray:
        """The display matrix shows the pixel (x, y) at (a x + c y, b x + d y)."""
        a, b, c, d = self._turn.ravel()
        if abs(b) > abs(a):
            pixels, a, d = pixels.swapaxes(0, 1), c, b
        return np.ascontiguousarray(pixels[:: -1 if d < 0 else 1, :: -1 if a < 0 else 1])


def _packets(container: Any, *streams: Any) -> Iterator[Any]:
    """Those before the end, or before the place from which the file cannot be read."""
    with contextlib.suppress(av.FFmpegError, IndexError):  # The latter: a stream that starts late.
        yield from container.demux(*streams)


def _decoded(container: Any, stream: Any) -> Iterator[Any]:
    for packet in _packets(container, stream):
        if packet.size and not packet.is_corrupt:
            with contextlib.suppress(
                av.FFmpegError
            ):  # The frames after a damaged one may be whole.
                yield from stream.decode(packet)
    with contextlib.suppress(av.FFmpegError):
        yield from stream.decode(None)
