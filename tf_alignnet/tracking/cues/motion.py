"""What a slot remembers of its object's motion, and the forecast that is learned from that."""

import functools
from typing import NamedTuple, Self

import numpy as np

from tf_alignnet.tracking.features.layout import Layout
from tf_alignnet.tracking.maths.backends import Array, backend, single
from tf_alignnet.tracking.maths.densities import TINY

# The longest absence, in intervals, that keeps an id unless appearance or stillness allows any.
# Older slots are judged as that old.
USUAL_MAX_AGE = 300
# The ages at which what is learned of an absence passes from one value to the next.
AGE_KNOTS = 1.7 * 3.0 ** np.arange(5)
# The columns of a slot's basis, each from 0 to 1, in which all that a table tunes is linear.
BASIS = (
    *("always", *(f"older than {age:.0f}" for age in AGE_KNOTS)),
    *("seen once", "young", "large", "clear", "fast"),
)
# The terms whose weighted sum is the forecast's change, and those for the log of its scale.
MEAN_TERMS = ("fast", "slow", "fast common", "slow common", "flow", "to the mean", "common motion")
SCALE_TERMS = ("one", "log speed", "log jitter")

# The shares of a new observation in the running averages: two of the velocity, and the mean.
_FAST, _SLOW, _SLOWEST = 0.6, 0.1, 0.02
# An error counts towards the jitter up to this size, so that one wrong link is soon forgotten.
_GREATEST_ERROR = 20.0
# The least scale of a forecast, and the offset that keeps the log of a zero speed finite.
_LEAST_SCALE = 0.2


class Slots(NamedTuple):
    """The parts of the memory's slots, each [slots, ...]. A new slot is all zeros.

    Attributes:
        last: [features]: the latest value.
        velocities: [4 * features]: a fast and a slow average of the object's velocity, then the
            same of the velocity common to all objects.
        to_mean: [features]: the running mean, less `last`.
        carried: [features]: the common motion since the object was last seen.
        jitter: [features]: the recent error of a constant-velocity forecast, less one.
        known: [features]: one where a value has been seen.
        age: [1]: the intervals since the object was last seen.
        count: [1]: how often it has been seen.
        strength: [1]: how good a guide the latest sighting is: 1 for a clear view, 0 for a weak or
            covered detection, and -1 if there has been a cut since.
    """

    last: Array
    velocities: Array
    to_mean: Array
    carried: Array
    jitter: Array
    known: Array
    age: Array
    count: Array
    strength: Array

    @staticmethod
    def widths(features: int) -> list[int]:
        """The width of each part."""
        return [features, 4 * features, *[features] * 4, 1, 1, 1]

    @classmethod
    def of(cls, objects: Array, features: int) -> Self:
        """From all parts side by side."""
        return cls(*backend(objects).split(objects, cls.widths(features)))

    def take(self, rows: Array) -> Self:
        """The slots with these indices."""
        take = backend(self.last).take
        return type(self)(*[take(part, rows) for part in self])


class Prediction(NamedTuple):
    """What a `Forecast` expects of each slot.

    Attributes:
        mean: [slots, features].
        log_scale: [slots, features]: the log of how far off that may be.
        precision: [slots, features]: the inverse of that scale, or zero for a value never seen.
        logs: [slots, 2 * features + 2]: of the speed, the jitter, the age and the count.
        basis: [slots, BASIS].
    """

    mean: Array
    log_scale: Array
    precision: Array
    logs: Array
    basis: Array


def observe(slots: Slots, values: Array, known: Array, strength: Array, written: Array) -> Slots:
    """The slots after a frame.

    Args:
        slots: With the frame's time added to their ages, and its common motion to `carried`.
        values: [slots, features]: the detection that each slot took.
        known: Likewise; all zeros for a slot that took none.
        strength: [slots, 1], likewise.
        written: [slots, 1]: one for a slot that took a detection, and otherwise zero.
    """
    xp, features = backend(values), values.shape[-1]
    both, change, unwritten = known * slots.known, (values - slots.last) * known, 1 - written
    moved, age = change * slots.known, slots.age + TINY
    # Each average is a plain mean at first.
    share = xp.reciprocal(xp.maximum(slots.count, 1.0))
    rates = xp.maximum(1 - xp.exp(xp.dot(age, _log_kept(features))), share)
    errors = xp.concat([moved, moved, slots.carried, slots.carried]) / age - slots.velocities
    surprise = xp.minimum(xp.abs(errors[:, :features]), _GREATEST_ERROR) - 1
    to_mean = slots.to_mean - moved
    return Slots(
        slots.last + change,
        slots.velocities + errors * rates * xp.concat([both] * 4),
        to_mean - to_mean * both * xp.maximum(share / (1 + share), _SLOWEST),
        slots.carried * unwritten,
        slots.jitter + (surprise - slots.jitter) * both * xp.maximum(share, _SLOW),
        xp.maximum(slots.known, known),
        slots.age * unwritten,
        slots.count + written,
        slots.strength * unwritten + strength,
    )


@functools.cache
def _log_kept(features: int) -> np.ndarray:
    """[1, 4 * features]: the log of the share of each velocity that an interval keeps."""
    return np.repeat(np.log(1 - np.array([[_FAST, _SLOW] * 2], np.float32)), features, 1)


class Forecast:
    """Predicts each feature of a slot's object, and how far off that may be.

    The change is a weighted sum of the `MEAN_TERMS`, and the log of the scale one of the
    `SCALE_TERMS`. Each weight is linear in the slot's `BASIS`.

    Args:
        layout: The features.
        spread: `Scaling.spread`.
        head: [BASIS, terms, features]: the coefficients.
    """

    def __init__(self, layout: Layout, spread: Array, head: Array):
        xp, width = backend(head), layout.width
        self.layout, self._head = layout, xp.reshape(head, [len(BASIS), -1])
        self._widest, self._sizes = xp.log(2 * spread), layout.group_means[:, 1:2] / spread[:, None]
        self._offsets = single([*[_LEAST_SCALE] * width, *[1 + _LEAST_SCALE] * width, TINY, 0])
        self._caps = single([*[np.inf] * 2 * width, USUAL_MAX_AGE, 1 / _SLOWEST])
        kinds = np.repeat(np.eye(2, dtype=np.float32), (len(MEAN_TERMS), len(SCALE_TERMS)), 0)
        self._sums = np.kron(kinds, np.eye(width, dtype=np.float32))
        self._slopes, self._thresholds = _basis_weights(layout)

    def terms(self, slots: Slots, drift: Array) -> tuple[Array, Array, Array]:
        """The `logs` and the `basis` of a `Prediction`, and the terms [slots, terms * features].

        Args:
            slots: With the frame's time added to their ages.
            drift: [1 or slots, features]: the common motion in this frame, if its velocity holds.
        """
        xp, width = backend(slots.age), self.layout.width
        speed = xp.abs(slots.velocities[:, width : 2 * width])
        sizes = xp.concat([speed, slots.jitter, slots.age, slots.count]) + self._offsets
        logs = xp.log(xp.minimum(sizes, self._caps))
        summary = xp.concat([logs, xp.dot(slots.last, self._sizes), slots.strength])
        basis = xp.sigmoid(xp.dot(summary, self._slopes) - self._thresholds)
        # A velocity fades as slowly as the mean moves.
        reach = xp.reciprocal(xp.reciprocal(slots.age) + _SLOWEST)
        onwards = xp.concat([slots.velocities, slots.known]) * reach
        terms = [onwards, slots.to_mean, slots.carried + drift, slots.known, logs[:, : 2 * width]]
        return logs, basis, xp.concat(terms)

    def predict(self, slots: Slots, drift: Array) -> Prediction:
        """The forecast for a frame. It takes what `terms` takes."""
        xp, width = backend(slots.age), self.layout.width
        logs, basis, terms = self.terms(slots, drift)
        sums = xp.dot(xp.dot(basis, self._head) * terms, self._sums)
        log_scale = xp.minimum(xp.maximum(sums[:, width:], LEAST_LOG_SCALE), self._widest)
        precision = slots.known / xp.exp(log_scale)
        return Prediction(slots.last + sums[:, :width], log_scale, precision, logs, basis)


LEAST_LOG_SCALE = float(np.log(_LEAST_SCALE))


@functools.cache
def _basis_weights(layout: Layout) -> tuple[np.ndarray, np.ndarray]:
    """The `BASIS` is sigmoid(summary @ slopes - thresholds): smooth steps in a slot's summary."""
    width, unit = layout.width, np.eye(2 * layout.width + 4)
    places = unit[:width][: layout.places].mean(axis=0)
    age, count, size, strength = unit[-4:]
    steps = [
        (0 * age, -20),
        *((4 * age, 4 * np.log(knot)) for knot in AGE_KNOTS),
        (-10 * count, -10 * np.log(1.4)),
        (-2 * count, -2 * np.log(5)),
        (size, 0),
        (4 * strength, 2),
        (places - np.roll(places, width), 0),
    ]
    slopes, thresholds = zip(*steps, strict=True)
    return single(slopes).T.copy(), single(thresholds)
