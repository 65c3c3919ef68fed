"""The `room` dataset."""

import dataclasses

import numpy as np
import tensorflow_datasets as tfds

from tfds_builders import citations
from tfds_builders.generated import GeneratedConfig
from tfds_builders.room import world
from tfds_builders.seeded import Example, Features, SeededBuilder, tensor

_DESCRIPTION = """\
Rooms of eight objects, after the symbolic dataset of the AlignNet paper. An object is six numbers
from 0 to 1: red, green, blue, shape (0, 0.5 or 1), x and y. The data is clean: noise, and adding
and dropping objects, are left to the input pipeline.
"""


@dataclasses.dataclass(kw_only=True, eq=False)
class RoomConfig(GeneratedConfig):
    """One kind of room.

    Attributes:
        spacing: The least distance between the positions of two objects.
        steps: The length of the agent's walk; 0 for none.
        sizes: The numbers of rooms for training, validation and test.
    """

    spacing: float = 0.25
    steps: int = 0
    sizes: tuple[int, int, int] = (30_000, 5_000, 10_000)


class Room(SeededBuilder):
    """Rooms of coloured shapes, generated on this machine."""

    DESCRIPTION = _DESCRIPTION
    VERSION = tfds.core.Version("1.0.0")
    RELEASE_NOTES = {"1.0.0": "First release."}  # noqa: RUF012
    CITATIONS = (citations.PROJECT, citations.ALIGNNET)
    BUILDER_CONFIGS = (
        RoomConfig(name="spaced", description="Objects stand at least 0.25 apart."),
        RoomConfig(name="crowded", description="Objects stand anywhere.", spacing=0.0),
        RoomConfig(
            name="walks",
            description="Spaced rooms, and what a random agent with a 90° view sees in them.",
            steps=64,
            sizes=(4_000, 500, 1_000),
        ),
    )

    def _features(self) -> Features:
        steps, slots, width = self.builder_config.steps, world.OBJECTS, len(world.FEATURES)
        features = {"objects": tensor((slots, width), np.float32, "Every object of the room.")}
        if steps:
            features |= {
                "poses": tensor((steps, 3), np.float32, "The agent's x, y and heading (radians)."),
                "seen": tensor((steps, slots, width), np.float32, "The objects in view, shuffled."),
                "seen_mask": tfds.features.Tensor(shape=(steps, slots), dtype=np.bool_),
                "seen_ids": tensor((steps, slots), np.int32, "Rows of `objects`; -1 if empty."),
            }
        return features

    def _supervised_keys(self) -> tuple[dict[str, str], str] | None:
        inputs = {"seen": "seen", "seen_mask": "seen_mask"}
        return (inputs, "seen_ids") if self.builder_config.steps else None

    def _draw(self, split: int, index: int) -> Example:
        config, rng = self.builder_config, np.random.default_rng([split, index])
        objects = world.sample_room(rng, world.OBJECTS, config.spacing)
        if not config.steps:
            return {"objects": objects}
        walk = world.sample_walk(rng, objects, config.steps)
        mask = walk.ids >= 0
        return {
            "objects": objects,
            "poses": walk.poses,
            "seen": objects[walk.ids] * mask[..., None],
            "seen_mask": mask,
            "seen_ids": walk.ids,
        }
