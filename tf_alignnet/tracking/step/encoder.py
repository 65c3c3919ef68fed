"""Describes slots, detections and their links in numbers that mean the same in any table."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import block_diag

from tf_alignnet.tracking.cues.motion import BASIS, Prediction, Slots
from tf_alignnet.tracking.features.layout import Layout, Seen
from tf_alignnet.tracking.features.scaling import Scaling
from tf_alignnet.tracking.maths.backends import Array, backend
from tf_alignnet.tracking.maths.densities import FREEDOM

# A log-ratio r counts as this * asinh(r / this) nats, so that no one cue has a veto.
_SOFT_LIMIT = 4.0
# Distances in spreads, or in a box's lengths, are told apart down to about one part in so many.
_RESOLUTION = 10.0
# The widths of the features of a slot, a detection and a link.
WIDTHS = (25, 9, 29)


class Encoder:
    """The features of the aligner's nodes and edges.

    An edge says how much likelier its detection is under the slot's forecast than as any object at
    all: for position, size and other features, and by the `Cues`. It also has the errors behind
    that. The prior logit is the sum of those log-ratios less the log of the age, which the network
    corrects.

    Args:
        scaling: The table's units.
        facts: [BASIS, FACTS]: those of `lifetimes`.
        flags: Whether the table has cues, has clutter, and keeps still.
    """

    def __init__(self, scaling: Scaling, facts: Array, flags: Sequence[bool]):
        xp, layout, spread = backend(facts), scaling.layout, scaling.spread
        self._scaling, self._layout = scaling, layout
        self._log_spread, self._per_spread = xp.log(spread), 1 / spread
        self._inwards = _RESOLUTION * xp.dot(self._per_spread[None], np.abs(layout.outwards))
        self._squares, self._counts = _squared_errors(layout), block_diag(*[layout.groups] * 2)
        self._twice = np.abs(layout.outwards)
        kind = np.zeros((len(BASIS), 7), np.float32)
        kind[0] = layout.position, layout.size, np.log1p(layout.other), layout.boxes, *flags
        self._by_basis = xp.concat([facts, kind, np.eye(len(BASIS), dtype=np.float32)[:, 6:]])
        places = np.eye(layout.width, layout.places, dtype=np.float32).mean(axis=1, keepdims=True)
        self._by_logs = block_diag(places, places, np.eye(2, dtype=np.float32))

    def nodes(
        self,
        slots: Slots,
        predicted: Prediction,
        values: Array,
        bounds: Array,
        own: tuple[Sequence[Array], Sequence[Array]],
    ) -> tuple[Array, Array]:
        """The features of the slots, and of the detections that have these `values`.

        Args:
            slots: With the frame's time added to their ages.
            predicted: Their forecast.
            values: [seen, features].
            bounds: [1, 2 * places]: the greatest -place and place so far.
            own: Further columns, for the slots and for the detections.
        """
        xp, count = backend(values), backend(values).rows(slots.last)
        places = xp.dot(xp.stack([predicted.mean, slots.last, values]), self._layout.outwards)
        depth = xp.min((bounds - places) * self._inwards, -1, True)
        before = [xp.dot(predicted.logs, self._by_logs), xp.dot(predicted.basis, self._by_basis)]
        before += [depth[:count], depth[count : 2 * count], slots.strength, *own[0]]
        return xp.asinh(xp.concat(before)), xp.asinh(xp.concat([depth[2 * count :], *own[1]]))

    def expectations(self, slots: Slots, predicted: Prediction) -> Array:
        """[slots, width]: what `edges` needs of each slot."""
        xp, known = backend(slots.age), slots.known
        mean, log_scale, precision, logs, _ = predicted
        loosely = known * self._per_spread
        centres = [mean, slots.last, slots.last + slots.to_mean, 0 * mean]
        weights = [precision, known, loosely, loosely]
        if self._layout.boxes:
            sides, half = self._scaling.sides(mean)
            centres += [sides, sides]
            weights += [xp.dot(precision, self._twice), xp.reciprocal(half)]
        sharpness = (self._log_spread - log_scale) * known
        return xp.concat([*centres, *weights, sharpness, known, logs[:, -2:-1]])

    def observations(self, seen: Seen, sides: Array | None) -> Array:
        """[seen, width]: what `edges` needs of each detection, whose box has these `sides`."""
        xp, values, known = backend(seen.values), [seen.values] * 4, [seen.known] * 4
        if sides is not None:
            values, known = [*values, sides, sides], [*known, *[xp.ones_like(sides)] * 2]
        return xp.concat([*values, *known])

    def edges(self, expected: Array, observed: Array, looks: Array) -> tuple[Array, Array]:
        """The features [links, width] and the prior logits [links].

        Args:
            expected: [links, width]: the `expectations` of each link's slot.
            observed: [links, width]: the `observations` of its detection.
            looks: [links, 1]: `Cues.log_ratio`.
        """
        xp, width, features = backend(expected), len(self._squares), self._layout.width
        errors = (observed[:, :width] - expected[:, :width]) * expected[:, width : 2 * width]
        known = observed[:, width:]
        falloffs = xp.log1p(xp.dot(xp.square(errors * known), self._squares))
        sums = xp.dot(expected[:, 2 * width : -1] * known[:, : 2 * features], self._counts)
        # Student's t, against the same about the table's middle. A place is as likely as any other.
        misfit = (sums[:, 3:] + FREEDOM) * (falloffs[:, :3] - falloffs[:, 3:6])
        ratios = xp.concat([sums[:, :3] - 0.5 * misfit, looks, sums[:, :1]])
        ratios = xp.asinh(ratios / _SOFT_LIMIT)
        prior = _SOFT_LIMIT * xp.sum(ratios[:, :3], -1) + looks[:, 0] - expected[:, -1]
        return xp.concat([ratios, falloffs]), prior


def log_ages(before: Array) -> Array:
    """[slots]: the log of each slot's age, from `Encoder.nodes`."""
    return backend(before).sinh(before[:, 2])


def is_outside(before: Array) -> Array:
    """bool [slots]: whether the forecast is well beyond all places seen, from `Encoder.nodes`."""
    return before[:, -4] < -0.5


def log_ratios(edges: Array) -> list[Array]:
    """[links] each: the nats of position, size and other features, from `Encoder.edges`."""
    ratios = _SOFT_LIMIT * edges[:, :3]
    return [ratios[:, group] for group in range(3)]


def _squared_errors(layout: Layout) -> np.ndarray:
    """[errors, features]: which of the squared errors of `Encoder.edges` each feature sums.

    The errors are those from the forecast, the last value, the running mean and the table's middle;
    and of a box's sides, in the forecast's scales and in half lengths.
    """
    width, position, size = layout.width, layout.position, layout.size
    each, means = np.eye(width + 1, width), layout.group_means
    firsts = [0, 1, position, position + 1]
    axes = each[np.where([position > 0, position > 1, size > 0, size > 1], firsts, width)].T
    sides = np.zeros((2 * position * layout.boxes, 4))
    for axis in range(min(position, 2) * layout.boxes):
        sides[[axis, position + axis], [axis, 2 + axis]] = 1
    first = [layout.groups / FREEDOM, np.zeros((width, 3)), axes]
    blocks = [np.hstack(first), means, means * _RESOLUTION**2, np.zeros((width, 0))]
    squares = block_diag(*blocks, sides, sides * _RESOLUTION**2)
    squares[3 * width : 4 * width, 4:6] = layout.groups[:, 1:] / FREEDOM
    return squares.astype(np.float32)
