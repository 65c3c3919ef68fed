"""Reads files of scenes and questions, telling the format from the content.

A path names a file of JSON or JSON Lines (compressed or not), a zip, or an entry written
`archive.zip/entry.json`. Scenes and choices are held in memory; questions are streamed. Bad input
raises a ValueError or an OSError that gives the place. `limits` has the largest sizes.
"""

import collections
import dataclasses
import functools
import itertools
import re
import unicodedata
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import PurePath
from typing import Any

from alignnet_io.files import json_files
from alignnet_io.files.json_files import JsonFile
from alignnet_io.files.paths import PathLike, local
from alignnet_io.files.text import printable
from alignnet_io.scenes import limits, programs, records
from alignnet_io.scenes.formats import clevr, gqa, question_records, question_tables, visual_genome
from alignnet_io.scenes.formats.signs import QUESTION_FORMATS, SCENE_FORMATS, Format, detect_format
from alignnet_io.scenes.questions import Choices, Question
from alignnet_io.scenes.scene import Scene

Source = PathLike | JsonFile

_EXAMPLES = {
    "scene graphs": '{"objects": [{"name": "cat"}], "relations": []}',
    "questions": '[{"scene_id": "1", "question": "What is it?"}]',
    "GQA choices": '{"1": {"valid": ["cat"], "plausible": ["cat"]}}',
}
_IDS_SHOWN = 5
_NUMBERED_ID = re.compile(r"(?:(?:CLEVR|COCO)_(?:.*_)?|(?=0))0*(\d+)")
# A file's name without its folders and its suffix. The ".10" of "1.10" is no suffix.
_STEM = re.compile(r"^(?:.*[/\\])?(.*?)(?:\.[A-Za-z]\w*|\.0+)?$", re.DOTALL)


def parse_scene(record: Any, scene_id: str = "") -> Scene:
    """Converts one scene, as parsed from JSON, in whichever form it has."""
    record = dict(record) if isinstance(record, Mapping) else records.expect(record, dict, "it")
    if visual_genome.is_scene(record):
        return visual_genome.parse_scene(scene_id, record)
    if clevr.is_scene(record):
        return clevr.parse_scene(scene_id, record)
    return Scene.from_dict(record, scene_id)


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
    scenes = _stream_scenes(source)
    if scene_id is None:
        return _only_scene(list(itertools.islice(scenes, _IDS_SHOWN)), source)
    others: list[str] = []
    for scene in scenes:
        number = scene.id.rpartition("_")[2] if scene.id.startswith("CLEVR_") else None
        if scene_id == scene.id or (number and scene_id.zfill(len(number)) == number):
            return scene
        others = [*others, printable(scene.id)][:_IDS_SHOWN]
    raise ValueError(f'{source} has no scene "{scene_id}". Its first ids: {", ".join(others)}.')


def read_questions(source: Source, scene_key: str = "") -> Iterator[Question]:
    """Streams the questions of one file. The path and the format are checked at once.

    Beside GQA's and CLEVR's files, it may be a table, a list or JSON Lines of plain records,
    in which `scene_key` may say what the field with the scene's id is called.
    """
    if not isinstance(source, JsonFile) and question_tables.is_table(local(source)):
        return question_tables.read(local(source), scene_key)
    selected = _select(source, QUESTION_FORMATS, "questions", json_files.FILE_BYTES)
    if len(selected) > 1:
        names = ", ".join(str(document) for document, _ in selected)
        raise ValueError(f"{source} holds several question files. Name one of them: {names}.")
    [(document, found)] = selected
    if found is Format.GQA_QUESTIONS:
        return _questions_by_id(document, scene_key)
    is_wrapped = found is Format.CLEVR_QUESTIONS
    listed = document.records_under("questions") if is_wrapped else document.records()
    return _listed_questions(document, listed, scene_key)


def read_choices(source: Source) -> dict[str, Choices]:
    """Returns GQA's valid and plausible answers, by question id."""
    choices = {}
    for document, _ in _select(source, [Format.GQA_CHOICES], "GQA choices", limits.HELD_BYTES):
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
        """An only scene needs no id, and a scene may go by its image's file name or number."""
        if not name and len(self._scenes) == 1:
            return next(iter(self._scenes.values()))
        for spelling in (name, _STEM.sub(r"\1", name, count=1)):
            for form in ("NFC", "NFD"):  # A Mac may write an accent apart from its letter.
                if (key := unicodedata.normalize(form, spelling)) in self._scenes:
                    return self._scenes[key]
        return self._scenes[self._numbered[name]] if name in self._numbered else None

    @functools.cached_property
    def _numbered(self) -> dict[str, str]:
        return by_number(self._scenes)


def by_number(ids: Iterable[str]) -> dict[str, str]:
    """CLEVR's and COCO's ids by the numbers that end them. A number that two share is left out."""
    found = [match for key in ids if (match := _NUMBERED_ID.fullmatch(key))]
    counts = collections.Counter(match[1] for match in found)
    return {match[1]: match[0] for match in found if counts[match[1]] == 1}


def _select(
    source: Source, wanted: Sequence[Format], what: str, limit: int
) -> list[tuple[JsonFile, Format]]:
    """The documents at `source` that have a `wanted` format, each of at most `limit` bytes."""
    documents = [source] if isinstance(source, JsonFile) else json_files.documents(source)
    documents = [dataclasses.replace(document, limit=limit) for document in documents]
    formats = {document: detect_format(document) for document in documents}
    selected = [(document, f) for document, f in formats.items() if f and f in wanted]
    if not selected:
        raise _not_held(source, what, sorted({f.value for f in formats.values() if f}))
    if unknown := [document.name for document, found in formats.items() if not found]:
        message = f"{source}: no {what} were found in {', '.join(unknown)}."
        warnings.warn(printable(message), stacklevel=1)
    return selected


def _not_held(source: Source, what: str, held: Sequence[str]) -> ValueError:
    if held:
        return ValueError(f"{source} holds {' and '.join(held)}, but {what} are needed here.")
    return ValueError(f"{source} holds no {what}. Write them as in {_EXAMPLES[what]}.")


def _only_scene(first: Sequence[Scene], source: Source) -> Scene:
    if not first:
        raise ValueError(f"{source} holds no scene.")
    if len(first) > 1:
        ids = ", ".join(printable(scene.id) for scene in first)
        raise ValueError(f"{source} holds several scenes. Name one by its id, such as {ids}.")
    return first[0]


def _stream_scenes(source: Source) -> Iterator[Scene]:
    for document, found in _select(source, SCENE_FORMATS, "scene graphs", limits.HELD_BYTES):
        if found is Format.GQA_SCENES:
            for scene_id, record in document.entries():
                with records.located(f'{document}: scene "{scene_id}"'):
                    yield parse_scene(record, scene_id.strip())
        else:
            yield from _listed_scenes(document, found)


def _listed_scenes(document: JsonFile, found: Format) -> Iterator[Scene]:
    is_wrapped = found is Format.CLEVR_SCENES
    listed = document.records_under("scenes") if is_wrapped else document.records()
    first, name = list(itertools.islice(listed, 2)), PurePath(document.name)
    if found is Format.BARE_SCENES and len(first) == 1 and name.suffix.lower() != ".jsonl":
        with records.located(str(document)):
            yield parse_scene(first[0], _own_id(first[0], name.stem))
        return
    for i, record in enumerate(itertools.chain(first, listed)):
        with records.located(f"{document}: scene {i}"):
            yield parse_scene(record, _own_id(record, str(i)))


def _own_id(record: Any, default: str) -> str:
    if records.expect(record, dict, "it").keys() & clevr.IMAGE_KEYS:
        return clevr.scene_id(record)
    given = records.first(record, ("id", "scene_id", "image_id", "imageId"))
    return default if given is None else records.identifier(given, "its id")


def _questions_by_id(document: JsonFile, scene_key: str) -> Iterator[Question]:
    plain, is_gqa = question_records.Reader(document, scene_key), False
    for question_id, record in document.entries():
        with records.located(f'{document}: question "{question_id}"'):
            # Once a file has shown itself to be GQA's, a record that lacks a field is at fault.
            is_gqa = is_gqa or "imageId" in records.expect(record, dict, "it")
            yield (gqa.parse_question if is_gqa else plain.parse)(question_id.strip(), record)


def _listed_questions(
    document: JsonFile, listed: Iterator[Any], scene_key: str
) -> Iterator[Question]:
    plain = question_records.Reader(document, scene_key)
    for i, record in enumerate(visual_genome.unpack_questions(listed)):
        with records.located(f"{document}: question {i}"):
            if clevr.is_question(record):
                yield clevr.parse_question(i, record)
            else:
                yield plain.parse(str(i), record)
