"""A photo's graph for training, with a loss that keeps its probabilities those of whole objects."""

import tensorflow as tf

from alignnet_vision.regions import Regions
from nsm_keras.data.requests import Tensors
from nsm_keras.photos import graph, names
from nsm_keras.photos.alphabet import Alphabet
from nsm_keras.photos.calibration import Calibration

_TEACHING = 0.15  # The weight of one box's loss, where that of one answer is 1.
# DETR was trained to count a missed object ten times as much as a false one.
_OVERSTATED = 10.0
_TINY = 1e-4


def seen(regions: Regions, alphabet: Alphabet, c: Calibration) -> tuple[Tensors, tf.Tensor]:
    """What `graph.of_regions` gives, and the cross-entropy of its names against DETR's classes.

    Answers seldom say how many there are. So DETR teaches which boxes are whole objects, and does
    so again with its own scores hidden, which carries over to the names beyond its classes.
    """
    scores = regions.score(alphabet.names)
    named, blind = (names.of_objects(scores, regions, alphabet, c, x) for x in (True, False))
    taught = regions.classes / (regions.classes + _OVERSTATED * (1 - regions.classes))
    loss = 0.0
    for found in (named, blind):
        chances = tf.minimum(found.probabilities @ alphabet.classes, 1.0)
        fits = taught * tf.math.log(chances + _TINY) + (1 - taught) * tf.math.log(
            1 - chances + _TINY
        )
        loss -= _TEACHING * tf.reduce_sum(fits)
    return graph.of_names(named, scores, regions, alphabet, c), loss
