"""Takes checked values out of parsed JSON records, with errors that give the place."""

import contextlib
import functools
import itertools
import json
import math
import numbers
import unicodedata
import warnings
from collections.abc import Iterator, Sequence, Set
from typing import Any, TypeVar

from alignnet_io.files.text import printable
from alignnet_io.scenes import limits

_T = TypeVar("_T")
_KINDS: dict[type, str] = {
    dict: "an object, {...}",
    list: "a list, [...]",
    str: "text",
    bool: "true or false",
    int: "a whole number",
}


@contextlib.contextmanager
def located(place: str) -> Iterator[None]:
    """Puts `place` before the message of any ValueError raised inside."""
    try:
        yield
    except ValueError as error:
        raise ValueError(printable(f"{place}: {error}")) from None


def expect(value: Any, kind: type[_T], what: str) -> _T:
    """Returns `value`, which must be of the JSON type `kind`. A tuple counts as a list."""
    if isinstance(value, kind) and not (kind is int and isinstance(value, bool)):
        return value
    if kind is list and isinstance(value, tuple):
        return expect(list(value), kind, what)
    raise ValueError(f"{what} must be {_KINDS[kind]}, but is {show(value)}")


def first(record: dict[str, Any], keys: Sequence[str]) -> Any:
    """Returns the value of the first of `keys` that is there and not null, or None."""
    for key in keys:
        if (value := record.get(key)) is not None:
            return value
    return None


def required(record: Any, *keys: str) -> Any:
    """As `first`, but `record` must be a JSON object that has one of them."""
    if (value := first(expect(record, dict, "it"), keys)) is None:
        raise ValueError(f'it has no "{keys[0]}" (its keys are {show(list(record))})')
    return value


def report_unread(
    record: dict[str, Any],
    read: Set[str],
    what: str,
    *,
    only_nested: bool = False,
    refuse: bool = False,
) -> None:
    """Warns of each other key that holds something. `only_nested` passes over notes and ids."""
    for key in record.keys() - read:
        is_nested = isinstance(value := record[key], list | dict)
        if (is_nested and value) or not (is_nested or only_nested or value is None):
            if refuse:
                raise ValueError(f"{show(key)} is no key of {what}. Correct or remove it")
            warn_ignored(key, what)


def report_rivals(record: dict[str, Any], groups: Sequence[Sequence[str]], what: str) -> None:
    """Warns where two keys of one meaning hold different values, of which `first` takes one."""
    for keys in groups:
        given = [key for key in keys if record.get(key) is not None]
        for key in given[1:]:
            if record[key] != record[given[0]]:
                warn_ignored(key, what, f'it also has "{given[0]}"')


def warn_ignored(key: str, what: str, reason: str = "") -> None:
    """Tells the user that a key was not read. Python shows each such message once."""
    ending = f", as {reason}." if reason else "."
    warnings.warn(f"The key {show(key)} of {what} is ignored{ending}", stacklevel=1)


def optional(record: dict[str, Any], key: str, kind: type[_T]) -> _T:
    """Returns the value of `key`, or an empty `kind` if it is absent or null."""
    value = record.get(key)
    return kind() if value is None else expect(value, kind, f'"{key}"')


def identifier(value: Any, what: str) -> str:
    """Returns an id, which files write as text or as a whole number."""
    if isinstance(value, str):
        limits.require(len(value), limits.LABEL_CHARACTERS, f"characters in {what}")
        return value.strip()
    is_whole = isinstance(value, numbers.Integral) and not isinstance(value, bool)
    if is_whole or (isinstance(value, float) and value.is_integer()):
        return str(int(value))
    return expect(value, str, what)


def word(value: Any, what: str) -> str:
    """Returns a name in lower case with single spaces. Equal names share their memory."""
    limits.require(len(expect(value, str, what)), limits.LABEL_CHARACTERS, "characters in a label")
    if not (text := _tidy(value)):
        raise ValueError(f"{what} is empty")
    return text


@functools.lru_cache(maxsize=1 << 14)
def _tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).lower().split())


def is_number(value: Any) -> bool:
    """Whether `value` is a finite number, which may be written in quotes."""
    try:
        return not isinstance(value, bool) and math.isfinite(float(value))
    except (TypeError, ValueError, OverflowError):
        return False


def number(value: Any, what: str) -> float:
    """Returns a finite number, which may be written in quotes."""
    if not is_number(value):
        raise ValueError(f"{what} must be a number, but is {show(value)}")
    return float(value)


def index(value: Any, what: str) -> int:
    """Returns a whole number, which may be written as 2, 2.0 or "2"."""
    if type(value) is int:
        return value
    result = number(value, what)
    return int(result) if result.is_integer() else expect(value, int, what)


def steps(value: Any, what: str) -> list[Any]:
    """Returns the steps of a question's program, of which there may be none."""
    listed = [] if value is None else expect(value, list, what)
    limits.require(len(listed), limits.PROGRAM_STEPS, "program steps")
    return listed


def argument(step: dict[str, Any]) -> str:
    """Returns the argument of a program's step, or "" if it has none."""
    text = optional(step, "argument", str).strip()
    limits.require(len(text), limits.QUESTION_CHARACTERS, 'characters in "argument"')
    return text


def earlier_steps(step: dict[str, Any], key: str, position: int) -> tuple[int, ...]:
    """Returns the steps that the program step at `position` reads."""
    inputs = tuple([index(value, "an input") for value in steps(step.get(key), f'"{key}"')])
    if not all(0 <= j < position for j in inputs):
        raise ValueError(f"its {key} {list(inputs)} are not all earlier steps")
    return inputs


def answer(record: dict[str, Any]) -> str | None:
    """Returns a question's answer as text, or None if it is absent, null or blank."""
    value = record.get("answer")
    if isinstance(value, bool):
        return "yes" if value else "no"
    text = "" if value is None else identifier(value, '"answer"')
    return word(text, '"answer"') if text else None


def question_text(record: Any) -> str:
    """Returns a question's text, which must not be blank."""
    text = expect(required(record, "question"), str, '"question"').strip()
    if not text:
        raise ValueError('"question" is empty')
    limits.require(len(text), limits.QUESTION_CHARACTERS, "characters")
    return unicodedata.normalize("NFC", text)


def show(value: Any) -> str:
    """Returns the start of a value, as JSON, for a message."""
    # Piece by piece, as the value may be huge or deeply nested.
    pieces = json.JSONEncoder(ensure_ascii=False, default=repr, skipkeys=True).iterencode(value)
    text = printable("".join(itertools.islice(pieces, 81))[:81])
    return text if len(text) <= 80 else f"{text[:77]}..."
