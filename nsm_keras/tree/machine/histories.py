"""What the histories of a batch of scenes say: who is in view, moves or meets, at each moment."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np
import tensorflow as tf

from alignnet_io.scenes.parses import EVENTS, HEADINGS
from nsm_keras.tree.machine.boxes import Boxes
from nsm_keras.tree.machine.sets import TINY

UNNAMED = "object"  # If all the objects of a recording are called this, any name fits them.
DEPTH_RELATIONS = ("in front of", "behind")

_WAYS = np.array([[-1, 0], [1, 0], [0, -1], [0, 1]], np.float32)  # Those of `HEADINGS`.
# Motion is "to the left" if its net shift that way is more than this share of the way that it goes.
_LEAST_SHARE, _SHARE_SOFTNESS = 0.25, 0.02
_PACE, _PACE_SOFTNESS = 0.2, 0.05  # "Fast" is this far above the mean logarithm of the speeds.
_MARGIN = 0.05  # "Faster" and "longer" are so by at least this share.
_LEAD, _LEAD_SOFTNESS = 0.01, 0.002  # By this share of the picture a box must be above another.


class Histories(NamedTuple):
    """A scene without a history has only padding here.

    Attributes:
        mask: [scenes, moments] 1 for a moment, and 0 for padding, which the last always is.
        frames: [scenes, moments]
        seconds: Likewise, or zeros if they are unknown.
        events: [scenes, EVENTS, objects, moments] how far each holds.
        paths: [scenes, objects, moments, 4] the boxes, or zeros.
        velocities: [scenes, objects, moments, 2] zeros unless an object moves.
        meetings: [scenes, meetings, (one, other)] objects. Padding has one twice.
        meeting_moments: [scenes, meetings, (first, last)]
        impacts: [scenes, meetings] the probability of a collision.
        is_unnamed: [scenes] see `UNNAMED`.
        depth_matches: [steps, DEPTH_RELATIONS, 2] as `Graphs.box_matches`.
    """

    mask: tf.Tensor
    frames: tf.Tensor
    seconds: tf.Tensor
    events: tf.Tensor
    paths: tf.Tensor
    velocities: tf.Tensor
    meetings: tf.Tensor
    meeting_moments: tf.Tensor
    impacts: tf.Tensor
    is_unnamed: tf.Tensor
    depth_matches: tf.Tensor

    @classmethod
    def of(cls, request: Mapping[str, tf.Tensor], depth_matches: tf.Tensor) -> Self:
        """From a request with histories, which gains a blank object, moment and meeting."""

        def padded(name: str, axes: int = 1) -> tf.Tensor:
            rest = request[name].shape.rank - 1 - axes
            return tf.pad(request[name], [[0, 0]] + [[0, 1]] * axes + [[0, 0]] * rest)

        mask, names = padded("moment_mask"), request["names"][:, :, 0]
        in_view = padded("in_view", 2) * mask[:, None]
        moving = padded("moving", 2) * in_view
        velocities = padded("velocities", 2) * moving[..., None]
        objects, moments = tf.shape(in_view)[1], tf.shape(mask)[1]
        return cls(
            mask=mask,
            frames=padded("frames"),
            seconds=padded("seconds"),
            events=_events(in_view, moving, velocities, mask[:, None]),
            paths=padded("paths", 2) * in_view[..., None],
            velocities=velocities,
            meetings=tf.clip_by_value(padded("meetings"), 0, objects - 1),
            meeting_moments=tf.clip_by_value(
                padded("meeting_moments"), 0, tf.maximum(moments - 2, 0)
            ),
            impacts=padded("impacts"),
            is_unnamed=tf.reduce_all((names == UNNAMED) | (names == ""), 1) & (mask[:, 0] > 0),
            depth_matches=depth_matches,
        )

    def has_time(self) -> tf.Tensor:
        """[scenes]"""
        return self.mask[:, 0] > 0

    def has_seconds(self) -> tf.Tensor:
        """[scenes]"""
        return tf.reduce_any(self.seconds != 0, axis=1)

    def event(self, name: str, scenes: tf.Tensor) -> tf.Tensor:
        """[rows, objects, moments]"""
        return tf.gather(self.events[:, EVENTS.index(name)], scenes)

    def lengths(self, times: tf.Tensor) -> tf.Tensor:
        """[scenes, moments] the step to the next of `times`, which the last moment repeats."""
        to_next = (later(times) - times) * later(self.mask)
        return tf.where(later(self.mask) > 0, to_next, earlier(to_next)) * self.mask

    def shifts(self, scenes: tf.Tensor, weights: tf.Tensor) -> tf.Tensor:
        """[rows, objects, 2] the net motion in the moments `weights` [rows, objects, moments]."""
        weights *= tf.gather(tf.maximum(self.lengths(self.frames), self.mask), scenes)[:, None]
        return tf.reduce_sum(tf.gather(self.velocities, scenes) * weights[..., None], axis=2)

    def heading(self, scenes: tf.Tensor, asked: tf.Tensor, weights: tf.Tensor) -> tf.Tensor:
        """[rows, objects] whether an object goes the way `asked` [rows, HEADINGS] in those moments.

        Each stay in view is judged apart, so one that returns the other way goes both.
        """
        shape = tf.shape(weights)
        stays = tf.cast(tf.cumsum(self.event("appearing", scenes), axis=2), tf.int32)
        most = tf.reduce_max(tf.pad(tf.reshape(stays, [-1]), [[1, 0]])) + 1
        stays += most * tf.reshape(tf.range(shape[0] * shape[1]), [shape[0], shape[1], 1])
        steps = tf.gather(self.velocities, scenes) * weights[..., None]
        shifts, ways = (
            tf.math.unsorted_segment_sum(x, stays, shape[0] * shape[1] * most)
            for x in (steps, tf.norm(steps, axis=3))
        )
        moving = self.event("moving", scenes) * weights
        moves = tf.nn.relu(tf.math.unsorted_segment_max(moving, stays, tf.size(ways)))
        goes = _headings(shifts, ways) * moves[:, None]
        goes = tf.reshape(goes, [shape[0], shape[1], most, len(HEADINGS)])
        return tf.reduce_max(goes * asked[:, None, None], axis=[2, 3])

    def speeds(self, scenes: tf.Tensor, weights: tf.Tensor) -> tf.Tensor:
        """[rows, objects] the mean speed at those of these moments at which an object moves."""
        way = tf.reduce_sum(tf.gather(tf.norm(self.velocities, axis=3), scenes) * weights, axis=2)
        return way / tf.maximum(tf.reduce_sum(self.event("moving", scenes) * weights, axis=2), 1.0)

    def outdoes(
        self, scenes: tf.Tensor, asked: tf.Tensor, members: tf.Tensor, weights: tf.Tensor
    ) -> tf.Tensor:
        """Those of the moments `weights` at which an object is in view, if it outdoes a member.

        `asked` is [rows, RIVALRIES], and `members` [rows, objects].
        """
        speeds, lengths = self.speeds(scenes, weights), tf.reduce_sum(weights, axis=2)
        logs = tf.math.log(tf.stack([speeds, 1 / (speeds + TINY), lengths], axis=2) + TINY)
        scores = tf.einsum("sor,sr->so", logs, asked)
        least = tf.reduce_min(tf.where(members > 0, scores, 1 / TINY), axis=1, keepdims=True)
        return weights * tf.sigmoid((scores - least - _MARGIN) / (_MARGIN / 5))[:, :, None]

    def strengths(self, scenes: tf.Tensor, collides: tf.Tensor, others: tf.Tensor) -> tf.Tensor:
        """[rows, meetings, 2] how far each of the two meets one of `others` [rows, objects].

        In the rows `collides`, only a collision counts.
        """
        pairs = tf.gather(self.meetings, scenes)
        counts = tf.where(collides[:, None], tf.gather(self.impacts, scenes), 1.0)
        counts *= tf.cast(pairs[:, :, 0] != pairs[:, :, 1], tf.float32)
        return counts[:, :, None] * tf.gather(others, pairs[:, :, ::-1], batch_dims=1)

    def meeting(self, scenes: tf.Tensor, collides: tf.Tensor, others: tf.Tensor) -> tf.Tensor:
        """[rows, objects, moments] when those meetings are. A collision is their middle moment."""
        strengths, (rows, objects) = (
            self.strengths(scenes, collides, others),
            tf.unstack(tf.shape(others)),
        )
        first, last = tf.unstack(self.spans(scenes, collides)[:, :, None], 2, axis=3)
        moments = tf.shape(self.mask)[1]
        lines = (
            tf.range(rows)[:, None, None] * objects + tf.gather(self.meetings, scenes)
        ) * moments
        starts, ends = (
            tf.math.unsorted_segment_sum(strengths, lines + moment, rows * objects * moments)
            for moment in (first, tf.minimum(last + 1, moments - 1))
        )
        changes = tf.reshape(starts - ends, [-1, objects, moments])
        return tf.clip_by_value(tf.cumsum(changes, axis=2), 0.0, 1.0)

    def spans(self, scenes: tf.Tensor, collides: tf.Tensor) -> tf.Tensor:
        """[rows, meetings, (first, last)] the moments of each meeting, or of each collision."""
        spans = tf.gather(self.meeting_moments, scenes)
        return tf.where(collides[:, None, None], tf.reduce_sum(spans, 2, keepdims=True) // 2, spans)

    def boxes_at(self, scenes: tf.Tensor, weights: tf.Tensor) -> Boxes:
        """Each object's last box within the moments `weights` [rows, objects, moments]."""
        chosen = last_of(weights)[..., None]
        return Boxes.of(tf.reduce_sum(tf.gather(self.paths, scenes) * chosen, axis=2))

    def placed(self, scenes: tf.Tensor, asked: tf.Tensor) -> tf.Tensor:
        """[rows, objects, moments] whether a box has an attribute of `asked` [rows, attributes]."""
        return self._by_moment(self._boxes(scenes).attributes(), asked)

    def related(self, scenes: tf.Tensor, asked: tf.Tensor, members: tf.Tensor) -> tf.Tensor:
        """Likewise for a relation to one of `members` [rows, objects].

        `asked` has a weight for each of the boxes' relations, and then for `DEPTH_RELATIONS`.
        """
        boxes = self._boxes(scenes)
        members = tf.repeat(members, tf.shape(self.mask)[1], axis=0) * boxes.known

        def exceeds(values: tf.Tensor) -> tf.Tensor:
            least = tf.reduce_min(tf.where(members > 0, values, 1 / TINY), axis=1, keepdims=True)
            return tf.sigmoid((values - least - _LEAD) / _LEAD_SOFTNESS)[:, :, None]

        shown, foot = boxes.relations(members), boxes.y + boxes.height / 2
        # As in a scene's own edges, "above" needs no overlap.
        columns = [shown[:, :, :2], exceeds(-boxes.y), exceeds(boxes.y), shown[:, :, 4:]]
        shown = tf.concat([*columns, exceeds(foot), exceeds(-foot)], axis=2)
        return self._by_moment(shown * boxes.known[:, :, None], asked)

    def _boxes(self, scenes: tf.Tensor) -> Boxes:
        """Those of each moment of each row in turn."""
        paths = tf.transpose(tf.gather(self.paths, scenes), [0, 2, 1, 3])
        return Boxes.of(tf.reshape(paths, [-1, tf.shape(self.paths)[1], 4]))

    def _by_moment(self, shown: tf.Tensor, asked: tf.Tensor) -> tf.Tensor:
        """From [rows * moments, objects, labels] and [rows, labels] to [rows, objects, moments]."""
        shape = [
            tf.shape(asked)[0],
            tf.shape(self.mask)[1],
            tf.shape(self.paths)[1],
            shown.shape[2],
        ]
        held = tf.reduce_max(tf.reshape(shown, shape) * asked[:, None, None], axis=3)
        return tf.transpose(held, [0, 2, 1])


def earlier(values: tf.Tensor) -> tf.Tensor:
    """[..., moments] the value at the moment before, or 0."""
    return tf.concat([0 * values[..., :1], values[..., :-1]], axis=-1)


def later(values: tf.Tensor) -> tf.Tensor:
    """[..., moments] the value at the moment after, or 0."""
    return tf.concat([values[..., 1:], 0 * values[..., :1]], axis=-1)


def so_far(values: tf.Tensor, reverse: bool = False) -> tf.Tensor:
    """[..., moments] whether something has held, at this moment or before; or from it on."""
    return tf.minimum(tf.cumsum(values, axis=-1, reverse=reverse), 1.0)


def first_of(weights: tf.Tensor) -> tf.Tensor:
    """[..., moments] 1 at the first moment whose weight is over a half."""
    holds = tf.cast(weights > 0.5, tf.float32)
    return holds * (1 - earlier(so_far(holds)))


def last_of(weights: tf.Tensor) -> tf.Tensor:
    """[..., moments] 1 at the last such moment."""
    return first_of(weights[..., ::-1])[..., ::-1]


def _headings(shifts: tf.Tensor, ways: tf.Tensor) -> tf.Tensor:
    """[..., HEADINGS] whether each net shift [..., 2], along a way [...] so long, goes that way."""
    shares = tf.tensordot(shifts, _WAYS.T, 1) / (ways[..., None] + TINY)
    return tf.sigmoid((shares - _LEAST_SHARE) / _SHARE_SOFTNESS)


def _events(
    in_view: tf.Tensor, moving: tf.Tensor, velocities: tf.Tensor, mask: tf.Tensor
) -> tf.Tensor:
    """[scenes, EVENTS, objects, moments]. An object leaves and stops at its last such moment."""
    hidden, still = (1 - in_view) * mask, in_view - moving
    entering = in_view * earlier(hidden)
    events = {
        "visible": in_view,
        "hidden": hidden,
        "appearing": in_view * (1 - earlier(in_view)),
        "entering": entering,
        "leaving": in_view * later(hidden),
        "returning": entering * earlier(so_far(in_view)),
        "moving": moving,
        "still": still,
        "starting": in_view * earlier(in_view) * tf.nn.relu(moving - earlier(moving)),
        "stopping": in_view * later(in_view) * tf.nn.relu(moving - later(moving)),
    }
    pace = _pace(moving, velocities)[:, :, None]
    for name, sign in (("quickly", 1), ("slowly", -1)):
        events[name] = moving * tf.sigmoid((sign * pace - _PACE) / _PACE_SOFTNESS)
    ways = tf.unstack(
        _headings(velocities, tf.norm(velocities, axis=3)) * moving[..., None],
        len(HEADINGS),
        axis=3,
    )
    events |= dict(zip(HEADINGS, ways, strict=True))
    return tf.stack([events[name] for name in EVENTS], axis=1)


def _pace(moving: tf.Tensor, velocities: tf.Tensor) -> tf.Tensor:
    """[scenes, objects] the logarithm of each one's speed while it moves, less that of all."""
    moments, moves = tf.reduce_sum(moving, axis=2), tf.reduce_max(moving, axis=2)
    logs = tf.math.log(tf.reduce_sum(tf.norm(velocities, axis=3), 2) / (moments + TINY) + TINY)
    return logs - tf.reduce_sum(logs * moves, 1, True) / (tf.reduce_sum(moves, 1, True) + TINY)
