"""Every export, moved elsewhere and run as a server would run it, with its graph optimisers."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from tensorflow_serving.apis import prediction_log_pb2

import nsm_keras as nsm
import tf_alignnet as an
from tests.conformance import cases, served
from tests.conformance.model_server import (
    ModelServer,
    RequestError,
    corner,
    post_to_real_server,
    runtime,
)
from tests.conformance.served import DEFAULT

STATE = an.tracking.TrackerState._fields


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    """From a model's name to its server, which starts when it is first needed."""
    started = {}

    def server_of(name):
        if name not in started:
            base = tmp_path_factory.mktemp(name)
            version = served.export(name, base / "first")
            assert [entry.name for entry in version.parent.iterdir()] == ["1"]
            started[name] = ModelServer(version.parent.rename(base / "moved") / "1", process)
        return started[name]

    with runtime() as process:
        yield server_of


# The two state machines share their checks, so only the tests of answers take both.
both_machines = pytest.mark.parametrize("name", served.MODELS)


@pytest.fixture(params=[name for name in served.MODELS if name != "nsm_sets"])
def name(request):
    return request.param


@pytest.fixture
def server(servers, name):
    return servers(name)


def signatures_to_run(name, server):
    """The first call of each signature takes seconds, as the server then optimises its graph."""
    return [DEFAULT, "sized"] if name == "nsm_sets" else list(server.signatures)


def assert_same(response, expected):
    assert response.keys() == expected.keys()
    for key, value in expected.items():
        assert response[key].shape == value.shape, key
        if value.dtype.kind == "f":
            cases.assert_close(response[key], value)
        else:
            np.testing.assert_array_equal(response[key].astype(str), value.astype(str), key)


def trimmed(response, like):
    return {key: values[corner(like[key].shape)] for key, values in response.items()}


def changed(request, key, place, value):
    values = request[key].copy()
    values[place] = value
    return request | {key: values}


@both_machines
def test_tensors_are_batch_first_and_nothing_needs_xla_or_python(server):
    signatures = server.signatures.values()
    tensors = [t for s in signatures for t in (*s.inputs.values(), *s.outputs.values())]
    assert {tensor.tensor_shape.dim[0].size for tensor in tensors} == {-1}
    functions = server.graph.graph_def.library.function
    nodes = [node for function in functions for node in function.node_def]
    assert not [node.op for node in nodes if "PyFunc" in node.op or node.op.startswith("Xla")]
    assert not [x for x in (*functions, *nodes) if x.attr["_XlaMustCompile"].b]


@pytest.mark.slow
def test_each_signature_has_a_sample_and_a_warm_up_that_get_the_models_answer(name, server):
    extra = server.folder / "assets.extra"
    samples = dict(server.read(file.read_text()) for file in extra.glob("*.json"))
    assert server.read((extra / "sample_request.json").read_text())[0] == DEFAULT
    expected = served.respond(name, samples[DEFAULT])
    records = tf.data.TFRecordDataset(str(extra / "tf_serving_warmup_requests"))
    warmed = set()
    for record in records.as_numpy_iterator():
        request = prediction_log_pb2.PredictionLog.FromString(record).predict_log.request
        signature = request.model_spec.signature_name
        inputs = {key: tf.make_ndarray(value) for key, value in request.inputs.items()}
        assert_same(server.run(signature, inputs), expected)
        assert_same(server.run(signature, samples[signature]), expected)
        warmed.add(signature)
    assert warmed == set(server.signatures)


@both_machines
def test_a_batch_gets_the_models_answer(name, server):
    expected = served.respond(name, served.request(name, DEFAULT, size=3, batch=2))
    for signature in signatures_to_run(name, server):
        request = served.request(name, signature, size=3, batch=2)
        assert_same(server.run(signature, request), expected)


@pytest.mark.parametrize("exported", [*served.MODELS, *served.OTHER_EXPORTS])
def test_every_size_of_every_signature_has_a_limit(exported):
    signatures = served.signatures(exported)
    assert {key: one.unlimited() for key, one in signatures.items()} == {k: [] for k in signatures}
    assert DEFAULT in signatures


def test_a_request_past_a_limit_is_refused(name, server):
    for key, signature in served.signatures(name).items():
        request = served.smallest_past_a_limit(signature)
        for called in (key, "sized" if key == DEFAULT else f"{key}_sized"):
            with pytest.raises(RequestError, match=r" is [\d x]+, and the limit is "):
                server.run(called, served.with_sizes(request, called))


def test_no_axis_broadcasts_and_no_rank_is_guessed(name, server):
    for signature in server.signatures:
        request = served.request(name, signature, size=3, batch=2)
        for key, values in request.items():
            wrong = [values[..., None], np.asarray(values[0], values.dtype)]
            # The number of attributes is free where no probabilities go with them.
            free = key == "attributes" and "attribute_probabilities" not in request
            axes = [axis for axis in range(values.ndim - free) if values.shape[axis] > 1]
            for part in [*wrong, *(values.take([0], axis) for axis in axes)]:
                with pytest.raises(
                    RequestError, match=r"has the shape \[.*\]. It must be"
                ) as error:
                    server.run(signature, request | {key: part})
                assert key in str(error.value)


@pytest.mark.parametrize("value", [np.nan, np.inf, -1e30])
def test_no_number_may_be_huge_or_nan(name, server, value):
    for signature in server.signatures:
        request = served.request(name, signature, size=3, batch=2)
        for key, values in request.items():
            if values.dtype.kind == "f" and not (key == "detections" and np.isnan(value)):
                place = (1, *[0] * (values.ndim - 1))
                with pytest.raises(RequestError, match=re.escape(f"{key}{list(place)} is ")):
                    server.run(signature, changed(request, key, place, value))


@pytest.mark.parametrize(
    ("name", "signature", "key", "place", "value", "message"),
    [
        ("aligner", DEFAULT, "after", (0, 1, 2), 1e12, "is 1e+12. It must be a number from -1e+09"),
        ("aligner", "sized", "num_after", 0, 4, "num_after[0] is 4. It must be from 0 to"),
        ("memory", "sized", "num_slots", 1, -1, "num_slots[1] is -1"),
        ("tracker", DEFAULT, "frame", 1, 0, "frame[1] is 0. It must be later than last_frame"),
        ("tracker", DEFAULT, "objects", (1, 2), 0, "occupied[1, 2] is true. It must be false"),
        ("tracker", DEFAULT, "next_id", 0, -1, "next_id[0] is -1"),
        ("tracker", DEFAULT, "next_id", 0, 2**31 - 1, "next_id[0] is 2147483647"),
        ("tracker", DEFAULT, "slot_ids", (0, 1), 3, "slot_ids[0, 1] is 3. It must be from 0 to"),
        ("tracker", DEFAULT, "slot_ids", (1, 2), 0, "It must differ from the id of every other"),
        ("nsm", DEFAULT, "question", 1, "", "question[1] is not valid. It must hold at least one"),
        ("nsm", "sized", "question", 0, " \t?", "question[0] is not valid"),
        ("nsm", DEFAULT, "edges", (0, 1, 1), 3, "missing object, at [scene, edge]] [[0 1]]"),
        ("nsm", DEFAULT, "edges", (1, 0, 0), -1, "missing object, at [scene, edge]] [[1 0]]"),
        ("nsm", DEFAULT, "names", (0, 2), "", "A relation refers to a missing object"),
        ("nsm", "sized", "num_objects", 0, 2, "A relation refers to a missing object"),
        ("nsm", "probabilistic", "name_probabilities", (0, 1), 90, "is 90. It must be a probab"),
        ("nsm", "probabilistic", "attribute_probabilities", (0, 1), -3, "is -3. It must be a"),
        ("nsm", "probabilistic_sized", "relation_probabilities", 1, 1.01, "is 1.01. It must be"),
    ],
)
def test_nonsense_is_named(name, server, signature, key, place, value, message):
    request = served.request(name, signature, size=3, batch=2)
    with pytest.raises(RequestError, match=re.escape(message)):
        server.run(signature, changed(request, key, place, value))


@pytest.mark.parametrize(
    ("name", "key", "mask", "blank", "value"),
    [
        ("aligner", "before", "before_mask", False, np.nan),
        ("memory", "seen", "seen_mask", False, np.inf),
        ("episodic_qa", "observations", "observations_mask", False, np.nan),
        ("tracker", "detections", "mask", False, 1e30),
        ("nsm", "edges", "relations", "", -1),
    ],
)
def test_a_masked_entry_may_hold_anything(name, server, key, mask, blank, value):
    request = changed(served.request(name, DEFAULT, size=3), mask, (0, 1), blank)
    expected = server.run(DEFAULT, request)
    assert_same(server.run(DEFAULT, changed(request, key, (0, 1), value)), expected)


@pytest.mark.parametrize("name", ["tracker"])
def test_the_tracker_takes_timestamps_and_unknown_values(name, server):
    request = changed(served.request(name, DEFAULT, size=3), "detections", (0, 1, 0), np.nan)
    request |= {"last_frame": np.array([1.7e15]), "frame": np.array([1.7e15 + 1])}
    assert server.run(DEFAULT, request)["track_id"].tolist() == [[0, -1, 2]]


@both_machines
def test_requests_that_the_server_pads_get_the_answers_that_they_get_alone(name, server):
    for twin in (key for key in signatures_to_run(name, server) if key.endswith("sized")):
        plain, sizes = twin.removesuffix("_sized") if "_" in twin else DEFAULT, (2, 5, 1, 2)
        together = server.run_together(twin, [served.request(name, twin, size=n) for n in sizes])
        for size, response in zip(sizes, together, strict=True):
            alone = server.run(plain, served.request(name, plain, size=size))
            assert_same(trimmed(response, alone), alone)


def test_without_the_lengths_a_padded_batch_is_refused(name, server):
    for plain in (signature for signature in server.signatures if not signature.endswith("sized")):
        twin = "sized" if plain == DEFAULT else f"{plain}_sized"
        with pytest.raises(RequestError, match=f"server pads a batch. Call the signature {twin},"):
            server.run_together(plain, [served.request(name, plain, size=n) for n in (2, 3)])


@pytest.mark.parametrize("name", ["nsm"])
def test_a_last_object_that_is_like_the_first_is_not_taken_for_padding(name, server):
    cat, dog = nsm.Object("cat"), nsm.Object("dog")
    related, alone = nsm.Scene([cat, dog, cat], [nsm.Relation(2, "on", 1)]), nsm.Scene([dog])
    for scenes in ([related, alone], [nsm.Scene([cat, cat])] * 2):
        request = nsm.make_request(scenes, ["Is there a cat?", "Is there a dog?"])
        assert_same(server.run("probabilistic", request), served.respond_to_graphs(name, request))


@pytest.mark.parametrize("name", ["memory"])
def test_padding_is_neither_remembered_nor_used_as_room(name, server):
    def taken(slots):
        empty = {"objects": np.zeros((1, slots, 3), "f"), "occupied": np.zeros((1, slots), bool)}
        two = served.with_sizes(served.request(name, DEFAULT, size=1) | empty, "sized")
        response, _ = server.run_together("sized", [two, served.request(name, "sized", size=4)])
        return response["occupied"].sum(), response["overflow"][0]

    assert taken(slots=5) == (2, 0)
    assert taken(slots=1) == (1, 1)


@pytest.mark.parametrize("name", ["tracker"])
def test_a_crowded_stream_does_not_change_how_another_is_searched(name, server):
    def second_frame(count):
        places = np.random.default_rng(0).random((2, 1, count, 2)) * [[[[400]]], [[[40]]]]
        first = served.tracker_start() | served.tracker_frame(0, count) | {"detections": places[0]}
        state = {key: values for key, values in server.run(DEFAULT, first).items() if key in STATE}
        return state | served.tracker_frame(1, count) | {"detections": places.sum(axis=0)}

    requests = [second_frame(86), second_frame(106)]
    together = server.run_together("sized", [served.with_sizes(r, "sized") for r in requests])
    alone = server.run(DEFAULT, requests[0])
    assert_same(trimmed(together[0], alone), alone)


@pytest.mark.parametrize("name", ["tracker"])
def test_streams_that_share_batches_keep_their_ids(name, server):
    counts = [[1, 2, 0, 2, 3, 1], [6, 4, 6, 0, 5, 6]]
    states = [served.tracker_start()] * 2
    for frame, frame_counts in enumerate(zip(*counts, strict=True)):
        requests = [
            served.with_sizes(state | served.tracker_frame(frame, max(count, 1)), "sized")
            | {"num_detections": np.array([count], np.int32)}
            for state, count in zip(states, frame_counts, strict=True)
        ]
        responses = server.run_together("sized", requests)
        states = [{key: response[key] for key in STATE} for response in responses]
        for count, response in zip(frame_counts, responses, strict=True):
            ids = response["track_id"][0].tolist()
            assert ids == [*range(count)] + [-1] * (len(ids) - count)


@pytest.mark.parametrize(
    ("name", "signature", "keys"),
    [
        ("aligner", DEFAULT, "after after_mask"),
        ("aligner", DEFAULT, "before before_mask"),
        ("memory", DEFAULT, "seen seen_mask"),
        ("memory", DEFAULT, "objects occupied"),
        ("episodic_qa", DEFAULT, "observations observations_mask"),
        ("tracker", DEFAULT, "detections mask"),
        ("tracker", DEFAULT, "objects occupied slot_ids"),
        ("nsm", DEFAULT, "edges relations"),
        ("nsm", DEFAULT, "names attributes edges relations"),
        ("nsm", "probabilistic", "edges relations relation_probabilities"),
        ("nsm_sets", DEFAULT, "edges relations"),
        ("nsm_sets", DEFAULT, "names attributes edges relations"),
    ],
)
def test_an_empty_json_list_is_answered_like_one_blank_entry(name, server, signature, keys):
    row = {key: values[0] for key, values in served.request(name, signature, size=3).items()}
    blanks = {
        key: np.zeros_like(row[key][:1], str if row[key].dtype == "O" else None)
        for key in keys.split()
    }
    empty = server.post(row | dict.fromkeys(blanks, ()), signature)
    blank = server.post(row | blanks, signature)
    # A blank slot is room for an object, and moves the aligner's null index.
    differs = {"after": {"indices", "probabilities"}, "objects": {"ids", "overflow"}}
    ignored = set() if name == "tracker" else differs.get(keys.split()[0], set())
    empty = {key: values for key, values in empty.items() if key not in ignored}
    assert_same(empty, trimmed({key: blank[key] for key in empty}, empty))


@pytest.mark.parametrize("name", ["memory"])
def test_an_empty_list_does_not_excuse_a_mismatch(name, server):
    row = {key: values[0] for key, values in served.request(name, DEFAULT, size=3).items()}
    with pytest.raises(RequestError, match=r"seen_mask has the shape \[1, 4\].*\[1, 0\] to agree"):
        server.post(row | {"seen": []})


def test_the_requests_in_the_docs_are_answered(servers):
    page = (Path(__file__).parents[2] / "docs/serving.md").read_text(encoding="utf-8")
    frame, scene, sized = re.findall(r"```json\n(.*?)```", page, re.DOTALL)
    memory, machine = servers("memory"), servers("nsm")
    assert memory.run(*memory.read(frame))["occupied"].tolist() == [[True, False]]
    assert machine.run(*machine.read(scene))["attention"].shape == (1, 2, 2)
    assert memory.run(*memory.read(sized))["ids"].tolist() == [[0]]


@pytest.mark.skipif(
    not shutil.which("tensorflow_model_server"), reason="tensorflow_model_server is not on PATH."
)
def test_a_real_server_answers_the_sample_request(name, server):
    sample = (server.folder / "assets.extra/sample_request.json").read_bytes()
    rows = post_to_real_server(server.folder.parent, sample)
    outputs = {key: np.array([row[key] for row in rows]) for key in rows[0]}
    assert_same(outputs, served.respond(name, server.read(sample)[1]))
