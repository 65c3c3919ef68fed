"""Finds where each row of a table is in its video: in which frame, and at which pixels."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from alignnet_io.detections import Detections
from alignnet_io.files.paths import PathLike
from alignnet_io.media.frames import Video
from alignnet_io.tables.formats.footage import Footage

# One video, or one for each recording of a table, in the order of their first rows.
Videos = Video | PathLike | Sequence[Video | PathLike]

_MOST_OUTSIDE = 0.25  # If more rows than this lie outside the picture, it is another video's table.


class Placement(NamedTuple):
    """The rows of one recording.

    Attributes:
        frames: int64 [rows], counted from 0. Some may lie past the video's end.
        scale: [2]: the pixels in one unit of the table's x and y.
    """

    frames: np.ndarray
    scale: np.ndarray

    def by_frame(self, rows: np.ndarray) -> dict[int, np.ndarray]:
        """The `rows`, which are places, of each frame that has any."""
        rows = rows[np.argsort(self.frames[rows], kind="stable")]
        numbers, starts = np.unique(self.frames[rows], return_index=True)
        return dict(zip(numbers.tolist(), np.split(rows, starts[1:]), strict=False))


def opened(videos: Videos, detections: Detections) -> list[Video]:
    """The video of each recording."""
    many = videos if isinstance(videos, Sequence) and not isinstance(videos, str) else [videos]
    if len(many) != (count := detections.recordings.max(initial=0) + 1):
        raise ValueError(f"The table has {count:,} recordings, and needs one video for each.")
    return [Video.of(video) for video in many]


def place(detections: Detections, video: Video, first_frame: int | None = None) -> Placement:
    """Places one recording. `first_frame` is the number that it gives the video's first frame."""
    if not detections.columns.position or detections.centres.shape[1] < 2:
        raise ValueError("A video needs each object's x and y. Name their columns with --position.")
    scale = Footage().scale(detections)
    scale = np.array(video.size, float) if scale is None else scale
    centres = detections.centres[detections.located, :2] * scale
    if len(centres) and (abs(centres / video.size - 0.5) > 0.5).any(axis=1).mean() > _MOST_OUTSIDE:
        raise ValueError(
            f"The table reaches {centres[:, 0].max():,.0f} by {centres[:, 1].max():,.0f}, and "
            f"{video.path} is {video.size[0]} by {video.size[1]} pixels. Give positions in its "
            "pixels, or as shares of the picture."
        )
    frames = _frames(detections, video, first_frame)
    if frames.min() >= len(video):
        raise ValueError(
            f"The table begins at frame {frames.min():,}, and {video.path} has {len(video):,} "
            "frames. Say how it numbers the video's first frame with --first_frame."
        )
    return Placement(frames, scale)


def keypoints(detections: Detections) -> np.ndarray:
    """[rows, keypoints, (x, y)], with NaN for one that is missing."""
    places = [places[:2] for places in detections.columns.keypoint_places if len(places) > 1]
    return detections.values[:, np.array(places, int).reshape(-1, 2)]


def _frames(detections: Detections, video: Video, first_frame: int | None) -> np.ndarray:
    if not detections.counts_frames and detections.seconds is not None and video.fps:
        assert video.times is not None
        seconds, end = detections.seconds, video.times[-1] + 1 / video.fps
        seconds = seconds - (seconds.min() if seconds.min() > end else 0)  # The time of day.
        times = np.append(video.times, end)
        return np.searchsorted((times[1:] + times[:-1]) / 2, seconds)
    frames = Footage(first_frame).frames(detections, 0)[0]
    counts_from_one = first_frame is None and frames.min() >= 1 and frames.max() == len(video)
    return frames - counts_from_one
