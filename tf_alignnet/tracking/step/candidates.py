"""Chooses the few detections that each slot may take: the graph's candidate edges."""

import functools
from typing import NamedTuple

import numpy as np

from tf_alignnet.tracking.cues import camera
from tf_alignnet.tracking.cues.motion import Prediction, Slots
from tf_alignnet.tracking.features.layout import Layout, Seen
from tf_alignnet.tracking.maths import neighbours
from tf_alignnet.tracking.maths.backends import Array, backend
from tf_alignnet.tracking.maths.densities import FREEDOM, TINY
from tf_alignnet.tracking.step.form import Form
from tf_alignnet.tracking.step.frame import Frame

CANDIDATES = 4
# A slot has lost its object if no detection is within this squared distance, in its scales.
LOST = 25.0
# A link is obvious if all other slots together are at most this likely to take its detection.
_RIVALRY = 0.002
# The mean log of the squared distances, in their scales, from which objects have not just moved.
_LOG_FAR = 6.0


class Offers(NamedTuple):
    """The candidate links under one guess at the camera's `shift`.

    Attributes:
        offered: What `choose` gave for the `predicted` slots.
        recent: How many objects the previous frame had.
        lost: The share of those that have no detection near their forecast.
        misfits: [slots]: the nats by which the nearest one is off, for each of those objects.
    """

    predicted: Prediction
    offered: Array
    shift: Array
    recent: Array
    lost: Array
    misfits: Array

    def show_cut(self, frame: Frame) -> Array:
        """Whether most objects are far from any detection, and two or more came in their place."""
        xp, kept = backend(self.misfits), self.recent * (1 - self.lost)
        are_far = xp.sum(self.misfits, -1) > self.recent * _LOG_FAR
        are_replaced = xp.sum(frame.verdict.realness[:, 0], -1) - kept > 1.5
        is_sudden = (self.lost > 0.6) & (self.recent > 1) & (frame.elapsed[0, 0] < 2)
        return are_far & are_replaced & is_sudden


def best_offers(
    form: Form, slots: Slots, unmoved: Prediction, is_recent: Array, frame: Frame
) -> Offers:
    """The candidates, with the camera's shift if one is sought and fits the frame better."""
    xp, layout, seen = backend(is_recent), form.layout, frame.seen
    realness, recent = frame.verdict.realness[:, 0], xp.cast(is_recent, np.float32)

    def offers(predicted: Prediction, shift: Array) -> Offers:
        offered, squares = choose(predicted, seen, 4 - 4 * realness, layout)
        count = xp.sum(recent, -1)
        lost = xp.sum(xp.where(squares > LOST, recent, 0.0), -1) / (count + TINY)
        return Offers(predicted, offered, shift, count, lost, xp.log(squares + FREEDOM) * recent)

    def shifted() -> Offers:
        shown = min(3 * layout.position, layout.width)
        expected = slots.last[:, :shown] + slots.velocities[:, :shown] * frame.elapsed
        found = seen.values[:, :shown], realness >= 0.5, layout.position
        moved = camera.common_shift(expected, recent * slots.count[:, 0], *found)
        shift = xp.concat([moved, 0 * frame.drift[:, layout.position :]])
        other = offers(unmoved._replace(mean=unmoved.mean + shift), shift)
        # Along a regular row, a shift by one place explains just one object more.
        gains = plain.misfits - other.misfits
        is_better = xp.sum(gains, -1) > 1.5 * xp.max(xp.maximum(gains, 0.0), -1)
        return xp.cond(is_better, lambda: other, lambda: plain)

    plain = offers(unmoved, xp.zeros_like(frame.drift))
    if form.still or not layout.position:
        return plain
    return xp.cond(form.shaky | (plain.lost > 0.5), shifted, lambda: plain)


def obvious(
    predicted: Prediction, seen: Seen, is_recent: Array, layout: Layout
) -> tuple[Array, Array, Array]:
    """Each detection's likeliest slot, its share of the likelihood, and whether that settles all.

    It does if each detection is close to a slot of its own that `is_recent`, and has no rival.
    """
    xp, (cost, squares) = backend(seen.values), all_costs(predicted, seen, layout)
    best = xp.argmin(cost)
    chances = xp.reciprocal(xp.sum(xp.exp(xp.min(cost, -2) - cost), -2))
    is_clear = (chances > 1 - _RIVALRY) & xp.take(is_recent, best) & (xp.min(squares, -2) < LOST)
    return best, chances, xp.all(is_clear) & xp.are_distinct(best)


def choose(predicted: Prediction, seen: Seen, doubt: Array, layout: Layout) -> tuple[Array, Array]:
    """For each slot, the detections that it explains best: int [slots, k], or -1 for none.

    With them comes each slot's least squared distance [slots] to a detection, in its scales.
    `doubt` [seen] is the nats by which a detection is less likely than a real one.
    """
    xp = backend(seen.values)

    def among_all() -> tuple[Array, Array]:
        cost, squares = all_costs(predicted, seen, layout)
        # A slot long unseen is near many detections, and gets those that others explain least.
        merit = xp.min(cost, -2) / 2 - doubt - cost
        return xp.top_k(merit, CANDIDATES), xp.min(squares, -1)

    def among_near() -> tuple[Array, Array]:
        near = _near(predicted, seen, layout.position)
        rows = xp.maximum(near, 0)
        cost, squares = _misfits(
            predicted, xp.take(seen.values, rows), xp.take(seen.known, rows), layout
        )
        best = xp.top_k(xp.where(near >= 0, -cost - xp.take(doubt, rows), -np.inf), CANDIDATES)
        return xp.cast(xp.gather(near, best, 1), best.dtype), xp.min(squares, -1)

    return xp.cond(xp.rows(seen.values) <= neighbours.FEW, among_all, among_near)


def all_costs(predicted: Prediction, seen: Seen, layout: Layout) -> tuple[Array, Array]:
    """[slots, seen] each: the negative log density under each forecast, and the squares."""
    xp = backend(seen.values)
    misfits, squares = _misfits(predicted, seen.values, seen.known, layout)
    return misfits + xp.sum(predicted.log_scale[:, : layout.places], -1, True), squares


def _misfits(
    predicted: Prediction, values: Array, known: Array, layout: Layout
) -> tuple[Array, Array]:
    """[slots, k] each, for `values` [(slots,) k, features]: the nats that they lose by Student's t,
    and the squared length of the first group's errors."""
    xp, (groups, exponents) = backend(values), _used_groups(layout)
    errors = (values - xp.expand(predicted.mean, -2)) * xp.expand(predicted.precision, -2) * known
    squares = xp.square(errors) @ groups
    return (xp.log(squares + FREEDOM) @ exponents)[..., 0], squares[..., 0]


@functools.cache
def _used_groups(layout: Layout) -> tuple[np.ndarray, np.ndarray]:
    """For the groups that have features: what sums over each, and the weight of its falloff.

    No group weighs more than twice the freedom, which keeps a wide one from deciding alone.
    """
    counts = layout.groups.sum(axis=0)
    used = counts > 0
    return layout.groups[:, used], np.minimum((FREEDOM + counts[used, None]) / 2, 2 * FREEDOM)


def _near(predicted: Prediction, seen: Seen, dimensions: int) -> Array:
    """int [slots, k]: detections around each forecast. With no position, it compares all pairs."""
    xp, mean = backend(seen.values), predicted.mean
    if dimensions:
        return neighbours.nearby(mean[:, :dimensions], seen.values[:, :dimensions])
    weights = xp.square(predicted.precision)
    wanted = xp.concat([-weights, 2 * weights * mean, -weights * mean**2])
    closeness = wanted @ xp.transpose(xp.concat([seen.values**2, seen.values, seen.known]))
    return xp.top_k(closeness, neighbours.WINDOW)
