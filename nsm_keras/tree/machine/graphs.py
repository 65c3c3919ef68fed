"""A batch of scene graphs over its own labels, and how well each step's phrase describes them."""

from collections.abc import Callable
from typing import NamedTuple

import tensorflow as tf

from alignnet_io.scenes.parses import PROPERTIES
from nsm_keras.tree.language.instruction_set import one_hot
from nsm_keras.tree.machine.boxes import Boxes
from nsm_keras.tree.machine.histories import Histories
from nsm_keras.tree.machine.leniency import Lenient

SETTING = "scene"  # The name of the object that holds the weather and the place.
_SUREST = 0.999


class Graphs(NamedTuple):
    """Scenes in which each label is a place in `labels`.

    Attributes:
        labels: [labels] as the scenes spell them.
        kinds: [labels] a place in `KINDS`.
        synonym: [labels] the first label that means the same.
        is_listed: [labels] 1 if the thesaurus has the label or its last words, and else 0.
        is_answer: [labels] whether it is among the answers of the data that the model was tuned on.
        types: [properties, labels] whether a label is a value of that property.
        places: [labels, 2] whether a relation, or its converse, says where its source is.
        owning: [labels, 2] whether it, or its converse, says that its source has its target.
        is_sport: [labels] whether a label is one.
        has_label: [scenes, labels] 1 if the scene has that label, however unlikely.
        mask: [scenes, objects] 1 for an object, and 0 for padding, which the last always is.
        countable: The same, without the object that stands for the scene itself.
        facts: [scenes, objects, facts] names, then attributes, then what the box says.
        fact_probabilities: The same shape.
        stated: [scenes, objects, properties] how much is said of each. See `Meanings.topics`.
        edges: [scenes, edges, (source, target)]
        relations: [scenes, edges, choices]
        relation_probabilities: The same shape.
        boxes: The objects' boxes.
        box_trust: [scenes, objects, box relations] how much the boxes count for each.
        is_certain: [scenes] whether a graph is no detector's.
        leniency: What allows for a detector's mistakes.
        matches: [steps, labels, 2] whether a step's phrase describes a label, and its converse.
        box_matches: [steps, box relations, 2] the same for the relations that boxes show.
        box_attribute_matches: [steps, box attributes] and for their attributes.
        phrase_topics: [steps, properties] those that the phrase speaks of.
        phrase_is_answer: [steps] as `is_answer`.
        histories: If the request has them.
    """

    labels: tf.Tensor
    kinds: tf.Tensor
    synonym: tf.Tensor
    is_listed: tf.Tensor
    is_answer: tf.Tensor
    types: tf.Tensor
    places: tf.Tensor
    owning: tf.Tensor
    is_sport: tf.Tensor
    has_label: tf.Tensor
    mask: tf.Tensor
    countable: tf.Tensor
    facts: tf.Tensor
    fact_probabilities: tf.Tensor
    stated: tf.Tensor
    edges: tf.Tensor
    relations: tf.Tensor
    relation_probabilities: tf.Tensor
    boxes: Boxes
    box_trust: tf.Tensor
    is_certain: tf.Tensor
    leniency: Lenient
    matches: tf.Tensor
    box_matches: tf.Tensor
    box_attribute_matches: tf.Tensor
    phrase_topics: tf.Tensor
    phrase_is_answer: tf.Tensor
    histories: Histories | None = None

    @property
    def setting(self) -> tf.Tensor:
        """[scenes, objects] 1 for the object that stands for the scene itself."""
        return self.mask - self.countable

    @property
    def is_photo(self) -> tf.Tensor:
        """[scenes] 1 for a detector's graph that has such an object, as a photo's does."""
        return tf.reduce_max(self.setting, axis=1) * tf.floor(self.leniency.shares)

    def type(self, name: str) -> tf.Tensor:
        """[labels] whether a label is a value of this property."""
        return self.types[PROPERTIES.index(name)]

    def values_of(self, names: tf.Tensor) -> tf.Tensor:
        """[rows, labels] the same for a property in each row. Any other name has no values."""
        return one_hot(names, PROPERTIES) @ self.types

    def facts_of_type(self, name: str, scenes: tf.Tensor) -> tf.Tensor:
        """[rows, objects, facts] the probabilities of the facts that are values of a property."""
        return tf.gather(tf.gather(self.type(name), self.facts) * self.fact_probabilities, scenes)

    def of_facts(self, by_label: tf.Tensor, scenes: tf.Tensor) -> tf.Tensor:
        """Weighs each row's facts by its [rows, labels]: [rows, objects, facts]."""
        weights = tf.gather(by_label, tf.gather(self.facts, scenes), batch_dims=1)
        return weights * tf.gather(self.fact_probabilities, scenes)

    def of_edges(self, by_label: tf.Tensor, scenes: tf.Tensor) -> tf.Tensor:
        """Weighs each row's edges by its [rows, labels, 2]: [rows, edges, 2]."""
        weights = tf.gather(by_label, tf.gather(self.relations, scenes), batch_dims=1)
        weights *= tf.gather(self.relation_probabilities, scenes)[..., None]
        total = tf.minimum(tf.reduce_sum(weights, axis=2), 1.0)
        if not self.leniency.may_apply:
            return total
        # A detector's relations do not exclude each other: "on" and "sitting on" may both hold.
        log_none = tf.reduce_sum(tf.math.log1p(-_SUREST * weights), axis=2)
        return self.leniency.blend(scenes, total, 1 - tf.exp(log_none))

    def follow(self, weights: tf.Tensor, targets: tf.Tensor, scenes: tf.Tensor) -> tf.Tensor:
        """The sources [rows, objects] of edges into `targets`, or of converse edges out of them."""
        ends = tf.gather(self.edges, scenes)
        flows = weights * tf.gather(targets, ends[:, :, ::-1], batch_dims=1)
        return by_row(tf.math.unsorted_segment_max, flows, ends, tf.shape(targets)[1])

    def tally(self, weights: tf.Tensor, scenes: tf.Tensor) -> tf.Tensor:
        """Sums [rows, objects, facts] by label, synonyms together: [rows, labels]."""
        values = tf.gather(self.synonym, tf.gather(self.facts, scenes))
        return by_row(tf.math.unsorted_segment_sum, weights, values, tf.size(self.labels))


def by_row(reduce: Callable, values: tf.Tensor, places: tf.Tensor, size: tf.Tensor) -> tf.Tensor:
    """Reduces each row of `values`, none negative, into `size` slots: [rows, size]."""
    rows = tf.shape(values)[0]
    offsets = tf.reshape(tf.range(rows) * size, [-1] + [1] * (places.shape.rank - 1))
    reduced = reduce(tf.reshape(values, [-1]), tf.reshape(places + offsets, [-1]), rows * size)
    return tf.maximum(tf.reshape(reduced, [rows, size]), 0.0)
