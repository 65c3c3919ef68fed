"""The TFDS builder of `vqa`."""

import io
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import tensorflow_datasets as tfds

from alignnet_io.files import paths
from alignnet_io.files.json_files import JsonFile
from alignnet_io.media import photos
from alignnet_io.scenes import Question, readers
from alignnet_io.scenes.formats import vqa
from tfds_builders import citations
from tfds_builders.from_files import FilesBuilder

_SPLITS = {"train2014": "train", "val2014": "validation", "test2015": "test"}
_SPLITS |= {"test-dev2015": "test_dev", "train": "cp_train", "test": "cp_test"}


class Vqa(FilesBuilder):
    """VQA v2 (Goyal et al., 2017) and VQA-CP v2 (Agrawal et al., 2018): photos and questions.

    An example is one photo with its questions in one split. VQA-CP's splits are "cp_train" and
    "cp_test". Where the answers are withheld, `answer` and `answer_type` are "", and `answers` is
    empty. `info.metadata["questions_without_photo"]` counts those that were left out, by split.
    """

    VERSION = tfds.core.Version("1.0.0")
    RELEASE_NOTES: ClassVar[dict[str, str]] = {"1.0.0": "First release."}
    HOMEPAGE = "https://visualqa.org/"
    CITATIONS = (citations.VQA, citations.VQA_CP)
    LICENSE = "The terms of VQA, and of COCO, whose photos it uses. See the homepage."

    _photo_bytes: int | None = None  # Unknown without a `source_dir`.

    def download_and_prepare(self, **kwargs: Any) -> None:
        """Generates the data. The config's name has the photos' names, so their size is checked."""
        stored = self.info.metadata.get("photo_bytes") if self.is_prepared() else None
        if stored is not None and self._photo_bytes not in (None, stored):
            raise ValueError(
                f"The photos have changed since {self.data_dir} was made. Delete that folder to "
                "have it made anew."
            )
        super().download_and_prepare(**kwargs)

    def _source(self) -> str:
        return "questions, annotations and photos of VQA or VQA-CP"

    def _find_files(self, source_dir: str | os.PathLike[str]) -> list[str | JsonFile]:
        folder = paths.local(source_dir)
        found = photos.find_photos(folder)
        self._photo_bytes = sum(path.stat().st_size for path in found.values())
        self._photos = found | {number: found[k] for number, k in readers.by_number(found).items()}
        self._files: dict[str, tuple[Path, Path | None]] = {}
        self._unplaced = []
        for path in sorted([*folder.glob("*_questions.*"), *folder.glob("*/*_questions.*")]):
            split = _SPLITS.get(vqa.split_of(path) or "")
            if split is None:
                self._unplaced.append(path.name)
            elif split in self._files:
                raise ValueError(
                    f"Both {self._files[split][0]} and {path} could be meant. Keep one."
                )
            else:
                self._files[split] = path, vqa.find_annotations(path)
        if not self._files:
            raise FileNotFoundError(
                f"{folder} has no file named like v2_OpenEnded_mscoco_val2014_questions.json or "
                "vqacp_v2_test_questions.json. Unzip them there."
            )
        documents = (JsonFile(path) for pair in self._files.values() for path in pair if path)
        return [*self._files, *documents, *found]

    def _info(self) -> tfds.core.DatasetInfo:
        question: dict[str, Any] = dict.fromkeys(("id", "text", "answer", "answer_type"), np.str_)
        question["answers"] = tfds.features.Sequence(np.str_)
        features = {"image_id": np.str_, "image": tfds.features.Image()}
        features["questions"] = tfds.features.Sequence(question)
        return tfds.core.DatasetInfo(
            builder=self,
            description=self.__doc__,
            features=tfds.features.FeaturesDict(features),
            metadata=tfds.core.MetadataDict(),
        )

    def _split_generators(self, dl_manager: Any) -> dict[str, Iterator[tuple[str, Any]]]:
        self.info.metadata["questions_without_photo"] = {}
        self.info.metadata["photo_bytes"] = self._photo_bytes
        self._leave_out("question files whose names give no split", self._unplaced)
        return {split: self._generate_examples(split) for split in self._files}

    def _generate_examples(self, split: str) -> Iterator[tuple[str, Any]]:
        path, annotations = self._files[split]
        questions = readers.read_questions(path)
        by_photo: dict[str, list[Question]] = {}
        for question in vqa.annotated(questions, annotations) if annotations else questions:
            by_photo.setdefault(question.scene_id, []).append(question)
        lacking = sorted(by_photo.keys() - self._photos.keys())
        missing = sum(len(by_photo.pop(key)) for key in lacking)
        if not by_photo:
            raise ValueError(f"No question of {path} has its photo in the folder. Add COCO's.")
        self.info.metadata["questions_without_photo"][split] = missing
        self._leave_out(f"{missing:,} questions of {split}, on photos that are missing", lacking)
        for key, asked in by_photo.items():
            rows = [
                {"id": q.id, "text": q.text, "answer": q.answer or "", "answers": q.answers}
                | {"answer_type": q.structural_type}
                for q in asked
            ]
            image = io.BytesIO(self._photos[key].read_bytes())
            yield key, {"image_id": key, "image": image, "questions": rows}
