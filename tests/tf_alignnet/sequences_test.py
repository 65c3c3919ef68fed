"""Learning from unlabelled sequences of slots."""

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

import tf_alignnet as an
from tf_alignnet import baselines
from tf_alignnet.learning import empty_slots, tracklets
from tf_alignnet.learning.self_supervision import SelfSupervision
from tf_alignnet.memory import held_out

MIXING = np.random.default_rng(0).normal(size=(8, 12))


def videos(count, seed, objects=4, frames=12):
    """Drifting objects with 6 factors, mixed with two of strong noise; and the true ids."""
    rng = np.random.default_rng(seed)
    drift = rng.normal(0, 0.03, (count, frames, objects, 6)).cumsum(axis=1)
    factors = rng.normal(size=(count, 1, objects, 6)) + drift
    slots = 100 + np.concatenate([factors, rng.normal(0, 4, (*drift.shape[:3], 2))], 3) @ MIXING
    ids = np.where(rng.random(drift.shape[:3]) < 0.15, -1, np.arange(objects))
    ids = rng.permuted(ids, axis=2)
    slots = np.take_along_axis(slots, ids[..., None], axis=2)
    return np.where(ids[..., None] >= 0, slots, np.nan).astype(np.float32), ids


def unmarked(slots, noise=0.2):
    """The slots, with one noisy vector in the place of NaN, and with two more spare slots."""
    slots = np.pad(slots, [(0, 0), (0, 0), (0, 2), (0, 0)], constant_values=np.nan)
    empty = 100 + np.arange(12) / 4 + np.random.default_rng(0).normal(0, noise, slots.shape)
    return np.where(np.isnan(slots), empty, slots).astype(np.float32)


@pytest.fixture(scope="module")
def model():
    return an.AlignNet.from_sequences(unmarked(videos(60, seed=1)[0]), steps=150)


def test_spare_slots_that_nothing_marks_get_no_id_after_a_trip_to_disk(model, tmp_path):
    an.save(model, tmp_path)
    loaded, (slots, ids) = an.load(tmp_path), videos(10, seed=2)
    slots, ids = unmarked(slots), np.pad(ids, [(0, 0), (0, 0), (0, 2)], constant_values=-1)
    _, written = an.SequenceMemory(loaded, capacity=8, rule="hard")(slots)
    np.testing.assert_array_equal(written.ids < 0, ids < 0)
    assert an.id_accuracy(written.ids, ids) > 0.98 and not np.any(written.overflow)
    result = loaded.align(slots[0, 0], slots[0, 1])
    assert not result.added[ids[0, 1] < 0].any() and not result.dropped[ids[0, 0] < 0].any()


@pytest.mark.parametrize("noise", [0, 0.01, 0.4])
def test_the_empty_vector_is_found_at_any_noise(noise):
    slots = videos(20, seed=1)[0]
    given = an.read_videos(unmarked(slots, noise))
    mask = empty_slots.find(given).marked_in(given).mask
    assert np.mean(mask[:, :, :4] == ~np.isnan(slots[..., 0])) > 0.995 and not mask[:, :, 4:].any()


def test_objects_that_keep_still_or_look_alike_are_no_empty_vector():
    slots = videos(20, seed=1)[0]
    rng = np.random.default_rng(0)
    landmark = 100 + rng.normal(0, 0.01, (20, 12, 1, 12))
    herd = 100 + rng.normal(0, 0.1, (20, 1, 3, 12)) + rng.normal(0, 0.01, (20, 12, 3, 12))
    for extra in (landmark[:, :, :0], landmark, herd):
        assert empty_slots.find(an.read_videos(np.concatenate([slots, extra], axis=2))) is None


def test_it_keeps_ids_where_no_gate_on_the_raw_slots_does(model):
    slots, ids = videos(20, seed=2, objects=6)
    for rule in ("hard", "soft"):
        _, written = an.SequenceMemory(model, capacity=20, rule=rule)(slots, ids >= 0)
        assert an.id_accuracy(written.ids, ids) > 0.98
    raw = baselines.best_hungarian_score(slots, ids >= 0, 20, lambda i: an.id_accuracy(i, ids))
    assert raw < 0.7


def test_two_slots_of_one_object_share_its_id_after_a_trip_to_disk(model, tmp_path):
    an.save(model, tmp_path)
    memory = an.ObjectMemory(an.load(tmp_path), capacity=3)
    slots, ids = videos(1, seed=3)
    a, b, c = (slots[ids == number] for number in range(3))
    assert memory.update([a[0], a[1], b[0]]).ids.tolist() == [0, 0, 1]
    assert memory.update([b[1], c[0], b[2], a[2]]).ids.tolist() == [1, 2, 1, 0]


def test_gradients_reach_the_projection_and_the_slots(model):
    slots, ids = videos(2, seed=4, frames=3)
    slots = tf.constant(slots)
    with tf.GradientTape() as tape:
        tape.watch(slots)
        loss = tf.reduce_sum(an.SequenceMemory(model, capacity=5)(slots, ids >= 0)[0].objects ** 2)
    for gradient in tape.gradient(loss, [slots, model.encoder.mixing]):
        gradient = tf.convert_to_tensor(gradient)
        assert np.isfinite(gradient).all() and np.any(gradient)


def test_the_held_out_figure_tells_a_good_aligner_from_a_bad_one(model):
    linker = SelfSupervision.of(an.read_videos(videos(60, seed=1)[0])).linker
    unseen = an.read_videos(videos(15, seed=5)[0])
    good = held_out.score(model, linker, unseen)
    assert good.accuracies[held_out.OURS] > 0.98 > 0.8 > good.accuracies[held_out.ON_RAW]
    assert good.coverage > 0.95
    bad = held_out.score(baselines.GatedHungarian(gate=1e-3), linker, unseen)
    assert bad.accuracies[held_out.OURS] < 0.3


@pytest.mark.parametrize("features", [1, 2, 5, 40])
def test_frames_that_have_nothing_to_do_with_each_other_are_refused(features):
    slots = np.random.default_rng(0).normal(size=(50, 10, 5, features))
    with pytest.raises(ValueError, match="cannot teach an aligner"):
        an.AlignNet.from_sequences(slots)


def test_objects_that_move_about_as_far_as_they_stand_apart_bring_a_warning():
    rng = np.random.default_rng(0)
    slots = rng.normal(size=(50, 1, 5, 3)) + rng.normal(0, 0.35, (50, 10, 5, 3))
    with pytest.warns(an.WeakSequencesWarning, match="expect many wrong ids"):
        SelfSupervision.of(an.read_videos(slots))


def test_objects_that_never_change_still_teach():
    slots = np.tile(np.random.default_rng(0).normal(size=(1, 4, 3)), (30, 1, 1))
    labels = SelfSupervision.of(an.read_videos(slots))
    assert labels.linker.tracklets(labels.videos).tolist() == [0, 1, 2, 3] * 30


def test_id_accuracy_pairs_ids_one_to_one_in_each_video():
    truth = [[[0, 1], [0, 1], [0, -1]], [[5, 6], [5, 6], [5, 6]]]
    given_ids = [[[1, 0], [1, 0], [2, 9]], [[0, 0], [0, 0], [0, -1]]]
    assert an.id_accuracy(given_ids, truth) == pytest.approx((4 + 3) / 11)


def test_two_tracklets_may_share_an_id_only_if_they_never_meet():
    chain, frames = np.array([0, 1, 0, 1, 0, 2]), np.array([0, 0, 1, 1, 2, 3])
    meet = tracklets.meetings(chain, frames)
    assert tracklets.agreement(chain, np.array([7, 8, 7, 8, 7, 7]), meet) == 1
    assert tracklets.agreement(chain, np.full(6, 7), meet) == pytest.approx(4 / 6)


@settings(max_examples=5)
@given(st.integers(0, 1000), st.sampled_from([0.02, 0.2, 5.0]))
def test_the_numpy_baseline_gives_the_ids_that_gated_hungarian_gives_in_the_memory(seed, gate):
    rng = np.random.default_rng(seed)
    points, mask = rng.random((2, 4, 3, 2), np.float32), rng.random((2, 4, 3)) < 0.7
    memory = an.SequenceMemory(baselines.GatedHungarian(gate=gate), capacity=4, rule="hard")
    np.testing.assert_array_equal(
        baselines.hungarian_ids(points, mask, gate=gate, capacity=4), memory(points, mask)[1].ids
    )
