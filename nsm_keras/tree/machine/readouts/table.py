"""Turns the sets at the roots of each tree into answers. `alignnet_io.scenes.parses` lists how.

To add a readout, write its function beside those of its form, and give it a row in `READOUTS`.
"""

import functools
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

import tensorflow as tf

from alignnet_io.scenes.parses import PROPERTIES, ROOT_ROLES
from nsm_keras.trace import UNKNOWN
from nsm_keras.tree.language.trees import may_occur
from nsm_keras.tree.machine.readouts import choosing, counting, naming, timing, yes_no
from nsm_keras.tree.machine.readouts.roots import Roots, Scores
from nsm_keras.tree.machine.sets import TINY
from nsm_keras.tree.machine.timing import READOUTS as OF_TIME
from nsm_keras.tree.machine.timing import is_supported

Say = Callable[[Roots, tf.Tensor], tuple[tf.Tensor, tf.Tensor]]


class Readout(NamedTuple):
    """One way to answer.

    Attributes:
        score: Gives a probability, a count or weights.
        say: The form of the answer. It turns those values into texts and their weights.
        roles: Those of the roots that a tree must have.
        arguments: Those that the reader may give it.
        presupposes: Whether there is no answer if what the question speaks of is missing.
            Otherwise there is one: "no", or 0.
        optional_roles: Those of the roots that a tree may have besides.
    """

    score: Callable[[Roots], Scores]
    say: Say
    roles: Collection[str]
    arguments: Sequence[str] = ()
    presupposes: bool = True
    optional_roles: Collection[str] = ()


def _unanswered(roots: Roots) -> Scores:
    return Scores(tf.ones_like(roots.trees.log_probability))


def _say_unknown(roots: Roots, weights: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    return tf.constant([[UNKNOWN]]), weights[:, None]


_ONE, _TWO, _TESTED = ("first",), ("first", "second"), ("first", "test")
_ENDS = ("earliest", "latest")
_of_time = functools.partial(Readout, roles=_ONE, optional_roles=("test",))
READOUTS = {
    "exist": Readout(yes_no.exist, yes_no.say, _ONE, presupposes=False),
    "exist_any": Readout(yes_no.exist_any, yes_no.say, _ONE, presupposes=False),
    "verify": Readout(yes_no.verify, yes_no.say, _TESTED),
    "all": Readout(yes_no.verify_all, yes_no.say, _TESTED),
    "more": Readout(yes_no.more, yes_no.say, _TWO, presupposes=False),
    "fewer": Readout(yes_no.fewer, yes_no.say, _TWO, presupposes=False),
    "as_many": Readout(yes_no.as_many, yes_no.say, _TWO, presupposes=False),
    "at_least": Readout(yes_no.at_least, yes_no.say, _TWO, presupposes=False),
    "at_most": Readout(yes_no.at_most, yes_no.say, _TWO, presupposes=False),
    "same": Readout(yes_no.same, yes_no.say, _TWO, PROPERTIES),
    "different": Readout(yes_no.different, yes_no.say, _TWO, PROPERTIES),
    "uniform": Readout(yes_no.uniform, yes_no.say, _ONE, PROPERTIES),
    "varied": Readout(yes_no.varied, yes_no.say, _ONE, PROPERTIES),
    "count": Readout(counting.count, counting.say, _ONE, presupposes=False),
    "count_values": Readout(
        counting.count_values, counting.say, _ONE, PROPERTIES, presupposes=False
    ),
    "surplus": Readout(counting.surplus, counting.say, _TWO, presupposes=False),
    "query": Readout(naming.query, naming.say, _ONE, PROPERTIES),
    "commonest": Readout(naming.commonest, naming.say, _ONE, PROPERTIES),
    "rarest": Readout(naming.rarest, naming.say, _ONE, PROPERTIES),
    "where": Readout(naming.where, naming.say, _ONE),
    "choose": Readout(
        choosing.choose, choosing.say_option, ("first", "option"), optional_roles=("second",)
    ),
    "choose_more": Readout(
        choosing.choose_more, choosing.say_option, ("option",), presupposes=False
    ),
    "choose_fewer": Readout(
        choosing.choose_fewer, choosing.say_option, ("option",), presupposes=False
    ),
    "common": Readout(choosing.common, choosing.say_property, _TWO),
    "when": _of_time(timing.when, timing.say_moment, arguments=_ENDS),
    "frame": _of_time(timing.when, timing.say_moment, arguments=_ENDS),
    "duration": _of_time(timing.duration, timing.say_duration, arguments=("", "frames")),
    "occasions": _of_time(timing.occasions, timing.say_occasions, presupposes=False),
    "direction": _of_time(timing.direction, timing.say_direction),
    "speed": _of_time(timing.speed, timing.say_speed),
    "place": _of_time(timing.place, timing.say_place, arguments=(*_ENDS, "side")),
    UNKNOWN: Readout(_unanswered, _say_unknown, ()),
}
PRESUPPOSING = [name for name, readout in READOUTS.items() if readout.presupposes]


class Candidates(NamedTuple):
    """The answers that each tree may give.

    Attributes:
        texts: [trees, answers]
        probabilities: [trees, answers]
        support: [trees] whether the tree is well formed, and the scene has what it needs.
    """

    texts: tf.Tensor
    probabilities: tf.Tensor
    support: tf.Tensor


def read_out(roots: Roots) -> Candidates:
    """Answers every tree."""
    texts, probabilities, support = [], [], tf.cast(_is_well_formed(roots), tf.float32)
    support *= tf.cast(is_supported(roots.trees, roots.graphs), tf.float32)
    readout = roots.trees.readout
    wanted = [name for name in READOUTS if name == UNKNOWN or may_occur(readout == name)]
    wanted = [name for name in wanted if roots.when is not None or name not in OF_TIME]
    for say in dict.fromkeys(READOUTS[name].say for name in wanted):
        names = [name for name in wanted if READOUTS[name].say is say]
        scores = _scores(roots, names)
        said, weights = say(roots, scores.values)
        weights /= tf.reduce_sum(weights, axis=1, keepdims=True) + TINY
        texts.append(tf.broadcast_to(said, tf.shape(weights)))
        probabilities.append(tf.where(roots.trees.reads(*names)[:, None], weights, 0.0))
        support *= scores.support
    return Candidates(tf.concat(texts, axis=1), tf.concat(probabilities, axis=1), support)


def _scores(roots: Roots, names: Sequence[str]) -> Scores:
    """Those of each tree's own readout, if it is among `names`. Otherwise 0, with full support."""
    values, support = 0.0, 1.0
    for name in names:
        scores, applies = READOUTS[name].score(roots), roots.trees.readout == name
        rows = applies if scores.values.shape.rank == 1 else applies[:, None]
        values = tf.where(rows, scores.values, values)
        support = tf.where(applies, scores.support, support)
    return Scores(values, support)


def _is_well_formed(roots: Roots) -> tf.Tensor:
    """[trees] whether a tree has the roots that its readout reads, and uses each of its numbers."""
    trees = roots.trees
    is_clock = trees.has("seconds", "frames")
    is_ordinal = (trees.parent >= 0) & trees.of_parent(trees.does("rank") | is_clock)
    is_bound = trees.is_root("second") & ~tf.gather(trees.reads(*PRESUPPOSING), trees.tree)
    is_used = (is_ordinal | is_bound) & (trees.number >= 0)
    fits = ~trees.any((trees.does("number") & ~is_used) | (trees.does("time") & (trees.parent < 0)))
    for role in ROOT_ROLES:
        needs = [name for name, readout in READOUTS.items() if role in readout.roles]
        allows = [name for name, readout in READOUTS.items() if role in readout.optional_roles]
        has = trees.any(trees.is_root(role))
        fits &= tf.where(has, trees.reads(*needs, *allows), ~trees.reads(*needs))
    return fits
