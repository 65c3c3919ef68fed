"""The steps of one tree, as the moves that a trace is read from."""

import numpy as np
import tensorflow as tf

from alignnet_io.scenes import Scene, probabilities
from alignnet_io.scenes.parses import ROOT_ROLES
from nsm_keras.trace import Move
from nsm_keras.tree.language.trees import Trees
from nsm_keras.tree.machine.operations import OPERATIONS
from nsm_keras.tree.machine.reasoning import Reasoning

_FAINTEST = 0.05  # The least membership worth showing.
_TEST = ROOT_ROLES.index("test")


def moves(reasoning: Reasoning, tree: int, scene: Scene) -> list[Move]:
    """The steps of one tree of a batch of one question, each after those that it reads."""
    trees = Trees(*map(_to_numpy, reasoning.trees))
    steps = sorted(np.flatnonzero(trees.tree == tree), key=lambda step: -trees.depth[step])
    if not steps:
        return []
    sets = _shown_sets(trees, reasoning.execution.sets.numpy(), scene)
    when = None if reasoning.execution.when is None else reasoning.execution.when.numpy()

    def moments(step: int) -> np.ndarray | None:
        """A rank shows those of its parent."""
        is_rank = trees.operation[step] == "rank" and trees.parent[step] >= 0
        return None if when is None else when[trees.parent[step] if is_rank else step]

    def inputs(parent: int) -> tuple[int, ...]:
        return tuple(place for place, step in enumerate(steps) if trees.parent[step] == parent)

    found = [
        Move(
            operation=OPERATIONS[trees.operation[step]].shown_as,
            words=("not",) * int(trees.negated[step]) + tuple(trees.phrase[step].split()),
            property=f"{number:.0f}"
            if (number := trees.number[step]) >= 0
            else trees.argument[step],
            inputs=inputs(int(step)),
            weights=sets[step],
            flows=_flows(reasoning, trees, int(step)),
            faintest=_FAINTEST,
            when=moments(int(step)),
        )
        for step in steps
    ]
    about = f"{trees.readout[tree]} {trees.readout_argument[tree]}".strip()
    first = next((place for place in inputs(-1) if trees.role[steps[place]] == 0), -1)
    tested = next((place for place in inputs(-1) if trees.role[steps[place]] == _TEST), first)
    weights, then = found[first].weights, found[tested].when
    return [*found, Move("read", (), about, inputs(-1), weights, None, _FAINTEST, then)]


def _to_numpy(values: tf.Tensor) -> np.ndarray:
    if values.dtype != tf.string:
        return values.numpy()
    return np.array([text.decode() for text in values.numpy()], object)


def _shown_sets(trees: Trees, sets: np.ndarray, scene: Scene) -> np.ndarray:
    """[steps, the scene's objects]"""
    # A rank finds no objects of its own, so it shows those that its parent is left with.
    is_rank = (trees.operation == "rank") & (trees.parent >= 0)
    sets = np.where(is_rank[:, None], sets[trees.parent], sets)[:, : len(scene.objects)]
    sets[trees.operation == "number"] = 0
    # A detector's box may hold nothing, and then its names' probabilities sum to less than 1.
    presence = np.array([min(1, sum(probabilities(x.name).values())) for x in scene.objects])
    return np.where(trees.operation[:, None] == "name", sets, sets * presence)


def _flows(reasoning: Reasoning, trees: Trees, step: int) -> np.ndarray | None:
    """[edges] how much of a step's set came along each edge, or None if it follows none."""
    if trees.operation[step] not in ("sources", "targets"):
        return None
    graphs = reasoning.graphs
    holds = graphs.of_edges(graphs.matches[step][None], tf.constant([0]))[0].numpy()
    holds = holds if trees.operation[step] == "sources" else holds[:, ::-1]
    inner = np.prod(reasoning.execution.sets.numpy()[trees.parent == step], axis=0)
    return (holds * inner[graphs.edges[0].numpy()[:, ::-1]]).max(axis=1)
