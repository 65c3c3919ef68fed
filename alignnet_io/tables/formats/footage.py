"""Frames and pixels as a video has them, which MOTChallenge, DeepLabCut and SLEAP all assume."""

import dataclasses
from collections.abc import Iterable, Sequence

import numpy as np

from alignnet_io.detections import Detections
from alignnet_io.detections.columns import cells, declared
from alignnet_io.tables.contents import Note

# ImageJ, CellProfiler and MOTChallenge count frames from 1, and give a table one of these columns.
_COUNTING_FROM_ONE = {"slice", "slice_n", "image_number", "bb_left"}
# Coordinates are shares of the image if none is larger. A box may reach over the edge.
_LARGEST_SHARE = 1.5


@dataclasses.dataclass(frozen=True)
class Footage:
    """What the user has said of the video.

    Attributes:
        first_frame: The number that the table gives its first frame.
        image_size: Its width and height in pixels.
    """

    first_frame: int | None = None
    image_size: Sequence[float | str] | None = None

    def frames(self, detections: Detections, start: int) -> tuple[np.ndarray, list[Note]]:
        """int [rows]: the frames in a format that counts from `start`, and a note of any shift."""
        numbers, name = detections.frame_numbers, repr(detections.columns.frame)
        if not detections.counts_frames:
            return numbers + start, [("frames", f"the times in {name}, counted from {start}")]
        first = _declared_first(detections) if self.first_frame is None else self.first_frame
        if numbers.min() < first and self.first_frame is not None:
            raise ValueError(f"--first_frame is {first}, and {name} holds {numbers.min()}.")
        first = min(first, int(numbers.min()))
        remark = (
            f"{name} {start - first:+d}, as this format counts from {start} and the table is taken "
            f"to count from {first}. --first_frame says otherwise"
        )
        return numbers + start - first, [("frames", remark)] if first != start else []

    def scale(self, detections: Detections) -> np.ndarray | None:
        """[2]: the pixels in one unit of x and of y. None for shares of an unknown size."""
        columns = detections.columns
        lengths = detections.values[:, columns.places([*columns.position, *columns.size])]
        are_shares = not (np.abs(lengths) > _LARGEST_SHARE).any()
        if self.image_size is None:
            return None if are_shares else np.ones(2)
        if not are_shares:
            raise ValueError("--image_size is for shares of the image, and the table has pixels.")
        size = np.array([float(side) if str(side).isdecimal() else 0 for side in self.image_size])
        if size.shape != (2,) or not size.all():
            raise ValueError(f"--image_size must be as in 1920,1080; got {self.image_size}.")
        return size


def left_out(detections: Detections, written: Iterable[str | None], tool: str) -> list[Note]:
    """A note that names the columns for which the format of a `tool` has no room."""
    kept = {cells.key(name) for name in (detections.columns.frame, *written) if name is not None}
    others = [name for name in cells.names(detections.table) if cells.key(name) not in kept]
    return [("left out", f"{cells.listed(others, 30)}: no part of {tool}'s format")] * bool(others)


def _declared_first(detections: Detections) -> int:
    if (first := declared.of(detections.table).first_frame) is not None:
        return first
    columns = detections.columns
    return int(any(cells.key(n) in _COUNTING_FROM_ONE for n in (columns.frame, *columns.position)))
