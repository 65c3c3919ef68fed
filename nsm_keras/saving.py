"""Saves and loads state machines."""

from pathlib import Path

from alignnet_io.files import store
from alignnet_io.files.paths import PathLike
from alignnet_io.keras import saving
from nsm_keras.model import NeuralStateMachine
from nsm_keras.tree.model import TreeStateMachine

Model = NeuralStateMachine | TreeStateMachine

_PRETRAINED = Path(__file__).parent / "tree" / "pretrained"


def save(model: Model, folder: PathLike, *, overwrite: bool = False) -> None:
    """Writes a new folder for `load`, whole or not at all. `overwrite` lets it replace a model."""
    store.NSM.write(folder, saving.to_stored(model), overwrite=overwrite)


def load(folder: PathLike) -> Model:
    """Reads what `save` wrote, or the model of a training run's folder."""
    stored = store.NSM.read(folder)
    with store.reading(folder, store.NSM.kind):
        return saving.from_stored(stored, "nsm_keras")


def pretrained() -> TreeStateMachine:
    """A new copy of the shipped model, which reads everyday English. Nothing is downloaded."""
    return load(_PRETRAINED)
