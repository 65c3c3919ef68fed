"""The shipped machine on a graph like a photo's, which is written by hand."""

import numpy as np
import pytest
import tensorflow as tf

import nsm_keras as nsm
from nsm_keras.data.text import plural
from nsm_keras.tree.machine.leniency import uncertainty

OBJECTS = [
    nsm.Object({"man": 0.9}, {"standing": 0.9, "smiling": 0.9}, box=(0.3, 0.1, 0.6, 0.95)),
    nsm.Object({"woman": 0.9}, {"sitting": 0.9}, box=(0.7, 0.4, 0.9, 0.9)),
    nsm.Object({"man": 0.95}, {"sitting": 0.9}, box=(0.02, 0.5, 0.05, 0.56)),
    nsm.Object({"shirt": 0.6}, {"red": 0.9}, box=(0.32, 0.3, 0.58, 0.6)),
    nsm.Object({"shirt": 0.6}, {"blue": 0.9}, box=(0.72, 0.5, 0.88, 0.7)),
    nsm.Object({"cap": 0.5}, box=(0.4, 0.1, 0.5, 0.17)),
    nsm.Object({"racket": 0.8}, box=(0.2, 0.4, 0.33, 0.5)),
    *(nsm.Object({"kite": 0.4}, box=(i / 10, 0, i / 10 + 0.05, 0.05)) for i in range(3)),
    nsm.Object({"scene": 0.1}, {"baseball": 0.9, "winter": 0.8, "night": 0.9, "outdoors": 0.9}),
]
EDGES = [
    (0, "wearing", 3),
    (1, "wearing", 4),
    (0, "wearing", 5),
    (0, "holding", 6),
    (0, "playing", 10),
]
PHOTO = nsm.Scene(OBJECTS, [nsm.Relation(a, {name: 0.8}, b) for a, name, b in EDGES])
ANSWERS = {
    # Each of the three kites is less likely than not, and none is said to fly.
    "How many kites are flying?": "3",
    "How many men are there?": "2",
    "How many dogs are there?": "0",
    "Is he sitting?": "no",
    "What color is his shirt?": "red",
    "What color is her shirt?": "blue",
    "What's on his head?": "cap",
    "What is in his hand?": "racket",
    "What sport is this?": "baseball",
    "What are they playing?": "baseball",
    "What season is it?": "winter",
    "Was this taken at night?": "yes",
    "Is she outside?": "yes",
    "Can you see a ball?": "no",
    "What color is the dog?": "there is no dog",
    "What color is the shirt under the cap?": "red",
}


@pytest.fixture(scope="module")
def answers(model):
    request = nsm.make_request([PHOTO] * len(ANSWERS), list(ANSWERS), boxes=True)
    response = model.respond({name: tf.constant(values) for name, values in request.items()})
    return dict(zip(ANSWERS, response["answer"].numpy(), strict=True))


@pytest.mark.parametrize(("question", "answer"), ANSWERS.items())
def test_it_answers(answers, question, answer):
    assert answers[question].decode() == answer


def test_only_a_photos_graph_or_one_with_unsure_names_gets_any():
    """Each scene has two objects and one of padding. In the last two, the second is the setting."""
    best = tf.constant(
        [[1.0, 1, 0], [1, 0.6, 0], [0.75, 0.5, 0], [0.9, 0.05, 0], [1, 1, 0], [1, 0.4, 0]]
    )
    is_setting = np.outer(np.arange(6) > 3, [False, True, False])
    shares = uncertainty(best[:, :, None], tf.constant([[1.0, 1.0, 0]] * 6), is_setting)
    np.testing.assert_allclose(shares, [0, 0, 0.5, 1, 0, 1], atol=1e-6)


def test_a_scene_without_objects_gets_none():
    assert not np.any(uncertainty(tf.zeros([1, 1, 1]), tf.zeros([1, 1]), np.zeros([1, 1], bool)))


def test_plurals():
    words = {
        "tree": "trees",
        "shelf": "shelves",
        "woman": "women",
        "bus": "buses",
        "jeans": "jeans",
    }
    words |= {"berry": "berries", "toy": "toys", "bench": "benches", "knife": "knives"}
    assert [x.decode() for x in plural(tf.constant(list(words))).numpy()] == list(words.values())
