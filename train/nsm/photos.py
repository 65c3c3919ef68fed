"""The graphs of the photos that a training asks about, detected once and kept."""

import contextlib
import dataclasses
import fcntl
import hashlib
import json
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import tensorflow_datasets as tfds

from alignnet_io.files import outputs, paths
from alignnet_io.media.photos import find_photos
from alignnet_io.scenes import Pairs, Question, Scene, read_questions, read_scenes
from alignnet_vision import pipeline
from nsm_keras.photos.folders import GraphTask

# The shipped published machine learns from the first photos by id, so many of each folder. The
# rest of testdev's development split, to the 99th, is for validation, and the others are held out.
_PRETRAINING = {
    "testdev_half/testdev_balanced_questions.json": 75,
    "train_photos/questions.json": 60,
}


def asked_about(folder: str | Path, questions: Iterable[Question]) -> dict[str, Path]:
    """Those of a folder's photos that an answered question names, by id."""
    found = find_photos(folder)
    pairs = Pairs({key: Scene(id=key) for key in found}, without_programs(questions))
    named = {scene.id for scene, question in pairs if question.answer is not None}
    if not named:
        raise ValueError(
            f'No question with an "answer" names a photo of {folder}. Give each the "image" that '
            "it is about."
        )
    return {key: found[key] for key in sorted(named)}


def without_programs(questions: Iterable[Question]) -> Iterable[Question]:
    """A program's sets are those of an annotated graph, whose objects a detector's are not."""
    return (dataclasses.replace(q, program=(), is_executable=False) for q in questions)


def graphs_of(
    photos: Mapping[str, Path],
    data_dir: str | None,
    names: Sequence[str] = (),
    weights: str | None = None,
) -> Path:
    """The file of the photos' graphs, named for all that they depend on. It is made if need be."""
    task = GraphTask(names, weights)
    content = json.dumps([task.settings(), photos], default=outputs.checksum)
    root = paths.local(data_dir or os.environ.get("TFDS_DATA_DIR") or tfds.core.constants.DATA_DIR)
    folder = root / "photo_graphs"
    file = folder / f"{hashlib.sha256(content.encode()).hexdigest()[:12]}.jsonl.gz"
    if not file.exists():
        outputs.require_writable(root, "--data_dir")
        folder.mkdir(parents=True, exist_ok=True)
        with file.with_suffix(".lock").open("a") as lock:  # One worker detects, and the rest wait.
            with contextlib.suppress(OSError):  # Some network file systems have no locks.
                fcntl.flock(lock, fcntl.LOCK_EX)
            if not file.exists():
                print(f"Detecting {len(photos):,} photos into {file}, once.", file=sys.stderr)
                pipeline.run(task, photos, file)
    return file


def for_pretraining(folder: Path, data_dir: str | None) -> list[tuple[Scene, Question]]:
    """The real questions of the shipped published machine, each after its photo's graph."""
    pairs: list[tuple[Scene, Question]] = []
    for name, count in _PRETRAINING.items():
        questions = list(without_programs(read_questions(folder / name)))
        photos = find_photos((folder / name).with_name("images"))
        first = {key: photos[key] for key in sorted(photos)[:count]}
        pairs += Pairs(read_scenes(graphs_of(first, data_dir)), questions)
    return pairs
