"""Tells what a JSON document holds from its first keys."""

import enum
import itertools
from typing import Any

from alignnet_io.files.json_files import Cursor, JsonFile


class Format(enum.Enum):
    """What a JSON document holds."""

    BARE_SCENES = "a scene"  # Or one on each line.
    SCENE_LIST = "a list of scenes"
    CLEVR_SCENES = "CLEVR scenes"  # Or any list under "scenes".
    GQA_SCENES = "GQA scene graphs"  # Or any mapping from ids to scenes.
    QUESTION_LIST = "a list of questions"  # Or one on each line.
    CLEVR_QUESTIONS = "CLEVR questions"
    GQA_QUESTIONS = "GQA questions"
    GQA_CHOICES = "GQA choices"


SCENE_FORMATS = (Format.BARE_SCENES, Format.SCENE_LIST, Format.CLEVR_SCENES, Format.GQA_SCENES)
QUESTION_FORMATS = (Format.QUESTION_LIST, Format.CLEVR_QUESTIONS, Format.GQA_QUESTIONS)

_SCENE_KEYS = ("objects", "relationships", "attributes")  # Visual Genome has a file of each.
# A key of the outermost object and how its value starts, and the format that these give away.
_OUTER_SIGNS = {
    ("scenes", "["): Format.CLEVR_SCENES,
    ("questions", "["): Format.CLEVR_QUESTIONS,
    ("question", '"'): Format.QUESTION_LIST,
    ("qas", "["): Format.QUESTION_LIST,
    ("objects", "{"): Format.BARE_SCENES,
    **{(key, "["): Format.BARE_SCENES for key in _SCENE_KEYS},
}
_ENTRIES_TRIED = 1000


def detect_format(document: JsonFile) -> Format | None:
    """The document's format, or None if its first entries give none away."""
    with document.cursor() as cursor:
        if cursor.peek() == "{":
            signs = (_sign_of_entry(key, cursor) for key in cursor.keys())  # noqa: SIM118
        else:
            listed = cursor.items() if cursor.peek() == "[" else [cursor.value()]
            signs = (_sign_of_item(record) for record in listed)
        return next(filter(None, itertools.islice(signs, _ENTRIES_TRIED)), None)


def _sign_of_item(record: Any) -> Format | None:
    """The format of a list that holds `record`."""
    keys = {key.strip().lower() for key in record} if isinstance(record, dict) else set()
    if keys & {"question", "qas"}:
        return Format.QUESTION_LIST
    return Format.SCENE_LIST if keys.intersection(_SCENE_KEYS) else None


def _sign_of_entry(key: str, cursor: Cursor) -> Format | None:
    """The format of an object that has `key`, whose value is at the cursor."""
    if found := _OUTER_SIGNS.get((key.strip().lower(), cursor.peek())):
        return found
    if cursor.peek() != "{":
        cursor.skip()
        return None
    record = cursor.value()
    if isinstance(record.get("question"), str):
        return Format.GQA_QUESTIONS
    if isinstance(record.get("objects"), dict | list):
        return Format.GQA_SCENES
    return Format.GQA_CHOICES if isinstance(record.get("valid"), list) else None
