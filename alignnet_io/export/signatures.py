"""Exports signatures that refuse nonsense, each with a sized twin that is safe under padding."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from alignnet_io.export import checks, padding, saved_model
from alignnet_io.export.checks import Input, Tensors
from alignnet_io.export.limits import Limit
from alignnet_io.export.saved_model import DEFAULT, Sample
from alignnet_io.files.paths import PathLike


class Signature(NamedTuple):
    """One way to call a served model.

    Attributes:
        serve: From a request that has passed its checks to named, batch-first tensors.
        specs: The named specs of the request's tensors.
        inputs: What is demanded of each, in the order in which they are checked.
        sample: A valid request, with a batch of one.
        ignores_blanks: Whether false, "" and zero at the end of an axis leave the answer as it is.
            If so, the twin serves a batch in one call, and otherwise in one for each size.
        limits: The largest request that is taken. They are checked in order, before any value.
    """

    serve: Callable[[Tensors], Tensors]
    specs: Sequence[tf.TensorSpec]
    inputs: Mapping[str, Input]
    sample: Sample
    ignores_blanks: bool = False
    limits: Sequence[Limit] = ()

    def unlimited(self) -> list[str]:
        """The axes that no limit bounds, and the inputs of text or bytes whose length none does."""
        bounded = {size for limit in self.limits for size in limit.sizes}
        axes = {"batch"}.union(*(declared.axes for declared in self.inputs.values()))
        texts = [spec.name for spec in self.specs if spec.dtype == tf.string]
        return sorted(axes - bounded) + [
            name for name in texts if bounded.isdisjoint(self.inputs.get(name, Input()).measures)
        ]


def export(signatures: Mapping[str, Signature], base: PathLike, tables: Iterable[Any] = ()) -> Path:
    """`saved_model.export` of each signature, and of its twin if it has a free axis.

    The twin of "serving_default" is "sized", and that of any other NAME is "NAME_sized".
    """
    functions, samples = {}, {}
    for name, signature in signatures.items():
        guarded = _Guarded(signature)
        functions[name], samples[name] = _positional(guarded.plain, guarded.specs), signature.sample
        if guarded.lengths:
            twin = "sized" if name == DEFAULT else f"{name}_sized"
            specs = {key: tf.TensorSpec([None], tf.int32, key) for key in guarded.lengths}
            functions[twin] = _positional(guarded.sized, guarded.specs | specs)
            samples[twin] = dict(signature.sample) | {
                key: np.array([signature.sample[source].shape[position]], np.int32)
                for key, (source, position) in guarded.lengths.items()
            }
    return saved_model.export(functions, samples, base, tables)


class _Guarded:
    """A signature and its twin, which share one trace of the checks and one of the model."""

    def __init__(self, signature: Signature) -> None:
        self.specs = {spec.name: spec for spec in signature.specs}
        self.lengths = padding.length_inputs(signature.inputs)
        self._inputs, self._ignores_blanks = signature.inputs, signature.ignores_blanks
        traced = tf.function(input_signature=[self.specs], autograph=False)
        self._shapes = traced(
            lambda request: checks.check_limits(
                checks.check_shapes(request, signature.inputs), signature.inputs, signature.limits
            )
        )
        self._values = traced(lambda request: checks.check_values(request, signature.inputs))
        self._serve = traced(lambda request: checks.respond(signature.serve, request))

    def plain(self, request: Tensors) -> Tensors:
        return self._serve(self._values(self._shapes(request)))

    def sized(self, given: Tensors) -> Tensors:
        request = self._shapes({name: given[name] for name in self.specs})
        first = next(iter(self._inputs))
        demands = {first: Input(self._inputs[first].axes)}
        demands |= {
            key: Input(rules=[padding.length_within(*at)]) for key, at in self.lengths.items()
        }
        given = checks.check_values(checks.check_shapes(given | request, demands), demands)
        lengths = {key: given[key] for key in self.lengths}
        request = self._values(padding.blank(request, lengths, self._inputs))
        if self._ignores_blanks:
            return self._serve(request)
        return padding.serve_by_size(self._serve, request, lengths, self._inputs)


def _positional(serve: Callable[[Tensors], Tensors], specs: Mapping[str, tf.TensorSpec]) -> Any:
    """`serve` as a `tf.function` that takes one tensor for each spec."""
    return tf.function(
        lambda *tensors: serve(dict(zip(specs, tensors, strict=True))),
        input_signature=list(specs.values()),
        autograph=False,
    )
