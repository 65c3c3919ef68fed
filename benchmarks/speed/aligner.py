"""The aligner against the machine's own matrix product, and against scipy's assignment."""

import numpy as np
import tensorflow as tf
from scipy.optimize import linear_sum_assignment

import tf_alignnet as an
from tf_alignnet.graph import CANDIDATES
from train.aligner import rooms

from .timing import Line, seconds

_LARGE = 2048
_PAIRS = 1000


def paper_step(sets: rooms.Sets) -> Line:
    """The rate of the edge model's products in a whole training step, against one large product."""
    model = an.AlignNet.from_preset("paper")
    batch = an.Corruption(max_add=2, max_drop=2)(
        sets.train[: an.PRESETS["paper"].batch_size], seed=(0, 0)
    )
    model.adapt([batch])
    step, batches = model.make_train_function(), iter(tf.data.Dataset.from_tensors(batch).repeat())
    edges = int(an.bipartite_graph(batch[0]).edge_sets[CANDIDATES].total_size)
    weights = sum(np.size(w) for w in model.core.edge_update.weights if w.shape.rank == 2)
    # Two directions in each round but the last; forward and backward are three products.
    operations = 3 * 2 * weights * edges * (2 * model.core.rounds - 1)

    matrix, product = tf.random.stateless_uniform([_LARGE] * 2, (0, 0)), tf.function(tf.matmul)
    ours, theirs = seconds(lambda: step(batches)["loss"].numpy(), lambda: product(matrix, matrix))
    rate, peak = operations / ours, 2 * _LARGE**3 / theirs
    return Line(
        "`paper` training step / large `tf.matmul`, in operations a second",
        f"{rate / peak:.0%}",
        "≥ 60%",
        rate >= 0.6 * peak,
        f"{rate / 1e9:.0f} and {peak / 1e9:.0f} GFLOP/s",
    )


def alignment(sets: rooms.Sets) -> Line:
    """`align` from NumPy to NumPy, against a cost matrix and one gated assignment for each pair."""
    batch = an.Corruption(max_add=0)(np.resize(sets.train, (_PAIRS, 8, 6)), seed=(0, 0))
    before, after = (batch[0][name].numpy() for name in ("before", "after"))
    model = an.AlignNet.from_preset()
    model.adapt([batch])

    def hungarian() -> list[np.ndarray]:
        costs = np.minimum(np.square(before[:, :, None] - after[:, None]).sum(axis=3), 0.12)
        matches = [(matrix, *linear_sum_assignment(matrix)) for matrix in costs]
        return [
            np.where(matrix[rows, columns] < 0.12, columns, 8) for matrix, rows, columns in matches
        ]

    ours, theirs = seconds(lambda: model.align(before, after), hungarian)
    return Line(
        "alignment of 8 objects / scipy's gated Hungarian, in pairs a second",
        f"{theirs / ours:.2f}",
        "≥ 1",
        theirs >= ours,
        f"{_PAIRS / ours:,.0f} and {_PAIRS / theirs:,.0f}",
    )
