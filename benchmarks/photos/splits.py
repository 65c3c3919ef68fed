"""The questions of each photo, and the regions that were detected in it, kept in a cache folder."""

import collections
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import tensorflow as tf
import tqdm

from alignnet_io.files import outputs
from alignnet_io.media.photos import find_photos, read_photo
from alignnet_io.scenes import Question, read_questions
from alignnet_vision.regions import Regions
from alignnet_vision.towers.owlvit import Proposals
from nsm_keras.photos.detector import SceneDetector

DEVELOPMENT_PHOTOS = 99  # The first, by id. The others are held out.
_LAYOUT = Regions(0, Proposals(0, 0, 0, 0), 0, 0, 0, 0)


def questions(folder: Path, *, held_out: bool) -> list[list[Question]]:
    """Those of each photo of one split, from testdev_balanced_questions.json."""
    asked = collections.defaultdict(list)
    for question in read_questions(folder / "testdev_balanced_questions.json"):
        asked[question.scene_id].append(question)
    in_order = [asked[identity] for identity in sorted(asked)]
    return in_order[DEVELOPMENT_PHOTOS:] if held_out else in_order[:DEVELOPMENT_PHOTOS]


def photos(
    folder: Path, cache: Path, *, held_out: bool
) -> Iterator[tuple[Regions, list[Question]]]:
    """One split of a folder that holds the questions and images/."""
    paths = find_photos(folder / "images")
    for asked in tqdm.tqdm(questions(folder, held_out=held_out), unit=" photos", disable=None):
        yield regions(paths[asked[0].scene_id], cache), asked


def regions(photo: Path, cache: Path) -> Regions:
    """What the two models detect. It does not depend on the calibration."""
    path = cache / f"{photo.stem}.npz"
    if not path.exists():
        detected = SceneDetector.load().regions(read_photo(photo))
        with outputs.file(path) as partial:
            np.savez(partial, *tf.nest.flatten(detected))
    with np.load(path) as stored:
        return tf.nest.pack_sequence_as(_LAYOUT, [tf.constant(x) for x in stored.values()])
