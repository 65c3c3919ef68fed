"""The `slot_videos` dataset."""

import dataclasses

import numpy as np
import tensorflow_datasets as tfds

from tfds_builders.generated import GeneratedConfig
from tfds_builders.seeded import Example, Features, SeededBuilder, tensor
from tfds_builders.slot_videos import world

_DESCRIPTION = """\
Videos of 20 frames in which 4 to 7 objects move, hide each other, arrive late and leave for 5
frames. A fixed random network encodes each visible object as 64 numbers, in one of 7 slots whose
order is new in every frame. Now and then a slot blinks out, or two slots hold one object.
"""
_ENCODER_SEED = 0
_ENCODER = world.SlotEncoder.random(np.random.default_rng(_ENCODER_SEED))


@dataclasses.dataclass(kw_only=True, eq=False)
class SlotVideosConfig(GeneratedConfig):
    """One kind of slots.

    Attributes:
        fast_noise: The usual size, in each feature, of noise that is new in every frame and lies
            along four directions. The objects themselves spread by about 0.5.
        sizes: The numbers of videos for training, validation and test.
    """

    fast_noise: float = 0.0
    sizes: tuple[int, int, int] = (400, 200, 500)


class SlotVideos(SeededBuilder):
    """Unaligned slots with their true ids, generated on this machine."""

    DESCRIPTION = _DESCRIPTION
    VERSION = tfds.core.Version("1.0.0")
    RELEASE_NOTES = {"1.0.0": "First release."}  # noqa: RUF012
    BUILDER_CONFIGS = (
        SlotVideosConfig(name="plain", description="Slots with a little noise on every feature."),
        SlotVideosConfig(
            name="noisy",
            description="The same videos, with strong fast noise along four mixed directions.",
            fast_noise=0.5,
        ),
    )

    def _features(self) -> Features:
        shape = (world.FRAMES, world.SLOTS)
        return {
            "slots": tensor(
                (*shape, world.FEATURES),
                np.float32,
                "Each frame's slots, with NaN in the empty ones.",
            ),
            "mask": tfds.features.Tensor(shape=shape, dtype=np.bool_, doc="False if empty."),
            "ids": tfds.features.Tensor(
                shape=shape, dtype=np.int32, doc="Each slot's object, for scoring; -1 if empty."
            ),
        }

    def _supervised_keys(self) -> tuple[str, str]:
        return "slots", "ids"

    def _draw(self, split: int, index: int) -> Example:
        rng = np.random.default_rng([1 + split, index])
        factors, ids = world.sample_video(rng)
        encoded = _ENCODER(factors, self.builder_config.fast_noise, rng)
        slots = np.where(ids[..., None] >= 0, encoded, np.nan)
        return {"slots": slots.astype(np.float32), "ids": ids.astype(np.int32), "mask": ids >= 0}
