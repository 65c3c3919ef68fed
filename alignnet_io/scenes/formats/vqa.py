"""Joins the questions of VQA v2 and VQA-CP to their annotations, which are in a file apart.

VQA's files are `{"questions": [...]}` and `{"annotations": [...]}`, and VQA-CP's are the bare
lists. `read_questions` reads the questions of both.
"""

import dataclasses
import pathlib
import re
import statistics
import sys
from collections.abc import Iterable, Iterator
from typing import Any

from alignnet_io.files import compression, json_files
from alignnet_io.files.json_files import JsonFile
from alignnet_io.files.paths import PathLike, local
from alignnet_io.scenes import limits, records
from alignnet_io.scenes.questions import Question

# v2_OpenEnded_mscoco_val2014_questions.json, and vqacp_v2_test_questions.json.
_QUESTIONS = re.compile(r"(?:(?:v2_)?OpenEnded_mscoco|vqacp_v\d)_(.+)_questions\.json")


def split_of(questions: PathLike) -> str | None:
    """Such as "val2014", or None if the file is not named as VQA's and VQA-CP's questions are."""
    found = _QUESTIONS.fullmatch(compression.plain_name(pathlib.Path(questions)).name)
    return found[1] if found else None


def find_annotations(questions: PathLike) -> pathlib.Path | None:
    """The annotations that lie beside a file of questions, under the name that goes with its."""
    path = local(questions)
    name = compression.plain_name(path).name.replace("OpenEnded_", "")
    name = name.replace("questions", "annotations")
    beside = (path.with_name(name + suffix) for suffix in ("", *compression.WRITTEN_SUFFIXES))
    return next((p for p in beside if "annotations" in name and p != path and p.is_file()), None)


def annotated(questions: Iterable[Question], source: PathLike) -> Iterator[Question]:
    """The questions with people's answers. A question's `structural_type` is its answer type.

    The annotations are read at once, and held in memory.
    """
    known = {}
    for document in json_files.documents(source, limits.HELD_BYTES):
        for i, record in enumerate(_annotations(document)):
            with records.located(f"{document}: annotation {i}"):
                identity = records.required(record, "question_id")
                known[records.identifier(identity, '"question_id"')] = _parse(record)
    if not known:
        raise ValueError(f'{source} holds no annotations. VQA\'s are {{"annotations": [...]}}.')

    def join(question: Question) -> Question:
        if question.id not in known:
            raise ValueError(
                f'{source} has no annotation of question "{question.id}". Name the questions and '
                "the annotations of one split."
            )
        answer, kind, answers = known[question.id]
        return dataclasses.replace(question, answer=answer, structural_type=kind, answers=answers)

    return map(join, questions)


def _annotations(document: JsonFile) -> Iterator[Any]:
    with document.cursor() as cursor:
        is_bare = cursor.peek() == "["
    return document.records() if is_bare else document.records_under("annotations")


def _parse(record: dict[str, Any]) -> tuple[str, str, tuple[str, ...]]:
    """The commonest answer, the answer's type, and each person's answer."""
    given = records.expect(records.required(record, "answers"), list, '"answers"')
    answers = tuple(
        sys.intern(records.identifier(records.required(x, "answer"), "an answer")) for x in given
    )
    if not answers:
        raise ValueError('its "answers" are empty')
    commonest = record.get("multiple_choice_answer") or statistics.mode(answers)
    kind = records.optional(record, "answer_type", str).strip().lower()
    return records.identifier(commonest, '"multiple_choice_answer"'), sys.intern(kind), answers
