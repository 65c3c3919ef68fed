"""The models of `tf_alignnet`: aligners, relation networks and the memory that forecasts."""

from pathlib import Path
from typing import Any

from ..stored import Arrays, Stored

_VALUE = "/.ATTRIBUTES/VARIABLE_VALUE"


def upgrade(folder: Path, header: dict[str, Any]) -> Stored:
    """The model in a folder of format 1."""
    return Stored(header, read_checkpoint(folder / "weights"))


def read_checkpoint(prefix: Path) -> Arrays:
    """The weights of a TensorFlow checkpoint, each under the path of attributes that led to it."""
    import tensorflow as tf  # Everything else in the store works without it.

    try:
        reader = tf.train.load_checkpoint(str(prefix))
        keys = [key for key in reader.get_variable_to_shape_map() if key.endswith(_VALUE)]
        return {key.removesuffix(_VALUE): reader.get_tensor(key) for key in keys}
    except (tf.errors.OpError, ValueError, IndexError, RuntimeError) as error:
        raise ValueError("its weights cannot be read") from error
