"""Lists and batches of any size: an aligner is right, or it refuses."""

import numpy as np
import pytest
import tensorflow as tf

import tf_alignnet as an
from tf_alignnet.keras2 import keras
from tf_alignnet.sizes import arrays, limits


@pytest.fixture(scope="module")
def learned():
    """A model with learned placement and 4 slots. Untrained, its logits hang on every index."""
    keras.utils.set_random_seed(0)
    model = an.AlignNet(placement="learned", rounds=2)
    model.adapt([an.Corruption()(np.random.default_rng(0).random((50, 4, 3)), seed=(0, 0))])
    return model


def test_a_large_batch_is_put_together_from_its_parts(trained, sets):
    count = 2 * arrays._PAIRS_A_PART // 25 + 1
    inputs, _ = an.Corruption(noise=0)(sets[:count], seed=(0, 0))
    del inputs["before_padding"]
    actual, expected = trained.align(**inputs), trained.decode(**inputs)
    for name, values in expected._asdict().items():
        np.testing.assert_allclose(getattr(actual, name), values, atol=1e-4, err_msg=name)


def test_learned_placement_is_shown_long_lists_at_the_size_that_it_knows(learned):
    before, after = np.random.default_rng(0).random((2, 4, 3), "f")
    short = learned.align(before, after, before_mask=[1, 0, 1, 0], after_mask=[1, 1, 1, 0])

    long_before, long_after = np.zeros((2, 12, 3), "f")
    long_before[[0, 2]], long_after[[1, 7, 11]] = before[[0, 2]], after[:3]
    masks = {"before_mask": long_before.any(axis=1), "after_mask": long_after.any(axis=1)}
    long = learned.align(long_before, long_after, **masks)
    np.testing.assert_allclose(
        long.probabilities[[1, 7, 11, 12]][:, [0, 2]],
        short.probabilities[[0, 1, 2, 4]][:, [0, 2]],
        atol=1e-5,
    )
    new = np.flatnonzero(long.added).tolist()
    assert long.indices[~masks["before_mask"]].tolist() == new + [12] * (10 - len(new))


def test_learned_placement_refuses_more_objects_than_it_has_slots(learned):
    objects, refusal = np.random.default_rng(0).random((5, 3), "f"), "counted placement"
    with pytest.raises(ValueError, match=f"{refusal}.* 4"):
        learned.align(objects[:1], objects)
    with pytest.raises(ValueError, match=refusal):
        learned.align(objects, objects[:1], candidates=np.zeros((5, 1), int))
    with pytest.raises(tf.errors.InvalidArgumentError, match=refusal):
        learned.link(
            {"before": objects[None], "after": objects[None]}, tf.zeros([1, 5, 1], "int32")
        )
    with pytest.raises(tf.errors.InvalidArgumentError, match=refusal):
        an.SequenceMemory(learned, capacity=9)(objects[None, None])

    memory = an.ObjectMemory(learned, capacity=9)
    assert memory.update(objects[:4]).ids.tolist() == [0, 1, 2, 3]
    with pytest.raises(ValueError, match=refusal):
        memory.update(objects)


def test_a_served_batch_has_a_limit(trained, tmp_path):
    served = tf.saved_model.load(str(an.export(trained, tmp_path))).signatures["serving_default"]
    lists, masks = tf.zeros([64, 1000, 4]), tf.ones([64, 1000], tf.bool)
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"64 x 1000 x 1000.*fewer lists"):
        served(before=lists, before_mask=masks, after=lists, after_mask=masks)


def test_too_many_objects_are_refused_with_the_cure(trained):
    many = np.zeros((5000, 4), "f")
    with pytest.raises(ValueError, match=r"25,000,000 pairs.* 4,096 objects a side.*`candidates`"):
        trained.align(many, many)
    with pytest.raises(tf.errors.InvalidArgumentError, match="`candidates`"):
        trained({"before": many[None], "after": many[None]})
    memory = an.ObjectMemory(trained, capacity=5000)
    memory.state = an.MemoryState(many[None], np.ones((1, 5000), bool))
    with pytest.raises(ValueError, match="`candidates`"):
        memory.update(many)
    many = np.zeros((20_000, 4), "f")
    with pytest.raises(ValueError, match="`candidates` to `link`"):
        trained.align(many, many, candidates=np.zeros((20_000, 1), int))


def test_a_wider_core_takes_fewer_objects():
    model = an.AlignNet(core=an.CompactGraphNetwork(rounds=1, node_width=1024), features=2)
    with pytest.raises(ValueError, match="512 objects a side"):
        model.align(np.zeros((513, 2)), np.zeros((513, 2)))


def test_candidates_lift_the_limit(trained, sets, monkeypatch):
    monkeypatch.setattr(trained, "room", lambda: limits.Room(20, None))
    before, after = sets[-1], sets[-1, ::-1]
    with pytest.raises(ValueError, match="25 pairs"):
        trained.align(before, after)
    result = trained.align(before, after, candidates=[[4, 0], [3, -1], [2, 1], [0, 1], [1, 3]])
    assert result.indices.tolist() == [4, 3, 2, 1, 5]


@pytest.mark.parametrize(
    ("candidates", "message"),
    [([0, 1], r"shape \[2, k\]"), ([[0.0], [1.0]], "whole numbers"), ([[0], [2]], "holds 2")],
)
def test_bad_candidates_are_named(trained, sets, candidates, message):
    with pytest.raises(ValueError, match=message):
        trained.align(sets[0, :2], sets[0, :2], candidates=candidates)
