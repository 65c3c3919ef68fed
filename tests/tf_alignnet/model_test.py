import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

import tf_alignnet as an
from tf_alignnet import alignment
from tf_alignnet.graph import CANDIDATES, max_at_nodes
from tf_alignnet.keras2 import keras, tfgnn

VARIANTS = {
    "default": {},
    "compact": {"differences": True, "placement": "learned", "rounds": 2},
    "transformer": {"core": "transformer", "rounds": 1},
}


@pytest.fixture(scope="module", params=[*VARIANTS, "recurrent"])
def untrained(request):
    keras.utils.set_random_seed(0)
    small = {"core": an.RecurrentGraphNetwork(edge_sizes=(8, 8), node_sizes=(8, 4))}
    model = an.AlignNet(features=3, **VARIANTS.get(request.param, small))
    if isinstance(model.core, an.PairwiseGraphNetwork):
        # It starts with no two objects alike, and later rounds hear only of those that are.
        bias = model.core.of_objects.dense.bias
        bias.assign(-tf.ones_like(bias))
    return model


def batch(seed, count=3):
    objects = np.random.default_rng(seed).random((count, 4, 3))
    return an.Corruption(overflow=0.3)(objects, seed=[seed, 0])


def adjacency(model, inputs):
    return alignment.probabilities(model(inputs)).numpy()


@settings(max_examples=4)
@given(st.integers(0, 999))
def test_an_example_is_scored_alike_alone_in_a_batch_and_padded(untrained, seed):
    inputs, _ = batch(seed)
    together = adjacency(untrained, inputs)
    np.testing.assert_allclose(together.sum(axis=1), 1, atol=1e-5)
    alone = adjacency(untrained, {key: value[1:2] for key, value in inputs.items()})
    np.testing.assert_allclose(alone[0], together[1], atol=1e-5)

    def pad(key, slots, value):
        widths = [(0, 0), (0, slots), (0, 0)][: inputs[key].ndim]
        return np.pad(inputs[key], widths, constant_values=value)

    padded = {
        "before": pad("before", 2, np.nan),
        "before_mask": pad("before_mask", 2, False),
        "before_padding": pad("before_padding", 2, True),
        "after": pad("after", 3, np.nan),
        "after_mask": pad("after_mask", 3, False),
    }
    wide = adjacency(untrained, padded)
    np.testing.assert_allclose(wide[:, [0, 1, 2, 3, 7], :4], together, atol=1e-5)
    np.testing.assert_allclose(wide[:, 7, 4:], 1, atol=1e-6)


def test_gradients_pass_through_soft_alignment_to_every_weight_and_both_lists(untrained):
    inputs, _ = batch(0, count=16)
    lists = [inputs["before"], inputs["after"]]
    masks = {name: inputs[name] for name in ("before_mask", "after_mask")}
    kernels = [v for v in untrained.trainable_variables if "kernel" in v.name]
    with tf.GradientTape() as tape:
        tape.watch(lists)
        loss = tf.reduce_sum(untrained.decode(*lists, **masks).soft_aligned ** 2)
    for gradient in tape.gradient(loss, lists + kernels):
        assert 0 < np.abs(tf.convert_to_tensor(gradient)).max() < np.inf


def test_lists_of_no_slots_align(untrained):
    assert untrained.align(np.ones((2, 3)), []).indices.tolist() == [0, 0]
    assert untrained.align([], np.ones((2, 3))).added.tolist() == [True, True]


def test_the_config_rebuilds_the_model(untrained):
    copy = an.AlignNet.from_config(untrained.get_config())
    copy.set_weights(untrained.get_weights())
    np.testing.assert_array_equal(copy(batch(0)[0]), untrained(batch(0)[0]))


def test_the_quick_gradient_of_max_pooling_is_tensorflows():
    graph = an.bipartite_graph(batch(0)[0])
    values = tf.random.stateless_uniform([graph.edge_sets["candidates"].total_size, 5], [0, 0])
    gradients = []
    for training in (True, False):
        with tf.GradientTape() as tape:
            tape.watch(values)
            total = tf.reduce_sum(max_at_nodes(graph, tfgnn.TARGET, values, training) ** 2)
        gradients.append(tape.gradient(total, values))
    np.testing.assert_allclose(*gradients)


def test_the_defaults_edges_start_with_nothing_of_the_two_objects():
    model, (inputs, _) = an.AlignNet.from_preset(features=3), batch(0, count=16)
    others = inputs | {"before": 1 - inputs["before"], "after": 3 * inputs["after"]}
    first, second = (model.encoder(an.bipartite_graph(x)) for x in (inputs, others))
    edges = first.edge_sets[CANDIDATES]
    assert list(edges.features) == [tfgnn.HIDDEN_STATE]
    np.testing.assert_array_equal(
        edges[tfgnn.HIDDEN_STATE], second.edge_sets[CANDIDATES][tfgnn.HIDDEN_STATE]
    )
    assert not np.allclose(adjacency(model, inputs), adjacency(model, others))
    assert model.placement == "counted"


def test_the_default_learns_a_similarity_that_no_distance_has():
    def turned(inputs, targets):
        return inputs | {"after": -tf.roll(inputs["after"], 1, axis=2)}, targets

    sets = np.random.default_rng(0).random((1600, 4, 4))
    pairs = an.make_pairs(sets, noise=0.02).batch(32).map(turned)
    keras.utils.set_random_seed(0)
    model = an.AlignNet.from_preset(steps=3 * len(pairs))
    model.fit(pairs, epochs=3, verbose=0)
    many = np.random.default_rng(1).random((1, 30, 4), "f")
    found = model.decode(many, -np.roll(many, 1, axis=2)[:, ::-1]).indices.numpy()[0]
    assert np.mean(found == np.arange(30)[::-1]) > 0.9


def test_the_paper_preset_has_the_published_sizes_and_takes_a_step():
    model = an.AlignNet.from_preset("paper")
    pairs = an.make_pairs(np.random.default_rng(0).random((2, 8, 6)), resample=False).batch(2)
    model.adapt(pairs)
    widths = [v.shape[1] for v in model.core.edge_update.weights if "kernel" in v.name]
    assert widths == [128, 256, 512, 1024]
    widths = [v.shape[1] for v in model.core.node_update.weights if "kernel" in v.name]
    assert widths == [32, 32, 7]
    assert isinstance(model.optimizer, keras.optimizers.RMSprop)
    assert float(model.optimizer.learning_rate) == pytest.approx(2e-4)
    start = [v.numpy() for v in model.trainable_variables]
    assert np.isfinite(model.fit(pairs, verbose=0).history["loss"][0])
    assert all(
        (v.numpy() != s).any() for v, s in zip(model.trainable_variables, start, strict=True)
    )


def test_fit_learns_features_of_any_scale_and_carries_over_to_more_slots(trained, sets, noise):
    for objects in (sets[2000:], sets[2000:].reshape(-1, 20, 4)):
        pairs = an.make_pairs(objects, noise=noise, seed=1).batch(250)
        assert an.evaluate(trained, pairs)["accuracy"] > 0.99


def test_the_trained_model_solves_the_papers_examples(trained, sets):
    a, b, c, d, _ = sets[-1]
    none = np.zeros(4)
    for before, after, expected in [
        ([a, b, c, d], [b, none, none, a], [3, 0, 4, 4]),
        ([a, none, c, none], [b, c, d, a], [3, 0, 1, 2]),
        ([a, b, none, d], [a, d, b, none], [0, 2, 4, 1]),
    ]:
        masks = {"before_mask": np.any(before, axis=1), "after_mask": np.any(after, axis=1)}
        assert trained.align(before, after, **masks).indices.tolist() == expected


def test_align_reports_added_and_dropped_for_lists_of_unequal_size(trained, sets):
    a, b, c, d, e = sets[-1]
    result = trained.align([a, b, c], [d, c, e, a])
    assert result.indices.tolist() == [3, 4, 1]
    assert result.added.tolist() == [True, False, True, False]
    assert result.dropped.tolist() == [False, True, False]
    np.testing.assert_allclose(result.aligned, [a, 0 * b, c], rtol=1e-6)
    np.testing.assert_allclose(result.soft_aligned[0], a, rtol=0.05)
    assert result.probabilities.shape == (5, 3)


def test_one_to_one_gives_an_object_to_one_of_two_twins(trained, sets):
    a = sets[-1, 0]
    assert trained.align([a, a], [a], one_to_one=True).indices.tolist() == [0, 1]


def test_sparse_candidates_that_include_the_truth_give_the_same_answer(trained, sets):
    inputs = {"before": sets[-1:], "after": sets[-1:, ::-1]}
    candidates = np.int32([[[4, 0], [3, -1], [2, 1], [0, 1], [0, 3]]])
    logits = trained(inputs, candidates=candidates)
    assert alignment.argmax_indices(logits).numpy().tolist() == [[4, 3, 2, 1, 0]]
    assert logits[0, 0, 1] < -1e8


@pytest.mark.parametrize(
    ("before", "after", "message"),
    [
        (np.ones(4), np.ones(4), r"before must have shape \[slots, features\] or"),
        (np.ones((2, 4)), np.ones((1, 2, 4)), r"after must have shape \[slots, features\];"),
        (np.ones((2, 5)), np.ones((2, 5)), "5 features an object, but the model was built for 4"),
        (np.ones((1, 4)), [[1, 1, np.nan, 1]], r"after\[0, 2\] is nan"),
        (np.ones((2, 1, 4)), np.ones((3, 1, 4)), "before holds 2 lists and after 3"),
        ([[1, 2, 3, 4], [1]], np.ones((1, 4)), "rectangular array of numbers"),
    ],
)
def test_align_names_bad_input(trained, before, after, message):
    with pytest.raises(ValueError, match=message):
        trained.align(before, after)


def test_calling_the_model_names_bad_input(trained):
    good = np.ones((1, 2, 4), "f")
    with pytest.raises(ValueError, match="have 3 features, but the model was built for 4"):
        trained({"before": good[..., :3], "after": good[..., :3]})
    with pytest.raises(ValueError, match="befor_mask"):
        trained({"before": good, "after": good, "befor_mask": good[..., 0]})
    with pytest.raises(tf.errors.InvalidArgumentError, match="after holds NaN"):
        trained({"before": good, "after": good * np.nan})


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: an.AlignNet.from_preset("big"), "Unknown preset 'big'. Choose from: default, "),
        (lambda: an.AlignNet(core="lstm"), "Unknown core"),
        (lambda: an.AlignNet(placement="sorted"), "Unknown placement"),
        (lambda: an.AlignNet(core="pairwise", placement="learned"), "cannot learn placement"),
        (lambda: an.AlignNet().compile(jit_compile=True), "Leave jit_compile out"),
        (lambda: an.AlignNet(rounds=0), "rounds must be"),
        (lambda: an.AlignNet().align([[1]], [[1]]), "no weights yet"),
        (lambda: an.AlignNet().fit(an.make_pairs(np.ones((2, 2, 2)))), "not batched"),
    ],
)
def test_mistakes_in_setting_up_are_named(mistake, message):
    with pytest.raises(ValueError, match=message):
        mistake()


class OneBatch(keras.utils.Sequence):
    def __init__(self, batch):
        super().__init__()
        self.batch = batch

    def __len__(self):
        return 1

    def __getitem__(self, index):
        return self.batch


@pytest.mark.parametrize(
    "train",
    [
        lambda model, x, y: model.fit(x, y, batch_size=80, verbose=0),
        lambda model, x, y: model.fit(x=x, y=y, batch_size=80, verbose=0),
        lambda model, x, y: model.fit(iter([(x, y)] * 2), steps_per_epoch=1, verbose=0),
        lambda model, x, y: model.fit(OneBatch((x, y)), verbose=0),
        lambda model, x, y: model.train_on_batch(x, y),
    ],
    ids=["arrays", "keywords", "iterator", "sequence", "one batch"],
)
def test_training_adapts_to_data_in_any_form(train, sets, noise):
    batch = next(an.make_pairs(sets, noise=noise).batch(80).as_numpy_iterator())
    model, expected = an.AlignNet(rounds=1), an.AlignNet(rounds=1)
    expected.adapt([batch])
    model.compile("sgd", run_eagerly=True)
    train(model, *batch)
    assert model.optimizer.iterations == 1
    for actual, wanted in zip(model.encoder.weights, expected.encoder.weights, strict=True):
        np.testing.assert_allclose(actual, wanted, rtol=0.05)
