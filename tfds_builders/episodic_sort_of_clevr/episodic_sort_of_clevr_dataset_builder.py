"""The `episodic_sort_of_clevr` dataset."""

import numpy as np
import tensorflow_datasets as tfds

from tfds_builders import citations
from tfds_builders.episodic_sort_of_clevr import world
from tfds_builders.seeded import Example, Features, SeededBuilder, tensor

from .builder import EpisodeConfig

_DESCRIPTION = """\
Episodes in which scenes of six coloured shapes are glimpsed a few objects at a time, after the
AlignNet paper. Each carries all its questions: for every object, which is farthest from it, which
is nearest, and how many share its shape. An object is red, green, blue, shape (0 for a triangle, 1
for a square), x and y, then its scene as a one-hot. The configs hold the same episodes.
"""


class EpisodicSortOfClevr(SeededBuilder):
    """Questions about scenes that are never seen whole, generated on this machine."""

    DESCRIPTION = _DESCRIPTION
    VERSION = tfds.core.Version("1.0.0")
    RELEASE_NOTES = {"1.0.0": "First release."}  # noqa: RUF012
    CITATIONS = (citations.PROJECT, citations.ALIGNNET)
    BUILDER_CONFIGS = (
        EpisodeConfig(name="clean", description="The paper's size, without noise."),
        EpisodeConfig(name="noisy", description="The paper's size, with noise 0.1.", noise=0.1),
    )

    def _features(self) -> Features:
        config = self.builder_config
        objects, width = config.scenes * world.OBJECTS, len(world.FEATURES) + config.scenes
        seen = (config.scenes * config.observations, config.visible)
        count = objects * len(world.KINDS)
        code = world.OBJECTS + len(world.KINDS) + len(world.SHAPES) + config.scenes
        return {
            "observations": tensor((*seen, width), np.float32, "The objects in view, by step."),
            "objects": tensor((objects, width), np.float32, "Every object, without noise."),
            "observed_ids": tensor(seen, np.int32, "Each sighting's row of `objects`."),
            "questions": tensor((count, code), np.float32, "One-hot colour, kind, shape, scene."),
            "kinds": tensor((count,), np.int32, f"Indices of: {', '.join(world.KINDS)}."),
            "answers": tensor((count,), np.int32, f"Indices of: {', '.join(world.ANSWERS)}."),
        }

    def _supervised_keys(self) -> tuple[dict[str, str], str]:
        return {"observations": "observations", "questions": "questions"}, "answers"

    def _draw(self, split: int, index: int) -> Example:
        config, rng = self.builder_config, np.random.default_rng([split, index])
        objects = world.sample_scenes(rng, config.scenes)
        ids = world.sample_glimpses(rng, config.scenes, config.observations, config.visible)
        seen = objects[ids]
        noisy = seen[..., : len(world.FEATURES)]
        noisy += rng.uniform(-config.noise, config.noise, noisy.shape)
        questions, kinds, answers = world.all_questions(objects)
        return {
            "observations": seen,
            "objects": objects,
            "observed_ids": ids,
            "questions": questions,
            "kinds": kinds.astype(np.int32),
            "answers": answers.astype(np.int32),
        }
