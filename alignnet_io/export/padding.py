"""Undoes or refuses the padding with which a server merges requests of unequal sizes.

TF Serving pads each tensor with its own first element, which looks like data. So a sized request
also holds `num_AXIS` [batch], each example's true length along each named axis. A batch without
those lengths is refused if it may have been padded.
"""

from collections.abc import Mapping
from typing import Any

import tensorflow as tf

from alignnet_io.export.checks import Input, Rule, Tensors, after, expand, refuse_unless


def refuse_padded(
    request: Tensors, inputs: Mapping[str, Input], *, twin: str, ignores_blanks: bool
) -> Tensors:
    """The request, unless a server may have padded an example with entries that are not blank.

    The message of a refusal recommends the signature `twin`.
    """
    assertions = []
    for axis in dict.fromkeys(axis for declared in inputs.values() for axis in declared.axes):
        message = (
            f"An example's last entry along {axis} only repeats its first element, as when a "
            f"server pads a batch. Call the signature {twin}, which takes the true lengths"
        )
        is_suspect = _looks_padded(axis, request, inputs, ignores_blanks=ignores_blanks)
        assertions.append(refuse_unless(~is_suspect, [message]))
    return after(assertions, request)


def _looks_padded(
    axis: str, request: Tensors, inputs: Mapping[str, Input], *, ignores_blanks: bool
) -> tf.Tensor:
    """Whether the examples differ along `axis`, and one has all the marks of a padded one.

    Its last entry is not its only one; holds, in every input, nothing but that input's first
    element; is not blank; and is not referred to.
    """
    positions = {name: 1 + list(d.axes).index(axis) for name, d in inputs.items() if axis in d.axes}
    marks, are_alike = [], []
    for name, position in positions.items():
        values, length = request[name], tf.shape(request[name])[position]
        last = values[(*[slice(None)] * position, slice(-1, None))]
        marks.append(_all_in_example(_same(last, _first_element(values))))
        are_alike.append(tf.reduce_all(_same(values, values[:1])))
    masks = [name for name in positions if any(d.mask == name for d in inputs.values())]
    texts = [name for name in positions if ignores_blanks and request[name].dtype == tf.string]
    for name in (masks or texts)[:1]:
        first = _first_element(request[name])
        marks.append(~_all_in_example(first == tf.zeros([], first.dtype)))
    for name in (name for name, declared in inputs.items() if declared.indexes == axis):
        marks.append(_all_in_example(tf.cast(request[name], length.dtype) != length - 1))
    return (length > 1) & ~tf.reduce_all(are_alike) & tf.reduce_any(tf.reduce_all(marks, axis=0))


def _first_element(values: tf.Tensor) -> tf.Tensor:
    """[batch, 1, ..., 1], or empty."""
    return values[(slice(None), *[slice(1)] * (values.shape.rank - 1))]


def _same(left: tf.Tensor, right: tf.Tensor) -> tf.Tensor:
    """`left == right`, where NaN equals NaN."""
    both_unknown = tf.math.is_nan(left) & tf.math.is_nan(right) if left.dtype.is_floating else False
    return (left == right) | both_unknown


def _all_in_example(truths: tf.Tensor) -> tf.Tensor:
    """bool [batch]."""
    return tf.reduce_all(truths, axis=list(range(1, truths.shape.rank)))


def length_inputs(inputs: Mapping[str, Input]) -> dict[str, tuple[str, int]]:
    """For each `num_AXIS`, the first input that has that axis, and the axis's position in it."""
    lengths: dict[str, tuple[str, int]] = {}
    for name, declared in inputs.items():
        for position, axis in enumerate(declared.axes, 1):
            lengths.setdefault(f"num_{axis}", (name, position))
    return lengths


def length_within(name: str, position: int) -> Rule:
    """Lengths that fit along one axis of the input `name`."""
    return Rule(
        f"be from 0 to the length of axis {position} of {name}",
        lambda lengths, request: (lengths >= 0) & (lengths <= tf.shape(request[name])[position]),
    )


def blank(request: Tensors, lengths: Tensors, inputs: Mapping[str, Input]) -> Tensors:
    """The request with false, "" or zero wherever it lies past an example's length."""
    request = dict(request)
    for name, declared in inputs.items():
        for position, axis in enumerate(declared.axes, 1):
            values, ends = request[name], expand(lengths[f"num_{axis}"], position + 1)
            real = expand(tf.range(tf.shape(values)[position]) < ends, values.shape.rank)
            request[name] = tf.where(real, values, tf.zeros([], values.dtype))
            request[name].set_shape(values.shape)
    return request


def serve_by_size(
    serve: Any, request: Tensors, lengths: Tensors, inputs: Mapping[str, Input]
) -> Tensors:
    """Calls the traced function `serve` once for each size of example, with no padding left.

    The outputs are padded to the longest again: whole numbers with -1, and the rest with blanks.
    """
    sizes, groups = tf.raw_ops.UniqueV2(x=tf.stack(list(lengths.values()), axis=1), axis=[0])

    def add_group(group: tf.Tensor, done: Tensors) -> tuple[tf.Tensor, Tensors]:
        size = dict(zip(lengths, tf.unstack(sizes[group], len(lengths)), strict=True))
        rows, trimmed = tf.where(groups == group)[:, 0], {}
        for name, values in request.items():
            ends = (None, *(size[f"num_{axis}"] for axis in inputs.get(name, Input()).axes))
            trimmed[name] = tf.gather(values, rows)[tuple(map(slice, ends))]
        return group + 1, {name: _join(done[name], new) for name, new in serve(trimmed).items()}

    outputs = serve.structured_outputs
    empty = {name: tf.zeros([n or 0 for n in v.shape], v.dtype) for name, v in outputs.items()}
    _, done = tf.while_loop(
        lambda group, _: group < tf.shape(sizes)[0],
        add_group,
        (0, empty),
        (tf.TensorShape([]), {name: values.shape for name, values in outputs.items()}),
    )
    places = tf.math.invert_permutation(tf.argsort(groups, stable=True))
    return {name: tf.gather(values, places) for name, values in done.items()}


def _join(first: tf.Tensor, second: tf.Tensor) -> tf.Tensor:
    """The examples of both, padded to one shape."""
    filler = -1 if first.dtype.is_integer else tf.zeros([], first.dtype)
    longest = tf.maximum(tf.shape(first), tf.shape(second))
    at_the_end = [[0, 0]] + [[0, 1]] * (first.shape.rank - 1)
    parts = [
        tf.pad(part, (longest - tf.shape(part))[:, None] * at_the_end, constant_values=filler)
        for part in (first, second)
    ]
    return tf.ensure_shape(tf.concat(parts, axis=0), first.shape)
