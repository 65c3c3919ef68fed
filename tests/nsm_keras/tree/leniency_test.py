import numpy as np
import tensorflow as tf

from nsm_keras.tree.machine.leniency import Leniency, uncertainty


def test_only_scenes_with_unsure_names_get_any():
    """Each scene has two objects and one of padding."""
    best = tf.constant([[1.0, 1.0, 0], [1.0, 0.6, 0], [0.75, 0.5, 0], [0.9, 0.05, 0]])
    mask = tf.constant([[1.0, 1.0, 0]] * 4)
    lenient = Leniency(missed_attribute=0.2).of_scenes(uncertainty(best[:, :, None], mask))
    np.testing.assert_allclose(lenient.missed_attribute, [0, 0, 0.1, 0.2], atol=1e-6)
    assert not np.any(lenient.take(tf.constant([0, 1])))


def test_a_scene_without_objects_gets_none():
    assert not np.any(uncertainty(tf.zeros([1, 1, 1]), tf.zeros([1, 1])))
