"""Reads JSON and JSON Lines a record at a time, so that a file may be larger than the memory.

Python's own decoder reads each record. Unlike the streaming parsers, it takes the NaN that Python
writes and whole numbers of any length, and it says where an error is.
"""

import collections
import contextlib
import dataclasses
import io
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from alignnet_io.files import compression
from alignnet_io.files.paths import PathLike, local

NESTING = 32  # Levels of brackets. GQA's, CLEVR's and COCO's files have at most 7.
# Of a value that is read whole, such as one scene.
RECORD_CHARACTERS, RECORD_BRACKETS = 64 * 2**20, 3_000_000
FILE_BYTES = 4 * 2**30  # Of a file that is streamed. A reader that keeps its records sets less.

_CHUNK_CHARACTERS = 2**16
_SUFFIXES = (".json", ".jsonl", ".ndjson")
_SPACE = re.compile(r"\s*")
_ESCAPE = re.compile(rb"\\.", re.DOTALL)
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))


class Cursor:
    """A place in a stream of JSON. A value there is read whole, or stepped into."""

    def __init__(self, stream: TextIO, name: object) -> None:
        self._stream, self._name, self._brackets = stream, name, _Brackets()
        self._decoder = json.JSONDecoder(object_pairs_hook=_mapping)
        self._text, self._place = "", 0
        self._line, self._column = 1, 1  # Where `_text` starts in the stream.
        self._depth = 0  # The lists and objects that have been stepped into.

    def peek(self) -> str:
        """The first character of the next value, such as "[" or "{". It is "" at the end."""
        while True:
            self._place = _SPACE.match(self._text, self._place).end()  # type: ignore[union-attr]
            if self._place < len(self._text) or not self._read_on(to_depth=None):
                return self._text[self._place : self._place + 1]

    def value(self) -> Any:
        """The next value, whole."""
        has_brackets = self.peek() in ("[", "{")
        with contextlib.suppress(ValueError):
            value, end = self._decoder.raw_decode(self._text, self._place)
            # A number such as 1e-3 may go on in the next chunk.
            if has_brackets or end + len("e-") < len(self._text):
                self._place = end
                return value
        self._read_on(to_depth=self._depth if has_brackets else NESTING)
        try:
            value, self._place = self._decoder.raw_decode(self._text, self._place)
        except json.JSONDecodeError as error:
            raise self._broken(error.msg.removesuffix(" at"), error.pos) from None
        except ValueError as error:
            raise ValueError(f"{self._name}: {error}.") from None
        return value

    def items(self) -> Iterator[Any]:
        """Each value of the next list."""
        for _ in self._step_into("[", "]"):
            yield self.value()

    def keys(self) -> Iterator[str]:
        """Each key of the next object. The caller reads or skips the value that follows it."""
        for _ in self._step_into("{", "}"):
            if self.peek() != '"':
                raise self._broken("Expecting a key in double quotes", self._place)
            key = self.value()
            self._take(":")
            yield key

    def skip(self) -> None:
        """Passes over the next value, which may be a list of any length."""
        if self.peek() == "[":
            collections.deque(self.items(), maxlen=0)
        else:
            self.value()

    def require_end(self) -> None:
        """Raises a ValueError if anything but space is left."""
        if self.peek():
            raise self._broken("more follows the end", self._place)

    def _step_into(self, opening: str, closing: str) -> Iterator[None]:
        """Pauses before each entry between two brackets."""
        self._take(opening)
        self._depth += 1
        if self.peek() != closing:
            yield
            while self.peek() == ",":
                self._place += 1
                yield
        self._take(closing)
        self._depth -= 1

    def _take(self, character: str) -> None:
        if self.peek() != character:
            raise self._broken(f"Expecting {character!r}", self._place)
        self._place += 1

    def _read_on(self, to_depth: int | None) -> bool:
        """Reads a chunk, or up to a bracket that leaves at most a depth. False at the end."""
        chunks, characters, brackets = [], len(self._text) - self._place, 0
        while chunk := self._stream.read(_CHUNK_CHARACTERS):
            chunks.append(chunk)
            depths = self._brackets.depths(chunk)
            characters, brackets = characters + len(chunk), brackets + len(depths)
            self._require_within_limits(depths.max(initial=0), characters, brackets)
            if to_depth is None or (depths <= to_depth).any():
                break
        if chunks:
            self._line, self._column = self._line_and_column(self._place)
            self._text, self._place = "".join([self._text[self._place :], *chunks]), 0
        return bool(chunks)

    def _require_within_limits(self, depth: int, characters: int, brackets: int) -> None:
        if depth > NESTING:
            raise ValueError(f"{self._name}: it nests brackets past the limit of {NESTING} levels.")
        if characters > RECORD_CHARACTERS or brackets > RECORD_BRACKETS:
            raise ValueError(
                f"{self._name}: one record passes the limit of {RECORD_CHARACTERS:,} characters or "
                f"{RECORD_BRACKETS:,} brackets. Make it smaller, or close the bracket that is open."
            )

    def _line_and_column(self, place: int) -> tuple[int, int]:
        breaks = self._text.count("\n", 0, place)
        column = place - self._text.rfind("\n", 0, place) if breaks else self._column + place
        return self._line + breaks, column

    def _broken(self, reason: str, place: int) -> ValueError:
        line, column = self._line_and_column(place)
        reason = "the file ends too early" if place >= len(self._text) else reason
        return ValueError(f"{self._name}, line {line}, column {column}: broken JSON ({reason}).")


class _Brackets:
    """Follows the depth of brackets ahead of the decoder, and far faster."""

    def __init__(self) -> None:
        self._depth, self._quotes, self._backslash = 0, 0, b""

    def depths(self, chunk: str) -> np.ndarray:
        """The depth after each bracket of the next chunk, but for those within strings."""
        plain = _ESCAPE.sub(b"", self._backslash + chunk.encode(errors="replace"))
        self._backslash = b"\\" if plain.endswith(b"\\") else b""
        marks = np.frombuffer(plain.translate(None, _NOT_STRUCTURE), np.uint8)
        is_quote = marks == ord('"')
        in_string = (self._quotes + np.cumsum(is_quote)) % 2 == 1
        brackets = marks[~is_quote & ~in_string]
        steps = np.where((brackets == ord("[")) | (brackets == ord("{")), 1, -1)
        depths = self._depth + np.cumsum(steps)
        self._depth += int(steps.sum())
        self._quotes += int(is_quote.sum())
        return depths


def _mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(mapping := dict(pairs)) < len(pairs):
        [(key, _)] = collections.Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"one pair of braces holds the key {key[:60]!r} twice. Keep one")
    return mapping


@dataclasses.dataclass(frozen=True)
class JsonFile:
    """The file `path`, or the entry `member` of that zip. It may unpack to `limit` bytes."""

    path: Path
    member: str | None = None
    limit: int = FILE_BYTES

    def __str__(self) -> str:
        return str(self.path / self.member if self.member else self.path)

    @property
    def name(self) -> str:
        """The document's own name, without folders or a suffix such as .gz."""
        return compression.plain_name(Path(str(self))).name

    @contextlib.contextmanager
    def cursor(self) -> Iterator[Cursor]:
        """A cursor at the document's start."""
        with compression.open_text(self.path, self.member, limit=self.limit) as stream:
            yield Cursor(stream, self)

    def records(self) -> Iterator[Any]:
        """Each value of a list, each line of JSON Lines, or the one value that the file holds."""
        with self.cursor() as cursor:
            while start := cursor.peek():
                yield from cursor.items() if start == "[" else [cursor.value()]

    def records_under(self, key: str) -> Iterator[Any]:
        """Each value of the list that the outermost object holds under `key`."""
        with self.cursor() as cursor:
            for found in cursor.keys():  # noqa: SIM118
                if found == key:
                    yield from cursor.items()
                else:
                    cursor.skip()
            cursor.require_end()

    def entries(self) -> Iterator[tuple[str, Any]]:
        """Each key and value of the outermost object."""
        with self.cursor() as cursor:
            for key in cursor.keys():  # noqa: SIM118
                yield key, cursor.value()
            cursor.require_end()


def parse(content: str, name: object) -> Any:
    """The one value in a text, such as a table's cell. An error calls the text `name`."""
    cursor = Cursor(io.StringIO(content), name)
    value = cursor.value()
    cursor.require_end()
    return value


def read(path: Path) -> Any:
    """The one value in a file that is small enough to be one record, such as settings."""
    return parse(compression.read_text(path, limit=RECORD_CHARACTERS), path)


def documents(source: PathLike, limit: int = FILE_BYTES) -> list[JsonFile]:
    """The documents in a file, in a zip, or in an entry written `archive.zip/entry.json`."""
    path = local(source)
    if path.is_dir():
        raise IsADirectoryError(f"{path} is a folder. Name a JSON file or a zip in it.")
    archive = next((parent for parent in (path, *path.parents) if parent.is_file()), None)
    if archive is None or not compression.is_zip(archive):
        if not path.exists():
            raise FileNotFoundError(f"{path} does not exist.")
        return [JsonFile(path, None, limit)]
    members = [name for name in compression.members(archive) if is_json_name(name)]
    if archive == path:
        return [JsonFile(archive, member, limit) for member in members]
    wanted = path.relative_to(archive).as_posix()
    if wanted not in members:
        raise FileNotFoundError(f"{archive} has no entry {wanted!r}. It has: {members[:20]}.")
    return [JsonFile(archive, wanted, limit)]


def is_json_name(name: PathLike) -> bool:
    """Whether a file is named as JSON or JSON Lines is, compressed or not."""
    return compression.plain_name(Path(name)).suffix.lower() in _SUFFIXES
