"""Turns the datasets' scenes and questions into the examples of `nsm_keras`."""

import dataclasses
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import tensorflow as tf
import tensorflow_datasets as tfds

import nsm_keras as nsm
from tfds_builders.scene_qa import schema

from .programs import compile_program

_READ_AT_ONCE = 1024


@dataclasses.dataclass
class Split:
    """A split in memory.

    Attributes:
        examples: Those with an answer.
        types: The structural type of each.
        attribute_types: The types that the dataset itself gives to attributes.
    """

    examples: list[nsm.Example] = dataclasses.field(default_factory=list)
    types: list[str] = dataclasses.field(default_factory=list)
    attribute_types: dict[str, str] = dataclasses.field(default_factory=dict)


def to_scene(scene: schema.Scene) -> nsm.Scene:
    """A scene of the file readers as one of the model."""
    objects = [
        nsm.Object(item.name, [a.name for a in item.attributes], item.id, item.box)
        for item in scene.objects
    ]
    return nsm.Scene(objects, [nsm.Relation(*relation) for relation in scene.relations])


def read_split(
    builder: tfds.core.DatasetBuilder, name: str, *, with_programs: bool = False
) -> Split:
    """Reads a split of a prepared dataset of `schema.FEATURES`. Questions share their scene."""
    split = Split()
    scenes: dict[bytes, nsm.Scene] = {}
    shared: dict[Any, Any] = {}  # Keeps one copy of each word, and of each step of a program.
    for row in _rows(builder.info.splits[name].filepaths):
        if not row["has_answer"]:
            continue
        if row["scene_id"] not in scenes:
            scenes[row["scene_id"]] = _scene(row, split.attribute_types, shared)
        program = _program(row, shared) if with_programs else None
        answer, kind = _words([row["answer"], row["structural_type"]], shared)
        scene = scenes[row["scene_id"]]
        split.examples.append(nsm.Example(scene, row["question"].decode(), answer, program))
        split.types.append(kind)
    return split


def hold_out(split: Split, one_in: int) -> tuple[Split, Split]:
    """Parts a split by scene: the rest, and the questions on one scene in `one_in`."""
    parts = tuple(Split(attribute_types=split.attribute_types) for _ in range(2))
    numbers: dict[int, int] = {}
    for example, kind in zip(split.examples, split.types, strict=True):
        part = parts[numbers.setdefault(id(example.scene), len(numbers)) % one_in == 0]
        part.examples.append(example)
        part.types.append(kind)
    if len(numbers) < 2:
        raise ValueError("All questions are on one scene, which leaves none to test on. Add more.")
    return parts[0], parts[1]


class _Row:
    """One example of a parsed batch. A feature costs nothing until it is asked for."""

    def __init__(self, columns: Mapping[str, tuple[list[Any], list[int]]], number: int) -> None:
        self._columns, self._number = columns, number

    def __getitem__(self, name: str) -> Any:
        values, starts = self._columns[name]
        flat = values[starts[self._number] : starts[self._number + 1]]
        shape = schema.FEATURES[name][0]
        if len(shape) == 2:
            return list(zip(*[iter(flat)] * (shape[1] or 1), strict=True))
        return flat if shape else flat[0]


def _rows(files: Sequence[os.PathLike[str]]) -> Iterator[_Row]:
    """Parses TFDS's records in batches, which is several times as fast as `as_dataset`."""
    stored = {np.str_: tf.string, np.float32: tf.float32}
    features = {
        name: tf.io.RaggedFeature(stored.get(dtype, tf.int64))
        for name, (_, dtype) in schema.FEATURES.items()
    }
    try:
        for records in tf.data.TFRecordDataset(list(map(os.fspath, files))).batch(_READ_AT_ONCE):
            columns = {
                name: (ragged.values.numpy().tolist(), ragged.row_splits.numpy().tolist())
                for name, ragged in tf.io.parse_example(records, features).items()
            }
            yield from (_Row(columns, number) for number in range(len(records)))
    except tf.errors.OpError as error:
        folder = os.path.dirname(files[0])
        raise ValueError(f"{folder} is damaged. Delete it to have it made anew.") from error


def _words(encoded: list[bytes], shared: dict[Any, Any]) -> list[str]:
    return [shared.get(word) or shared.setdefault(word, word.decode()) for word in encoded]


def _scene(row: _Row, types: dict[str, str], shared: dict[Any, Any]) -> nsm.Scene:
    attributes: list[list[str]] = [[] for _ in row["object_names"]]
    names, kinds = _words(row["attribute_names"], shared), _words(row["attribute_types"], shared)
    for place, name, kind in zip(row["attribute_objects"], names, kinds, strict=True):
        attributes[place].append(name)
        if kind:
            types.setdefault(name, kind)
    boxes = [
        box if has_box else None
        for box, has_box in zip(row["object_boxes"], row["object_has_box"], strict=True)
    ]
    ids = [identity.decode() for identity in row["object_ids"]]
    objects = map(nsm.Object, _words(row["object_names"], shared), attributes, ids, boxes)
    relations = map(
        nsm.Relation,
        row["relation_sources"],
        _words(row["relation_names"], shared),
        row["relation_targets"],
    )
    return nsm.Scene(list(objects), list(relations))


def _program(row: _Row, shared: dict[Any, Any]) -> nsm.Program | None:
    members: list[list[int]] = [[] for _ in row["step_is_known"]]
    for step, place in zip(row["member_steps"], row["member_objects"], strict=True):
        members[step].append(place)
    program = compile_program(
        _words(row["step_operations"], shared),
        _words(row["step_arguments"], shared),
        [[j for j in inputs if j >= 0] for inputs in row["step_inputs"]],
        [
            tuple(m) if known else None
            for m, known in zip(members, row["step_is_known"], strict=True)
        ],
    )
    return program and program._replace(steps=[shared.setdefault(s, s) for s in program.steps])
