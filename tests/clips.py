"""Small videos for the tests."""

import fractions

import av
import cv2
import numpy as np


def write(path, frames, *, times=None, codec="libx264", options=None, rotation=0, **container):
    """Writes RGB frames, by default at 25 a second, and returns the path."""
    with av.open(str(path), "w", options=container) as file:
        stream = file.add_stream(codec, 25, options or {"crf": "10", "g": "10", "preset": "faster"})
        stream.height, stream.width = frames[0].shape[:2]
        stream.pix_fmt = "yuvj444p" if codec == "mjpeg" else "yuv444p"
        tick = fractions.Fraction(1, 25 if times is None else 1000)
        stream.codec_context.time_base = tick
        if rotation:
            stream.set_display_rotation(rotation)
        for number, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(pixels, format="rgb24")
            frame.pts, frame.time_base = (
                number if times is None else round(times[number] / tick),
                tick,
            )
            file.mux(stream.encode(frame))
        file.mux(stream.encode(None))
    return path


def counting(count, size=(33, 21)):
    """Frames whose grey is four times their number."""
    return [np.full((size[1], size[0], 3), 4 * number, np.uint8) for number in range(count)]


def texture(size, seed=0):
    """Soft patches of grey, with corners everywhere."""
    patches = np.random.default_rng(seed).integers(90, 200, (size[1] // 5, size[0] // 5), np.uint8)
    return cv2.resize(patches, size, interpolation=cv2.INTER_CUBIC)[..., None].repeat(3, axis=2)


def discs(places, colours, size=(160, 120), radius=8, floor=None):
    """A frame for each of `places` [frames, discs, (x, y)]. A disc at NaN is not drawn."""
    floor = np.full((size[1], size[0], 3), 220, np.uint8) if floor is None else floor
    frames = [floor.copy() for _ in places]
    for pixels, own in zip(frames, places, strict=True):
        for place, colour in zip(own, colours, strict=True):
            if np.isfinite(place).all():
                cv2.circle(pixels, np.round(place).astype(int).tolist(), radius, colour, -1)
    return frames
