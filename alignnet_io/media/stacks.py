"""Reads a series of arrays one at a time: a TIFF stack, an .npy file, or numbered files."""

import collections
import contextlib
import math
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from alignnet_io.media import photos
from alignnet_io.media.decoders import MAX_PIXELS

SUFFIXES = (".tif", ".tiff", ".npy")
MAX_VOXELS = 1_000_000_000  # Of one frame.

_NUMBER = re.compile(r"\d+")


class Stack:
    """Frames as they are stored, in any number type.

    Attributes:
        files: A folder's, in order. It is empty for a single file.
    """

    def __init__(self, path: Path) -> None:
        self._path, self.files = path, numbered_files(path) if path.is_dir() else []
        if path.is_dir() and not self.files:
            raise ValueError(f"{path} holds no numbered pictures, such as 0001.png and 0002.png.")
        self._count = len(self.files) or _shape(path)[0]

    def __len__(self) -> int:
        return self._count

    def read(self, numbers: Iterable[int]) -> Iterator[tuple[int, np.ndarray]]:
        """Each of these frames with its array, which has no axis of length one."""
        if self.files:
            yield from ((number, _whole(self.files[number]).squeeze()) for number in numbers)
        elif _is_npy(self._path):  # Mapped anew each time, as mapped pages count as memory in use.
            yield from ((number, np.array(_mapped(self._path)[number])) for number in numbers)
        else:
            yield from _pages(self._path, numbers)


def numbered_files(folder: Path) -> list[Path]:
    """The largest set of pictures or arrays whose names differ only in their numbers, in order."""
    series = collections.defaultdict(list)
    for path in sorted(folder.iterdir()):
        is_frame = path.suffix.lower() in (*photos.SUFFIXES, *SUFFIXES) and path.is_file()
        if is_frame and _NUMBER.search(path.stem) and not path.name.startswith("."):
            series[_NUMBER.sub("0", path.name.lower())].append(path)
    largest, *others = sorted(series.values(), key=len, reverse=True) or [[]]
    if others and len(others[0]) > 1:
        raise ValueError(
            f"{folder} holds two series of frames, as {largest[0].name} and {others[0][0].name}. "
            "Put each in a folder of its own."
        )
    return sorted(largest, key=lambda path: list(map(int, _NUMBER.findall(path.stem))))


def _is_npy(path: Path) -> bool:
    return path.suffix.lower() == ".npy"


def _mapped(path: Path) -> np.ndarray:
    with _explaining_failures(path):
        return np.load(path, mmap_mode="r").squeeze()


def _shape(path: Path) -> tuple[int, ...]:
    """Of a single file, whose first axis is time."""
    import tifffile  # Only TIFFs need it.

    if _is_npy(path):
        shape, axes = _mapped(path).shape, ""
    else:
        with _explaining_failures(path), tifffile.TiffFile(path) as tiff:
            shape, axes = tiff.series[0].shape, tiff.series[0].axes
            if len(tiff.series) > 1 and all(each.shape == shape for each in tiff.series):
                shape, axes = (len(tiff.series), *shape), f"T{axes}"
    if len(shape) < 3 or axes == "YXS":
        raise ValueError(f"{path} is a single picture. Name a stack or a folder of frames.")
    if "C" in axes[1:]:
        raise ValueError(f"{path} has several channels ({axes}). Save the one to track.")
    _require_size(path, shape[1:])
    return shape


def _pages(path: Path, numbers: Iterable[int]) -> Iterator[tuple[int, np.ndarray]]:
    import tifffile

    count, *shape = _shape(path)
    with _explaining_failures(path), tifffile.TiffFile(path) as tiff:
        series = tiff.series[0]
        for number in numbers:
            if len(series.shape) == len(shape):  # Each frame was appended as a series of its own.
                yield number, tiff.series[number].asarray()
            elif series.dataoffset is not None:  # ImageJ lists one page of a large stack.
                yield number, np.array(tifffile.memmap(path, mode="r").squeeze()[number])
            else:
                each = len(series) // count
                pages = range(number * each, (number + 1) * each)
                yield number, tiff.asarray(key=pages, series=0).reshape(shape)


def _whole(path: Path) -> np.ndarray:
    import tifffile

    if _is_npy(path):
        _require_size(path, _mapped(path).shape)
        return np.array(_mapped(path))
    with _explaining_failures(path):
        if path.suffix.lower() in SUFFIXES:
            with tifffile.TiffFile(path) as tiff:
                if math.prod(shape := tiff.series[0].shape) <= MAX_VOXELS:
                    return tiff.asarray()
        else:
            with Image.open(path, formats=("PNG", "JPEG", "BMP", "GIF", "WEBP", "AVIF")) as image:
                if math.prod(shape := image.size) <= MAX_PIXELS:
                    return np.asarray(image)
    raise ValueError(f"{path} is too large a frame, of shape {shape}. Crop or shrink it.")


def _require_size(path: Path, shape: tuple[int, ...]) -> None:
    if math.prod(shape) > MAX_VOXELS:
        raise ValueError(
            f"{path} has frames of shape {shape}, and the limit is {MAX_VOXELS:,} values. Crop or "
            "shrink them."
        )


@contextlib.contextmanager
def _explaining_failures(path: Path) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:  # Each codec has errors of its own.
        raise ValueError(f"{path} is damaged or cut short ({error}). Copy it again.") from error
