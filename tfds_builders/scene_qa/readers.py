"""Reads GQA's and CLEVR's files, telling the format from the content.

    scenes = read_scenes("val_sceneGraphs.json")
    pairs = Pairs(scenes, read_questions("val_balanced_questions.json"))
    examples = [schema.to_example(scene, question) for scene, question in pairs]
    print(pairs.num_without_graph)

A path names a JSON file (gzipped or not), a zip, or an entry written `archive.zip/entry.json`.
Scenes and choices are held in memory; questions are streamed. Bad input raises a ValueError or an
OSError that gives the place.
"""

from __future__ import annotations

import contextlib
import enum
import itertools
import os
import pathlib
from collections.abc import Iterable, Iterator, Mapping

from . import clevr_format, gqa_format, json_files, programs, records
from .gqa_format import Choices
from .json_files import JsonFile
from .schema import Question, Scene

Source = str | os.PathLike[str] | JsonFile


class Format(enum.Enum):
    """What a JSON document holds."""

    CLEVR_SCENES = "CLEVR scenes"
    CLEVR_SCENE = "one CLEVR scene"
    CLEVR_QUESTIONS = "CLEVR questions"
    GQA_SCENES = "GQA scene graphs"
    GQA_SCENE = "one GQA scene graph"
    GQA_QUESTIONS = "GQA questions"
    GQA_CHOICES = "GQA choices"


# (depth of a key, the key, how its value starts) -> the format that this gives away.
_SIGNS = {
    (1, "scenes", "start_array"): Format.CLEVR_SCENES,
    (1, "questions", "start_array"): Format.CLEVR_QUESTIONS,
    (1, "objects", "start_array"): Format.CLEVR_SCENE,
    (1, "objects", "start_map"): Format.GQA_SCENE,
    (2, "objects", "start_map"): Format.GQA_SCENES,
    (2, "objects", "start_array"): Format.GQA_SCENES,
    (2, "question", "string"): Format.GQA_QUESTIONS,
    (2, "valid", "start_array"): Format.GQA_CHOICES,
}
_SCENE_FORMATS = (Format.CLEVR_SCENES, Format.CLEVR_SCENE, Format.GQA_SCENES, Format.GQA_SCENE)
_MAX_EVENTS_TO_DETECT = 1_000_000


def detect_format(document: JsonFile) -> Format | None:
    """Tells the format from the document's first keys; None if it is neither GQA's nor CLEVR's."""
    depth, key = 0, None
    with contextlib.closing(document.events()) as events:
        for event, value in itertools.islice(events, _MAX_EVENTS_TO_DETECT):
            if depth == 0 and event != "start_map":
                return None
            if key is not None and (depth, key, event) in _SIGNS:
                return _SIGNS[depth, key, event]
            key = value if event == "map_key" else None
            depth += event.startswith("start_") - event.startswith("end_")
    return None


def read_scenes(*sources: Source) -> dict[str, Scene]:
    """Returns the scenes by id, in the files' order.

    A file may also hold one bare scene, whose id is then the file's name without its suffix.
    """
    scenes: dict[str, Scene] = {}
    for source in sources:
        for document, found in _select(source, _SCENE_FORMATS, "scene graphs"):
            for scene in _stream_scenes(document, found):
                if scenes.setdefault(scene.id, scene) != scene:
                    raise ValueError(f'{document}: two different scenes have the id "{scene.id}"')
    return scenes


def read_scene(source: Source, scene_id: str | None = None) -> Scene:
    """Returns one scene, reading no further than it. With no id, there must be only one.

    A CLEVR scene also goes by the number that ends its id.
    """
    others: list[str] = []
    scenes = (
        scene
        for document, found in _select(source, _SCENE_FORMATS, "scene graphs")
        for scene in _stream_scenes(document, found)
    )
    if scene_id is None:
        first = list(itertools.islice(scenes, 5))
        if len(first) == 1:
            return first[0]
        if not first:
            raise ValueError(f"{source} holds no scene.")
        ids = ", ".join(scene.id for scene in first)
        raise ValueError(f"{source} holds several scenes. Name one by its id, such as {ids}.")
    for scene in scenes:
        number = scene.id.rpartition("_")[2] if scene.id.startswith("CLEVR_") else None
        if scene_id == scene.id or (number and scene_id.zfill(len(number)) == number):
            return scene
        others = [*others, scene.id][:5]
    raise ValueError(f'{source} has no scene "{scene_id}". Its first ids: {", ".join(others)}.')


def read_questions(source: Source) -> Iterator[Question]:
    """Streams the questions of one file. The path and the format are checked at once."""
    formats = (Format.CLEVR_QUESTIONS, Format.GQA_QUESTIONS)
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
                choices[question_id.strip()] = gqa_format.parse_choices(record)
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
            scene = self._scenes.get(question.scene_id)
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


def _select(source: Source, wanted: tuple[Format, ...], what: str) -> list[tuple[JsonFile, Format]]:
    documents = [source] if isinstance(source, JsonFile) else json_files.documents(source)
    formats = [detect_format(document) for document in documents]
    selected = [(d, f) for d, f in zip(documents, formats, strict=True) if f and f in wanted]
    if selected:
        return selected
    if found := sorted({f.value for f in formats if f}):
        raise ValueError(f"{source} holds {' and '.join(found)}, but {what} are needed here.")
    raise ValueError(
        f"{source} holds no {what}. GQA's files map ids to records, as in "
        '{"1": {"objects": {...}}} or {"1": {"question": ...}}; '
        'CLEVR\'s are {"scenes": [...]} or {"questions": [...]}.'
    )


def _stream_scenes(document: JsonFile, found: Format) -> Iterator[Scene]:
    if found is Format.CLEVR_SCENES:
        for i, record in enumerate(document.items("scenes.item")):
            with records.located(f"{document}: scene {i}"):
                scene = clevr_format.parse_scene(clevr_format.scene_id(record), record)
            yield scene
    elif found is Format.GQA_SCENES:
        for scene_id, record in document.entries():
            with records.located(f'{document}: scene "{scene_id}"'):
                scene = gqa_format.parse_scene(scene_id.strip(), record)
            yield scene
    else:
        (record,) = document.items("")
        scene_id = pathlib.PurePath(document.name.removesuffix(".gz")).stem
        with records.located(str(document)):
            if found is Format.GQA_SCENE:
                scene = gqa_format.parse_scene(scene_id, record)
            else:
                named = record.keys() & {"image_filename", "image_index"}
                scene_id = clevr_format.scene_id(record) if named else scene_id
                scene = clevr_format.parse_scene(scene_id, record)
        yield scene


def _stream_questions(document: JsonFile, found: Format) -> Iterator[Question]:
    if found is Format.CLEVR_QUESTIONS:
        for i, record in enumerate(document.items("questions.item")):
            with records.located(f"{document}: question {i}"):
                question = clevr_format.parse_question(i, record)
            yield question
    else:
        for question_id, record in document.entries():
            with records.located(f'{document}: question "{question_id}"'):
                question = gqa_format.parse_question(question_id.strip(), record)
            yield question
