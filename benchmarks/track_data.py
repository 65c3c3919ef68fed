"""The tracking benchmark's sequences, and their scores.

A folder is either a table with true ids (`input.csv`, and each row's `id` in `truth.csv`) or a
MOTChallenge sequence (`det/det.txt` and `gt/gt.txt`). HOTA and IDF1 of the latter follow TrackEval.
"""

import functools
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from tf_alignnet.tracking.maths.boxes import overlap
from tf_alignnet.tracking.scores import score_tracks

BOX = ["bb_left", "bb_top", "bb_width", "bb_height"]
# HOTA is a mean over these least overlaps. IDF1, and the removal of distractors, use one half.
_OVERLAPS, _HALF = np.arange(0.05, 0.99, 0.05) - 1e-12, 0.5 - 1e-12
# Where the truth has MOT17's classes: the one that is scored, and those that excuse a box.
_WITH_CLASSES, _SCORED, _DISTRACTORS = ("MOT16", "MOT17", "KITTI-cars"), 1, (2, 7, 8, 12)


class _Frame(NamedTuple):
    """A frame's rows, and its true boxes: their overlaps [true, rows] and what each is."""

    rows: np.ndarray
    overlaps: np.ndarray
    objects: np.ndarray
    scored: np.ndarray
    distractor: np.ndarray


class Sequence:
    """One folder of the benchmark.

    Attributes:
        table: What a tracker is given.
        has_boxes_as_truth: Whether it is a MOTChallenge sequence.
    """

    def __init__(self, folder: Path) -> None:
        self.folder, self.name = folder, folder.name
        self.has_boxes_as_truth = (folder / "det").is_dir()
        if self.has_boxes_as_truth:
            rows = pd.read_csv(folder / "det" / "det.txt", header=None)[[0, 2, 3, 4, 5, 6]]
            self.table = rows.set_axis(["frame", *BOX, "conf"], axis=1)
        else:
            self.table = pd.read_csv(folder / "input.csv")

    @functools.cached_property
    def true_ids(self) -> np.ndarray:
        """int [rows]. A detector's box has the id of the true one that it is paired with, or -1."""
        if not self.has_boxes_as_truth:
            return pd.read_csv(self.folder / "truth.csv")["id"].to_numpy()
        ids = np.full(len(self.table), -1)
        for frame in self._frames:
            true, found = _pairs(frame.overlaps)
            ids[frame.rows[found]] = np.where(frame.scored[true], frame.objects[true], -1)
        return ids

    def score(self, ids: np.ndarray) -> dict[str, float]:
        """The scores of an id for each row, with -1 for none. Shares are in percent."""
        if self.has_boxes_as_truth:
            return self._score_boxes(np.asarray(ids))
        scores = score_tracks(self.table["frame"], self.true_ids, ids)
        kept = scores.long_absences_kept
        return {"IDF1": 100 * scores.idf1, "switches": scores.switches, "long absences kept": kept}

    @functools.cached_property
    def _frames(self) -> list[_Frame]:
        truth = pd.read_csv(self.folder / "gt" / "gt.txt", header=None).to_numpy(float)
        objects = np.unique(truth[:, 1], return_inverse=True)[1]
        classes = truth[:, 7] if self.name.startswith(_WITH_CLASSES) else 0 * objects + _SCORED
        scored, distractor = (
            (truth[:, 6] != 0) & (classes == _SCORED),
            np.isin(classes, _DISTRACTORS),
        )
        boxes, times, frames = self.table[BOX].to_numpy(), self.table["frame"].to_numpy(), []
        for time in np.union1d(truth[:, 0], times):
            true, rows = np.flatnonzero(truth[:, 0] == time), np.flatnonzero(times == time)
            overlaps = _overlaps(truth[true, None, 2:6], boxes[rows])
            frames.append(_Frame(rows, overlaps, objects[true], scored[true], distractor[true]))
        return frames

    def _score_boxes(self, ids: np.ndarray) -> dict[str, float]:
        frames = []
        for frame in self._frames:
            kept = np.flatnonzero(ids[frame.rows] >= 0)
            if frame.distractor.any():
                true, found = _pairs(frame.overlaps[:, kept])
                kept = np.delete(kept, found[frame.distractor[true]])
            overlaps = frame.overlaps[frame.scored][:, kept]
            frames.append((frame.objects[frame.scored], ids[frame.rows[kept]], overlaps))
        objects, tracks = (np.bincount(np.concatenate([f[i] for f in frames])) for i in (0, 1))
        sizes, boxes = objects[:, None] + tracks, objects.sum() + tracks.sum()

        shared, agreed = np.zeros((2, *sizes.shape))
        for true, found, overlaps in frames:
            rivals = overlaps.sum(axis=0) + overlaps.sum(axis=1, keepdims=True) - overlaps
            shared[true[:, None], found] += overlaps / np.maximum(rivals, 1e-12)
            agreed[true[:, None], found] += overlaps >= _HALF
        alignment, matches = (
            shared / np.maximum(sizes - shared, 1e-12),
            np.zeros((19, *sizes.shape)),
        )
        for true, found, overlaps in frames:
            a, b = linear_sum_assignment(alignment[true[:, None], found] * overlaps, maximize=True)
            matches[:, true[a], found[b]] += overlaps[a, b] >= _OVERLAPS[:, None]
        association = (matches**2 / np.maximum(sizes - matches, 1)).sum(axis=(1, 2))
        hota = np.sqrt(association / (boxes - matches.sum(axis=(1, 2)))).mean()
        idf1 = 2 * agreed[linear_sum_assignment(agreed, maximize=True)].sum() / boxes
        return {"HOTA": 100 * float(hota), "IDF1": 100 * float(idf1)}


def sequences(part: Path) -> list[Sequence]:
    """Those of a folder, by name. The 1st, 3rd, ... are for development, and the rest held out."""
    return [Sequence(folder) for folder in sorted(part.glob("*/"))]


def _overlaps(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The intersection over union of boxes [..., 4], as left, top, width and height."""
    sides = (np.concatenate([x[..., :2], x[..., :2] + x[..., 2:]], axis=-1) for x in (a, b))
    return overlap(*sides)[..., 0]


def _pairs(overlaps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The best one-to-one pairs among those that overlap by half."""
    true, found = linear_sum_assignment(overlaps * (overlaps >= _HALF), maximize=True)
    close = overlaps[true, found] >= _HALF
    return true[close], found[close]
