import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

import tf_alignnet as an
from tf_alignnet import baselines
from tf_alignnet.keras2 import keras
from tf_alignnet.memory import scoring

EXACT = baselines.GatedHungarian(gate=0.01)


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("hard", [12, 20, 30]),
        ("soft", [0.25 * 10 + 0.75 * 12, 0.9 * 20 + 0.1 * 30, 30]),
        ("paper", [0.25 * 10 + 0.75 * 12, 0.9 * 20, 30]),
    ],
)
def test_each_rule_computed_by_hand(rule, expected):
    adjacency = np.float32([[[0, 0.1, 0.5], [0.75, 0, 0], [0.25, 0.9, 0.5]]])
    state = an.MemoryState(tf.constant([[[10.0], [20], [0]]]), tf.constant([[True, True, False]]))
    state, written = an.memory_step(
        lambda _: tf.math.log(adjacency + 1e-30), state, [[[30.0], [12]]], rule=rule
    )
    np.testing.assert_allclose(state.objects[0, :, 0], expected, rtol=1e-6)
    assert written.ids.numpy().tolist() == [[2, 0]]
    assert state.occupied.numpy().all()


@settings(max_examples=20)
@given(
    st.lists(st.lists(st.integers(0, 5), unique=True, max_size=4), max_size=5), st.integers(1, 6)
)
def test_ids_go_by_first_appearance_and_overflow_is_counted(frames, capacity):
    shown = np.array([[*frame, *[-1] * (4 - len(frame))] for frame in frames], int).reshape(
        1, -1, 4
    )
    layer = an.SequenceMemory(EXACT, capacity=capacity, rule="hard")
    state, written = layer(shown[..., None].astype("f"), shown >= 0)
    order = list(dict.fromkeys(value for frame in frames for value in frame))[:capacity]
    expected = [[order.index(v) if v in order else -1 for v in frame] for frame in shown[0]]
    assert written.ids.numpy()[0].tolist() == expected
    assert written.overflow.numpy()[0].tolist() == [len(set(f) - set(order)) for f in frames]
    assert state.objects[state.occupied].numpy().ravel().tolist() == order


def test_a_hidden_objects_slot_is_unchanged_after_a_thousand_steps(trained, sets, noise):
    room = sets[-1]
    seen = room + np.random.default_rng(0).uniform(-1, 1, (1002, 5, 4)) * noise
    present = np.ones((1002, 5), bool)
    present[1:-1, 2] = False
    layer = tf.function(an.SequenceMemory(trained, capacity=6, rule="hard"))
    state, _ = layer(seen[None, :-1].astype("f"), present[None, :-1])
    np.testing.assert_array_equal(state.objects[0, 2], seen[0, 2].astype("f"))
    _, written = an.memory_step(trained, state, seen[None, -1, ::-1])
    assert written.ids.numpy().tolist() == [[4, 3, 2, 1, 0]]


def test_the_layer_passes_gradients_to_the_aligner_and_the_first_frame(trained, sets):
    layer = an.SequenceMemory(trained, capacity=5)

    @tf.function
    def gradients(seen):
        with tf.GradientTape() as tape:
            tape.watch(seen)
            state, written = layer(seen, training=True)
            loss = tf.reduce_sum(state.objects) + tf.reduce_sum(written.aligned)
        return tape.gradient(loss, [seen, trained.head.kernel])

    by_seen, by_weight = gradients(tf.constant([[sets[0, :2], sets[0, 1:3]]], tf.float32))
    np.testing.assert_allclose(by_seen[0, 0, 0, :2], 2, atol=0.2)  # Aligned once, and remembered.
    assert 0 < np.abs(by_weight).max() < np.inf


def test_a_sequence_may_be_written_in_two_parts(trained, sets):
    seen = np.float32([[sets[0, :2], sets[0, 3:], sets[0, 1:3]]])
    layer = an.SequenceMemory(trained, capacity=5, rule="hard")
    _, second = layer(seen[:, 2:], initial_state=layer(seen[:, :2])[0])
    assert second.ids.numpy().tolist() == [[[1, 4]]]


def test_streaming_keeps_ids_and_warns_of_overflow(trained, sets):
    a, b, c, d, _ = sets[-1]
    memory = an.ObjectMemory(trained, capacity=3)
    assert [memory.update(f).ids.tolist() for f in ([a, b], [], [c, a])] == [[0, 1], [], [2, 0]]
    with pytest.warns(an.MemoryFullWarning, match="All 3 slots are taken"):
        written = memory.update([d, b])
    assert (written.ids.tolist(), written.overflow, memory.overflow) == ([-1, 1], 1, 1)
    np.testing.assert_allclose(memory.objects, [a, b, c], rtol=1e-6)
    with pytest.raises(ValueError, match=r"seen\[0, 0\] is nan"):
        memory.update([a * np.nan])
    assert memory.occupied.all()
    memory.reset()
    assert memory.update([c, d], mask=[False, True]).ids.tolist() == [-1, 0]


def test_sequences_show_the_stated_objects_and_score_a_memory(sets):
    case = scoring.make_sequences(sets[:50], steps=6, visible=2, noise=0, seed=0)
    assert ((case.ids >= 0).sum(axis=2) == 2).all()
    exact, blind = baselines.LikelihoodMatcher(noise=0), baselines.GatedHungarian(gate=0)
    assert scoring.memory_accuracy(exact, case).tolist() == [1] * 6
    assert scoring.memory_accuracy(blind, case)[[0, -1]].tolist() == pytest.approx([1, 0], abs=0.3)


def test_first_appearance_numbers_by_step_then_slot():
    ids = np.array([[[4, -1, 2], [0, 2, -1]]])
    assert scoring.by_first_appearance(ids).tolist() == [[[0, -1, 1], [2, 1, -1]]]


def test_in_a_keras_model_padding_has_no_id_and_the_shapes_and_the_mask_go_on(trained, sets):
    sequence = np.zeros((1, 3, 2, 4), "f")
    sequence[0, 0], sequence[0, 1, 1] = sets[0, :2], sets[0, 0]
    inputs = keras.Input([3, 2, 4])
    state, written = an.SequenceMemory(trained, capacity=5)(keras.layers.Masking()(inputs))
    assert [tuple(part.shape[1:]) for part in (*state, *written)] == [
        *[(5, 4), (5,)],
        *[(3, 2), (3, 5, 4), (3,)],
    ]
    ids, aligned = keras.Model(inputs, written[:2])(sequence)
    assert ids.numpy().tolist() == [[[0, 1], [-1, 0], [-1, -1]]]
    assert aligned._keras_mask.numpy().tolist() == [[[True] * 5, [True] * 5, [False] * 5]]


def test_a_mask_of_whole_steps_adds_to_present(trained, sets):
    memory, sequence = an.SequenceMemory(trained, capacity=5), sets[None, :2, :2]
    _, written = memory(sequence, [[[True, True], [False, True]]], mask=[[False, True]])
    assert written.ids.numpy().tolist() == [[[-1, -1], [-1, 0]]]


def test_eager_calls_of_any_size_share_one_graph_which_follows_the_weights(sets, monkeypatch):
    aligner = an.AlignNet(rounds=1, placement="counted")
    first = an.SequenceMemory(aligner, capacity=5)(sets[None, :3])[0].objects
    monkeypatch.setattr(type(aligner), "call", None)
    assert an.SequenceMemory(aligner, capacity=2)(sets[None, :9, :3])[1].ids.shape == (1, 9, 3)
    bias = aligner.core.of_objects.dense.bias
    bias.assign(np.full(bias.shape, -1e3))  # Now all objects are alike, where none were.
    assert not np.allclose(an.SequenceMemory(aligner, capacity=5)(sets[None, :3])[0].objects, first)


def test_xla_is_refused_in_one_line(trained, sets):
    compiled = tf.function(an.SequenceMemory(trained, capacity=5), jit_compile=True)
    with pytest.raises(ValueError, match="SequenceMemory cannot run with jit_compile=True"):
        compiled(tf.constant(sets[None, :2], tf.float32))
