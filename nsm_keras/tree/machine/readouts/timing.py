"""The readouts that say a time or a motion. Most give a value for each object, [trees, objects]."""

import numpy as np
import tensorflow as tf

from alignnet_io.scenes.parses import MEETINGS
from nsm_keras.tree.machine import histories as moments
from nsm_keras.tree.machine.histories import Histories
from nsm_keras.tree.machine.readouts.roots import Roots, Scores
from nsm_keras.tree.machine.sets import TINY, scaled, sharpen

_ANSWERS = 4  # If "the cat" fits several objects, so many of them give an answer each.
_NEVER = -1e30
_DIRECTIONS = (
    *("right", "down and to the right", "down", "down and to the left"),
    *("left", "up and to the left", "up", "up and to the right"),
)
_ANGLES = np.arange(len(_DIRECTIONS), dtype=np.float32) * 2 * np.pi / len(_DIRECTIONS)
_CONCENTRATION = 16.0  # Of the von Mises distribution that shares a motion among the directions.
_QUARTERS = ("top left", "top right", "bottom left", "bottom right")


def when(roots: Roots) -> Scores:
    """The first or the last moment: in seconds if they are known and no frame is asked for."""
    histories, chosen = _histories(roots), _chosen(roots)
    times = tf.where(_in_seconds(roots), *_of_trees(roots, histories.seconds, histories.frames))
    time = tf.reduce_sum(chosen * times[:, None], axis=2)
    return Scores(tf.where(tf.reduce_any(chosen > 0, axis=2), time, _NEVER))


def say_moment(roots: Roots, times: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Such as "3.2 seconds", "frame 80" or "never"."""
    times, weights = _of_the_likeliest(roots, times)
    texts = _figures(tf.maximum(times, -1e9))
    texts = tf.where(
        _in_seconds(roots),
        texts + " seconds",
        tf.where(roots.trees.reads("frame")[:, None], "", "frame ") + texts,
    )
    return tf.where(times <= _NEVER, "never", texts), weights


def duration(roots: Roots) -> Scores:
    """The total length of the moments."""
    histories = _histories(roots)
    lengths = _of_trees(roots, *map(histories.lengths, (histories.seconds, histories.frames)))
    lengths = tf.where(_in_seconds(roots), *lengths)
    return Scores(tf.reduce_sum(tf.round(_when(roots)) * lengths[:, None], axis=2))


def say_duration(roots: Roots, lengths: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Such as "3.2 seconds" or "80 frames"."""
    lengths, weights = _of_the_likeliest(roots, lengths)
    return _figures(lengths) + tf.where(_in_seconds(roots), " seconds", " frames"), weights


def speed(roots: Roots) -> Scores:
    """The mean speed, while it moves."""
    return Scores(_histories(roots).speeds(roots.scenes, _when(roots)))


def say_speed(roots: Roots, speeds: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Such as "35 per second", in the unit of the positions."""
    speeds, weights = _of_the_likeliest(roots, speeds)
    return _figures(speeds) + tf.where(_in_seconds(roots), " per second", " per frame"), weights


def occasions(roots: Roots) -> Scores:
    """[trees] how many times it begins, for all of A. A meeting of two of A counts once."""
    holds = sharpen(_when(roots))
    begins = tf.reduce_sum(tf.nn.relu(holds - moments.earlier(holds)), axis=2)
    total = tf.reduce_sum(sharpen(roots.a) * begins, axis=1)
    is_meeting = (roots.trees.parent < 0) & roots.trees.has(*MEETINGS)
    return Scores(tf.where(roots.trees.any(is_meeting), _meetings(roots, is_meeting), total))


def say_occasions(roots: Roots, expected: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The two whole numbers around the expected one."""
    numbers = tf.floor(expected)[:, None] + [0.0, 1.0]
    return _figures(numbers), sharpen(1 - tf.abs(numbers - expected[:, None]))


def direction(roots: Roots) -> Scores:
    """[trees, directions + 1] the weight of each for the net motion of A; then that of none."""
    histories, weights = _histories(roots), _when(roots)
    shifts = tf.math.l2_normalize(histories.shifts(roots.scenes, weights), -1, TINY**2)
    cosines = tf.tensordot(shifts, np.stack([np.cos(_ANGLES), np.sin(_ANGLES)]), 1)
    moves = tf.reduce_max(histories.event("moving", roots.scenes) * weights, 2, keepdims=True)
    moves = sharpen(moves)
    shares = tf.concat([moves * tf.nn.softmax(_CONCENTRATION * cosines), 1 - moves], axis=2)
    return Scores(tf.einsum("to,tod->td", scaled(roots.a) ** 2, shares))


def say_direction(roots: Roots, weights: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Such as "up and to the left", or "stationary"."""
    return tf.constant([[*_DIRECTIONS, "stationary"]]), weights


def place(roots: Roots) -> Scores:
    """[trees, quarters] where A is at the first or the last moment."""
    boxes = _histories(roots).boxes_at(roots.scenes, _chosen(roots))
    left, right, top, bottom = tf.unstack(boxes.attributes()[:, :, :4], 4, axis=2)
    quarters = tf.stack([level * side for level in (top, bottom) for side in (left, right)], 2)
    subjects = scaled(roots.a) ** 2
    support = tf.reduce_max(subjects * boxes.known, axis=1)
    return Scores(tf.einsum("to,toq->tq", subjects, quarters), support)


def say_place(roots: Roots, weights: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Such as "top left", or "left" where the side is asked for."""
    sides = [quarter.split()[1] for quarter in _QUARTERS]
    return tf.where(
        roots.trees.readout_argument[:, None] == "side", sides, _QUARTERS
    ), weights + TINY


def _histories(roots: Roots) -> Histories:
    assert roots.graphs.histories is not None
    return roots.graphs.histories


def _of_trees(roots: Roots, *of_scenes: tf.Tensor) -> list[tf.Tensor]:
    return [tf.gather(values, roots.scenes) for values in of_scenes]


def _in_seconds(roots: Roots) -> tf.Tensor:
    """[trees, 1]"""
    asks_for_frames = roots.trees.reads("frame") | (roots.trees.readout_argument == "frames")
    return (tf.gather(_histories(roots).has_seconds(), roots.scenes) & ~asks_for_frames)[:, None]


def _when(roots: Roots) -> tf.Tensor:
    """[trees, objects, moments] when the test holds; or without one, A."""
    has_test = roots.trees.any(roots.trees.is_root("test"))[:, None, None]
    passes = tf.where(roots.trees.negated[:, None], 1.0, roots.sets)[:, :, None]
    return tf.where(
        has_test, roots.over("test", roots.when * passes), roots.over("first", roots.when)
    )


def _chosen(roots: Roots) -> tf.Tensor:
    """[trees, objects, moments] 1 at the first of those moments if it is asked for, or the last."""
    holds, is_first = _when(roots), roots.trees.readout_argument[:, None, None] == "earliest"
    return tf.where(is_first, moments.first_of(holds), moments.last_of(holds))


def _meetings(roots: Roots, is_meeting: tf.Tensor) -> tf.Tensor:
    """[trees] the meetings between A and the objects that the marked steps lead to."""
    trees, histories, scenes = roots.trees, _histories(roots), roots.scenes
    is_partner = (trees.parent >= 0) & trees.of_parent(is_meeting) & ~trees.does("time")
    partners = trees.largest(tf.where(is_partner[:, None], sharpen(roots.sets), 0.0))
    partners = tf.where(trees.any(is_partner)[:, None], partners, 1.0)
    collides = trees.any(is_meeting & trees.has("colliding"))
    pairs, starts = (
        tf.gather(histories.meetings, scenes),
        histories.spans(scenes, collides)[:, :, :1],
    )
    places = tf.stack([pairs, tf.broadcast_to(starts, tf.shape(pairs))], axis=3)
    is_asked = tf.cast(tf.gather_nd(_when(roots), places, batch_dims=1) > 0.1, tf.float32)
    is_asked *= tf.gather(sharpen(scaled(roots.a)), pairs, batch_dims=1)
    strengths = sharpen(histories.strengths(scenes, collides, partners))
    return tf.reduce_sum(tf.reduce_max(strengths * is_asked, axis=2), axis=1)


def _of_the_likeliest(roots: Roots, values: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """[trees, answers] the values of A's likeliest objects, and their weights."""
    spare = [[0, 0], [0, _ANSWERS]]
    weights, places = tf.math.top_k(tf.pad(scaled(roots.a) ** 2, spare), _ANSWERS)
    return tf.gather(tf.pad(values, spare), places, batch_dims=1), weights + TINY


def _figures(values: tf.Tensor) -> tf.Tensor:
    """Numbers as text: with one decimal from 1 up, with three below, and with no final zeros."""
    coarse, fine = (tf.strings.as_string(values, precision=digits) for digits in (1, 3))
    return tf.strings.regex_replace(tf.where(tf.abs(values) < 1, fine, coarse), r"\.?0*$", "")
