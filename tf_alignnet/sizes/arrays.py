"""What `AlignNet.align` does with users' arrays: it checks them, and aligns them in parts."""

from collections.abc import Callable, Sequence

import numpy as np
import tensorflow as tf
from numpy.typing import ArrayLike

from alignnet_io.export import limits
from tf_alignnet.alignment import Alignment
from tf_alignnet.sizes.limits import RESULT
from tf_alignnet.slots import checked_array

_NAMES = ("before", "before_mask", "after", "after_mask", "candidates")

# A batch is aligned in parts of at most so many pairs of slots, or else one example at a time.
# Their states then stay in the processor's cache.
_PAIRS_A_PART = 16_000
_PARALLEL_PARTS = 2


def checked_lists(
    before: tuple[ArrayLike, ArrayLike | None],
    after: tuple[ArrayLike, ArrayLike | None],
    candidates: ArrayLike | None,
    features: int,
) -> tuple[list[np.ndarray], bool]:
    """Each list and its mask, then any candidates, with a batch axis; and whether they had one."""
    first = checked_array("before", *before, ranks=(2, 3), features=features)
    second = checked_array("after", *after, ranks=(first[0].ndim,), features=features)
    arrays, batched = [*first, *second], first[0].ndim == 3
    if candidates is not None:
        arrays.append(_checked_candidates(candidates, first[1].shape, second[1].shape[-1]))
    if batched and len(first[0]) != len(second[0]):
        raise ValueError(
            f"before holds {len(first[0])} lists and after {len(second[0])}; they must agree."
        )
    arrays = [array if batched else array[None] for array in arrays]
    (batch, slots), objects = arrays[1].shape, arrays[3].shape[1]
    limits.require([RESULT], batch=batch, before=slots, after=objects)
    return arrays, batched


def traced_in_parts(
    decode: Callable[..., Alignment], like: Sequence[np.ndarray]
) -> Callable[..., Alignment]:
    """A graph that calls `decode` on a few rows at a time of arrays `like` `checked_lists`'s."""
    specs = [
        tf.TensorSpec([None] * array.ndim, array.dtype, name)
        if array.dtype != np.float32
        else tf.TensorSpec([None, None, array.shape[2]], tf.float32, name)
        for name, array in zip(_NAMES, like, strict=False)
    ]

    def run(*tensors: tf.Tensor) -> Alignment:
        return _in_parts(decode, {s.name: t for s, t in zip(specs, tensors, strict=True)})

    # Calling the concrete function skips matching the arguments against past traces.
    return tf.function(run, autograph=False).get_concrete_function(*specs)


def _in_parts(decode: Callable[..., Alignment], tensors: dict[str, tf.Tensor]) -> Alignment:
    batch, before = tf.unstack(tf.shape(tensors["before_mask"]))
    pairs = tf.maximum(before * tf.shape(tensors["after_mask"])[1], 1)
    size = tf.maximum(_PAIRS_A_PART // pairs, 1)
    parts = tf.maximum(-(-batch // size), 1)

    def step(i: tf.Tensor, logs: list[tf.TensorArray]) -> tuple[tf.Tensor, list[tf.TensorArray]]:
        part = decode(**{name: rows[i * size : (i + 1) * size] for name, rows in tensors.items()})
        return i + 1, [log.write(i, value) for log, value in zip(logs, part, strict=True)]

    dtypes = Alignment(tf.int32, tf.float32, tf.float32, tf.float32, tf.bool, tf.bool)
    logs = [tf.TensorArray(dtype, parts, infer_shape=False) for dtype in dtypes]
    _, logs = tf.while_loop(
        lambda i, _: i < parts, step, (0, logs), parallel_iterations=_PARALLEL_PARTS
    )
    return Alignment(*(log.concat() for log in logs))


def _checked_candidates(candidates: ArrayLike, slots: tuple[int, ...], after: int) -> np.ndarray:
    array = np.asarray(candidates)
    if array.shape[:-1] != slots or (array.size and array.dtype.kind not in "iu"):
        raise ValueError(
            f"candidates must be whole numbers of shape [{', '.join(map(str, slots))}, k]; "
            f"got {array.dtype} {list(array.shape)}."
        )
    if (outside := (array < -1) | (array >= after)).any():
        raise ValueError(
            f"candidates holds {array[outside][0]}. Each must be one of the {after} slots of "
            "after, counted from 0, or -1 for none."
        )
    return array.astype(np.int32)
