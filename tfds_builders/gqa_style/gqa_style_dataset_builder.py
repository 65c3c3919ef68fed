"""The TFDS builder of `gqa_style`."""

from __future__ import annotations

import os
from typing import Any, ClassVar

import tensorflow_datasets as tfds

from alignnet_io.scenes import sources
from tfds_builders import citations
from tfds_builders.generated import GeneratedBuilder, GeneratedConfig
from tfds_builders.scene_qa import builders, schema

from . import built_in, generator, ontology
from .staging import detector, scenes

_SIZES = (70_000, 3_500, 7_000)
_DESCRIPTIONS = {
    "standard": "Plain questions over 48 names. All splits are drawn alike.",
    "content": "Test questions all name a food or an animal; the others never do.",
    "structure": "Test questions are phrased in ways that the others never are.",
    "everyday": "Freely worded questions over 1,500 names. Each test question has a wording or a "
    "construction that the others never have.",
    "detected": "The same, on graphs that give a probability for every label, as a detector does.",
}
_STAGED = ("everyday", "detected")


class GqaStyle(GeneratedBuilder, builders.SceneQaBuilder):
    """Generated everyday scenes, with English questions of GQA's five structural types."""

    VERSION = tfds.core.Version("3.0.0")
    SUPPORTED_VERSIONS = [tfds.core.Version("2.0.0"), tfds.core.Version("1.0.0")]  # noqa: RUF012
    RELEASE_NOTES: ClassVar[dict[str, str]] = {
        "1.0.0": "First release.",
        "2.0.0": "The configs everyday and detected. The other configs stay at 1.0.0.",
        "3.0.0": "One grammar words all configs. standard, content and structure keep their scenes "
        "and their kinds of question. In everyday and detected, verbs imply places: riding is on.",
    }
    CITATIONS = (citations.PROJECT, citations.GQA)
    LICENSE = "Apache-2.0. Words taken from a `source_dir` stay under the terms of those files."
    BUILDER_CONFIGS = tuple(
        GeneratedConfig(name=name, description=description, sizes=_SIZES)
        for name, description in _DESCRIPTIONS.items()
    )

    def __init__(self, *, source_dir: str | os.PathLike[str] | None = None, **kwargs: Any) -> None:
        """`source_dir` has GQA's ontology, to use in place of the built-in vocabulary."""
        self._source_dir = source_dir
        super().__init__(**kwargs)
        self._original_state["source_dir"] = source_dir  # What TFDS pickles.

    def _stored_name(self, config: GeneratedConfig) -> str:
        self._built_in(config.name)  # The name says what is held out, so it must be one of them.
        name = super()._stored_name(config)
        if self._source_dir is None:
            return name
        if config.name in _STAGED:
            raise ValueError(f"config={name!r} has its own ontology, and takes no source_dir.")
        return f"{name}_ontology_{sources.fingerprint(ontology.find_files(self._source_dir))}"

    def _features(self) -> schema.Forms:
        return schema.FEATURES | (schema.CHOICE_FEATURES if self.variant == "detected" else {})

    def _split_generators(self, dl_manager: Any) -> dict[str, builders.Examples]:
        self._world = built_in.world()
        if self._source_dir is not None:
            self._world, left_out = ontology.read_world(self._source_dir)
            for what, words in left_out.items():
                self._leave_out(what, words)
        return {split: self._generate_examples(split) for split in self.sizes}

    def _generate_examples(self, split: str) -> builders.Examples:
        if self.variant not in _STAGED:
            return generator.generate(self._world, self.variant, split, self.sizes[split])
        pairs = scenes.generate(split, self.sizes[split])
        if self.variant == "everyday":
            return pairs
        return ((detector.detect(scene), question) for scene, question in pairs)
