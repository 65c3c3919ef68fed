"""Reads files of scenes and questions, telling the format from the content.

A path names a file of JSON or JSON lines (gzipped or not), a zip, or an entry written
`archive.zip/entry.json`. Scenes and choices are held in memory; questions are streamed. Bad input
raises a ValueError or an OSError that gives the place. `limits` has the largest sizes.
"""

import collections
import contextlib
import dataclasses
import enum
import functools
import itertools
import os
import pathlib
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from alignnet_io.files.text import printable
from alignnet_io.scenes import limits, programs
from alignnet_io.scenes.formats import (
    clevr,
    gqa,
    graphs,
    json_files,
    question_rows,
    records,
    visual_genome,
)
from alignnet_io.scenes.formats.json_files import JsonFile
from alignnet_io.scenes.questions import Choices, Question
from alignnet_io.scenes.scene import Object, Relation, Scene

Source = str | os.PathLike[str] | JsonFile


class Format(enum.Enum):
    """What a JSON document holds."""

    ONE_SCENE = "one scene"
    SCENE_LIST = "a list of scenes"
    SCENE_LINES = "scenes, one to a line"
    CLEVR_SCENES = "CLEVR scenes"
    CLEVR_QUESTIONS = "CLEVR questions"
    GQA_SCENES = "GQA scene graphs"
    GQA_QUESTIONS = "GQA questions"
    GQA_CHOICES = "GQA choices"
    QUESTION_LIST = "a list of questions"


# (depth of a key, the key, how its value starts) -> the format that this gives away.
_SIGNS = {
    (1, "scenes", "start_array"): Format.CLEVR_SCENES,
    (1, "questions", "start_array"): Format.CLEVR_QUESTIONS,
    (1, "objects", "start_array"): Format.ONE_SCENE,
    (1, "objects", "start_map"): Format.ONE_SCENE,
    (2, "objects", "start_map"): Format.GQA_SCENES,
    (2, "objects", "start_array"): Format.GQA_SCENES,
    (2, "question", "string"): Format.GQA_QUESTIONS,
    (2, "valid", "start_array"): Format.GQA_CHOICES,
}
_LISTED_SCENE_KEYS = ("objects", "relationships", "attributes")  # Visual Genome has a file of each.
_SCENE_FORMATS = tuple(found for found in Format if "SCENE" in found.name)
_MAX_EVENTS_TO_DETECT = 1_000_000
_NUMBERED_ID = re.compile(r"(?:(?:CLEVR|COCO)_(?:.*_)?|(?=0))0*(\d+)")


def detect_format(document: JsonFile) -> Format | None:
    """Tells the format from the document's first keys; None if they give none away."""
    depth, key, is_list = 0, None, False
    with contextlib.closing(document.events()) as events:
        for event, value in itertools.islice(events, _MAX_EVENTS_TO_DETECT):
            is_list |= (depth, event) == (0, "start_array")
            if is_list or document.is_lines:
                if depth == 1 + is_list and key in _LISTED_SCENE_KEYS:
                    return Format.SCENE_LIST if is_list else Format.SCENE_LINES
                if depth == 1 + is_list and key and key.strip().lower() in ("question", "qas"):
                    return Format.QUESTION_LIST
            elif key is not None and (depth, key, event) in _SIGNS:
                return _SIGNS[depth, key, event]
            key = value if event == "map_key" else None
            depth += event.startswith("start_") - event.startswith("end_")
    return None


def parse_scene(record: Any, scene_id: str = "") -> Scene:
    """Converts one scene, as parsed from JSON, in whichever form it has."""
    record = dict(record) if isinstance(record, Mapping) else records.expect(record, dict, "it")
    if visual_genome.is_scene(record):
        scene = visual_genome.parse_scene(scene_id, record)
    elif clevr.is_scene(record):
        scene = clevr.parse_scene(scene_id, record)
    elif _has_only_our_keys(record):
        ours = {key: record.get(key) for key in ("objects", "relations")}
        scene = dataclasses.replace(Scene.from_dict(ours), id=scene_id)
    else:
        scene = graphs.parse_scene(scene_id, record)
    return limits.checked(scene)


def read_scenes(*sources: Source) -> dict[str, Scene]:
    """Returns the scenes by id, in the files' order.

    A scene in a list goes by its "id" or "image_id", or else by its place. A file may also hold one
    bare scene, which without an id goes by the file's name without its suffix.
    """
    scenes: dict[str, Scene] = {}
    for source in sources:
        for scene in _stream_scenes(source):
            if scenes.setdefault(scene.id, scene) != scene:
                shown = printable(scene.id)
                raise ValueError(f'{source}: two different scenes have the id "{shown}"')
    return scenes


def read_scene(source: Source, scene_id: str | None = None) -> Scene:
    """Returns one scene, reading no further than it. With no id, there must be only one.

    A CLEVR scene also goes by the number that ends its id.
    """
    others: list[str] = []
    scenes = _stream_scenes(source)
    if scene_id is None:
        first = list(itertools.islice(scenes, 5))
        if len(first) == 1:
            return first[0]
        if not first:
            raise ValueError(f"{source} holds no scene.")
        ids = ", ".join(printable(scene.id) for scene in first)
        raise ValueError(f"{source} holds several scenes. Name one by its id, such as {ids}.")
    for scene in scenes:
        number = scene.id.rpartition("_")[2] if scene.id.startswith("CLEVR_") else None
        if scene_id == scene.id or (number and scene_id.zfill(len(number)) == number):
            return scene
        others = [*others, printable(scene.id)][:5]
    raise ValueError(f'{source} has no scene "{scene_id}". Its first ids: {", ".join(others)}.')


def read_questions(source: Source) -> Iterator[Question]:
    """Streams the questions of one file. The path and the format are checked at once.

    Beside GQA's and CLEVR's files, it may be a table, a list or JSON lines of plain records.
    """
    if not isinstance(source, JsonFile) and question_rows.is_table(source):
        return iter(question_rows.read_table(source))
    formats = (Format.CLEVR_QUESTIONS, Format.GQA_QUESTIONS, Format.QUESTION_LIST)
    selected = _select(source, formats, "questions")
    if len(selected) > 1:
        names = ", ".join(str(document) for document, _ in selected)
        raise ValueError(f"{source} holds several question files. Name one of them: {names}.")
    return _stream_questions(*selected[0])


def read_choices(source: Source) -> dict[str, Choices]:
    """Returns GQA's valid and plausible answers, by question id."""
    choices = {}
    for document, _ in _select(source, (Format.GQA_CHOICES,), "GQA choices"):
        for question_id, record in document.entries():
            with records.located(f'{document}: question "{question_id}"'):
                choices[question_id.strip()] = gqa.parse_choices(record)
    return choices


class Pairs:
    """Iterates once over (scene, question), skipping and counting questions without a graph.

    A CLEVR program is run on the way, which fills in its steps' sets and checks its answer.

    Attributes:
      num_paired: The questions yielded so far.
      num_without_graph: The questions skipped so far.
    """

    def __init__(self, scenes: Mapping[str, Scene], questions: Iterable[Question]) -> None:
        self._scenes = scenes
        self._questions = questions
        self.num_paired = 0
        self.num_without_graph = 0

    def __iter__(self) -> Iterator[tuple[Scene, Question]]:
        executor = None
        for question in self._questions:
            scene = self._scenes.get(question.scene_id) or self._find(question.scene_id)
            if scene is None:
                self.num_without_graph += 1
                continue
            if question.is_executable:
                if executor is None or executor.scene is not scene:
                    executor = programs.Executor(scene)
                with records.located(f'Question "{question.id}" does not fit scene "{scene.id}"'):
                    question = programs.check_answer(executor, question)
            self.num_paired += 1
            yield scene, question

    def _find(self, name: str) -> Scene | None:
        """A file's only scene needs no id, and a scene may go by its image's file name."""
        if not name and len(self._scenes) == 1:
            return next(iter(self._scenes.values()))
        # A Mac may write an accent in a file's name apart from its letter.
        spellings = (
            unicodedata.normalize(form, text)
            for text in (name, pathlib.PurePath(name).stem)
            for form in ("NFC", "NFD")
        )
        found = next((self._scenes[key] for key in spellings if key in self._scenes), None)
        return found or (self._scenes.get(self._numbered[name]) if name in self._numbered else None)

    @functools.cached_property
    def _numbered(self) -> dict[str, str]:
        return by_number(self._scenes)


def by_number(ids: Iterable[str]) -> dict[str, str]:
    """CLEVR's and COCO's ids by the numbers that end them. A number that two share is left out."""
    found = [match for key in ids if (match := _NUMBERED_ID.fullmatch(key))]
    counts = collections.Counter(match[1] for match in found)
    return {match[1]: match[0] for match in found if counts[match[1]] == 1}


def _select(source: Source, wanted: tuple[Format, ...], what: str) -> list[tuple[JsonFile, Format]]:
    documents = [source] if isinstance(source, JsonFile) else json_files.documents(source)
    formats = [detect_format(document) for document in documents]
    selected = [(d, f) for d, f in zip(documents, formats, strict=True) if f and f in wanted]
    if selected:
        return selected
    if found := sorted({f.value for f in formats if f}):
        raise ValueError(f"{source} holds {' and '.join(found)}, but {what} are needed here.")
    raise ValueError(
        f"{source} holds no {what}. A scene is written "
        '{"objects": [...], "relations": [...]}. '
        'GQA\'s files map ids to records, as in {"1": {"objects": {...}}} or '
        '{"1": {"question": ...}}; CLEVR\'s are {"scenes": [...]} or {"questions": [...]}.'
    )


def _has_only_our_keys(record: dict[str, Any]) -> bool:
    """Whether a scene is purely in the form of `Scene.from_dict`, but for its own id."""
    parts = {
        Object._fields: record.get("objects"),
        Relation._fields: record.get("relations") or [],
    }
    return record.keys() <= {"objects", "relations", "id"} and all(
        isinstance(entries, list | tuple)
        and all(isinstance(x, Mapping) and x.keys() <= set(keys) for x in entries)
        for keys, entries in parts.items()
    )


def _stream_scenes(source: Source) -> Iterator[Scene]:
    for document, found in _select(source, _SCENE_FORMATS, "scene graphs"):
        if found is Format.GQA_SCENES:
            for scene_id, record in document.entries(check_keys=True):
                with records.located(f'{document}: scene "{scene_id}"'):
                    yield parse_scene(record, scene_id.strip())
        elif found is Format.ONE_SCENE:
            (record,) = document.items("", check_keys=True)
            name = pathlib.PurePath(document.name.removesuffix(".gz")).stem
            with records.located(str(document)):
                yield parse_scene(record, _own_id(record, name))
        else:
            prefix = {Format.CLEVR_SCENES: "scenes.item", Format.SCENE_LIST: "item"}.get(found, "")
            for i, record in enumerate(document.items(prefix, check_keys=True)):
                with records.located(f"{document}: scene {i}"):
                    yield parse_scene(record, _own_id(record, str(i)))


def _own_id(record: Any, default: str) -> str:
    if records.expect(record, dict, "it").keys() & clevr.IMAGE_KEYS:
        return clevr.scene_id(record)
    given = records.first(record, ("id", "scene_id", "image_id", "imageId"))
    return default if given is None else records.identifier(given, "its id")


def _stream_questions(document: JsonFile, found: Format) -> Iterator[Question]:
    if found is Format.GQA_QUESTIONS:
        is_gqa = False
        for question_id, record in document.entries():
            with records.located(f'{document}: question "{question_id}"'):
                # Once a file has shown itself to be GQA's, a record that lacks a field is at fault.
                is_gqa = is_gqa or not question_rows.is_own(record) or "imageId" in record
                parse = gqa.parse_question if is_gqa else question_rows.parse_question
                yield parse(question_id.strip(), record)
        return
    prefix = "questions.item" if found is Format.CLEVR_QUESTIONS else "item"
    listed = document.items("" if document.is_lines else prefix)
    for i, record in enumerate(question_rows.unpack(listed)):
        with records.located(f"{document}: question {i}"):
            if question_rows.is_own(record):
                yield question_rows.parse_question(str(i), record)
            else:
                yield clevr.parse_question(i, record)
