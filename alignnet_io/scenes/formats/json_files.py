"""Streams the records of a JSON file of any size: plain, gzipped or inside a zip."""

import contextlib
import dataclasses
import gzip
import os
import pathlib
import re
import zipfile
import zlib
from collections.abc import Callable, Generator, Iterator
from typing import Any, TextIO

import ijson
import numpy as np

from alignnet_io.files import text
from alignnet_io.scenes import limits

_CHUNK = 1 << 16
_ZIP_STARTS = (b"PK\x03\x04", b"PK\x05\x06")
_LINES_SUFFIXES = (".jsonl", ".ndjson")
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
_ESCAPE = re.compile(rb"\\.", re.DOTALL)


@dataclasses.dataclass(frozen=True)
class JsonFile:
    """A JSON document: the file `path`, or the entry `member` of the zip `path`."""

    path: pathlib.Path
    member: str | None = None

    def __str__(self) -> str:
        return str(self.path / self.member if self.member else self.path)

    @property
    def name(self) -> str:
        """The document's own name, without folders."""
        return pathlib.PurePosixPath(self.member).name if self.member else self.path.name

    @property
    def is_lines(self) -> bool:
        """Whether it is JSON lines, with one value after another."""
        return self.name.lower().removesuffix(".gz").endswith(_LINES_SUFFIXES)

    def events(self) -> Generator[tuple[str, Any], None, None]:
        """Yields the parser's (event, value) pairs."""
        return self._parse(ijson.basic_parse_coro)

    def items(self, prefix: str, *, check_keys: bool = False) -> Iterator[Any]:
        """Yields the values at an ijson prefix: "scenes.item", or "" for the whole document.

        With `check_keys`, which is slower, an object that has a key twice is an error.
        """
        return self._parse(ijson.items_coro, prefix, map_type=_KeysOnce if check_keys else dict)

    def entries(self, *, check_keys: bool = False) -> Iterator[tuple[str, Any]]:
        """Yields the keys and values of the document's outermost object."""
        return self._parse(ijson.kvitems_coro, "", map_type=_KeysOnce if check_keys else dict)

    def _chunks(self) -> Iterator[bytes]:
        """The document as UTF-8, whatever its compression and encoding."""
        with open_text(self.path, self.member) as stream:
            while chunk := stream.read(_CHUNK):
                yield chunk.encode()

    def _parse(
        self, make_parser: Callable[..., Any], *prefix: str, **options: Any
    ) -> Generator[Any, None, None]:
        found = ijson.sendable_list()
        parser = make_parser(
            found, *prefix, use_float=True, multiple_values=self.is_lines, **options
        )
        nesting, good_chunks, record_bytes = _Nesting(), 0, 0
        try:
            for chunk in self._chunks():
                record_bytes += len(chunk)
                if nesting.deepest(chunk) > limits.NESTING:
                    raise _Refused(f"it nests brackets past the limit of {limits.NESTING} levels")
                if record_bytes > limits.RECORD_BYTES:
                    raise _Refused(f"one record passes the limit of {limits.RECORD_BYTES:,} bytes")
                parser.send(chunk)
                good_chunks += 1
                record_bytes *= not found
                yield from found
                found.clear()
            parser.close()
        except _Refused as error:
            raise ValueError(f"{self}: {error}.") from None
        except (ijson.JSONError, UnicodeError) as error:
            place = self._locate_error(good_chunks)
            raise ValueError(f"{self}, {place}: broken JSON ({_reason(error)}).") from None
        yield from found

    def _locate_error(self, good_chunks: int) -> str:
        """Parses again, the failing chunk a byte at a time, as ijson gives no position."""
        events = ijson.sendable_list()
        parser = ijson.basic_parse_coro(events, use_float=True, multiple_values=self.is_lines)
        line, column = 1, 1
        with contextlib.suppress(ijson.JSONError, UnicodeError):
            for number, chunk in enumerate(self._chunks()):
                size = len(chunk) if number < good_chunks else 1
                for start in range(0, len(chunk), size):
                    piece = chunk[start : start + size]
                    parser.send(piece)
                    events.clear()
                    line += piece.count(b"\n")
                    _, newline, rest = piece.rpartition(b"\n")
                    column = (1 if newline else column) + len(rest)
            parser.close()
        return f"line {line}, column {column}"


class _Refused(Exception):
    """The JSON may be well formed, but it is not taken."""


class _KeysOnce(dict[str, Any]):
    def __setitem__(self, key: str, value: Any) -> None:
        if key in self:
            raise _Refused(f"one pair of braces holds the key {key[:60]!r} twice. Keep one")
        super().__setitem__(key, value)


class _Nesting:
    """Follows the depth of brackets ahead of ijson, whose memory grows with its square."""

    def __init__(self) -> None:
        self._depth, self._quotes, self._backslash = 0, 0, b""

    def deepest(self, chunk: bytes) -> int:
        """The greatest depth in the document's next chunk."""
        plain = _ESCAPE.sub(b"", self._backslash + chunk)
        self._backslash = b"\\" * plain.endswith(b"\\")
        marks = np.frombuffer(b" " + plain.translate(None, _NOT_STRUCTURE), "S1")
        quotes = self._quotes + np.cumsum(marks == b'"')
        steps = ((marks == b"[") | (marks == b"{")).astype(int) - (marks == b"]") - (marks == b"}")
        depths = self._depth + np.cumsum(steps * (1 - quotes % 2))
        self._depth, self._quotes = depths[-1], quotes[-1]
        return int(depths.max())


@contextlib.contextmanager
def open_text(path: pathlib.Path, member: str | None = None) -> Iterator[TextIO]:
    """Opens a text file of any size, gzipped or not, or the entry `member` of a zip."""
    name = path / member if member else path
    try:
        with contextlib.ExitStack() as stack:
            stream: Any = stack.enter_context(path.open("rb"))
            if member:
                archive = stack.enter_context(zipfile.ZipFile(stream))
                stream = stack.enter_context(archive.open(member))
            if stream.peek(4).startswith(_ZIP_STARTS):
                raise ValueError(f"{name} is a zip or a workbook. Unpack it, or save it as text.")
            if stream.peek(2).startswith(b"\x1f\x8b"):
                stream = stack.enter_context(gzip.GzipFile(fileobj=stream))
            yield text.reader(stream, name)
    except (EOFError, gzip.BadGzipFile, zipfile.BadZipFile, zlib.error) as error:
        raise ValueError(f"{name} is damaged or cut short ({error}). Copy it again.") from None
    except RuntimeError as error:  # What zipfile raises for passwords and rare methods.
        raise ValueError(f"{name} cannot be unpacked ({error}). Unzip it first.") from None
    except UnicodeError:
        raise ValueError(f"{name} changes its encoding part way. Save it as UTF-8.") from None


def _reason(error: Exception) -> str:
    message = error.args[0] if error.args else ""
    reason = message.decode(errors="replace") if isinstance(message, bytes) else str(error)
    if "premature EOF" in reason or "Incomplete JSON" in reason:
        return "the file ends too early"
    if "trailing garbage" in reason:
        return "more follows the end; a file with a record on each line must be named .jsonl"
    return reason.partition("\n")[0].rstrip(".")


def documents(path: str | os.PathLike[str]) -> list[JsonFile]:
    """Lists the documents at `path`: a file, a zip, or an entry written `archive.zip/entry`."""
    path = pathlib.Path(path).expanduser()
    if path.is_dir():
        raise IsADirectoryError(f"{path} is a folder. Name a JSON file or a zip in it.")
    archive = next((parent for parent in (path, *path.parents) if parent.is_file()), None)
    if archive is None or not _is_zip(archive):
        if archive != path:
            raise FileNotFoundError(f"{path} does not exist.")
        return [JsonFile(path)]
    try:
        with zipfile.ZipFile(archive) as opened:
            members = sorted(name for name in opened.namelist() if is_json_name(name))
    except zipfile.BadZipFile:
        raise ValueError(f"{archive} is a damaged or incomplete zip. Copy it again.") from None
    if archive == path:
        return [JsonFile(archive, member) for member in members]
    wanted = path.relative_to(archive).as_posix()
    if wanted not in members:
        raise FileNotFoundError(f"{archive} has no entry {wanted!r}. It has: {members}.")
    return [JsonFile(archive, wanted)]


def is_json_name(name: str) -> bool:
    """Whether a file's name is that of JSON data, and not of a hidden file such as macOS adds."""
    base = pathlib.PurePosixPath(name).name.lower()
    return base.removesuffix(".gz").endswith((".json", *_LINES_SUFFIXES)) and not base.startswith(
        "."
    )


def _is_zip(path: pathlib.Path) -> bool:
    with path.open("rb") as stream:
        return stream.read(4) in _ZIP_STARTS
