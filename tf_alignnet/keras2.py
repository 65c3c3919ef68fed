"""Keras 2 and TF-GNN, which needs it. Modules import `keras` and `tfgnn` from here."""

from alignnet_io.keras.layers import Layer, Model, keras  # isort: skip  (first: it refuses Keras 3)

import tensorflow as tf
import tensorflow_gnn as tfgnn

# Nothing in this package branches on a tensor in Python, and converting it, with TF-GNN below it,
# would add many seconds to the first step.
no_autograph = tf.autograph.experimental.do_not_convert

__all__ = ["Layer", "Model", "keras", "no_autograph", "refuse_xla", "tfgnn"]


def refuse_xla(layer: Layer, asked: bool | None = False) -> None:
    """Raises an error if XLA was `asked` for, or is compiling the code that calls this."""
    if asked or tf.__internal__.get_enclosing_xla_context() is not None:
        raise ValueError(
            f"{type(layer).__name__} cannot run with jit_compile=True: its graph has another size "
            "in every batch, and XLA would compile each anew. Leave jit_compile out."
        )
