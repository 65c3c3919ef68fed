"""Targets for the steps of the published machine, and the price of straying from them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from nsm_keras.data.examples import Example
from nsm_keras.data.plans import Route
from nsm_keras.machines.machine import Walk

# r' for each kind of step. One that narrows stays where it was, by a loop, as much as it filters.
RELATING = {"start": 0.0, "relate": 1.0, "narrow": 0.5}
_MOST_WORDS = 6  # Of one step.
_TINY = 1e-4


class RouteTargets(NamedTuple):
    """Routes as arrays. A route takes the last steps, and -1 stands for what is not known.

    Attributes:
        words: [examples, steps + 1, words] their places. An idle step has the question's end.
        relating: [examples, steps] r'.
        property: [examples] the group of R_N.
        members: [objects of all examples, steps] 1 for those that a step should end on, else 0.
    """

    words: np.ndarray
    relating: np.ndarray
    property: np.ndarray
    members: np.ndarray


def route_targets(
    examples: Sequence[Example], lengths: np.ndarray, steps: int, groups: Sequence[str]
) -> RouteTargets:
    """Leaves out a route that is too long, or whose words are not the `lengths` that are read."""
    ends = np.cumsum([len(example.scene.objects) for example in examples])
    words = np.full([len(examples), steps + 1, _MOST_WORDS], -1, np.int32)
    relating = np.full([len(examples), steps], -1, np.float32)
    properties = np.full(len(examples), -1, np.int32)
    members = np.full([ends[-1], steps], -1, np.int8)
    for i, (scene, _, _, route) in enumerate(examples):
        if (
            not isinstance(route, Route)
            or len(route.legs) > steps
            or route.length != lengths[i] - 1
        ):
            continue
        properties[i] = groups.index(route.property) if route.property in groups else -1
        idle = steps - len(route.legs)
        words[i, :idle, 0], relating[i, :idle] = route.length, 0
        for t, places in enumerate([*(leg.words for leg in route.legs), route.read], idle):
            words[i, t, : len(places)] = places[:_MOST_WORDS]
        own = members[ends[i] - len(scene.objects) : ends[i]]
        for t, leg in enumerate(route.legs, idle):
            relating[i, t] = RELATING[leg.kind]
            if leg.members:
                own[:, t] = 0
                own[list(leg.members), t] = 1
    return RouteTargets(words, relating, properties, members)


def route_loss(walk: Walk, targets: Mapping[str, tf.Tensor]) -> tf.Tensor:
    """[batch] the cross-entropies of each step's words, of its r', of its objects, and of R_N."""
    wanted = tf.reduce_sum(tf.one_hot(targets["route_words"], tf.shape(walk.words)[2]), axis=2)
    wanted = tf.math.divide_no_nan(wanted, tf.reduce_sum(wanted, axis=2, keepdims=True))
    loss = tf.reduce_sum(_divergence(wanted, walk.words), axis=[1, 2])

    share, relating = targets["relating"], walk.types[:, :-1, -1]
    known = tf.cast(share >= 0, tf.float32)
    share = tf.maximum(share, 0.0)
    strayed = _divergence(share, relating) + _divergence(1 - share, 1 - relating)
    loss += tf.reduce_sum(known * strayed, axis=1)

    asked = tf.one_hot(targets["property"], walk.types.shape[2])
    loss -= tf.reduce_sum(asked * tf.math.log(walk.types[:, -1] + 1e-20), axis=1)

    members = tf.maximum(targets["members"], 0.0)
    count = tf.reduce_sum(members, axis=2, keepdims=True)
    # The attention should cover a set, or a later step could not choose within it.
    attention = (walk.details["focus"] + walk.objects) / 2
    missed = _divergence(tf.math.divide_no_nan(members, count), attention)
    return loss + tf.reduce_sum(missed, axis=[1, 2])


def _divergence(wanted: tf.Tensor, given: tf.Tensor) -> tf.Tensor:
    return wanted * tf.math.log((wanted + _TINY) / (tf.maximum(given, 0.0) + _TINY))
