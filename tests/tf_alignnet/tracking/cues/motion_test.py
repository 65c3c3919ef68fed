import numpy as np
import tensorflow as tf

from tf_alignnet.tracking.cues import motion


def test_a_slot_averages_its_velocity_and_is_carried_while_hidden():
    slots = motion.Slots.of(tf.zeros([1, 2, sum(motion.Slots.widths(1))]), 1)
    one = tf.ones([1, 1, 1])
    for values, known in (([0, 10], [1, 1]), ([2, 12], [1, 1]), ([6, 0], [1, 0])):
        slots = slots._replace(age=slots.age + tf.sign(slots.count))
        values, known = (np.float32(x).reshape(1, 2, 1) for x in (values, known))
        slots, common = motion.observe(
            slots, motion.FrameContext(one, *[0 * one] * 4), values, known, known
        )
    assert float(common[0, 0, 0]) == 4
    np.testing.assert_allclose(slots.last[0, :, 0], [6, 12])
    np.testing.assert_allclose(slots.velocities[0, 0, :2], [2 + 0.6 * 2, 3])
    np.testing.assert_allclose((slots.last + slots.to_mean)[0, :, 0], [8 / 3, 11], rtol=1e-5)
    np.testing.assert_allclose(slots.carried[0, :, 0], [0, 4])
    np.testing.assert_allclose(slots.age[0, :, 0], [0, 1])
