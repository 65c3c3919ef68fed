"""Converts a user's own questions, each a plain record from JSON or a row of a table."""

import math
import re
import warnings
from collections.abc import Iterable
from typing import Any

from alignnet_io.files import json_files
from alignnet_io.files.text import printable
from alignnet_io.scenes import limits, records
from alignnet_io.scenes.programs import OPERATIONS
from alignnet_io.scenes.questions import Program, Question, Step

# What each field may be called, the surest name first, in any case and with any punctuation.
_NAMES = {
    "question": ("question", "questions", "questiontext", "text", "query"),
    "answer": ("answer", "multiplechoiceanswer", "answers", "label"),
    "scene_id": (
        *("sceneid", "scene", "imageid", "image", "graphid", "imagefilename", "imageindex"),
        *("imgid", "filename", "video", "videoid", "recording"),
    ),
    "id": ("questionid", "qaid", "qid", "questionindex", "id"),
    "type": ("type", "questiontype", "structuraltype"),
    "program": ("program",),
    "choices": ("choices", "options", "candidates"),
}
_TRUTHS = {"true": "yes", "false": "no"}
_MOST_KEYS_NAMED = 20
# A spreadsheet or a data frame writes 3 as 3.0.
POINT_ZERO = re.compile(r"^(\d+)\.0+$")


def field_keys(keys: Iterable[str], scene_key: str = "") -> dict[str, str]:
    """For each field that is there, which of a record's or a header's `keys` holds it.

    `scene_key` is what the scene's id is called, if that is known.
    """
    spellings: dict[str, list[str]] = {}
    for key in keys:
        spellings.setdefault(_plain(key), []).append(key)
    chosen = {}
    own = {"scene_id": (_plain(scene_key), *_NAMES["scene_id"])} if scene_key else {}
    for field, names in (_NAMES | own).items():
        if found := next((spellings[name] for name in names if name in spellings), None):
            if len(found) > 1:
                raise ValueError(f"two columns have the same name, {min(found)!r}. Keep one")
            chosen[field] = found[0]
    return chosen


def count_fields(keys: Iterable[str]) -> int:
    """How many of a question's fields `keys` name."""
    given = set(map(_plain, keys))
    return sum(not given.isdisjoint(names) for names in _NAMES.values())


class Reader:
    """Converts the records of one file, in all of which a field must go by one name."""

    def __init__(self, name: object, scene_key: str = "") -> None:
        self._name, self._scene_key = name, scene_key
        self._keys: dict[str, str] = {}  # The key of each field.
        self._seen: set[str] = set()
        self._ignored: set[str] = set()

    def parse(self, default_id: str, record: Any) -> Question:
        """Converts one record. Without a scene's id, it is about a file's only scene."""
        fields = self._fields(records.expect(record, dict, "it"))
        program = _program(fields.get("program", []))
        return Question(
            id=records.identifier(fields.get("id", default_id), '"id"'),
            scene_id=records.identifier(fields.get("scene_id", ""), '"scene_id"'),
            text=" ".join(records.question_text(fields).split()),
            answer=_answer(fields),
            structural_type=records.word(fields["type"], '"type"') if "type" in fields else "",
            program=program,
            is_executable=bool(program),
            choices=_choices(fields.get("choices", [])),
        )

    def _fields(self, record: dict[str, Any]) -> dict[str, Any]:
        """The record's values that are not blank, by field. The other keys are reported."""
        if not record.keys() <= self._seen:
            self._learn_keys(record)
        filled = {key: value for key, value in record.items() if not _is_blank(value)}
        fields = {field: filled.pop(key) for field, key in self._keys.items() if key in filled}
        if "question" not in fields:
            raise ValueError('it has no "question"')
        if unread := [key for key in filled if key not in self._ignored]:
            self._report(unread)
        return fields

    def _learn_keys(self, record: dict[str, Any]) -> None:
        self._seen.update(record)
        for field, key in field_keys(record.keys() | self._keys.values(), self._scene_key).items():
            if (earlier := self._keys.setdefault(field, key)) != key:
                raise ValueError(
                    f"its {field} is under {key!r}, but an earlier one is under {earlier!r}. Use "
                    "one key for all"
                )

    def _report(self, unread: list[str]) -> None:
        if len(self._ignored) < _MOST_KEYS_NAMED:
            names = ", ".join(map(records.show, unread[:_MOST_KEYS_NAMED]))
            message = f"{self._name}: what its questions hold under {names} is ignored."
            warnings.warn(printable(message), stacklevel=1)
        self._ignored.update(unread)


def _is_blank(value: Any) -> bool:
    """A data frame writes a missing value as NaN."""
    return value in (None, "", []) or (isinstance(value, float) and math.isnan(value))


def _answer(fields: dict[str, Any]) -> str | None:
    text = POINT_ZERO.sub(r"\1", records.answer(fields) or "").rstrip(".")
    return _TRUTHS.get(text, text) or None


def _choices(given: Any) -> tuple[str, ...]:
    """From a list; or from a cell that has one in brackets, or parts them by "|", ";" or ","."""
    if isinstance(given, str):
        separator = next((mark for mark in "|;" if mark in given), ",")
        given = [part.strip().strip("\"'") for part in given.strip("[]").split(separator)]
    listed = records.expect(given, list, '"choices"')
    limits.require(len(listed), limits.CHOICES, "choices")
    return tuple(
        filter(None, (_answer({"answer": each}) for each in listed if not _is_blank(each)))
    )


def _program(given: Any) -> Program:
    """From `[{"operation": ..., "argument": ..., "inputs": [...]}, ...]`, or that as text."""
    listed = json_files.parse(given, '"program"') if isinstance(given, str) else given
    program = []
    for place, step in enumerate(records.steps(listed, '"program"')):
        with records.located(f"program step {place}"):
            operation = records.word(records.required(step, "operation"), '"operation"')
            if operation not in OPERATIONS:
                raise ValueError(f"{operation!r} is not one of {', '.join(OPERATIONS)}")
            records.report_unread(step, {"operation", "argument", "inputs"}, "a program's step")
            inputs = records.earlier_steps(step, "inputs", place)
            program.append(Step(operation, records.argument(step).lower(), inputs))
    return tuple(program)


def _plain(key: str) -> str:
    return re.sub(r"[\W_]", "", key.lower())
