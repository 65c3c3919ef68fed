"""Adds to a graph's facts what follows from them, and leaves out what a detector barely saw."""

from collections.abc import Mapping

import numpy as np
import tensorflow as tf

from nsm_keras.data.requests import Tensors
from nsm_keras.language.vocabulary import CATEGORY, NAME, POSITIONS, Vocabulary

# Beyond this many, an object is left out if its name is less than half as sure as the surest's.
_MOST_OBJECTS, _SURE_OBJECT = 24, 0.5
_FAINTEST_FACT = 0.4  # As a share of the object's likeliest fact in the same group.
_FAINTEST_ATTRIBUTE = 0.25
_FAINTEST_EDGE = 0.08  # Its chance, times the geometric mean of those of its ends.
_EDGE_LEVELS = 4  # Edges of one relation and level are scored together.
_HALF_SOFTNESS = 0.01  # Over this share of the picture, "left" turns into "right".


def enriched(inputs: Mapping[str, tf.Tensor], vocabulary: Vocabulary, groups: tf.Tensor) -> Tensors:
    """The model's inputs, with other objects, facts and edges, each still in its place.

    An object gains the concepts that its own imply, and the halves of the picture that its box is
    in. A name's probability becomes its square root, since a detector's are low even where they
    are right. A certain graph loses nothing.

    Args:
        inputs: `encoder.INPUT_SPEC`.
        vocabulary: The model's.
        groups: [concepts] the group of each, and of each new label after them.
    """
    batch, objects = tf.unstack(tf.shape(inputs["object_mask"]))
    is_name = tf.gather(groups, inputs["facts"]) == 0
    presence = tf.reduce_max(tf.where(is_name, inputs["fact_probabilities"], 0.0), axis=2)
    presence = tf.where(tf.reduce_any(is_name & (inputs["fact_probabilities"] > 0), 2), presence, 1)
    presence *= tf.cast(inputs["object_mask"], tf.float32)
    presence = tf.math.divide_no_nan(presence, tf.reduce_max(presence, axis=1, keepdims=True))
    last = tf.math.top_k(tf.pad(presence, [[0, 0], [0, _MOST_OBJECTS]]), _MOST_OBJECTS)[0][:, -1:]
    mask = inputs["object_mask"] & (presence >= tf.minimum(last, _SURE_OBJECT))

    facts, chances = _with_positions(inputs, vocabulary)
    places = tf.cast(tf.where((chances > 0) & mask[:, :, None]), tf.int32)
    states = places[:, 0] * objects + places[:, 1]
    concepts, chances = tf.gather_nd(facts, places), tf.gather_nd(chances, places)
    states, concepts, chances = _notable(states, concepts, chances, vocabulary, groups)
    implied = _implied(vocabulary, inputs.get("new_heads"))
    states, concepts, chances = _merged(states, tf.gather(implied, concepts), chances, groups)
    chances = tf.where(_is_named(concepts, vocabulary, groups), tf.sqrt(chances), chances)

    ranks = tf.range(tf.size(states)) - tf.searchsorted(states, states)
    cells = tf.stack([states // objects, states % objects, ranks], axis=1)
    shape = [batch, objects, 1 + tf.reduce_max(tf.pad(ranks, [[0, 1]]))]

    return {
        **inputs,
        "object_mask": mask,
        "facts": tf.scatter_nd(cells, concepts, shape),
        "fact_probabilities": tf.scatter_nd(cells, chances, shape),
        "relation_probabilities": _edge_levels(inputs, tf.where(mask, presence, 0.0)),
    }


def _with_positions(
    inputs: Mapping[str, tf.Tensor], vocabulary: Vocabulary
) -> tuple[tf.Tensor, tf.Tensor]:
    """The facts and their chances, with `POSITIONS` where the graph states none on that axis."""
    ids = vocabulary.concept_ids(*vocabulary.attribute_types)
    facts, chances, boxes = inputs["facts"], inputs["fact_probabilities"], inputs["boxes"]
    if not ids.keys() >= set(POSITIONS):
        return facts, chances
    positions = tf.constant([ids[word] for word in POSITIONS])
    later = tf.sigmoid(((boxes[..., :2] + boxes[..., 2:]) / 2 - 0.5) / _HALF_SOFTNESS)
    halves = tf.gather(tf.concat([1 - later, later], axis=2), [0, 2, 1, 3], axis=2)
    stated = [tf.reduce_any((facts == ids[word]) & (chances > 0), axis=2) for word in POSITIONS]
    is_stated = tf.stack([stated[0] | stated[1]] * 2 + [stated[2] | stated[3]] * 2, axis=2)
    halves = tf.where(tf.reduce_any(boxes != 0, axis=2, keepdims=True) & ~is_stated, halves, 0.0)
    return (
        tf.concat([facts, tf.broadcast_to(positions, tf.shape(halves))], axis=2),
        tf.concat([chances, halves], axis=2),
    )


def _notable(
    states: tf.Tensor,
    concepts: tf.Tensor,
    chances: tf.Tensor,
    vocabulary: Vocabulary,
    groups: tf.Tensor,
) -> list[tf.Tensor]:
    """The same three columns [facts], without the faint facts."""
    is_named = _is_named(concepts, vocabulary, groups)
    strength = tf.where(is_named, tf.sqrt(chances), chances)
    cells = states * len(vocabulary.groups) + tf.gather(groups, concepts)
    best = tf.math.unsorted_segment_max(strength, cells, tf.maximum(tf.reduce_max(cells) + 1, 0))
    is_kept = strength >= _FAINTEST_FACT * tf.gather(best, cells)
    kept = tf.where(is_kept & (is_named | (chances >= _FAINTEST_ATTRIBUTE)))[:, 0]
    return [tf.gather(column, kept) for column in (states, concepts, chances)]


def _implied(vocabulary: Vocabulary, heads: tf.Tensor | None) -> tf.Tensor:
    """[concepts, any] each and those that it implies, padded with -1.

    The new labels follow, and each implies what the concept in `heads` does, and that one.
    """
    rows = [[i] for i in range(len(vocabulary.concepts))]
    for concept, other in vocabulary.implications:
        rows[concept].append(other)
    table = np.full([len(rows) + 1, max(map(len, rows)) + 1], -1, np.int32)
    for padded, row in zip(table, rows, strict=False):
        padded[: len(row)] = row
    if heads is None:
        return tf.constant(table[:-1, :-1])
    own = len(rows) + tf.range(tf.size(heads))[:, None]
    inherited = tf.gather(table[:, :-1], heads % len(table))
    return tf.concat([table[:-1], tf.concat([own, inherited], axis=1)], axis=0)


def _merged(
    states: tf.Tensor, concepts: tf.Tensor, chances: tf.Tensor, groups: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """From [facts], [facts, any] and [facts] to each state's distinct concepts, in their order."""
    places, count = tf.where(concepts >= 0), tf.size(groups, tf.int64)
    keys = tf.cast(tf.gather(states, places[:, 0]), tf.int64) * count
    keys, facts = tf.unique(keys + tf.cast(tf.gather_nd(concepts, places), tf.int64))
    totals = tf.math.unsorted_segment_sum(tf.gather(chances, places[:, 0]), facts, tf.size(keys))
    return tf.cast(keys // count, tf.int32), tf.cast(keys % count, tf.int32), tf.minimum(totals, 1)


def _is_named(concepts: tf.Tensor, vocabulary: Vocabulary, groups: tf.Tensor) -> tf.Tensor:
    return tf.gather(groups, concepts) < len({NAME, CATEGORY} & vocabulary.groups.keys())


def _edge_levels(inputs: Mapping[str, tf.Tensor], presence: tf.Tensor) -> tf.Tensor:
    """The relations' probabilities, rounded, and zero between faint objects."""
    ends = tf.clip_by_value(inputs["edges"], 0, tf.shape(presence)[1] - 1)
    joint = tf.sqrt(tf.reduce_prod(tf.gather(presence, ends, batch_dims=1), 2, keepdims=True))
    chances = inputs["relation_probabilities"]
    levels = tf.round(_EDGE_LEVELS * chances) / _EDGE_LEVELS
    return tf.where(joint * chances >= _FAINTEST_EDGE, levels, 0.0)
