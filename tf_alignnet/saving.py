"""Saves and loads this package's models."""

from typing import Any

from alignnet_io.files import store
from alignnet_io.files.paths import PathLike
from alignnet_io.keras import saving
from tf_alignnet.keras2 import Model


def save(model: Model, folder: PathLike, *, overwrite: bool = False) -> None:
    """Writes what `load` reads, whole or not at all. The optimiser's state is left out.

    Args:
        model: A built model of this package.
        folder: A new or empty folder.
        overwrite: Whether a model that `folder` already holds may be replaced.
    """
    model.require_built()
    store.ALIGNNET.write(folder, saving.to_stored(model), overwrite=overwrite)


def load(folder: PathLike) -> Any:
    """Reads a model from what `save` wrote, or from a run folder. Every weight must fit."""
    stored = store.ALIGNNET.read(folder)
    with store.reading(folder, store.ALIGNNET.kind):
        return saving.from_stored(stored, "tf_alignnet")
