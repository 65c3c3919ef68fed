"""Stores a model as a folder: `config.json` and a TensorFlow checkpoint. Nothing is pickled."""

import contextlib
import json
import os
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tensorflow as tf

from tf_alignnet.keras2 import keras

FORMAT_VERSION = 1

_PACKAGE = "tf_alignnet>"
_CONFIG = "config.json"
_WEIGHTS = "weights"

PathLike = str | os.PathLike[str]


def save(model: keras.Model, folder: PathLike, *, overwrite: bool = False) -> None:
    """Writes what `load` reads, whole or not at all. The optimiser's state is left out.

    Args:
        model: A built model of this package.
        folder: A new or empty folder.
        overwrite: Whether a model that `folder` already holds may be replaced.
    """
    model.require_built()
    folder = Path(folder)
    if folder.exists() and any(folder.iterdir()):
        if not all(
            f.name == _CONFIG or f.name.startswith(f"{_WEIGHTS}.") for f in folder.iterdir()
        ):
            raise FileExistsError(f"{folder} holds other files than a model. Choose another.")
        if not overwrite:
            raise FileExistsError(f"{folder} holds a model. Pass overwrite=True to replace it.")
    config = {
        "format_version": FORMAT_VERSION,
        "class": keras.utils.get_registered_name(type(model)),
        "config": model.get_config(),
    }
    with staging_folder(folder.parent) as staging:
        (staging / "new").mkdir()
        (staging / "new" / _CONFIG).write_text(json.dumps(config, indent=2) + "\n", "utf-8")
        _checkpoint(model).write(str(staging / "new" / _WEIGHTS))
        if folder.exists():
            folder.rename(staging / "old")
        (staging / "new").rename(folder)


def load(folder: PathLike) -> Any:
    """Reads a model from what `save` wrote, or from a run folder. Every weight must fit."""
    folder = Path(folder).expanduser()
    if (folder / "model").is_dir():
        folder /= "model"
    if not (folder / _CONFIG).is_file():
        raise FileNotFoundError(
            f"{folder} holds no model: it has no {_CONFIG}. Name a run folder, or its model/."
        )
    model = _model_from_config(folder / _CONFIG)
    try:
        _checkpoint(model).read(str(folder / _WEIGHTS)).expect_partial().assert_consumed()
    except (tf.errors.OpError, AssertionError, ValueError, IndexError, RuntimeError) as error:
        raise ValueError(
            f"The weights in {folder} are missing or damaged, or do not fit its {_CONFIG}. "
            "Copy the whole folder again, or train again."
        ) from error
    return model


@contextlib.contextmanager
def staging_folder(parent: Path) -> Iterator[Path]:
    """A hidden folder in `parent`, from which files can be renamed into place. It is removed."""
    staging = parent / f".partial-{uuid.uuid4().hex}"
    staging.mkdir(parents=True)
    try:
        yield staging
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _model_from_config(path: Path) -> keras.Model:
    try:
        stored = json.loads(path.read_bytes())
        version = stored["format_version"]
        if "run" in stored:
            raise FileNotFoundError(f"The run in {path.parent} has not yet saved a model.")
        if version == FORMAT_VERSION:
            if not stored["class"].startswith(_PACKAGE):
                raise ValueError(f"{stored['class']} is not a model of this package")
            return keras.utils.get_registered_object(stored["class"]).from_config(stored["config"])
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        reason = f"it lacks {error}" if isinstance(error, KeyError) else str(error).splitlines()[0]
        raise ValueError(f"{path} is damaged or describes no AlignNet model: {reason}") from error
    raise ValueError(
        f"{path} has format {version}, and this release reads format {FORMAT_VERSION}. Upgrade "
        "tf-alignnet."
    )


def _checkpoint(model: keras.Model) -> tf.train.Checkpoint:
    """The model's layers by attribute name, without the optimiser or the metrics' running sums."""
    return tf.train.Checkpoint(
        **{
            name: _checkpoint(part) if isinstance(part, keras.Model) else part
            for name, part in vars(model).items()
            if isinstance(part, keras.layers.Layer) and not isinstance(part, keras.metrics.Metric)
        }
    )
