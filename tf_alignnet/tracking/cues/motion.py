"""What a slot remembers of its object's motion, and the forecast that is learned from that."""

import functools
from typing import NamedTuple, Self

import numpy as np

from tf_alignnet.keras2 import keras
from tf_alignnet.tracking.cues import camera
from tf_alignnet.tracking.features.layout import Layout, Seen
from tf_alignnet.tracking.maths.backends import Array, backend
from tf_alignnet.tracking.maths.densities import log_falloff

# The degrees of freedom of Student's t, which every error is taken to follow.
_FREEDOM = 3.0
# The columns of the summary of a slot that the networks read. Each log is halved, and the age is
# capped at the greatest that training met.
SLOT_COLUMNS = (
    *("log_age", "log_count", "log_speed", "log_jitter", "log_camera_shift"),
    *("inverse_age", "size"),
)
SLOT_FEATURES = len(SLOT_COLUMNS)

# The shares of a new observation in the running averages: two of the velocity, and the mean.
_FAST, _SLOW, _SLOWEST = 0.6, 0.1, 0.02
# An error counts towards the jitter up to this size, so that one wrong link is soon forgotten.
_GREATEST_ERROR = 20.0
# A value that a detection lacks counts as this much more error, until the jitter has this limit.
_MISSING_ERROR, _MISSING_LIMIT = 5, 10
# A slot seen this often is as well known as it will be.
_MATURE_COUNT = 30
# The least scale of a forecast, and the offset that keeps the log of a zero speed finite.
_LEAST_SCALE = _LOG_OFFSET = 0.3
# A velocity carries an object for age / (1 + fading * age) intervals. That of appearance fades at
# once, or more slowly in a table without a position, where appearance is all that moves.
_FADING, _APPEARANCE_FADING, _PLACELESS_FADING = 0.01, 0.5, 0.05
# The scale grows as age ** a * capped_age ** b. These are a, then b, for each group of features.
_GROWTH = ((0.5, 0, 0), (0.3, 0.5, 0.2))
# These keep a maximum over nothing, and a quotient of nothing, finite.
_FAR, _TINY, _LEAST_AGE = 1e9, 1e-20, 1e-3

# The weight of each term of the forecast before training, for position, size and appearance.
_MEAN_WEIGHTS = {
    "fast_velocity": (0.5, 0.1, 0),
    "slow_velocity": (0.4, 0.2, 0),
    "fast_common_velocity": (-0.25, 0, 0),
    "slow_common_velocity": (-0.2, 0, 0),
    "to_mean": (0, 0.1, 0.3),
    "common_motion": (0.45, 0, 0),
    "camera_shift": (0.8, 0, 0),
}
# Without a position, appearance follows its own velocity, and not its mean.
_PLACELESS_WEIGHTS = {"fast_velocity": (0.5, 0.1, 0.3), "slow_velocity": (0.4, 0.2, 0.3)}
_PLACELESS_WEIGHTS |= {"to_mean": (0, 0.1, 0)}
# The weights in the scale of one unit, the jitter and the speed: before training, and if still.
_SCALE_WEIGHTS, _STILL_SCALE_WEIGHTS = (0.7, 0.5, 0.15), (0.6, 1e-3, 1e-3)
_TERMS, _SCALES, _HIDDEN_WIDTH = len(_MEAN_WEIGHTS), len(_SCALE_WEIGHTS), 12


class Slots(NamedTuple):
    """The parts of the memory's slots, each [slots, ...]. A free slot is all zeros.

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
        strength: [1]: the running mean of the detector's confidence.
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


class FrameContext(NamedTuple):
    """What all objects of a frame share, each [1, ...].

    Attributes:
        elapsed: [1]: the intervals since the previous frame.
        drift: [features]: the common motion over that time, if its velocity has held.
        shift: [features]: the camera's motion on top of that, from `camera.common_shift`.
        low: [places]: the least coordinates seen so far.
        high: [places]: the greatest.
    """

    elapsed: Array
    drift: Array
    shift: Array
    low: Array
    high: Array

    @classmethod
    def of(cls, parts: Array, layout: Layout) -> Self:
        """From all parts side by side."""
        widths = 1, layout.width, layout.width, layout.places, layout.places
        return cls(*backend(parts).split(parts, widths))


class Prediction(NamedTuple):
    """What a `Forecast` expects of each slot.

    Attributes:
        mean: [slots, features].
        scale: [slots, features]: how far off that may be.
        summary: [slots, SLOT_FEATURES]: the `SLOT_COLUMNS`.
    """

    mean: Array
    scale: Array
    summary: Array


def frame_context(
    layout: Layout, scene: Array, elapsed: Array, slots: Slots, seen: Seen
) -> FrameContext:
    """The context of a new frame.

    Args:
        layout: The features.
        scene: [1, width]: `TrackerState.scene`.
        elapsed: [1, 1]: zero for the first frame.
        slots: Before the frame's time is added to their ages.
        seen: The frame.
    """
    xp = backend(scene)
    velocity, low, high = xp.split(scene, (layout.width, layout.places, layout.places))
    places, mask = seen.values[..., : layout.places], xp.expand(seen.mask, -1)
    least = xp.min(xp.where(mask, places, _FAR), -2, True)
    most = xp.max(xp.where(mask, places, -_FAR), -2, True)
    low = xp.where(elapsed > 0, xp.minimum(low, least), least)
    high = xp.where(elapsed > 0, xp.maximum(high, most), most)
    shift = 0 * velocity
    if layout.position:
        shown = layout.position + layout.size
        expected = slots.last[..., :shown] + slots.velocities[..., :shown] * elapsed
        trust = xp.where(slots.age <= 0, slots.count, 0.0)[..., 0]
        moved = camera.common_shift(
            expected, trust, seen.values[..., :shown], seen.mask, dimensions=layout.position
        )
        shift = xp.concat([moved, shift[..., layout.position :]])
    return FrameContext(elapsed, velocity * elapsed, shift, low, high)


def observe(
    slots: Slots, context: FrameContext, values: Array, known: Array, strength: Array
) -> tuple[Slots, Array]:
    """The slots after a frame, and the common velocity [1, features] in that frame.

    Args:
        slots: With the frame's time already added to their ages.
        context: The frame.
        values: [slots, features]: the detection that each slot took.
        known: Likewise; all zeros for a slot that took none.
        strength: [slots, 1], likewise.
    """
    xp, features = backend(values), values.shape[-1]
    written = xp.max(known, -1, True)
    unwritten, both = 1 - written, known * slots.known
    change = values - slots.last
    moved = change * both

    just_seen = xp.where(slots.age <= context.elapsed, both, 0.0)
    common = camera.common_step(moved, just_seen, context.drift + context.shift)
    velocity, carried = common / (context.elapsed + _TINY), slots.carried + common

    # Each average is a plain mean at first. A new object starts with the common velocity.
    age, count = xp.maximum(slots.age, _LEAST_AGE), slots.count + written
    own, shared = moved / age, carried / age
    rates = xp.maximum(1 - xp.exp(age * _decays(features)), 1 / xp.maximum(slots.count, 1.0))
    errors = xp.concat([own, own, shared, shared]) - slots.velocities
    first = (known - both) * velocity
    share = written / xp.maximum(count, 1.0)
    recent = xp.maximum(share, _SLOW)
    surprise = xp.minimum(xp.abs(errors[..., :features]), _GREATEST_ERROR) - 1
    missed = xp.where(slots.jitter < _MISSING_LIMIT, (written - known) * slots.known, 0.0)
    return Slots(
        slots.last + change * known,
        slots.velocities + errors * rates * xp.concat([both] * 4) + xp.concat([first] * 4),
        (slots.to_mean - moved) * (1 - xp.maximum(share, _SLOWEST) * both),
        carried * unwritten * slots.known,
        slots.jitter + recent * ((surprise - slots.jitter) * both + _MISSING_ERROR * missed),
        xp.maximum(slots.known, known),
        slots.age * unwritten,
        count,
        slots.strength + (strength - slots.strength) * recent * written,
    ), velocity


@functools.cache
def _decays(features: int) -> np.ndarray:
    """[4 * features]: the log of the share of each of `Slots.velocities` that an interval keeps."""
    return np.repeat(np.log(1 - np.array([_FAST, _SLOW] * 2, np.float32)), features)


class Forecast(keras.layers.Layer):
    """Predicts each feature of a slot's object, and how far off that may be.

    The prediction is the last value plus a weighted sum of the slot's velocities, the way to its
    mean, and the common motion. The scale is a weighted sum of one unit, the slot's jitter
    and its speed, and grows with its age. A small network sets all weights from the slot's
    summary, `SLOT_COLUMNS`. Untrained, it predicts a constant velocity.
    """

    def __init__(self, layout: Layout):
        super().__init__()
        self.layout = layout
        self.hidden = keras.layers.Dense(_HIDDEN_WIDTH, "tanh")
        self.head = keras.layers.Dense((_TERMS + _SCALES) * layout.width)
        self.moving = self.add_weight("moving", [], initializer="ones", trainable=False)
        self.hidden.build([None, SLOT_FEATURES])
        self.head.build([None, _HIDDEN_WIDTH])

        # The fixed coefficients of `predict`. The first four sum or average columns in a product.
        each, width = layout.per_feature, layout.width
        places = (np.arange(width) < layout.places).astype(np.float32)[:, None] / layout.places
        self.mean_over_places = np.kron(np.eye(3, dtype=np.float32), places)
        self.mean_over_sizes = layout.groups[:, 1:2] / max(layout.size, 1)
        self.sum_of_terms = np.tile(np.eye(width, dtype=np.float32), (_TERMS, 1))
        self.sum_of_scales = self.sum_of_terms[: _SCALES * width]
        of_appearance = _APPEARANCE_FADING if layout.position else _PLACELESS_FADING
        self.fading = np.tile(each(_FADING, _FADING, of_appearance), 4)
        self.in_common = each(1, 1, 0)
        self.powers = np.stack([each(*powers) for powers in _GROWTH])

    def start(self) -> np.ndarray:
        """The bias of `head` before training."""
        each = self.layout.per_feature
        terms = _MEAN_WEIGHTS | ({} if self.layout.position else _PLACELESS_WEIGHTS)
        scales = [np.log(each(weight, weight, weight)) for weight in _SCALE_WEIGHTS]
        return np.concatenate([*(each(*weights) for weights in terms.values()), *scales])

    def keep_still(self) -> None:
        """Predicts each object's mean from now on, as surely after a long absence as after none."""
        terms = [
            *(float(name == "to_mean") for name in _MEAN_WEIGHTS),
            *np.log(_STILL_SCALE_WEIGHTS),
        ]
        self.head.bias.assign(np.repeat(terms, self.layout.width))
        self.moving.assign(0.0)

    def predict(
        self, slots: Slots, context: FrameContext, horizon: Array, spread: Array
    ) -> Prediction:
        """The forecast for a frame, whose time has been added to the slots' ages.

        Args:
            slots: The objects.
            context: The frame.
            horizon: The greatest age met in training. Older slots are treated as that old.
            spread: [features]: how far objects differ; the scale of a value never seen.
        """
        xp, width = backend(slots.age), self.layout.width
        age = xp.maximum(slots.age, 1.0)
        capped = xp.minimum(age, horizon)
        speed, jitter = xp.abs(slots.velocities[..., width : 2 * width]), slots.jitter + 1
        shift = context.shift * slots.known
        means = xp.concat([speed, jitter, xp.abs(shift)]) @ self.mean_over_places
        count = xp.minimum(xp.maximum(slots.count, 1.0), _MATURE_COUNT)
        logs = xp.log(xp.concat([capped, count, means + _LOG_OFFSET]))
        summary = xp.concat([0.5 * logs, 1 / capped, slots.last / spread @ self.mean_over_sizes])

        hidden = xp.tanh(summary @ self.hidden.kernel + self.hidden.bias)
        outputs = hidden @ self.head.kernel + self.head.bias
        weights, log_scales = xp.split(outputs, (_TERMS * width, _SCALES * width))

        reach = slots.age / (1 + slots.age * self.fading)
        common = (slots.carried + context.drift / (1 + _FADING * context.elapsed)) * self.in_common
        terms = xp.concat([slots.velocities * reach, slots.to_mean, common, shift])
        mean = slots.last + weights * terms @ self.sum_of_terms

        bases = xp.concat([slots.known, jitter, speed])
        growth = xp.exp(xp.log(xp.concat([age, capped])) @ self.powers * self.moving)
        scale = xp.exp(log_scales) * bases @ self.sum_of_scales * growth + _LEAST_SCALE
        scale = xp.minimum(scale, 2 * spread)
        return Prediction(mean * slots.known, spread + (scale - spread) * slots.known, summary)


def surprisal(errors: Array, known: Array, layout: Layout) -> Array:
    """The negative log-density [..., 3] of each group of `errors`, given in units of their scale.

    The errors of a group share one draw of Student's t, so one jump costs once, however many
    features it moves. The scales' own logarithms, and constants, are left out.
    """
    squares = backend(errors).square(errors * known) @ layout.groups
    return (known @ layout.groups + _FREEDOM) * log_falloff(squares, _FREEDOM) / 2
