import numpy as np
import pytest

import nsm_keras as nsm
from nsm_keras.data.text import normalize_all

from . import oracle, world


@pytest.mark.parametrize("soft", [False, True], ids=["hard", "soft"])
@pytest.mark.parametrize(
    ("decoder", "tagger"), [("published", True), ("published", False), ("phrases", True)]
)
def test_the_layers_agree_with_the_loops(soft, decoder, tagger):
    model = world.shared_model(decoder=decoder, tagger=tagger)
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
        expected, attention = oracle.answer(model, scene, *instructions)
        np.testing.assert_allclose(scores[i], expected, atol=1e-5, rtol=0)
        np.testing.assert_allclose(walk.objects[i, :, : len(scene.objects)], attention, atol=1e-5)
    assert np.ptp(walk.objects[0, -1, :5]) > 0.01  # Uniform attention would prove little.


def test_certain_edges_of_one_relation_are_scored_once():
    edges = [nsm.Relation(0, "on", 1)] * 30 + [nsm.Relation(1, "near", 0)] * 20
    unsure = [nsm.Relation(0, {"on": 0.5}, 1)] * 3
    scenes = [nsm.Scene(world.ROOM.objects, edges), nsm.Scene(world.ROOM.objects, edges + unsure)]
    inputs = world.shared_model().encoder(nsm.make_request(scenes, ["", ""]))
    graphs = nsm.SceneGraphs.from_inputs(inputs)
    assert graphs.label_scenes.numpy().tolist() == [0, 0, 1, 1, 1, 1, 1]
    assert graphs.graph.edge_sets["transitions"].sizes.numpy().tolist() == [100, 106]
