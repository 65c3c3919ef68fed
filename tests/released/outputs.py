"""What stored things give, as JSON values. `make` records them, and the tests compare with that.

Only public names are used here, so the same code runs on a release and on today's code.
"""

import contextlib
import io
import json
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import tensorflow as tf
import tensorflow_datasets as tfds
import tf_keras as keras

import nsm_keras as nsm
import tf_alignnet as an
import tfds_builders  # noqa: F401  (registers the datasets)
from alignnet_io.scenes import read_scene
from train import cli

STATE_FRAME = 30  # A tracker's stored state has seen the frames before this one.

_IMPOSSIBLE = -100.0  # Logits below this all mean "never", whatever constant masks them.
_TOLERANCE = {"rtol": 1e-3, "atol": 1e-4}  # Other processors round differently.


def read(path):
    return json.loads(Path(path).read_bytes())


def plain(value):
    """Tensors, arrays and bytes, at any depth, as JSON values."""
    if isinstance(value, dict):
        return {name: plain(part) for name, part in value.items()}
    if isinstance(value, list | tuple):
        return [plain(part) for part in value]
    if isinstance(value, tf.RaggedTensor):
        return plain(value.to_list())
    if isinstance(value, tf.Tensor | np.ndarray | np.generic | pd.Series):
        return plain(np.asarray(value).tolist())
    return value.decode() if isinstance(value, bytes) else value


def assert_same(actual, expected, where="outputs"):
    """Floats must be close, and all else equal. `actual` may have more keys."""
    if isinstance(expected, dict):
        for name, part in expected.items():
            assert name in actual, f"{where} lacks {name}"
            assert_same(actual[name], part, f"{where}/{name}")
        return
    assert np.shape(actual) == np.shape(expected), f"{where} has another shape"
    if np.asarray(expected).dtype.kind == "f":
        np.testing.assert_allclose(actual, expected, err_msg=where, **_TOLERANCE)
    else:
        assert actual == expected, f"{where} differs"


def alignnet(*words):
    """Runs the command, and returns its status, standard output and standard error."""
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        status = cli.main(list(words))
    return status, out.getvalue(), err.getvalue()


def load(path):
    """The model in a folder or a Keras file. State machines' names start with "nsm"."""
    if Path(path).suffix == ".keras":
        return keras.models.load_model(path, compile=False)
    return (nsm if Path(path).name.startswith("nsm") else an).load(path)


def of_model(model):
    """A model's outputs for the inputs in the working folder."""
    inputs = read("inputs.json")
    if isinstance(model, nsm.TreeStateMachine):
        return answers(model, nsm.Scene.from_dict(read("scene.json")), inputs["questions"])
    if isinstance(model, nsm.NeuralStateMachine):
        scene = nsm.Scene.from_dict(read("scene.json"))
        questions = inputs["questions"]
        answer = model.ask(scene, questions[0])
        request = nsm.make_request([scene] * len(questions), questions)
        return {
            "answer": answer.text,
            "confidence": answer.confidence,
            "weights": plain([step.weights for step in answer.trace]),
            "probabilities": plain(np.exp(model(model.encoder(request)))),
        }
    kind = next(c for c in (an.AlignNet, an.AlignNetRN, an.RelationNetwork) if isinstance(model, c))
    batch = {name: tf.constant(value) for name, value in inputs[kind.__name__].items()}
    return {"logits": plain(np.maximum(model(batch), _IMPOSSIBLE))}


def answers(model, scene, questions):
    asked = {question: model.ask(scene, question) for question in questions}
    return {q: {"answer": a.text, "confidence": a.confidence} for q, a in asked.items()}


def of_graphs(path, questions):
    """What the one graph in a file of photo graphs holds, and the stored tree model's answers."""
    scene, model = read_scene(path), load("models/nsm_tree_tuned")
    return {
        "objects": dict(enumerate(plain(scene.to_dict()["objects"]))),
        "relations": dict(enumerate(plain(scene.to_dict()["relations"]))),
        "answers": {question: model.ask(scene, question).guess for question in questions},
    }


def of_forecasts(run, recording):
    """The ids that the memory of a run on the moving walks gives to a recording's arrays."""
    given = an.forecasting.Recording(*map(np.array, recording))
    return plain(an.load(Path(run, "memory")).ids([given])[0])


def of_tracker(folder):
    """The ids of a tracker's whole table, and those of its stream from the stored state on."""
    tracker, table = an.Tracker.load(folder / "tracker"), pd.read_csv(folder / "detections.csv")
    results = {"table": tracker.track(table)}
    tracker.load_state(folder / "state.npz")
    later = table[table["frame"] >= STATE_FRAME].groupby("frame")
    results["stream"] = pd.concat([tracker.update(rows) for _, rows in later])
    return {
        name: {column: plain(tracks[column]) for column in ("track_id", "track_confidence")}
        for name, tracks in results.items()
    }


def signatures(name):
    """The signatures of a fresh export of one of the stored models."""
    with tempfile.TemporaryDirectory() as base:
        if name.startswith("tracker"):
            folder = an.Tracker.load("trackers/boxes/tracker").export(base)
        elif name == "memory":
            memory = an.ObjectMemory(an.load("models/compact_counted"), capacity=4)
            folder = an.export(memory, base)
        else:
            folder = (nsm if name.startswith("nsm") else an).export(load(f"models/{name}"), base)
        return tf.saved_model.load(str(folder))


def specs(signature):
    """The type and shape of a signature's tensors."""
    groups = {
        "inputs": signature.structured_input_signature[1],
        "outputs": signature.structured_outputs,
    }
    return {
        group: {
            name: {"dtype": spec.dtype.name, "shape": spec.shape.as_list()}
            if spec.shape.rank is not None
            else {"dtype": spec.dtype.name, "shape": None}
            for name, spec in tensors.items()
        }
        for group, tensors in groups.items()
    }


def respond(signature, request, input_specs):
    """A signature's answer to a request of JSON values."""
    tensors = {k: tf.constant(v, input_specs[k]["dtype"]) for k, v in request.items()}
    return plain(signature(**tensors))


def generate(name, data_dir, limit, **arguments):
    """The builder of a dataset, prepared with the first `limit` examples of each split."""
    builder = tfds.builder(name, data_dir=data_dir, **arguments)
    builder.download_and_prepare(
        download_config=tfds.download.DownloadConfig(max_examples_per_split=limit)
    )
    return builder


def of_dataset(builder):
    """Every example of a prepared dataset, by split and number, with each feature's type."""
    examples = {}
    for split in builder.info.splits:
        dataset = builder.as_dataset(split)
        examples[split] = {
            "count": len(dataset),
            "dtypes": tf.nest.map_structure(lambda spec: spec.dtype.name, dataset.element_spec),
            **dict(enumerate(map(plain, dataset))),
        }
    return examples
