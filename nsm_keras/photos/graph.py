"""Puts names, attributes and relations together, as one scene of a state machine's request.

It is all in TensorFlow's ops, so a SavedModel can hold it, and `Calibration` has gradients.
"""

import tensorflow as tf

from alignnet_io.export.checks import Tensors
from alignnet_vision.regions import Regions, Scores
from alignnet_vision.selection import MAX_OBJECTS
from nsm_keras.photos import attributes, names, relations
from nsm_keras.photos.alphabet import GENDERS, PEOPLE, PLAYING, RELATIONS, SCENE, Alphabet
from nsm_keras.photos.calibration import Calibration

# How many of the likeliest are kept: for each object, for the photo, and for each edge.
_NAMES, _ATTRIBUTES, _EDGES, _RELATIONS = 28, 56, 700, 4
# Less likely labels are left out. A faint name still tells which object "the cup" may be.
_FAINTEST = {"name": 1e-4, "attribute": 0.005, "relation": 0.03}
_WHOLE_PHOTO = (0.0, 0.0, 1.0, 1.0)
_SCENE_PRESENCE = 0.1  # Below 1, which tells a machine that the graph is a detector's.
_TINY = 1e-9


def of_regions(regions: Regions, alphabet: Alphabet, c: Calibration) -> Tensors:
    """The tensors of `make_request(..., boxes=True)`, without the question and the batch's axis.

    Two objects follow the regions: the place, whose box is the whole photo, and one named "scene",
    which has no box. Its attributes are the place, the weather, the time, the season and the sport.
    """
    scores = regions.score(alphabet.names)
    return of_names(names.of_objects(scores, regions, alphabet, c), scores, regions, alphabet, c)


def of_names(
    named: names.Names, name_scores: Scores, regions: Regions, alphabet: Alphabet, c: Calibration
) -> Tensors:
    """`of_regions`, from the objects' names and the scores behind them."""
    scores = regions.score(alphabet.attributes)
    place = names.of_place(name_scores, alphabet, c)
    sport = attributes.shows_a_sport(scores, name_scores, c)
    is_person = tf.linalg.matvec(named.kinds, alphabet.members("person"))
    people = names.of_people(name_scores, alphabet, c) * is_person[:, None]
    described = [
        attributes.of_objects(scores, regions, named, alphabet, c),
        people * named.presence[:, None],  # These stand for names.
        tf.matmul(people, tf.constant(list(GENDERS.values())), transpose_b=True),
    ]
    of_scene = attributes.of_scene(scores, sport, alphabet, c)

    boxes = tf.concat([regions.boxes, [_WHOLE_PHOTO]], 0)
    presence = tf.concat([named.presence, [tf.sigmoid(c.place_presence)]], 0)
    kinds = tf.concat([named.kinds, place], 0)
    related = relations.probabilities(alphabet, kinds, presence, boxes, c)
    graph = {"boxes": tf.pad(boxes, [[0, 1], [0, 0]])}
    graph |= _likeliest_names(presence[:, None] * kinds, alphabet)
    graph |= _likeliest_attributes(tf.concat(described, 1), of_scene, place, alphabet)
    graph |= _likeliest_edges(_with_players(related, sport * is_person), presence)
    return _without_faint_labels(graph)


def padded(graph: Tensors) -> Tensors:
    """The same graph with blank objects and edges, so that every photo's has the same shapes."""
    result = {}
    for name, values in graph.items():
        rows = _EDGES if name.startswith(("edges", "relation")) else MAX_OBJECTS + 2
        margins = [[0, rows - tf.shape(values)[0]], [0, 0]]
        values = tf.pad(values, margins, constant_values=tf.zeros([], values.dtype))
        result[name] = tf.ensure_shape(values, [rows, graph[name].shape[1]])
    return result


def with_attributes(graphs: Tensors, words: tf.Tensor, chances: tf.Tensor) -> Tensors:
    """Adds `words` [scenes, words], each once, where `chances` [scenes, objects, words] has any."""
    order = tf.range(tf.shape(words)[1])
    is_repeat = tf.reduce_any((words[:, :, None] == words[:, None]) & (order[:, None] > order), 2)
    is_added = ((words != "") & ~is_repeat)[:, None] & (chances > 0)
    added = {
        "attributes": tf.where(is_added, words[:, None], ""),
        "attribute_probabilities": tf.where(is_added, chances, 0.0),
    }
    return graphs | {name: tf.concat([graphs[name], more], 2) for name, more in added.items()}


def _likeliest_names(chances: tf.Tensor, alphabet: Alphabet) -> Tensors:
    """From [objects, names]. A name that is faint everywhere is kept where it is least so."""
    worth = tf.stop_gradient(chances / tf.sqrt(tf.reduce_max(chances, axis=0) + _TINY))
    is_best = chances == tf.reduce_max(chances, axis=1, keepdims=True)
    kept = tf.math.top_k(tf.where(is_best, 2.0, worth), _NAMES)[1]
    chances, order = tf.math.top_k(tf.gather(chances, kept, batch_dims=1), _NAMES)
    words = tf.gather(alphabet.names.words, tf.gather(kept, order, batch_dims=1))
    return {
        "names": tf.concat([words, [[SCENE] + [""] * (_NAMES - 1)]], 0),
        "name_probabilities": tf.concat([chances, tf.one_hot([0], _NAMES) * _SCENE_PRESENCE], 0),
    }


def _likeliest_attributes(
    of_objects: tf.Tensor, of_scene: tf.Tensor, place: tf.Tensor, alphabet: Alphabet
) -> Tensors:
    """From [objects, attributes and those of people], [1, attributes] and [1, names]."""
    own = (*alphabet.attributes.words, *PEOPLE, *GENDERS)
    chances, indices = tf.math.top_k(tf.pad(of_objects, [[0, 1], [0, 0]]), _ATTRIBUTES)
    scene_chances, scene_indices = tf.math.top_k(tf.concat([of_scene, place], 1), _ATTRIBUTES)
    scene_words = tf.gather(alphabet.attributes.words + alphabet.names.words, scene_indices)
    return {
        "attributes": tf.concat([tf.gather(own, indices), scene_words], 0),
        "attribute_probabilities": tf.concat([chances, scene_chances], 0),
    }


def _with_players(related: tf.Tensor, plays: tf.Tensor) -> tf.Tensor:
    """Adds the scene as a target, and the relation by which `plays` [regions] play its sport."""
    objects = tf.shape(related)[0]
    playing = tf.pad(plays, [[0, 1]])[:, None, None] * tf.one_hot(objects, objects + 1)[:, None]
    return tf.concat([tf.pad(related, [[0, 0], [0, 1], [0, 0]]), playing], axis=2)


def _likeliest_edges(chances: tf.Tensor, presence: tf.Tensor) -> Tensors:
    """Those of [sources, targets, relations] with the highest chance √(p(source) p(target))."""
    joint = tf.sqrt(presence[:, None] * tf.pad(presence, [[0, 1]], constant_values=1.0))
    worth = tf.reshape(tf.reduce_max(chances, axis=2) * joint, [-1])
    _, kept = tf.math.top_k(tf.stop_gradient(worth), tf.minimum(_EDGES, tf.size(worth)))
    edges = tf.transpose(tf.unravel_index(kept, tf.shape(joint)))
    chances, relations = tf.math.top_k(tf.gather_nd(chances, edges), _RELATIONS)
    return {
        "edges": tf.ensure_shape(edges, [None, 2]),
        "relations": tf.gather([*RELATIONS, PLAYING], relations),
        "relation_probabilities": chances,
    }


def _without_faint_labels(graph: Tensors) -> Tensors:
    """With "" in their place. So is a word that an object has twice, from two rows."""
    words = graph["attributes"]
    is_later = tf.range(_ATTRIBUTES)[:, None] > tf.range(_ATTRIBUTES)
    ids = tf.strings.to_hash_bucket_fast(words, 2**62)
    is_repeat = tf.reduce_any((ids[:, :, None] == ids[:, None]) & is_later, axis=2)
    graph = graph | {"attributes": tf.where(is_repeat, "", words)}
    for kind, faintest in _FAINTEST.items():
        is_faint = graph[f"{kind}_probabilities"] < faintest
        if kind == "name":
            is_faint &= tf.range(_NAMES) > 0  # Every object has a name.
        graph[f"{kind}s"] = tf.where(is_faint, "", graph[f"{kind}s"])
    return graph
