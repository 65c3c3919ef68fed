"""The published state machine against its equations evaluated edge by edge."""

from collections.abc import Callable, Sequence

import numpy as np
import tensorflow as tf

import nsm_keras as nsm
from nsm_keras.data.graph import TRANSITIONS
from nsm_keras.language.concepts import Alphabet
from nsm_keras.language.instructions import Instructions

from .timing import Line, seconds

_BATCH = 64
_ASKED = ("published", "sets", "pretrained")
_FEW_OBJECTS, _MANY_OBJECTS = 2_000, 20_000


def edge_by_edge(
    machine: nsm.PublishedMachine,
    scenes: nsm.SceneGraphs,
    instructions: Instructions,
    alphabet: Alphabet,
) -> tf.Tensor:
    """The final attention [states], with a vector for every property and edge at every step."""
    states, edges = scenes.states, scenes.graph.edge_sets[TRANSITIONS]
    sources, targets = edges.adjacency.source, edges.adjacency.target
    groups = tf.gather(machine.vocabulary.concept_groups, states["facts"])
    shares = (
        tf.one_hot(groups, machine.property_kernels.shape[0]) * states["probabilities"][..., None]
    )
    properties = tf.einsum("sfj,sfd->sjd", shares, tf.gather(alphabet.concepts, states["facts"]))
    properties = tf.einsum("sjd,jde->sje", properties, machine.property_kernels)

    labels = edges["label"][::2] // 2
    concepts = tf.gather(alphabet.concepts, tf.gather(scenes.label_concepts, labels))
    vectors = tf.einsum("ec,ecd->ed", tf.gather(scenes.label_probabilities, labels), concepts)
    relations = tf.einsum("ed,kdf->ekf", vectors, machine.relation_kernels)
    relations = tf.reshape(relations, [-1, machine.width])

    attention = scenes.softmax(tf.zeros_like(states["scene"], tf.float32))
    for step in range(machine.steps):
        vector = scenes.to_states(instructions.vectors[:, step])
        types = scenes.to_states(tf.nn.softmax(instructions.type_logits[:, step]))
        of_states = tf.nn.elu(vector * tf.einsum("sj,sjd->sd", types[:, :-1], properties))
        of_edges = tf.nn.elu(tf.gather(vector, sources) * relations)
        arriving = tf.math.unsorted_segment_sum(
            tf.gather(attention, sources)[:, None] * of_edges, targets, tf.size(attention)
        )
        by_property = scenes.softmax(tf.linalg.matvec(of_states, machine.state_score))
        by_relation = scenes.softmax(tf.linalg.matvec(arriving, machine.edge_score))
        attention = types[:, -1] * by_relation + (1 - types[:, -1]) * by_property
    return attention


def lines(scenes: Sequence[nsm.Scene], source: str) -> list[Line]:
    """Times the walk and its gradient, on the same graphs, instructions and weights."""
    scenes = [scenes[i % len(scenes)] for i in range(_BATCH)]
    examples = [nsm.Example(scene, "What is on the left?", "yes") for scene in scenes]
    vocabulary = nsm.Vocabulary.from_examples(examples)
    result = []
    for preset in ("small", "paper"):
        model = nsm.NeuralStateMachine.from_preset(preset, vocabulary=vocabulary, enrich=False)
        ours, literal = (_walk(model, scenes, literal=literal) for literal in (False, True))
        np.testing.assert_allclose(ours()[0], literal()[0], atol=1e-4)
        quick, slow = seconds(ours, literal)
        result.append(
            Line(
                f"NSM walk at width {model.width} / the equations edge by edge, on {source}",
                f"{slow / quick:.1f}",
                "≥ 3",
                slow >= 3 * quick,
                f"{1000 * quick:.0f} and {1000 * slow:.0f} ms a batch",
            )
        )

    denser = [nsm.Scene(scene.objects, [*scene.relations] * 10) for scene in scenes]
    model = nsm.NeuralStateMachine(vocabulary=vocabulary)
    once, tenfold = seconds(*(_walk(model, given, literal=False) for given in (scenes, denser)))
    edges = sum(len(scene.relations) for scene in scenes)
    growth = Line(
        "NSM walk's time with ten times the edges / its time",
        f"{tenfold / once:.1f}",
        "≤ 10",
        tenfold <= 10 * once,
        f"{10 * edges:,} and {edges:,} relations",
    )
    return [*result, growth, *(_asking(vocabulary, scenes, name) for name in _ASKED)]


def _asking(vocabulary: nsm.Vocabulary, scenes: Sequence[nsm.Scene], machine: str) -> Line:
    """Times `ask`, with its trace, on a chain of objects that is made anew for each call."""
    is_new = machine != "pretrained"
    model = (
        nsm.NeuralStateMachine(vocabulary=vocabulary, machine=machine)
        if is_new
        else nsm.pretrained()
    )
    objects = [item._replace(id=None) for scene in scenes for item in scene.objects]
    relation = vocabulary.groups["relation"][0]

    def asker(count: int) -> Callable[[], object]:
        items = [objects[i % len(objects)] for i in range(count)]
        edges = [nsm.Relation(i, relation, i + 1) for i in range(count - 1)]
        return lambda: model.ask(nsm.Scene(items, edges), "What is on the left?")

    small, large = seconds(asker(_FEW_OBJECTS), asker(_MANY_OBJECTS))
    return Line(
        f"`ask` of `{machine}` on {_MANY_OBJECTS:,} objects / on {_FEW_OBJECTS:,}",
        f"{large / small:.1f}",
        "≤ 15",
        large <= 15 * small,
        f"{1000 * large:.0f} and {1000 * small:.0f} ms",
    )


def _walk(
    model: nsm.NeuralStateMachine, scenes: Sequence[nsm.Scene], *, literal: bool
) -> Callable[[], tuple[tf.Tensor, list[tf.Tensor]]]:
    inputs = model.encoder(nsm.make_request(scenes, ["What is on the left?"] * len(scenes)))
    words, alphabet = model.tagger(inputs["words"])
    machine = model.transition
    assert isinstance(machine, nsm.PublishedMachine)

    @tf.function(autograph=False)
    def walk(inputs: dict[str, tf.Tensor], told: Instructions, alphabet: Alphabet) -> tuple:
        sources = [*machine.trainable_variables, told.vectors, told.type_logits, alphabet.concepts]
        with tf.GradientTape() as tape:
            tape.watch(sources)
            graphs = nsm.SceneGraphs.from_inputs(inputs)
            if literal:
                attention = graphs.pad(edge_by_edge(machine, graphs, told, alphabet)[:, None])[
                    ..., 0
                ]
            else:
                attention = machine((graphs, told, words, alphabet)).objects[:, -1]
            loss = tf.reduce_sum(tf.square(attention))
        return attention, list(map(tf.convert_to_tensor, tape.gradient(loss, sources)))

    instructions = model.instructions((words, alphabet))
    return lambda: walk(inputs, instructions, alphabet)
