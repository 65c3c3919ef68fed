"""Exports a SavedModel that takes raw text, and needs TensorFlow alone."""

from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
import tensorflow as tf

from alignnet_io.export import signatures
from alignnet_io.export.checks import Input
from alignnet_io.export.limits import Limit
from alignnet_io.export.saved_model import DEFAULT
from alignnet_io.export.signatures import Signature
from alignnet_io.files.paths import PathLike
from alignnet_io.scenes import Object, Relation, Scene
from nsm_keras.data.limits import OF_TIME
from nsm_keras.data.requests import REQUEST_SPEC, TIME_SPEC, Tensors, make_request
from nsm_keras.language.vocabulary import NAME, RELATION
from nsm_keras.model import NeuralStateMachine
from nsm_keras.state_machine import StateMachine

_KINDS = ("name", "attribute", "relation")
_CHOSEN = ("names", "relations")  # A certain graph has one of each, and so no axis of choices.
_CERTAIN_SPEC = {
    name: tf.TensorSpec([None, None], tf.string, name) if name in _CHOSEN else REQUEST_SPEC[name]
    for name in ("question", "names", "attributes", "edges", "relations")
}


def export(model: StateMachine, base: PathLike) -> Path:
    """Writes a SavedModel as the next version in `base` ("1", "2", ...), and returns its folder.

    The signature "probabilistic" takes what `make_request` gives. "serving_default" takes a
    certain graph: the same without probabilities, and with one name an object and one relation
    an edge. A model that reads boxes also has "with_boxes", which is "probabilistic" with them.
    The tree machine's "with_time" takes histories and choices besides. All
    return what the model's `respond` does, and check their inputs. "sized" and the others that end
    so are the same for a server that pads requests. `assets.extra` holds a warm-up file, and a
    sample REST request for each.
    """
    whole = {**model.request_spec, **(TIME_SPEC if model.reads_time else {})}
    traced = tf.function(model.respond, input_signature=[whole], autograph=False)
    inputs, sample = model.request_inputs(), _sample_request(model)

    def respond(request: Tensors) -> Tensors:
        completed = _completed(request)
        return traced({name: completed[name] for name in whole})

    def signature(spec: Mapping[str, tf.TensorSpec], serve: Callable = respond) -> Signature:
        declared = {name: _fitted(inputs[name], spec[name]) for name in spec}
        values = {name: _without_choices(sample[name], spec[name]) for name in spec}
        bounds = (*model.limits, *OF_TIME * ("choices" in spec))
        limits = [_of_sizes(declared, limit) for limit in bounds]
        specs = list(spec.values())
        return Signature(serve, specs, declared, values, ignores_blanks=True, limits=limits)

    served = {
        DEFAULT: signature(_CERTAIN_SPEC, lambda request: respond(_with_certainty(request))),
        "probabilistic": signature(REQUEST_SPEC),
    }
    if "boxes" in model.request_spec:
        served["with_boxes"] = signature(model.request_spec)
    if model.reads_time:
        served["with_time"] = signature(whole)
    return signatures.export(served, base, tables=model.tables)


def _fitted(declared: Input, spec: tf.TensorSpec) -> Input:
    """An input's declaration, without the axis of choices if `spec` has none."""
    return declared._replace(axes=declared.axes[: spec.shape.rank - 1])


def _of_sizes(inputs: Mapping[str, Input], limit: Limit) -> Limit:
    """A limit without the axes that these inputs lack, each of which stands for a length of one."""
    sizes = {"batch"}.union(*((*x.axes, *x.measures) for x in inputs.values()))
    return limit._replace(sizes=[size for size in limit.sizes if size in sizes])


def _without_choices(values: np.ndarray, spec: tf.TensorSpec) -> np.ndarray:
    return values if values.ndim == spec.shape.rank else values[..., 0]


def _with_certainty(request: Tensors) -> Tensors:
    request = request | {name: request[name][:, :, None] for name in _CHOSEN}
    return request | {f"{x}_probabilities": tf.ones(tf.shape(request[f"{x}s"])) for x in _KINDS}


def _completed(request: Tensors) -> Tensors:
    """A request with blank boxes and times if it has none, and a blank for a label sent as []."""
    batch, objects = tf.unstack(tf.shape(request["names"]))[:2]
    completed = {"boxes": tf.zeros([batch, objects, 4])}
    for name, spec in TIME_SPEC.items():
        free = [objects, 0] if spec.shape[1:3].as_list() == [None, None] else [0]
        completed[name] = tf.zeros([batch, *free, *spec.shape[1 + len(free) :]], spec.dtype)
    completed |= request
    for name in (f"{kind}{ending}" for kind in _KINDS for ending in ("s", "_probabilities")):
        batch, places, choices = tf.unstack(tf.shape(request[name]))
        blank = tf.zeros([batch, places, tf.maximum(1 - choices, 0)], request[name].dtype)
        completed[name] = tf.concat([request[name], blank], axis=2)
    return completed


def _sample_request(model: StateMachine) -> dict[str, np.ndarray]:
    """A question about two related objects, in words that the model knows."""
    names, relation, attributes = ["cat", "chair"], "on", ["black"]
    if isinstance(model, NeuralStateMachine):
        groups = model.vocabulary.groups
        names, relation = list(groups[NAME]), groups[RELATION][0]
        attributes = [groups[kind][0] for kind in model.vocabulary.attribute_types[:1]]
    objects = [
        Object(names[0], attributes, box=(0.3, 0.2, 0.6, 0.5)),
        Object(names[-1], box=(0.2, 0.4, 0.7, 0.9)),
    ]
    question = f"What is {relation} the {names[-1]}?"
    return make_request([Scene(objects, [Relation(0, relation, 1)])], [question], time=True)
