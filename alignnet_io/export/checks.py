"""What a served model demands of its inputs, as declarations, and the ops that enforce them.

A session compares no tensor with its signature, and TensorFlow broadcasts an axis of length one.
So every demand, even a rank or a width, is an assertion in the graph, on which the outputs depend.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

import numpy as np
import tensorflow as tf
from numpy.typing import ArrayLike

from alignnet_io.export.limits import Limit

Tensors = dict[str, tf.Tensor]

# A feature may be this many times the largest typical one, and never has to be below the floor.
_HEADROOM = 1e6
_LIMIT_FLOOR = 1e9
# How far rounding may carry a probability past 0 or 1.
_ROUNDING = 1e-4


class Rule(NamedTuple):
    """A demand on each element of an input.

    Attributes:
        demand: Completes the sentence "It must ...".
        holds: From the input and the whole request, to a bool for each element of the input.
    """

    demand: str
    holds: Callable[[tf.Tensor, Tensors], tf.Tensor]


class Input(NamedTuple):
    """What is demanded of one input, besides the type and the widths in its `tf.TensorSpec`.

    Attributes:
        axes: A name for each free axis after the batch. These come before the axes of fixed
            width. Axes of one name must have one length, in all inputs.
        rules: The demands on its values.
        mask: An input of bools with the same free axes. Where it is false, any value will do.
        measures: Sizes besides the axes that a `Limit` may name, such as "pixels". Each gives a
            number for every element of the input, and the request's size is the largest.
        indexes: The axis whose places its values are, as an edge's ends are places of "objects".
    """

    axes: Sequence[str] = ()
    rules: Sequence[Rule] = ()
    mask: str | None = None
    measures: Mapping[str, Callable[[tf.Tensor], tf.Tensor]] = MappingProxyType({})
    indexes: str | None = None


def between(low: float, high: float, *, unknown: bool = False) -> Rule:
    """Numbers from `low` to `high`, both included. With `unknown`, also NaN."""

    def holds(values: tf.Tensor, _: Tensors) -> tf.Tensor:
        inside = (values >= low) & (values <= high)
        return inside | tf.math.is_nan(values) if unknown else inside

    otherwise = ", or NaN if it is unknown" if unknown else ""
    return Rule(f"be a number from {low:.3g} to {high:.3g}{otherwise}", holds)


def bounded(typical: ArrayLike = 0.0, *, unknown: bool = False) -> Rule:
    """Numbers that are not absurdly larger than some `typical` ones, as for `between`."""
    limit = max(_LIMIT_FLOOR, _HEADROOM * float(np.max(np.abs(typical), initial=0)))
    limit = min(limit, float(np.finfo(np.float32).max))
    return between(-limit, limit, unknown=unknown)


PROBABILITY = between(-_ROUNDING, 1 + _ROUNDING)._replace(demand="be a probability, from 0 to 1")
WORDS = Rule(
    "hold at least one word",
    lambda texts, _: tf.not_equal(tf.strings.regex_replace(texts, r"[\p{L}\p{N}]", ""), texts),
)


def characters(texts: tf.Tensor) -> tf.Tensor:
    """A measure: the length of each UTF-8 text, as Python's `len` counts it.

    Bytes that are no UTF-8 count as at least one character to every four.
    """
    return tf.maximum(tf.strings.length(texts, "UTF8_CHAR"), tf.strings.length(texts) // 4)


def check_shapes(request: Tensors, inputs: Mapping[str, Input]) -> Tensors:
    """The request, once the shapes that came agree with each other and with the traced ones.

    An empty list of JSON gets back the axes that it lost.
    """
    lengths: dict[str, tuple[str, tf.Tensor]] = {}
    checked = dict(request)
    for name, declared in inputs.items():
        axes, traced = ("batch", *declared.axes), request[name].shape
        widths, rank = traced.as_list()[len(axes) :], traced.rank
        if None in widths or len(axes) > rank:
            raise ValueError(f"{name} has the shape {traced}, which the axes {axes} do not fit.")
        # Hides the promised shape, or the tracer would answer for the tensor that really came.
        tensor = tf.compat.v1.placeholder_with_default(request[name], None)
        given = tf.shape(tensor)
        lost = tf.constant([0] * len(axes) + widths)[tf.size(given) :]
        shape = tf.concat([given, lost], 0)[:rank]
        for i, axis in enumerate(axes):
            lengths.setdefault(axis, (name, shape[i]))
        wanted = tf.stack([lengths[axis][1] for axis in axes] + widths)
        empty_list = (tf.size(given) < rank) & tf.reduce_any(tf.equal(given[1:], 0))
        fits = (tf.equal(tf.size(given), rank) | empty_list) & tf.reduce_all(shape == wanted)

        layout = ", ".join(map(str, (*axes, *widths)))
        message = [f"{name} has the shape [", _text(given), f"]. It must be [{layout}]"]
        if others := dict.fromkeys(lengths[a][0] for a in axes if lengths[a][0] != name):
            message += [", which is [", _text(wanted), f"] to agree with {' and '.join(others)}"]
        with tf.control_dependencies([refuse_unless(fits, message)]):
            checked[name] = tf.reshape(tensor, wanted)
        checked[name].set_shape(traced)
    return after(list(checked.values()), checked)


def check_limits(request: Tensors, inputs: Mapping[str, Input], limits: Sequence[Limit]) -> Tensors:
    """A request from `check_shapes`, once it is within each limit in turn.

    A size is measured only after the earlier limits hold, so a limit on bytes can guard a measure
    that reads them.
    """
    for limit in limits:
        sizes = {size: _size(size, request, inputs) for size in limit.sizes}
        request = after(within([limit], **sizes), request)
    return request


def within(limits: Iterable[Limit], **sizes: tf.Tensor | int) -> list[tf.Operation]:
    """Assertions that say what `limits.require` does, for sizes that only a graph knows."""
    assertions = []
    for limit in limits:
        given = [tf.cast(sizes.get(name, 1), tf.int64) for name in limit.sizes]
        factors = tf.maximum(tf.stack(given), 1)
        holds = tf.reduce_prod(tf.cast(factors, tf.float64)) <= limit.most
        start, end = limit.message()
        assertions.append(refuse_unless(holds, [start, _text(factors, " x "), end]))
    return assertions


def check_values(request: Tensors, inputs: Mapping[str, Input]) -> Tensors:
    """A request from `check_shapes`, once every rule holds. The first that does not is named."""
    assertions = []
    for name, declared in inputs.items():
        values = request[name]
        for rule in declared.rules:
            wrong = ~rule.holds(values, request)
            if declared.mask is not None:
                wrong &= expand(request[declared.mask], values.shape.rank)
            place = tf.where(wrong)[:1]
            message = [f"{name}[", _text(place), "] is "]
            # A server sends one error to all the clients of a batch, so no text is quoted.
            is_text = values.dtype == tf.string
            message += ["not valid" if is_text else _text(tf.gather_nd(values, place))]
            assertions.append(
                refuse_unless(tf.size(place) == 0, [*message, f". It must {rule.demand}"])
            )
    return after(assertions, request)


def respond(serve: Callable[[Tensors], Tensors], request: Tensors) -> Tensors:
    """`serve(request)`, unless a number in any output has overflowed."""
    response = serve(request)
    causes = " or ".join(name for name, values in request.items() if values.dtype.is_floating)
    cure = f"The values of {causes or 'the request'} are too far from the training data"
    assertions = [
        refuse_unless(tf.reduce_all(tf.math.is_finite(values)), [f"{name} is not finite. {cure}"])
        for name, values in response.items()
        if values.dtype.is_floating
    ]
    return after([*assertions, *request.values()], response)


def expand(values: tf.Tensor, rank: int) -> tf.Tensor:
    """`values` with axes of length one at its end, up to `rank`."""
    for _ in range(rank - values.shape.rank):
        values = tf.expand_dims(values, -1)
    return values


def _size(size: str, request: Tensors, inputs: Mapping[str, Input]) -> tf.Tensor:
    """The length of an axis, or the largest value of a measure in all the inputs that have it."""
    measured = []
    for name, declared in inputs.items():
        if size in (axes := ("batch", *declared.axes)):
            return tf.shape(request[name])[axes.index(size)]
        if size in declared.measures:
            largest = tf.reduce_max(declared.measures[size](request[name]))
            measured.append(tf.cast(largest, tf.int64))
    if not measured:
        raise ValueError(f"A limit names {size!r}, which is no axis or measure of any input.")
    return tf.reduce_max(measured)


def _text(numbers: tf.Tensor, separator: str = ", ") -> tf.Tensor:
    """All the numbers, as one string."""
    style = {}
    if numbers.dtype.is_floating:
        style = {"shortest": True, "precision": np.finfo(numbers.dtype.as_numpy_dtype).precision}
    texts = tf.as_string(tf.reshape(numbers, [-1]), **style)
    return tf.strings.reduce_join(texts, 0, separator=separator)


def refuse_unless(condition: tf.Tensor, message: Sequence[str | tf.Tensor]) -> tf.Operation:
    """Fails a request with the joined message. A `tf.function` runs these in their order."""
    return tf.debugging.Assert(condition, [tf.strings.join([*message, "."])])


def after(steps: Sequence[tf.Operation | tf.Tensor], tensors: Tensors) -> Tensors:
    """The same tensors, which cannot be computed before `steps`, however the graph is pruned."""
    with tf.control_dependencies(steps):
        return {name: tf.identity(values) for name, values in tensors.items()}
