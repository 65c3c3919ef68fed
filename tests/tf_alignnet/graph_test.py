import numpy as np

import tf_alignnet as an
from tf_alignnet import graph as graphs

INPUTS = {
    "before": np.float32([[[1], [9]], [[2], [3]]]),
    "before_mask": [[True, False], [True, True]],
    "after": np.float32([[[9], [4], [5]], [[9], [9], [9]]]),
    "after_mask": [[False, True, True], [False, False, False]],
}


def edges(graph):
    adjacency = graph.edge_sets["candidates"].adjacency
    return list(zip(adjacency.source.numpy(), adjacency.target.numpy(), strict=True))


def test_each_slot_is_joined_to_its_examples_objects_and_null():
    graph = an.bipartite_graph(INPUTS)
    before, after = graph.node_sets["before"], graph.node_sets["after"]
    assert before["object"].numpy().ravel().tolist() == [1, 0, 2, 3]
    assert after["object"].numpy().ravel().tolist() == [4, 5, 0, 0]
    assert after["slot"].numpy().tolist() == [1, 2, 3, 3]
    assert after["present"].numpy().tolist() == [True, True, False, False]
    assert after.sizes.numpy().tolist() == [3, 1]
    assert edges(graph) == [(0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (2, 3), (3, 3)]
    assert graph.edge_sets["candidates"].sizes.numpy().tolist() == [6, 2]


def test_candidates_limit_the_edges_and_their_logits_land_in_place():
    candidates = np.int32([[[2, -1], [1, 2]], [[0, -1], [-1, -1]]])
    graph = an.bipartite_graph(INPUTS, free_slots=False, candidates=candidates)
    assert edges(graph) == [(0, 1), (0, 2), (1, 3), (2, 3)]
    logits = graphs.dense_logits(graph, np.float32([1, 2, 3, 4]), INPUTS).numpy()
    assert logits[0, 2:, 0].tolist() == [1, 2]
    assert logits[1, 3].tolist() == [3, 4]
    assert logits[0, 3, 1] == 0  # The free slot has no node, and chooses null.
    assert np.sum(logits > -1e8) == 5
