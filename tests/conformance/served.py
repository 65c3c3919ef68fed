"""For every model that can be served: a small one, and valid requests of any size."""

import functools
import math
from unittest import mock

import numpy as np
import tensorflow as tf

import nsm_keras as nsm
import tf_alignnet as an
from alignnet_io.export import signatures as exporter
from nsm_keras.photos import serving as photo_serving
from tests.conformance import cases

DEFAULT = "serving_default"

MODELS = {
    "aligner": cases.MODELS[an.AlignNet].built,
    "memory": lambda: an.ObjectMemory(model("aligner"), capacity=4),
    "episodic_qa": cases.MODELS[an.AlignNetRN].built,
    "tracker": lambda: cases.tracker().model,
    "nsm": cases.MODELS[nsm.NeuralStateMachine].built,
    "nsm_sets": cases.state_machine("sets"),
}


def _export_for_photos(base):
    with mock.patch.multiple(photo_serving, SceneDetector=mock.DEFAULT, PhotoServer=mock.DEFAULT):
        return nsm.export_for_photos(cases.tree_machine(), base)


# These are slow to export, so only their own packages' tests run them.
OTHER_EXPORTS = {
    "nsm_tree": lambda base: nsm.export(cases.tree_machine(), base),
    "photos": _export_for_photos,
}

# For each input, the lengths that it gives a sized signature. These names are public.
_SIZES = {
    "before": ["num_before"],
    "after": ["num_after"],
    "occupied": ["num_slots"],
    "seen": ["num_seen"],
    "observations": ["num_steps", "num_seen"],
    "detections": ["num_detections"],
    "attributes": ["num_objects", "num_attributes"],
    "edges": ["num_edges"],
    "name_probabilities": ["num_objects", "num_name_choices"],
    "relation_probabilities": ["num_edges", "num_relation_choices"],
}


@functools.cache
def model(name):
    return MODELS[name]()


def export(name, base):
    if name in OTHER_EXPORTS:
        return OTHER_EXPORTS[name](base)
    return (nsm if name.startswith("nsm") else an).export(model(name), base)


def signatures(name):
    """What a model hands to the exporter."""
    with mock.patch.object(exporter, "export") as exported:
        export(name, "unused")
    return exported.call_args.args[0]


def smallest_past_a_limit(signature):
    """The request of blanks, with the fewest elements, whose axes pass one of the limits."""
    axes = {spec.name: ("batch", *signature.inputs[spec.name].axes) for spec in signature.specs}

    def shapes_past(limit):
        length = math.floor(limit.most ** (1 / len(limit.sizes))) + 2
        lengths = {"batch": 1} | dict.fromkeys(limit.sizes, length)
        return [
            [lengths.get(axis, 0) for axis in axes[spec.name]]
            + spec.shape.as_list()[len(axes[spec.name]) :]
            for spec in signature.specs
        ]

    on_axes = [x for x in signature.limits if set(x.sizes) <= set().union(*axes.values())]
    shapes = min(map(shapes_past, on_axes), key=lambda shapes: sum(map(math.prod, shapes)))
    return {
        spec.name: np.zeros(shape, str if spec.dtype == tf.string else spec.dtype.as_numpy_dtype)
        for spec, shape in zip(signature.specs, shapes, strict=True)
    }


def respond(name, request):
    """The answer of the model itself to a request for the default signature."""
    if name.startswith("nsm"):
        return respond_to_graphs(name, _with_probabilities(request))
    outputs = model(name).serve(**tf.nest.map_structure(tf.constant, request))
    return {key: values.numpy() for key, values in outputs.items()}


def respond_to_graphs(name, request):
    """The answer of a state machine itself to a request with probabilities."""
    outputs = model(name).respond(tf.nest.map_structure(tf.constant, request))
    return {key: values.numpy() for key, values in outputs.items()}


def request(name, signature, *, size, batch=1):
    """A request whose free axes grow with `size`, and whose masks begin with true."""
    generator = np.random.default_rng(size)

    def objects(key, mask, *shape):
        values = generator.random((batch, *shape, 3), np.float32)
        return {key: values, mask: np.ones(values.shape[:-1], bool)}

    if name == "aligner":
        inputs = objects("before", "before_mask", size + 1) | objects("after", "after_mask", size)
        inputs["before_mask"][:, -1] = False
    elif name == "memory":
        inputs = objects("objects", "occupied", size + 1) | objects("seen", "seen_mask", size + 1)
        inputs["occupied"][:, -1] = False
    elif name == "episodic_qa":
        inputs = objects("observations", "observations_mask", size, size)
        inputs["question"] = generator.random((batch, 2), np.float32)
    elif name == "tracker":
        inputs = {key: np.repeat(v, batch, axis=0) for key, v in _second_frame(size).items()}
    else:
        inputs = _questions(size, batch)
        if signature.startswith(("probabilistic", "with_boxes")):
            inputs = _with_probabilities(inputs)
        if signature.startswith("with_boxes"):
            inputs["boxes"] = np.zeros((batch, size, 4), np.float32)
    return with_sizes(inputs, signature)


def with_sizes(inputs, signature):
    """The request with the length of each of its axes, if the signature takes those."""
    sizes = {
        size: np.full(len(values), length, np.int32)
        for key, values in inputs.items()
        for size, length in zip(_SIZES.get(key, ()), values.shape[1:], strict=False)
    }
    return inputs | sizes if signature.endswith("sized") else inputs


def tracker_start():
    return {key: part.numpy() for key, part in model("tracker").initial_state()._asdict().items()}


def tracker_frame(frame, count):
    """The first `count` of a row of objects, which lie far apart and move slowly."""
    places = np.arange(count)[None, :, None] * np.array([150.0, 90.0]) + [20 + frame, 50]
    return {"frame": np.full(1, frame, float), "detections": places, "mask": places[..., 0] > 0}


@functools.cache
def _second_frame(count):
    response = respond("tracker", tracker_start() | tracker_frame(0, count))
    return {key: response[key] for key in tracker_start()} | tracker_frame(1, count)


def _questions(size, batch):
    names = np.resize(np.array(["cat", "dog", "sofa"], object), (batch, size))
    edges = [(i, (i + 1) % size) for i in range(max(size - 1, 1))]
    return {
        "question": np.array(["What color is the cat" + " on the sofa" * size] * batch, object),
        "names": names,
        "attributes": np.resize(np.array(["red", "", "", "blue"], object), (batch, size, size)),
        "edges": np.array([edges] * batch, np.int32),
        "relations": np.resize(np.array(["on", "near"], object), (batch, len(edges))),
    }


def _with_probabilities(inputs):
    """The same graph, with as many blank choices after each label as the scene has objects."""
    inputs = {key: np.array(values) for key, values in inputs.items()}
    more = [(0, 0), (0, 0), (0, inputs["names"].shape[1])]
    for key in ("names", "relations"):
        inputs[key] = np.pad(inputs[key][..., None], more, constant_values="")
    for kind in ("name", "attribute", "relation"):
        inputs[f"{kind}_probabilities"] = inputs[f"{kind}s"].astype(bool).astype(np.float32)
    return inputs
