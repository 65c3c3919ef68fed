import collections

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

import tf_alignnet as an
from tf_alignnet.learning.pairs import training_batches


def numbered(count, slots=6):
    """Sets whose objects are 1, 2, 3 and so on."""
    return np.tile(np.arange(1, slots + 1, dtype="f")[:, None], (count, 1, 1))


def groups(inputs):
    """Each pair's numbers of kept, dropped and added objects."""
    for before, after in zip(inputs["before"].numpy(), inputs["after"].numpy(), strict=True):
        before, after = set(before[:, 0]) - {0}, set(after[:, 0]) - {0}
        yield len(before & after), len(before - after), len(after - before)


limits = st.none() | st.integers(0, 8)


@settings(max_examples=30)
@given(limits, limits, limits, st.sampled_from([0.0, 0.5]), st.integers(0, 99))
def test_targets_follow_the_papers_rule(max_add, max_drop, max_empty, overflow, seed):
    mask = np.random.default_rng(seed).random((8, 6)) < 0.8
    corrupt = an.Corruption(
        max_add=max_add, max_drop=max_drop, max_empty=max_empty, noise=0, overflow=overflow
    )
    inputs, targets = corrupt(numbered(8), mask, seed=[seed, 0])
    for i in range(8):
        before, after = (inputs[key][i, :, 0].numpy().tolist() for key in ("before", "after"))
        assert set(before + after) - {0} <= set(np.flatnonzero(mask[i]) + 1)
        new = [slot for slot, value in enumerate(after) if value and value not in before]
        expected = []
        for value, padding in zip(before, inputs["before_padding"][i], strict=True):
            if value:
                expected.append(after.index(value) if value in after else 6)
            else:
                expected.append(new.pop(0) if new and not padding else 6)
        assert targets[i].numpy().tolist() == expected
        assert overflow or not new


def test_limits_give_uniform_counts():
    inputs, _ = an.Corruption(max_add=2, max_drop=1, noise=0)(numbered(3000), seed=[0, 0])
    counts = collections.Counter(groups(inputs))
    assert set(counts) == {(6 - d - a, d, a) for d in range(2) for a in range(3)}
    assert all(430 < count < 570 for count in counts.values())


def test_any_mix_makes_every_division_equally_likely():
    inputs, _ = an.Corruption(noise=0)(numbered(4000, slots=3), seed=[0, 0])
    counts = collections.Counter(groups(inputs))
    assert len(counts) == 20
    assert all(150 < count < 250 for count in counts.values())


def test_overflow_leaves_some_new_objects_without_a_slot():
    inputs, targets = an.Corruption(noise=0, overflow=1)(numbered(100), seed=[0, 0])
    assert np.sum(targets < 6) < np.sum(inputs["after_mask"])


def test_noise_has_each_features_width_and_can_spare_before():
    corrupt = an.Corruption(max_add=0, noise=[0.1, 3.0], noise_on="after")
    inputs, _ = corrupt(np.zeros((500, 4, 2)), seed=[0, 0])
    assert not inputs["before"].numpy().any()
    assert inputs["before_mask"].numpy().all()  # An all-zero object is an object.
    np.testing.assert_allclose(np.max(inputs["after"], axis=(0, 1)), [0.1, 3], rtol=0.01)
    np.testing.assert_allclose(np.min(inputs["after"], axis=(0, 1)), [-0.1, -3], rtol=0.01)


def test_close_calls_move_objects_to_either_side_of_the_noise_and_change_no_target():
    sets = np.random.default_rng(0).random((400, 6, 4)) * [1, 1, 1, 0]
    settings = {"max_add": 1, "max_drop": 1, "noise": (0.1, 0.1, 0.1, 0)}
    plain, targets = an.Corruption(**settings)(sets, seed=[0, 0])
    close, same = an.Corruption(**settings, close_calls=1)(sets, seed=[0, 0])
    np.testing.assert_array_equal(same, targets)

    gaps = np.abs(close["before"][:, :, None] - close["after"][:, None]).max(axis=3)
    present, matched = close["before_mask"].numpy(), targets.numpy()[..., None] == np.arange(6)
    added, dropped = matched[:] & ~present[..., None], present & (targets.numpy() == 6)
    misses = gaps[dropped[..., None] & added.any(axis=1)[:, None]]
    assert len(misses) > 50 and misses.min() >= 0.21 and np.median(misses) < 0.26
    kept = matched & present[..., None]
    usual = np.abs(plain["before"][:, :, None] - plain["after"][:, None]).max(axis=3)
    assert gaps[kept].max() <= 0.2001 and np.mean(gaps[kept] > 0.19) > np.mean(usual[kept] > 0.19)


def afters(dataset):
    return np.stack([inputs["after"] for inputs, _ in dataset])


def test_each_epoch_is_new_unless_resampling_is_off_and_the_seed_decides():
    fresh, fixed = an.make_pairs(numbered(5)), an.make_pairs(numbered(5), resample=False)
    assert len(fresh) == 5
    first = afters(fresh)
    assert not np.array_equal(first, afters(fresh))
    np.testing.assert_array_equal(afters(fixed), afters(fixed))
    np.testing.assert_array_equal(first, afters(an.make_pairs(numbered(5))))
    assert not np.array_equal(first, afters(an.make_pairs(numbered(5), seed=1)))


def test_every_form_of_input_gives_the_same_pairs():
    objects, mask = numbered(3, slots=3), np.tril(np.ones((3, 3), bool), -1)
    mask[2] = True
    ragged = [row[present] for row, present in zip(objects, mask, strict=True)]
    slices = tf.data.Dataset.from_tensor_slices
    expected = afters(an.make_pairs(objects, mask))
    for pairs in (
        an.make_pairs(ragged),
        an.make_pairs([row.tolist() for row in ragged]),
        an.make_pairs(slices((objects, mask))),
        an.make_pairs(slices({"objects": objects, "mask": mask})),
        an.make_pairs(slices((objects, mask)).map(lambda o, m: o[m]), slots=3),
    ):
        np.testing.assert_array_equal(afters(pairs), expected)


def test_resumed_batches_continue_the_unbroken_stream():
    def batches(start):
        return training_batches(numbered(9), an.Corruption(), batch_size=100, seed=3, start=start)

    np.testing.assert_array_equal(afters(batches(0).skip(8).take(6)), afters(batches(8).take(6)))


@pytest.mark.parametrize(
    ("objects", "options", "message"),
    [
        (np.zeros((4, 6)), {}, r"shape \[batch, slots, features\]; got \[4, 6\]"),
        (np.full((2, 3, 4), np.nan), {}, r"objects\[0, 0, 0\] is nan"),
        (np.zeros((0, 3, 4)), {}, "nothing to learn from"),
        ([np.zeros((2, 3)), np.zeros((2, 4))], {}, r"same number of features; got \[3, 4\]"),
        (numbered(2), {"mask": np.ones((2, 5))}, r"mask of objects must have shape \[2, 6\]"),
        (numbered(2), {"noise": -1}, "noise must be"),
        (numbered(2), {"noise": [1, 2]}, "noise has 2 entries, but objects have 1"),
        (numbered(2), {"max_add": -1}, "max_add must be"),
        (numbered(2), {"noise_on": "before"}, "Choose from: both, after"),
        (numbered(2), {"slots": 3}, "the sets have 6 slots"),
    ],
)
def test_bad_input_is_named(objects, options, message):
    with pytest.raises(ValueError, match=message):
        an.make_pairs(objects, **options)
