"""The files that go with an export: TF Serving's warm-up records, and a sample REST request."""

import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import tensorflow as tf
from tensorflow_serving.apis import prediction_log_pb2


def write_samples(version: Path, request: Mapping[str, np.ndarray]) -> None:
    """Stores one batch of inputs of `serving_default` in both forms, in a SavedModel's folder."""
    extra = version / "assets.extra"
    extra.mkdir()
    log = prediction_log_pb2.PredictionLog()
    log.predict_log.request.model_spec.signature_name = "serving_default"
    for name, values in request.items():
        log.predict_log.request.inputs[name].CopyFrom(tf.make_tensor_proto(values))
    with tf.io.TFRecordWriter(str(extra / "tf_serving_warmup_requests")) as writer:
        writer.write(log.SerializeToString())

    columns = [values.tolist() for values in request.values()]
    rows = [dict(zip(request, row, strict=True)) for row in zip(*columns, strict=True)]
    (extra / "sample_request.json").write_text(json.dumps({"instances": rows}) + "\n", "utf-8")
