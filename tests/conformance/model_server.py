"""A stand-in for TF Serving: its reading of JSON and its batching, in front of the real C API.

The behaviour follows the server's `json_tensor.cc` and `batching_util.cc`. It compares no tensor's
shape with the signature, so whatever is refused is refused by the export.
"""

import contextlib
import json
import socket
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

import numpy as np
import tensorflow as tf
from tensorflow.core.protobuf import saved_model_pb2

_JSON_TYPES = {"f": (int, float), "i": (int,), "b": (bool,), "O": (str,)}


class RequestError(Exception):
    """What a client gets in place of an answer."""


def parse(value, dtype):
    """A JSON value as an array. Its shape is read off first elements, so it ends at a `[]`."""
    shape, first, leaves = [], value, [value]
    while isinstance(first, list):
        shape.append(len(first))
        first = first[0] if first else None
    for length in shape:
        if not all(isinstance(item, list) and len(item) == length for item in leaves):
            raise RequestError("The lists are ragged.")
        leaves = [leaf for item in leaves for leaf in item]
    if not all(type(leaf) in _JSON_TYPES[np.dtype(dtype).kind] for leaf in leaves):
        raise RequestError(f"A value is not of the type {dtype}.")
    return np.array(leaves, dtype).reshape(shape)


def merge(arrays):
    """One batch, as under `pad_variable_length_inputs`: each array's first element pads it."""
    if len({array.ndim for array in arrays}) > 1:
        raise RequestError("The ranks differ.")
    longest, parts = np.max([array.shape for array in arrays], axis=0)[1:], []
    for array in arrays:
        padded = np.empty((len(array), *longest), array.dtype)
        if padded.size > array.size:
            if not array.size:
                raise RequestError("An empty tensor cannot be padded.")
            padded[...] = array.flat[0]
            padded[corner(array.shape)] = array
        elif array.size:
            padded = array
        parts.append(padded)
    return np.concatenate(parts)


def corner(shape):
    """The index of the leading part of an array that has this shape."""
    return tuple(slice(length) for length in shape)


@contextlib.contextmanager
def runtime():
    """A process without Python TensorFlow, in which any number of models are served."""
    library = min(Path(tf.sysconfig.get_lib()).glob("libtensorflow_cc.*"))
    command = [sys.executable, "-I", Path(__file__).with_name("c_api.py"), library]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as run:
        try:
            yield run
        finally:
            run.kill()


class ModelServer:
    """Serves one version folder, in a process from `runtime`."""

    def __init__(self, folder, process):
        stored = saved_model_pb2.SavedModel.FromString((folder / "saved_model.pb").read_bytes())
        self.folder, self.graph = folder, stored.meta_graphs[0]
        self.signatures = {k: v for k, v in self.graph.signature_def.items() if k[0] != "_"}
        self._process = process

    def run(self, signature, request, output_filter=None):
        """From arrays to arrays, as over gRPC."""
        definition = self.signatures[signature]
        if request.keys() != set(definition.inputs):
            raise RequestError(f"The inputs must be {sorted(definition.inputs)}.")
        job = {
            "folder": str(self.folder),
            "feeds": {
                info.name: [info.dtype, request[key].shape, request[key].ravel().tolist()]
                for key, info in definition.inputs.items()
            },
            "fetches": {k: definition.outputs[k].name for k in output_filter or definition.outputs},
        }
        print(json.dumps(job, default=_plain), file=self._process.stdin, flush=True)
        result = json.loads(self._process.stdout.readline())
        if "error" in result:
            raise RequestError(result["error"])
        return {
            key: np.array(values, _dtype(definition.outputs[key])).reshape(shape)
            for key, (shape, values) in result["outputs"].items()
        }

    def run_together(self, signature, requests):
        """Each request's rows of the answer to their merged batch. Outputs keep their padding."""
        merged = {name: merge([request[name] for request in requests]) for name in requests[0]}
        response = self.run(signature, merged)
        ends = np.cumsum([len(next(iter(request.values()))) for request in requests])
        assert {len(values) for values in response.values()} == {ends[-1]}
        parts = [np.split(values, ends[:-1]) for values in response.values()]
        return [dict(zip(response, rows, strict=True)) for rows in zip(*parts, strict=True)]

    def read(self, body):
        """The signature and the arrays of a REST request in the row format."""
        body = json.loads(body)
        signature = body.get("signature_name", "serving_default")
        return signature, {
            name: parse([row[name] for row in body["instances"]], _dtype(info))
            for name, info in self.signatures[signature].inputs.items()
        }

    def post(self, row, signature="serving_default"):
        """The prediction for one instance, which is sent as JSON."""
        body = json.dumps({"signature_name": signature, "instances": [row]}, default=_plain)
        return self.run(*self.read(body))


def post_to_real_server(base, body):
    """The predictions of a `tensorflow_model_server` that is started on `base` for one request."""
    with (
        socket.create_server(("127.0.0.1", 0)) as one,
        socket.create_server(("127.0.0.1", 0)) as two,
    ):
        grpc, rest = (port.getsockname()[1] for port in (one, two))
    flags = [
        f"--port={grpc}",
        f"--rest_api_port={rest}",
        f"--model_base_path={base}",
    ]
    request = urllib.request.Request(
        f"http://127.0.0.1:{rest}/v1/models/default:predict",
        body,
        {"Content-Type": "application/json"},
    )
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with subprocess.Popen(["tensorflow_model_server", *flags]) as process:
        try:
            deadline = time.monotonic() + 120
            while True:
                try:
                    return json.load(direct.open(request, timeout=60))["predictions"]
                except OSError:
                    if process.poll() is not None or time.monotonic() > deadline:
                        raise
                    time.sleep(0.5)
        finally:
            process.kill()


def _plain(value):
    return value.decode() if isinstance(value, bytes) else value.tolist()


def _dtype(info):
    return tf.as_dtype(info.dtype).as_numpy_dtype
