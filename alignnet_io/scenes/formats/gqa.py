"""Converts the records of GQA's question and choices files. `graphs` converts its scenes."""

from typing import Any

from alignnet_io.scenes import records
from alignnet_io.scenes.formats import gqa_programs
from alignnet_io.scenes.questions import Choices, Question


def parse_question(identifier: str, record: Any) -> Question:
    """Converts one question. Only its text and `imageId` must be there."""
    text = records.question_text(record)
    types = records.optional(record, "types", dict)
    semantic = gqa_programs.parse(records.steps(record.get("semantic"), '"semantic"'))
    balanced = record.get("isBalanced")
    entailed = records.optional(record, "entailed", list)
    return Question(
        id=identifier,
        scene_id=records.identifier(records.required(record, "imageId"), '"imageId"'),
        text=text,
        answer=records.answer(record),
        structural_type=records.optional(types, "structural", str).strip().lower(),
        semantic_type=records.optional(types, "semantic", str).strip().lower(),
        program=gqa_programs.translate(semantic),
        is_balanced=balanced is None or records.expect(balanced, bool, '"isBalanced"'),
        entailed=tuple(records.identifier(other, 'an id in "entailed"') for other in entailed),
        group=records.optional(records.optional(record, "groups", dict), "global", str) or None,
        reasoning_steps=gqa_programs.count_steps(semantic) if semantic else None,
    )


def parse_choices(record: Any) -> Choices:
    """Converts one question's entry of the choices file."""
    lists = (records.expect(records.required(record, key), list, key) for key in Choices._fields)
    return Choices(*(tuple(records.word(x, "a choice") for x in words) for words in lists))
