"""Camera motion: what moves all the objects of a frame alike.

It is given (`stabilised`), or estimated: before objects are matched, by their votes
(`common_shift`), and afterwards, from their steps (`common_step`, `median_steps`).
"""

import dataclasses
import functools

import numpy as np

from alignnet_io.detections import Detections
from tf_alignnet.tracking.features.labels import gaps_of, links_of
from tf_alignnet.tracking.maths.backends import Array, backend
from tf_alignnet.tracking.maths.densities import robust_regression

# The squared distance at which a detection costs 1 for an object: in position, where a shift may
# be large, and in the mean of the other features, which a shift leaves alone. Two proposals at the
# latter distance give each other half their votes.
_POSITION_TOLERANCE, _TOLERANCE = 400, 4
# A shift is made in part from this much support on, and in full with one vote more.
_LEAST_SUPPORT = 1.25
# So many objects vote, each with three proposals.
_VOTERS = 16
# A path counts for as much as it explains of an object's change of velocity over so many frames.
_SPAN = 5


def stabilised(detections: Detections) -> Detections:
    """The same rows in the scene's fixed coordinates, if `Detections.camera` is known."""
    columns, camera = detections.columns, detections.camera
    if camera is None or len(columns.position) < 2:
        return detections
    axes = len(columns.position) // (2 if columns.anchor == "corners" else 1)
    along = {name: i % axes for i, name in enumerate(columns.position)} | dict(columns.axes)
    xs, ys = (columns.places([n for n, a in along.items() if a == axis]) for axis in (0, 1))
    values = detections.values.copy()
    points = np.stack([values[:, xs], values[:, ys], np.ones((len(values), len(xs)))], axis=1)
    values[:, xs], values[:, ys] = (camera @ points).swapaxes(0, 1)
    values[:, columns.places(columns.size)] *= (
        np.abs(np.linalg.det(camera[..., :2]))[:, None] ** 0.5
    )
    return dataclasses.replace(detections, values=values, camera=None)


def common_shift(expected: Array, trust: Array, seen: Array, mask: Array, dimensions: int) -> Array:
    """The shift of position [1, dimensions] that brings most objects onto a detection.

    A few objects each propose the shifts to the detections most like them, and the proposal with
    the most support wins. Two objects agree too easily, so a shift needs more behind it.

    Args:
        expected: [slots, features]: where objects should be, in the features' units.
        trust: [slots]: the most trusted objects vote, and none with zero trust does.
        seen: [seen, features], with at least one slot.
        mask: bool [seen].
        dimensions: How many of the first features are the position.
    """
    xp = backend(expected)
    batch, chosen = len(trust.shape) - 1, xp.top_k(trust, _VOTERS)
    gaps = xp.expand(seen, -3) - xp.expand(xp.gather(expected, chosen, batch), -2)
    nearness = (xp.square(gaps) @ _nearness_weights(dimensions, expected.shape[-1]))[..., 0]
    nearness = xp.where(xp.expand(mask, -2), nearness, -np.inf)
    nearest = xp.top_k(nearness, 3)
    nearness = xp.gather(nearness, nearest, batch + 1)
    # A vote falls slowly with the cost, so that a far detection still counts a little.
    voting = xp.expand(xp.sign(xp.gather(trust, chosen, batch)), -1)
    votes = xp.merge(voting / xp.sqrt(xp.sqrt(1 - nearness)), -1)

    shifts = xp.merge(xp.gather(gaps, nearest, batch + 1)[..., :dimensions], -2)
    halves = xp.sum(xp.square(shifts), -1, True) - shifts @ xp.transpose(shifts)
    apart = xp.maximum(halves + xp.transpose(halves), 0.0)
    support = xp.expand(votes * _TOLERANCE, -2) / (_TOLERANCE + apart)
    totals = xp.sum(support, -1) * xp.sqrt(votes)
    best = xp.top_k(totals, 1)
    backers = xp.square(xp.gather(support, best, batch))
    shift = backers @ shifts / (xp.sum(backers, -1, True) + 1e-9)
    # However far a shift is, so many objects do not agree on it by chance.
    agreeing = xp.sum(xp.sqrt(backers) / (xp.expand(votes, -2) + 1e-9), -1)
    total = xp.maximum(xp.gather(totals, best, batch), agreeing - 2 * _LEAST_SUPPORT)
    share = xp.minimum(xp.maximum(total - _LEAST_SUPPORT, 0.0), 1.0)
    return shift * xp.expand(share, -1)


def recording_shifts(points: np.ndarray, ranks: np.ndarray, dimensions: int) -> np.ndarray:
    """[frames, dimensions]: the `common_shift` from each frame of a recording to the next.

    `points` [rows, features] are in the order of `ranks` [rows], which number the frames from zero.
    """
    points = points[:, : 3 * dimensions]
    places = np.arange(len(ranks)) - np.searchsorted(ranks, ranks)
    padded = np.zeros((ranks[-1] + 2, places.max() + 1, points.shape[1]), np.float32)
    trust = np.zeros(padded.shape[:2], np.float32)
    padded[ranks, places] = points
    # A hash of the position's rank picks the voters, so the order of the rows does not matter.
    trust[ranks, places] = 2 + np.sin(1e3 * np.argsort(np.argsort(points[:, 0])))
    pairs = padded[:-1], trust[:-1], padded[1:], trust[1:] > 0
    shift = functools.partial(common_shift, dimensions=dimensions)
    parts = np.array_split(np.arange(len(padded) - 1), np.sqrt(len(padded)) // 2 + 1)
    shifts = [shift(*(each[i] for each in pairs)) for i in parts]
    return np.concatenate(shifts)[:, 0]


def common_step(steps: Array, counted: Array, expected: Array) -> Array:
    """[1, features]: a mean of `steps` [slots, features], in which those far from `expected` count
    less. `counted` is one for a step that takes part, and otherwise zero."""
    xp = backend(steps)
    weights = counted / xp.sqrt(1 + xp.square(steps - expected))
    return xp.sum(weights * steps, -2, True) / (xp.sum(weights, -2, True) + 1e-20)


def median_steps(frames: np.ndarray, steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each of `steps` [n, axes], its frame's median, and that of the others there or 0."""
    first, counts = np.searchsorted(np.sort(frames), frames), np.bincount(frames)[frames]
    middles = first + (counts - 1) // 2, first + counts // 2
    of_others = first + np.maximum(counts - 2, 0) // 2, first + (counts - 1) // 2
    with_it, without = np.zeros((2, *steps.shape))
    for axis, values in enumerate(steps.T):
        order = np.lexsort((values, frames))
        ranked, places = np.append(values[order], 0.0), np.argsort(order)
        with_it[:, axis] = sum(ranked[middle] for middle in middles) / 2
        without[:, axis] = sum(ranked[middle + (middle >= places)] for middle in of_others) / 2
    return with_it, without * (counts > 1)[:, None]


def path(times: np.ndarray, position: np.ndarray, ids: np.ndarray) -> np.ndarray:
    """[frames, axes]: the sum of the tracks' `median_steps` so far, as far as it helps a forecast.

    `times` and `ids` are int [rows], and `position` is [rows, axes].
    """
    links = links_of(times, ids)
    sources, targets = links[gaps_of(times, links) == 1].T
    medians, of_others = median_steps(times[targets], position[targets] - position[sources])
    common = np.zeros((times.max() + 1, position.shape[1]))
    common[times[targets]] = medians
    shared = common.cumsum(axis=0)

    # A hidden object has no part in the medians, so each track is judged by the others' alone.
    order, own = np.lexsort((times, ids)), np.zeros_like(position)
    own[targets] = of_others - medians
    own[order] = own[order].cumsum(axis=0)
    first, middle, last = order[: -2 * _SPAN], order[_SPAN:-_SPAN], order[2 * _SPAN :]
    whole = (ids[first] == ids[last]) & (ids[last] >= 0) & (times[last] - times[first] == 2 * _SPAN)
    turns, common_turns = (
        (places[first] - 2 * places[middle] + places[last])[whole].ravel()
        for places in (position, shared[times] + own)
    )
    return shared * np.clip(robust_regression(common_turns[:, None], turns)[0], 0, 1)


@functools.cache
def _nearness_weights(dimensions: int, features: int) -> np.ndarray:
    """[features, 1]: what turns squared gaps into the negative of their cost."""
    others = features - dimensions
    tolerances = [_POSITION_TOLERANCE] * dimensions + [_TOLERANCE * others] * others
    return -1 / np.array(tolerances, np.float32)[:, None]
