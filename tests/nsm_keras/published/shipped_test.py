"""The shipped weights of the published machine, and its open vocabulary."""

from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

import nsm_keras as nsm
from alignnet_io.scenes.thesaurus import Concept, Thesaurus
from nsm_keras.published.vectors import retrofitted


def at(x):
    return (x - 0.05, 0.4, x + 0.05, 0.6)


ROOM = nsm.Scene(
    [
        nsm.Object("bed", ["white"], box=at(0.6)),
        nsm.Object("cabinet", ["wood", "tall"], box=at(0.1)),
        nsm.Object("lamp", ["yellow", "metal"], box=at(0.3)),
        nsm.Object("shelf", ["plastic", "tall"], box=at(0.9)),
        nsm.Object("bowl", ["plastic"]),
        nsm.Object("broccoli", ["green"]),
        nsm.Object("apple", ["yellow"]),
        nsm.Object("lettuce", ["green"]),
    ],
    [nsm.Relation(5, "inside", 4), nsm.Relation(6, "inside", 4), nsm.Relation(4, "behind", 2)],
)
ODD = nsm.Scene(
    [nsm.Object("otter", ["brown"]), nsm.Object("wii controller"), nsm.Object("sofas", ["red"])],
    [nsm.Relation(1, "on", 2)],
)


@pytest.fixture(scope="module")
def model():
    return nsm.pretrained("published")


def test_the_weights_are_small():
    folder = Path(nsm.__file__).parent / "published" / "pretrained"
    assert sum(path.stat().st_size for path in folder.iterdir()) < 15e6


@pytest.mark.parametrize(
    ("question", "answer", "steps"),
    [
        (
            "What is the tall object to the left of the bed made of?",
            "wood",
            [("filter", "bed", {"bed"}), ("relate", "left", {"cabinet", "lamp"})],
        ),
        (
            "What is the green food inside of the bowl?",
            "broccoli",
            [("filter", "bowl", {"bowl"}), ("relate", "inside", {"broccoli", "apple"})],
        ),
    ],
)
def test_the_slides_questions_give_the_slides_traces(model, question, answer, steps):
    result = model.ask(ROOM, question)
    *first, narrow, read = result.trace
    assert result.text == answer
    for step, (operation, word, names) in zip(first, steps, strict=True):
        assert (step.operation, {x.name for x in step.objects[:2]}) == (operation, names)
        assert word in step.words
    assert (narrow.operation, narrow.inputs) == ("filter", (1,))
    expected = ("cabinet", "material") if answer == "wood" else ("broccoli", "name")
    assert (read.objects[0].name, read.property) == expected


def test_it_answers_each_kind_of_question(model):
    asked = [
        (ROOM, "Is there a bed?", "yes"),
        (ROOM, "Is there a dog?", "no"),
        (ROOM, "Is the cabinet wooden and tall?", "yes"),
        (ROOM, "Is the lamp yellow and plastic?", "no"),
        (ROOM, "Are there any apples or bananas?", "yes"),
        (ROOM, "Is the lamp red or yellow?", "yellow"),
        (ROOM, "On which side is the shelf?", "right"),
        (ROOM, "What is in front of the bowl?", "lamp"),  # The graph has only the converse.
        (ROOM, "Where is the apple?", "bowl"),
        (ODD, "What color is the otter?", "brown"),  # It is in no thesaurus, like the next.
        (ODD, "What is on the couch?", "wii controller"),
        (ODD, "Which furniture is red?", "sofas"),
    ]
    scenes, questions, answers = zip(*asked, strict=True)
    assert tuple(model.predict_answers(scenes, questions)) == answers


def test_it_does_not_pretend_to_count_and_names_the_words_that_it_cannot_read(model):
    result = model.ask(ROOM, "How many apples are there, qzxv?")
    assert (result.text, result.unknown_words) == ("unknown", ("qzxv",))
    assert result.guess != "unknown"


def test_another_scenes_new_labels_change_nothing(model):
    def chances(scenes):
        request = nsm.make_request(scenes, ["What is brown?"] * len(scenes), boxes=True)
        return np.exp(model(model.encoder(request))[0])

    alone, together = chances([ROOM]), chances([ROOM, ODD])
    assert len(together) > len(alone)
    np.testing.assert_allclose(together, np.pad(alone, (0, len(together) - len(alone))), atol=1e-5)


def test_an_adapted_copy_answers_alike_and_gains_the_new_labels_and_answers(model):
    examples = [nsm.Example(ODD, "Is it fine?", "maybe"), nsm.Example(ODD, "Who?", "otter")]
    copy = model.adapted(examples, nsm.Ontology(attribute_types={"tusked": "dentition"}))
    ((_, targets),) = copy.batches(examples, False).in_order(2)
    assert [copy.vocabulary.answers[i] for i in targets["answer"]] == ["maybe", "otter"]
    assert copy.vocabulary.groups["dentition"] == ["tusked"]
    before, after = (x.ask(ODD, "What color is the otter?") for x in (model, copy))
    assert (after.text, after.confidence) == ("brown", pytest.approx(before.confidence, abs=0.02))


def test_a_detector_is_told_the_rare_words_and_the_attributes(model):
    labels = model.labels_in("Is the big walrus on the stripy hot dog?", traced=False)
    assert labels == [["walrus"], ["large", "striped"]]


def test_synonyms_share_a_vector_and_opposites_part():
    rng = np.random.default_rng(0)
    black, noise = rng.normal(size=(2, 256))
    given = {"black": black, "white": black + noise / 2, "inky": black - noise / 2, "blacks": noise}
    concepts = [Concept("attribute", words) for words in (("black", "jet black"), ("white",))]
    vectors = retrofitted(given, Thesaurus(concepts))
    unit = {word: tf.math.l2_normalize(vector).numpy() for word, vector in vectors.items()}
    assert unit.keys() == {"black", "jet black", "white", "inky"}
    assert unit["black"] @ unit["jet black"] == pytest.approx(1)
    assert unit["black"] @ unit["white"] < 0.4 < 0.8 < unit["black"] @ unit["inky"]
