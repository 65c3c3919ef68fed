"""TFDS builders. Importing this package registers them, so that `tfds.load` finds them by name."""

from tfds_builders import offline  # noqa: F401  (first: it selects Keras 2)
