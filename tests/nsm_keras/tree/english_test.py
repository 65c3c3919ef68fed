"""The shipped model, on scenes and questions that were written for these tests."""

import dataclasses
import random

import pytest
import tensorflow as tf

import nsm_keras as nsm
from nsm_keras import Object, Relation, Scene
from tests.nsm_keras.time import yard

ROOM = Scene(
    [
        Object("cat", ["black", "small"]),
        Object("couch", ["red", "leather"]),
        Object("magazines"),
        Object("coffee table", ["wooden", "brown"]),
        Object("dog", ["grey", "large", "sleeping"]),
        Object("horse", ["brown"]),
        Object("man", ["tall"]),
        Object("shirt", ["blue"]),
        Object("woman"),
        Object("shirt", ["red"]),
        Object("zorblat", ["chartreuse"]),
        Object("scene", ["sunny", "indoors"]),
    ],
    [
        Relation(0, "on", 1),
        Relation(2, "lying on", 3),
        Relation(4, "under", 3),
        Relation(6, "wearing", 7),
        Relation(8, "wearing", 9),
        Relation(8, "holding", 10),
        Relation(6, "riding", 5),
    ],
)
SHELF = Scene(
    [
        Object("mug", ["white"], box=(0.05, 0.1, 0.15, 0.2)),
        Object("vase", ["green"], box=(0.3, 0.55, 0.6, 0.95)),
        Object("mug", ["yellow"], box=(0.65, 0.6, 0.8, 0.8)),
        Object("clock", ["white"], box=(0.85, 0.05, 0.9, 0.1)),
    ]
)
DETECTED = Scene(
    [
        Object({"cat": 0.7, "dog": 0.3}, {"black": 0.6, "brown": 0.3}),
        Object({"bench": 0.55, "chair": 0.45}, {"green": 0.9}),
        Object({"dog": 0.9, "cat": 0.1}, {"white": 0.8}),
    ],
    [Relation(0, {"on": 0.8, "under": 0.2}, 1), Relation(2, {"on": 0.1}, 1)],
)
YARD = Scene(
    [
        Object("goat", ["small", "white", "standing"], box=(0.1, 0.1, 0.9, 0.9)),
        Object("boy", ["standing"], box=(0.1, 0.7, 0.2, 0.9)),
        Object("bucket", ["small", "red"], box=(0.2, 0.8, 0.3, 0.9)),
    ]
)
IN_THE_ROOM = {
    # What the models that are trained from scratch get wrong.
    "Where is the cat?": "couch",
    "How many shirts are there?": "2",
    "What colour is the dog?": "grey",
    "Is there a sofa?": "yes",
    "Is there a magazine?": "yes",
    "Is the horse not brown?": "no",
    # Words.
    "Is the dog gray?": "yes",
    "Is the dog big?": "yes",
    "Is the dog small?": "no",
    "Is the cat white?": "no",
    "Is there a chair?": "no",
    "Is there a cow?": "no",
    "What furniture is made of wood?": "coffee table",
    "How many animals are there?": "3",
    "waht color is the hrose": "brown",
    "What is the woman holding?": "zorblat",
    "What color is the zorblat?": "chartreuse",
    "What is above the dog?": "coffee table",
    # Constructions.
    "Who is wearing a red shirt?": "woman",
    "What color is the shirt of the man who is riding the horse?": "blue",
    "What color is the man's shirt?": "blue",
    "Which animal is neither black nor brown?": "dog",
    "Is the cat black or white?": "black",
    "Is the cat on or under the couch?": "on",
    "What kind of animal is under the table?": "dog",
    "What is the dog doing?": "sleeping",
    "Is the horse the same color as the table that the magazines are on?": "yes",
    "Who is wearing a shirt that is the same color as the thing that the cat is on?": "woman",
    "Do the cat and the dog have different colors?": "yes",
    "Are all the shirts blue?": "no",
    "Are both the horse and the table brown?": "yes",
    "Are there more animals than people?": "yes",
    "Are there at least three shirts?": "no",
    "What do the horse and the table have in common?": "color",
    "How is the weather?": "sunny",
    "Is it indoors or outdoors?": "indoors",
    # What is not there.
    "What color is the rabbit?": "there is no rabbit",
    "What is the white cat on?": "there is no white cat",
    "What color is the cat on the bed?": "there is no bed",
    "What is the couch wearing?": "there is none",
    "How many rabbits are there?": "0",
    "What is the cat made of?": "unknown",
}
ON_THE_SHELF = {
    "On which side is the clock?": "right",
    "Is the vase at the top or at the bottom?": "bottom",
    "What color is the mug on the left?": "white",
    "What color is the mug to the right of the vase?": "yellow",
    "How many things are left of the clock?": "3",
    "What is the largest object?": "vase",
    "What is the rightmost thing?": "clock",
    "What color is the smallest mug?": "white",
    "Is the clock bigger than the vase?": "no",
    "Which is larger, the clock or the vase?": "vase",
    "What color is the mug closest to the vase?": "yellow",
    "What is the most common color?": "white",
}
DETECTED_ANSWERS = {"What color is the cat?": "black", "What animal is on the bench?": "cat"}
IN_THE_YARD = {
    "What do the goat and the bucket have in common?": "size",
    "What do the goat and the boy have in common?": "pose",
    "What do the boy and the bucket have in common?": "unknown",
}
CASES = [
    (scene, *case)
    for scene, cases in (
        (ROOM, IN_THE_ROOM),
        (SHELF, ON_THE_SHELF),
        (DETECTED, DETECTED_ANSWERS),
        (YARD, IN_THE_YARD),
    )
    for case in cases.items()
]


def respond(model, scenes, questions):
    request = nsm.make_request(scenes, questions, boxes=True)
    return model.respond(tf.nest.map_structure(tf.constant, request))


@pytest.fixture(scope="module")
def together(model):
    return respond(model, [case[0] for case in CASES], [case[1] for case in CASES])


@pytest.mark.parametrize("place", range(len(CASES)), ids=[case[1] for case in CASES])
def test_it_answers(together, place):
    assert together["answer"][place].numpy().decode() == CASES[place][2]


def test_an_answer_depends_on_neither_the_batch_nor_the_order_of_objects(model, together):
    rng = random.Random(0)
    for place in rng.sample(range(len(CASES)), 3):
        scene, question, expected = CASES[place]
        order = rng.sample(range(len(scene.objects)), len(scene.objects))
        edges = [Relation(order.index(s), name, order.index(t)) for s, name, t in scene.relations]
        answer = model.ask(Scene([scene.objects[i] for i in order], edges), question)
        assert answer.text == expected
        assert answer.confidence == pytest.approx(together["confidence"][place].numpy(), abs=1e-3)


def test_the_trace_follows_the_question(model):
    answer = model.ask(ROOM, "What color is the furniture that the cat is on?")
    steps = [(s.describe(), s.words, [item.name for item in s.objects]) for s in answer.trace]
    assert steps == [
        ("filter", ("cat",), ["cat"]),
        ("relate from 1", ("on",), ["couch"]),
        ("filter from 2", ("furniture",), ["couch"]),
        ("read (query color) from 3", (), ["couch"]),
    ]
    assert answer.trace[1].edges == (Relation(0, "on", 1),)
    assert answer.confidence > 0.9


def test_it_says_what_it_could_not_read(model):
    answer = model.ask(ROOM, "Why did the Romans invade Gaul?")
    assert (answer.text, answer.confidence) == ("unknown", 0)
    assert {"romans", "invade"} <= set(answer.unknown_words)
    answer = model.ask(ROOM, "Is the cat xqzzvt?")
    assert answer.unknown_words == ("xqzzvt",)
    assert answer.confidence < 0.9


def test_the_guess_is_an_answer_even_where_the_description_fails(model):
    answer = model.ask(ROOM, "What is the white cat on?")
    assert (answer.text, answer.guess) == ("there is no white cat", "couch")


def test_empty_scenes_and_questions(model):
    assert model.ask(Scene(), "What color is the cat?").text == "there is no cat"
    assert model.ask(Scene(), "Is there a cat?").text == "no"
    assert model.ask(ROOM, "?").text == "unknown"
    with pytest.raises(ValueError, match="question_words is 121, and the limit is 100"):
        model.ask(ROOM, "What" + " is the cat" * 40)


def test_a_stated_relation_outweighs_the_boxes(model):
    stated = dataclasses.replace(SHELF, relations=[Relation(3, "to the left of", 1)])
    question = "Is the clock to the left or to the right of the vase?"
    assert [model.ask(scene, question).text for scene in (SHELF, stated)] == ["right", "left"]


def test_an_adapted_model_words_an_option_as_its_data_does(model):
    scene = dataclasses.replace(SHELF, relations=[Relation(3, "to the right of", 1)])
    examples = [
        nsm.Example(scene, "Is the clock left or right of the vase?", "to the right of"),
        nsm.Example(scene, "Is the clock on the left or on the right?", "right"),
    ]
    response = respond(model.adapted(examples), [scene] * 2, [e.question for e in examples])
    assert response["answer"].numpy().tolist() == [b"to the right of", b"right"]


def test_the_saved_model_gives_the_same_answers_from_raw_text(model, together, tmp_path):
    signatures = tf.saved_model.load(str(nsm.export(model, tmp_path))).signatures
    request = nsm.make_request([case[0] for case in CASES], [case[1] for case in CASES], boxes=True)
    served = signatures["with_boxes"](**tf.nest.map_structure(tf.constant, request))
    assert served["answer"].numpy().tolist() == together["answer"].numpy().tolist()
    assert served["confidence"].numpy() == pytest.approx(together["confidence"].numpy(), abs=1e-3)
    plain = signatures["serving_default"](
        question=tf.constant(["What colour are the sofas?"]),
        names=tf.constant([["couch"]]),
        attributes=tf.constant([[["mauve"]]]),
        edges=tf.zeros([1, 0, 2], tf.int32),
        relations=tf.zeros([1, 0], tf.string),
    )
    assert plain["answer"].numpy().tolist() == [b"mauve"]
    asked = ["When does the dog enter?", "How many cats walk to the left?", "What is black?"]
    request = nsm.make_request([yard.scene()] * 3, asked, choices=[(), (), ("a dog", "a cat")])
    timed = signatures["with_time"](**tf.nest.map_structure(tf.constant, request))
    assert timed["answer"].numpy().tolist() == [b"2 seconds", b"1", b"a cat"]
    too_long = nsm.make_request([ROOM], ["What" + " is the cat" * 40], boxes=True)
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"(?s)question_words.*limit is 100"):
        signatures["with_boxes"](**tf.nest.map_structure(tf.constant, too_long))


def test_a_detector_is_told_the_questions_labels_in_the_usual_words(model):
    asked = ["Is the big sofa near a zorblat?", "Is there a 猫?"]
    names, attributes = (x.numpy().tolist() for x in model.labels(tf.constant(asked)))
    assert (names, attributes) == ([[b"couch", b"zorblat"], [b"", b""]], [[b"large"], [b""]])
