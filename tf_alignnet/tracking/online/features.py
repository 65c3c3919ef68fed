import tensorflow as tf

from tf_alignnet.tracking.features import geometry as _new


def geometry(columns, inputs):  # TEMPORARY, for train/room_qa/joining.py
    return _new.geometry(columns, tf.constant(inputs))
