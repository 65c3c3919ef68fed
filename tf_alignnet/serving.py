"""Exports a model as a SavedModel that needs TensorFlow alone, laid out for TF Serving."""

from pathlib import Path
from typing import Any, Protocol

import numpy as np
import tensorflow as tf

from alignnet_io.export import saved_model, signatures
from alignnet_io.export.saved_model import DEFAULT
from alignnet_io.files.paths import PathLike


class Servable(Protocol):
    """What `export` needs of a model.

    It may also have `input_checks()`, `ignores_blanks` and `limits`, which give those fields of a
    `signatures.Signature`. Without the first, it is exported unchecked.
    """

    def serve(self, *args: Any, **kwargs: Any) -> dict[str, tf.Tensor]:
        """From batch-first tensors to named batch-first tensors."""

    def input_signature(self) -> list[tf.TensorSpec]:
        """The named specs of the tensors that `serve` takes."""

    def sample_request(self) -> dict[str, np.ndarray]:
        """Valid inputs, by those names."""


def export(model: Servable, base: PathLike) -> Path:
    """Writes the next numeric version folder under `base`, whole or not at all, and returns it.

    The signature `serving_default` is the model's `serve`, behind checks of its inputs, and
    `sized` is the same for a server that pads requests. `assets.extra` holds a warm-up file and a
    sample REST request for each.
    """
    if not hasattr(model, "serve"):
        raise ValueError(
            f"A {type(model).__name__} cannot be served by itself. Export an AlignNet, an "
            "ObjectMemory, an AlignNetRN or a tracker."
        )
    specs, sample = model.input_signature(), model.sample_request()
    if not hasattr(model, "input_checks"):
        function = tf.function(model.serve, input_signature=specs, autograph=False)
        return saved_model.export({DEFAULT: function}, {DEFAULT: sample}, base)
    signature = signatures.Signature(
        lambda request: model.serve(*(request[spec.name] for spec in specs)),
        specs,
        model.input_checks(),
        sample,
        getattr(model, "ignores_blanks", False),
        getattr(model, "limits", ()),
    )
    return signatures.export({DEFAULT: signature}, base)
