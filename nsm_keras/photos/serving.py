"""Exports a SavedModel from a photo's bytes and a question to the answer."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import tensorflow as tf

from alignnet_io.export import checks, signatures
from alignnet_io.export.checks import Input, Tensors
from alignnet_io.export.limits import Limit
from alignnet_io.export.saved_model import DEFAULT
from alignnet_io.files.paths import PathLike
from alignnet_io.scenes.limits import QUESTION_CHARACTERS
from alignnet_vision.decoding.photos import PHOTO_FILES, PHOTO_LIMITS, decode_photo
from nsm_keras.photos import graph
from nsm_keras.photos.detector import SceneDetector
from nsm_keras.tree.model import TreeStateMachine

_FILE = tf.TensorSpec([], tf.string)
_SPECS = [tf.TensorSpec([None], tf.string, name) for name in ("image", "question")]
_INPUTS = {
    "image": PHOTO_FILES,
    "question": Input(rules=[checks.WORDS], measures={"question_characters": checks.characters}),
}
_LIMITS = (
    Limit(["batch"], 256),
    Limit(["question_characters"], QUESTION_CHARACTERS, "Ask a shorter question"),
    *PHOTO_LIMITS,
)


def export_for_photos(
    model: TreeStateMachine,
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
    if not isinstance(model, TreeStateMachine):
        raise ValueError(f"model is a {type(model).__name__}. Give one like `pretrained()`.")
    server = PhotoServer(model, SceneDetector.load(names, weights))
    grey = tf.io.encode_png(tf.fill([8, 8, 3], np.uint8(128))).numpy()
    sample = {"image": np.array([grey], object), "question": np.array([b"What is this?"], object)}
    served = signatures.Signature(server.respond, _SPECS, _INPUTS, sample, limits=_LIMITS)
    return signatures.export({DEFAULT: served}, base, tables=[*model.tables, *server.tables])


class PhotoServer:
    """Answers as `model.ask(detect(photo), question)` does, in TensorFlow's ops alone."""

    def __init__(self, model: TreeStateMachine, detector: SceneDetector) -> None:
        self._model, self._detector, self._alphabet = model, detector, detector.alphabet
        self._towers = detector.models.image_towers  # Their variables are made before any trace.
        # As a concrete function it is not traced again when it is saved.
        self._graph_of = tf.function(self._graph, autograph=False).get_concrete_function(_FILE)
        self.tables: list[tf.lookup.StaticHashTable] = []

    def respond(self, request: Tensors) -> Tensors:
        """From the "image" and the "question" [batch] that have passed their checks."""
        graphs = self._graphs(request["image"])
        response = self._model.respond(graphs | {"question": request["question"]})
        return response | {"boxes": graphs["boxes"], "names": graphs["names"][:, :, 0]}

    def _graphs(self, files: tf.Tensor) -> Tensors:
        """Each file's padded graph. A photo that several questions share is detected once."""
        specs = tf.nest.map_structure(tf.TensorSpec.from_tensor, self._graph_of.structured_outputs)
        photos, places = tf.unique(files)
        graphs = tf.map_fn(self._graph_of, photos, fn_output_signature=specs, parallel_iterations=1)
        return {name: tf.gather(values, places) for name, values in graphs.items()}

    def _graph(self, file: tf.Tensor) -> Tensors:
        regions = self._detector.regions(decode_photo(file))
        return graph.padded(graph.of_regions(regions, self._alphabet))
