import numpy as np
import pytest

import nsm_keras as nsm
from nsm_keras.data.text import normalize_all

from .. import world
from . import oracle


@pytest.mark.parametrize("soft", [False, True], ids=["hard", "soft"])
@pytest.mark.parametrize(
    ("decoder", "tagger"), [("published", True), ("published", False), ("phrases", True)]
)
def test_the_layers_agree_with_the_loops(soft, decoder, tagger):
    model = world.shared_model(decoder=decoder, tagger=tagger, readout="published", enrich=False)
    rng = np.random.default_rng(1)
    sizes = [(5, 12), (1, 2), (7, 0), (3, 9)]  # These give self-loops and parallel edges.
    scenes = [world.random_scene(rng, *size, soft) for size in sizes]
    inputs = model.encoder(nsm.make_request(scenes, world.QUESTIONS))
    scores, walk = model.reason(inputs)
    given = model.instructions(model.tagger(inputs["words"]))

    for i, (scene, question) in enumerate(zip(scenes, world.QUESTIONS, strict=True)):
        if decoder == "published":
            instructions = oracle.instruct(model, normalize_all([question])[0].split())
        else:
            types = [oracle.softmax(row) for row in given.type_logits[i].numpy()]
            instructions = given.question[i].numpy(), given.vectors[i].numpy(), types
        expected = oracle.answer(model, scene, *instructions)
        np.testing.assert_allclose(scores[i], expected, atol=1e-5, rtol=0)
        attention = oracle.walk(model, scene, *instructions[1:])[1]
        np.testing.assert_allclose(walk.objects[i, :, : len(scene.objects)], attention, atol=1e-5)
    assert np.ptp(walk.objects[0, -1, :5]) > 0.01  # Uniform attention would prove little.


def test_loops_and_the_edges_between_boxes_follow_the_same_equations():
    model, rng = world.shared_model(), np.random.default_rng(2)
    scenes = []
    for size in (6, 1, 4, 5):
        scene = world.random_scene(rng, size, size)
        boxes = [None, *((x, 0.1, x + 0.2, 0.4) for x in rng.integers(4, size=size - 1) / 5)]
        objects = [item._replace(box=box) for item, box in zip(scene.objects, boxes, strict=True)]
        scenes.append(nsm.Scene(objects, scene.relations))
    inputs = model.encoder(nsm.make_request(scenes, world.QUESTIONS, boxes=True))
    words, alphabet = model.tagger(inputs["words"])
    given = model.instructions((words, alphabet))
    relating = 2 * np.eye(len(alphabet.properties), dtype=np.float32)[-1]
    given = given._replace(type_logits=given.type_logits + relating)
    walk = model.transition((nsm.SceneGraphs.from_inputs(inputs), given, words, alphabet))
    for i, scene in enumerate(scenes):
        types = [oracle.softmax(row) for row in given.type_logits[i].numpy()]
        attention = oracle.walk(model, scene, given.vectors[i].numpy(), types)[1]
        np.testing.assert_allclose(walk.objects[i, :, : len(scene.objects)], attention, atol=1e-5)


def test_edges_of_one_relation_and_probability_are_scored_once():
    edges = [nsm.Relation(0, "on", 1)] * 30 + [nsm.Relation(1, "near", 0)] * 20
    unsure = [nsm.Relation(0, {"on": 0.5}, 1), nsm.Relation(0, {"on": 0.5, "near": 0.5}, 1)] * 2
    scenes = [nsm.Scene(world.ROOM.objects, edges), nsm.Scene(world.ROOM.objects, edges + unsure)]
    inputs = world.shared_model().encoder(nsm.make_request(scenes, ["", ""]))
    graphs = nsm.SceneGraphs.from_inputs(inputs)
    assert graphs.label_scenes.numpy().tolist() == [0, 0, 1, 1, 1, 1, 1]
    assert graphs.graph.edge_sets["transitions"].sizes.numpy().tolist() == [100, 108]
