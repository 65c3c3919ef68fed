"""Base classes of the TFDS builders that store questions about scene graphs."""

import itertools
import os
import tempfile
import warnings
from collections.abc import Iterator
from typing import Any, ClassVar

import tensorflow_datasets as tfds

from alignnet_io.files.json_files import JsonFile
from alignnet_io.scenes import Question, Scene, readers, sources
from tfds_builders import offline
from tfds_builders.from_files import FilesBuilder

from . import records, schema

Examples = Iterator[tuple[Scene, Question]]


class SceneQaBuilder(offline.OfflineBuilder):
    """Stores examples in the common schema. `_generate_examples` yields (scene, question)."""

    def _features(self) -> schema.Forms:
        return schema.FEATURES

    def _inputs(self) -> list[str]:
        """The features that `as_supervised=True` gives beside the answer: graph and question."""
        graph = ("object_", "attribute_", "relation_", "choice_")
        return [*(name for name in self._features() if name.startswith(graph)), "question"]

    def _info(self) -> tfds.core.DatasetInfo:
        features = {
            name: tfds.features.Tensor(shape=shape, dtype=dtype)
            for name, (shape, dtype) in self._features().items()
        }
        return tfds.core.DatasetInfo(
            builder=self,
            description=self.__doc__,
            features=tfds.features.FeaturesDict(features),
            supervised_keys=({name: name for name in self._inputs()}, "answer"),
            metadata=tfds.core.MetadataDict(),
        )

    def _generate_splits(
        self, dl_manager: Any, download_config: tfds.download.DownloadConfig
    ) -> list[tfds.core.SplitInfo]:
        splits = []
        for split, examples in self._split_generators(dl_manager).items():
            limited = itertools.islice(examples, download_config.max_examples_per_split)
            shown = tfds.core.utils.tqdm(limited, desc=split, unit=" questions", leave=False)
            with tempfile.TemporaryFile(dir=self.data_dir) as spool:
                shuffled = records.shuffled(shown, self._features(), spool)
                splits.append(self._write_shards(split, *shuffled, download_config))
        return splits


class SourceFilesBuilder(FilesBuilder, SceneQaBuilder, skip_registration=True):  # type: ignore[call-arg]
    """Builds a dataset from the scene and question files in `source_dir`.

    `info.metadata["questions_without_graph"]` counts, by split, the questions that were left out.
    """

    SCENE_FORMAT: readers.Format
    QUESTION_FORMAT: ClassVar[readers.Format]

    def _find_files(self, source_dir: str | os.PathLike[str]) -> list[str | JsonFile]:
        self._files = sources.find_splits(source_dir, self.SCENE_FORMAT, self.QUESTION_FORMAT)
        found: list[str | JsonFile] = []
        for split, files in self._files.items():
            found += [split, *files.scenes, *files.questions]
        used = {x.name for x in found if isinstance(x, JsonFile)}
        self._unused = [x.name for x in sources.documents(source_dir) if x.name not in used]
        return found

    def _source(self) -> str:
        return f"{self.SCENE_FORMAT.value} and questions"

    def _split_generators(self, dl_manager: Any) -> dict[str, Examples]:
        self.info.metadata["questions_without_graph"] = {}
        self.info.metadata["files"] = {
            split: [document.name for document in files.scenes + files.questions]
            for split, files in self._files.items()
        }
        self._leave_out("files that belong to no split", self._unused)
        return {split: self._generate_examples(split) for split in self._files}

    def _generate_examples(self, split: str) -> Examples:
        files = self._files[split]
        names = ", ".join(map(str, files.questions))
        questions = itertools.chain.from_iterable(map(readers.read_questions, files.questions))
        pairs = readers.Pairs(readers.read_scenes(*files.scenes), questions)
        seen = set()
        for scene, question in pairs:
            if question.id in seen:
                raise ValueError(f'Two questions in {names} have the id "{question.id}".')
            seen.add(question.id)
            yield scene, question
        skipped = pairs.num_without_graph
        if not pairs.num_paired:
            scenes = ", ".join(map(str, files.scenes))
            raise ValueError(f"None of the {skipped} questions in {names} has a graph in {scenes}.")
        self.info.metadata["questions_without_graph"][split] = skipped
        if skipped:
            warnings.warn(
                f"{self.name}, {split}: left out {skipped:,} of {skipped + pairs.num_paired:,} "
                "questions, which have no scene graph.",
                stacklevel=1,
            )
