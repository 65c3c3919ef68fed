"""Writes a SavedModel that needs TensorFlow alone, laid out for TF Serving."""

import base64
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow_serving.apis import prediction_log_pb2

from alignnet_io.files import outputs
from alignnet_io.files.paths import PathLike, local

DEFAULT = "serving_default"

Sample = Mapping[str, np.ndarray]


def export(
    functions: Mapping[str, Any],
    samples: Mapping[str, Sample],
    base: PathLike,
    tables: Iterable[Any] = (),
) -> Path:
    """Writes the next numeric version folder under `base`, whole or not at all, and returns it.

    Each signature has a `tf.function` and a valid request. `tables` holds their lookup tables.
    """
    base = local(base)
    # Only variables, tables and traced graphs are stored, and no Keras or TF-GNN object.
    module = tf.Module()
    module.serve, module.tables = functions[DEFAULT], list(tables)
    graphs = {name: function.get_concrete_function() for name, function in functions.items()}
    module.weights = [variable for graph in graphs.values() for variable in graph.variables]
    options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
    with outputs.staging(base) as staging:
        tf.saved_model.save(module, str(staging / "new"), graphs, options)
        _write_samples(staging / "new", samples)
        versions = [int(entry.name) for entry in base.iterdir() if entry.name.isdecimal()]
        return (staging / "new").rename(base / str(max(versions, default=0) + 1))


def _write_samples(version: Path, samples: Mapping[str, Sample]) -> None:
    """Stores a warm-up record and a REST request for each signature."""
    folder = version / "assets.extra"
    folder.mkdir()
    with tf.io.TFRecordWriter(str(folder / "tf_serving_warmup_requests")) as writer:
        for signature, sample in samples.items():
            inputs = {name: tf.make_tensor_proto(values) for name, values in sample.items()}
            request = {"model_spec": {"signature_name": signature}, "inputs": inputs}
            log = prediction_log_pb2.PredictionLog(predict_log={"request": request})
            writer.write(log.SerializeToString())
    for signature, sample in samples.items():
        body: dict[str, Any] = {} if signature == DEFAULT else {"signature_name": signature}
        file = f"sample_request_{signature}.json" if body else "sample_request.json"
        body["instances"] = [{name: values.tolist()[0] for name, values in sample.items()}]
        (folder / file).write_text(json.dumps(body, default=_as_json) + "\n", encoding="utf-8")


def _as_json(string: bytes) -> str | dict[str, str]:
    """Text as itself, and other bytes as TF Serving's REST API takes them."""
    try:
        return string.decode()
    except UnicodeDecodeError:
        return {"b64": base64.b64encode(string).decode()}
