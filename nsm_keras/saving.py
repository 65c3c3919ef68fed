"""Saves and loads state machines."""

from pathlib import Path
from typing import Literal, overload

from alignnet_io.files import store
from alignnet_io.files.paths import PathLike
from alignnet_io.keras import saving
from nsm_keras.model import NeuralStateMachine
from nsm_keras.state_machine import StateMachine
from nsm_keras.tree.model import TreeStateMachine

_PRETRAINED = {name: Path(__file__).parent / name / "pretrained" for name in ("tree", "published")}


def save(model: StateMachine, folder: PathLike, *, overwrite: bool = False) -> None:
    """Writes a new folder for `load`, whole or not at all. `overwrite` lets it replace a model."""
    store.NSM.write(folder, saving.to_stored(model), overwrite=overwrite)


def load(folder: PathLike) -> StateMachine:
    """Reads what `save` wrote, or the model of a training run's folder."""
    stored = store.NSM.read(folder)
    with store.reading(folder, store.NSM.kind):
        return saving.from_stored(stored, "nsm_keras")


@overload
def pretrained(machine: Literal["tree"] = ...) -> TreeStateMachine: ...
@overload
def pretrained(machine: Literal["published"]) -> NeuralStateMachine: ...
@overload
def pretrained(machine: str) -> StateMachine: ...
def pretrained(machine: str = "tree") -> StateMachine:
    """A new copy of "tree" or "published", with its shipped weights. Nothing is downloaded."""
    if machine not in _PRETRAINED:
        raise ValueError(f"Weights are shipped for {', '.join(_PRETRAINED)}, not for {machine!r}.")
    return load(_PRETRAINED[machine])
