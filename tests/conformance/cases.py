"""For every public layer and model: how to make a small one, and how to call it on a batch."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import tensorflow as tf

import nsm_keras as nsm
import tf_alignnet as an
from nsm_keras.tree.language import reader
from tf_alignnet import graph
from tf_alignnet.keras2 import keras, tfgnn


class Case(NamedTuple):
    """`batch(examples, size)` gives `(inputs, targets)`; `apply` gives a batch-first tensor."""

    make: Callable
    batch: Callable
    apply: Callable = lambda layer, inputs: layer(inputs)

    def built(self, seed=0):
        keras.utils.set_random_seed(seed)
        layer = self.make()
        self.apply(layer, self.batch(1, 2)[0])
        return layer

    def compile(self, model, **options):
        loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
        own_loss = self.batch not in (sets, episodes)
        model.compile(keras.optimizers.legacy.SGD(0.02), None if own_loss else loss, **options)


def random(*shape):
    return tf.random.stateless_uniform(shape, [1, 2])


def pairs(examples, size):
    return an.Corruption(max_add=1, max_drop=1)(random(examples, size, 3), seed=[0, 0])


def sets(examples, size):
    inputs = {"objects": random(examples, size, 3), "question": random(examples, 2)}
    return inputs, tf.range(examples) % 4


def episodes(examples, size):
    inputs = {"observations": random(examples, size, 2, 3), "question": random(examples, 2)}
    return inputs, tf.range(examples) % 4


def aligner():
    core = an.CompactGraphNetwork(rounds=2, edge_width=4, node_width=4)
    return an.AlignNet(core=core, features=3, differences=True)


def projection_encoder():
    encoder = an.ProjectionEncoder(features=3, directions=2, columns=["x", "y", "z"])
    encoder.discriminants.assign(np.eye(3, 4))
    encoder.spread.assign(np.ones(4))
    return encoder


def relation_network():
    return an.RelationNetwork.from_preset("small", features=3, question_width=2, answers=4)


def on_graph(core, inputs):
    """Runs a GraphTensor layer on the objects and their products; sums each example's edges."""
    start = graph.bipartite_graph(inputs)
    states = {name: start.node_sets[name]["object"] for name in graph.ENDS}
    ends = [graph.at_edges(start, end, states[name]) for name, end in graph.ENDS.items()]
    result = core(graph.with_hidden_states(start, states | {graph.CANDIDATES: ends[0] * ends[1]}))
    return tfgnn.pool_edges_to_context(
        result, graph.CANDIDATES, "sum", feature_name=tfgnn.HIDDEN_STATE
    )


def example(number, size):
    names, colors = ["cat", "dog", "sofa"], ["red", "blue"]
    objects = [nsm.Object(names[(number + i) % 3], [colors[i % 2]]) for i in range(size)]
    relations = [nsm.Relation(i, ["on", "near"][number % 2], i + 1) for i in range(size - 1)]
    question = f"What color is the {names[number % 3]}" + " on the sofa" * (size - 1)
    program = nsm.Program([nsm.StepTarget("all", (), (0,), (names[number % 3],))])
    return nsm.Example(nsm.Scene(objects, relations), question, colors[number % 2], program)


VOCABULARY = nsm.Vocabulary.from_examples([example(number, 3) for number in range(3)])
SIZES = {"width": 4, "steps": 2}


@functools.cache
def questions(examples, size, program_steps=0):
    chosen = [example(number, size) for number in range(examples)]
    batches = nsm.Batches(chosen, VOCABULARY, program_steps=program_steps)
    return next(iter(batches.in_order(examples)))


def state_machine(machine):
    return lambda: nsm.NeuralStateMachine(vocabulary=VOCABULARY, machine=machine, **SIZES)


@functools.cache
def front():
    """The layers that come before a decoder or a machine."""
    model = state_machine("sets")()
    model.trainable = False
    return model.tagger, model.instructions


def on_words(decoder, inputs):
    return decoder(front()[0](inputs["words"])).vectors


def on_scenes(machine, inputs):
    words, alphabet = front()[0](inputs["words"])
    scenes = nsm.SceneGraphs.from_inputs(inputs)
    return machine((scenes, front()[1]((words, alphabet)), words, alphabet)).readout


def tree_machine():
    concepts = [["name", ["cat"]], ["attribute", ["red"], [], ["color"]], ["relation", ["on"]]]
    lists = {"words": ["cat", "on", "red"], "reader_words": ["is", "the"], "fillers": ["the"]}
    model = nsm.TreeStateMachine(thesaurus=concepts, **lists, vector_width=4, units=4, depth=1)
    # Untrained, it would find no tree at all. This makes every word a name, and a root.
    bias = np.zeros(model.reader.heads.bias.shape, np.float32)
    names = model.get_config()["instructions"]
    bias[[0, len(names["operations"]) + 2 + len(names["arguments"]) + len(reader.FLAGS)]] = 9
    model.reader.heads.bias.assign(bias)
    return model


def raw_questions(examples, size):
    chosen = [example(number, size) for number in range(examples)]
    request = nsm.make_request([e.scene for e in chosen], [e.question for e in chosen], boxes=True)
    request["text"] = request.pop("question")  # The others' "question" has a fixed width.
    return tf.nest.map_structure(tf.constant, request), None


def on_raw_questions(model, inputs):
    request = {name: values for name, values in inputs.items() if name != "text"}
    return tf.reduce_sum(model(request | {"question": inputs["text"]})["attention"], axis=[1, 2])


def tagged(tagger, inputs):
    words, _ = tagger(inputs["words"])
    return tf.gather(words.content, words.places)


@functools.cache
def tracker():
    return an.Tracker(steps=0).fit(an.tracking.example_table(frames=12)[["frame", "x", "y"]])


def tracking_model():
    model = an.tracking.TrackingModel(**tracker().model.get_config())
    model.set_weights(tracker().model.get_weights())
    return model


def on_two_frames(model, inputs):
    places = tf.cast(inputs["objects"][..., :2], tf.float64) * 100
    state = [tf.repeat(part, tf.shape(places)[0], axis=0) for part in model.initial_state()]
    for frame in range(2):
        frames, mask = tf.zeros_like(places[:, 0, 0]) + frame, places[..., 0] >= 0
        outputs = model.serve(frames, places + 3 * frame, mask, *state)
        state = [outputs[name] for name in an.tracking.TrackerState._fields]
    return outputs["track_confidence"]


MODELS = {
    an.AlignNet: Case(aligner, pairs),
    an.RelationNetwork: Case(relation_network, sets),
    an.AlignNetRN: Case(
        lambda: an.AlignNetRN(aligner=aligner(), network=relation_network(), capacity=3), episodes
    ),
    nsm.NeuralStateMachine: Case(state_machine("published"), questions),
}


def undecided_aligner():
    """The default starts sure that nothing matches, and so learns nothing where that is true."""
    model = an.AlignNet(features=3)
    bias = model.core.of_objects.dense.bias
    bias.assign(-np.ones(bias.shape))
    return model


LAYERS = {
    an.Encoder: Case(an.Encoder, pairs, on_graph),
    an.ProjectionEncoder: Case(projection_encoder, pairs, on_graph),
    an.PairwiseGraphNetwork: Case(
        lambda: an.PairwiseGraphNetwork(units=3, edge_width=4), pairs, on_graph
    ),
    an.CompactGraphNetwork: Case(lambda: an.CompactGraphNetwork(rounds=2), pairs, on_graph),
    an.RecurrentGraphNetwork: Case(
        lambda: an.RecurrentGraphNetwork(rounds=2, edge_sizes=[4], node_sizes=[3]), pairs, on_graph
    ),
    an.Transformer: Case(lambda: an.Transformer(rounds=1, width=4), pairs, on_graph),
    an.SequenceMemory: Case(
        lambda: an.SequenceMemory(aligner(), capacity=3),
        episodes,
        lambda memory, inputs: memory(inputs["observations"])[0].objects,
    ),
    an.tracking.TrackingModel: Case(tracking_model, sets, on_two_frames),
    nsm.TreeStateMachine: Case(tree_machine, raw_questions, on_raw_questions),
    nsm.ConceptTagger: Case(
        lambda: nsm.ConceptTagger(vocabulary=VOCABULARY, width=4), questions, tagged
    ),
    nsm.PhraseDecoder: Case(lambda: nsm.PhraseDecoder(**SIZES), questions, on_words),
    nsm.PublishedDecoder: Case(lambda: nsm.PublishedDecoder(**SIZES), questions, on_words),
    nsm.PublishedMachine: Case(
        lambda: nsm.PublishedMachine(vocabulary=VOCABULARY, **SIZES), questions, on_scenes
    ),
    nsm.SetMachine: Case(
        lambda: nsm.SetMachine(vocabulary=VOCABULARY, **SIZES), questions, on_scenes
    ),
}

CASES = MODELS | LAYERS

TRAINED = {kind.__name__: case for kind, case in MODELS.items()} | {
    "default": Case(undecided_aligner, pairs),
    "recurrent": Case(
        lambda: an.AlignNet(core=LAYERS[an.RecurrentGraphNetwork].make(), placement="counted"),
        pairs,
    ),
    "transformer": Case(lambda: an.AlignNet(core=LAYERS[an.Transformer].make()), pairs),
    "sets": Case(state_machine("sets"), functools.partial(questions, program_steps=2)),
}


def free_sizes(tensors):
    """The specs of a batch, with only the widths of features fixed."""

    def spec(name, tensor):
        fixed = name in ("before", "after", "objects", "observations", "question", "edges", "boxes")
        return tf.TensorSpec(
            [None] * (tensor.ndim - fixed) + [tensor.shape[-1]] * fixed, tensor.dtype
        )

    return {name: spec(name, tensor) for name, tensor in tensors.items()}


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=1e-5, atol=1e-5)
