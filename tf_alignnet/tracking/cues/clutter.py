"""Clutter: false and duplicate detections, told from real objects by which kinds of rows last."""

from typing import NamedTuple

import numpy as np

from tf_alignnet.learning import tracklets
from tf_alignnet.tracking.features.labels import Labels
from tf_alignnet.tracking.features.layout import Seen
from tf_alignnet.tracking.features.recordings import Recording
from tf_alignnet.tracking.features.scaling import Scaling
from tf_alignnet.tracking.maths import boxes, neighbours
from tf_alignnet.tracking.maths.backends import Array, backend
from tf_alignnet.tracking.maths.densities import logistic_regression

# A detection that is at least this likely to be real may start a track.
LIKELY_REAL = 0.8
# A detection lasts if nearest neighbours carry it through this many frames.
LASTING = 8
# The overlaps at which the pieces of the log-odds meet. A smaller overlap says nothing.
OVERLAP_KNOTS = np.linspace(0.3, 1, 8, dtype=np.float32)

# A cue shows clutter if the rows that it blames most last less than this share as often as the
# rest. Real objects that overlap, or are small, are often about to go, so those must show more.
_FLEETING_BY_SCORE, _FLEETING_OTHERWISE = 0.75, 0.25
# Those rows are this share of all.
_BLAMED_SHARE = 0.02
# The score of a detection that has none, which is above any other.
_UNSCORED = 1e100


class Overlaps(NamedTuple):
    """How each detection of a frame overlaps k others.

    Attributes:
        others: int [seen or 1, k].
        sizes: [seen, k]: from 0 to 1, and 0 for itself.
    """

    others: Array
    sizes: Array


class Verdict(NamedTuple):
    """What a frame says of each of its detections, before any is matched. Each is [seen, 1].

    Attributes:
        realness: `Clutter.realness`, or one in a table without clutter.
        cover: How much of it is hidden, by the function of that name.
    """

    realness: Array
    cover: Array

    @property
    def is_suspect(self) -> Array:
        """bool: whether a detection is weak and overlaps another, as a duplicate does."""
        return (self.realness < LIKELY_REAL) & (self.cover > OVERLAP_KNOTS[0])

    @property
    def strength(self) -> Array:
        """What `Slots.strength` becomes."""
        return self.realness * (1 - self.cover)


class Clutter:
    """A logistic model of whether a detection lasts, from its score and its overlap with others.

    Args:
        column: float64 [inputs]: one for any input that is a score: a detector's, or a size.
        knots: float64 [pieces + 1]: the scores at which the pieces of the log-odds meet.
        penalties: [2, pieces]: the log-odds lost over each piece of a falling score, and of a
            rising overlap.
        best: The log-odds that a detection with the best score and no overlap lasts.
        threshold: float64: a detection with a lower score is never taken for real.
    """

    def __init__(
        self, column: Array, knots: Array, penalties: Array, best: Array, threshold: Array
    ):
        self._column = column[:, None]
        self._knots, self._penalties, self._best, self._threshold = (
            knots,
            penalties,
            best,
            threshold,
        )

    def score(self, inputs: Array) -> Array:
        """float64 [rows, 1], from float64 [rows, inputs]."""
        xp = backend(inputs)
        return xp.dot(xp.where(xp.is_finite(inputs), inputs, np.float64(_UNSCORED)), self._column)

    def realness(self, score: Array, overlap: Array) -> Array:
        """[seen, 1]: the chance that a detection lasts, over that of the best kind."""
        xp = backend(score)
        lost = xp.dot(1 - _pieces(score, self._knots), self._penalties[0, :, None])
        lost += xp.dot(_pieces(overlap, OVERLAP_KNOTS), self._penalties[1, :, None])
        chances = xp.sigmoid(self._best - lost) / xp.sigmoid(self._best)
        return xp.where(score >= self._threshold, chances, 0.0)

    def judge(self, score: Array, near: Overlaps) -> Array:
        """The `realness` [seen, 1] beside the detections whose scores are no lower."""
        return self._beside(score, near, backend(score).take(score[:, 0], near.others) >= score)

    def if_new(self, score: Array, near: Overlaps, taken: Array) -> Array:
        """The `realness` [seen] as a new object, beside those that tracks have `taken`.

        Of two with one score that both continue no track, the later is the duplicate.
        """
        xp = backend(taken)
        margins = xp.take(score[:, 0], near.others) - score
        earlier = near.others < xp.expand(xp.positions(taken), -1)
        rivals = (margins > 0) | ((margins == 0) & earlier) | xp.take(taken, near.others)
        return self._beside(score, near, rivals)[:, 0]

    def _beside(self, score: Array, near: Overlaps, rivals: Array) -> Array:
        xp = backend(rivals)
        return self.realness(score, xp.max(xp.where(rivals, near.sizes, 0.0), -1, True))


def overlaps(values: Array, sides: Array | None, scaling: Scaling) -> Overlaps:
    """The intersection over union of a frame's boxes, or else the nearness of its points.

    Two points overlap by one half at a distance of two units.
    """
    xp, layout = backend(values), scaling.layout
    own = xp.expand(xp.positions(values[:, 0]), -1)

    def nearby() -> Array:
        axes = values[:, : layout.position or 2]
        found = neighbours.nearby(axes, axes)
        return xp.where(found >= 0, xp.cast(found, np.int32), own)

    others = xp.cond(xp.rows(values) <= neighbours.FEW, lambda: xp.transpose(own), nearby)
    if sides is None:
        places = values[:, : layout.places]
        offsets = xp.expand(places, -2) - xp.take(places, others)
        sizes = 2 / (2 + xp.sqrt(xp.sum(xp.square(offsets), -1)))
    else:
        sizes = boxes.overlap(xp.expand(sides, -2), xp.take(sides, others))[..., 0]
    return Overlaps(others, xp.where(others != own, sizes, 0.0))


def cover(overlap: Array, seen: Seen) -> Array:
    """[seen, 1]: the greatest `overlap` with another row or, if that is more, the share of unknown
    features. An animal whose keypoints are missing is as poorly seen as a covered box."""
    xp = backend(overlap)
    return xp.maximum(overlap, 1 - xp.sum(seen.known, -1, True) / seen.known.shape[-1])


def greatest_overlaps(
    recording: Recording, seen: Seen, scaling: Scaling
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For a recording's rows, which all have a place: the greatest overlap with any row [rows, 1],
    that with a row whose score is no lower [rows, 1], and the latter row [rows]."""
    cover, sizes = np.zeros((2, len(seen.mask), 1), np.float32)
    twins, score = np.zeros(len(sizes), int), seen.score.sum(axis=1, keepdims=True)
    sides = scaling.sides(seen.values)[0] if scaling.layout.boxes else None
    for rows in recording.slices():
        near = overlaps(seen.values[rows], None if sides is None else sides[rows], scaling)
        found = near.sizes * (score[rows, 0][near.others] >= score[rows])
        own, best = np.arange(len(found)), found.argmax(axis=1)
        cover[rows, 0], sizes[rows, 0] = near.sizes.max(axis=1), found[own, best]
        twins[rows] = rows.start + near.others[own % len(near.others), best]
    return cover, sizes, twins


def fit(
    recording: Recording,
    seen: Seen,
    links: np.ndarray,
    scaling: Scaling,
    min_confidence: float | None,
) -> dict[str, np.ndarray] | None:
    """The weights of a `Clutter`, or None if all rows seem real.

    `links` [links, 2] join nearest neighbours in successive frames. A `min_confidence` stands in
    for what would be learned of the scores.
    """
    column = _score_column(recording, _lasts(links, np.arange(len(seen.mask))), scaling)
    scores = np.nan_to_num(recording.inputs[:, column], nan=_UNSCORED).sum(axis=1, keepdims=True)
    _, overlap, twins = greatest_overlaps(recording, seen._replace(score=scores), scaling)
    overlapping = overlap[:, 0] > OVERLAP_KNOTS[0]
    lasts = _lasts(links, np.where(overlapping, twins, np.arange(len(twins))))
    by_score = _is_fleeting(lasts, -scores[:, 0], _FLEETING_BY_SCORE)
    if len(recording.frames) < 2 * LASTING:  # Too soon to tell, so probabilities are believed.
        lasts, is_scored = scores[:, 0] > 0.5, scaling.columns.confidence is not None
        by_score = is_scored and 0 <= scores.min() < 0.5 < scores.max() <= 1
        overlapping &= by_score
    by_score &= min_confidence is None
    knots = _knots(scores[:, 0]) if by_score else np.arange(len(OVERLAP_KNOTS), dtype=float)
    low = (1 - _pieces(scores, knots)) * by_score
    inputs = np.c_[np.ones(len(lasts)), -low, -_pieces(overlap, OVERLAP_KNOTS)]
    weights = np.zeros(inputs.shape[1], np.float32)
    if by_score or _is_fleeting(lasts, overlap[:, 0] * overlapping, _FLEETING_OTHERWISE):
        # A fault only ever lowers the log-odds.
        weights[:] = logistic_regression(inputs, lasts, least=[-np.inf, *weights[1:]])
    elif min_confidence is None:
        return None
    return {
        "column": column.astype(float),
        "knots": knots,
        "penalties": weights[1:].reshape(2, -1),
        "best": np.array(weights[0]),
        "threshold": np.array(-np.inf if min_confidence is None else min_confidence),
    }


def without_false_tracks(times: np.ndarray, labels: Labels, realness: np.ndarray) -> Labels:
    """With -1 for each track whose rows' `realness` is less than that of three real ones."""
    return labels.only(labels.totals(realness) >= min(2.5, len(np.unique(times)) / 2))


def _score_column(recording: Recording, lasts: np.ndarray, scaling: Scaling) -> np.ndarray:
    """bool [inputs]: a detector's score or, if specks are fleeting, the column of their size."""
    columns = scaling.columns
    names = [columns.confidence] if columns.confidence is not None else []
    measures = [n for n in (*columns.size, *columns.features) if n not in columns.embedding]
    for name in [] if names else [n for n in measures if n not in columns.axes][:LASTING]:
        values = recording.inputs[:, columns.inputs.index(name)]
        if (values >= 0).all() and _is_fleeting(lasts, -values, _FLEETING_OTHERWISE):
            names = [name]
            break
    return np.isin(columns.inputs, names)


def _pieces(values: Array, knots: Array) -> Array:
    """[..., pieces]: the share of each piece that lies below `values` [..., 1]."""
    xp = backend(values)
    inside = xp.minimum(xp.maximum(values, knots[:-1]), knots[1:])
    return xp.cast((inside - knots[:-1]) / (knots[1:] - knots[:-1]), np.float32)


def _lasts(links: np.ndarray, twins: np.ndarray) -> np.ndarray:
    """bool [rows]. Two that overlap may swap their chains, so it counts how long both are there."""
    sightings = tracklets.sightings_around(tracklets.from_links(links, len(twins)))
    before, after = (np.minimum(side, side[twins]) for side in sightings)
    return before + 1 + after >= LASTING


def _is_fleeting(lasts: np.ndarray, blame: np.ndarray, share: float) -> bool:
    """Whether the rows with the most `blame` last less often than others, by 4 standard errors."""
    count = max(int(_BLAMED_SHARE * len(lasts)), 2 * LASTING)
    if len(lasts) < 2 * count:
        return False
    blamed = (blame >= np.sort(blame)[-count]) & (blame > blame.min())
    if not blamed.any():
        return False
    theirs, usual = lasts[blamed].mean(), lasts[~blamed].mean()
    noise = lasts.std() * np.sqrt(1 / blamed.sum() + 1 / np.sum(~blamed))
    return bool(theirs < min(share * usual, usual - 4 * noise))


def _knots(scores: np.ndarray) -> np.ndarray:
    """Rising scores, half way between evenly spaced ones and quantiles: good on any scale."""
    known, shares = scores[scores < _UNSCORED], np.linspace(0, 1, len(OVERLAP_KNOTS))
    low, high = np.quantile(known, [_BLAMED_SHARE / 2, 1 - _BLAMED_SHARE / 2])
    low, high = (low, high) if high > low else (known.min() - 1, known.max())
    return (np.quantile(known.clip(low, high), shares) + low + (high - low) * shares) / 2
