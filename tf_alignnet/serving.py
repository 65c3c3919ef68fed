"""Exports a model as a SavedModel that needs TensorFlow alone, laid out for TF Serving."""

from pathlib import Path
from typing import Any, Protocol

import numpy as np
import tensorflow as tf

from tf_alignnet.saving import PathLike, staging_folder
from tf_alignnet.warmup import write_samples


class Servable(Protocol):
    """What `export` needs of a model."""

    def serve(self, *args: Any, **kwargs: Any) -> dict[str, tf.Tensor]:
        """From batch-first tensors to named batch-first tensors."""

    def input_signature(self) -> list[tf.TensorSpec]:
        """The named specs of the tensors that `serve` takes."""

    def sample_request(self) -> dict[str, np.ndarray]:
        """Valid inputs, by those names."""


def export(model: Servable, base: PathLike) -> Path:
    """Writes the next numeric version folder under `base`, whole or not at all, and returns it.

    The signature `serving_default` is the model's `serve`. `assets.extra` holds a warm-up file and
    `sample_request.json`.
    """
    if not hasattr(model, "serve"):
        raise ValueError(
            f"A {type(model).__name__} cannot be served by itself. Export an AlignNet, an "
            "ObjectMemory, an AlignNetRN or a tracker."
        )
    base = Path(base).expanduser()
    module = tf.Module()
    module.serve = tf.function(
        model.serve, input_signature=model.input_signature(), autograph=False
    )
    # Only the variables and the traced graph are stored, and no Keras or TF-GNN object.
    module.weights = list(module.serve.get_concrete_function().variables)
    with staging_folder(base) as staging:
        tf.saved_model.save(module, str(staging / "new"), signatures=module.serve)
        write_samples(staging / "new", model.sample_request())
        versions = [int(entry.name) for entry in base.iterdir() if entry.name.isdecimal()]
        return (staging / "new").rename(base / str(max(versions, default=0) + 1))
