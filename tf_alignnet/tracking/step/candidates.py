"""Chooses the few detections that each slot may take: the graph's candidate edges."""

import functools

import numpy as np

from tf_alignnet.tracking.features.layout import Layout, Seen
from tf_alignnet.tracking.maths import neighbours
from tf_alignnet.tracking.maths.backends import Array, backend
from tf_alignnet.tracking.maths.densities import FREEDOM, log_falloff

_CANDIDATES = 4
_IMPOSSIBLE = 1e9
# A slot long unseen is near many detections, so it is offered those that others explain least: this
# share of a detection's lowest cost for any slot is taken off its costs.
_RIVAL_DISCOUNT = 0.75
# A group of features counts as at most this many, which keeps a wide one from deciding alone.
_WIDEST_GROUP = 8


def choose(mean: Array, scale: Array, active: Array, seen: Seen, layout: Layout) -> Array:
    """int [slots, k]: for each slot, the detections that it explains best, or -1.

    Args:
        mean: [slots, features]: the forecast.
        scale: [slots, features]: its uncertainty.
        active: bool [slots]: the slots that may take a detection.
        seen: The frame, with at least one slot.
        layout: The features.
    """
    xp, batch = backend(mean), len(seen.mask.shape) - 1

    def among_all() -> Array:
        cost = xp.where(xp.expand(active, -1), all_costs(mean, scale, seen, layout), _IMPOSSIBLE)
        merit = _RIVAL_DISCOUNT * xp.min(cost, -2, True) - cost
        chosen = xp.top_k(xp.where(xp.expand(seen.mask, -2), merit, -np.inf), _CANDIDATES)
        return xp.where(xp.gather(seen.mask, chosen, batch), chosen, -1)

    def among_near() -> Array:
        near = _near(mean, scale, seen, layout.position)
        values, known, mask = (
            xp.gather(part, xp.maximum(near, 0), batch)
            for part in (seen.values, seen.known, seen.mask)
        )
        mask &= near >= 0
        cost = xp.where(mask, _misfits(mean, scale, values, known, layout), _IMPOSSIBLE)
        return xp.gather(xp.where(mask, near, -1), xp.top_k(-cost, _CANDIDATES), batch + 1)

    return xp.cond(xp.length(seen.mask) <= neighbours.FEW, among_all, among_near)


def all_costs(mean: Array, scale: Array, seen: Seen, layout: Layout) -> Array:
    """[slots, seen]: the negative log density of each detection under each forecast."""
    xp = backend(mean)
    misfits = _misfits(mean, scale, xp.expand(seen.values, -3), xp.expand(seen.known, -3), layout)
    return misfits + xp.sum(xp.log(scale[..., : layout.places]), -1, True)


def _misfits(mean: Array, scale: Array, values: Array, known: Array, layout: Layout) -> Array:
    """[slots, k]: the nats that `values` [slots or 1, k, features] lose, by Student's t."""
    xp, (groups, exponents) = backend(mean), _used_groups(layout)
    errors = (values - xp.expand(mean, -2)) / xp.expand(scale, -2)
    return (log_falloff(xp.square(errors * known) @ groups, FREEDOM) @ exponents)[..., 0]


@functools.cache
def _used_groups(layout: Layout) -> tuple[np.ndarray, np.ndarray]:
    """For the groups that have features: what sums over each, and the weight of its falloff."""
    counts = layout.groups.sum(axis=0)
    used = counts > 0
    return layout.groups[:, used], (FREEDOM + np.minimum(counts[used, None], _WIDEST_GROUP)) / 2


def _near(mean: Array, scale: Array, seen: Seen, dimensions: int) -> Array:
    """int [slots, k]: detections around each forecast. With no position, it compares all pairs."""
    if dimensions:
        return neighbours.nearby(mean[..., :dimensions], seen.values[..., :dimensions], seen.mask)
    xp, weights = backend(mean), scale**-2
    wanted = xp.concat([-weights, 2 * weights * mean, -weights * mean**2])
    closeness = wanted @ xp.transpose(xp.concat([seen.values**2, seen.values, seen.known]))
    return xp.top_k(xp.where(xp.expand(seen.mask, -2), closeness, -np.inf), neighbours.WINDOW)
