"""What a step may do. `alignnet_io.scenes.parses` says it in words.

To add an operation, write its function and give it a row in `OPERATIONS`. A set is a membership
from 0 to 1 for each object. "And" is a product, and "some" a maximum.
"""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from alignnet_io.scenes.parses import (
    EVENTS,
    MEETINGS,
    NUMERAL,
    ORDERS,
    PROPERTIES,
    RIVALRIES,
    TIME_ORDERS,
    TIMES,
)
from nsm_keras.tree.language.trees import Trees, scene_of
from nsm_keras.tree.machine import allowances, boxes
from nsm_keras.tree.machine.boxes import Boxes
from nsm_keras.tree.machine.graphs import Graphs
from nsm_keras.tree.machine.sets import best, members, scaled, sharpen

_OF_THE_SCENE = np.isin(PROPERTIES, ("weather", "place"))  # One object states these for all.
_UNOWNED = 0.2
_STATED = 0.3  # A property whose values' chances add up to less than this is not stated.


@dataclasses.dataclass
class Level:
    """The steps of one depth, which are run together.

    Attributes:
        trees: All of the batch.
        graphs: Likewise.
        steps: [rows] the places of these steps.
        described: [rows, objects] how well a name or an attribute holds, and 1 for other steps.
        inner: [rows, objects] the objects that every child allows.
        alternatives: [rows, objects] those of any child that is an alternative.
    """

    trees: Trees
    graphs: Graphs
    steps: tf.Tensor
    described: tf.Tensor
    inner: tf.Tensor
    alternatives: tf.Tensor

    def of(self, of_steps: tf.Tensor) -> tf.Tensor:
        """These steps' rows of [steps, ...]."""
        return tf.gather(of_steps, self.steps)

    def of_scene(self, of_scenes: tf.Tensor) -> tf.Tensor:
        """Each step's row of [scenes, ...]."""
        return tf.gather(of_scenes, self.scenes)

    def does(self, *operations: str) -> tf.Tensor:
        """[rows, 1] whether a step has one of these operations."""
        return self.of(self.trees.does(*operations))[:, None]

    @functools.cached_property
    def scenes(self) -> tf.Tensor:
        """[rows] the place in the batch of each step's scene."""
        return scene_of(self.of(self.trees.tree))

    @functools.cached_property
    def members(self) -> tf.Tensor:
        """[rows, objects] `inner` as zeros and ones."""
        return members(self.inner)

    @functools.cached_property
    def boxes(self) -> Boxes:
        """Those of each step's scene."""
        return self.graphs.boxes.take(self.scenes)

    @functools.cached_property
    def edges(self) -> tf.Tensor:
        """[rows, edges, 2] how well the phrase holds along each edge, and against it."""
        return self.directed(self.graphs.of_edges(self.of(self.graphs.matches), self.scenes))

    @functools.cached_property
    def values(self) -> tf.Tensor:
        """[rows, objects, facts] the facts that are values of the step's property."""
        return self.graphs.of_facts(
            self.graphs.values_of(self.of(self.trees.argument)), self.scenes
        )

    def directed(self, matches: tf.Tensor) -> tf.Tensor:
        """[rows, any, 2], swapped for a phrase that is read backwards: "that the cat is on"."""
        return tf.where(self.does("targets")[:, :, None], matches[:, :, ::-1], matches)


def narrow(level: Level) -> tf.Tensor:
    """The objects that the step's words describe, and that its children allow."""
    return level.inner * level.described


def everything(level: Level) -> tf.Tensor:
    """All objects, whatever the children allow."""
    return level.described


def unite(level: Level) -> tf.Tensor:
    """The objects of any alternative that the other children allow."""
    return level.inner * level.alternatives


def relate(level: Level) -> tf.Tensor:
    """The objects that have the step's relation to one of the children's, by edges or by boxes."""
    exists = best(level.inner)
    stated = level.graphs.follow(level.edges, level.inner, level.scenes)
    shown, lenient = _shown_by_boxes(level), level.graphs.leniency
    related = tf.maximum(stated, (shown + _in_the_setting(level)) * exists)
    if not lenient.may_apply:
        return related
    shown *= allowances.box_relation(
        level.trees, level.graphs, level.steps, level.boxes, level.members
    )
    seen = tf.maximum(stated, tf.maximum(shown, _in_the_setting(level)) * exists)
    # The only cup is not beside the cup.
    is_only = tf.where(tf.reduce_sum(level.members, 1, keepdims=True) == 1, level.members, 0.0)
    others = exists * level.of_scene(level.graphs.countable) * (1 - is_only)
    return lenient.blend(
        level.scenes, related, allowances.relation(level.graphs, level.steps, seen, others)
    )


def own(level: Level) -> tf.Tensor:
    """What the described objects have, wear or hold. A graph may not say, so others keep a part."""
    graphs, rows = level.graphs, tf.size(level.steps)
    edges = graphs.of_edges(tf.tile(graphs.owning[None, :, ::-1], [rows, 1, 1]), level.scenes)
    owned = graphs.follow(edges, scaled(level.described), level.scenes)
    return _UNOWNED + (1 - _UNOWNED) * owned


def compare(level: Level) -> tf.Tensor:
    """The objects that share the property's value with another in `inner`; or that have another."""
    graphs, values, inner = level.graphs, level.values, level.inner
    held = sharpen(inner)[:, :, None] * values
    labels = tf.gather(graphs.synonym, level.of_scene(graphs.facts))
    by_others = tf.gather(graphs.tally(held, level.scenes), labels, batch_dims=1) - held
    alike = tf.minimum(tf.reduce_sum(values * tf.clip_by_value(by_others, 0, 1), axis=2), 1.0)
    is_known = tf.reduce_max(held, axis=[1, 2])[:, None] * tf.reduce_max(values, axis=2)
    # "A different color" with nothing after it means different from all the others.
    is_narrowed = tf.reduce_min(inner + 1 - level.of_scene(graphs.mask), 1, keepdims=True) < 1
    unlike = (1 - alike) * tf.where(is_narrowed, 1 - inner, 1.0) * is_known
    return tf.where(level.does("same"), alike, unlike)


def between(level: Level) -> tf.Tensor:
    """The objects whose boxes lie between those of the children's."""
    return level.boxes.between(level.members) * best(level.inner)


def _shown_by_boxes(level: Level) -> tf.Tensor:
    """[rows, objects] whether the boxes show the relation from an object to a member."""
    distrust = (1 - level.of_scene(level.graphs.box_trust)) * level.members[:, :, None]
    asked = level.directed(level.of(level.graphs.box_matches))[:, :, 0]
    trusted = asked * (1 - tf.reduce_max(distrust, axis=1))
    return tf.reduce_max(level.boxes.relations(level.members) * trusted[:, None], axis=2)


def _in_the_setting(level: Level) -> tf.Tensor:
    """Everything is in the place that the scene itself is said to be: "in the kitchen"."""
    countable = level.of_scene(level.graphs.countable)
    return countable * (1 - best(level.members * countable))


def unstated_attribute(level: Level) -> tf.Tensor:
    """The objects that have no value of the attribute's property: for "red", no colour."""
    graphs = level.graphs
    topics, stated = level.of(graphs.phrase_topics), level.of_scene(graphs.stated)
    stated = tf.where(_OF_THE_SCENE, tf.reduce_max(stated, axis=1, keepdims=True), stated)
    is_silent = tf.einsum("sp,sop->so", topics, stated) < _STATED * best(topics)
    is_seen = best(level.of(graphs.box_attribute_matches)) * level.boxes.known > 0.5
    return level.inner * tf.cast(is_silent & (best(topics) > _STATED) & ~is_seen, tf.float32)


def unstated_comparison(level: Level) -> tf.Tensor:
    """The other objects, where they or the children's have no value of the property."""
    is_stated = tf.cast(tf.reduce_sum(level.values, axis=2) > _STATED, tf.float32)
    both = is_stated * best(level.members * is_stated)
    return (1 - both) * (1 - level.members) * best(level.inner)


def unstated_order(level: Level) -> tf.Tensor:
    """For "left of", "larger than" and their like: the objects that no edge or box orders."""
    asked = tf.reduce_max(level.of(level.graphs.box_matches), axis=2)
    can_tell = level.boxes.can_order()
    can_tell *= tf.reduce_max(can_tell * level.members[:, :, None], axis=1, keepdims=True)
    is_open = tf.reduce_max((asked * boxes.IS_ORDER)[:, None] * (1 - can_tell), axis=2)
    opposed = level.graphs.follow(level.edges[:, :, ::-1], level.inner, level.scenes)
    return is_open * (1 - opposed) * (1 - level.members) * best(level.inner)


Function = Callable[[Level], tf.Tensor]


class Operation(NamedTuple):
    """One kind of step. Each function gives [rows, objects].

    Attributes:
        run: The step's set.
        shown_as: What a trace calls it.
        arguments: Those that the reader may give it.
        unstated: The objects of which the graph does not say whether they are in the set.
    """

    run: Function
    shown_as: str
    arguments: Sequence[str] = ()
    unstated: Function | None = None


OPERATIONS = {
    "name": Operation(narrow, "filter"),
    "attribute": Operation(narrow, "filter", ("", *EVENTS), unstated_attribute),
    "thing": Operation(narrow, "filter"),
    "sources": Operation(relate, "relate", ("", *MEETINGS, *RIVALRIES), unstated_order),
    "targets": Operation(relate, "relate", ("", *MEETINGS), unstated_order),
    "owner": Operation(own, "relate"),
    "same": Operation(compare, "same", PROPERTIES, unstated_comparison),
    "different": Operation(compare, "different", PROPERTIES, unstated_comparison),
    "between": Operation(between, "between"),
    "either": Operation(unite, "union"),
    # These narrow nothing. They tell their parent an order, a place in it, and some moments.
    "rank": Operation(narrow, "rank", (*ORDERS, *TIME_ORDERS)),
    "number": Operation(narrow, "number", (*map(str, range(11)), NUMERAL)),
    "time": Operation(everything, "time", TIMES),
}
