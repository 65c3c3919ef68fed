"""Decides which gaps of the tracks to fill, by how well a line fills their own seen stretches."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from tf_alignnet.tracking.features.labels import Labels, links_of
from tf_alignnet.tracking.hindsight.rows import Rows
from tf_alignnet.tracking.hindsight.tracklets import Tracklets
from tf_alignnet.tracking.maths import boxes
from tf_alignnet.tracking.maths.densities import TINY, logistic_regression
from tf_alignnet.tracking.maths.neighbours import nearest_in_frame

# A gap is filled if its middle row is at least this likely to be right.
_LIKELY = 0.5
# A point is right if it is nearest the true one, and a box if it overlaps it so much. That is more
# than the usual half, as real gaps are harder than seen stretches.
_RIGHT_OVERLAP = 0.7
# So many stretches are hidden on trial, and with fewer than so many nothing is filled.
_TRIALS, _FEWEST_TRIALS = 4000, 20
_PENALTY = 0.1


class Filled(NamedTuple):
    """New rows, each on the line from one row to another.

    Attributes:
        sources: int [new]: the row before the gap.
        targets: int [new]: the row after it.
        shares: [new]: how far along the line it is, between 0 and 1.
        confidence: [new]: the chance that the link is right, and the middle of the line too.
    """

    sources: np.ndarray
    targets: np.ndarray
    shares: np.ndarray
    confidence: np.ndarray


def fill_gaps(rows: Rows, labels: Labels, longest: int, rng: np.random.Generator) -> Filled:
    """Rows for the frames in which an object is hidden, in gaps of up to `longest` frames."""
    sources, targets = links_of(rows.times, labels.ids).T
    gaps = rows.times[targets] - rows.times[sources]
    chances = np.zeros(len(gaps))
    if (hidden := (gaps > 1) & (gaps <= longest)).any():
        tracks = Tracklets(rows, labels.ids)
        first, middle, last = tracks.order[_trials(tracks, longest, rng)]
        if len(first) >= _FEWEST_TRIALS:
            right = _is_right(rows, tracks, first, middle, last)
            weights = logistic_regression(_difficulty(rows, first, last), right, _PENALTY)
            hidden &= gaps <= np.max(rows.times[last] - rows.times[first])
            chances = expit(_difficulty(rows, sources, targets) @ weights) * hidden
            chances *= labels.confidence[targets]
    counts = (gaps - 1) * (chances >= _LIKELY)
    link = np.repeat(np.arange(len(gaps)), counts)
    steps = np.arange(len(link)) - (np.cumsum(counts) - counts)[link] + 1
    return Filled(sources[link], targets[link], steps / gaps[link], chances[link])


def _trials(tracks: Tracklets, longest: int, rng: np.random.Generator) -> np.ndarray:
    """int [3, trials]: three steps of one track, the second half way between the others."""
    first = rng.integers(len(tracks.order), size=_TRIALS)
    half = ((longest // 2 + 1) ** rng.random(_TRIALS)).astype(int)
    steps = np.array([first, tracks.later(first, half), tracks.later(first, 2 * half)])
    even = (np.diff(tracks.times[steps], axis=0) == half).all(axis=0)
    return steps[:, even & (steps >= 0).all(axis=0)]


def _is_right(
    rows: Rows, tracks: Tracklets, first: np.ndarray, middle: np.ndarray, last: np.ndarray
) -> np.ndarray:
    place = (rows.position[first] + rows.position[last]) / 2
    if not rows.are_boxes:
        nearest, _ = nearest_in_frame(tracks.times, tracks.places, rows.times[middle], place, 1)
        return tracks.order[nearest[:, 0]] == middle
    before, true, after = np.exp(rows.size[[first, middle, last]])
    guess, true = boxes.sides(place, (before + after) / 2), boxes.sides(rows.position[middle], true)
    return boxes.overlap(guess, true)[:, 0] >= _RIGHT_OVERLAP


def _difficulty(rows: Rows, first: np.ndarray, last: np.ndarray) -> np.ndarray:
    """[n, 4]: one, and the logs of a gap's frames, of its distance and of its change in size."""
    moves = np.abs(rows.position[last] - rows.position[first])
    if rows.are_boxes:
        moves /= np.exp((rows.size[first] + rows.size[last]) / 2)
    else:
        moves /= rows.position.std() + TINY
    change = np.abs(rows.size[last] - rows.size[first]).sum(axis=1)
    logs = np.log1p([rows.times[last] - rows.times[first], moves.sum(axis=1), change])
    return np.column_stack([np.ones(len(first)), *logs])
