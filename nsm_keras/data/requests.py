"""Scenes and questions as padded arrays of strings: a request, which every machine takes.

Axes: `objects` and `edges` are padded to the longest of the batch; `choices` holds the
alternatives of a label.
"""

from collections.abc import Iterable, Sequence

import numpy as np
import tensorflow as tf

from alignnet_io.scenes import History, Label, Labels, Meeting, Scene, probabilities

Tensors = dict[str, tf.Tensor]

# The empty string is padding.
REQUEST_SPEC = {
    name: tf.TensorSpec(shape, dtype, name)
    for name, shape, dtype in [
        ("question", [None], tf.string),
        ("names", [None, None, None], tf.string),  # [batch, objects, choices]
        ("name_probabilities", [None, None, None], tf.float32),
        ("attributes", [None, None, None], tf.string),  # [batch, objects, attributes]
        ("attribute_probabilities", [None, None, None], tf.float32),
        ("edges", [None, None, 2], tf.int32),  # [batch, edges, (source, target)]
        ("relations", [None, None, None], tf.string),  # [batch, edges, choices]
        ("relation_probabilities", [None, None, None], tf.float32),
    ]
}

# What a machine that reads boxes takes besides: left, top, right and bottom, or zeros for no box.
BOXES_SPEC = {"boxes": tf.TensorSpec([None, None, 4], tf.float32, "boxes")}

# What the tree machine takes besides, for scenes with time and questions with choices. These are
# the fields of `History`, with zeros for NaN and for unknown seconds.
TIME_SPEC = {
    name: tf.TensorSpec(shape, dtype, name)
    for name, shape, dtype in [
        ("moment_mask", [None, None], tf.float32),  # [batch, moments] 1 for a moment
        ("frames", [None, None], tf.float32),
        ("seconds", [None, None], tf.float32),
        ("in_view", [None, None, None], tf.float32),  # [batch, objects, moments]
        ("moving", [None, None, None], tf.float32),
        ("paths", [None, None, None, 4], tf.float32),  # The boxes
        ("velocities", [None, None, None, 2], tf.float32),
        ("meetings", [None, None, 2], tf.int32),  # [batch, meetings, (one, other)]
        ("meeting_moments", [None, None, 2], tf.int32),  # [batch, meetings, (start, end)]
        ("impacts", [None, None], tf.float32),
        ("choices", [None, None], tf.string),  # [batch, answers], or "" for none
    ]
}


def make_request(
    scenes: Sequence[Scene],
    questions: Sequence[str],
    *,
    boxes: bool = False,
    time: bool = False,
    choices: Sequence[Sequence[str]] | None = None,
) -> dict[str, np.ndarray]:
    """Lays out each scene and its question as `REQUEST_SPEC` says. No axis is left empty.

    With `boxes`, the request also has what `BOXES_SPEC` says. With `time`, or with `choices` for
    each question, it has both that and `TIME_SPEC`.
    """
    if len(scenes) != len(questions):
        raise ValueError(f"There are {len(scenes)} scenes but {len(questions)} questions.")
    request = {"question": as_bytes(questions)}
    columns: dict[str, list[list[Label | Labels]]] = {
        "name": [[item.name for item in scene.objects] for scene in scenes],
        "attribute": [[item.attributes for item in scene.objects] for scene in scenes],
        "relation": [[edge.name for edge in scene.relations] for scene in scenes],
    }
    for kind, rows in columns.items():
        request[f"{kind}s"], request[f"{kind}_probabilities"] = _pad_labels(rows)
    request["edges"] = np.zeros((*request["relations"].shape[:2], 2), np.int32)
    for row, scene in zip(request["edges"], scenes, strict=True):
        if scene.relations:
            row[: len(scene.relations)] = [(edge.source, edge.target) for edge in scene.relations]
    if time or choices is not None:
        request |= lay_out_time(scenes, choices or [()] * len(scenes))
    if boxes or "choices" in request:
        request["boxes"] = np.zeros((*request["names"].shape[:2], 4), np.float32)
        for row, scene in zip(request["boxes"], scenes, strict=True):
            if scene.objects:
                row[: len(scene.objects)] = [item.box or (0, 0, 0, 0) for item in scene.objects]
    return request


def lay_out_time(
    scenes: Sequence[Scene], choices: Sequence[Sequence[str]]
) -> dict[str, np.ndarray]:
    """The arrays of `TIME_SPEC`. A still scene has only padding."""
    if len(scenes) != len(choices):
        raise ValueError(f"There are {len(scenes)} scenes but {len(choices)} lists of choices.")
    rows = [
        _of_history(scene) | {"choices": as_bytes(own)}
        for scene, own in zip(scenes, choices, strict=True)
    ]
    request = {}
    for name, spec in TIME_SPEC.items():
        shape = np.max(
            [[size or 1 for size in spec.shape[1:]], *(row[name].shape for row in rows)], 0
        )
        blank = b"" if spec.dtype == tf.string else 0
        request[name] = np.full([len(rows), *shape], blank, spec.dtype.as_numpy_dtype)
        for padded, row in zip(request[name], rows, strict=True):
            padded[tuple(map(slice, row[name].shape))] = row[name]
    return request


def _of_history(scene: Scene) -> dict[str, np.ndarray]:
    history, objects = scene.history, len(scene.objects)
    if history is None:
        history = History(
            np.zeros(1),
            np.full([objects, 1, 4], np.nan),
            np.zeros([objects, 1, 2]),
            np.zeros([objects, 1]),
        )
    meetings = np.reshape(history.meetings, [-1, len(Meeting._fields)])
    return {
        "moment_mask": np.full(len(history.frames), scene.history is not None),
        "frames": history.frames,
        "seconds": 0 * history.frames if history.seconds is None else history.seconds,
        "in_view": history.in_view,
        "moving": history.moving,
        "paths": np.nan_to_num(history.boxes).clip(-1, 2),
        "velocities": history.velocities,
        "meetings": meetings[:, :2],
        "meeting_moments": meetings[:, 2:4],
        "impacts": meetings[:, 4],
    }


def as_bytes(texts: Iterable[str]) -> np.ndarray:
    """[texts] in UTF-8, with "?" for what it cannot hold."""
    return np.array([text.encode(errors="replace") for text in texts], object)


def _pad_labels(rows: Sequence[Sequence[Label | Labels]]) -> tuple[np.ndarray, np.ndarray]:
    entries = [
        (i, j, k, word.encode(errors="replace"), probability)
        for i, row in enumerate(rows)
        for j, label in enumerate(row)
        for k, (word, probability) in enumerate(probabilities(label).items())
    ]
    shape = (len(rows), max([1, *map(len, rows)]), 1 + max((e[2] for e in entries), default=0))
    words, weights = np.full(shape, b"", object), np.zeros(shape, np.float32)
    if entries:
        *places, labels, values = zip(*entries, strict=True)
        words[tuple(places)], weights[tuple(places)] = np.array(labels, object), values
    return words, weights


def checked_edges(edges: tf.Tensor, relations: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
    """An end outside its scene would otherwise reach into the next scene of the batch."""
    objects = tf.shape(mask)[1]
    ends = tf.where((edges >= 0) & (edges < objects), edges, objects)
    found = tf.gather(tf.pad(mask, [[0, 0], [0, 1]]), ends, batch_dims=1)
    wrong = tf.reduce_any(tf.not_equal(relations, ""), axis=2) & ~tf.reduce_all(found, axis=2)
    message = ["A relation refers to a missing object, at [scene, edge]", tf.where(wrong)[:1]]
    with tf.control_dependencies([tf.debugging.Assert(~tf.reduce_any(wrong), message)]):
        return tf.identity(edges)
