"""Turns a user's bytes into text, and a user's text into something that is safe to show."""

import re

import chardet

_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
# No Western word has four accented letters in a row. Cyrillic, Greek or Chinese that is taken for
# Windows-1252 has little else.
_OTHER_SCRIPT = re.compile(rb"[\xa1-\xff]{4}")
# Control characters, line separators, marks that reorder text, and what XML cannot hold.
_UNPRINTABLE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def encoding(data: bytes, name: object = "The file") -> str:
    """The codec of a file that is, or starts with, `data`. An error calls the file `name`."""
    found = chardet.detect(data, max_bytes=len(data) or 1, include_encodings=_ENCODINGS)["encoding"]
    codec = "utf-8" if found in (None, "ascii") else str(found).lower()
    if not codec.startswith(("utf-16", "utf-32")) and b"\0" in data:
        raise _not_text(name, data, data.index(b"\0"), "a zero byte")
    if codec == "windows-1252" and (word := _OTHER_SCRIPT.search(data)):
        raise _not_text(name, data, word.start(), "a word in another encoding")
    return codec


def decode(data: bytes, name: object = "The file") -> str:
    """The text in a whole file of UTF-8, UTF-16 or Windows-1252."""
    try:
        return data.decode(encoding(data, name))
    except UnicodeDecodeError as error:
        raise _not_text(name, data, error.start, "a byte that is no letter") from None


def printable(text: str) -> str:
    r"""`text` on one line, with what a terminal would obey spelled out, as in `\x1b` or `\n`."""
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def _not_text(name: object, data: bytes, place: int, what: str) -> ValueError:
    line = data.count(b"\n", 0, place) + 1
    return ValueError(
        f"{name} is not text in UTF-8, UTF-16 or Windows-1252: line {line} holds {what}. "
        "Save it as UTF-8."
    )
