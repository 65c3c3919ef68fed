"""From logits to an alignment: hard, soft or one-to-one.

Logits and probabilities have the paper's orientation (§3.1.1), [batch, after + 1, before]:
`A[b, i, j]` is the probability that slot j of `before` takes slot i of `after`. Each column sums
to one, and the last row is the null slot.
"""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from tf_alignnet.slots import Inputs, Pair

# The logit of a choice that is ruled out. It is finite, so that no product with it is NaN.
IMPOSSIBLE = -1e9


class Alignment(NamedTuple):
    """What `AlignNet.align` finds. There is no batch axis if the inputs had none.

    Attributes:
        indices: int32 [batch, before]: the slot of `after` that each slot takes. The number of
            slots of `after` stands for null: the object was dropped, or the slot stays empty.
        probabilities: [batch, after + 1, before]: the adjacency matrix; each column sums to one.
        aligned: [batch, before, features]: `after` in the order of `before`; zeros for null.
        soft_aligned: The same, weighted by `probabilities`.
        added: bool [batch, after]: objects that match nothing in `before`.
        dropped: bool [batch, before]: objects that match nothing in `after`.
    """

    indices: np.ndarray
    probabilities: np.ndarray
    aligned: np.ndarray
    soft_aligned: np.ndarray
    added: np.ndarray
    dropped: np.ndarray


def decode(pair: Pair, logits: tf.Tensor, *, one_to_one: bool) -> Alignment:
    """The whole `Alignment` of a model's logits, as tensors."""
    adjacency = probabilities(logits)
    indices = one_to_one_indices(pair, logits) if one_to_one else argmax_indices(logits)
    return Alignment(
        indices=indices,
        probabilities=adjacency,
        aligned=hard_align(pair.after, indices),
        soft_aligned=soft_align(pair.after, adjacency),
        added=pair.after_mask & ~claimed(indices, pair.before_mask, pair.null),
        dropped=pair.before_mask & (indices == pair.null),
    )


def probabilities(logits: tf.Tensor) -> tf.Tensor:
    """The adjacency matrix A [batch, after + 1, before]."""
    return tf.nn.softmax(logits, axis=1)


def argmax_indices(logits: tf.Tensor) -> tf.Tensor:
    """Each slot's likeliest choice, int32 [batch, before]. Two slots may choose one object."""
    return tf.argmax(logits, axis=1, output_type=tf.int32)


def hard_align(after: tf.Tensor, indices: tf.Tensor) -> tf.Tensor:
    """`tf.gather(S, I)` (footnote 5): [batch, before, features], with zeros for the null slot."""
    return tf.gather(tf.pad(after, [[0, 0], [0, 1], [0, 0]]), indices, batch_dims=1)


def soft_align(after: tf.Tensor, adjacency: tf.Tensor) -> tf.Tensor:
    """`tf.matmul` of A and S (footnote 6): `out[b, j] = Σ_i A[b, i, j] after[b, i]`."""
    return tf.matmul(adjacency[:, :-1], after, transpose_a=True)


def logits_of(indices: tf.Tensor, after: tf.Tensor | int) -> tf.Tensor:
    """The logits [batch, after + 1, before] of being certain of `indices`."""
    return tf.one_hot(indices, after + 1, on_value=0.0, off_value=IMPOSSIBLE, axis=1)


def claimed(indices: tf.Tensor, mask: tf.Tensor, after: tf.Tensor | int) -> tf.Tensor:
    """bool [batch, after]: the objects chosen by a slot for which `mask` is true."""
    return holders(tf.where(mask, indices, after), after) >= 0


def holders(indices: tf.Tensor, after: tf.Tensor | int) -> tf.Tensor:
    """The inverse of `indices`, int32 [batch, after]: the last slot to take each object, or -1."""
    batch, before = tf.unstack(tf.shape(indices))
    places = indices + tf.range(batch)[:, None] * (after + 1)
    slots = tf.broadcast_to(tf.range(before), [batch, before])
    last = tf.math.unsorted_segment_max(slots, places, batch * (after + 1))
    return tf.maximum(tf.reshape(last, [batch, after + 1])[:, :-1], -1)


def place_by_counting(inputs: Inputs, indices: tf.Tensor) -> tf.Tensor:
    """Gives the k-th free slot the k-th object that no occupied slot chose (§3.1.2).

    Args:
        inputs: The two lists.
        indices: int32 [batch, before]. Only the occupied slots' entries are read.

    Returns:
        int32 [batch, before]. A free slot for which no new object is left gets the null index.
    """
    pair = Pair.of(inputs)
    new = pair.after_mask & ~claimed(indices, pair.before_mask, pair.null)
    # The k-th new object is the first whose running count reaches k. If none does, the search
    # ends past the last slot, which is the null index.
    placed = tf.searchsorted(
        tf.cumsum(tf.cast(new, tf.int32), axis=1), tf.cumsum(tf.cast(pair.free, tf.int32), axis=1)
    )
    return tf.where(pair.before_mask, indices, tf.where(pair.free, placed, pair.null))


def with_counted_placement(pair: Pair, logits: tf.Tensor) -> tf.Tensor:
    """The logits, with each free slot certain of what `place_by_counting` gives it."""
    placed = place_by_counting(pair, argmax_indices(logits))
    return tf.where(pair.free[:, None, :], logits_of(placed, pair.null), logits)


def one_to_one_indices(inputs: Inputs, logits: tf.Tensor) -> tf.Tensor:
    """Indices [batch, before] in which no object is taken twice, and none is lost needlessly.

    Occupied slots take objects greedily, in order of how far the logit exceeds the slot's null
    logit. The objects left over are new, and take the free slots by counting.
    """
    pair = Pair.of(inputs)
    batch, before, after = tf.shape(logits)[0], tf.shape(logits)[2], pair.null
    gains = logits[:, :-1] - logits[:, -1:]
    edges = tf.where((gains > 0) & pair.after_mask[:, :, None] & pair.before_mask[:, None, :])
    example, row, column = tf.unstack(tf.cast(edges, tf.int32), 3, axis=1)
    slots = example * before + column
    won = greedy_matching(slots, example * after + row, tf.gather_nd(gains, edges))
    matched = tf.tensor_scatter_nd_update(
        tf.fill([batch * before], after), slots[won][:, None], row[won]
    )
    return place_by_counting(pair, tf.reshape(matched, [batch, before]))


def greedy_matching(sources: tf.Tensor, targets: tf.Tensor, gains: tf.Tensor) -> tf.Tensor:
    """Picks edges in order of falling gain, passing over any whose source or target is taken.

    Each round takes every edge that is the best one left at both its ends. That equals taking
    them one at a time, and needs few rounds, each linear in the edges.

    Args:
        sources: int32 [edges].
        targets: int32 [edges].
        gains: float32 [edges]. Of equal gains, the earlier edge wins; `IMPOSSIBLE` never does.

    Returns:
        bool [edges]: the edges picked.
    """
    # Both ends are numbered in one range, so that one reduction serves the two.
    ends = tf.stack([2 * sources, 2 * targets + 1])
    size = tf.maximum(tf.reduce_max(ends), 0) + 1
    # One whole number orders the edges by gain, and then by place: a float's bits sort as it does,
    # once those of a negative one are flipped. It is a float64, as GPUs have no int64 maximum.
    bits = tf.cast(tf.bitcast(tf.where(gains == 0, 0.0, gains), tf.int32), tf.float64)
    places = tf.cast(tf.range(tf.size(bits)), tf.float64)
    order = tf.where(bits < 0, -(2.0**31) - bits, bits) * 2.0**21 - places

    def most_around(values: tf.Tensor) -> tf.Tensor:
        most = tf.math.unsorted_segment_max(tf.stack([values, values]), ends, size)
        return tf.reduce_max(tf.gather(most, ends), axis=0)

    def take_best(left: tf.Tensor, won: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        best = left & (order == most_around(tf.where(left, order, tf.float64.min)))
        return left & (most_around(tf.cast(best, tf.int32)) < 1), won | best

    start = (gains > IMPOSSIBLE, tf.zeros_like(gains, tf.bool))
    return tf.while_loop(lambda left, _: tf.reduce_any(left), take_best, start)[1]
