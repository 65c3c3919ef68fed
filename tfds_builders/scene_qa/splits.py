"""Decodes a stored split to the scenes and questions that its builder was given."""

import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import tensorflow as tf
import tensorflow_datasets as tfds

from alignnet_io.scenes import Attribute, Object, Program, Question, Relation, Scene, Step

from . import schema

Split = list[tuple[Scene, Question]]
Parts = tuple[Split, Split, Split, str]

_FEATURES = schema.FEATURES | schema.CHOICE_FEATURES  # One that is not stored reads as empty.
_READ_AT_ONCE = 1024
_TEST_ONE_IN = 10  # With no other split, one scene in this many is kept for the test.
_WATCH_ONE_IN = 25  # With one other split, one scene in this many is kept for choosing settings.


def read_split(
    builder: tfds.core.DatasetBuilder, name: str, *, with_programs: bool = True
) -> Iterator[tuple[Scene, Question]]:
    """Streams a split of a prepared dataset. The questions on one scene share one `Scene`."""
    scenes: dict[str, Scene] = {}
    shared: dict[Any, Any] = {}  # Keeps one copy of each word, and of each step of a program.
    for row in _rows(builder.info.splits[name].filepaths):
        scene_id = row["scene_id"].decode()
        if scene_id not in scenes:
            scenes[scene_id] = _scene(row, shared)
        scene = scenes[scene_id]
        labels = [row["answer"], row["structural_type"], row["semantic_type"]]
        answer, structural, semantic = _words(labels, shared)
        key, text = row["question_id"].decode(), row["question"].decode()
        program = _program(row, scene, shared) if with_programs else ()
        question = Question(key, scene.id, text, answer or None, structural, semantic, program)
        yield scene, question


def for_training(builder: tfds.core.DatasetBuilder, with_programs: bool = True) -> Parts:
    """The answered questions to train on, to watch and to report, and what to call the last."""
    train = _answered(builder, "train", with_programs)
    validation, test = _answered(builder, "validation"), _answered(builder, "test")
    if not train:
        raise ValueError(
            'The dataset has no training question with an answer. It needs files with "train" in '
            "their names."
        )
    return part(train, validation, test)


def part(train: Split, validation: Split | None = None, test: Split | None = None) -> Parts:
    """Takes from `train` the splits that are missing."""
    if validation and test:
        return train, validation, test, "test split"
    if not validation and not test:
        train, test = hold_out(train, _TEST_ONE_IN)
        return train, [], test, f"one scene in {_TEST_ONE_IN}, kept out of training"
    is_large = len({scene.id for scene, _ in train}) >= _WATCH_ONE_IN
    train, watched = hold_out(train, _WATCH_ONE_IN) if is_large else (train, [])
    return train, watched, test or validation or [], "test split" if test else "validation split"


def variants(builder: tfds.core.DatasetBuilder) -> Iterator[tuple[str, Split]]:
    """The further splits to report, such as "validation_b", with their answered questions."""
    for name in builder.info.splits:
        if name.startswith(("validation_", "test_")) and (pairs := _answered(builder, name)):
            yield name, pairs


def _answered(builder: tfds.core.DatasetBuilder, name: str, with_programs: bool = False) -> Split:
    if name not in builder.info.splits:
        return []
    pairs = read_split(builder, name, with_programs=with_programs)
    answered = [pair for pair in pairs if pair[1].answer is not None]
    if skipped := builder.info.splits[name].num_examples - len(answered):
        message = f"{builder.name}, {name}: left out {skipped:,} questions, which have no answer."
        warnings.warn(message, stacklevel=1)
    return answered


def hold_out(pairs: Split, one_in: int) -> tuple[Split, Split]:
    """Parts a split by scene: the rest, and the questions on one scene in `one_in`."""
    ids = list(dict.fromkeys(scene.id for scene, _ in pairs))
    if len(ids) < 2:
        raise ValueError("All questions are on one scene, which leaves none to test on. Add more.")
    held = set(ids[::one_in])
    return [p for p in pairs if p[0].id not in held], [p for p in pairs if p[0].id in held]


class _Row:
    """One example of a parsed batch. A feature costs nothing until it is asked for."""

    def __init__(self, columns: Mapping[str, tuple[list[Any], list[int]]], number: int) -> None:
        self._columns, self._number = columns, number

    def __getitem__(self, name: str) -> Any:
        values, starts = self._columns[name]
        flat = values[starts[self._number] : starts[self._number + 1]]
        shape = _FEATURES[name][0]
        if len(shape) == 2:
            return list(zip(*[iter(flat)] * (shape[1] or 1), strict=True))
        return flat if shape else flat[0]


def _rows(files: Sequence[os.PathLike[str]]) -> Iterator[_Row]:
    """Parses TFDS's records in batches, which is several times as fast as `as_dataset`."""
    stored = {np.str_: tf.string, np.float32: tf.float32}
    features = {
        name: tf.io.RaggedFeature(stored.get(dtype, tf.int64))
        for name, (_, dtype) in _FEATURES.items()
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


def _scene(row: _Row, shared: dict[Any, Any]) -> Scene:
    text = ("object_names", "object_ids", "attribute_names", "attribute_types", "relation_names")
    names, ids, words, kinds, edges = (_words(row[name], shared) for name in text)
    attributes: list[list[Attribute]] = [[] for _ in names]
    for place, word in zip(row["attribute_objects"], map(Attribute, words, kinds), strict=True):
        attributes[place].append(shared.setdefault(word, word))
    boxed = zip(row["object_boxes"], row["object_has_box"], strict=True)
    boxes = [box if has_box else None for box, has_box in boxed]
    labels: dict[str, list[Any]] = {"name": names, "relation": edges}
    labels["attribute"] = list(map(tuple, attributes))
    if row["choice_places"]:
        labels = {kind: [{} for _ in certain] for kind, certain in labels.items()}
        kinds, words = (_words(row[name], shared) for name in ("choice_kinds", "choice_names"))
        choices = zip(kinds, row["choice_places"], words, row["choice_probabilities"], strict=True)
        for kind, place, label, probability in choices:
            labels[kind][place][label] = probability
    objects = map(Object, labels["name"], labels["attribute"], ids, boxes)
    relations = map(Relation, row["relation_sources"], labels["relation"], row["relation_targets"])
    return Scene(tuple(objects), tuple(relations), row["scene_id"].decode())


def _program(row: _Row, scene: Scene, shared: dict[Any, Any]) -> Program:
    members: list[list[str]] = [[] for _ in row["step_is_known"]]
    for step, place in zip(row["member_steps"], row["member_objects"], strict=True):
        members[step].append(scene.ids[place])
    steps = map(
        Step,
        _words(row["step_operations"], shared),
        _words(row["step_arguments"], shared),
        [tuple([j for j in inputs if j >= 0]) for inputs in row["step_inputs"]],
        [
            frozenset(m) if known else None
            for m, known in zip(members, row["step_is_known"], strict=True)
        ],
    )
    return tuple([shared.setdefault(step, step) for step in steps])
