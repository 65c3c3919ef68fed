"""Reads NumPy's .npy and .npz files. The header is checked first, so a bad array is never loaded.

An error's message starts with "It", for the caller to put the file's name in front.
"""

import math
import zipfile
import zlib
from pathlib import Path
from typing import IO

import numpy as np

MAX_BYTES = 1_000_000_000

MAGIC = np.lib.format.MAGIC_PREFIX


def read(path: Path, limit: int = MAX_BYTES) -> np.ndarray:
    """The array of numbers or truth values in an .npy file, if it has at most `limit` bytes."""
    with path.open("rb") as stream:
        _require_size(_declared_bytes(stream), limit)
        return _array(stream)


def read_archive(path: Path, limit: int = MAX_BYTES) -> dict[str, np.ndarray]:
    """The arrays of an .npz file by their names, if together they have at most `limit` bytes."""
    try:
        with zipfile.ZipFile(path) as archive:
            names = archive.namelist()
            _require_size(sum(_declared_bytes(archive.open(name)) for name in names), limit)
            return {Path(name).stem: _array(archive.open(name)) for name in names}
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise ValueError("It is no whole .npz file. Write it again with numpy.savez.") from error


def _declared_bytes(stream: IO[bytes]) -> int:
    npy = np.lib.format
    try:
        is_first_version = npy.read_magic(stream) == (1, 0)
        read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
        shape, _, dtype = read_header(stream)
    except ValueError as error:
        raise ValueError("It is no NumPy array. Write it with numpy.save.") from error
    if dtype.kind not in "biuf":
        raise ValueError(f"It holds {dtype}, and not numbers. Save an array of floats.")
    # An empty axis counts as one, as the others may still be walked.
    return math.prod(max(length, 1) for length in shape) * dtype.itemsize


def _require_size(size: int, limit: int) -> None:
    if size > limit:
        raise ValueError(
            f"It holds {size:,} bytes of numbers, and the limit is {limit:,}. Split it into "
            "several files, or save fewer features."
        )


def _array(stream: IO[bytes]) -> np.ndarray:
    stream.seek(0)
    try:
        return np.lib.format.read_array(stream, allow_pickle=False)
    except ValueError as error:
        raise ValueError("It ends before its array does. Save or copy it again.") from error
