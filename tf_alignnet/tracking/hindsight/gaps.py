"""Decides which gaps of the tracks to fill, by how well a line fills their own seen stretches."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from tf_alignnet.tracking.features.labels import Labels, links_of
from tf_alignnet.tracking.hindsight.rows import Rows
from tf_alignnet.tracking.maths import boxes
from tf_alignnet.tracking.maths.densities import FEWEST_LINKS, TINY, logistic_regression
from tf_alignnet.tracking.maths.neighbours import nearest_in_frame

# A point is right if it is nearest the true one, and a box if it overlaps it so much. That is more
# than the usual half, as real gaps are harder than seen stretches.
_RIGHT_OVERLAP = 0.7
# So many stretches are hidden on trial.
_TRIALS = 4000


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
    """Rows for the frames in which an object is hidden, in gaps of up to `longest` frames.

    A gap is filled if its middle row is more likely right than not.
    """
    sources, targets = links_of(rows.times, labels.ids).T
    gaps = rows.times[targets] - rows.times[sources]
    chances = np.zeros(len(gaps))
    if (hidden := (gaps > 1) & (gaps <= longest)).any():
        first, middle, last = _trials(rows.times, labels.ids, longest, rng)
        if len(first) >= FEWEST_LINKS:
            right = _is_right(rows, first, middle, last)
            weights = logistic_regression(_difficulty(rows, first, last), right)
            hidden &= gaps <= np.max(rows.times[last] - rows.times[first])
            chances = expit(_difficulty(rows, sources, targets) @ weights) * hidden
            chances *= labels.confidence[targets]
    counts = (gaps - 1) * (chances >= 0.5)
    link = np.repeat(np.arange(len(gaps)), counts)
    steps = np.arange(len(link)) - (np.cumsum(counts) - counts)[link] + 1
    return Filled(sources[link], targets[link], steps / gaps[link], chances[link])


def _trials(
    times: np.ndarray, ids: np.ndarray, longest: int, rng: np.random.Generator
) -> np.ndarray:
    """int [3, trials]: three rows of one track, the second half way between the others."""
    order = np.lexsort((times, ids))[np.count_nonzero(ids < 0) :]
    keys = ids[order] * (times.max() + 2 * longest + 3) + times[order]
    half = ((longest // 2 + 1) ** rng.random(_TRIALS)).astype(int)
    wanted = rng.choice(keys, _TRIALS) + np.arange(3)[:, None] * half
    places = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
    return order[places[:, (keys[places] == wanted).all(axis=0)]]


def _is_right(rows: Rows, first: np.ndarray, middle: np.ndarray, last: np.ndarray) -> np.ndarray:
    place = (rows.position[first] + rows.position[last]) / 2
    if not rows.are_boxes:
        nearest, _ = nearest_in_frame(rows.times, rows.position, rows.times[middle], place, 1)
        return nearest[:, 0] == middle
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
