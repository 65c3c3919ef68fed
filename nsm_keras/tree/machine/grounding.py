"""Makes `Graphs` of a request: numbers its labels, and matches the steps' phrases against them."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from alignnet_io.scenes.parses import PROPERTIES
from nsm_keras.data.requests import Tensors, checked_edges
from nsm_keras.tree.language.lexicon import ATTRIBUTE, NAME, RELATION, Meanings
from nsm_keras.tree.language.matcher import Matches
from nsm_keras.tree.language.trees import Trees, scene_of
from nsm_keras.tree.machine import allowances
from nsm_keras.tree.machine import boxes as box_labels
from nsm_keras.tree.machine.boxes import Boxes
from nsm_keras.tree.machine.graphs import SETTING, Graphs, by_row
from nsm_keras.tree.machine.leniency import Leniency, Lenient, keys, uncertainty

# What "where" asks for: first what a thing is on, in or at, and then what it is merely beside.
_PLACE_RELATIONS = {"where": 1.0, "somewhere by": 0.3}
# The machine's own phrases come first among the phrases of any batch, and among its labels.
_SPORT, _OWNING = "sport", "s"  # The last as in "the man's hat".
OWN_PHRASES = (*_PLACE_RELATIONS, _SPORT, _OWNING, *box_labels.RELATIONS, *box_labels.ATTRIBUTES)
OWN_KINDS = [RELATION] * (len(OWN_PHRASES) - len(box_labels.ATTRIBUTES))
OWN_KINDS += [ATTRIBUTE] * len(box_labels.ATTRIBUTES)
OWN_KINDS[OWN_PHRASES.index(_SPORT)] = NAME
_BOX_ATTRIBUTES = slice(len(OWN_PHRASES) - len(box_labels.ATTRIBUTES), len(OWN_PHRASES))
_BOX_RELATIONS = slice(OWN_PHRASES.index(_OWNING) + 1, _BOX_ATTRIBUTES.start)
_SIZES = ("large", "small")
# How much boxes count beside stated sizes, or for an object with stated relations of that kind.
_BESIDE_STATED = 0.2
# Without a box, an object is in a given half with this chance. Its edges shift that, as if there
# were this many more that say nothing.
_UNSEEN, _DOUBT_IN_EDGES = 0.45, 3.0
# A detector knows few relations. So where edges are uncertain, "on" counts this much as "sitting
# on", and "next to" this much as any relation that boxes do not show.
_BROADER, _NEARBY = 0.8, 0.2

# From the texts and kinds of phrases, and those of labels.
Match = Callable[[tf.Tensor, tf.Tensor, tf.Tensor, tf.Tensor], Matches]


class _Labels(NamedTuple):
    """One kind of label: [scenes, objects or edges, choices] places and probabilities."""

    places: tf.Tensor
    chances: tf.Tensor

    def weighed(self, of_labels: tf.Tensor) -> tf.Tensor:
        """From [labels, features] to [scenes, objects or edges, choices, features]."""
        return tf.gather(of_labels, self.places) * self.chances[..., None]


def kinds_of(trees: Trees) -> tf.Tensor:
    """[steps] the kind of label that each step's phrase is."""
    said_as = tf.where(trees.does("attribute"), ATTRIBUTE, RELATION)
    return tf.where(trees.does("name", "thing", "owner"), NAME, said_as)


def ground(
    request: Mapping[str, tf.Tensor], trees: Trees, match: Match, leniency: Leniency
) -> Graphs:
    """The scenes of a request with boxes, as the steps of `trees` see them."""
    request = _with_a_blank(request)
    labels, kinds, (names, attributes, relations) = _numbered(request)
    phrases, phrase_kinds, (of_steps,) = _distinct([(trees.phrase, kinds_of(trees))])
    found = match(phrases, phrase_kinds, labels, kinds)
    own_matches = tf.stop_gradient(found.describes[: len(OWN_PHRASES)])
    matches = tf.gather(found.describes, of_steps)
    types = _types(found.labels)

    mask = tf.cast(tf.reduce_any(request["names"] != "", axis=2), tf.float32)
    edges = checked_edges(request["edges"], request["relations"], mask > 0)
    edges = tf.clip_by_value(edges, 0, tf.shape(mask)[1] - 1)  # Padding may point anywhere.
    boxes = Boxes.of(request["boxes"] * mask[:, :, None])
    sizes = _stated_sizes(attributes, own_matches)
    as_box_relations = _as_box_relations(relations, own_matches)
    guessed = _halves(as_box_relations, edges, tf.shape(mask)[1]) * (mask - boxes.known)[..., None]
    seen = _seen(boxes, guessed, sizes, attributes, found.labels)
    facts = _Labels(*(tf.concat(x, axis=2) for x in zip(names, attributes, seen, strict=True)))
    is_setting = request["names"][:, :, 0] == SETTING
    unsure = uncertainty(names.chances, mask, is_setting)
    vectors = tf.gather(found.phrases.vectors[:, 0], of_steps), found.labels.vectors[:, 0]
    said = tf.gather(keys(found.phrases.key), of_steps), keys(found.labels.key)
    is_kind_of = tf.gather(found.is_kind_of, of_steps)
    place_weights = tf.constant(list(_PLACE_RELATIONS.values()))[:, None, None]
    graphs = Graphs(
        labels=labels,
        kinds=kinds,
        synonym=_first_synonyms(found.labels),
        is_listed=found.labels.evidence[:, 0] + found.labels.evidence[:, 1],
        is_answer=found.label_is_answer,
        types=types,
        places=tf.reduce_max(own_matches[: len(_PLACE_RELATIONS)] * place_weights, axis=0),
        owning=own_matches[OWN_PHRASES.index(_OWNING)],
        is_sport=own_matches[OWN_PHRASES.index(_SPORT), :, 0],
        has_label=tf.maximum(*(_has_label(x, tf.size(labels)) for x in (facts, relations))),
        mask=mask,
        countable=mask * tf.cast(~is_setting, tf.float32),
        facts=facts.places,
        fact_probabilities=facts.chances,
        stated=_stated(facts, relations, edges, found.labels),
        edges=edges,
        relations=relations.places,
        relation_probabilities=relations.chances,
        boxes=boxes.with_sizes(sizes[:, :, 0] - sizes[:, :, 1]),
        box_trust=_box_trust(as_box_relations, edges, tf.shape(mask)[1]),
        is_certain=unsure == 0,
        leniency=Lenient(leniency, unsure, *said, tf.matmul(*vectors, transpose_b=True)),
        matches=matches,
        box_matches=matches[:, _BOX_RELATIONS],
        box_attribute_matches=matches[:, _BOX_ATTRIBUTES, 0],
        phrase_topics=tf.gather(found.phrases.topics, of_steps),
        phrase_is_answer=tf.gather(found.phrase_is_answer, of_steps),
    )
    hinted = _with_hints(matches, is_kind_of, trees, relations)
    if graphs.leniency.may_apply:
        lenient = allowances.matches(trees, graphs, is_kind_of)
        hinted = graphs.leniency.blend(scene_of(trees.tree), hinted, lenient)
    return graphs._replace(matches=hinted)


def _with_a_blank(request: Mapping[str, tf.Tensor]) -> Tensors:
    """The scenes with one more object and edge, both padding, so that no axis is empty."""
    return {
        name: tf.pad(x, [[0, 0], [0, 1], [0, 0]], constant_values=tf.zeros([], x.dtype))
        for name, x in request.items()
        if name != "question"
    }


def _numbered(request: Tensors) -> tuple[tf.Tensor, tf.Tensor, list[_Labels]]:
    """The distinct labels and their kinds; and the names, attributes and relations among them."""
    kinds = {"name": NAME, "attribute": ATTRIBUTE, "relation": RELATION}
    labels, label_kinds, places = _distinct([(request[f"{x}s"], kinds[x]) for x in kinds])
    chances = (tf.where(request[f"{x}s"] == "", 0.0, request[f"{x}_probabilities"]) for x in kinds)
    return labels, label_kinds, list(map(_Labels, places, chances))


def _distinct(
    groups: list[tuple[tf.Tensor, tf.Tensor | int]],
) -> tuple[tf.Tensor, tf.Tensor, list[tf.Tensor]]:
    """The distinct (text, kind) pairs, after the machine's own; and each group as their places."""
    groups = [(tf.constant(OWN_PHRASES), tf.constant(OWN_KINDS)), *groups]
    texts = [tf.reshape(group, [-1]) for group, _ in groups]
    kinds = [
        tf.broadcast_to(kind, tf.shape(flat)) for flat, (_, kind) in zip(texts, groups, strict=True)
    ]
    spellings, numbers = tf.unique(tf.concat(texts, 0))
    pairs, places = tf.unique(numbers * (RELATION + 1) + tf.concat(kinds, 0))
    parts = tf.split(places, [tf.size(flat) for flat in texts])
    shaped = [
        tf.ensure_shape(tf.reshape(part, tf.shape(group)), group.shape)
        for part, (group, _) in zip(parts, groups, strict=True)
    ]
    return tf.gather(spellings, pairs // (RELATION + 1)), pairs % (RELATION + 1), shaped[1:]


def _has_label(given: _Labels, labels: tf.Tensor) -> tf.Tensor:
    """[scenes, labels]"""
    is_given = tf.cast(given.chances > 0, tf.float32)
    return by_row(tf.math.unsorted_segment_max, is_given, given.places, labels)


def _first_synonyms(labels: Meanings) -> tf.Tensor:
    """[labels] the first that means the same. A scene's spelling comes before the machine's."""
    count, own = tf.size(labels.kinds), len(OWN_PHRASES)
    meanings, groups = tf.unique(tf.strings.as_string(labels.kinds) + labels.synonyms)
    first = tf.math.unsorted_segment_min(
        tf.roll(tf.range(count), own, 0), groups, tf.size(meanings)
    )
    return (tf.gather(first, groups) + own) % count


def _types(labels: Meanings) -> tf.Tensor:
    """[properties, labels]. Every name is a value of "name", and most attributes one of "any"."""
    rows = dict(zip(PROPERTIES, tf.unstack(labels.types, len(PROPERTIES), axis=1), strict=True))
    rows["name"] = tf.cast(labels.kinds == NAME, tf.float32)
    is_position = tf.maximum(rows["side"], rows["level"])
    is_given = tf.range(tf.size(labels.kinds)) >= len(OWN_PHRASES)
    rows["any"] = tf.cast((labels.kinds == ATTRIBUTE) & is_given, tf.float32) * (1 - is_position)
    return tf.stack(list(rows.values()))


def _stated(facts: _Labels, relations: _Labels, edges: tf.Tensor, labels: Meanings) -> tf.Tensor:
    """[scenes, objects, properties] the total chance of an object's labels on each property.

    An edge such as "sitting on" states its source's activity and pose.
    """
    topics = tf.maximum(labels.topics, labels.types)
    is_own = tf.range(tf.size(labels.kinds))[:, None] < len(OWN_PHRASES)
    topics = tf.where(is_own & np.isin(PROPERTIES, "any"), 0.0, topics)
    doing = tf.reduce_sum(relations.weighed(topics[:, PROPERTIES.index("activity"), None]), axis=2)
    doing = by_row(tf.math.unsorted_segment_max, doing, edges[:, :, :1], tf.shape(facts.places)[1])
    doing = tf.where(np.isin(PROPERTIES, ("activity", "pose")), doing[:, :, None], 0.0)
    return tf.reduce_sum(facts.weighed(topics), axis=2) + doing


def _stated_sizes(attributes: _Labels, own_matches: tf.Tensor) -> tf.Tensor:
    """[scenes, objects, 2] whether an object is said to be large, and small."""
    sizes = tf.gather(own_matches[:, :, 0], [OWN_PHRASES.index(size) for size in _SIZES])
    return tf.reduce_max(attributes.weighed(tf.transpose(sizes)), axis=2)


def _seen(
    boxes: Boxes, guessed: tf.Tensor, sizes: tf.Tensor, attributes: _Labels, labels: Meanings
) -> _Labels:
    """The attributes that boxes give, or that are `guessed`, where the graph is silent."""
    has_sizes = tf.reduce_max(tf.reduce_sum(sizes, axis=2), axis=1)[:, None, None] > 0.5
    is_size = np.isin(box_labels.ATTRIBUTES, _SIZES)
    seen = boxes.attributes() * tf.where(has_sizes & is_size, _BESIDE_STATED, 1.0) + guessed
    types = tf.stop_gradient(labels.types)
    share_a_type = tf.minimum(tf.matmul(types, types[_BOX_ATTRIBUTES], transpose_b=True), 1.0)
    seen *= 1 - tf.reduce_max(attributes.weighed(share_a_type), axis=2)
    places = tf.range(_BOX_ATTRIBUTES.start, _BOX_ATTRIBUTES.stop)
    return _Labels(tf.broadcast_to(places, tf.shape(seen)), seen)


def _as_box_relations(relations: _Labels, own_matches: tf.Tensor) -> tf.Tensor:
    """[scenes, edges, box relations, 2] which of them hold of each edge's source and target."""
    of_edges = tf.gather(tf.transpose(own_matches[_BOX_RELATIONS], [1, 0, 2]), relations.places)
    return tf.reduce_sum(of_edges * relations.chances[..., None, None], axis=2)


def _box_trust(as_box_relations: tf.Tensor, edges: tf.Tensor, objects: tf.Tensor) -> tf.Tensor:
    """[scenes, objects, box relations] 1, or less for an object with an edge of that kind."""
    kinds = len(box_labels.RELATIONS)
    slots = edges[..., None] * kinds + tf.range(kinds)
    stated = tf.broadcast_to(tf.reduce_max(as_box_relations, axis=3)[:, :, None], tf.shape(slots))
    stated = by_row(tf.math.unsorted_segment_max, stated, slots, objects * kinds)
    return tf.where(tf.reshape(stated, [-1, objects, kinds]) > 0.5, _BESIDE_STATED, 1.0)


def _halves(as_box_relations: tf.Tensor, edges: tf.Tensor, objects: tf.Tensor) -> tf.Tensor:
    """Guesses the halves of the image from edges: what is left of most things is on the left.

    Returns:
        [scenes, objects, box attributes], with zeros for all but the four halves.
    """
    votes = [
        by_row(tf.math.unsorted_segment_sum, as_box_relations[:, :, i], edges, objects)
        for i in range(4)
    ]
    leads = [(a - b) / (a + b + _DOUBT_IN_EDGES) for a, b in (votes[:2], votes[2:])]
    halves = [_UNSEEN + sign * lead / 2 for lead in leads for sign in (1, -1)]
    halves = tf.maximum(tf.stack(halves, axis=2), 0.0)
    return tf.pad(halves, [[0, 0], [0, 0], [0, len(box_labels.ATTRIBUTES) - 4]])


def _with_hints(
    matches: tf.Tensor, is_kind_of: tf.Tensor, trees: Trees, relations: _Labels
) -> tf.Tensor:
    """[steps, labels, 2] lets an uncertain edge speak for a relation that no detector names."""
    is_near = tf.one_hot(OWN_PHRASES.index("next to"), tf.shape(matches)[1])
    is_unseen = 1 - tf.reduce_max(matches[:, _BOX_RELATIONS], axis=[1, 2], keepdims=True)
    hints = tf.maximum(_BROADER * is_kind_of, _NEARBY * is_unseen * is_near[:, None])
    is_unsure = tf.reduce_any((relations.chances > 0) & (relations.chances < 1), axis=[1, 2])
    is_hinted = tf.gather(is_unsure, scene_of(trees.tree)) & trees.does("sources", "targets")
    return tf.where(is_hinted[:, None, None], tf.maximum(matches, hints), matches)
