"""A tiny world that the tests share: its vocabulary, random scenes, questions and models."""

import functools

import numpy as np

import nsm_keras as nsm
from alignnet_io.scenes import probabilities

NAMES = ["cat", "dog", "table", "coffee maker"]
COLORS = ["red", "green", "blue"]
SIZES = ["small", "large"]
RELATIONS = ["on", "to the left of", "near", "to the right of"]
QUESTIONS = [
    "What color is the cat on the table?",
    "Is there a small dog near the red coffee maker?",
    "How many dogs are there?",
    "Cat?",
]
ROOM = nsm.Scene(
    [nsm.Object("cat", ["red", "small"], "c"), nsm.Object("table", ["blue"], "t")],
    [nsm.Relation(0, "on", 1)],
)


@functools.cache
def vocabulary():
    scene = nsm.Scene(
        [nsm.Object(name, COLORS + SIZES) for name in NAMES],
        [nsm.Relation(0, name, 1) for name in RELATIONS],
    )
    answers = ["yes", "no", "0", "1", "2", "3", "4"]
    return nsm.Vocabulary.from_examples(
        nsm.Example(scene, question, answer) for question in QUESTIONS for answer in answers
    )


def random_scene(rng, objects, edges, soft=False):
    def label(words):
        if not soft or rng.random() < 0.25:
            return str(rng.choice(words))
        return dict(zip(words, rng.dirichlet(np.ones(len(words))).tolist(), strict=True))

    def attributes():
        chosen = [label(words) for words in (COLORS, SIZES, COLORS) if rng.random() < 0.6]
        return {w: p for c in chosen for w, p in probabilities(c).items()}

    ends = rng.integers(max(objects, 1), size=(edges if objects else 0, 2)).tolist()
    return nsm.Scene(
        [nsm.Object(label(NAMES), attributes()) for _ in range(objects)],
        [nsm.Relation(source, label(RELATIONS), target) for source, target in ends],
    )


def new_model(machine="published", **arguments):
    """An untrained model whose weights are all jittered, so that none is zero or the identity."""
    arguments = {"width": 8, "steps": 3} | arguments
    model = nsm.NeuralStateMachine(vocabulary=vocabulary(), machine=machine, **arguments)
    rng = np.random.default_rng(0)
    for variable in model.trainable_variables:
        values = rng.normal(0, 0.2, variable.shape)
        random_start = variable.name.endswith("kernel:0")  # Keras draws these from its own seed.
        variable.assign(values if random_start else values + variable.numpy())
    return model


shared_model = functools.cache(new_model)


def scores(model, scenes, questions):
    return model(model.encoder(nsm.make_request(scenes, questions))).numpy()
