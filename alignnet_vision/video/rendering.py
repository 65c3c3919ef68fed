"""Draws tracks on their video, or on a blank picture, and writes an MP4."""

import collections
import colorsys
import itertools
from collections.abc import Iterator

import cv2
import numpy as np
import pandas as pd

from alignnet_io.detections import Detections, Tracks
from alignnet_io.files import outputs
from alignnet_io.files.paths import PathLike
from alignnet_io.files.text import printable
from alignnet_io.media import encoding
from alignnet_io.media.frames import Video
from alignnet_vision.pipeline import progress_bar
from alignnet_vision.video import placement
from alignnet_vision.video.detection import fill_skipped
from alignnet_vision.video.placement import Placement

_USUAL_FPS = 25.0  # Of frames that have no times.
_LEAST_SIDE, _MOST_SIDE, _BLANK_SIDE = 640, 1920, 960  # Of the longer side of what is written.
_TRAIL, _DOUBT = 25, 15  # The frames for which a step, and a doubtful link, stay in view.
_LONGEST_LABEL = 24
_RED, _GREY, _BLANK = (255, 40, 40), (150, 150, 150), 32
_FONT = cv2.FONT_HERSHEY_SIMPLEX

Timed = Iterator[tuple[float, np.ndarray]]


def render(
    video: placement.Videos | None,
    tracks: Tracks | pd.DataFrame,
    output: PathLike,
    *,
    first_frame: int | None = None,
    overwrite: bool = False,
) -> None:
    """Writes an MP4 with each object's box or point, its id and a short trail.

    A doubtful link is a red line, and a question mark after the id. A row that was filled in has a
    thin box, and one without an id is grey. Recordings play one after another.

    Args:
        video: The video, one for each recording, or None to draw on a blank picture.
        tracks: What `track` returns.
        output: The file to write.
        first_frame: The number that the table gives the video's first frame.
        overwrite: Whether `output` may replace a file.
    """
    tracks = Tracks.of(tracks)
    require_drawable(tracks.detections)
    videos = [] if video is None else placement.opened(video, tracks.detections)
    outputs.reserve_file(output, overwrite=overwrite, inputs=[each.path for each in videos])
    tracks = fill_skipped(tracks) if videos else tracks
    clips = (
        _drawn(tracks, rows, each, first_frame)
        for rows, each in itertools.zip_longest(tracks.detections.by_recording(), videos)
    )
    total = sum(map(len, videos)) or tracks.detections.moments.max() + 1
    with progress_bar("drawing", total, "frames") as bar:
        encoding.write_mp4(_in_turn(clips), output, on_frame=bar.update, overwrite=overwrite)


def require_drawable(detections: Detections) -> None:
    """Raises an error unless the rows have a place."""
    if not (detections.columns.position and detections.located.any()):
        raise ValueError("--render needs each object's position. Name its columns with --position.")


def _in_turn(clips: Iterator[Timed]) -> Timed:
    time = -1 / _USUAL_FPS
    for clip in clips:
        start = time + 1 / _USUAL_FPS
        for own_time, pixels in clip:
            yield (time := start + own_time), pixels


def _drawn(tracks: Tracks, rows: np.ndarray, video: Video | None, first_frame: int | None) -> Timed:
    """The frames of the recording that has these `rows`."""
    detections = tracks.detections.take(rows)
    if video is None:
        placed, origin, size = _fitted(tracks.detections, detections.moments)
        fps = _rate(detections)
        blank = np.full((size[1], size[0], 3), _BLANK, np.uint8)
        frames = ((number, number / fps, blank) for number in range(placed.frames.max() + 1))
    else:
        placed, origin = placement.place(detections, video, first_frame), np.zeros(2)
        zoom = np.clip(max(video.size), _LEAST_SIDE, _MOST_SIDE) / max(video.size)
        size = [max(1, round(side * zoom)) for side in video.size]
        placed = placed._replace(scale=placed.scale * zoom)
        times = np.arange(len(video)) / _USUAL_FPS if video.times is None else video.times
        frames = ((number, times[number], pixels) for number, pixels in video.read())
    painter = _Painter(tracks, rows, placed.scale, origin, max(size))
    by_frame = placed.by_frame(np.flatnonzero(detections.located))
    for number, time, pixels in frames:
        copy = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
        painter.paint(copy, number, by_frame.get(number, np.zeros(0, int)))
        yield time, copy


def _rate(detections: Detections) -> float:
    """The table's own frames a second, within what can be watched."""
    unit = detections.columns.time_unit
    return _USUAL_FPS if unit is None else float(np.clip(1 / (unit * detections.interval), 5, 60))


def _fitted(whole: Detections, frames: np.ndarray) -> tuple[Placement, np.ndarray, list[int]]:
    """The placement on a blank picture that holds all rows, the origin's pixel, and the size."""
    centres = _plane(whole.centres)[whole.located]
    halves = 0 if whole.sizes is None else np.nan_to_num(_plane(whole.sizes))[whole.located] / 2
    low, high = (centres - halves).min(axis=0), (centres + halves).max(axis=0)
    zoom = 0.9 * _BLANK_SIDE / ((high - low).max() or 1)
    size = np.maximum((high - low) * zoom + 0.1 * _BLANK_SIDE, _BLANK_SIDE / 4).round()
    scale = zoom * np.array([1, 1 if whole.columns.y_down else -1])
    return Placement(frames, scale), size / 2 - scale * (low + high) / 2, size.astype(int).tolist()


def _plane(values: np.ndarray) -> np.ndarray:
    """[rows, 2]: the first two axes. A line lies at y = 0."""
    return np.pad(values[:, :2], [(0, 0), (0, max(0, 2 - values.shape[1]))])


class _Painter:
    """Draws one recording frame by frame. A table's point p is at pixel `scale` p + `origin`."""

    def __init__(
        self, tracks: Tracks, rows: np.ndarray, scale: np.ndarray, origin: np.ndarray, side: int
    ) -> None:
        detections = tracks.detections.take(rows)
        self._scale, self._origin, self._pen = scale, origin, max(1, round(side / 1000))
        self._ids, self._doubtful = tracks.ids[rows], tracks.doubtful[rows]
        self._filled = np.zeros(len(rows), bool) if tracks.filled is None else tracks.filled[rows]
        self._names = np.full(len(rows), None) if tracks.names is None else tracks.names[rows]
        self._centres, self._points = _plane(detections.centres), placement.keypoints(detections)
        self._sizes = None if detections.sizes is None else _plane(detections.sizes)
        still = np.broadcast_to(np.eye(2, 3), (len(rows), 2, 3))
        self._camera = still if detections.camera is None else detections.camera
        self._classes = _classes(detections)
        # For each id, its latest frames and places in the scene, and its last doubtful link.
        self._trails: dict[int, collections.deque] = {}
        self._doubts: dict[int, tuple[int, np.ndarray]] = {}

    def paint(self, pixels: np.ndarray, number: int, rows: np.ndarray) -> None:
        """Draws the `rows` of frame `number` into `pixels`."""
        for row in rows:
            track = int(self._ids[row])
            colour = _colour(track)
            is_doubtful = track >= 0 and self._trail(pixels, number, row, colour)
            corner = self._shape(pixels, row, colour)
            if track >= 0:
                name = printable(str(self._names[row] or track))[:_LONGEST_LABEL]
                text = name + "?" * is_doubtful + self._classes[row]
                self._label(pixels, text, corner, _RED if is_doubtful else colour)

    def _pixels(self, points: np.ndarray) -> np.ndarray:
        return (points * self._scale + self._origin).clip(-(2**14), 2**14).round().astype(np.int32)

    def _trail(self, pixels: np.ndarray, number: int, row: int, colour: tuple) -> bool:
        """Draws the path as it lies on the ground, and says whether a doubtful link is in it."""
        track, turn, shift = int(self._ids[row]), self._camera[row, :, :2], self._camera[row, :, 2]
        trail = self._trails.setdefault(track, collections.deque(maxlen=_TRAIL))
        trail.append((number, turn @ self._centres[row] + shift))
        if self._doubtful[row]:
            self._doubts[track] = number, np.array([place for _, place in list(trail)[-2:]])

        def line(places: np.ndarray, colour: tuple, pen: int) -> None:
            path = self._pixels((places - shift) @ np.linalg.inv(turn).T)
            cv2.polylines(pixels, [path], False, colour, pen, cv2.LINE_AA)

        line(
            np.array([place for at, place in trail if at > number - _TRAIL]), colour, 2 * self._pen
        )
        since, ends = self._doubts.get(track, (-_DOUBT, np.zeros(0)))
        if is_doubtful := number < since + _DOUBT:
            line(ends, _RED, 3 * self._pen)
        return is_doubtful

    def _shape(self, pixels: np.ndarray, row: int, colour: tuple) -> np.ndarray:
        """Draws the box, or else the point, and any keypoints. The label goes where it returns."""
        for point in self._points[row][np.isfinite(self._points[row]).all(axis=1)]:
            cv2.circle(pixels, self._pixels(point).tolist(), 2 * self._pen, colour, -1, cv2.LINE_AA)
        pen = self._pen * (1 if self._filled[row] or self._ids[row] < 0 else 2)
        if self._sizes is None or not np.isfinite(self._sizes[row]).all():
            centre = self._pixels(self._centres[row])
            cv2.circle(pixels, centre.tolist(), 4 * self._pen, colour, pen, cv2.LINE_AA)
            return centre + np.array([5, -5]) * self._pen
        corners = self._pixels(self._centres[row] + [[-0.5], [0.5]] * self._sizes[row])
        cv2.rectangle(pixels, corners[0].tolist(), corners[1].tolist(), colour, pen)
        return corners.min(axis=0)

    def _label(self, pixels: np.ndarray, text: str, corner: np.ndarray, colour: tuple) -> None:
        size = 0.45 * self._pen
        (width, height), _ = cv2.getTextSize(text, _FONT, size, self._pen)
        x, y = max(min(corner[0], pixels.shape[1] - width - 4), 0), max(corner[1], height + 4)
        cv2.rectangle(pixels, (x, y - height - 4), (x + width + 3, y), colour, -1)
        cv2.putText(pixels, text, (x + 2, y - 3), _FONT, size, (0, 0, 0), self._pen, cv2.LINE_AA)


def _classes(detections: Detections) -> np.ndarray:
    """[rows]: a space and each row's class, if the rows have several. Otherwise no text."""
    columns = detections.columns
    if len(columns.categories) < 2 or columns.category is None:
        return np.full(len(detections), "")
    names = np.array([*(f" {printable(name)[:_LONGEST_LABEL]}" for name in columns.categories), ""])
    codes = detections.values[:, columns.places([columns.category])[0]]
    return names[np.nan_to_num(codes, nan=-1).astype(int)]


def _colour(track: int) -> tuple:
    """Successive ids are a golden angle apart in hue, and none is the red of a doubt."""
    hue = 0.07 + 0.83 * (track * 0.618034 % 1)
    return _GREY if track < 0 else tuple(255 * c for c in colorsys.hsv_to_rgb(hue, 0.65, 1))
