"""The tracker's array operations, in TensorFlow and in NumPy.

Each formula, and the step's control flow, is written once, and asks `backend` for the operations
that suit its arrays. TensorFlow serves it. NumPy runs it on tables and streams, where nothing has
to be traced and a small array costs little.
"""

import functools
import itertools
import operator
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any, TypeAlias

import numpy as np
import tensorflow as tf
from scipy.special import expit, softmax

from tf_alignnet import alignment

# A tensor under TENSORFLOW, and an array under NUMPY.
Array: TypeAlias = Any

# What has one name, and one meaning, in both.
_ALIKE = (
    *("abs", "cos", "exp", "maximum", "minimum", "sign", "sin", "sqrt", "square"),
    *("sinh", "tanh", "where"),
)
_NEW_AXIS = {-1: np.s_[..., None], -2: np.s_[..., None, :], -3: np.s_[..., None, :, :]}


@functools.cache
def _slices(widths: tuple[int, ...]) -> list[tuple[Any, slice]]:
    ends = list(itertools.accumulate(widths, initial=0))
    return [(..., slice(start, stop)) for start, stop in itertools.pairwise(ends)]


@functools.lru_cache(maxsize=256)
def _grid(shape: tuple[int, ...], rank: int) -> tuple[np.ndarray, ...]:
    return tuple(np.arange(n).reshape(-1, *[1] * (rank - axis - 1)) for axis, n in enumerate(shape))


def _gather(values: np.ndarray, indices: np.ndarray, batch_dims: int) -> np.ndarray:
    if not batch_dims:
        return values.take(indices, 0)
    return values[*_grid(indices.shape[:batch_dims], indices.ndim), indices]


@functools.lru_cache(maxsize=64)
def _row_numbers(rows: int, columns: int) -> np.ndarray:
    return np.arange(rows).repeat(columns)


def _split(values: np.ndarray, widths: Sequence[int]) -> list[np.ndarray]:
    return list(map(values.__getitem__, _slices(tuple(widths))))


def _scattered(values: np.ndarray, indices: np.ndarray, rows: int) -> np.ndarray:
    zeros = np.zeros((rows + 2, values.shape[1]), values.dtype)
    zeros[indices] = values
    return zeros[:rows]


def _updated(values: np.ndarray, indices: np.ndarray, new: np.ndarray) -> np.ndarray:
    values = values.copy()
    values[indices] = new
    return values


def _greedy_matching(sources: np.ndarray, targets: np.ndarray, gains: np.ndarray) -> np.ndarray:
    order = (-gains).argsort(kind="stable")[: np.count_nonzero(gains > alignment.IMPOSSIBLE)]
    won, taken_sources, taken_targets = [], set(), set()
    ends = zip(order.tolist(), sources[order].tolist(), targets[order].tolist(), strict=True)
    for edge, source, target in ends:
        if source not in taken_sources and target not in taken_targets:
            won.append(edge)
            taken_sources.add(source)
            taken_targets.add(target)
    return np.array(won, int)


# Where no axis is given, an operation acts on the last. `top_k` returns the indices of the k
# greatest values, or of all if there are fewer; of equal values the earlier comes first.
# `take`, `updated`, `scattered` and `padded` act on the first axis, and change nothing in place.
# `scattered` drops the rows whose index is -1 or -2. `stack` joins along the first axis, and
# `row_numbers` gives the row of each cell of a matrix. `is_known` is a condition that is true in
# NumPy, where that may save work.
# `greedy_matching` returns the indices of the edges that `alignment.greedy_matching` picks.
NUMPY = SimpleNamespace(
    **{name: getattr(np, name) for name in _ALIKE},
    zeros_like=lambda x, dtype=None: np.zeros(x.shape, dtype or x.dtype),
    ones_like=lambda x, dtype=None: np.ones(x.shape, dtype or x.dtype),
    log=np.log,
    log1p=np.log1p,
    asinh=np.arcsinh,
    reciprocal=np.reciprocal,
    dot=np.ndarray.dot,
    stack=np.concatenate,
    rows=len,
    row=lambda scalars: np.array([scalars], np.float32),
    tiled=lambda x, rows: x.repeat(rows, 0),
    row_numbers=lambda x: _row_numbers(*x.shape),
    all=lambda x: np.count_nonzero(x) == x.size,
    is_known=bool,
    argmin=lambda x: x.argmin(0).astype(np.int32),
    are_distinct=lambda x: len(set(x.tolist())) == len(x),
    false=np.False_,
    ceil=np.ceil,
    is_finite=np.isfinite,
    sum=lambda x, axis, keepdims=False: np.add.reduce(x, axis, keepdims=keepdims),
    max=lambda x, axis, keepdims=False: np.maximum.reduce(x, axis, keepdims=keepdims),
    min=lambda x, axis, keepdims=False: np.minimum.reduce(x, axis, keepdims=keepdims),
    cast=np.ndarray.astype,
    reshape=np.ndarray.reshape,
    concat=functools.partial(np.concatenate, axis=-1),
    split=_split,
    expand=lambda x, axis: x[_NEW_AXIS[axis]],
    transpose=operator.attrgetter("mT"),
    merge=lambda x, axis: x.reshape((*x.shape[: axis - 1], -1, *x.shape[x.ndim + axis + 1 :])),
    gather=_gather,
    columns=lambda x, indices: x.take(indices, -1),
    top_k=lambda x, k: (-x).argsort(-1, "stable")[..., :k],
    argmax=lambda x: x.argmax(-1, keepdims=True),
    sort=np.sort,
    argsort=lambda x: x.argsort(-1, "stable"),
    searchsorted=np.searchsorted,
    positions=lambda x: np.arange(x.shape[-1], dtype=np.int32),
    prod=lambda x: np.multiply.reduce(x, -1, keepdims=True),
    sigmoid=expit,
    softmax=softmax,
    nonzero=np.ndarray.nonzero,
    take=lambda x, indices: x.take(indices, 0),
    updated=_updated,
    scattered=_scattered,
    padded=lambda x, more: np.concatenate([x, np.zeros((more, *x.shape[1:]), x.dtype)]),
    segment_sum=lambda x, segments, count: np.bincount(segments, x, count),
    greedy_matching=_greedy_matching,
    cond=lambda chosen, first, second: first() if chosen else second(),
)


def _merge(values: tf.Tensor, axis: int) -> tf.Tensor:
    """Makes one axis of the negative `axis` and the one before it."""
    sizes = [tf.shape(values)[i] if n is None else n for i, n in enumerate(values.shape)]
    axis += len(sizes)
    return tf.reshape(
        values, [*sizes[: axis - 1], sizes[axis - 1] * sizes[axis], *sizes[axis + 1 :]]
    )


def _cond(chosen: tf.Tensor, first: Callable[[], Array], second: Callable[[], Array]) -> Array:
    """Traces only one branch if the choice is known."""
    known = tf.get_static_value(chosen)
    return tf.cond(chosen, first, second) if known is None else first() if known else second()


TENSORFLOW = SimpleNamespace(
    **{name: getattr(tf, name) for name in _ALIKE},
    zeros_like=tf.zeros_like,
    ones_like=tf.ones_like,
    log=tf.math.log,
    log1p=tf.math.log1p,
    asinh=tf.asinh,
    reciprocal=tf.math.reciprocal,
    dot=tf.matmul,
    stack=lambda parts: tf.concat(parts, 0),
    rows=lambda x: tf.shape(x)[0],
    row=lambda scalars: tf.stack([tf.cast(x, tf.float32) for x in scalars])[None],
    tiled=lambda x, rows: tf.tile(x, [rows, 1]),
    row_numbers=lambda x: tf.repeat(tf.range(tf.shape(x)[0]), tf.shape(x)[1]),
    all=tf.reduce_all,
    is_known=lambda chosen: False,
    argmin=lambda x: tf.argmin(x, 0, tf.int32),
    are_distinct=lambda x: tf.size(tf.unique(x).y) == tf.size(x),
    false=np.False_,
    ceil=tf.math.ceil,
    is_finite=tf.math.is_finite,
    sum=tf.reduce_sum,
    max=tf.reduce_max,
    min=tf.reduce_min,
    cast=tf.cast,
    reshape=tf.reshape,
    concat=lambda parts: tf.concat(parts, -1),
    split=lambda x, widths: tf.split(x, list(widths), -1),
    expand=tf.expand_dims,
    transpose=tf.linalg.matrix_transpose,
    merge=_merge,
    gather=lambda x, indices, batch_dims: tf.gather(x, indices, batch_dims=batch_dims),
    columns=lambda x, indices: tf.gather(x, indices, axis=-1),
    top_k=lambda x, k: tf.math.top_k(x, tf.minimum(k, tf.shape(x)[-1])).indices,
    argmax=lambda x: tf.argmax(x, -1, tf.int32)[..., None],
    sort=tf.sort,
    argsort=lambda x: tf.argsort(x, stable=True),
    searchsorted=lambda ordered, x: tf.searchsorted(ordered, x, out_type=tf.int64),
    positions=lambda x: tf.range(tf.shape(x)[-1]) + tf.zeros_like(x, tf.int32),
    prod=lambda x: tf.reduce_prod(x, -1, keepdims=True),
    sigmoid=tf.sigmoid,
    softmax=tf.nn.softmax,
    nonzero=lambda x: tf.unstack(tf.cast(tf.where(x), tf.int32), axis=1),
    take=tf.gather,
    updated=lambda x, indices, new: tf.tensor_scatter_nd_update(x, indices[:, None], new),
    scattered=tf.math.unsorted_segment_sum,
    padded=lambda x, more: tf.pad(x, [[0, more]] + [[0, 0]] * (x.shape.rank - 1)),
    segment_sum=tf.math.unsorted_segment_sum,
    greedy_matching=lambda *edges: tf.where(alignment.greedy_matching(*edges))[:, 0],
    cond=_cond,
)


def backend(array: Array) -> SimpleNamespace:
    """The operations on arrays of this kind."""
    return NUMPY if type(array) is np.ndarray else TENSORFLOW


def single(values: Any) -> np.ndarray:
    """The values as an array of float32, in which the step computes."""
    return np.asarray(values, np.float32)
