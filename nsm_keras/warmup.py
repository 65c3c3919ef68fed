"""The files that go with an export: TF Serving's warm-up records, and a sample REST request."""

import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import tensorflow as tf
from tensorflow_serving.apis import predict_pb2, prediction_log_pb2

Request = Mapping[str, np.ndarray]


def write_samples(version: Path, requests: Mapping[str, Request]) -> None:
    """Stores a request for each signature, by its name. The REST sample is the default's."""
    extra = version / "assets.extra"
    extra.mkdir()
    with tf.io.TFRecordWriter(str(extra / "tf_serving_warmup_requests")) as writer:
        for signature, request in requests.items():
            message = predict_pb2.PredictRequest(
                model_spec={"signature_name": signature},
                inputs={name: tf.make_tensor_proto(values) for name, values in request.items()},
            )
            log = prediction_log_pb2.PredictionLog(predict_log={"request": message})
            writer.write(log.SerializeToString())

    instance = {name: values.tolist()[0] for name, values in requests["serving_default"].items()}
    text = json.dumps({"instances": [instance]}, default=bytes.decode)
    (extra / "sample_request.json").write_text(text + "\n", encoding="utf-8")
