"""Looks over an HDF5 file before a library loads it, and makes a new one in memory.

The HDF5 library does not survive a full disk: it crashes, or says nothing. So it never gets one.
"""

import contextlib
import io
import pickle
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from alignnet_io.tables import contents


def checked_names(path: Path) -> set[str]:
    """The names at the top of a file that is within the limits, and refers to no other file."""
    import h5py  # TensorFlow depends on it.

    sizes: list[int] = []
    outside: list[str] = []

    def visit(name: str, link: Any) -> None:
        node = file[name] if isinstance(link, h5py.HardLink) else None
        if isinstance(link, h5py.ExternalLink):
            outside.append(name)
        elif node is None or not isinstance(node, h5py.Dataset):
            return
        elif node.external or node.is_virtual:
            outside.append(name)
        elif not name.startswith("video"):  # SLEAP's pictures are never loaded.
            sizes.append(node.nbytes // np.dtype(np.float64).itemsize)

    try:
        with h5py.File(path, "r") as file:
            file.visititems_links(visit)
            names = set(file)
    except (OSError, RuntimeError, KeyError) as error:
        raise ValueError(f"It is damaged ({error}). Copy or save it again.") from error
    if outside:
        raise ValueError(f"Its {outside[0]!r} is kept in another file. Save it as one file.")
    contents.require_cells(sum(sizes))
    return names


def require_no_code(path: Path) -> None:
    """pandas keeps names in pickles, and PyTables loads them, so they are looked at first."""
    import h5py

    def check(_: str, node: Any) -> None:
        for name, value in node.attrs.items():
            data = value.encode(errors="replace") if isinstance(value, str) else value
            if name == "PSEUDOATOM" and data == b"object":
                raise PermissionError("a column of Python objects")
            if isinstance(data, bytes) and data.endswith(b"."):
                try:
                    _PlainUnpickler(io.BytesIO(data), encoding="latin1").load()
                except (pickle.UnpicklingError, EOFError, ValueError, IndexError):
                    continue  # It is ordinary text.

    try:
        with h5py.File(path, "r") as file:
            check("/", file)
            file.visititems(check)
    except PermissionError as error:
        raise ValueError(
            f"It holds a pickle ({error}), which could run code. If you trust it, read it with "
            "pandas.read_hdf and save it as CSV."
        ) from error


@contextlib.contextmanager
def in_memory(path: Path) -> Iterator[Any]:
    """Yields what h5py takes for a file and others for a name. It becomes `path` at the end."""

    class Image(io.BytesIO):
        def __fspath__(self) -> str:
            return str(path)

    image = Image()
    yield image
    path.write_bytes(image.getbuffer())


class _PlainUnpickler(pickle.Unpickler):
    """Reads lists, tuples and text, and refuses whatever would run code."""

    def find_class(self, module: str, name: str) -> Any:
        if (module.partition(".")[0], name) in (("numpy", "dtype"), ("numpy", "scalar")):
            return np.dtype if name == "dtype" else lambda *_: None
        raise PermissionError(f"{module}.{name}")
