"""The TFDS builder of `gqa`."""

import os
from typing import ClassVar

import tensorflow_datasets as tfds

from alignnet_io.files.json_files import JsonFile
from alignnet_io.scenes import readers, sources
from tfds_builders import citations
from tfds_builders.scene_qa import builders, schema

_DETECTED = {readers.Format.SCENE_LIST, readers.Format.BARE_SCENES}  # As JSON, and as JSON lines.


class Gqa(builders.SourceFilesBuilder):
    """GQA's questions (Hudson and Manning, 2019) on its ground-truth scene graphs.

    Where the files of scenes are what `alignnet detect` wrote, it holds those graphs, with their
    probabilities.
    """

    VERSION = tfds.core.Version("1.0.0")
    RELEASE_NOTES: ClassVar[dict[str, str]] = {"1.0.0": "First release."}
    HOMEPAGE = "https://cs.stanford.edu/people/dorarad/gqa/"
    CITATIONS = (citations.GQA,)
    LICENSE = "The terms of GQA, and of Visual Genome, on which it is built. See the homepage."
    SCENE_FORMAT = readers.Format.GQA_SCENES
    QUESTION_FORMAT = readers.Format.GQA_QUESTIONS

    def _find_files(self, source_dir: str | os.PathLike[str]) -> list[str | JsonFile]:
        scenes = (x for x in sources.documents(source_dir) if "scene" in x.name.lower())
        formats = set(map(readers.detect_format, scenes))
        if len(formats) == 1 and formats <= _DETECTED:
            self.SCENE_FORMAT = formats.pop() or self.SCENE_FORMAT
        return super()._find_files(source_dir)

    def _features(self) -> schema.Forms:
        return schema.FEATURES | (schema.CHOICE_FEATURES if self.SCENE_FORMAT in _DETECTED else {})
