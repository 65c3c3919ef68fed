"""The aligner's encoder for moving objects: edge features and a prior logit for each link."""

import numpy as np
import tensorflow as tf

from tf_alignnet.graph import AFTER, BEFORE, CANDIDATES, PRIOR, at_edges
from tf_alignnet.keras2 import keras, tfgnn
from tf_alignnet.tracking.cues.motion import (
    SLOT_COLUMNS,
    SLOT_FEATURES,
    FrameContext,
    Prediction,
    Slots,
    surprisal,
)
from tf_alignnet.tracking.features.layout import Layout, Seen
from tf_alignnet.tracking.maths import boxes
from tf_alignnet.tracking.maths.backends import Array, backend

# A node has a slot's summary, or as many numbers of a detection, and then the detector's
# confidence and the distance to the border at each of these sharpnesses.
_BORDER_SHARPNESS = np.array([20, 4], np.float32)
_EXTRAS = 1 + len(_BORDER_SHARPNESS)
_NODE = SLOT_FEATURES + _EXTRAS
_GROUPS = 3  # Position, size and appearance.
_LOG_AGE, _INVERSE_AGE = SLOT_COLUMNS.index("log_age"), SLOT_COLUMNS.index("inverse_age")
# A product with this fills a number for each group up with zeros, to the width of a summary.
_PAD = np.eye(_GROUPS, SLOT_FEATURES, dtype=np.float32)

# The prior logit, in nats, is the groups' weighted log-ratios - log(age) + _RECENCY / age + _BASE.
_RECENCY, _BASE = 3, 1.5
# The weights of the log-ratios. That of n appearance features is min(1, _APPEARANCE / sqrt(n)).
_POSITION, _STILL_POSITION, _SIZE, _APPEARANCE = 1.0, 2.0, 0.7, 2
# Under its floor, a group's log-ratio falls only at this slope, so that no one group has a veto.
_FLOORS, _HIGHEST_FLOOR, _SLOPE_UNDER_FLOOR = (-14.0, -6.0, -14.0), -2.0, 0.1
# Where appearance tells objects apart, the floor of position rises by this much with log(age).
_FLOOR_RISE = 2.2
# Log-ratios reach the network as tanh(this * ratio).
_SQUASH = 0.1


class MotionEncoder(keras.layers.Layer):
    """Sets the first hidden states, and a prior logit, on a graph of slots and detections.

    For position, size and appearance in turn, an edge is told how much likelier its
    detection is under the slot's forecast than as any object at all. The prior is the sum of
    those log-ratios, less a price for the slot's age, so an untrained aligner already tracks.

    Args:
        layout: The features.
        box_units: `Scaling.box_units`.

    Attributes:
        group_weights: [3, 1]: the weight of each group's log-ratio.
        floors: [2, 3]: each group's floor is floors[0] + floors[1] * log(age).
    """

    def __init__(self, layout: Layout, box_units: tf.Variable | None):
        super().__init__()
        self.layout, self.box_units, self.features = layout, box_units, 3 * layout.width + _NODE
        self.group_weights = self.add_weight("group_weights", [_GROUPS, 1], initializer="ones")
        self.floors = self.add_weight("floors", [2, _GROUPS], initializer="zeros", trainable=False)
        # A place is as likely as any other, so only size and appearance can be unusual.
        self.can_be_unusual = layout.per_feature(0, 1, 1)
        self.border_sharpness = _BORDER_SHARPNESS * bool(layout.position)

    def start(self, *, distinct: bool, still: bool) -> None:
        """Sets the prior. `distinct` objects may come back anywhere, and `still` ones only home."""
        appearance = min(1.0, _APPEARANCE / np.sqrt(max(self.layout.other, 1)))
        self.group_weights.assign(
            [[_STILL_POSITION if still else _POSITION], [_SIZE], [appearance]]
        )
        self.floors.assign([_FLOORS, (_FLOOR_RISE if distinct and not still else 0.0, 0.0, 0.0)])

    def call(self, graph: tfgnn.GraphTensor) -> tfgnn.GraphTensor:
        before, after = (graph.node_sets[name]["object"] for name in (BEFORE, AFTER))
        ends = at_edges(graph, tfgnn.SOURCE, before), at_edges(graph, tfgnn.TARGET, after)
        edges, logits = self.edge_features(*ends)
        present = tf.cast(tf.expand_dims(graph.node_sets[AFTER]["present"], 1), tf.float32)
        states = dict(zip((BEFORE, AFTER), node_features(before, after, present), strict=True))
        return graph.replace_features(
            node_sets={name: {tfgnn.HIDDEN_STATE: state} for name, state in states.items()},
            edge_sets={CANDIDATES: {tfgnn.HIDDEN_STATE: edges, PRIOR: logits}},
        )

    def slot_objects(self, slots: Slots, context: FrameContext, predicted: Prediction) -> Array:
        """The aligner's `before`."""
        mean, scale, summary = predicted
        parts = [mean, scale, slots.last, summary, slots.strength, self._border(mean, context)]
        return backend(mean).concat(parts)

    def seen_objects(self, seen: Seen, context: FrameContext, spread: Array) -> Array:
        """The aligner's `after`. Its summary is each group's cost as any object at all."""
        xp, usual = backend(seen.values), seen.values / spread
        background = surprisal(usual * self.can_be_unusual, seen.known, self.layout)
        background += seen.known * xp.log(spread) @ self.layout.groups
        border = self._border(seen.values, context)
        return xp.concat([seen.values, seen.known, usual, background @ _PAD, seen.strength, border])

    def edge_features(self, before: Array, after: Array) -> tuple[Array, Array]:
        """The first hidden states [edges, features] and the prior logits [edges].

        Args:
            before: [edges, width]: what `slot_objects` made of each edge's slot.
            after: [edges, width]: what `seen_objects` made of its detection; zeros for null.
        """
        xp, layout, width = backend(before), self.layout, self.layout.width
        mean, scale, last, summary = xp.split(before, (width, width, width, _NODE))
        values, known, _, background, _ = xp.split(
            after, (width, width, width, _GROUPS, _NODE - _GROUPS)
        )
        joined = xp.max(known, -1, True)
        errors = (values - mean) / scale
        misfit = surprisal(errors, known, layout)
        ratios = background - misfit - known * xp.log(scale) @ layout.groups

        log_age = 2 * summary[:, _LOG_AGE, None]  # The summary holds half of it.
        recency = summary[:, _INVERSE_AGE, None]
        floor = xp.minimum(self.floors[0] + self.floors[1] * log_age, _HIGHEST_FLOOR)
        ratios = xp.maximum(ratios, floor + _SLOPE_UNDER_FLOOR * (ratios - floor))
        prior = ratios @ self.group_weights - log_age + _RECENCY * recency + _BASE

        shown = layout.position + layout.size
        apart = xp.abs(xp.concat([errors[:, :shown], (values - last)[:, :shown]]))
        overlaps = []
        if layout.boxes:
            expected, found = (layout.box_sides(x, self.box_units) for x in (mean, values))
            unsure = scale[:, : layout.position]
            apart = xp.concat([apart, xp.abs(found - expected) / xp.concat([unsure, unsure])])
            overlaps = [boxes.overlap(expected, found)]
        sizes = 0.5 * xp.log(1 + xp.concat([misfit, apart]))
        squashed = xp.tanh(_SQUASH * xp.concat([ratios, prior]))
        edges = xp.concat([squashed, sizes, *overlaps, joined]) * joined
        return edges, (prior * joined)[:, 0]

    def _border(self, values: Array, context: FrameContext) -> Array:
        """[n, 2]: how far inside all that has been seen a place lies; negative outside."""
        xp, low, high = backend(values), context.low, context.high
        place = values[..., : self.layout.places]
        depth = xp.min(xp.minimum(place - low, high - place) / (high - low + 1), -1, True)
        return xp.tanh(depth * self.border_sharpness)


def node_features(before: Array, after: Array, present: Array) -> tuple[Array, Array]:
    """The first hidden states of slots and of detections. `present` is zero for the null node."""
    return before[:, -_NODE:], backend(after).concat([after[:, -_EXTRAS:], present])
