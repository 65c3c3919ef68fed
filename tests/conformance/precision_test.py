"""Every public layer and model under Keras's mixed precision."""

import numpy as np
import pytest
import tensorflow as tf

import nsm_keras as nsm
import tf_alignnet as an
from tests.conformance import cases
from tf_alignnet.keras2 import keras

# How far rounding may move an output, as a share of the outputs' range.
TOLERANCES = {"mixed_float16": 0.01, "mixed_bfloat16": 0.08}
IN_16_BITS = {
    an.PairwiseGraphNetwork,
    an.AlignNet,
    an.AlignNetRN,
    an.CompactGraphNetwork,
    an.RecurrentGraphNetwork,
    an.RelationNetwork,
    an.SequenceMemory,
    an.Transformer,
}


@pytest.fixture(params=TOLERANCES)
def policy(request):
    keras.mixed_precision.set_global_policy(request.param)
    yield request.param
    keras.mixed_precision.set_global_policy("float32")


def sixteen_bit_layers(layer):
    parts = [part for part in layer._flatten_layers() if isinstance(part, keras.layers.Dense)]
    return [part for part in parts if part.compute_dtype != "float32"]


def assert_near(actual, expected, policy):
    actual, expected = (tf.cast(values, tf.float32).numpy() for values in (actual, expected))
    possible = expected[expected > -1e8]
    np.testing.assert_allclose(actual, expected, rtol=0, atol=TOLERANCES[policy] * np.ptp(possible))


@pytest.mark.parametrize(
    ("kind", "policy"),
    # A layer that stays in float32 runs the same ops under either policy.
    [(kind, "mixed_float16") for kind in cases.CASES]
    + [(kind, "mixed_bfloat16") for kind in cases.CASES if kind in IN_16_BITS],
    indirect=["policy"],
    ids=lambda value: getattr(value, "__name__", value),
)
@pytest.mark.usefixtures("without_graphs")
def test_it_gives_what_float32_does_from_float32_weights(kind, policy):
    case = cases.CASES[kind]
    mixed, batch = case.built(), case.batch(2, 3)[0]
    actual = case.apply(mixed, batch)
    assert keras.mixed_precision.global_policy().name == policy
    assert bool(sixteen_bit_layers(mixed)) == (kind in IN_16_BITS)
    assert all(weight.dtype == tf.float32 for weight in mixed.trainable_weights)

    keras.mixed_precision.set_global_policy("float32")
    plain = case.built()
    plain.set_weights(mixed.get_weights())
    assert_near(actual, case.apply(plain, batch), policy)


@pytest.mark.parametrize(
    ("name", "policy"),
    [(name, "mixed_float16") for name in cases.TRAINED if name != "sets"]
    + [(name, "mixed_bfloat16") for name in ("AlignNet", "RelationNetwork", "sets")],
    indirect=["policy"],
)
@pytest.mark.usefixtures("without_graphs")
@pytest.mark.slow
def test_it_trains_and_is_stored_with_its_precision(name, policy, tmp_path):
    case = cases.TRAINED[name]
    model, batch = case.built(), case.batch(4, 3)
    case.compile(model)
    if scaled := isinstance(model.optimizer, keras.mixed_precision.LossScaleOptimizer):
        # The usual scale starts too high on purpose, and the first steps only lower it.
        model.optimizer = type(model.optimizer)(keras.optimizers.legacy.SGD(0.02), initial_scale=8)
    assert scaled == (model.compute_dtype == "float16")
    losses = model.fit(tf.data.Dataset.from_tensors(batch), epochs=2, verbose=0).history["loss"]
    assert losses[1] < losses[0]

    package = nsm if isinstance(model, nsm.NeuralStateMachine) else an
    package.save(model, tmp_path)
    keras.mixed_precision.set_global_policy("float32")
    loaded = package.load(tmp_path)
    assert (loaded(batch[0]).dtype, loaded.dtype_policy.name) == (
        tf.float32,
        model.dtype_policy.name,
    )
    np.testing.assert_array_equal(loaded(batch[0]), model(batch[0]))


def test_a_float32_model_stays_so_when_it_is_loaded(policy, tmp_path):
    an.save(an.AlignNet(features=3, dtype="float32"), tmp_path)
    assert not sixteen_bit_layers(an.load(tmp_path))


def test_raw_features_are_not_rounded(policy):
    sets = 1e6 + 100 * cases.random(2, 3, 3)  # Too large for float16, and all alike in bfloat16.
    batch = an.Corruption(max_add=0, max_drop=0)(sets, seed=[0, 0])
    mixed, plain = an.AlignNet(rounds=1), an.AlignNet(rounds=1, features=3, dtype="float32")
    mixed.adapt([batch])
    plain.set_weights(mixed.get_weights())
    assert_near(mixed(batch[0]), plain(batch[0]), policy)


def test_the_export_gives_the_models_answer(policy, tmp_path):
    model = cases.aligner()
    an.export(model, tmp_path)
    request = {name: tf.constant(value) for name, value in model.sample_request().items()}
    exported = tf.saved_model.load(str(tmp_path / "1"))
    served = exported.signatures["serving_default"](**request)["probabilities"]
    cases.assert_close(served, model.serve(**request)["probabilities"])
