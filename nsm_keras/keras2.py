"""Keras 2 and TF-GNN, which needs it. Modules import `keras` and `tfgnn` from here."""

from alignnet_io.keras.layers import Layer, Model, keras  # isort: skip  (first: it refuses Keras 3)

import tensorflow_gnn as tfgnn

__all__ = ["Layer", "Model", "keras", "tfgnn"]
