"""Reads users' text files, and writes folders whole or not at all."""

import codecs
import contextlib
import gzip
import io
import json
import os
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path

PathLike = str | os.PathLike[str]


def _as_windows_text(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeDecodeError):
        raise error
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("nsm_keras.cp1252", _as_windows_text)


def read_lines(path: PathLike) -> Iterator[tuple[int, str]]:
    """Streams (line number, line) from UTF-8, UTF-16 or Windows text, gzipped or not."""
    with open(Path(path).expanduser(), "rb") as raw:
        if raw.peek(4).startswith(b"PK\3\4"):
            raise ValueError(f"{path} is a zip or a workbook. Unpack it, or save it as text.")
        stream = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(b"\x1f\x8b") else raw
        try:
            encoding = json.detect_encoding(stream.peek(4)[:4])
            with io.TextIOWrapper(stream, encoding, errors="nsm_keras.cp1252") as text:
                for number, line in enumerate(text, 1):
                    yield number, line.rstrip("\n")
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise ValueError(f"{path} is damaged: {error}.") from error


@contextlib.contextmanager
def staging_folder(parent: Path) -> Iterator[Path]:
    """A hidden folder in `parent`, from which finished work is renamed into place."""
    parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=parent) as staging:
        yield Path(staging)
