"""Exports a SavedModel that takes raw text, and needs TensorFlow alone."""

import functools
from pathlib import Path

import numpy as np
import tensorflow as tf

from alignnet_io.export import signatures
from alignnet_io.export.checks import PROBABILITY, WORDS, Input, between
from alignnet_io.export.saved_model import DEFAULT, Sample
from alignnet_io.export.signatures import Signature
from alignnet_io.files.paths import PathLike
from alignnet_io.scenes import Object, Relation, Scene
from nsm_keras.data.encoding import BOXES_SPEC, REQUEST_SPEC, Tensors, make_request
from nsm_keras.language.vocabulary import NAME, RELATION
from nsm_keras.saving import Model
from nsm_keras.tree.model import TreeStateMachine

_CERTAIN_SPEC = {
    "question": REQUEST_SPEC["question"],
    "names": tf.TensorSpec([None, None], tf.string, "names"),
    "attributes": REQUEST_SPEC["attributes"],
    "edges": REQUEST_SPEC["edges"],
    "relations": tf.TensorSpec([None, None], tf.string, "relations"),
}
_CERTAIN_INPUTS = {
    "question": Input(rules=[WORDS]),
    "names": Input(["objects"]),
    "attributes": Input(["objects", "attributes"]),
    "edges": Input(["edges"]),  # The encoder refuses an edge to a missing object.
    "relations": Input(["edges"]),
}
_LABELS = {
    "names": Input(["objects", "name_choices"]),
    "name_probabilities": Input(["objects", "name_choices"], [PROBABILITY]),
    "attributes": Input(["objects", "attributes"]),
    "attribute_probabilities": Input(["objects", "attributes"], [PROBABILITY]),
    "relations": Input(["edges", "relation_choices"]),
    "relation_probabilities": Input(["edges", "relation_choices"], [PROBABILITY]),
}
_INPUTS = _CERTAIN_INPUTS | _LABELS
_BOXES = {"boxes": Input(["objects"], [between(-1, 2)])}  # A box may pass the border.


def export(model: Model, base: PathLike) -> Path:
    """Writes a SavedModel as the next version in `base` ("1", "2", ...), and returns its folder.

    The signature "probabilistic" takes what `make_request` gives. "serving_default" takes a
    certain graph: the same without probabilities, and with one name an object and one relation
    an edge. A `TreeStateMachine` also has "with_boxes", which is "probabilistic" with boxes. All
    return what the model's `respond` does, and check their inputs. "sized" and the others that end
    so are the same for a server that pads requests. `assets.extra` holds a warm-up file, and a
    sample REST request for each.
    """
    is_tree = isinstance(model, TreeStateMachine)
    spec = REQUEST_SPEC | BOXES_SPEC if is_tree else REQUEST_SPEC
    traced = tf.function(model.respond, input_signature=[spec], autograph=False)

    def probabilistic(request: Tensors) -> Tensors:
        # The machines read each label's first choice, and a label sent as [] has none.
        labels = {name: _with_a_choice(v) for name, v in request.items() if name in _LABELS}
        if is_tree and "boxes" not in request:
            labels["boxes"] = tf.zeros([*tf.unstack(tf.shape(request["names"]))[:2], 4])
        return traced(request | labels)

    def certain(request: Tensors) -> Tensors:
        request = request | {key: request[key][:, :, None] for key in ("names", "relations")}
        for kind in ("name", "attribute", "relation"):
            request[f"{kind}_probabilities"] = tf.ones(tf.shape(request[f"{kind}s"]))
        return probabilistic(request)

    sure, unsure = _sample_requests(model)
    signature = functools.partial(Signature, ignores_blanks=True)
    served = {
        DEFAULT: signature(certain, [*_CERTAIN_SPEC.values()], _CERTAIN_INPUTS, sure),
        "probabilistic": signature(probabilistic, [*REQUEST_SPEC.values()], _INPUTS, unsure),
    }
    if not isinstance(model, TreeStateMachine):
        return signatures.export(served, base, tables=[model.encoder])
    boxed = {
        **unsure,
        "boxes": np.array([[(0.3, 0.2, 0.6, 0.5), (0.2, 0.4, 0.7, 0.9)]], np.float32),
    }
    served["with_boxes"] = signature(probabilistic, [*spec.values()], _INPUTS | _BOXES, boxed)
    return signatures.export(served, base, tables=model.tables)


def _with_a_choice(labels: tf.Tensor) -> tf.Tensor:
    """[batch, places, choices], with one blank choice if there was none."""
    batch, places, choices = tf.unstack(tf.shape(labels))
    blank = tf.zeros([batch, places, tf.maximum(1 - choices, 0)], labels.dtype)
    return tf.concat([labels, blank], axis=2)


def _sample_requests(model: Model) -> tuple[Sample, Sample]:
    """A question about two related objects, in known words, without and with probabilities."""
    if isinstance(model, TreeStateMachine):
        names, relation, attributes = ["cat", "chair"], "on", ["black"]
    else:
        groups = model.vocabulary.groups
        names, relation = list(groups[NAME] or ["thing"]), (groups[RELATION] or ["near"])[0]
        attributes = [groups[kind][0] for kind in model.vocabulary.attribute_types[:1]]
    scene = Scene([Object(names[0], attributes), Object(names[-1])], [Relation(0, relation, 1)])
    request = make_request([scene], [f"What is {relation} the {names[-1]}?"])
    certain = {name: request[name] for name in _CERTAIN_SPEC}
    certain |= {name: request[name][:, :, 0] for name in ("names", "relations")}
    return certain, request
