"""What every public layer and model must be able to do."""

import inspect
import json

import numpy as np
import pytest
import tensorflow as tf

import nsm_keras as nsm
import tf_alignnet as an
from tests.conformance import cases
from tests.conformance.cases import assert_close
from tests.replicas import two_replicas
from tf_alignnet.keras2 import keras


def test_every_public_layer_has_a_case():
    public = [
        getattr(package, name) for package in (an, an.tracking, nsm) for name in package.__all__
    ]
    layers = {c for c in public if inspect.isclass(c) and issubclass(c, keras.layers.Layer)}
    layers.remove(nsm.StateMachine)  # The interface of the machines, which each have a case.
    assert {c for c in layers if not issubclass(c, keras.metrics.Metric)} == set(cases.CASES)


class Subject:
    """A layer whose weights are all off their start, with two batches and its outputs for them."""

    def __init__(self, kind):
        self.case = cases.CASES[kind]
        self.layer = self.case.built()
        assert type(self.layer) is kind
        rng = np.random.default_rng(0)
        for weight in self.layer.trainable_weights:
            weight.assign_add(rng.normal(0, 0.1, weight.shape).astype("f"))
        self.batch, self.larger = self.case.batch(2, 3)[0], self.case.batch(3, 4)[0]
        self.expected = self.case.apply(self.layer, self.batch)
        assert np.ptp(self.expected) > 0
        self.traced = tf.function(
            lambda inputs: self.case.apply(self.layer, inputs),
            input_signature=[cases.free_sizes(self.batch)],
            autograph=False,
        )


@pytest.fixture(scope="module", params=cases.CASES, ids=lambda kind: kind.__name__)
def subject(request):
    return Subject(request.param)


def test_its_config_and_weights_make_it_again(subject, tmp_path):
    layer, case = subject.layer, subject.case
    text = json.dumps(keras.saving.serialize_keras_object(layer))
    copy = keras.saving.deserialize_keras_object(json.loads(text))
    case.apply(copy, subject.batch)
    assert copy.get_config() == layer.get_config()

    if type(layer) in cases.MODELS:
        package = inspect.getmodule(layer).__name__.split(".")[0]
        package = {"nsm_keras": nsm, "tf_alignnet": an}[package]
        package.save(layer, tmp_path)
        copy = package.load(tmp_path)
    else:
        tf.train.Checkpoint(layer).write(f"{tmp_path}/weights")
        tf.train.Checkpoint(copy).read(f"{tmp_path}/weights").assert_consumed()
    assert_close(case.apply(copy, subject.batch), subject.expected)


def test_one_trace_serves_every_size(subject):
    assert_close(subject.traced(subject.batch), subject.expected)
    assert_close(subject.traced(subject.larger), subject.case.apply(subject.layer, subject.larger))
    assert subject.traced.experimental_get_tracing_count() == 1


@pytest.mark.slow
def test_it_can_be_part_of_a_saved_model(subject, tmp_path):
    module = tf.Module()
    module.apply, module.tables = subject.traced, getattr(subject.layer, "tables", [])
    module.weights = list(subject.traced.get_concrete_function().variables)
    tf.saved_model.save(module, str(tmp_path), signatures={})
    loaded = tf.saved_model.load(str(tmp_path))
    assert_close(loaded.apply(subject.batch), subject.expected)


def test_two_replicas_give_what_one_does(subject):
    strategy = two_replicas()
    with strategy.scope():
        mirrored = subject.case.built(seed=1)
    mirrored.set_weights(subject.layer.get_weights())
    halves = strategy.experimental_distribute_values_from_function(
        lambda replica: {
            name: tensor[replica.replica_id_in_sync_group, None]
            for name, tensor in subject.batch.items()
        }
    )
    outputs = strategy.run(lambda inputs: subject.case.apply(mirrored, inputs), [halves])
    assert_close(tf.concat(strategy.experimental_local_results(outputs), 0), subject.expected)
