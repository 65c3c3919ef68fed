"""One recording's detections, in the order of their frames."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from alignnet_io.detections import Columns, Detections

# Without a position, or with an embedding, all pairs of objects are compared.
_LARGEST_FRAME, _LARGEST_COMPARED = 100_000, 5_000
# What is learned from a table is learned from at most this many rows.
MOST_ROWS = 25_000


class Recording(NamedTuple):
    """Rows grouped by frame.

    Attributes:
        inputs: float64 [rows, inputs], as `Columns.read` gives them.
        starts: int [frames + 1]: frame i has the rows from `starts[i]` to `starts[i + 1]`.
        frames: float64 [frames]: the frame numbers, ascending.
        rows: int [rows]: each row's place in the table.
    """

    inputs: np.ndarray
    starts: np.ndarray
    frames: np.ndarray
    rows: np.ndarray

    @classmethod
    def of(cls, inputs: np.ndarray, frames: np.ndarray, rows: np.ndarray) -> Self:
        """From rows that are sorted by their `frames` [rows]."""
        numbers, starts = np.unique(frames, return_index=True)
        return cls(inputs, np.append(starts, len(frames)), numbers, rows)

    @property
    def ranks(self) -> np.ndarray:
        """int [rows]: the rank of each row's frame."""
        return np.repeat(np.arange(len(self.frames)), np.diff(self.starts))

    def slices(self) -> Iterator[slice]:
        """The rows of each frame."""
        return itertools.starmap(slice, itertools.pairwise(self.starts.tolist()))

    def between(self, first: int, stop: int) -> Self:
        """The frames of those ranks."""
        starts = self.starts[first : stop + 1]
        part, frames = slice(starts[0], starts[-1]), self.frames[first:stop]
        return type(self)(self.inputs[part], starts - starts[0], frames, self.rows[part])

    def where(self, rows: np.ndarray) -> Self:
        """The rows marked in `rows`, bool [rows]."""
        return self.of(self.inputs[rows], self.frames[self.ranks][rows], self.rows[rows])


def recordings_of(detections: Detections) -> Iterator[tuple[Recording, np.ndarray]]:
    """Each recording, and the place in the table of each of its rows."""
    for rows in detections.by_recording():
        recording = Recording.of(detections.values[rows], detections.frames[rows], rows)
        if len(counts := np.diff(recording.starts)):
            require_room(counts.max(), recording.frames[counts.argmax()], detections.columns)
        yield recording, rows


def row_limit(columns: Columns) -> int:
    """The most rows that a frame may hold."""
    return _LARGEST_FRAME if columns.position and not columns.embedding else _LARGEST_COMPARED


def require_room(rows: int, frame: float, columns: Columns) -> None:
    """Raises an error if a frame of so many rows is past the limit."""
    if rows > (limit := row_limit(columns)):
        cure = "Split the field" if columns.position else "Name position columns (--position)"
        raise ValueError(
            f"{rows:,} rows have {frame:.15g} in column {columns.frame!r}, and the limit is "
            f"{limit:,} a frame. {cure}, or check that this column holds the frame."
        )
