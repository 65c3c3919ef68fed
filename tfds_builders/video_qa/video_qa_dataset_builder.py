"""The `video_qa` dataset."""

import random
from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
import tensorflow_datasets as tfds

from tfds_builders.generated import SPLITS, GeneratedBuilder, GeneratedConfig
from tfds_builders.video_qa import questions, world

_DESCRIPTION = """\
A detector's boxes, without ids, of 4 to 7 objects that slide about for 150 frames and pass behind
a screen. Many look alike. Each video has 8 English questions about what happens in it, of which
about half cannot be answered unless an object that returns is known to be the same.
"""
_QUESTIONS_A_VIDEO = 8


class VideoQa(GeneratedBuilder):
    """Tables of detections with questions about time, generated on this machine."""

    VERSION = tfds.core.Version("1.0.0")
    RELEASE_NOTES: ClassVar[dict[str, str]] = {"1.0.0": "First release."}
    BUILDER_CONFIGS = (
        GeneratedConfig(
            name="screen", description="One screen, in the middle.", sizes=(400, 50, 100)
        ),
    )

    def _info(self) -> tfds.core.DatasetInfo:
        rows: dict[str, type] = {"frame": np.int32, **dict.fromkeys("xywh", np.float32)}
        rows |= {"class": np.str_, "color": np.str_}
        asked = dict.fromkeys(("question", "answer", "type"), np.str_) | {"needs_ids": np.bool_}
        features = {
            "video": np.str_,
            "detections": tfds.features.Sequence(rows),
            "true_ids": tfds.features.Sequence(np.int32),
            "questions": tfds.features.Sequence(asked),
        }
        return tfds.core.DatasetInfo(
            builder=self,
            description=_DESCRIPTION,
            features=tfds.features.FeaturesDict(features),
            disable_shuffling=True,
        )

    def _split_generators(self, dl_manager: Any) -> dict[str, Iterator[tuple[int, Any]]]:
        return {split: self._generate_examples(split) for split in SPLITS}

    def _generate_examples(self, split: str) -> Iterator[tuple[int, dict[str, Any]]]:
        return ((index, example(split, index)) for index in range(self.sizes[split]))


def example(split: str, index: int) -> dict[str, Any]:
    """One video, from a seed made of its split and its place there."""
    name, rng = f"{split}-{index}", np.random.default_rng([SPLITS.index(split), index])
    video = world.sample(rng)
    columns = {key: values.tolist() for key, values in world.detect(rng, video).items()}
    asked = list(questions.ask(random.Random(name), video, _QUESTIONS_A_VIDEO))
    true_ids = columns.pop("true_id")
    return {"video": name, "detections": columns, "true_ids": true_ids, "questions": asked}
