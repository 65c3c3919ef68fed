"""Streams the records of a JSON file of any size: plain, gzipped or inside a zip."""

from __future__ import annotations

import codecs
import contextlib
import dataclasses
import gzip
import json
import os
import pathlib
import zipfile
import zlib
from collections.abc import Callable, Generator, Iterator
from typing import IO, Any

import ijson

_CHUNK = 1 << 16
JSON_SUFFIXES = (".json", ".json.gz")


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

    def events(self) -> Generator[tuple[str, Any], None, None]:
        """Yields the parser's (event, value) pairs."""
        return self._parse(lambda text: ijson.basic_parse(text, use_float=True))

    def items(self, prefix: str) -> Iterator[Any]:
        """Yields the values at an ijson prefix: "scenes.item", or "" for the whole document."""
        return self._parse(lambda text: ijson.items(text, prefix, use_float=True))

    def entries(self) -> Iterator[tuple[str, Any]]:
        """Yields the keys and values of the document's outermost object."""
        return self._parse(lambda text: ijson.kvitems(text, "", use_float=True))

    @contextlib.contextmanager
    def open(self) -> Iterator[_Utf8Reader]:
        """Opens the document as UTF-8, whatever its compression and Unicode encoding."""
        try:
            with contextlib.ExitStack() as stack:
                stream: Any = stack.enter_context(self.path.open("rb"))
                if self.member:
                    archive = stack.enter_context(zipfile.ZipFile(stream))
                    stream = stack.enter_context(archive.open(self.member))
                if stream.peek(2)[:2] == b"\x1f\x8b":
                    stream = stack.enter_context(gzip.GzipFile(fileobj=stream))
                yield _Utf8Reader(stream, json.detect_encoding(stream.peek(4)[:4]))
        except (EOFError, gzip.BadGzipFile, zipfile.BadZipFile, zlib.error) as error:
            raise ValueError(f"{self} is damaged or cut short ({error}). Copy it again.") from None
        except RuntimeError as error:  # What zipfile raises for passwords and rare methods.
            raise ValueError(f"{self} cannot be unpacked ({error}). Unzip it first.") from None

    def _parse(self, parser: Callable[[_Utf8Reader], Iterator[Any]]) -> Generator[Any, None, None]:
        with self.open() as text:
            try:
                yield from parser(text)
            except (ijson.JSONError, UnicodeError) as error:
                place = self._locate_error(text.num_reads - 1)
                raise ValueError(f"{self}, {place}: broken JSON ({_reason(error)}).") from None

    def _locate_error(self, good_chunks: int) -> str:
        """Parses again, the failing chunk a byte at a time, as ijson gives no position."""
        events = ijson.sendable_list()
        parser = ijson.basic_parse_coro(events, use_float=True)
        line, column = 1, 1
        with self.open() as text, contextlib.suppress(ijson.JSONError, UnicodeError):
            while chunk := text.read(_CHUNK):
                size = len(chunk) if text.num_reads <= good_chunks else 1
                for start in range(0, len(chunk), size):
                    piece = chunk[start : start + size]
                    parser.send(piece)
                    events.clear()
                    line += piece.count(b"\n")
                    _, newline, rest = piece.rpartition(b"\n")
                    column = (1 if newline else column) + len(rest.decode("ascii", "replace"))
        with contextlib.suppress(ijson.JSONError, UnicodeError):
            parser.close()
        return f"line {line}, column {column}"


class _Utf8Reader:
    """Reads a binary stream as UTF-8 without a byte-order mark, in chunks of a fixed size."""

    def __init__(self, stream: IO[bytes], encoding: str) -> None:
        self._stream = stream
        self._decoder = None if encoding == "utf-8" else codecs.getincrementaldecoder(encoding)()
        self.num_reads = 0

    def read(self, size: int = _CHUNK) -> bytes:
        if size == 0:  # ijson asks for nothing, to learn whether it will get bytes or text.
            return b""
        self.num_reads += 1
        chunk = self._stream.read(_CHUNK)
        return self._decoder.decode(chunk, not chunk).encode() if self._decoder else chunk


def _reason(error: Exception) -> str:
    message = error.args[0] if error.args else ""
    text = message.decode(errors="replace") if isinstance(message, bytes) else str(error)
    if isinstance(error, UnicodeError) or "UTF8" in text:
        return "the text is not valid UTF-8; save the file as UTF-8"
    if "premature EOF" in text or "Incomplete JSON" in text:
        return "the file ends too early"
    return text.partition("\n")[0].rstrip(".")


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
    return base.endswith(JSON_SUFFIXES) and not base.startswith(".")


def _is_zip(path: pathlib.Path) -> bool:
    with path.open("rb") as stream:
        return stream.read(4) in (b"PK\x03\x04", b"PK\x05\x06")
