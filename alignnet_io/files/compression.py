"""Opens files that may be compressed, and refuses one that is too large before it is read.

The compression is told from the content: gzip, bzip2, xz, Zstandard, or an entry of a zip.
"""

import bz2
import contextlib
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from typing import IO, Any, TextIO

from alignnet_io.files import text

_CHUNK_BYTES = 2**20
_ZIP_STARTS = (b"PK\3\4", b"PK\5\6")
# Once this much is unpacked, the rate so far says how large a file will be, within the margin.
_SAMPLE_BYTES, _MARGIN = 2**28, 1.25
# A large file that unpacks to more than this many times its size holds no real data.
MOST_RATIO = 200
_DAMAGE = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


def _zstandard(stream: IO[bytes], mode: str) -> Any:
    import pyarrow  # Slow to import, and seldom needed.

    wrap = pyarrow.input_stream if mode == "rb" else pyarrow.output_stream
    return wrap(stream, compression="zstd")


# For each suffix, how its files start, and what wraps a stream in the mode "rb" or "wb".
_CODECS: dict[str, tuple[bytes, Callable[[Any, str], Any]]] = {
    ".gz": (b"\x1f\x8b", lambda stream, mode: gzip.GzipFile("", mode, 6, stream, mtime=0)),
    ".bz2": (b"BZh", bz2.open),
    ".xz": (b"\xfd7zXZ", lzma.open),
    ".zst": (b"\x28\xb5\x2f\xfd", _zstandard),
}
WRITTEN_SUFFIXES = tuple(_CODECS)


def plain_name(path: Path) -> Path:
    """`path` without a suffix such as .gz or .zip."""
    return path.with_suffix("") if path.suffix.lower() in (*_CODECS, ".zip") else path


def is_zip(path: Path) -> bool:
    """Whether a file starts as a zip does. A workbook is one."""
    with path.open("rb") as stream:
        return stream.read(4) in _ZIP_STARTS


def members(path: Path) -> list[str]:
    """The files in a zip, in order of name, but for hidden ones such as macOS adds."""
    try:
        with zipfile.ZipFile(path) as archive:
            names = [entry.filename for entry in archive.infolist() if not entry.is_dir()]
    except zipfile.BadZipFile:
        raise ValueError(f"{path} is a damaged or incomplete zip. Copy it again.") from None
    return sorted(name for name in names if not PurePosixPath(name).name.startswith("."))


@contextlib.contextmanager
def open_bytes(path: Path, member: str | None = None, *, limit: int) -> Iterator[io.BufferedReader]:
    """Streams a file's unpacked content, of which `peek()` gives the first megabyte.

    Args:
        path: A file, compressed or not.
        member: The entry, if `path` is a zip. A zip of one file needs none.
        limit: The most bytes that the unpacked content may have.
    """
    if not path.exists():
        raise FileNotFoundError(f"{path} does not exist.")
    if not path.is_file():
        raise OSError(f"{path} is a folder, a pipe or a device. Name a file.")
    if member is None and is_zip(path):
        member = _only_member(path)
    name = path / member if member else path
    if _is_past(limit, path, member):
        raise ValueError(f"{name} is past the limit of {limit:,} bytes. Split it into parts.")
    try:
        with contextlib.ExitStack() as stack:
            packed, _ = _open_packed(stack, path, member)
            yield _unpacked(stack, packed) or packed
    except _DAMAGE as error:
        raise _damaged(name, error) from None


@contextlib.contextmanager
def open_text(path: Path, member: str | None = None, *, limit: int) -> Iterator[TextIO]:
    """As `open_bytes`, but streams text in the file's encoding, with Unix line endings."""
    name = path / member if member else path
    with open_bytes(path, member, limit=limit) as stream:
        try:
            yield io.TextIOWrapper(stream, text.encoding(stream.peek(), name))
        except UnicodeDecodeError:
            raise ValueError(f"{name} changes its encoding part way. Save it as UTF-8.") from None


def read_text(path: Path, *, limit: int) -> str:
    """The whole text of a file that unpacks to at most `limit` bytes."""
    with open_bytes(path, limit=limit) as stream:
        return text.decode(stream.read(), path)


@contextlib.contextmanager
def create(path: Path) -> Iterator[IO[bytes]]:
    """Streams bytes into `path`, compressed if its suffix is among `WRITTEN_SUFFIXES`."""
    with contextlib.ExitStack() as stack:
        stream: Any = stack.enter_context(path.open("wb"))
        if codec := _CODECS.get(path.suffix.lower()):
            stream = stack.enter_context(codec[1](stream, "wb"))
        yield stream


def _only_member(path: Path) -> str:
    if len(names := members(path)) != 1:
        raise ValueError(
            f"{path} is a zip of {len(names):,} files, or a workbook. Unpack it or save it as text."
        )
    return names[0]


def _open_packed(
    stack: contextlib.ExitStack, path: Path, member: str | None
) -> tuple[io.BufferedReader, int]:
    """The bytes of a file or of a zip's entry, and their number."""
    stream: Any = stack.enter_context(path.open("rb", buffering=0))
    size = path.stat().st_size
    if member:
        archive = stack.enter_context(zipfile.ZipFile(stream))
        stream, size = stack.enter_context(archive.open(member)), archive.getinfo(member).file_size
    return stack.enter_context(io.BufferedReader(stream, _CHUNK_BYTES)), size


def _unpacked(stack: contextlib.ExitStack, packed: io.BufferedReader) -> io.BufferedReader | None:
    """The content of a stream, or None if it is not compressed."""
    for start, wrap in _CODECS.values():
        if packed.peek().startswith(start):
            return stack.enter_context(io.BufferedReader(wrap(packed, "rb"), _CHUNK_BYTES))
    return None


def _is_past(limit: int, path: Path, member: str | None) -> bool:
    """Whether the content has more than `limit` bytes. None of them is kept."""
    try:
        with contextlib.ExitStack() as stack:
            packed, packed_size = _open_packed(stack, path, member)
            if (stream := _unpacked(stack, packed)) is None:
                if _SAMPLE_BYTES < packed_size <= limit:
                    _require_real_data(path, packed_size / path.stat().st_size)
                return packed_size > limit
            size = 0
            while size <= limit and (chunk := stream.read(_CHUNK_BYTES)):
                size += len(chunk)
                ratio = size / packed.tell() if size > _SAMPLE_BYTES else 0
                if ratio * packed_size > _MARGIN * limit:
                    return True
                _require_real_data(path, ratio)
            return size > limit
    except RuntimeError as error:  # What zipfile raises for passwords and rare methods.
        raise ValueError(f"{path} cannot be unpacked ({error}). Unzip it first.") from None
    except (*_DAMAGE, OSError) as error:
        raise _damaged(path, error) from None


def _require_real_data(path: Path, ratio: float) -> None:
    if ratio > MOST_RATIO:
        raise ValueError(
            f"{path} unpacks past the limit of {MOST_RATIO} times its size. Unpack it."
        )


def _damaged(name: Path, error: Exception) -> ValueError:
    return ValueError(f"{name} is damaged or cut short ({error}). Copy it again.")
