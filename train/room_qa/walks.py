"""The walks of `room_qa`, as tables and as recordings."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import tensorflow_datasets as tfds

from alignnet_io.detections.columns import cells
from nsm_keras import Sightings
from tf_alignnet.forecasting import Recording
from tfds_builders.room_qa import rooms

# Where a run on the moving walks keeps its `ForecastMemory`.
MEMORY_FOLDER = "memory"

_PREFIX = "walk_"
_POSITION, _COLOR = ("x", "y"), ("red", "green", "blue")
_QUESTION = ("question", "answer", "structural_type")
# How far outside the unit room noise may put a position, and the most rows that a frame may have.
_LEEWAY, _MOST_ROWS = 0.1, 50


class RoomWalk(NamedTuple):
    """A table of detections, each row's true id, and the questions: text, answer and kind."""

    table: pd.DataFrame
    true_ids: np.ndarray
    questions: list[tuple[str, ...]]


def read_walks(
    builder: tfds.core.DatasetBuilder, split: str, questions: int = -1
) -> list[RoomWalk]:
    """The walks of a split's first `questions`, in the order in which they were generated."""
    stored = rooms.WALK_FEATURES
    walks: dict[int, RoomWalk] = {}
    for example in builder.as_dataset(split).take(questions).as_numpy_iterator():
        number = int(example["scene_id"].rpartition(b"-")[2])
        if number not in walks:
            columns = {name.removeprefix(_PREFIX): _plain(example[name]) for name in stored}
            true_ids = columns.pop("true_id")
            walks[number] = RoomWalk(pd.DataFrame(columns), true_ids, [])
        walks[number].questions.append(tuple(example[name].decode() for name in _QUESTION))
    return [walks[number] for number in sorted(walks)]


def recording(table: pd.DataFrame) -> Recording:
    """A table's rows in the order of time; a `ValueError` unless it is like a walk of `room_qa`."""
    frames = cells.numbers(table, "frame")
    positions, colors = (
        np.column_stack([cells.numbers(table, name) for name in names])
        for names in (_POSITION, _COLOR)
    )
    if not len(table) or np.isnan(colors).any() or not np.all(abs(positions - 0.5) < 0.5 + _LEEWAY):
        raise ValueError("Not every row has a colour, and a position from 0 to 1.")
    if np.any(frames % 1) or np.unique(frames, return_counts=True)[1].max() > _MOST_ROWS:
        raise ValueError(f"Not every frame is a whole number, with at most {_MOST_ROWS} rows.")
    labels = np.hstack(
        [_words(table, name)[:, None] == np.array(words) for name, words in rooms.LABELS.items()]
    )
    order = np.argsort(frames, kind="stable")
    return Recording(*(part[order] for part in (frames, positions, colors, labels.astype(float))))


def sightings(table: pd.DataFrame, ids: np.ndarray) -> Sightings:
    """A table's rows in the order of time, with `ids` for the rows of its `recording`."""
    frames = cells.numbers(table, "frame")
    order = np.argsort(frames, kind="stable")
    positions = np.column_stack([cells.numbers(table, name) for name in _POSITION])
    labels = [_words(table, name)[order] for name in rooms.LABELS]
    return Sightings(frames[order], ids, positions[order], labels)


def _words(table: pd.DataFrame, name: str) -> np.ndarray:
    labels = cells.column(table, name).tolist()
    return np.array([label.strip().lower() if isinstance(label, str) else "" for label in labels])


def _plain(values: np.ndarray) -> np.ndarray:
    if values.dtype == object:
        return values.astype(str)
    return values.astype(np.float64).round(3) if values.dtype == np.float32 else values
