import numpy as np
import pytest
import tensorflow as tf

import nsm_keras as nsm
from nsm_keras import training
from nsm_keras.data.plans import Leg, Route
from nsm_keras.keras2 import keras
from nsm_keras.machines import losses
from nsm_keras.machines.machine import Walk
from nsm_keras.machines.routes import route_loss

from . import world


def examples(count, seed):
    """Questions on the color of the cat, with their programs. The other object misleads."""
    rng = np.random.default_rng(seed)
    for _ in range(count):
        colors, cat = rng.permutation(world.COLORS).tolist(), int(rng.integers(2))
        objects = [nsm.Object("cat" if i == cat else "dog", [colors[i]]) for i in range(2)]
        asked = int(rng.integers(2))
        name = objects[asked].name
        program = nsm.Program([nsm.StepTarget("all", (), (asked,), (name,))], property="color")
        question = f"What color is the {'the ' * int(rng.integers(3))}{name}?"
        yield nsm.Example(nsm.Scene(objects), question, colors[asked], program)


@pytest.mark.parametrize(("machine", "program_steps"), [("published", 0), ("sets", 2)])
def test_fit_learns_to_look_at_the_scene(machine, program_steps):
    keras.utils.set_random_seed(0)
    vocabulary = world.vocabulary()
    model = nsm.NeuralStateMachine(vocabulary=vocabulary, machine=machine, width=32, steps=2)
    model.compile(keras.optimizers.legacy.Adam(0.01))
    batches = nsm.Batches(list(examples(200, 0)), vocabulary, program_steps=program_steps)
    model.fit(batches.shuffled(16), steps_per_epoch=80, verbose=0)
    for scene, question, answer, program in examples(10, 1):
        result = model.ask(scene, question)
        assert result.text == answer
        assert (result.trace[-1].operation, result.trace[-1].property) == ("read", "color")
        assert result.trace[-1].objects[0].id == str(program.steps[0].members[0])


@pytest.mark.slow
def test_the_readout_tells_whether_a_word_fits_even_if_training_never_had_it():
    data = [
        nsm.Example(
            nsm.Scene([nsm.Object(name)]), f"Is there a {asked}?", ["no", "yes"][name == asked]
        )
        for name in world.NAMES
        for asked in world.NAMES
    ]
    seen = [e for e in data if "table" not in (e.question[11:-1], e.scene.objects[0].name)]
    keras.utils.set_random_seed(0)
    model = nsm.NeuralStateMachine(vocabulary=world.vocabulary(), width=32, steps=1, enrich=False)
    model.compile(keras.optimizers.legacy.Adam(0.003))
    model.fit(nsm.Batches(seen, model.vocabulary).shuffled(9), steps_per_epoch=150, verbose=0)
    unseen = [e for e in data if e.question == "Is there a table?"]
    assert [model.ask(e.scene, e.question).text for e in unseen] == ["no", "no", "yes", "no"]


def test_a_route_takes_the_last_steps_and_costs_less_the_closer_it_is_kept():
    route = Route([Leg("start", (4,), (1,)), Leg("relate", (2,), (0,))], (0,), 5)
    routes = [route, route._replace(length=6), route._replace(legs=route.legs * 2), None]
    data = [nsm.Example(world.ROOM, "What is on the table?", "cat", x) for x in routes]
    ((_, targets),) = nsm.Batches(data, world.vocabulary(), route_steps=3).in_order(4)
    assert targets["route_words"][0, :, 0].numpy().tolist() == [5, 4, 2, 0]
    assert targets["relating"][0].numpy().tolist() == [0, 0, 1]
    assert targets["members"][0].numpy().tolist() == [[-1, -1], [0, 1], [1, 0]]

    def loss(words=(5, 4, 2, 0), relating=(0, 0, 1, 0), objects=(0, 1, 0)):
        words, types, objects = (
            tf.one_hot([list(x)] * 4, size) for x, size in ((words, 6), (relating, 2), (objects, 2))
        )
        return route_loss(Walk(None, objects, None, words, types, {"focus": objects}), targets)

    np.testing.assert_allclose(loss(), 0, atol=1e-6)
    for stray in ({"words": (5, 3, 2, 0)}, {"relating": (0, 0, 0, 0)}, {"objects": (0, 1, 1)}):
        np.testing.assert_allclose(loss(**stray), [np.log(1e4), 0, 0, 0], atol=1e-3)


def test_batches_hold_what_a_request_would():
    rng, model = np.random.default_rng(0), world.shared_model("sets")
    scenes = [world.random_scene(rng, n, 2 * n, soft=n == 3) for n in (2, 0, 3, 5)]
    answers = ["yes", None, "purple", "red"]
    data = list(map(nsm.Example, scenes, world.QUESTIONS, answers))
    batches = list(nsm.Batches(data, model.vocabulary).in_order(3))
    scores = np.concatenate([model(inputs) for inputs, _ in batches])
    np.testing.assert_allclose(scores, world.scores(model, scenes, world.QUESTIONS), atol=1e-4)
    ids = np.concatenate([targets["answer"] for _, targets in batches]).tolist()
    assert ids == [
        model.vocabulary.answers.index("yes"),
        -1,
        -1,
        model.vocabulary.answers.index("red"),
    ]


def test_shuffling_covers_each_epoch_resumes_and_can_keep_to_short_questions():
    data = [nsm.Example(world.ROOM, "cat " * length, "yes") for length in range(32)]
    batches = nsm.Batches(data, world.vocabulary())

    def lengths(count, **arguments):
        dataset = batches.shuffled(2, **arguments).take(count)
        return [int(n) - 1 for x, _ in dataset for n in np.count_nonzero(x["words"], axis=1)]

    whole = lengths(40)
    assert sorted(whole[:32]) == sorted(whole[32:64]) == list(range(32))
    assert whole[:32] != whole[32:64]
    assert lengths(21, start=19) == whole[38:]
    assert lengths(16, seed=1) != whole[:32]
    assert set(lengths(16, shortest=0.25)) == set(range(8))


def test_a_program_takes_the_last_steps_and_a_long_one_is_left_out():
    steps = [
        nsm.StepTarget("all", (), (1,), ("Table",)),
        nsm.StepTarget("relate", (0,), property="On"),
    ]
    programs = [nsm.Program(steps, 0, ("red",), "color"), nsm.Program(steps * 2), None]
    data = [nsm.Example(world.ROOM, "?", "yes", program) for program in programs]
    vocabulary = world.vocabulary()
    ((inputs, targets),) = nsm.Batches(data, vocabulary, program_steps=3).in_order(3)
    first = {name: values[0].numpy().tolist() for name, values in targets.items()}
    assert first["operations"] == [-1, 0, 2]
    assert first["inputs"] == [[-1, -1], [-1, -1], [1, -1]]
    assert first["members"] == [[-1, -1], [0, 1], [-1, -1]]
    assert first["second"] == 1
    assert first["relations"] == [-1, -1, 2 * vocabulary.groups["relation"].index("on") + 1]
    assert first["properties"] == [-1, -1, -1, list(vocabulary.groups).index("color")]
    filters = [vocabulary.concepts[row[0]] if row[0] >= 0 else "" for row in first["filters"]]
    assert filters == ["", "table", "", "red"]
    loss = losses.program_loss(world.shared_model("sets").reason(inputs)[1], targets).numpy()
    assert loss[0] > 0 and loss[1] == loss[2] == 0
    with pytest.raises(ValueError, match='need machine="sets"'):
        world.shared_model().test_step((inputs, targets))


def test_one_word_cannot_stand_for_every_filter():
    def loss(match_logits, gates):
        """One step that filters by concepts 0 and 1 of three, in a question of two words."""
        details = {
            "match_logits": 30 * tf.constant(match_logits, tf.float32),
            "log_gates": tf.math.log(tf.constant([[gates]]) + 1e-9),
            "word_places": tf.constant([[0, 1]]),
        }
        walk = Walk(*[None] * 5, details)
        return float(losses.filter_loss(walk, tf.constant([[[0, 1]]]), tf.constant([[True]]))[0])

    assert loss([[1, -1, -1], [-1, 1, -1]], [1.0, 1.0]) == pytest.approx(0, abs=1e-3)
    assert loss([[1, 1, -1], [-1, -1, -1]], [1.0, 1.0]) == pytest.approx(np.log(4), abs=1e-3)
    assert loss([[1, 1, -1], [-1, -1, 1]], [1.0, 0.5]) == pytest.approx(np.log(8), abs=1e-3)


@pytest.mark.parametrize(
    "step", [("count",), ("relate",), ("relate", (0,)), ("all", (), (2,))], ids=str
)
def test_a_malformed_program_is_refused(step):
    example = nsm.Example(world.ROOM, "?", "yes", nsm.Program([nsm.StepTarget(*step)]))
    with pytest.raises(ValueError, match="Step 0 of the program of example 0"):
        nsm.Batches([example], world.vocabulary(), program_steps=2)


def test_the_curriculum_starts_short_and_resumes_where_it_stopped():
    examples = [nsm.Example(nsm.Scene(), "cat " * length, "yes") for length in range(16)]
    batches = nsm.Batches(examples, nsm.Vocabulary.from_examples(examples))

    def lengths(done):
        following = batches.curriculum(1, [(8, 0.25), (8, 0.5)], start=done)
        return [inputs["words"].shape[1] - 1 for inputs, _ in following.take(40 - done)]

    whole = lengths(0)
    assert [max(whole[:8]), max(whole[8:16]), max(whole[16:])] == [3, 7, 15]
    assert lengths(11) == whole[11:]


def test_the_second_round_starts_again_from_zero_and_peaks_lower():
    rate = training.TwoRounds(peak=1.0, first=100, steps=300)
    steps = [0, 5, 100, 110, 205, 300]
    assert [float(rate(step)) for step in steps] == pytest.approx([0, 1, 0, 0.6, 0.3, 0], abs=1e-6)


def test_a_trainer_takes_its_steps_and_starts_on_the_shortest_questions():
    data = [nsm.Example(world.ROOM, "cat " * length, "red") for length in range(1, 11)]
    model = nsm.NeuralStateMachine(vocabulary=world.vocabulary(), width=2, steps=1)
    trainer = nsm.Trainer(model, data, batch_size=2, steps=25)
    lengths = [inputs["words"].shape[1] - 1 for inputs, _ in trainer.batches().take(25)]
    assert (lengths[:2], max(lengths[2:4]) <= 4, max(lengths)) == ([1, 1], True, 10)
    assert float(model.optimizer.learning_rate(1)) == pytest.approx(trainer.learning_rate)
