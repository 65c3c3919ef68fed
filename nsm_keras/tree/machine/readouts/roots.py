"""What the readouts read: the sets at the roots of each tree, with their sizes and values."""

import dataclasses
import functools
from typing import NamedTuple

import tensorflow as tf

from alignnet_io.keras.coefficients import weighed
from nsm_keras.tree.language.trees import Trees, scene_of
from nsm_keras.tree.machine.graphs import Graphs
from nsm_keras.tree.machine.leniency import log_odds
from nsm_keras.tree.machine.sets import TINY, best, scaled, sharpen

_COUNT_VARIANCE = 0.04  # Of a count of certain objects.
# What a detector adds, as it may have missed one: where it found none, and for each that it found.
_NONE_VARIANCE, _EACH_VARIANCE = 0.2, 0.01
# In a detector's graph: how far the best of the named objects is taken to fit the other words; and
# from what chance the best of all is taken to be there.
_TAKEN_TO_FIT, _TAKEN_TO_EXIST = 0.92, 0.3
_FAINT = 0.02
_SIZE_REACH = 4.0  # In the logarithm of the area. An object that is smaller still counts no less.


class Scores(NamedTuple):
    """What a readout makes of each tree.

    Attributes:
        values: [trees, ...] such as the probability of yes, a count, or a weight for each label.
        support: [trees] whether the scene has what the readout needs, such as a colour.
    """

    values: tf.Tensor
    support: tf.Tensor | float = 1.0


@dataclasses.dataclass
class Roots:
    """A is the union of a tree's "first" roots, and B that of its "second".

    Attributes:
        trees: Those of a batch.
        graphs: Their scenes.
        sets: [steps, objects] what each step found.
        described: As in `Execution`, like `when`.
    """

    trees: Trees
    graphs: Graphs
    sets: tf.Tensor
    described: tf.Tensor
    when: tf.Tensor | None = None

    def over(self, role: str, of_steps: tf.Tensor) -> tf.Tensor:
        """[trees, ...] the maximum over each tree's roots with that role, or 0."""
        return tf.maximum(tf.math.unsorted_segment_max(of_steps, *self._segments(role)), 0.0)

    def product(self, role: str, of_steps: tf.Tensor) -> tf.Tensor:
        """[trees, ...] the product over each tree's roots with that role."""
        logs = tf.math.log(tf.maximum(of_steps, 0.0) + TINY)
        return tf.exp(tf.math.unsorted_segment_sum(logs, *self._segments(role)))

    def blend(self, strict: tf.Tensor, lenient: tf.Tensor) -> tf.Tensor:
        """[trees, ...] the first for a certain graph, and the second for a detector's."""
        return self.graphs.leniency.blend(self.scenes, strict, lenient)

    def shares(self, sets: tf.Tensor, facts: tf.Tensor) -> tf.Tensor:
        """[trees, labels] the share of a set that has each of `facts` [trees, objects, facts]."""
        weights = scaled(sets) ** 2
        weights /= tf.reduce_sum(weights, axis=1, keepdims=True) + TINY
        return self.graphs.tally(weights[:, :, None] * facts, self.scenes)

    @functools.cached_property
    def scenes(self) -> tf.Tensor:
        """[trees] the place in the batch of each tree's scene."""
        return scene_of(tf.range(tf.size(self.trees.readout)))

    @functools.cached_property
    def a(self) -> tf.Tensor:
        """[trees, objects]"""
        return self.over("first", self.sets)

    @functools.cached_property
    def b(self) -> tf.Tensor:
        """[trees, objects]"""
        return self.over("second", self.sets)

    @functools.cached_property
    def size(self) -> tf.Tensor:
        """[trees] the expected number of objects in A."""
        return tf.reduce_sum(self._counted[0], axis=1)

    @functools.cached_property
    def variance(self) -> tf.Tensor:
        """[trees] of the difference of the sizes of A and B, were their objects independent."""
        missed = _NONE_VARIANCE * tf.nn.relu(1 - self.size) + _EACH_VARIANCE * self.size
        missed *= tf.gather(self.graphs.leniency.shares, self.scenes)
        doubts = sum(tf.reduce_sum(x * (1 - x), axis=1) for x in self._counted)
        return _COUNT_VARIANCE + missed + doubts

    @functools.cached_property
    def bounds(self) -> tuple[tf.Tensor, tf.Tensor]:
        """[trees] the least and the greatest number among the second roots, or else B's size."""
        numbers = self.trees.number
        greatest = tf.math.unsorted_segment_max(numbers, *self._segments("second"))
        least = tf.math.unsorted_segment_min(numbers, *self._segments("second"))
        size = tf.reduce_sum(self._counted[1], axis=1)
        least = tf.where(least < 0, greatest, least)
        return tf.where(greatest < 0, size, least), tf.where(greatest < 0, size, greatest)

    @functools.cached_property
    def asked(self) -> tf.Tensor:
        """[trees, labels] whether a label is a value of the readout's property."""
        return self.graphs.values_of(self.trees.readout_argument)

    @functools.cached_property
    def values(self) -> tf.Tensor:
        """[trees, objects, facts] the facts that are values of that property."""
        return self.graphs.of_facts(self.asked, self.scenes)

    @functools.cached_property
    def counts(self) -> tf.Tensor:
        """[trees, labels] how many of A have each such value. Synonyms count under the first."""
        return self.graphs.tally(self._counted[0][:, :, None] * self.values, self.scenes)

    @functools.cached_property
    def _counted(self) -> list[tf.Tensor]:
        """[trees, objects] for A and for B, the chance that an object counts."""
        countable = tf.gather(self.graphs.countable, self.scenes)
        chances = [sharpen(sets) for sets in (self.a, self.b)]
        if self.graphs.leniency.may_apply:
            detected = self._detected()
            pairs = zip(chances, ("first", "second"), strict=True)
            chances = [self.blend(sure, self.over(role, detected)) for sure, role in pairs]
        return [x * countable for x in chances]

    def _detected(self) -> tf.Tensor:
        """[steps, objects] the chance that each counts, where a detector gave the memberships.

        Whoever asks how many kites are flying has most likely seen a kite, and seen one fly. So
        each object is measured against the best, and several fairly likely ones do not come to 0.
        """
        sets, named = self.sets + TINY, self.described + TINY
        fits = tf.minimum(sets * (best(named) / best(sets)) ** _TAKEN_TO_FIT, named)
        odds = log_odds(
            fits * best(fits) * (1 + _TAKEN_TO_EXIST**2) / (best(fits) ** 2 + _TAKEN_TO_EXIST**2)
        )
        given = tf.stop_gradient(fits)
        size = tf.gather(self.graphs.boxes.size, scene_of(self.trees.tree))
        weights = scaled(given) ** 2
        usual_size = tf.reduce_sum(weights * size, 1, True) / tf.reduce_sum(weights, 1, True)
        features = [
            tf.math.log(scaled(given) + _FAINT),
            tf.math.log(tf.stop_gradient(fits / named) + _FAINT),
            tf.math.log(best(given) + _FAINT),
            tf.math.log(tf.reduce_sum(weights, 1, True)),
            tf.clip_by_value(size - usual_size, -_SIZE_REACH, _SIZE_REACH) / 2,
            tf.cast(given == best(given), tf.float32),
        ]
        return tf.sigmoid(weighed(self.graphs.leniency.by.counted, odds, *features, 1.0))

    def _segments(self, role: str) -> tuple[tf.Tensor, tf.Tensor]:
        return tf.where(self.trees.is_root(role), self.trees.tree, -1), tf.size(self.trees.readout)
