"""The `room_qa` dataset."""

import itertools
import random
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import tensorflow_datasets as tfds

from tfds_builders.generated import SPLITS, GeneratedBuilder, GeneratedConfig
from tfds_builders.room_qa import moving, questions, rooms
from tfds_builders.scene_qa import builders, schema

_SIZES = (24_000, 600, 2_400)
_QUESTIONS_A_ROOM = 12
_SAMPLERS = {"still": rooms.sample, "moving": moving.sample}


class RoomQa(GeneratedBuilder, builders.SceneQaBuilder):
    """English questions about a room, with the noisy detections of a walk through it."""

    VERSION = tfds.core.Version("2.0.0")
    SUPPORTED_VERSIONS = [tfds.core.Version("1.0.0")]  # noqa: RUF012
    RELEASE_NOTES: ClassVar[dict[str, str]] = {
        "1.0.0": "First release.",
        "2.0.0": "The same rooms and kinds of question, worded by the grammar of gqa_style.",
    }
    BUILDER_CONFIGS = (
        GeneratedConfig(name="still", description="Objects keep still, well apart.", sizes=_SIZES),
        GeneratedConfig(
            name="moving",
            description="Objects roll about, many look alike, and the detector misses some. "
            "Questions are about where each was last seen.",
            sizes=_SIZES,
        ),
    )

    def _features(self) -> schema.Forms:
        return schema.FEATURES | rooms.WALK_FEATURES

    def _inputs(self) -> list[str]:
        return [*(name for name in rooms.WALK_FEATURES if name != "walk_true_id"), "question"]

    def _build_data_dir(self, given_data_dir: str | None) -> tuple[str, str]:
        """Release 0.1.0 had no configs, and stored the still rooms one folder higher."""
        root, folder = super()._build_data_dir(given_data_dir)
        released = Path(root, self.name, str(self.version))
        is_there = self.builder_config.name == "still" and released.is_dir()
        return root, str(released) if is_there else folder

    def _split_generators(self, dl_manager: Any) -> dict[str, builders.Examples]:
        return {
            split: itertools.islice(self._generate_examples(split), size)
            for split, size in self.sizes.items()
        }

    def _generate_examples(self, split: str) -> builders.Examples:
        sample = _SAMPLERS[self._built_in(self.variant).name]
        interviewer = questions.interviewer()
        for index in itertools.count():
            name = f"{split}-{index}"
            room = sample(np.random.default_rng([SPLITS.index(split), index]), name)
            for question in interviewer.ask(room, random.Random(name), _QUESTIONS_A_ROOM):
                yield room, question
