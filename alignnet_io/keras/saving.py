"""Turns a model into the header and the named weights that the store keeps, and back."""

from alignnet_io.files.stored import Stored
from alignnet_io.keras.layers import Model, keras


def to_stored(model: Model) -> Stored:
    """The model's class, config and weights. The optimiser's state is left out."""
    header = {"class": keras.utils.get_registered_name(type(model)), "config": model.get_config()}
    return Stored(header, {name: weight.numpy() for name, weight in model.named_weights().items()})


def from_stored(stored: Stored, package: str) -> Model:
    """The model that `to_stored` was given. It must be one of `package`, and every weight fit."""
    name = stored.header["class"]
    kind = keras.utils.get_registered_object(name) if name.startswith(f"{package}>") else None
    if kind is None:
        raise ValueError(f"{name} is not a model of {package}")
    model = kind.from_config(stored.header["config"])
    variables = model.named_weights()
    if odd := sorted(variables.keys() ^ stored.weights.keys()):
        raise ValueError(f"its config and its weights disagree about {odd[0]}")
    for key, variable in variables.items():
        if not variable.shape.is_compatible_with(stored.weights[key].shape):
            raise ValueError(f"its config and its weights disagree about the shape of {key}")
        variable.assign(stored.weights[key])
    return model
