"""The tracker's `AlignNet`, and its forward pass in NumPy for tables and streams."""

from typing import Any

import numpy as np

from tf_alignnet.cores.compact import CompactGraphNetwork
from tf_alignnet.graph import AFTER, BEFORE, CANDIDATES
from tf_alignnet.model import AlignNet
from tf_alignnet.tracking.maths.backends import NUMPY, Array, backend
from tf_alignnet.tracking.step.encoder import MotionEncoder, node_features

# NumPy converts a plain zero anew in each call.
_ZERO = np.zeros((), np.float32)


def make_aligner(encoder: MotionEncoder) -> AlignNet:
    """Two rounds of message passing, which correct the encoder's prior logits."""
    core = CompactGraphNetwork(rounds=2, edge_width=16, node_width=16, context=False)
    return AlignNet(core=core, encoder=encoder, placement="counted", features=encoder.features)


def link_gains(aligner: AlignNet, before: Array, after: Array, candidates: Array) -> Array:
    """[links]: how far the logit of each candidate exceeds its slot's null logit.

    Args:
        aligner: From `make_aligner`, or its `snapshot`.
        before: [slots, width].
        after: [seen, width].
        candidates: int [slots, k]. An entry of -1 is no link.
    """
    if backend(before) is not NUMPY:
        return aligner.link({"before": before[None], "after": after[None]}, candidates[None]).gains
    # Each slot's last edge goes to the null node. So does a missing one, which changes no maximum.
    targets = np.empty((len(before), candidates.shape[1] + 1), int)
    targets[:, :-1], targets[:, -1] = candidates % (len(after) + 1), len(after)
    logits = _score_edges(aligner, before, after, targets)
    return (logits[:, :-1] - logits[:, -1:])[candidates >= 0]


def _score_edges(
    aligner: AlignNet, before: np.ndarray, after: np.ndarray, targets: np.ndarray
) -> np.ndarray:
    """`AlignNet.score_edges` [slots, k], for the edges from each slot to its `targets`."""
    core, (slots, k), targets = aligner.core, targets.shape, targets.ravel()
    nodes = np.zeros((len(after) + 1, after.shape[1] + 1), np.float32)
    nodes[:-1, :-1], nodes[:-1, -1] = after, 1
    after, present = nodes[:, :-1], nodes[:, -1:]
    # Stored column by column, an operation on a few columns is a few long loops.
    ends = before.T.repeat(k, 1).T, after.T.take(targets, 1).T
    edges, priors = aligner.encoder.edge_features(*ends)
    before, after = node_features(before, after, present)
    before, after = _mlp(core.embeddings[BEFORE], before), _mlp(core.embeddings[AFTER], after)

    def updated(layer: Any, edges: np.ndarray) -> np.ndarray:
        edges = edges.dot(layer.own.kernel) + after.dot(layer.ends[AFTER].kernel).take(targets, 0)
        edges += (before.dot(layer.ends[BEFORE].kernel) + layer.own.bias).repeat(k, 0)
        return np.maximum(edges, _ZERO, out=edges)

    edges = updated(core.edge_updates[0], _mlp(core.embeddings[CANDIDATES], edges))
    width, models = edges.shape[1], core.node_updates[0].models
    at_slots = np.maximum.reduce(edges.reshape(slots, k, width), 1)
    at_objects = np.zeros((len(after), width), np.float32)
    cells = targets[:, None] * width + np.arange(width)
    np.maximum.at(at_objects.ravel(), cells.ravel(), edges.ravel())
    before += _mlp(models[BEFORE], np.concatenate([before, at_slots], 1))
    after += _mlp(models[AFTER], np.concatenate([after, at_objects], 1))
    logits = updated(core.edge_updates[1], edges) @ aligner.head.kernel[:, 0] + priors
    return logits.reshape(slots, k)


def _mlp(mlp: Any, values: np.ndarray) -> np.ndarray:
    first, second = mlp.denses
    hidden = values.dot(first.kernel)
    hidden += first.bias
    return np.maximum(hidden, _ZERO, out=hidden).dot(second.kernel) + second.bias
