"""Puts names, attributes and relations together, as one scene of a state machine's request."""

import tensorflow as tf

from nsm_keras.data.encoding import Tensors
from nsm_keras.photos.alphabet import SCENE, Alphabet, relation_rows
from nsm_keras.photos.graph import attributes, objects, relations
from nsm_keras.photos.graph.calibration import Calibration
from nsm_keras.photos.graph.sight import MAX_OBJECTS, Scores, Sight

# How many of the likeliest are kept: for each object, and the edges for the photo.
_NAMES, _ATTRIBUTES, _EDGES = 24, 56, 1200
_NAME_SHARPNESS = 2.0  # An object's kind is taken from the softmax of its logits times this.
# Less likely labels are left out. A faint name still tells which object "the cup" may be.
_FAINTEST = {"name": 1e-4, "attribute": 0.005, "relation": 0.005}


def graph(sight: Sight, alphabet: Alphabet) -> Tensors:
    """`describe` with the shipped constants, and with "" for the labels that are too faint."""
    scores = sight.score(alphabet.names), sight.score(alphabet.attributes)
    described = describe(sight, *scores, alphabet, Calibration())
    for kind, faintest in _FAINTEST.items():
        is_faint = described[f"{kind}_probabilities"] < faintest
        if kind == "name":
            is_faint &= tf.range(_NAMES) > 0  # Every object has a name.
        described[f"{kind}s"] = tf.where(is_faint, "", described[f"{kind}s"])
    return described


def padded(described: Tensors) -> Tensors:
    """The same graph with blank objects and edges, so that every photo's has the same shapes."""
    result = {}
    for name, values in described.items():
        rows = _EDGES if name.startswith(("edges", "relation")) else MAX_OBJECTS + 2
        blank = tf.zeros([rows - tf.shape(values)[0], values.shape[1]], values.dtype)
        result[name] = tf.ensure_shape(tf.concat([values, blank], 0), [rows, values.shape[1]])
    return result


def describe(
    sight: Sight, named: Scores, qualified: Scores, alphabet: Alphabet, c: Calibration
) -> Tensors:
    """The tensors of `make_request(..., boxes=True)`, without the question and the batch's axis.

    Two objects follow those of `sight`: the place, whose box is the whole photo, and one named
    "scene", which has the place and the weather as its attributes.

    Args:
        sight: The objects.
        named: Their scores for the alphabet's names.
        qualified: Their scores for its attributes.
        alphabet: The labels.
        c: The constants.
    """
    logits = objects.name_logits(named, sight.boxes, alphabet, c)
    names, shares = objects.name_probabilities(logits, c), tf.nn.softmax(_NAME_SHARPNESS * logits)
    place = objects.place_probabilities(named, alphabet, c)
    name_chances, name_places = tf.math.top_k(
        tf.concat([names, tf.sigmoid(c.place_presence) * place], 0), _NAMES
    )
    scene_chances = tf.one_hot([0], _NAMES) * tf.sigmoid(c.scene_presence)

    held = attributes.of_objects(qualified, sight, shares, alphabet, c)
    held = tf.concat([held, tf.zeros_like(held[:1]), attributes.of_scene(qualified, c)], 0)
    held = tf.concat([held, tf.pad(place, [[tf.shape(held)[0] - 1, 0], [0, 0]])], 1)
    held_chances, held_places = tf.math.top_k(held, _ATTRIBUTES)

    boxes = tf.concat([sight.boxes, [[0, 0, 1.0, 1.0]]], 0)
    related = relations.probabilities(alphabet, tf.concat([shares, place], 0), boxes, c)
    presence = name_chances[:, 0]
    worth = tf.reshape(related * tf.sqrt(presence[:, None] * presence)[:, :, None], [-1])
    _, edges = tf.math.top_k(worth, tf.minimum(_EDGES, tf.size(worth)))
    source, target, row = tf.unstack(tf.unravel_index(edges, tf.shape(related)), 3)
    return {
        "names": tf.concat(
            [tf.gather(alphabet.names.words, name_places), [[SCENE] + [""] * (_NAMES - 1)]], 0
        ),
        "name_probabilities": tf.concat([name_chances, scene_chances], 0),
        "attributes": tf.gather(alphabet.attributes.words + alphabet.names.words, held_places),
        "attribute_probabilities": held_chances,
        "boxes": tf.pad(boxes, [[0, 1], [0, 0]]),
        "edges": tf.stack([source, target], axis=1),
        "relations": tf.gather([r.word for r in relation_rows()], row)[:, None],
        "relation_probabilities": tf.gather(tf.reshape(related, [-1]), edges)[:, None],
    }
