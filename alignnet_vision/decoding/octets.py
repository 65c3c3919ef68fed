"""Reads numbers and chunks from the bytes of a file, and refuses a file, in TensorFlow's ops."""

from collections.abc import Callable
from typing import Literal, TypeAlias

import numpy as np
import tensorflow as tf

from alignnet_io.export.checks import refuse_unless

MAX_CHUNKS = 2**15  # That one walk passes. A PNG of the most pixels has about 25,000.

Order = Literal["big", "little"]
Offsets: TypeAlias = tf.Tensor | int | list[int]  # In bytes from the start. A tensor is of int64.


class Octets:
    """A scalar string, as bytes. Past its end it reads as zeros.

    Attributes:
        data: The string.
        size: Its length.
    """

    def __init__(self, data: tf.Tensor) -> None:
        self.data = data
        self._values = tf.io.decode_raw(tf.strings.join([data, "\0"]), tf.uint8)
        self.size = tf.size(self._values, tf.int64) - 1

    def values(self, at: Offsets, count: int) -> tf.Tensor:
        """[..., count] in uint8: the bytes from each offset on."""
        starts: tf.Tensor = at if tf.is_tensor(at) else np.array(at)
        places = starts[..., None] + np.arange(count)
        return tf.gather(self._values, tf.minimum(places, self.size))

    def number(self, at: Offsets, size: int = 1, order: Order = "big") -> tf.Tensor:
        """The unsigned integer in the `size` bytes from each offset on."""
        weights = 256 ** np.arange(size)[:: -1 if order == "big" else 1]
        return tf.reduce_sum(tf.cast(self.values(at, size), tf.int64) * weights, axis=-1)

    def holds(self, at: Offsets, expected: bytes) -> tf.Tensor:
        """Whether these bytes stand at each offset."""
        return tf.reduce_all(self.values(at, len(expected)) == list(expected), axis=-1)

    def between(self, start: Offsets, end: Offsets) -> tf.Tensor:
        """A part of the string."""
        first, last = (tf.minimum(tf.cast(at, tf.int64), self.size) for at in (start, end))
        return tf.strings.substr(self.data, first, last - first)

    def walk(
        self,
        start: Offsets,
        following: Callable[[tf.Tensor], tf.Tensor],
        is_last: Callable[[tf.Tensor], tf.Tensor],
    ) -> tf.Tensor:
        """[chunks] the offsets of a chain of chunks, each of which says where the next starts."""
        end, offsets = tf.while_loop(
            lambda at, _: (at < self.size) & ~is_last(at),
            lambda at, offsets: (following(at), offsets.write(offsets.size(), at)),
            (tf.cast(start, tf.int64), tf.TensorArray(tf.int64, 0, True, element_shape=[])),
            maximum_iterations=MAX_CHUNKS,
        )
        fault = f"is cut short or damaged, or has more than {MAX_CHUNKS:,} chunks"
        offsets = offsets.write(offsets.size(), end).stack()
        return provided((end <= self.size) & is_last(end), fault, offsets)

    def first_chunk(self, offsets: tf.Tensor, is_wanted: tf.Tensor, header: int) -> tf.Tensor:
        """The first wanted chunk of a `walk`, after its header of so many bytes; or ""."""
        bounds = tf.stack([offsets[:-1] + header, offsets[1:]], axis=1)
        start, end = tf.unstack(tf.concat([bounds[is_wanted[:-1]], [[0, 0]]], 0)[0], 2)
        return self.between(start, end)


def provided(condition: tf.Tensor, fault: str, value: tf.Tensor) -> tf.Tensor:
    """`value` if `condition` holds. If not, an InvalidArgumentError says "An image {fault}"."""
    refusal = refuse_unless(condition, [f"An image {fault}. Save it as a plain JPEG or PNG"])
    with tf.control_dependencies([refusal]):
        return tf.identity(value)
