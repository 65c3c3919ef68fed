"""Runs a SavedModel through TensorFlow's C API, as a server does, with no Python TensorFlow.

Usage: python c_api.py LIBRARY. Each line of input is a job in JSON, with a model's "folder",
"feeds" (tensor name to dtype, shape and flat values) and "fetches" (key to tensor name). For each
it prints a line with "outputs" (key to shape and flat values), or with "error".
"""

import ctypes
import functools
import json
import sys
from ctypes import POINTER, c_char_p, c_int, c_int64, c_size_t, c_void_p

import numpy as np

STRING, STRING_BYTES = 7, 24
DTYPES = {1: np.float32, 2: np.float64, 3: np.int32, STRING: object, 9: np.int64, 10: np.bool_}

library = ctypes.CDLL(sys.argv[1])


class Output(ctypes.Structure):
    _fields_ = (("operation", c_void_p), ("index", c_int))


def call(name, *arguments, returns=c_void_p):
    function = getattr(library, f"TF_{name}")
    function.restype = returns
    result = function(*arguments)
    return c_void_p(result) if returns is c_void_p else result


def checked(name, *arguments):
    status = call("NewStatus")
    result = call(name, *arguments, status)
    if call("GetCode", status, returns=c_int):
        raise RuntimeError(call("Message", status, returns=c_char_p).decode())
    return result


def to_tensor(dtype, shape, values):
    array = np.array(values, DTYPES[dtype]).reshape(shape)
    size = array.size * STRING_BYTES if dtype == STRING else array.nbytes
    shape = (c_int64 * array.ndim)(*array.shape)
    tensor = call("AllocateTensor", dtype, shape, array.ndim, c_size_t(size))
    data = call("TensorData", tensor)
    if dtype != STRING:
        ctypes.memmove(data, array.tobytes(), size)
        return tensor
    for i, text in enumerate(array.flat):
        cell = c_void_p(data.value + i * STRING_BYTES)
        call("StringInit", cell)
        call("StringCopy", cell, text.encode(), c_size_t(len(text.encode())))
    return tensor


def from_tensor(tensor):
    rank, dtype = (call(name, tensor, returns=c_int) for name in ("NumDims", "TensorType"))
    shape = [call("Dim", tensor, axis, returns=c_int64) for axis in range(rank)]
    data, size = call("TensorData", tensor), call("TensorByteSize", tensor, returns=c_size_t)
    if dtype != STRING:
        return shape, np.frombuffer(ctypes.string_at(data, size), DTYPES[dtype]).tolist()
    texts = [
        ctypes.string_at(
            call("StringGetDataPointer", cell), call("StringGetSize", cell, returns=c_size_t)
        ).decode()
        for cell in map(c_void_p, range(data.value, data.value + size, STRING_BYTES))
    ]
    return shape, texts


def ends(graph, names):
    parts = [name.split(":") for name in names]
    found = [Output(call("GraphOperationByName", graph, n.encode()), int(i)) for n, i in parts]
    return (Output * len(found))(*found)


@functools.cache
def load(folder):
    graph, tags, options = call("NewGraph"), (c_char_p * 1)(b"serve"), call("NewSessionOptions")
    arguments = options, None, folder.encode(), tags, 1, graph, None
    return checked("LoadSessionFromSavedModel", *arguments), graph


def run(folder, feeds, fetches):
    session, graph = load(folder)
    inputs = (c_void_p * len(feeds))(*(to_tensor(*feed) for feed in feeds.values()))
    outputs = (c_void_p * len(fetches))()
    checked(
        "SessionRun",
        *(session, None, ends(graph, feeds), inputs, len(feeds)),
        *(ends(graph, fetches.values()), outputs, len(fetches), POINTER(c_void_p)(), 0, None),
    )
    return {key: from_tensor(c_void_p(t)) for key, t in zip(fetches, outputs, strict=True)}


def main():
    assert "tensorflow" not in sys.modules
    for line in sys.stdin:
        try:
            result = {"outputs": run(**json.loads(line))}
        except RuntimeError as error:
            result = {"error": str(error)}
        print(json.dumps(result), flush=True)


if __name__ == "__main__":
    main()
