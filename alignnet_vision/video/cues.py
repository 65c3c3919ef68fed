"""Adds to `Detections` what only their video can tell: appearance, and the camera's motion."""

import dataclasses
import warnings

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from alignnet_io.detections import Detections
from alignnet_io.media.frames import Video
from alignnet_vision.pipeline import progress_bar
from alignnet_vision.video import crops, placement, tracklets
from alignnet_vision.video.camera import CameraPath
from alignnet_vision.video.finders import MOVING

_PALETTE_FRAMES = 24
_SPOT_CHECKS = 8  # A camera that should be fixed is looked at in one frame of so many.
_FIXED = 0.01  # A camera is fixed if no corner of the picture ever moves by this share of a side.
_POINT_SIDES = (8, 0.1)  # Of the square around a point: at least pixels, at most of the picture.
# A row with less than this share of the usual good score is often a part or a copy of another's
# box. It would pass for that object, so it gets no embedding.
_WEAK = 0.5


def with_video(
    detections: Detections | pd.DataFrame,
    video: placement.Videos,
    *,
    appearance: bool = True,
    first_frame: int | None = None,
    seed: int = 0,
) -> Detections:
    """The same table, with the camera's motion and an embedding that is learned from its video.

    Args:
        detections: Boxes, points or keypoints, in pixels or as shares of the picture.
        video: The video, or one for each recording, in the order of their first rows.
        appearance: Whether to learn the embedding. A table that has its own keeps that.
        first_frame: The number that the table gives the video's first frame. By default that of
            its format, or 0.
        seed: Seeds the learning.
    """
    detections = Detections.find(detections)
    videos = placement.opened(video, detections)

    from alignnet_vision.video.appearance import WIDTH, embed  # It imports TensorFlow.

    columns = detections.columns
    appearance = appearance and (columns.attached or not columns.embedding)
    is_fixed = columns.categories == (MOVING,)
    vectors = np.full((len(detections), WIDTH), np.nan)
    camera = np.tile(np.eye(2, 3), (len(detections), 1, 1))
    for rows, each in zip(detections.by_recording(), videos, strict=True):
        views = _Views(detections.take(rows), each, first_frame)
        features, path = views.read(_SPOT_CHECKS if is_fixed else 1)
        camera[rows] = views.in_table_units(path)
        if appearance and len(seen := np.flatnonzero(np.isfinite(features[:, 0]))):
            runs = np.unique(views.tracklets(path)[seen], return_inverse=True)[1]
            vectors[rows[seen]] = embed(features[seen], runs, views.placed.frames[seen], seed)
    if (camera != np.eye(2, 3)).any():
        if not is_fixed:
            detections = dataclasses.replace(detections, camera=camera)
        else:
            message = f"The camera moves, and --find={MOVING} needs a fixed one. Name what to find."
            warnings.warn(message, stacklevel=2)
    return detections.with_embedding(vectors) if appearance else detections


class _Views:
    """One recording's rows in its video."""

    def __init__(self, detections: Detections, video: Video, first_frame: int | None) -> None:
        self._detections, self._video = detections, video
        self.placed = placement.place(detections, video, first_frame)
        if late := np.count_nonzero(self.placed.frames >= len(video)):
            message = f"{late:,} rows come after the {len(video):,} frames of {video.path}."
            warnings.warn(f"{message} They are tracked without it.", stacklevel=1)
        self._centres = detections.centres[:, :2] * self.placed.scale
        self._sizes = self._box_sizes()
        corners = np.hstack([self._centres - self._sizes / 2, self._centres + self._sizes / 2])
        self._boxes = corners.clip(0, np.tile(video.size, 2))
        self._is_described = (self._boxes[:, 2:] > self._boxes[:, :2]).all(axis=1)
        self._is_described &= (self.placed.frames < len(video)) & self._is_strong()

    def read(self, every: int) -> tuple[np.ndarray, np.ndarray]:
        """Each row's features, or NaN, and the camera's map [rows, 2, 3] in pixels.

        The camera is followed in one frame of `every`.
        """
        by_frame, frames = (
            self.placed.by_frame(np.flatnonzero(self._is_described)),
            self.placed.frames,
        )
        span = range(frames.min(), min(frames.max() + 1, len(self._video)))
        camera, maps = CameraPath(self._video.size), np.full((len(span), 6), np.nan)
        palette, rows = self._palette(by_frame), np.zeros(0, int)
        features = np.full((len(frames), crops.FEATURES), np.nan, np.float16)
        with progress_bar("looking", len(span), "frames") as bar:
            for number, pixels in self._video.read(span):
                if number in by_frame:
                    rows = by_frame[number]
                    features[rows] = palette.describe(crops.cut(pixels, self._boxes[rows]))
                if (number - span.start) % every == 0:
                    maps[number - span.start] = camera.step(pixels, self._boxes[rows]).ravel()
                bar.update()
        path = pd.DataFrame(maps).ffill().bfill().to_numpy().reshape(-1, 2, 3)
        reach = np.abs(path - np.eye(2, 3)) @ [*self._video.size, 1]
        if not reach.max() >= _FIXED * max(self._video.size):
            return features, np.tile(np.eye(2, 3), (len(frames), 1, 1))
        return features, path[np.minimum(frames - span.start, len(span) - 1)]

    def in_table_units(self, path: np.ndarray) -> np.ndarray:
        return path * np.append(self.placed.scale, 1) / self.placed.scale[:, None]

    def tracklets(self, path: np.ndarray) -> np.ndarray:
        """int [rows], given the camera's `path`."""
        centres = (path[:, :, :2] @ self._centres[..., None])[..., 0] + path[:, :, 2]
        sizes = self._sizes * np.sqrt(np.linalg.det(path[:, :, :2]))[:, None]
        rows = np.flatnonzero(self._is_described)
        return tracklets.link(self.placed.by_frame(rows), centres, sizes)

    def _is_strong(self) -> np.ndarray:
        if self._detections.columns.confidence is None:
            return np.ones(len(self._detections), bool)
        scores = np.nan_to_num(self._detections.values[:, -1])
        return scores >= min(_WEAK * np.quantile(scores, 0.9), np.quantile(scores, 0.75))

    def _palette(self, by_frame: dict[int, np.ndarray]) -> crops.Palette:
        numbers = list(by_frame)[:: max(1, -(-len(by_frame) // _PALETTE_FRAMES))]
        some = [crops.cut(p, self._boxes[by_frame[n]]) for n, p in self._video.read(numbers)]
        if not some:
            raise ValueError(f"No row of the table lies within {self._video.path}.")
        return crops.Palette(np.concatenate(some))

    def _box_sizes(self) -> np.ndarray:
        """[rows, 2] in pixels: of the box, or of a square around the keypoints or the point."""
        detections, scale = self._detections, self.placed.scale
        if detections.sizes is not None:
            return detections.sizes[:, :2] * scale
        if (points := placement.keypoints(detections) * scale).shape[1] > 1:
            extents = np.fmax.reduce(points, axis=1) - np.fmin.reduce(points, axis=1)
            side = np.nanmedian(extents.max(axis=1))
        else:  # Half the usual distance to the nearest other point of its frame.
            apart = np.column_stack([self._centres, self.placed.frames * 1e6])[detections.located]
            side = np.median(KDTree(apart).query(apart, 2)[0][:, 1]) / 2
            side = min(side, _POINT_SIDES[1] * min(self._video.size))
        return np.full((len(detections), 2), max(side, _POINT_SIDES[0]))
