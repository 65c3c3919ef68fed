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

    The twin of "serving_default" is "sized", and that of any other NAME is "NAME_sized". Only a
    twin answers a batch that a server has padded.
    """
    functions, samples = {}, {}
    for name, signature in signatures.items():
        guarded = _Guarded(signature, twin="sized" if name == DEFAULT else f"{name}_sized")
        functions[name], samples[name] = _positional(guarded.plain, guarded.specs), signature.sample
        if guarded.lengths:
            specs = {key: tf.TensorSpec([None], tf.int32, key) for key in guarded.lengths}
            functions[guarded.twin] = _positional(guarded.sized, guarded.specs | specs)
            samples[guarded.twin] = dict(signature.sample) | {
                key: np.array([signature.sample[source].shape[position]], np.int32)
                for key, (source, position) in guarded.lengths.items()
            }
    return saved_model.export(functions, samples, base, tables)


class _Guarded:
    """A signature and its twin, which share one trace of the checks and one of the model."""

    def __init__(self, signature: Signature, twin: str) -> None:
        self.twin, self.specs = twin, {spec.name: spec for spec in signature.specs}
        self.lengths = padding.length_inputs(signature.inputs)
        self._inputs, self._ignores_blanks = signature.inputs, signature.ignores_blanks
        self._limits = signature.limits
        self._sizes = self._trace(self._check_sizes)
        self._values = self._trace(lambda request: checks.check_values(request, self._inputs))
        self._serve = self._trace(lambda request: checks.respond(signature.serve, request))

    def plain(self, request: Tensors) -> Tensors:
        """Answers a request whose entries all count."""
        request = padding.refuse_padded(
            self._sizes(request), self._inputs, twin=self.twin, ignores_blanks=self._ignores_blanks
        )
        return self._serve(self._values(request))

    def sized(self, given: Tensors) -> Tensors:
        """Answers a request that also holds each example's true lengths."""
        request = self._sizes({name: given[name] for name in self.specs})
        lengths = self._checked_lengths(given | request)
        request = self._values(padding.blank(request, lengths, self._inputs))
        if self._ignores_blanks:
            return self._serve(request)
        return padding.serve_by_size(self._serve, request, lengths, self._inputs)

    def _check_sizes(self, request: Tensors) -> Tensors:
        request = checks.check_shapes(request, self._inputs)
        return checks.check_limits(request, self._inputs, self._limits)

    def _checked_lengths(self, given: Tensors) -> Tensors:
        """Each `num_AXIS`, once it has the batch's size and fits its axis."""
        first = next(iter(self._inputs))
        demands = {first: Input(self._inputs[first].axes)}
        for key, (source, position) in self.lengths.items():
            demands[key] = Input(rules=[padding.length_within(source, position)])
        given = checks.check_values(checks.check_shapes(given, demands), demands)
        return {key: given[key] for key in self.lengths}

    def _trace(self, step: Callable[[Tensors], Tensors]) -> Any:
        """A concrete function, which unlike a `tf.function` is not traced again when saved."""
        return tf.function(step, autograph=False).get_concrete_function(self.specs)


def _positional(serve: Callable[[Tensors], Tensors], specs: Mapping[str, tf.TensorSpec]) -> Any:
    """`serve` as a `tf.function` that takes one tensor for each spec."""
    return tf.function(
        lambda *tensors: serve(dict(zip(specs, tensors, strict=True))),
        input_signature=list(specs.values()),
        autograph=False,
    )
