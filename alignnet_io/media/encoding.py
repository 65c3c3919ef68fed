"""Writes frames as an MP4 that a browser plays: H.264 in 4:2:0, with its index at the start."""

import fractions
import itertools
from collections.abc import Callable, Iterable

import av
import numpy as np
from PIL import Image, ImageOps

from alignnet_io.files import outputs
from alignnet_io.files.paths import PathLike, local

_TICK = fractions.Fraction(1, 90_000)
_BT601 = 6  # The colours that FFmpeg converts to. A browser would guess others for a large picture.


def require_mp4(path: PathLike) -> None:
    """Raises an error unless the name is an MP4's."""
    if local(path).suffix.lower() != ".mp4":
        raise ValueError(f"{path} must end in .mp4.")


def write_mp4(
    frames: Iterable[tuple[float, np.ndarray]],
    path: PathLike,
    *,
    on_frame: Callable[[], object] = lambda: None,
    overwrite: bool = False,
) -> None:
    """Writes a video, whole or not at all.

    Args:
        frames: Each one's time in seconds, and its pixels: uint8 [height, width, 3]. An odd side
            gains a pixel, and a frame of another size than the first is fitted into that.
        path: The file.
        on_frame: Is called after each.
        overwrite: Whether to replace a file.
    """
    require_mp4(path)
    frames = iter(frames)
    head = list(itertools.islice(frames, 2))
    height, width = (side + side % 2 for side in head[0][1].shape[:2])
    rate = fractions.Fraction(1 / (head[-1][0] - head[0][0] or 1)).limit_denominator(1001)
    with (
        outputs.file(path, overwrite=overwrite) as partial,
        av.open(f"file:{partial}", "w", "mp4", options={"movflags": "faststart"}) as container,
    ):
        stream = container.add_stream("libx264", rate, {"preset": "veryfast", "crf": "20"})
        stream.width, stream.height, stream.pix_fmt = width, height, "yuv420p"
        stream.codec_context.time_base, stream.codec_context.colorspace = _TICK, _BT601
        stamp = -1
        for time, pixels in itertools.chain(head, frames):
            frame = av.VideoFrame.from_ndarray(_fitted(pixels, width, height), format="rgb24")
            frame.pts = stamp = max(round(time * _TICK.denominator), stamp + 1)
            frame.time_base = _TICK
            container.mux(stream.encode(frame))
            on_frame()
        container.mux(stream.encode(None))


def _fitted(pixels: np.ndarray, width: int, height: int) -> np.ndarray:
    pixels = np.pad(pixels, [(0, pixels.shape[0] % 2), (0, pixels.shape[1] % 2), (0, 0)], "edge")
    if pixels.shape[:2] == (height, width):
        return pixels
    return np.asarray(ImageOps.pad(Image.fromarray(pixels), (width, height)))
