"""Puts names, attributes and relations together, as one scene of a state machine's request.

It is all in TensorFlow's ops, so a SavedModel can hold it, and `Calibration` has gradients.
"""

import tensorflow as tf

from alignnet_io.export.checks import Tensors
from alignnet_vision.detector import MAX_OBJECTS
from alignnet_vision.regions import Regions, Scores
from nsm_keras.photos import attributes, names, relations
from nsm_keras.photos.alphabet import SCENE, Alphabet, relation_rows
from nsm_keras.photos.calibration import Calibration

# How many of the likeliest are kept: for each object, and the edges for the photo.
_NAMES, _ATTRIBUTES, _EDGES = 24, 56, 1200
_NAME_SHARPNESS = 2.0  # An object's kind is taken from the softmax of its logits times this.
# Less likely labels are left out. A faint name still tells which object "the cup" may be.
_FAINTEST = {"name": 1e-4, "attribute": 0.005, "relation": 0.005}
_WHOLE_PHOTO = (0.0, 0.0, 1.0, 1.0)


def of_regions(regions: Regions, alphabet: Alphabet) -> Tensors:
    """`of_scores` with the shipped constants, and with "" for the labels that are too faint."""
    scores = regions.score(alphabet.names), regions.score(alphabet.attributes)
    graph = of_scores(regions, *scores, alphabet, Calibration())
    for kind, faintest in _FAINTEST.items():
        is_faint = graph[f"{kind}_probabilities"] < faintest
        if kind == "name":
            is_faint &= tf.range(_NAMES) > 0  # Every object has a name.
        graph[f"{kind}s"] = tf.where(is_faint, "", graph[f"{kind}s"])
    return graph


def of_scores(
    regions: Regions,
    name_scores: Scores,
    attribute_scores: Scores,
    alphabet: Alphabet,
    c: Calibration,
) -> Tensors:
    """The tensors of `make_request(..., boxes=True)`, without the question and the batch's axis.

    Two objects follow the regions: the place, whose box is the whole photo, and one named "scene",
    which has no box, and has the place and the weather as its attributes.
    """
    logits = names.logits(name_scores, regions.boxes, alphabet, c)
    kinds = tf.nn.softmax(_NAME_SHARPNESS * logits)
    place = names.of_place(name_scores, alphabet, c)
    boxes = tf.concat([regions.boxes, [_WHOLE_PHOTO]], 0)

    named = _likeliest_names(names.of_objects(logits, c), place, alphabet, c)
    described = _likeliest_attributes(
        attributes.of_objects(attribute_scores, regions, kinds, alphabet, c),
        attributes.of_scene(attribute_scores, c),
        place,
        alphabet,
    )
    related = _likeliest_edges(
        relations.probabilities(alphabet, tf.concat([kinds, place], 0), boxes, c),
        presence=named["name_probabilities"][:-1, 0],
    )
    return named | described | related | {"boxes": tf.pad(boxes, [[0, 1], [0, 0]])}


def padded(graph: Tensors) -> Tensors:
    """The same graph with blank objects and edges, so that every photo's has the same shapes."""
    result = {}
    for name, values in graph.items():
        rows = _EDGES if name.startswith(("edges", "relation")) else MAX_OBJECTS + 2
        blank = tf.zeros([rows - tf.shape(values)[0], values.shape[1]], values.dtype)
        result[name] = tf.ensure_shape(tf.concat([values, blank], 0), [rows, values.shape[1]])
    return result


def _likeliest_names(
    of_objects: tf.Tensor, place: tf.Tensor, alphabet: Alphabet, c: Calibration
) -> Tensors:
    """From [objects, names] and [1, names] probabilities."""
    of_place = tf.sigmoid(c.place_presence) * place
    chances, indices = tf.math.top_k(tf.concat([of_objects, of_place], 0), _NAMES)
    scene_words = [[SCENE] + [""] * (_NAMES - 1)]
    scene_chances = tf.one_hot([0], _NAMES) * tf.sigmoid(c.scene_presence)
    return {
        "names": tf.concat([tf.gather(alphabet.names.words, indices), scene_words], 0),
        "name_probabilities": tf.concat([chances, scene_chances], 0),
    }


def _likeliest_attributes(
    of_objects: tf.Tensor, of_scene: tf.Tensor, place: tf.Tensor, alphabet: Alphabet
) -> Tensors:
    """From [objects, attributes], [1, attributes] and [1, names] probabilities."""
    table = tf.concat([of_objects, tf.zeros_like(of_scene), of_scene], 0)  # The place has none.
    place_of_scene = tf.pad(place, [[tf.shape(table)[0] - 1, 0], [0, 0]])
    chances, indices = tf.math.top_k(tf.concat([table, place_of_scene], 1), _ATTRIBUTES)
    words = alphabet.attributes.words + alphabet.names.words
    return {"attributes": tf.gather(words, indices), "attribute_probabilities": chances}


def _likeliest_edges(chances: tf.Tensor, presence: tf.Tensor) -> Tensors:
    """Those of [sources, targets, relation rows] with the highest chance √(p(source) p(target))."""
    worth = tf.reshape(chances * tf.sqrt(presence[:, None] * presence)[:, :, None], [-1])
    _, kept = tf.math.top_k(worth, tf.minimum(_EDGES, tf.size(worth)))
    sources, targets, rows = tf.unstack(tf.unravel_index(kept, tf.shape(chances)), 3)
    return {
        "edges": tf.stack([sources, targets], axis=1),
        "relations": tf.gather([row.word for row in relation_rows()], rows)[:, None],
        "relation_probabilities": tf.gather(tf.reshape(chances, [-1]), kept)[:, None],
    }
