"""Serialises a split's examples, and shuffles them.

A scene is encoded once for all its questions, and the records wait on disk.
"""

import array
import hashlib
import itertools
from collections.abc import Iterable, Iterator
from typing import IO, Any, NamedTuple

import numpy as np
from tensorflow_datasets.proto import tf_example_pb2

from alignnet_io.scenes import Question, Scene

from . import schema


class Records(NamedTuple):
    """Serialised examples, with their number and their total size in bytes."""

    records: Iterator[bytes]
    number: int
    size: int


def shuffled(
    pairs: Iterable[tuple[Scene, Question]], forms: schema.Forms, spool: IO[bytes]
) -> Records:
    """The records of `pairs`, in an order that depends on the questions' ids alone.

    Args:
      pairs: The split's questions, which have distinct ids, with their scenes.
      forms: The shape and type of every feature.
      spool: An empty file, which must stay open until the records are read.
    """
    scene_spans: dict[str, tuple[int, int]] = {}
    table = array.array("q")

    def store(features: dict[str, Any]) -> tuple[int, int]:
        return spool.tell(), spool.write(_serialize(features, forms))

    for scene, question in pairs:
        if scene.id not in scene_spans:
            features = schema.scene_features(scene) | scene.extra_features()
            if forms.keys() >= schema.CHOICE_FEATURES.keys():
                features |= schema.choice_features(scene)
            scene_spans[scene.id] = store(features)
        question_span = store(schema.question_features(scene, question))
        digest = hashlib.blake2b(question.id.encode(), digest_size=7).digest()
        table.extend((int.from_bytes(digest), *scene_spans[scene.id], *question_span))

    # [questions, 5]: the key, then the start and size of the scene and of the question.
    rows = np.frombuffer(table, np.int64).reshape(-1, 5)
    rows = rows[np.argsort(rows[:, 0], kind="stable")]
    return Records(_records(spool, rows), len(rows), int(rows[:, [2, 4]].sum()))


def _records(spool: IO[bytes], rows: np.ndarray) -> Iterator[bytes]:
    """Joins the halves: two serialised protocol buffers, end to end, parse as their merger."""

    def read(start: int, size: int) -> bytes:
        spool.seek(start)
        return spool.read(size)

    for row in rows:
        _, scene_start, scene_size, question_start, question_size = row.tolist()
        yield read(scene_start, scene_size) + read(question_start, question_size)


def _serialize(features: dict[str, Any], forms: schema.Forms) -> bytes:
    example = tf_example_pb2.Example()
    stored = example.features.feature
    for name, value in features.items():
        shape, dtype = forms[name]
        values = itertools.chain(*value) if len(shape) == 2 else value if shape else [value]
        if dtype is np.str_:
            stored[name].bytes_list.value.extend([text.encode() for text in values])
        elif dtype is np.float32:
            stored[name].float_list.value.extend(values)
        else:
            stored[name].int64_list.value.extend(map(int, values))
    return example.SerializeToString(deterministic=True)
