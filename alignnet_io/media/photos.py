"""Reads a photo as upright 8-bit RGB pixels, and finds the photos in folders."""

import contextlib
import io
import os
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import Image

from alignnet_io.files.paths import PathLike, local
from alignnet_io.media import decoders, folders, videos
from alignnet_io.media.decoders import MAX_PIXELS, MAX_SIDE, Frame

Photo = PathLike | bytes | np.ndarray | Image.Image

SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp"),
    *(".avif", ".gif", ".bmp", ".tif", ".tiff"),
    *(".heic", ".heif"),  # Photos too, though `read_photo` can only say how to convert them.
)
# A photo is shrunk by a whole factor as long as its sides stay this long: twice what a model reads.
AMPLE_SIDE = 1536

_UNNAMED = "The photo"
_HEAD_BYTES = 16
# What makes a picture upright, by its EXIF orientation.
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def read_photo(photo: Photo, *, shrink: bool = True) -> np.ndarray:
    """The pixels [height, width, 3] in uint8, turned as the EXIF orientation says.

    What is transparent becomes white, deeper samples are scaled as `depth` describes, and a photo
    of many megapixels is shrunk. A file of several frames gives its first, and a warning.

    Args:
        photo: A path, a file's bytes, a PIL image, or an array of numbers: [height, width] or
            [height, width, channels].
        shrink: Whether it may be shrunk.

    Raises:
        ValueError: It is no picture, is damaged, or is past `MAX_PIXELS` or `MAX_SIDE`.
    """
    frame = _decode(photo)
    image = _on_white(frame.image)
    if frame.orientation in _TURNS:
        image = image.transpose(_TURNS[frame.orientation])
    return np.asarray(image.reduce(max(1, min(image.size) // AMPLE_SIDE)) if shrink else image)


def find_photos(
    *sources: PathLike, on_left_out: folders.Report = lambda path, reason: None
) -> dict[str, Path]:
    """The named photos and those in the named folders, by id: see `folders.find_files`."""
    return folders.find_files(sources, "photo", SUFFIXES, on_left_out)


def _decode(photo: Photo) -> Frame:
    if isinstance(photo, str | os.PathLike):
        path = local(photo)
        if not path.exists():
            raise FileNotFoundError(f"{path} does not exist.")
        if path.is_dir():
            raise IsADirectoryError(f"{path} is a folder. Name one photo.")
        with path.open("rb") as file:
            return _decode_file(file if file.seekable() else io.BytesIO(file.read()), str(path))
    if isinstance(photo, bytes | bytearray | memoryview):
        return _decode_file(io.BytesIO(photo), _UNNAMED)
    if isinstance(photo, Image.Image):
        with _explaining_failures(_UNNAMED):
            return decoders.from_image(photo)
    samples = _as_samples(photo)
    with _explaining_failures(_UNNAMED):
        return decoders.from_samples(samples)


def _decode_file(file: BinaryIO, name: str) -> Frame:
    head = file.read(_HEAD_BYTES)
    file.seek(0)
    with _explaining_failures(name, head):
        frame = decoders.from_file(file)
    if frame.has_more:
        warnings.warn(f"{name} holds several frames, and only the first is read.", stacklevel=1)
    return frame


def _as_samples(photo: object) -> np.ndarray:
    samples = np.asarray(photo)
    has_channels = samples.ndim == 2 or (samples.ndim == 3 and samples.shape[2] <= 4)
    if not (has_channels and samples.size and samples.dtype.kind in "biuf"):
        raise ValueError(
            f"The photo is a {type(photo).__name__} of {samples.dtype} and shape {samples.shape}. "
            "Give a path, bytes, a PIL image, or an array of numbers [height, width, channels]."
        )
    return samples


@contextlib.contextmanager
def _explaining_failures(name: str, head: bytes = b"") -> Iterator[None]:
    """Turns whatever a decoder raises into one line. `head` is the start of the file."""
    try:
        with warnings.catch_warnings(action="ignore"):  # Of odd metadata, and Pillow's own limit.
            yield
    except Image.DecompressionBombError:
        raise ValueError(
            f"{name} has more than {MAX_PIXELS:,} pixels, or a side over {MAX_SIDE:,}. Shrink it."
        ) from None
    except Image.UnidentifiedImageError:
        if videos.is_video(head, name):
            raise ValueError(
                f"{name} is a video, not a still picture. Save a frame of it as JPEG or PNG."
            ) from None
        raise ValueError(
            f"{name} is not a picture that can be read. Save it as JPEG, PNG or WebP."
        ) from None
    except NotImplementedError as error:
        raise ValueError(f"{name} cannot be read ({error}). Save it in grey or RGB.") from error
    except MemoryError:
        raise
    except Exception as error:  # Each codec has errors of its own.
        raise ValueError(f"{name} is damaged or cut short ({error}). Copy it again.") from error


def _on_white(image: Image.Image) -> Image.Image:
    """The image in RGB, with white behind what is transparent."""
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")
