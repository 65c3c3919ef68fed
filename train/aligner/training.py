"""Trains one aligner."""

import dataclasses

import tf_alignnet as an
from tf_alignnet.keras2 import keras
from tf_alignnet.learning.pairs import training_batches

from .. import fit
from .. import strategy as strategies
from ..run_folder import RunFolder
from .rooms import ROTATED, RotatingCorruption, Sets

# The share of the Aligner's training pairs with too few free slots, as in a memory that fills up.
_OVERFLOW = 0.1


@dataclasses.dataclass(frozen=True, kw_only=True)
class Setting:
    """Everything that decides an aligner's training. The fields are the flags of that name."""

    preset: str = "default"
    placement: str | None = None
    core: str | None = None
    rounds: int | None = None
    dataset: str = "room/spaced"
    noise: float | tuple[float, ...] = 0.1
    noise_on: str = "both"
    max_add: int | None = None
    max_drop: int | None = None
    steps: int | None = None
    batch_size: int | None = None
    seed: int = 0

    @property
    def corruption(self) -> an.Corruption:
        """How this setting's test pairs are made."""
        kind = RotatingCorruption if self.dataset == ROTATED else an.Corruption
        return kind(
            max_add=self.max_add, max_drop=self.max_drop, noise=self.noise, noise_on=self.noise_on
        )


def train(
    setting: Setting, sets: Sets, folder: RunFolder, *, strategy: str, label: str = "training"
) -> an.AlignNet:
    """Trains, or goes on training, and saves the model in the run folder."""
    preset = an.PRESETS[setting.preset]
    steps, batch_size = setting.steps or preset.steps, setting.batch_size or preset.batch_size
    corruption = dataclasses.replace(setting.corruption, close_calls=preset.close_calls)
    if corruption.any_mix:
        corruption = dataclasses.replace(corruption, overflow=_OVERFLOW)

    def batches(start: int) -> object:
        return training_batches(
            sets.train, corruption, batch_size=batch_size, seed=setting.seed, start=start
        )

    keras.utils.set_random_seed(setting.seed)
    chosen = {"placement": setting.placement, "core": setting.core, "rounds": setting.rounds}
    overrides = {name: value for name, value in chosen.items() if value is not None}
    with strategies.choose(strategy, batch_size).scope():
        model = an.AlignNet.from_preset(setting.preset, steps=steps, **overrides)
    validation = sets.validation_pairs(setting.corruption)
    model.adapt([corruption(sets.train[:4000], seed=(0, 0))])
    folder.record(model=model.get_config(), steps=steps, batch_size=batch_size)

    def validate() -> dict[str, float]:
        return {k: v for k, v in an.evaluate(model, [validation]).items() if v is not None}

    fit.fit(
        model,
        batches,
        steps=steps,
        checkpoints=folder.checkpoints,
        tensorboard=folder.tensorboard,
        label=label,
        validate=validate,
    )
    an.save(model, folder.model, overwrite=True)
    return model
