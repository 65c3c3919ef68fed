"""Casual questions about photos, as people ask them and as GQA's templates do not.

`examples/everyday.csv` has model-labelled ones about the photos that the shipped weights learn
from. A row gives the photo's id, the question, its answer, and other right answers parted by "|".
"""

import csv
import functools
from collections.abc import Sequence
from pathlib import Path

from alignnet_io.scenes import Question
from nsm_keras.photos.learning.lessons import Photo

TRAINING = Path(__file__).parent / "examples" / "everyday.csv"
_TYPE = "everyday"  # The `structural_type` of these questions.


@functools.cache
def read(path: Path = TRAINING) -> Sequence[Question]:
    """The questions of such a file. Their `answers` are all the right ones."""
    with path.open(encoding="utf-8", newline="") as file:
        return [
            Question(
                f"{_TYPE} {number}",
                row["image"],
                row["question"],
                row["answer"],
                _TYPE,
                answers=(row["answer"], *filter(None, (row.get("accepted") or "").split("|"))),
            )
            for number, row in enumerate(csv.DictReader(file))
        ]


def is_one(question: Question) -> bool:
    """Whether it is from `read`."""
    return question.structural_type == _TYPE


def added_to(photo: Photo) -> Photo:
    """The photo with the training questions about it too, each of which has the weight 1."""
    own = [x for x in read() if x.scene_id == photo.questions[0].scene_id]
    return Photo(photo.regions, [*photo.questions, *own], [*photo.weights, *[1.0] * len(own)])
