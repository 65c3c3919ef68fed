"""The exporter's checks, on a model that is small enough to follow by hand."""

import re

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

import tf_alignnet as an
from alignnet_io.export import checks, limits, signatures
from alignnet_io.export.checks import Input, bounded
from tests.conformance.model_server import ModelServer, RequestError, runtime


class Unchecked:
    """Sums the exponentials of the points that are present."""

    def serve(self, points, mask):
        total = tf.reduce_sum(tf.where(mask[..., None], tf.exp(points), 0.0), axis=[1, 2])
        return {"total": total, "count": tf.reduce_sum(tf.cast(mask, tf.int32), axis=1)}

    def input_signature(self):
        points = tf.TensorSpec([None, None, 2], tf.float32, "points")
        return [points, tf.TensorSpec([None, None], tf.bool, "mask")]

    def sample_request(self):
        return {"points": np.zeros((1, 1, 2), np.float32), "mask": np.ones((1, 1), bool)}


class Checked(Unchecked):
    limits = (limits.Limit(["points"], 9, "Thin them"), limits.Limit(["batch", "points"], 40))

    def input_checks(self):
        return {"points": Input(["points"], [bounded([1e6])], "mask"), "mask": Input(["points"])}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with runtime() as process:
        yield ModelServer(an.export(Checked(), tmp_path_factory.mktemp("checked")), process)


def one_point(value):
    return {"points": np.full((1, 1, 2), value, np.float32), "mask": np.ones((1, 1), bool)}


@settings(max_examples=50, deadline=None, derandomize=True)
@given(st.lists(st.lists(st.booleans(), min_size=1, max_size=6), min_size=1, max_size=5))
def test_padding_never_counts(server, masks):
    requests = [
        {
            "points": np.zeros((1, len(mask), 2), np.float32),
            "mask": np.array([mask]),
            "num_points": np.array([len(mask)], np.int32),
        }
        for mask in masks
    ]
    responses = server.run_together("sized", requests)
    assert [response["total"][0] for response in responses] == [2 * sum(mask) for mask in masks]


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.lists(st.lists(st.booleans(), min_size=1, max_size=3), min_size=1, max_size=3))
def test_without_lengths_a_batch_is_right_or_is_refused_only_if_it_was_padded(server, masks):
    requests = [
        {"points": -np.random.default_rng(i).random((1, len(mask), 2)), "mask": np.array([mask])}
        for i, mask in enumerate(masks)
    ]
    if any(mask[0] and len(mask) < max(map(len, masks)) for mask in masks):
        with pytest.raises(RequestError, match="last entry along points only repeats"):
            server.run_together("serving_default", requests)
    else:
        responses = server.run_together("serving_default", requests)
        assert [response["count"][0] for response in responses] == list(map(sum, masks))


def test_a_batch_of_constants_is_answered(server):
    request = {"points": np.zeros((2, 3, 2)), "mask": np.ones((2, 3), bool)}
    assert server.run("serving_default", request)["count"].tolist() == [3, 3]


@pytest.mark.parametrize(
    ("within", "past", "message"),
    [
        ((1, 9), (1, 10), "points is 10, and the limit is 9. Thin them."),
        ((5, 8), (6, 7), "batch x points is 6 x 7, and the limit is 40. Send less at once."),
        ((40, 0), (41, 0), "batch x points is 41 x 1, and the limit is 40. Send less at once."),
    ],
)
def test_python_and_the_server_have_the_same_limits(server, within, past, message):
    def served(batch, points):
        request = {"points": np.zeros((batch, points, 2)), "mask": np.ones((batch, points), bool)}
        server.run("serving_default", request)

    def in_python(batch, points):
        limits.require(Checked.limits, batch=batch, points=points)

    for send in (served, in_python):
        send(*within)
        with pytest.raises((RequestError, ValueError), match=re.escape(message)):
            send(*past)


def test_a_measure_is_the_largest_in_all_its_inputs_and_waits_for_earlier_limits():
    inputs = {
        "a": Input(measures={"letters": checks.characters}),
        "b": Input(measures={"letters": checks.characters, "value": tf.strings.to_number}),
    }
    bounds = [limits.Limit(["letters"], 3), limits.Limit(["value"], 50)]
    check = tf.function(lambda request: checks.check_limits(request, inputs, bounds))
    assert check({"a": tf.constant(["été"]), "b": tf.constant(["50", "1"])})["b"][0] == "50"
    for b, message in [("51", "value is 51,"), ("no number", "letters is 9,")]:
        with pytest.raises(tf.errors.InvalidArgumentError, match=message):
            check({"a": tf.constant(["x"]), "b": tf.constant(["1", b])})


def test_what_no_limit_bounds_is_listed():
    specs = [tf.TensorSpec([None, None], tf.string, "words")]
    inputs = {"words": Input(["length"], measures={"letters": checks.characters})}
    bare = signatures.Signature(dict, specs, inputs, {})
    assert bare.unlimited() == ["batch", "length", "words"]
    assert bare._replace(limits=[limits.Limit(["batch", "letters"], 9)]).unlimited() == ["length"]


def test_the_limit_follows_the_typical_values(server):
    assert server.run("serving_default", one_point(-1e11))["total"] == 0
    with pytest.raises(RequestError, match=r"is -2e\+12. It must be a number from -1e\+12 to"):
        server.run("serving_default", one_point(-2e12))


@pytest.mark.parametrize(
    ("value", "message"), [(np.nan, r"points\[0, 0, 0\] is nan"), (100, "total is not finite")]
)
def test_a_request_fails_whichever_outputs_it_asks_for(server, value, message):
    with pytest.raises(RequestError, match=message):
        server.run("serving_default", one_point(value), output_filter=["count"])


def test_a_model_that_declares_nothing_is_still_exported(tmp_path):
    loaded = tf.saved_model.load(an.export(Unchecked(), tmp_path))
    assert list(loaded.signatures) == ["serving_default"]
    assert loaded.serve(**one_point(0.0))["total"] == 2


def test_a_declaration_that_does_not_fit_stops_the_export(tmp_path):
    model = Checked()
    model.input_checks = lambda: {"points": Input(), "mask": Input(["points"])}
    with pytest.raises(ValueError, match=r"points has the shape .* do not fit"):
        an.export(model, tmp_path)
    assert not list(tmp_path.iterdir())
