"""Exports a SavedModel from a photo's bytes and a question to the answer."""

import dataclasses
from collections.abc import Sequence, Set
from pathlib import Path

import numpy as np
import tensorflow as tf

from alignnet_io.export import signatures
from alignnet_io.export.checks import Tensors
from alignnet_io.export.limits import Limit
from alignnet_io.export.saved_model import DEFAULT
from alignnet_io.files.paths import PathLike
from alignnet_vision.decoding.photos import PHOTO_FILES, PHOTO_LIMITS, decode_photo
from nsm_keras.data import text
from nsm_keras.photos import graph
from nsm_keras.photos.attributes import untyped
from nsm_keras.photos.detector import SceneDetector
from nsm_keras.photos.learning.model import PhotoStateMachine
from nsm_keras.state_machine import StateMachine
from nsm_keras.trace import UNKNOWN

_FILE = tf.TensorSpec([], tf.string)
_SPECS = [tf.TensorSpec([None], tf.string, name) for name in ("image", "question")]
_BATCH_LIMITS = (Limit(["batch"], 256), Limit(["batch", "question_words"], 2048))
_UNSCORED, _COVERED = -1, -2  # A label that needs a text tower, and one that every graph settles.


def export_for_photos(
    model: StateMachine,
    base: PathLike,
    *,
    names: Sequence[str] = (),
    weights: PathLike | None = None,
) -> Path:
    """Writes a SavedModel as the next version in `base` ("1", "2", ...), and returns its folder.

    It takes "image", the bytes of a JPEG, PNG, WebP, GIF or BMP file, and "question". It returns
    what the model's `respond` does, and each object's "boxes" and likeliest "names". `names` and
    `weights` are as for `detect`.
    """
    if not model.is_pretrained:
        raise ValueError("model was trained from scratch. Give one like `pretrained()`.")
    inputs = {"image": PHOTO_FILES, "question": model.request_inputs()["question"]}
    of_questions = [x for x in model.limits if set(x.sizes) <= set(inputs["question"].measures)]
    limits = [*of_questions, *_BATCH_LIMITS, *PHOTO_LIMITS]
    detector = SceneDetector.load(names, weights)
    if isinstance(model, PhotoStateMachine):
        detector = dataclasses.replace(detector, calibration=model.seeing.arrays())
    server = PhotoServer(model, detector)
    grey = tf.io.encode_png(tf.fill([8, 8, 3], np.uint8(128))).numpy()
    sample = {"image": np.array([grey], object), "question": np.array([b"What is this?"], object)}
    served = signatures.Signature(server.respond, _SPECS, inputs, sample, limits=limits)
    return signatures.export({DEFAULT: served}, base, tables=server.tables)


class PhotoServer:
    """Answers as `model.ask(detect(photo), question)` does, in TensorFlow's ops alone.

    Like `PhotoScene.with_labels`, it scores a question's attributes that the graph does not state.
    It has no text tower, so where a label would need one, its answer is "unknown".
    """

    def __init__(self, model: StateMachine, detector: SceneDetector) -> None:
        self._model, self._detector, self._alphabet = model, detector, detector.alphabet
        self._towers = detector.models.image_towers  # Their variables are made before any trace.
        # As a concrete function it is not traced again when it is saved.
        self._graph_of = tf.function(self._graph, autograph=False).get_concrete_function(_FILE)
        self._names = _table(self._alphabet.covered_names)
        self._attributes = _table(
            self._alphabet.covered_attributes, self._alphabet.on_request.words
        )
        self.tables = [*model.tables, self._names, self._attributes]

    def respond(self, request: Tensors) -> Tensors:
        """From the "image" and the "question" [batch] that have passed their checks."""
        graphs = self._graphs(request["image"])
        names, attributes = self._model.labels(request["question"])
        graphs = _with_attributes(graphs, attributes, self._attributes.lookup(attributes))
        response = self._model.respond(graphs | {"question": request["question"]})
        unscored = [
            tf.where(table.lookup(words) == _UNSCORED, words, "")
            for table, words in ((self._names, names), (self._attributes, attributes))
        ]
        response = _unknown_if_any(tf.concat(unscored, axis=1), response)
        return response | {"boxes": graphs["boxes"], "names": graphs["names"][:, :, 0]}

    def _graphs(self, files: tf.Tensor) -> Tensors:
        """Each file's graph. A photo that several questions share is detected once."""
        specs = tf.nest.map_structure(tf.TensorSpec.from_tensor, self._graph_of.structured_outputs)
        photos, places = tf.unique(files)
        graphs = tf.map_fn(self._graph_of, photos, fn_output_signature=specs, parallel_iterations=1)
        return {name: tf.gather(values, places) for name, values in graphs.items()}

    def _graph(self, file: tf.Tensor) -> Tensors:
        """A padded graph, and "on_request" [objects, those labels of the alphabet]."""
        regions, c = self._detector.regions(decode_photo(file)), self._detector.calibration
        chances = untyped(regions, self._alphabet.on_request, c)
        return graph.padded(graph.of_regions(regions, self._alphabet, c) | {"on_request": chances})


def _table(covered: Set[str], on_request: Sequence[str] = ()) -> tf.lookup.StaticHashTable:
    """From a label to its index in `on_request`, or else to `_COVERED` or `_UNSCORED`."""
    entries = dict.fromkeys(["", *sorted(covered)], _COVERED)
    return text.table(entries | {word: index for index, word in enumerate(on_request)})


def _with_attributes(graphs: Tensors, words: tf.Tensor, indices: tf.Tensor) -> Tensors:
    """The graphs with those of `words` [batch, words] that have an index in their "on_request"."""
    graphs = dict(graphs)
    chances = tf.gather(graphs.pop("on_request"), tf.maximum(indices, 0), axis=2, batch_dims=1)
    return graph.with_attributes(graphs, tf.where(indices >= 0, words, ""), chances)


def _unknown_if_any(unscored: tf.Tensor, response: Tensors) -> Tensors:
    """Withdraws each answer whose row of `unscored` [batch, words] has any word but ""."""
    is_unknown = tf.reduce_any(unscored != "", axis=1)
    return response | {
        "answer": tf.where(is_unknown, UNKNOWN, response["answer"]),
        "confidence": tf.where(is_unknown, 0.0, response["confidence"]),
        "unknown_words": tf.where(is_unknown, text.join(unscored), response["unknown_words"]),
    }
