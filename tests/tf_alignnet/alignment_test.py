import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

import tf_alignnet as an
from tf_alignnet import alignment


def ids(letters):
    return [[-1 if letter == "-" else ord(letter) - ord("A") for letter in letters]]


def lists(before, after):
    return {
        "before": np.float32(ids(before))[..., None],
        "before_mask": np.array(ids(before)) >= 0,
        "after": np.float32(ids(after))[..., None],
        "after_mask": np.array(ids(after)) >= 0,
    }


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("ABCD", "B--A", [3, 0, 4, 4]),  # §3.1.1
        ("A-C-", "BCDA", [3, 0, 1, 2]),  # §3.1.2
        ("AB-D", "ADB-", [0, 2, 4, 1]),  # §3.2
        ("ABC", "BCA", [2, 0, 1]),
        ("A-", "CBA", [2, 0]),  # No room for B.
        ("--", "---", [3, 3]),
    ],
)
def test_true_indices(before, after, expected):
    assert an.target_indices(ids(before), ids(after)).numpy().tolist() == [expected]


def test_padding_takes_no_new_object():
    indices = an.target_indices(ids("--A"), ids("BA"), [[True, False, False]])
    assert indices.numpy().tolist() == [[2, 0, 1]]


def test_a_three_cycle_aligns_hard_and_soft():
    # A swap is its own inverse, and would hide a transposed matrix.
    after = tf.constant([[[20.0], [30.0], [10.0]]])
    indices = tf.constant([[2, 0, 1]])
    adjacency = alignment.probabilities(alignment.logits_of(indices, 3))
    assert adjacency[0].numpy().tolist() == [[0, 1, 0], [0, 0, 1], [1, 0, 0], [0, 0, 0]]
    assert an.hard_align(after, indices)[0, :, 0].numpy().tolist() == [10, 20, 30]
    assert an.soft_align(after, adjacency)[0, :, 0].numpy().tolist() == [10, 20, 30]


def test_null_contributes_zeros():
    after = tf.constant([[[4.0], [8.0]]])
    assert an.hard_align(after, [[2, 1]])[0, :, 0].numpy().tolist() == [0, 8]
    assert an.soft_align(after, tf.constant([[[0.25], [0.25], [0.5]]])).numpy().item() == 3


def test_the_stronger_claim_wins_and_the_other_slot_takes_its_second_choice():
    logits = tf.constant([[[5.0, 9.0], [1.0, -1.0], [0.0, 0.0]]])
    assert alignment.argmax_indices(logits).numpy().tolist() == [[0, 0]]
    assert an.one_to_one_indices(lists("AB", "CD"), logits).numpy().tolist() == [[1, 0]]


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4), st.integers(0, 3)), max_size=20))
def test_greedy_matching_equals_taking_edges_one_at_a_time(edges):
    expected, sources, targets = [False] * len(edges), set(), set()
    for i, (source, target, _) in sorted(enumerate(edges), key=lambda item: -item[1][2]):
        if source not in sources and target not in targets:
            expected[i] = True
            sources.add(source)
            targets.add(target)
    columns = np.array(edges, np.int32).reshape(-1, 3).T
    won = alignment.greedy_matching(columns[0], columns[1], columns[2].astype("f"))
    assert won.numpy().tolist() == expected


@given(st.text("A-", max_size=6), st.text("B-", max_size=6), st.integers(0, 99))
def test_one_to_one_repeats_no_object_and_loses_one_only_when_full(before, after, seed):
    logits = np.random.default_rng(seed).normal(size=(1, len(after) + 1, len(before))).astype("f")
    indices = an.one_to_one_indices(lists(before, after), logits).numpy()[0]
    taken = [i for i in indices if i < len(after)]
    assert len(set(taken)) == len(taken)
    assert all(after[i] == "B" for i in taken)
    unused = [slot for slot, i in zip(before, indices, strict=True) if i == len(after)]
    assert len(taken) == after.count("B") or "-" not in unused
