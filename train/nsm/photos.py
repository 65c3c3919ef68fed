"""The photos that a training asks about, each detected once and kept."""

import contextlib
import dataclasses
import fcntl
import hashlib
import itertools
import json
import os
import sys
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path

import tensorflow_datasets as tfds
import tqdm

from alignnet_io.files import outputs, paths
from alignnet_io.media.photos import find_photos, read_photo
from alignnet_io.scenes import Pairs, Question, Scene, read_questions
from alignnet_vision.regions import Regions
from nsm_keras.photos.detector import SceneDetector
from nsm_keras.photos.learning.lessons import Photo

TESTDEV, TRAINING = "testdev_half/testdev_balanced_questions.json", "train_photos/questions.json"
DEVELOPMENT_PHOTOS = 99  # The first of testdev, by id. The others are held out.
_TRAINING_PHOTOS = 150  # Those with the most questions.
_TRAINING_WEIGHT = 0.5  # Their questions come from templates, and are less like people's.
_FORMAT = 1  # Of what `Regions` holds, and of how it is found.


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


def regions_of(
    photos: Mapping[str, Path], detector: SceneDetector, data_dir: str | None
) -> dict[str, Regions]:
    """Each photo's, from a file that is named for all that they depend on. It is made if need be.

    They do not depend on the calibration. A photo that cannot be read is left out, with a warning.
    """
    root = paths.local(data_dir or os.environ.get("TFDS_DATA_DIR") or tfds.core.constants.DATA_DIR)
    sought = hashlib.sha256(b"".join(x.tobytes() for x in detector.alphabet.search)).hexdigest()
    folder = root / "photo_regions" / _digest([_FORMAT, sought, *detector.models.files])
    files = {key: folder / f"{_digest(photo)}.npz" for key, photo in photos.items()}
    if missing := [key for key, file in files.items() if not file.exists()]:
        outputs.require_writable(root, "--data_dir")
        folder.mkdir(parents=True, exist_ok=True)
        print(f"Detecting {len(missing):,} photos into {folder}, once.", file=sys.stderr)
        with (folder / "lock").open("a") as lock:  # One worker detects, and the rest wait.
            with contextlib.suppress(OSError):  # Some network file systems have no locks.
                fcntl.flock(lock, fcntl.LOCK_EX)
            for key in tqdm.tqdm(missing, unit=" photos", disable=None):
                if not files[key].exists():
                    _detect(photos[key], detector, files[key])
    return {key: Regions.from_bytes(x.read_bytes()) for key, x in files.items() if x.exists()}


def scenes_of(
    photos: Mapping[str, Path], detector: SceneDetector, data_dir: str | None
) -> dict[str, Scene]:
    """What `detect` gives for each photo, from `regions_of`."""
    found = regions_of(photos, detector, data_dir)
    return {key: detector.scene(regions, key) for key, regions in found.items()}


def by_photo(file: Path) -> dict[str, list[Question]]:
    """A file's questions, without their programs, by their photos' ids in order."""
    asked: dict[str, list[Question]] = {}
    for question in without_programs(read_questions(file)):
        asked.setdefault(question.scene_id, []).append(question)
    return dict(sorted(asked.items()))


def for_pretraining(
    folder: Path, detector: SceneDetector, data_dir: str | None
) -> tuple[list[Photo], list[Photo]]:
    """What shipped weights learn from: the development split of testdev, and other photos."""

    def detected(name: str, asked: Mapping[str, list[Question]], weight: float) -> list[Photo]:
        files = asked_about((folder / name).with_name("images"), itertools.chain(*asked.values()))
        found = regions_of(files, detector, data_dir)
        return [Photo(found[key], asked[key], weight) for key in asked if key in found]

    development = dict(list(by_photo(folder / TESTDEV).items())[:DEVELOPMENT_PHOTOS])
    others = sorted(by_photo(folder / TRAINING).items(), key=lambda item: -len(item[1]))
    return (
        detected(TESTDEV, development, 1.0),
        detected(TRAINING, dict(others[:_TRAINING_PHOTOS]), _TRAINING_WEIGHT),
    )


def _detect(photo: Path, detector: SceneDetector, file: Path) -> None:
    try:
        pixels = read_photo(photo)
    except (ValueError, OSError) as error:
        warnings.warn(f"Skipped: {error}", stacklevel=1)
        return
    content = detector.regions(pixels).to_bytes()
    with outputs.file(file, overwrite=True) as partial:
        partial.write_bytes(content)


def _digest(settings: object) -> str:
    """A Path stands for its content."""
    return hashlib.sha256(json.dumps(settings, default=outputs.checksum).encode()).hexdigest()[:16]
