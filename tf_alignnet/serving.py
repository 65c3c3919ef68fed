"""Exports a model as a SavedModel that needs TensorFlow alone, laid out for TF Serving."""

from pathlib import Path

import tensorflow as tf

from tf_alignnet.keras2 import keras
from tf_alignnet.saving import PathLike, staging_folder


def export(model: keras.Model, base: PathLike) -> Path:
    """Writes the next numeric version folder under `base`, whole or not at all, and returns it.

    The signature `serving_default` is the model's `serve`, with its `input_signature`.
    """
    base = Path(base)
    module = tf.Module()
    module.serve = tf.function(
        model.serve, input_signature=model.input_signature(), autograph=False
    )
    # Only the variables and the traced graph are stored, and no Keras or TF-GNN object.
    module.weights = list(module.serve.get_concrete_function().variables)
    with staging_folder(base) as staging:
        tf.saved_model.save(module, str(staging / "new"), signatures=module.serve)
        versions = [int(entry.name) for entry in base.iterdir() if entry.name.isdecimal()]
        return (staging / "new").rename(base / str(max(versions, default=0) + 1))
