"""Named choices of network and optimiser."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any

from alignnet_io.keras.descent import annealed_adam, annealed_schedule
from tf_alignnet.keras2 import keras
from tf_alignnet.learning.soap import Soap


@dataclasses.dataclass(frozen=True, kw_only=True)
class Preset:
    """A model and how to train it.

    Attributes:
        model: The model's constructor arguments.
        optimizer: Makes the optimiser for a training of the given number of steps.
        batch_size: Examples a step.
        steps: The usual length of a training.
        close_calls: The argument of `Corruption` with which the commands make its training pairs.
    """

    model: Mapping[str, Any]
    optimizer: Callable[[int], Any]
    batch_size: int
    steps: int
    close_calls: float = 0.0


PRESETS = {
    # Told nothing but the objects.
    "default": Preset(
        model={},
        optimizer=lambda steps: Soap(annealed_schedule(3e-2, steps), global_clipnorm=1.0),
        batch_size=256,
        steps=3000,
        close_calls=0.8,
    ),
    # Handed the differences between objects, it needs only a few hundred steps to be of use.
    "small": Preset(
        model={"core": "compact", "differences": True},
        optimizer=lambda steps: annealed_adam(8e-3, steps),
        batch_size=64,
        steps=4000,
    ),
    # The paper's network with the smallest edge model that App. G names, and Adam, which it allows.
    "faithful": Preset(
        model={"core": "small_recurrent", "placement": "learned"},
        optimizer=lambda steps: annealed_adam(5e-3, steps),
        batch_size=32,
        steps=16_000,
    ),
    # App. G gives the sizes and the optimiser, but neither the batch nor the number of steps.
    "paper": Preset(
        model={"core": "recurrent", "placement": "learned"},
        optimizer=lambda steps: keras.optimizers.RMSprop(2e-4),
        batch_size=32,
        steps=200_000,
    ),
}

# For unlabelled sequences. `SelfSupervision.model_arguments` adds the encoder.
SEQUENCE_PRESET = Preset(
    model={"core": "compact"},
    optimizer=lambda steps: annealed_adam(3e-3, steps),
    batch_size=32,
    steps=1500,
)

RELATION_PRESETS = {
    "small": Preset(
        model={
            "pair_sizes": (64, 48),
            "answer_sizes": (64,),
            "pooling": "max",
            "differences": True,
        },
        optimizer=lambda steps: annealed_adam(3e-3, steps),
        batch_size=64,
        steps=20_000,
    ),
    # App. H.2 gives all but the number of steps. Its epsilon of 10^8 is read as 1e-8.
    "paper": Preset(
        model={},
        optimizer=lambda steps: keras.optimizers.Adam(1e-4, epsilon=1e-8),
        batch_size=8,
        steps=1_000_000,
    ),
}
