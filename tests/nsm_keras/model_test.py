import json

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

import nsm_keras as nsm

from . import world

both_machines = pytest.mark.parametrize("machine", ["published", "sets"])
quick = settings(max_examples=8, deadline=None, derandomize=True, database=None)


@both_machines
@quick
@given(seed=st.integers(0, 1000), objects=st.integers(0, 6), soft=st.booleans())
def test_order_padding_and_neighbours_change_nothing(machine, seed, objects, soft):
    model, rng = world.shared_model(machine), np.random.default_rng(seed)
    scene = world.random_scene(rng, objects, 8, soft)
    order = rng.permutation(objects).tolist()
    shuffled = nsm.Scene(
        [scene.objects[i] for i in order],
        [
            nsm.Relation(order.index(s), name, order.index(t))
            for s, name, t in scene.relations[::-1]
        ],
    )
    alone = world.scores(model, [scene], world.QUESTIONS[:1])
    company = [world.random_scene(rng, 9, 20, True), shuffled, nsm.Scene()]
    together = world.scores(model, company, [world.QUESTIONS[i] for i in (1, 0, 3)])
    np.testing.assert_allclose(np.exp(together[1]), np.exp(alone[0]), atol=1e-5)
    assert np.exp(together).sum(axis=1) == pytest.approx(1, abs=1e-4)


@both_machines
def test_the_scene_matters_and_its_padding_may_lie_anywhere(machine):
    model = world.shared_model(machine)
    request = nsm.make_request([world.ROOM], world.QUESTIONS[:1])
    plain = model(model.encoder(request))
    assert np.abs(plain - world.scores(model, [nsm.Scene()], world.QUESTIONS[:1])).max() > 1e-3
    for key in ("names", "name_probabilities", "attributes", "attribute_probabilities"):
        request[key] = np.insert(request[key], 1, 0 if "prob" in key else b"", axis=1)
    request["edges"] *= 2
    np.testing.assert_allclose(model(model.encoder(request)), plain, atol=1e-5)


@pytest.mark.parametrize("machine", ["published", "sets", "question_only"])
@pytest.mark.parametrize(
    "scene",
    [
        nsm.Scene(),
        nsm.Scene(world.ROOM.objects),
        nsm.Scene(world.ROOM.objects, [nsm.Relation(0, "on", 0)] * 2),
        nsm.Scene([nsm.Object("zebra", ["wet"])], [nsm.Relation(0, "licking", 0)]),
        world.random_scene(np.random.default_rng(0), 200, 3000),
    ],
    ids=["empty", "no edges", "self-loops", "unknown", "200 objects"],
)
def test_odd_scenes_and_questions_give_finite_answers(machine, scene):
    for question in ("?!", "Is the zèbre \ud800 on the TABLE... or not?" * 9):
        answer = world.shared_model(machine).ask(scene, question)
        assert answer.text in world.vocabulary().answers
        assert 0 < answer.confidence <= 1
        for step in answer.trace:
            assert len(step.weights) == len(scene.objects)
            assert np.isfinite(step.weights).all()


@quick
@given(data=st.data())
def test_case_and_punctuation_change_nothing(data):
    gaps = st.text(" \t\n,.;:!?-_'’“”()", min_size=1, max_size=3)  # noqa: RUF001
    cases = st.sampled_from([str.upper, str.title, str.lower])

    def mangle(text):
        return "".join(data.draw(cases)(word) + data.draw(gaps) for word in text.split())

    def ask(spell):
        objects = [nsm.Object(spell("coffee maker"), [spell("red")]), nsm.Object(spell("cat"))]
        scene = nsm.Scene(objects, [nsm.Relation(0, spell("to the left of"), 1)])
        return world.scores(world.shared_model(), [scene], [spell("is there a red cat")])

    np.testing.assert_array_equal(ask(mangle), ask(str))


def test_unknown_words_are_named_and_ignored():
    model = world.shared_model("sets")
    scene = nsm.Scene([nsm.Object("Zebra", ["red", "wet"])], [nsm.Relation(0, "red", 0)])
    answer = model.ask(scene, "What colour is the Zebra, the zebra?")
    assert answer.unknown_words == ("colour", "zebra")
    assert answer.unknown_labels == ("red", "wet", "zebra")  # "red" is no relation.
    assert "Unknown words, ignored: colour, zebra" in str(answer)
    assert answer.confidence == model.ask(scene, "What is the the?").confidence


def test_new_sizes_cause_no_retracing():
    model, rng = world.shared_model(), np.random.default_rng(0)
    scenes = [world.random_scene(rng, n, 2 * n, soft=n > 4) for n in (1, 3, 6, 0)]
    answers = model.predict_answers(scenes, world.QUESTIONS, batch_size=3)
    assert answers == [model.ask(*pair).text for pair in zip(scenes, world.QUESTIONS, strict=True)]
    assert model.traced("respond", None).experimental_get_tracing_count() == 1


@pytest.mark.parametrize("edge", [(0, 2), (-1, 0), (0, 99)])
def test_a_request_cannot_reach_into_another_scene(edge):
    scenes = [world.random_scene(np.random.default_rng(0), 5, 1), world.ROOM]
    request = nsm.make_request(scenes, ["", ""])
    request["edges"][1, 0] = edge
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"(?s)missing object.*1,? 0"):
        world.shared_model().respond(request)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"machine": "set"}, "machine='set' is not one of published, sets"),
        ({"decoder": "lstm"}, "decoder='lstm' is not one of"),
        ({"machine": "sets", "decoder": "published"}, 'needs decoder="phrases"'),
        ({"steps": 0}, "steps=0"),
        ({"readout": "m"}, "readout='m' is not one of fits, published"),
        ({"machine": "sets", "enrich": True}, 'need machine="published"'),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        nsm.NeuralStateMachine(vocabulary=world.vocabulary(), **arguments)


def test_the_paper_preset_has_the_papers_sizes():
    model = nsm.NeuralStateMachine.from_preset("paper", vocabulary=world.vocabulary())
    assert (model.width, model.steps, model.machine) == (300, 8, "published")
    assert (model.readout, model.enrich) == ("published", False)
    assert isinstance(model.instructions, nsm.PublishedDecoder)


@pytest.mark.parametrize(
    "layer",
    [
        lambda: world.shared_model().tagger,
        lambda: world.shared_model().instructions,
        lambda: world.shared_model(decoder="published", tagger=True).instructions,
        lambda: world.shared_model().transition,
        lambda: world.shared_model("sets").transition,
    ],
)
def test_configs_survive_json(layer):
    config = json.loads(json.dumps(layer().get_config(), sort_keys=True))
    assert type(layer()).from_config(config).get_config() == layer().get_config()


def test_the_tagger_starts_by_mapping_words_to_their_concepts():
    vocabulary = world.vocabulary()
    tagger = nsm.ConceptTagger(vocabulary=vocabulary, width=64)
    vector = np.arange(64.0)
    tagger.start_from({"cat": vector})
    ids = [vocabulary.words.index(word) for word in ("cat", "red", "what")]
    words, alphabet = tagger(tf.constant([ids]))
    cat = alphabet.concepts[vocabulary.concept_ids("name")["cat"]].numpy()
    np.testing.assert_allclose(cat / cat[1], vector, rtol=1e-5)
    np.testing.assert_allclose(words.content[0], cat, atol=0.02)
    color = alphabet.properties[list(vocabulary.groups).index("color")]
    np.testing.assert_allclose(words.structure[1], color, atol=0.02)
    np.testing.assert_allclose(words.structure[2], tagger.words[ids[2]], atol=0.1)
    with pytest.raises(ValueError, match=r"'cat' has shape \(3,\), but the model's width is 64"):
        tagger.start_from({"cat": np.ones(3)})
