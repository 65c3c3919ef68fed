"""Every export, moved elsewhere and run as a server would run it."""

import json
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from pathlib import Path
from typing import NamedTuple

import pytest
import tensorflow as tf
from tensorflow.core.protobuf import saved_model_pb2
from tensorflow_serving.apis import prediction_log_pb2

import nsm_keras as nsm
import tf_alignnet as an
from tests.conformance import cases

SERVED = {
    "aligner": cases.MODELS[an.AlignNet].built,
    "memory": lambda: an.ObjectMemory(cases.MODELS[an.AlignNet].built(), capacity=4),
    "episodic_qa": cases.MODELS[an.AlignNetRN].built,
    "tracker": lambda: cases.tracker().model,
    "nsm": cases.MODELS[nsm.NeuralStateMachine].built,
    "nsm_sets": cases.state_machine("sets"),
}


class Export(NamedTuple):
    model: object
    folder: Path
    graph: object

    def sample(self):
        """The sample REST request, from rows to columns."""
        rows = json.loads((self.folder / "assets.extra/sample_request.json").read_text())
        return {name: [row[name] for row in rows["instances"]] for name in rows["instances"][0]}

    def warmups(self):
        records = tf.data.TFRecordDataset(f"{self.folder}/assets.extra/tf_serving_warmup_requests")
        for record in records.as_numpy_iterator():
            request = prediction_log_pb2.PredictionLog.FromString(record).predict_log.request
            inputs = {name: tf.make_ndarray(value) for name, value in request.inputs.items()}
            yield request.model_spec.signature_name, {k: plain(v) for k, v in inputs.items()}

    def check(self, signature, request, outputs):
        """Compares a response with the Keras model's."""
        specs = self.graph.signature_def[signature].inputs
        inputs = {k: tf.constant(v, tf.as_dtype(specs[k].dtype)) for k, v in request.items()}
        if not isinstance(self.model, nsm.NeuralStateMachine):
            expected = self.model.serve(**inputs)
        elif signature == "probabilistic":
            expected = self.model.respond(inputs)
        else:
            expected = self.model.respond(
                {k: tf.concat([v] * len(inputs["question"]), 0) for k, v in self.certain.items()}
            )
        assert outputs.keys() == expected.keys()
        for name, value in expected.items():
            if value.dtype.is_floating:
                cases.assert_close(outputs[name], value)
            else:
                assert outputs[name] == plain(value.numpy())

    @property
    def certain(self):
        """The state machine's sample, in the form that has probabilities."""
        return dict(self.warmups())["probabilistic"]


def plain(array):
    return (array.astype(str) if array.dtype == object else array).tolist()


@pytest.fixture(scope="module", params=SERVED)
def export(request, tmp_path_factory):
    model, base = SERVED[request.param](), tmp_path_factory.mktemp("export")
    version = (nsm if request.param.startswith("nsm") else an).export(model, base / "first")
    assert [entry.name for entry in version.parent.iterdir()] == ["1"]
    folder = version.parent.rename(base / "moved") / "1"
    stored = saved_model_pb2.SavedModel.FromString((folder / "saved_model.pb").read_bytes())
    return Export(model, folder, stored.meta_graphs[0])


def test_tensors_are_batch_first_and_nothing_needs_xla_or_python(export):
    signatures = [s for name, s in export.graph.signature_def.items() if not name.startswith("__")]
    tensors = [t for s in signatures for t in (*s.inputs.values(), *s.outputs.values())]
    assert {tensor.tensor_shape.dim[0].size for tensor in tensors} == {-1}
    functions = export.graph.graph_def.library.function
    nodes = [node for function in functions for node in function.node_def]
    assert not [node.op for node in nodes if "PyFunc" in node.op or node.op.startswith("Xla")]
    assert not [x for x in (*functions, *nodes) if x.attr["_XlaMustCompile"].b]


def test_the_c_api_gives_the_models_outputs_for_the_sample_and_the_warm_up(export, tmp_path):
    doubled = {name: rows * 2 for name, rows in export.sample().items()}
    requests = [("serving_default", export.sample()), ("serving_default", doubled)]
    requests += export.warmups()
    assert requests[2] == requests[0]
    jobs = []
    for name, request in requests:
        signature = export.graph.signature_def[name]
        feeds = {t.name: [t.dtype, request[key]] for key, t in signature.inputs.items()}
        jobs.append({"feeds": feeds, "fetches": {k: t.name for k, t in signature.outputs.items()}})
    (tmp_path / "jobs.json").write_text(json.dumps(jobs))

    library = min(Path(tf.sysconfig.get_lib()).glob("libtensorflow_cc.*"))
    runner = Path(__file__).with_name("c_api.py")
    command = [sys.executable, "-I", runner, library, export.folder, tmp_path / "jobs.json"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert result.returncode == 0, result.stderr
    for request, outputs in zip(requests, json.loads(result.stdout), strict=True):
        export.check(*request, outputs)


@pytest.mark.skipif(
    not shutil.which("tensorflow_model_server"), reason="tensorflow_model_server is not on PATH."
)
def test_a_real_server_answers_the_sample_request(export):
    with (
        socket.create_server(("127.0.0.1", 0)) as one,
        socket.create_server(("127.0.0.1", 0)) as two,
    ):
        grpc, rest = (server.getsockname()[1] for server in (one, two))
    flags = [
        f"--port={grpc}",
        f"--rest_api_port={rest}",
        f"--model_base_path={export.folder.parent}",
    ]
    request = urllib.request.Request(
        f"http://127.0.0.1:{rest}/v1/models/default:predict",
        (export.folder / "assets.extra/sample_request.json").read_bytes(),
        {"Content-Type": "application/json"},
    )
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with subprocess.Popen(["tensorflow_model_server", *flags]) as server:
        try:
            deadline = time.monotonic() + 120
            while True:
                try:
                    rows = json.load(direct.open(request, timeout=60))["predictions"]
                    break
                except OSError:
                    if server.poll() is not None or time.monotonic() > deadline:
                        raise
                    time.sleep(0.5)
        finally:
            server.kill()
    outputs = {name: [row[name] for row in rows] for name in rows[0]}
    export.check("serving_default", export.sample(), outputs)
